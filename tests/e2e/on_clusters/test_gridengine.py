"""Described clusters, on a real Grid Engine."""

import os
import pwd
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from fake_gpus import Card, uuid
from gpu_scene import Scene, leave
from harness import MUSTER, hold, is_alive, wait_until
from mishaps import crash, exit_of, output_of, wait_for_lines
from workers import assert_each_ended_once, starts, sweep, worker_process

NOTE = "echo $MUSTER_TASK >>started"

# It has no arrays, dependencies or history, and its list cuts names short.
OWN_DESCRIPTION = r"""
grid:
  submit:
    command: [qsub, -S, /bin/bash, -j, y, -o, /dev/null, -N, '{{name}}']
    script: stdin
    id: Your job (\d+)
  list:
    command: qstat
    job: '^ *(?P<id>\d+) \S+ (?P<name>\S+) +\S+ +(?P<state>\S+)'
  states: {waiting: qw, running: '[rt]'}
  cancel: {command: qdel}
  inside: {id: JOB_ID}
"""


@pytest.fixture
def grid(on_gridengine):
    return on_gridengine


def held(project, count=1):
    project.campaign(f"params: {{n: {{range: [0, {count}]}}}}\nrun: {NOTE}; {hold('all')}")


def wrap(project, command, script):
    """Puts `script` in the way of a command, which it finds as $real."""
    real = shutil.which(command, path=project.cluster.env["PATH"])
    project.write(f"bin/{command}", f"#!/bin/sh\nreal={real}\n{script}\n").chmod(0o755)
    project.env["PATH"] = f"{project.path}/bin:{project.env['PATH']}"


def wait_for_output(project, words):
    wait_until(lambda: words in output_of(project), words)


def detach_and_kill(project, *args):
    pid = int(re.search(r"pid (\d+)", project.run("--detach", *args).stderr)[1])
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))


def test_jobs_get_what_the_dry_run_shows_and_the_shell_s_variables_unseen(grid):
    grid.configure("gridengine: {ask: {cpus: '-pe threads {{cpus}}'}}")
    grid.campaign(f"""
        name: 2d
        params: {{n: [1, 2]}}
        cpus: 2
        memory: 200M
        time: 10m
        gridengine: {{ac: note=a b, m: n, M: me@localhost, setup: 'PATH=/$SECRET:$PATH'}}
        run: |
          echo "$PE $NSLOTS ${{PATH%%:*}} $(twice x) [$CUDA_VISIBLE_DEVICES]" >>seen
          {hold("all")}
    """)
    wrap(grid, "qsub", 'printf "%s\\n" "$@" >"$TEST_PROJECT/words"; exec $real "$@"')
    shell = {"SECRET": "s3cret", "BASH_FUNC_twice%%": "() { echo $1$1; }"}
    wrapper = grid.path / "bin/qsub"
    runner = grid.start_run(env={**shell, "CUDA_VISIBLE_DEVICES": "0"})
    assert wait_for_lines(grid, "seen", 2) == ["threads 2 /s3cret xx []"] * 2
    shown = grid.cluster.call("qstat", "-j", "*")
    assert "s3cret" not in shown
    assert "h_rt=600" in shown and "mem_free=100M" in shown and "me@localhost" in shown
    grid.release("all")
    assert exit_of(runner) == 0
    assert [task["job"].partition(".")[2] for task in grid.tasks()] == ["1", "2"]

    sent = [re.sub(r"d-gridengine-\w+", "BATCH", word) for word in grid.lines("words")]
    shutil.rmtree(grid.path / "runs")
    line = next(s for s in grid.run("--dry-run").stdout.splitlines() if s.startswith("qsub "))
    wrapper.write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    typed = subprocess.run(["bash", "-c", line], env=grid.env, capture_output=True, text=True)
    assert typed.stdout.splitlines() == sent


def test_a_pipeline_with_a_retry_finishes_without_runner_or_config_in_any_folder(grid):
    grid.campaign(f"""
        steps:
          a:
            run: {hold("all")}; echo a >>order; test {{{{attempt}}}} = 2 || exit 100
            retries: 1
          b: {{run: echo b >>order, needs: a}}
    """)
    folder = grid.path / "a b'c\"d$HOME#e,f:g"
    detach_and_kill(grid, "--dir", folder)
    config = (grid.path / ".config").rename(grid.path / "away")
    grid.release("all")
    wait_until(lambda: not grid.cluster.queue(), "an empty queue")
    config.rename(grid.path / ".config")
    assert grid.lines("order") == ["a", "a", "b"]
    assert grid.counts(folder) == {"done": 2}


def test_tasks_run_once_though_the_runner_and_the_master_are_killed(grid):
    grid.campaign(f"""
        steps:
          a: {{run: '{NOTE}; {hold("all")}', repeats: 2}}
          b: {{run: '{NOTE}', needs: a, over: []}}
    """)
    runner = grid.start_run()
    wait_for_lines(grid, "started", 2)
    crash(runner)
    grid.cluster.control("down-master")
    runner = grid.start_run()
    wait_for_output(grid, "Grid Engine does not answer")
    grid.release("all")
    wait_for_output(grid, "Grid Engine takes no more jobs for now")
    grid.cluster.control("up-master")
    assert exit_of(runner) == 0
    assert sorted(grid.lines("started")) == ["1", "2", "3"]


def test_a_lost_answer_and_a_garbled_list_lead_to_no_second_job(grid):
    held(grid, 2)
    wrap(grid, "qsub", 'echo >>"$TEST_PROJECT/sent"; $real "$@" >/dev/null; kill -9 $$')
    wrap(grid, "qstat", '[ -e "$TEST_PROJECT/list.go" ] && exec $real "$@"; $real "$@" | head -3')
    grid.cluster.call("qmod", "-d", "all.q")
    runner = grid.start_run()
    wait_for_output(grid, "not a whole list")
    grid.release("list")
    wait_until(lambda: all(task["job"] for task in grid.tasks()), "the ids")
    grid.cluster.call("qmod", "-e", "all.q")
    grid.release("all")
    assert exit_of(runner) == 0
    assert len(grid.lines("sent")) == 1
    assert sorted(grid.lines("started")) == ["1", "2"]


def job_process_of(pid):
    while Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[1:2] != [b"job"]:
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])
    return pid


def as_nobody(grid):
    """Grid Engine kills all processes of a user's job, but of root's only the script's group."""
    if os.geteuid() != 0:
        pytest.skip("this machine does not allow a change of user")
    user = pwd.getpwnam("nobody")
    home = Path(tempfile.mkdtemp(dir=grid.cluster.root))
    shutil.copytree(grid.path / ".config", home / ".config")
    os.chown(home, user.pw_uid, user.pw_gid)
    grid.env = {name: value.replace(str(grid.path), str(home)) for name, value in grid.env.items()}
    grid.env |= {"HOME": str(home), "TEST_PROJECT": str(grid.path)}
    grid.path, grid.program = home, shutil.copy(MUSTER, home)
    grid.prefix = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]


@pytest.mark.parametrize("user", ["oneself", "nobody"])
def test_qdel_cancels_a_limit_times_out_and_a_killed_job_runs_again(grid, user):
    if user == "nobody":
        as_nobody(grid)
    script = "trap 'exit 0' TERM; setsid sleep 999 & echo $$ $! >>$1; " + hold("all")
    grid.write("task.sh", script)
    grid.campaign("""
        steps:
          deleted: {run: bash task.sh deleted}
          killed: {run: bash task.sh killed}
          limited: {run: bash task.sh limited, gridengine: {q: short.q}}
    """)
    runner = grid.start_run()
    first = {
        step: [int(pid) for pid in wait_for_lines(grid, step, 1)[0].split()]
        for step in ("deleted", "killed", "limited")
    }
    grid.cluster.call("qdel", "-u", "*", "*.deleted.*")
    os.kill(job_process_of(first["killed"][0]), signal.SIGKILL)
    wait_for_lines(grid, "killed", 2)
    assert not any(map(is_alive, first["killed"]))
    wait_until(lambda: {"cancelled", "failed"} <= grid.counts().keys(), "two ends")
    assert not any(map(is_alive, first["deleted"] + first["limited"]))
    grid.release("all")
    exit_of(runner)
    deleted, killed, limited = grid.tasks()
    assert (deleted["state"], killed["state"]) == ("cancelled", "done")
    assert "timed out" in limited["reason"]
    assert [len(grid.lines(step)) for step in first] == [1, 2, 1]


def test_a_deleted_job_waits_for_its_late_record(grid):
    held(grid)
    wrap(grid, "qacct", '[ -e "$TEST_PROJECT/history.go" ] && exec $real "$@"')
    runner = grid.start_run()
    wait_for_lines(grid, "started", 1)
    grid.cluster.call("qdel", "*")
    wait_until(lambda: "why is not known yet" in grid.muster("status").stdout, "the remark")
    grid.release("history")
    exit_of(runner)
    assert grid.counts() == {"cancelled": 1}


def test_a_task_saves_before_the_site_s_limit_and_goes_on(grid):
    grid.configure("gridengine: {longest_time: 3s}", settings="q: short.q")
    grid.campaign("""
        checkpoint: {signal: USR1, grace: 1m, exit_code: 85}
        run: |
          test ! -e saved || exit 0
          trap 'touch saved; exit 85' USR1
          while :; do sleep 0.05; done
    """)
    grid.run()


def test_an_error_state_is_told_with_its_reason(grid):
    grid.campaign("run: 'true'")
    wrap(
        grid, "qsub", 'for w; do shift; [ -d "$w" ] && w=/not$w; set -- "$@" "$w"; done; $real "$@"'
    )
    grid.run(expect=1)
    reason = grid.tasks()[0]["reason"]
    assert "can't chdir to /not/" in reason and "can the nodes see the run folder?" in reason
    assert not grid.cluster.queue()


def test_a_refusal_runs_nothing(grid):
    grid.campaign("{run: 'true', gridengine: {q: nowhere}}")
    assert 'unknown queue "nowhere"' in grid.run(expect=2).stderr


def test_an_array_goes_in_portions_under_a_limit_on_jobs(grid):
    held(grid, 3)
    grid.release("all")
    refusal = "echo 'job rejected: only 1 jobs are allowed per user' >&2; exit 25"
    wrap(grid, "qsub", f'case "$*" in *" -t 1-"*) {refusal};; esac; exec $real "$@"')
    grid.run()
    assert sorted(grid.lines("started")) == ["1", "2", "3"]
    assert [task["job"].partition(".")[2] for task in grid.tasks()] == ["", "2", "3"]


def test_jobs_keep_to_their_own_cards(grid):
    scene = Scene(grid, [Card()] * 3)
    stranger = scene.stranger("--card 0 alloc 1G")
    grid.campaign(f"""
        steps:
          counted: {{gpus: 1, repeats: 2, run: 'echo $CUDA_VISIBLE_DEVICES >>cards; {hold("all")}'}}
          named:
            gpus: 1
            gridengine: {{v: SGE_HGR_gpu=gpu2}}
            run: echo $CUDA_VISIBLE_DEVICES >named
    """)
    runner = grid.start_run()
    assert sorted(wait_for_lines(grid, "cards", 2)) == [uuid(1), uuid(2)]
    grid.release("all")
    assert exit_of(runner) == 0
    assert grid.lines("named") == ["2"]
    leave(stranger)


def test_a_job_fails_before_it_takes_a_stranger_s_card(grid):
    stranger = Scene(grid, [Card()] * 2).stranger("alloc 1G")
    grid.campaign("{run: touch ran, gpus: 1, gridengine: {setup: export MUSTER_CALL_LIMIT=1}}")
    grid.run(expect=1)
    assert "its node lacks 1 idle card" in grid.tasks()[0]["reason"]
    assert not (grid.path / "ran").exists()
    leave(stranger)


def test_two_workers_run_each_task_once_though_one_is_killed(grid):
    sweep(grid, 6)
    runner = grid.start_run("--workers", 2, "--per-worker", "cpus=2")
    first = starts(grid, 4)
    assert len({start.job for start in first}) == 2
    os.kill(worker_process(first[0]), signal.SIGKILL)
    starts(grid, 6)
    grid.release("all")
    assert exit_of(runner) == 0, output_of(grid)
    assert_each_ended_once(grid, 6)
    assert len(starts(grid)) == 8
    wait_until(lambda: not grid.cluster.queue(), "the workers' end")


def test_a_user_s_description_waits_for_the_runner_where_it_lacks_dependencies(grid):
    grid.configure(OWN_DESCRIPTION, "grid")
    grid.campaign(f"""
        grid: {{A: lab}}
        steps:
          a: {{run: '{hold("all")}; echo a $SGE_ACCOUNT >>order', repeats: 2}}
          b: {{run: echo b >>order, needs: a, over: []}}
    """)
    detach_and_kill(grid)
    assert len(grid.cluster.queue()) == 2
    grid.release("all")
    grid.run()
    assert grid.lines("order") == ["a lab", "a lab", "b"]


def test_a_run_is_left_alone_while_its_cluster_is_not_described(grid):
    both = OWN_DESCRIPTION + "grid_2: {like: gridengine}"
    grid.configure(both, "grid_2")
    held(grid, 2)
    runner = grid.start_run()
    wait_for_lines(grid, "started", 2)
    crash(runner)

    grid.configure(OWN_DESCRIPTION, "grid")
    for command in (["run", "c.yaml"], ["run", "c.yaml", "--on", "grid"], ["status"], ["cancel"]):
        result = grid.muster(*command, expect=None)
        assert result.returncode != 0 and "the cluster 'grid_2', which" in result.stderr

    grid.configure(both, "grid")
    grid.muster("cancel", "1")
    wait_until(lambda: len(grid.cluster.queue()) == 1, "one job less")
    grid.release("all")
    grid.wait_for_counts(cancelled=1, done=1)
    assert sorted(grid.lines("started")) == ["1", "2"]
