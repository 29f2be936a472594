"""What holds on Slurm and on HTCondor alike."""

import os
import re
import shutil
import signal

import pytest
from harness import REPOSITORY, Project, hold, is_alive, wait_until
from logged import SUPPORT, curves, program
from mishaps import crash, exit_of, output_of, wait_for_lines
from sweeps import TRAINER, write_sweep

NOTE = "echo {{n}} >>started"
SAVER = """
    checkpoint: {signal: USR1, grace: 2s, exit_code: 85}
    run: |
      test ! -e {{dir}}/saved || exit 0
      trap 'touch {{dir}}/saved; exit 85' USR1
      echo >>started
      while :; do sleep 0.05; done
    """


def held(project, count=1, more=""):
    project.campaign(f"params: {{n: {{range: [0, {count}]}}}}\nrun: {NOTE}; {hold('all')}\n{more}")


def remove(project, job):
    project.cluster.call("scancel" if project.place == "slurm" else "condor_rm", job)


def detach_and_kill(project, *args):
    result = project.run("--detach", *args)
    pid = int(re.search(r"pid (\d+)", result.stderr)[1])
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))
    return result


def table_of(project, campaign):
    columns = ("step", "lr", "seed", "state", "loss", "accuracy", "mean_accuracy")
    return [[row.get(name) for name in columns] for row in project.results(campaign)]


def with_examples(project):
    ignored = shutil.ignore_patterns("runs", "__pycache__")
    shutil.copytree(REPOSITORY / "examples", project.path, dirs_exist_ok=True, ignore=ignored)
    project.write("ready", "")


def test_the_sweep_gives_the_table_that_it_gives_locally(on_either):
    with_examples(on_either)
    run = ("run", "spirals/campaign.yaml", "-p", "lr=0.3", "-p", "seed=0,1", "-p", "epochs=5")
    on_either.muster(*run)
    local = table_of(on_either, "spirals/campaign.yaml")
    on_either.muster(*run, "--on", on_either.place, "--new")
    assert table_of(on_either, "spirals/campaign.yaml") == local
    assert all(task["job"] for task in on_either.tasks("spirals/campaign.yaml"))
    assert not (on_either.path / "spirals/runs/spirals@2/.muster/jobs/lock").exists()


def test_the_pipeline_follows_stops_and_picks(on_either):
    with_examples(on_either)
    campaign = "checkpoints/campaign.yaml"
    on_either.muster(
        "run", campaign, "--on", on_either.place, "-p", "config=configs/narrow-fast.json"
    )
    errors = {}
    for row in on_either.results(campaign, "--steps", "validate"):
        errors.setdefault(row["file"], []).append(row["error"])
    (test,) = on_either.results(campaign, "--steps", "test")
    assert sum(errors[f"ckpt-{test['epoch']}.json"]) == min(map(sum, errors.values()))


def test_a_search_outlives_its_runner_and_repeats_no_trial(on_either):
    on_either.campaign(f"""
        params: {{n: {{int_uniform: [1, 6]}}}}
        samples: 9
        search: {{metric: loss, goal: min, parallel: 2}}
        run: {NOTE}; {hold("all")}; echo loss={{{{ abs(n - 4) }}}}
        metrics: {{loss: 'loss=(.+)'}}
    """)
    runner = on_either.start("run", "c.yaml", "--on", on_either.place)
    wait_for_lines(on_either, "started", 1)
    crash(runner)
    assert len(on_either.tasks()) <= 2
    on_either.release("all")
    message = on_either.run("--on", on_either.place).stderr
    assert sorted(on_either.lines("started")) == list("123456")
    assert "n=4" in message.split("best")[-1]


def test_a_sweep_file_runs_and_its_logs_reach_the_search(on_either):
    on_either.write("train.py", TRAINER)
    on_either.env["PYTHONPATH"] = str(SUPPORT)
    parameters = {"x": {"values": [2, 0.25, 1]}}
    metric = {"name": "val/loss"}
    write_sweep(on_either, method="bayes", run_cap=3, metric=metric, parameters=parameters)
    message = on_either.muster("run", "sweep.yaml", "--on", on_either.place).stderr
    assert "x=0.25" in message.split("best")[-1]
    assert all(task["job"] for task in on_either.tasks("sweep.yaml"))


def test_tasks_get_the_environment_their_ports_and_their_attempt(on_either):
    on_either.campaign("""
        ports: 2
        retries: 1
        env: {OWN: "a,b 'c'"}
        run: |
          echo "$OWN|$INHERITED|{{attempt}}|$(( {{port + 1}} - {{port}} ))" >>seen
          test {{attempt}} = 2
        """)
    on_either.run(env={"INHERITED": "x,y"})
    assert on_either.lines("seen") == ["a,b 'c'|x,y|1|1", "a,b 'c'|x,y|2|1"]


def test_tasks_are_measured(on_either):
    on_either.campaign("run: timeout 2.2 sha256sum /dev/zero || true")
    on_either.run()
    (row,) = on_either.results("--usage")
    assert row["cpu_user_s"] > 0.1
    assert (on_either.path / "runs/c/main/1/.usage.csv").exists()


def test_status_shows_the_job_and_the_host(on_either):
    held(on_either)
    runner = on_either.start_run()
    task = wait_until(
        lambda: [t for t in on_either.tasks_or_none() if t["state"] == "running" and t["reason"]]
    )[0]
    assert f"job {task['job']} on {task['host']}" in task["reason"]
    on_either.release("all")
    assert exit_of(runner) == 0


def test_ctrl_c_leaves_the_jobs_and_running_again_picks_them_up(on_either):
    held(on_either, 2)
    runner = on_either.start_run()
    wait_for_lines(on_either, "started", 2)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert "2 tasks stay at the cluster" in output_of(on_either)
    assert len(on_either.cluster.queue()) == 2
    on_either.wait_for_counts(running=2)
    on_either.release("all")
    on_either.wait_for_counts(done=2)
    on_either.run()
    assert sorted(on_either.lines("started")) == ["0", "1"]


@pytest.mark.parametrize("has_runner", [True, False])
def test_cancel_ends_running_jobs_and_removes_waiting_ones(on_either, has_runner):
    held(on_either, 6, "cpus: 8")
    runner = on_either.start_run()
    wait_for_lines(on_either, "started", 4 if on_either.place == "slurm" else 1)
    if not has_runner:
        crash(runner)
    started = on_either.lines("started")
    on_either.muster("cancel")
    assert on_either.counts() == {"cancelled": 6}
    wait_until(lambda: not on_either.cluster.queue(), "an empty queue")
    assert on_either.lines("started") == started


def test_a_job_that_is_removed_from_outside_is_cancelled_and_not_retried(on_either):
    held(on_either, 1, "retries: 2")
    runner = on_either.start_run()
    wait_for_lines(on_either, "started", 1)
    on_either.wait_for_counts(running=1)
    remove(on_either, on_either.tasks()[0]["job"])
    assert exit_of(runner) == 1
    (task,) = on_either.tasks()
    assert (task["state"], task["attempts"]) == ("cancelled", 1)
    assert "from outside" in task["reason"]


def test_a_waiting_job_that_is_removed_from_outside_does_not_hang_the_run(on_either):
    held(on_either, 2, "slurm: {begin: now+1hour}\nhtcondor: {requirements: NoSuchThing}")
    runner = on_either.start_run()
    wait_until(lambda: len([t for t in on_either.tasks_or_none() if t["job"]]) == 2)
    for task in on_either.tasks():
        remove(on_either, task["job"])
    assert exit_of(runner) == 1
    assert on_either.counts() == {"cancelled": 2}


def test_a_task_that_passes_its_time_has_timed_out(on_either):
    on_either.campaign("time: 1s\nrun: sleep 600")
    on_either.run(expect=1)
    assert on_either.tasks()[0]["reason"].startswith("timed out")


def test_at_its_time_limit_a_task_saves_and_goes_on_in_a_new_job(on_either):
    on_either.campaign(SAVER + "time: 3s\n")
    on_either.run()
    (task,) = on_either.tasks()
    assert task["attempts"] == 2


@pytest.mark.parametrize("delay", [0.0, 0.05, 0.15, 0.4])
def test_each_task_runs_once_whenever_the_runner_is_killed(on_either, delay):
    on_either.campaign(f"params: {{n: {{range: [0, 4]}}}}\nrun: {NOTE}")
    on_either.muster(
        "run",
        "c.yaml",
        "--on",
        on_either.place,
        prefix=["timeout", "-s", "KILL", str(delay + 0.05)],
        expect=None,
    )
    on_either.run()
    assert sorted(on_either.lines("started")) == ["0", "1", "2", "3"]


def test_a_runner_that_is_killed_while_it_submits_does_not_submit_twice(on_either):
    command = "sbatch" if on_either.place == "slurm" else "condor_submit"
    real = shutil.which(command, path=on_either.env["PATH"])
    slow = f'#!/bin/sh\necho >>asked\n{hold("submit")}\nexec {real} "$@" >/dev/null\n'
    on_either.write(f"bin/{command}", slow).chmod(0o755)
    on_either.campaign(f"params: {{n: [0, 1]}}\nrun: {NOTE}")
    env = {"PATH": f"{on_either.path}/bin:{on_either.env['PATH']}"}
    runner = on_either.start_run(env=env)
    wait_for_lines(on_either, "asked", 1)
    crash(runner)
    runner = on_either.start_run(env=env)
    wait_until(lambda: "adopting" in output_of(on_either))
    on_either.release("submit")
    assert exit_of(runner) == 0
    assert sorted(on_either.lines("started")) == ["0", "1"]
    assert len(on_either.lines("asked")) == 1


def test_a_detached_graph_finishes_with_no_runner_and_skips_what_follows_a_failure(on_either):
    on_either.campaign(f"""
        params: {{n: [0, 1, 2]}}
        steps:
          first: {{over: [], run: "{hold("first")}"}}
          train:
            needs: first
            retries: 1
            run: echo train {{{{n}}}} >>started; test {{{{n}}}} = 0 -o {{{{n}}}}$MUSTER_ATTEMPT = 12
          test: {{needs: train, run: "echo test {{{{n}}}} >>started"}}
          last: {{over: [], needs: {{test: ended}}, run: "echo last >>started"}}
        """)
    assert "runner is needed" not in detach_and_kill(on_either).stderr
    on_either.release("first")
    wait_until(lambda: "last" in on_either.lines("started"))
    on_either.wait_for_counts(done=6, failed=1, skipped=1)
    assert sorted(on_either.lines("started")) == [
        "last", "test 0", "test 1", "train 0", "train 1", "train 1", "train 2", "train 2",
    ]  # fmt: skip


def test_with_no_runner_a_task_still_saves_and_goes_on(on_either):
    on_either.campaign(SAVER + "time: 3s\n")
    detach_and_kill(on_either)
    wait_until(lambda: not on_either.cluster.queue(), "an empty queue")
    (task,) = on_either.tasks()
    assert (task["state"], task["attempts"]) == ("done", 2)


def test_a_detached_runner_takes_back_what_a_failure_has_doomed(on_either):
    on_either.campaign("""
        steps:
          first: {run: "false"}
          second:
            needs: first
            run: touch ran
            slurm: {begin: now+1hour}
            htcondor: {requirements: NoSuchThing}
        """)
    on_either.run("--detach")
    on_either.wait_for_counts(failed=1, skipped=1)
    wait_until(lambda: not on_either.cluster.queue(), "an empty queue")


def test_detaching_says_what_needs_the_runner_and_a_later_one_picks_that_up(on_either):
    on_either.campaign(f"""
        steps:
          train: {{run: "{hold("train")}; echo loss=7", metrics: {{loss: 'loss=(\\d)'}}}}
          show: {{needs: train, run: "echo {{{{train.loss}}}} >>shown"}}
        """)
    assert "the runner is needed for 'show'" in detach_and_kill(on_either).stderr
    on_either.release("train")
    on_either.wait_for_counts(done=1, pending=1)
    on_either.muster("run", "runs/c")
    assert on_either.lines("shown") == ["7"]
    assert on_either.tasks()[1]["job"]


@pytest.mark.parametrize("detached", [False, True])
def test_max_parallel_holds(on_either, detached):
    on_either.campaign("""
        params: {n: [0, 1, 2]}
        max_parallel: 1
        run: mkdir busy; sleep 0.3; rmdir busy
        """)
    detach_and_kill(on_either) if detached else on_either.run()
    on_either.wait_for_counts(done=3)


def test_set_up_lines_of_the_config_file_run_first_and_their_failure_is_shown(on_either):
    config = f"{on_either.place}:\n  poll: 500ms\n  setup: [export SITE=here, '{{}}']"
    on_either.campaign("run: echo $SITE >seen")
    on_either.write(".config/muster/config.yaml", config.replace("{}", "no_such_module"))
    on_either.run(expect=1)
    assert "no_such_module: command not found" in on_either.tasks()[0]["reason"]
    on_either.write(".config/muster/config.yaml", config.replace("{}", "true"))
    on_either.run()
    assert on_either.lines("seen") == ["here"]


def test_a_permanent_refusal_is_reported_at_once_and_nothing_runs(on_either):
    held(on_either, 2, "slurm: {partition: nowhere}\nhtcondor: {universe: nowhere}")
    result = on_either.run("--detach", expect=2)
    assert "refuses the jobs of step 'main'" in result.stderr
    assert re.search("invalid partition|universe", result.stderr, re.IGNORECASE)
    assert on_either.counts() == {"pending": 2}


def test_a_folder_with_awkward_characters_works(on_either):
    on_either.campaign("run: echo fine")
    on_either.run("--dir", "runs/it's 100% $HOME")
    assert on_either.muster("logs", "--stdout").stdout == "fine\n"


def test_without_the_cluster_s_commands_nothing_is_created(tmp_path):
    project = Project(tmp_path)
    project.campaign("run: 'true'")
    result = project.run("--on", "slurm", env={"PATH": str(tmp_path)}, expect=2)
    assert "'sbatch' is not on the PATH" in result.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(("shell", "threads"), [({}, "1"), ({"OMP_NUM_THREADS": "5"}, "5")])
def test_each_task_of_a_bundle_has_the_threads_of_its_own_cpus(on_either, shell, threads):
    on_either.campaign(
        """
        params: {n: [1, 2]}
        cpus: 1
        run: echo {{n}} ${MKL_NUM_THREADS-$OMP_NUM_THREADS} >> said
        """
    )
    on_either.run("--bundle", 2, env=shell)
    assert sorted(on_either.lines("said")) == [f"1 {threads}", f"2 {threads}"]


def test_what_tasks_log_in_one_working_folder_is_theirs_and_feeds_a_rule(on_either):
    shutil.copy(SUPPORT / "log_writers.py", on_either.path)
    program(
        on_either,
        """
        log = EventFile("lightning_logs/version_0")
        for step, value in enumerate([3, 1, 2, 2]):
            log.add("val_loss", 10 * step, value * int(sys.argv[1]))
        wait_for("never")
    """,
    )
    on_either.campaign("""
        params: {v: [1, 2]}
        run: python3 train.py {{v}}
        stop: {metric: val_loss, goal: min, patience: 2}
    """)
    on_either.run()
    assert on_either.counts() == {"stopped": 2}
    assert curves(on_either) == {
        v: {"val_loss": [(0, 3 * v), (10, v), (20, 2 * v), (30, 2 * v)]} for v in (1, 2)
    }


def test_setup_sees_the_shell_s_variables_and_has_the_last_word(on_either):
    on_either.write("tools/mine", "#!/bin/sh\necho $GREETING >seen").chmod(0o755)
    setup = "export PATH=$TOOLS:$PATH GREETING=$GREETING-again"
    on_either.campaign(f"run: mine\n{on_either.place}: {{setup: '{setup}'}}")
    on_either.run(env={"TOOLS": str(on_either.path / "tools"), "GREETING": "hello"})
    assert on_either.lines("seen") == ["hello-again"]
