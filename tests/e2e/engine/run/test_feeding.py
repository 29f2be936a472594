"""`muster run` on a run that has a runner."""

import json
import os
import re
import signal
import subprocess

import pytest
from gpu_scene import HOLD, SEEN, TWO_CARDS, Scene, sweep
from harness import hold, wait_until
from jube_runs import define
from mishaps import (
    bookkeeping,
    crash,
    exit_of,
    held_campaign,
    output_of,
    start_run,
    wait_for_lines,
    wait_for_starts,
)


class Second:
    """A further command, once it has said `says`."""

    def __init__(self, project, *args, says="waiting for", **options):
        self.out, self.err = project.path / "second.out", project.path / "second.err"
        with open(self.out, "w") as out, open(self.err, "w") as err:
            self.process = project.start("run", *args, stdout=out, stderr=err, **options)
        wait_until(lambda: says in self.said(), f"'{says}'")

    def said(self):
        return self.err.read_text()


def requests(project):
    return list((bookkeeping(project) / "requests").glob("*.feed"))


def files_with(project, text):
    files = (path for path in (project.path / "runs").rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


def unanswering(project, runner):
    """Suspends the runner, and has its lock name another host, from where that cannot be seen."""
    runner.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, runner.pid, os.WSTOPPED)
    lock = bookkeeping(project) / "lock"
    lock.write_text(re.sub(r" (host|boot)=\S*", r" \1=far", lock.read_text()))


@pytest.mark.parametrize("filesystem", ["local", "network"])
def test_new_tasks_join_the_run_and_both_commands_end_with_it(project, filesystem):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    held_campaign(project, tasks=2)
    runner = start_run(project, 2, "-j", 3)
    held_campaign(project, tasks=4)
    second = Second(project, "c.yaml", "--json", "--note", "two more")
    assert "handed 2 new tasks to the runner of runs/c" in second.said()
    assert f"pid {runner.pid} " in second.said() and "environment" not in second.said()
    project.wait_for_counts(running=3, pending=1)
    project.release("all")
    assert (exit_of(runner), exit_of(second.process)) == (0, 0)
    assert len(project.lines("starts")) == 4
    assert "c: 4 done" in output_of(project) and "c: 4 done" in second.said()
    result = json.loads(second.out.read_text())
    assert (result["counts"], result["note"]) == ({"done": 4}, "two more")
    attempts = json.loads(project.muster("results", "--provenance").stdout)
    assert [attempt["note"] for attempt in attempts] == [None, None, "two more", "two more"]
    assert attempts[3]["launch"].endswith("run c.yaml --json --note 'two more'")


def test_a_failure_among_the_new_tasks_fails_both_commands(project):
    project.campaign(f"params: {{n: [0]}}\nrun: echo >>starts; {hold('all')}; exit {{{{n}}}}")
    runner = project.start("run", "c.yaml")
    wait_for_lines(project, "starts", 1)
    second = Second(project, "c.yaml", "-p", "n=0,1")
    project.release("all")
    assert (exit_of(runner), exit_of(second.process)) == (1, 1)


def test_a_failed_task_runs_again_with_the_mended_code_and_only_it_is_waited_for(project):
    project.write("work.sh", "exit 1")
    project.campaign(f"steps:\n  a: {{run: sh work.sh}}\n  b: {{run: '{hold('all')}'}}")
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(failed=1, running=1)
    assert "handed 1 failed or unfinished task" in project.run(1, expect=1).stderr
    project.write("work.sh", "echo mended")
    project.run("--state", "failed")
    assert "handed 1 task to redo" in project.run("--redo", "all", 1).stderr
    assert project.counts() == {"done": 1, "running": 1}
    project.release("all")
    assert exit_of(runner) == 0


@pytest.mark.parametrize(
    ("campaign", "args", "says"),
    [
        ("run: [", [], "c.yaml:1:"),
        ("run: echo {{typo}}", [], "c.yaml:1:"),
        ("run: [absent-program]", [], "was not found"),
        ("run: 'true'\nmemory: 2G", [], "can never start"),
        (None, ["--steps", "typo"], "unknown step"),
        (None, ["-p", "n=7"], "leaves out 1 task that the runner has yet to start"),
    ],
)
def test_a_mistake_leaves_the_run_as_it_was(project, campaign, args, says):
    held_campaign(project, tasks=2)
    runner = start_run(project, 1, "-j", 1, "--memory", "1G")
    if campaign:
        project.campaign(campaign)
    assert says in project.run(*args, "-j", 2, "--note", "no", expect=2).stderr
    held_campaign(project, tasks=2)
    assert (project.counts(), project.status()["note"]) == ({"running": 1, "pending": 1}, None)
    project.run("--detach")
    wait_until(lambda: output_of(project).count("with 1 task at once") == 2, "the limit to stand")
    project.release("all")
    assert exit_of(runner) == 0
    assert len(project.lines("starts")) == 2


def test_a_limit_that_is_given_replaces_the_runners_and_the_others_stand(project):
    held_campaign(project, tasks=5)
    start_run(project, 1, "-j", 1, "--memory", "3G")
    assert project.run("-j", 3, "--detach").stdout == "runs/c\n"
    project.wait_for_counts(running=3, pending=2)
    project.run("--detach")
    wait_until(lambda: output_of(project).count("with 3 tasks at once, 3 GiB") == 2, "both lines")


def test_a_dry_run_hands_nothing_over(project):
    held_campaign(project)
    start_run(project, 1)
    assert "would go to the run's runner" in project.run("-n", "-p", "n=0,1").stderr
    assert project.counts() == {"running": 1}


def test_ctrl_c_ends_only_the_second_commands_wait(project):
    held_campaign(project)
    runner = start_run(project, 1, "-j", 2)
    second = Second(project, "c.yaml", "-p", "n=0,1")
    second.process.send_signal(signal.SIGINT)
    assert exit_of(second.process) == 130
    assert "the tasks stay with the runner" in second.said()
    project.release("all")
    assert exit_of(runner) == 0
    assert project.counts() == {"done": 2}


@pytest.mark.parametrize("how", ["ctrl-c", "cancel"])
def test_interrupting_the_runner_ends_all_tasks_and_both_commands(project, how):
    held_campaign(project)
    runner = start_run(project, 1, "-j", 2)
    second = Second(project, "c.yaml", "-p", "n=0,1")
    wait_for_starts(project, 2)
    runner.send_signal(signal.SIGINT) if how == "ctrl-c" else project.muster("cancel")
    assert (exit_of(runner), exit_of(second.process)) == (130, 130)
    assert project.counts() == {"cancelled": 2}


def test_the_second_command_tells_of_a_suspended_or_killed_runner_and_no_task_is_lost(project):
    held_campaign(project)
    runner = start_run(project, 1, "-j", 1)
    second = Second(project, "c.yaml", "-p", "n=0,1")
    runner.send_signal(signal.SIGSTOP)
    wait_until(lambda: "is suspended" in second.said(), "the warning")
    crash(runner)
    assert exit_of(second.process) == 3
    assert "has ended before the run" in second.said()
    project.release("all")
    project.muster("run", "runs/c")
    assert len(project.lines("starts")) == 2


def test_a_suspended_runner_is_named_and_gets_nothing(project):
    held_campaign(project)
    runner = start_run(project, 1)
    runner.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, runner.pid, os.WSTOPPED)
    assert "is suspended; nothing was handed over" in project.run("-p", "n=0,1", expect=3).stderr
    runner.send_signal(signal.SIGCONT)
    project.release("all")
    assert exit_of(runner) == 0
    assert project.counts() == {"done": 1}


def test_the_wait_for_an_answer_has_a_limit_and_ends_at_ctrl_c(project):
    held_campaign(project)
    unanswering(project, start_run(project, 1))
    said = project.run(expect=3, env={"MUSTER_CALL_LIMIT": "0.1"}).stderr
    assert "on far" in said and "has not answered" in said
    second = project.start("run", "c.yaml")
    wait_until(lambda: requests(project), "the request")
    second.send_signal(signal.SIGINT)
    assert exit_of(second) == 130
    assert not requests(project)


def test_a_run_does_not_move_here_when_its_runner_on_another_host_ends(project):
    held_campaign(project, tasks=2)
    runner = start_run(project, 1, "-j", 1)
    unanswering(project, runner)
    second = project.start("run", "c.yaml", "-j", 2)
    wait_until(lambda: requests(project), "the request")
    crash(runner)
    assert exit_of(second) == 3
    assert project.counts() == {"running": 1, "pending": 1}


def test_a_runner_of_an_earlier_release_is_not_waited_for(project):
    held_campaign(project)
    start_run(project, 1)
    lock = bookkeeping(project) / "lock"
    lock.write_text(re.sub(r" inbox=\S*", "", lock.read_text()))
    said = project.run(expect=3).stderr
    assert "is in use by" in said and "earlier release" in said


@pytest.mark.skipif(os.geteuid() != 0, reason="this machine does not allow files of another user")
def test_another_users_request_is_dropped(project):
    held_campaign(project)
    runner = start_run(project, 1, "-j", 2)
    unanswering(project, runner)
    second = project.start("run", "c.yaml", "-p", "n=0,1")
    [request] = wait_until(lambda: requests(project), "the request")
    crash(second)
    os.chown(request, 12345, 12345)
    runner.send_signal(signal.SIGCONT)
    wait_until(lambda: not requests(project), "the request to go")
    project.release("all")
    assert exit_of(runner) == 0
    assert project.counts() == {"done": 1}


def test_tasks_get_the_runners_environment_and_the_difference_is_named(project):
    project.write("rate.sh", "echo $RATE $DEBUG >>starts")
    project.campaign(f"params: {{n: [0]}}\nrun: sh rate.sh; {hold('all')}")
    project.start("run", "c.yaml", "-j", 2, env={"RATE": "1", "DEBUG": "on"})
    wait_for_lines(project, "starts", 1)
    said = project.run("-p", "n=0,1", "-d", "-q", env={"RATE": "2"}).stderr
    assert "differs from this shell's in DEBUG, RATE" in said
    assert wait_for_lines(project, "starts", 2) == ["1 on", "1 on"]


@pytest.mark.parametrize(
    "text",
    [
        "run: sh job.sh $RATE",
        "executable = job.sh\narguments = $ENV(RATE)\nqueue",
        "program: job.sh\nmethod: grid\ncommand: [sh, job.sh, '${envvar:RATE}']\n"
        "parameters: {x: {values: [1]}}",
    ],
)
def test_another_value_of_a_variable_that_the_file_reads_is_refused(project, text):
    project.write("job.sh", f"#!/bin/sh\necho $1 >>starts; {hold('all')}").chmod(0o755)
    file = project.write("c.sub" if "queue" in text else "c.yaml", text).name
    project.start("run", file, env={"RATE": "1"})
    wait_for_lines(project, "starts", 1)
    said = project.muster("run", file, "-d", env={"RATE": "2"}, expect=2).stderr
    assert "the campaign reads RATE" in said and "nothing was handed over" in said
    project.muster("run", file, "-d", env={"RATE": "1"})
    project.muster("run", file, "-d")
    project.muster("cancel")  # A submit file's job lacks the mark by which the harness ends tasks.


def test_a_shell_with_another_activated_python_is_refused(project):
    def activated(name, **more):
        (project.path / name / "bin").mkdir(parents=True, exist_ok=True)
        python = project.write(f"{name}/bin/python3", f"#!/bin/sh\necho {name} >>starts")
        python.chmod(0o755)
        path = f"{python.parent}:{os.environ['PATH']}"
        return {"PATH": path, **(more or {"VIRTUAL_ENV": str(project.path / name)})}

    project.campaign(f"params: {{n: [0]}}\nrun: python3; {hold('all')}")
    project.start("run", "c.yaml", "-j", 3, env=activated("old"))
    wait_for_lines(project, "starts", 1)
    for shell in activated("new"), activated("new", CONDA_PREFIX="new", CONDA_DEFAULT_ENV="new"):
        said = project.run("-p", "n=0,1", "-d", env=shell, expect=2).stderr
        assert re.search("new/bin/python3, but .*old/bin/python3", said)
    project.run("-p", "n=0,1", "-d", env=activated("old"))
    base = activated("conda", CONDA_PREFIX="conda", CONDA_DEFAULT_ENV="base")
    project.run("-p", "n=0,1,2", "-d", env=base)
    assert wait_for_lines(project, "starts", 3) == ["old"] * 3


def test_no_secret_passes_through_the_run_folder(project):
    secret, key = "swordfish", "hf_" + "Ab1" * 10
    project.env["DB_PASSWORD"] = secret
    project.campaign(f"params: {{n: [0]}}\nrun: echo {{{{n}}}} >>starts; {hold('all')}")
    runner = project.start("run", "c.yaml", "-j", 3)
    wait_for_lines(project, "starts", 1)
    assert "cannot be passed" in project.run("-p", f"n=0,{key}", expect=3).stderr
    lacking = project.run("-p", "n=0,abcdefgh", env={"MY_TOKEN": "abcdefgh"}, expect=2)
    assert "MY_TOKEN, which is not set where the runner is" in lacking.stderr
    unanswering(project, runner)
    second = project.start("run", "c.yaml", "-p", f"n=0,{secret}", "--note", f"{secret} {key}")
    wait_until(lambda: requests(project), "the request")
    assert files_with(project, secret) == files_with(project, key) == []
    crash(second)
    runner.send_signal(signal.SIGCONT)
    assert wait_for_lines(project, "starts", 2) == ["0", secret]


def test_quick_tasks_run_once_each_among_many_commands_and_kills(project):
    def campaign(count):
        project.write("new", f"params: {{n: {{range: [{count}]}}}}\nrun: {script}")
        os.replace(project.path / "new", project.path / "c.yaml")

    script = f"echo {{{{n}}}} >>ran; test {{{{n}}}} != 0 || {hold('all')}"
    campaign(1)
    runner = project.start("run", "c.yaml", "-j", 3)
    wait_for_lines(project, "ran", 1)
    for count in range(100, 1300, 100):
        campaign(count)
        commands = [project.start("run", "c.yaml", "-j", 3) for _ in range(2)]
        wait_for_lines(project, "ran", count - 99)
        for process in [*commands, *([runner] if count == 600 else [])]:
            process.kill()
    project.release("all")
    wait_until(lambda: project.run(expect=None).returncode == 0, "the run's end")
    assert sorted(map(int, project.lines("ran"))) == list(range(1200))


def test_adopted_supervisors_do_not_pile_up_as_zombies(project):
    script = hold("t{{n}}")
    project.campaign(f"params: {{n: [0, 1]}}\nrun: '{script}'")
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(running=2)
    project.run("-d")
    project.release("t0")

    def states():
        command = ["ps", "-o", "state=", "--ppid", str(runner.pid)]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()

    project.wait_for_counts(running=1, done=1)
    wait_until(lambda: "Z" in states(), "the supervisor's end")
    project.run("-d")
    assert "Z" not in states()


def test_a_task_that_feeds_its_own_run_does_not_wait_for_itself(project):
    project.campaign(
        f"params: {{n: [0]}}\nrun: test {{{{n}}}} = 1 || {project.program} run c.yaml -p n=0,1"
        "\nenv: {RATE: 1}"
    )
    project.run()
    assert project.counts() == {"done": 2}


def test_a_command_without_a_file_is_fed(project):
    command = ["--", "echo {{n}} >>starts; " + hold("all")]
    runner = project.start("run", "-j", 2, "-p", "n=1", *command)
    wait_for_lines(project, "starts", 1)
    project.muster("run", "-d", "-p", "n=1,2", *command)
    project.release("all")
    assert exit_of(runner) == 0
    assert project.lines("starts") == ["1", "2"]


def test_a_submit_file_is_fed(project):
    project.write("job.sh", f"#!/bin/sh\necho $1 >>starts; {hold('all')}").chmod(0o755)
    text = "executable = job.sh\narguments = $(Cluster).$(Process)\nqueue "
    project.write("c.sub", text + "1")
    runner = project.start("run", "c.sub", "-j", 2)
    wait_for_lines(project, "starts", 1)
    project.write("c.sub", text + "2")
    project.muster("run", "c.sub", "-d")
    project.release("all")
    assert exit_of(runner) == 0
    assert project.lines("starts") == ["1.0", "1.1"]


def test_a_batch_script_is_fed_with_the_settings_of_the_second_shell(project):
    body = f"echo $SLURM_ARRAY_TASK_ID $RATE >>starts; {hold('all')}"
    project.write("c.sh", f"#!/bin/sh\n#SBATCH --array=0\n{body}\n")
    runner = project.start("run", "c.sh", "-j", 2, env={"RATE": "1"})
    wait_for_lines(project, "starts", 1)
    project.muster("run", "c.sh", "-d", "--sbatch=--array=0-1", env={"RATE": "2"})
    project.release("all")
    assert exit_of(runner) == 0
    assert project.lines("starts") == ["0 1", "1 2"]


def test_a_sweep_file_is_fed(project):
    project.write("train.sh", f"echo $1 >>starts; {hold('all')}")
    text = "program: train.sh\nmethod: grid\ncommand: [sh, '${program}', '${args}']\nparameters: "
    project.write("c.yaml", text + "{x: {values: [1]}}")
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "starts", 1)
    project.write("c.yaml", text + "{x: {values: [1, 2]}}")
    project.run("-d")
    project.release("all")
    assert exit_of(runner) == 0
    assert project.lines("starts") == ["--x=1", "--x=2"]


def test_a_jube_run_is_fed_its_failed_workpackage(project):
    home = "cd $jube_benchmark_home"
    define(
        project,
        f"step: [{{name: a, do: '{home}; test -e mended'}},"
        f" {{name: b, do: '{home}; {hold('all')}'}},"
        f" {{name: c, depend: 'a,b', do: '{home}; echo >>last'}}]",
    )
    runner = project.start("run", "b.yaml", "-j", 2)
    wait_until(lambda: "failed task" in output_of(project), "the failure")
    project.write("mended", "")
    project.muster("run", "b.yaml", "--state", "failed")
    project.release("all")
    assert exit_of(runner) == 0, output_of(project)
    assert len(project.lines("last")) == 1


def test_jube_commands_that_are_started_at_once_make_one_run(project):
    define(
        project, f"step: [{{name: a, do: 'cd $jube_benchmark_home; echo >>ran; {hold('all')}'}}]"
    )
    commands = [project.start("run", "b.yaml") for _ in range(4)]
    wait_until(lambda: output_of(project).count("waiting for the run to end") == 3, "the others")
    project.release("all")
    assert list(map(exit_of, commands)) == [0] * 4
    assert (os.listdir(project.path / "out"), len(project.lines("ran"))) == (["000000"], 1)


def test_new_tasks_keep_to_the_runners_cards_and_wait_for_the_one_in_use(project):
    scene = Scene(project, TWO_CARDS)
    sweep(project, 1, "gpus: 1", f"{HOLD} alloc 20G {SEEN}")
    runner = scene.start("--devices", 1)
    scene.wait_for_events("start", 1)
    sweep(project, 3, "gpus: 1", f"{HOLD} alloc 20G {SEEN}")
    project.run("--detach")
    assert scene.wait_for_reason("a free GPU") == {"running": 1, "pending": 2}
    scene.finish(runner)
    assert (scene.most_at_once("0"), scene.most_at_once("1")) == (0, 1)
