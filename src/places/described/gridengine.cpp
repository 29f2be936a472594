#include "places/described/gridengine.h"

namespace muster::described {

// -r n: a job that is rerun when its host falls silent might then run twice at once.
// -wd: a node that cannot see the folder puts the job into an error state, which has a reason. But
//   Grid Engine would replace $HOME and the like in that path.
// No -notify: its signals go to all of a job's processes, even before a mere suspension.
// The states that are numbers are qacct's: 25 is a job that has put itself back into the queue.
// No -w e: it refuses every request for a measured resource, such as mem_free.
std::string_view gridengine_yaml() {
  return R"yaml(title: Grid Engine
submit:
  command: >
    qsub -terse -S /bin/bash -N {{name}} -r n -j y -o /dev/null
    -wd {{'/' if '$' in folder else folder}}
  id: '^(\d+)(\.\S+)?$'
  later: unable to (send message to|contact) qmaster
  too_many: only \d+ jobs are allowed|job with more than \d+ tasks
  maybe: failed receiving gdi request
  refused: Unable to run job|invalid option
  reserved: [N, S, V, b, cwd, e, j, notify, o, r, sync, t, tc, wd]
  two_words: [pe]
ask:
  array: -t {{first}}-{{last}}
  at_once: -tc {{at_once}}
  after: -hold_jid {{join(after, ',')}}
  cpus: -pe smp {{cpus}}
  memory: -l mem_free={{memory_mb_per_cpu}}M
  gpus: -l gpu={{gpus}}
  time: -l h_rt={{seconds}}
  exclusive: -l exclusive=true
  avoid: -l hostname=!({{join(hosts, '|')}})
list:
  command: qstat -xml -u {{user}}
  job: >
    (?sx) <JB_job_number>(?P<id>\d+)< .*? <JB_name>(?P<name>[^<]*)< .*? <state>(?P<state>[^<]*)<
    .*? (<tasks>(?P<index>[^<]*)</tasks>\s*)? </job_list>
  whole: ^</job_info>
history:
  command: qacct -j {{id}}
  job: >
    (?sx) ^jobname\s+(?P<name>\S+) .*? ^jobnumber\s+(?P<id>\d+) .*? ^taskid\s+(?P<index>\d+)?
    .*? ^failed\s+(?P<state>\d+)
  lag: 20s
states:
  waiting: R?qw?|25
  held: hR?(qw?|wq)
  running: '[dhR]*[rtsST]+'
  error: E[hR]*qw?
  timed_out: '37'
  cancelled: '100'
why:
  command: qstat -j {{id}}
  reason: '^error reason.*?\]: (?:error: )?(.*)'
cancel: {command: qdel, gone: does not exist|already in deletion}
array: {element: '{{id}}.{{index}}'}
inside: {id: JOB_ID, index: SGE_TASK_ID, cpus: NSLOTS, cards: SGE_HGR_gpu, requeue: 99}
)yaml";
}

}  // namespace muster::described
