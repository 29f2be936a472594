#include "places/htcondor/description.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.h"
#include "base/strings.h"
#include "os/path.h"
#include "places/cluster/protocol/saved_environment.h"
#include "places/htcondor/inside.h"
#include "places/htcondor/settings.h"
#include "text/shell.h"

namespace muster::htcondor {
namespace {

using namespace std::chrono_literals;

constexpr int kMostIdle = 1000;         // Beyond this, jobs are made only as they are needed.
constexpr Duration kTimeMargin = 2min;  // The supervisor ends a task first, and says why.

std::string literal(const std::string& text) { return replace_all(text, "$", "$(DOLLAR)"); }

std::string job_file(const Submission& submission, std::string_view job, std::string_view suffix) {
  return fmt::format("{}/{}.{}", submission.folder(), job, suffix);
}

// What the task reads, besides its own folder.
std::vector<std::string> files_to_send(const JobTask& job_task, const Submission& submission) {
  const Order& order = job_task.order();
  std::vector<std::string> paths = order.command.inputs;
  if (!order.code.copy.empty()) paths.push_back(order.code.copy);
  for (const NeededTask& need : job_task.needs) {
    if (!need.submission.empty())
      paths.push_back(fmt::format("{}/{}/{}.journal", jobs_folder(submission.run_dir),
                                  need.submission, need.job));
  }
  for (std::string& path : paths) path = os::normal_path(path);
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

std::string from_root(const Submission& submission, const std::string& path) {
  return literal(os::relative_path(path, submission.travels_from.value_or("/")));
}

// A job that asks for no memory gets 128 MB, and is killed beyond that. So a task gets its CPUs'
// share of the slot, rounded down to the steps in which slots are cut, lest the last CPU be left
// without. A site's rules are applied where there is no slot, and need a number.
constexpr const char* kShareOfMemory =
    "ifThenElse(isUndefined(TARGET.TotalSlotMemory), 2048, "
    "128 * max({1, int(TARGET.TotalSlotMemory * RequestCpus / TARGET.TotalSlotCpus / 128)}))";

// A submit file's own job asks for what that file says, as it would without Muster.
bool is_from_submit_file(const Command& command) {
  return !command.starter.empty() && command.starter.front() == "htcondor-job";
}

void add_resources(const Submission& submission, Variables& commands) {
  const Request& request = submission.request;
  const Order& order = submission.sample().order();
  commands.emplace_back(
      "request_cpus",
      request.exclusive
          ? fmt::format(
                "ifThenElse(TARGET.TotalSlotCpus > {0} =?= true, int(TARGET.TotalSlotCpus), {0})",
                request.cpus)
          : std::to_string(request.cpus));
  if (request.memory > Bytes{}) {
    commands.emplace_back("request_memory", fmt::format("{}M", request.memory.mebibytes()));
  } else if (!is_from_submit_file(order.command)) {
    commands.emplace_back("request_memory", kShareOfMemory);
  }
  if (request.gpu.is_wanted())
    commands.emplace_back("request_gpus", std::to_string(request.gpu.count));
  if (request.gpu.memory > Bytes{}) {
    commands.emplace_back("require_gpus",
                          fmt::format("GlobalMemoryMb >= {}", request.gpu.memory.mebibytes()));
  }
  if (submission.sample().priority != 0)
    commands.emplace_back("priority", std::to_string(submission.sample().priority));
  if (submission.time_limit) {
    commands.emplace_back(
        "allowed_execute_duration",
        std::to_string((*submission.time_limit + order.grace + kTimeMargin) / 1s));
  }
  if (order.saves)
    commands.emplace_back("job_max_vacate_time",
                          std::to_string((order.saves->grace + order.grace) / 1s + 1));
}

void add_files(const Submission& submission, Variables& commands) {
  const std::string folder = literal(submission.folder());
  commands.emplace_back("log", fmt::format("{}/{}", folder, kEventLog));
  if (!submission.travels_from) {
    commands.insert(commands.end(), {{"initialdir", folder},
                                     {"should_transfer_files", "NO"},
                                     {"transfer_executable", "false"}});
    return;
  }
  const auto own = [&](std::string_view suffix) {
    return from_root(submission, submission.folder()) + fmt::format("/$(ProcId).{}", suffix);
  };
  const std::string returning = fmt::format("{}, {}/$(task_folder)", own("journal"),
                                            from_root(submission, submission.run_dir));
  const std::string going =
      join({from_root(submission, submission.program),
            from_root(submission, submission.folder() + "/manifest"), returning},
           ", ");
  commands.insert(commands.end(), {{"initialdir", literal(*submission.travels_from)},
                                   {"error", folder + "/$(ProcId).log"},
                                   {"should_transfer_files", "YES"},
                                   {"when_to_transfer_output", "ON_EXIT_OR_EVICT"},
                                   {"preserve_relative_paths", "true"},
                                   {"transfer_input_files", going + ", $(task_inputs)"},
                                   {"transfer_output_files", returning}});
}

void add_users(const Submission& submission, Variables& commands) {
  for (const auto& [key, value] : submission.settings) {
    if (value.find('\n') != std::string::npos || trim(value).ends_with('\\')) {
      throw Error(fmt::format("the value of '{}' under 'htcondor' must be one line", key));
    }
    const std::string name = to_lower(key);
    const auto ours = setting_in(commands, name);
    if (ours && name == "require_gpus") {
      set_setting(commands, key, fmt::format("({}) && ({})", *ours, value));
    } else if (ours && name == "transfer_input_files") {
      set_setting(commands, key, fmt::format("{}, {}", *ours, value));
    } else if (name != "should_transfer_files") {
      set_setting(commands, key, value);
    }
  }
}

// The keys of the settings that are not the same for all of the submission's tasks.
std::vector<std::string> varying_keys(const Submission& submission) {
  const Variables& first = submission.sample().order().command.settings_for(kName);
  std::vector<std::string> keys;
  for (size_t place = 0; place < first.size(); ++place) {
    const auto value_of = [&](const JobTask& job_task) {
      return job_task.order().command.settings_for(kName).at(place).second;
    };
    bool varies = false;
    for (const std::vector<JobTask>& job : submission.jobs) {
      varies |= value_of(job.front()) != first[place].second;
      if (std::ranges::count(job, value_of(job.front()), value_of) == std::ssize(job)) continue;
      throw Error(fmt::format("tasks that differ in '{}' cannot be bundled", first[place].first));
    }
    if (varies) keys.push_back(first[place].first);
  }
  return keys;
}

std::string column_for(size_t varying_key) { return fmt::format("task_setting{}", varying_key); }

std::string queue_statement(const Submission& submission, const std::vector<std::string>& varying) {
  std::vector<std::string> columns;
  for (size_t i = 0; i < varying.size(); ++i) columns.push_back(column_for(i));
  if (submission.travels_from) columns.insert(columns.end(), {"task_folder", "task_inputs"});
  if (columns.empty()) return fmt::format("queue {}\n", submission.jobs.size());

  std::string macros;
  std::string text = fmt::format("queue {} from (\n", join(columns, ", "));
  for (const std::vector<JobTask>& job : submission.jobs) {
    const Order& order = job.front().order();
    std::vector<std::string> row;
    // A value may hold blanks and commas, so its column only names it.
    for (size_t i = 0; i < varying.size(); ++i) {
      const std::string name = fmt::format("task{}_value{}", order.task, i);
      macros += fmt::format("{} = {}\n", name,
                            setting_in(order.command.settings_for(kName), varying[i]).value_or(""));
      row.push_back(fmt::format("$({})", name));
    }
    if (submission.travels_from) {
      std::vector<std::string> inputs = {from_root(
          submission,
          job_file(submission, std::to_string(&job - submission.jobs.data()), "tickets"))};
      for (const std::string& path : files_to_send(job.front(), submission))
        inputs.push_back(from_root(submission, path));
      row.insert(row.end(),
                 {literal(os::relative_path(order.dir, submission.run_dir)), join(inputs, ",")});
    }
    text += fmt::format("  {}\n", join(row, " "));  // The last column takes the rest of the line.
  }
  return macros + text + ")\n";
}

}  // namespace

std::string travel_root(const Submission& submission) {
  std::string root = os::parent_of(submission.run_dir);
  const auto cover = [&](const std::string& path) {
    while (root != "/" && !os::path_inside(path, root)) root = os::parent_of(root);
  };
  std::vector<std::string> sent = {submission.run_dir};
  for (const std::vector<JobTask>& job : submission.jobs) {
    cover(job.front().order().command.cwd);
    for (std::string& path : files_to_send(job.front(), submission)) {
      cover(os::parent_of(path));
      sent.push_back(std::move(path));
    }
  }
  for (const std::string& path : sent) {
    if (os::relative_path(path, root).find_first_of(",\n") == std::string::npos) continue;
    throw Error(
        fmt::format("HTCondor cannot send '{}', whose path holds a comma", os::short_path(path)));
  }
  return root;
}

std::string submit_file(const Submission& submission) {
  Variables commands = {{"executable", literal(submission.folder()) + "/job.sh"},
                        {"arguments", "\"$(ProcId) $(ClusterId).$(ProcId)\""},
                        {"batch_name", submission.title},
                        {"+MusterSubmission", fmt::format("\"{}\"", submission.name)}};
  add_resources(submission, commands);
  add_files(submission, commands);
  if (submission.stands_alone)
    commands.emplace_back("on_exit_remove", fmt::format("ExitCode =!= {}", kAgainExitCode));
  if (submission.at_once) {
    commands.emplace_back("max_materialize", std::to_string(*submission.at_once));
  } else if (std::ssize(submission.jobs) > kMostIdle) {
    commands.emplace_back("max_idle", std::to_string(kMostIdle));
  }
  add_users(submission, commands);
  const std::vector<std::string> varying = varying_keys(submission);
  for (size_t i = 0; i < varying.size(); ++i)
    set_setting(commands, varying[i], fmt::format("$({})", column_for(i)));

  std::string text;
  for (const auto& [key, value] : commands) text += fmt::format("{} = {}\n", key, value);
  return text + queue_statement(submission, varying);
}

std::string job_script(const Submission& submission) {
  const std::string threads = submission.sample().order().threads != Threads::kUntouched
                                  ? lines_to_forget_thread_counts()
                                  : "";
  if (!submission.travels_from) {
    const std::string folder = shell_quote(submission.folder());
    return fmt::format(
        "#!/bin/bash\nexec >>{0}/output.log 2>&1\n{1}{2}exec {3} job {0} \"$1\" \"$2\"\n", folder,
        threads + restoration_lines(submission.folder(), Precedence::kCluster),
        setup_lines(submission), shell_quote(submission.program));
  }
  std::string head = script_head(submission);
  head.insert(head.find('\n') + 1, threads);
  const auto here = [&](const std::string& path) {
    return shell_quote("./" + os::relative_path(path, *submission.travels_from));
  };
  return fmt::format("{0}chmod +x {1}\nexec {1} job {2} \"$1\" \"$2\"\n", head,
                     here(submission.program), here(submission.folder()));
}

std::string dag_file() { return "CONFIG dag.config\nJOB jobs job.sub\nSCRIPT PRE jobs wait.sh\n"; }

// DAGMan would otherwise refuse a folder that it thinks unwise, and submit in a way of its own that
// knows no factories.
std::string dag_config() { return "DAGMAN_USE_STRICT = 0\nDAGMAN_USE_DIRECT_SUBMIT = False\n"; }

std::string waiting_script(const Submission& submission) {
  std::string text = "#!/bin/sh\n";
  for (const std::string& name : submission.after) {
    // A log is empty until its own DAG has submitted, and a factory's jobs come in turns.
    const auto contents =
        SubmissionFolder(fmt::format("{}/{}", jobs_folder(submission.run_dir), name)).read();
    text += fmt::format(
        "until [ -e ../{0}/over ] || condor_wait -wait 10 -num {1} ../{0}/{2} >/dev/null; do sleep "
        "1; done\n",
        name, contents ? std::to_string(contents->tasks.size()) : "JOBS", kEventLog);
  }
  return text;
}

}  // namespace muster::htcondor
