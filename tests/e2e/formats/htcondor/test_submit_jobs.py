"""What a job finds around it, and what becomes of it."""

import re
import signal

import pytest
from harness import wait_until
from mishaps import exit_of
from submit_files import events, run_job, write_job

COUNT = "echo . >> $(dirname $MUSTER_DIR)/runs; runs=$(wc -l < $(dirname $MUSTER_DIR)/runs)"


def ending(project):
    (task,) = project.tasks()
    return task["state"], task["attempts"], task["exit_code"]


def test_streams_start_from_initialdir_and_reach_the_logs_too(project):
    project.write("work/in", "from stdin\n")
    commands = "initialdir = work\ninput = in\noutput = logs/out\nerror = err"
    write_job(project, "cat; pwd; echo oops >&2", commands)
    assert "Muster makes it" in run_job(project).stderr
    assert project.lines("work/logs/out") == ["from stdin", f"{project.path}/work"]
    assert project.lines("work/err") == ["oops"]
    assert "from stdin" in project.muster("logs", "1").stdout


def test_output_and_error_may_be_one_file_which_grows_while_the_job_runs(project):
    write_job(project, "echo a; echo b >&2; echo c; sleep 600", "output = all\nerror = ./all")
    project.start("run", "job.sub")
    wait_until(lambda: project.lines("all") == ["a", "b", "c"])


@pytest.mark.parametrize(
    ("getenv", "seen"), [("false", "  own"), ("true", "a b own"), ("ONE_*, !*_B", "a  own")]
)
def test_getenv_decides_what_is_inherited(project, getenv, seen):
    commands = f"getenv = {getenv}\nenvironment = ONE_C=own\nrequest_cpus = 3\noutput = out"
    write_job(project, 'echo "$ONE_A $ONE_B $ONE_C"; echo $OMP_NUM_THREADS', commands)
    project.env.pop("OMP_NUM_THREADS", None)
    run_job(project, "--cpus", 3, env={"ONE_A": "a", "ONE_B": "b", "ONE_C": "c"})
    assert project.lines("out") == [seen, "3"]


def test_a_scratch_folder_holds_only_the_listed_inputs(project):
    for name in ("data/a", "whole/b", "flat/c", "forgotten"):
        project.write(name, "old")
    script = """
        [ $PWD = $_CONDOR_SCRATCH_DIR ] && find * -type f
        echo new > made; echo changed > a; mkdir folder; touch folder/left
    """
    write_job(project, script, "transfer_input_files = data/a, whole, flat/\noutput = out")
    run_job(project)
    assert project.lines("out") == ["a", "c", "job.sh", "whole/b"]
    assert [project.lines(name) for name in ("made", "a", "data/a")] == [
        ["new"],
        ["changed"],
        ["old"],
    ]
    assert not (project.path / "c").exists()
    scratch = project.path / "runs/job/main/1/scratch"
    assert [path.name for path in scratch.rglob("*")] == ["folder", "left"]


def test_listed_outputs_come_back_where_they_are_mapped(project):
    project.write("in/deep/x", "")
    commands = """
        transfer_input_files = in/deep/x
        preserve_relative_paths = true
        transfer_output_files = model, plots/a
        transfer_output_remaps = "model = models/$(Process).pt"
    """
    write_job(project, "cp in/deep/x model; mkdir plots; touch plots/{a,b} other", commands)
    run_job(project)
    found = [
        n for n in ("models/0.pt", "plots/a", "plots/b", "other") if (project.path / n).exists()
    ]
    assert found == ["models/0.pt", "plots/a"]


def test_the_folder_that_holds_the_run_can_be_an_input(project):
    write_job(
        project,
        "find . -name 'state.db' -o -name job.sub",
        "transfer_input_files = ./\noutput = out",
    )
    run_job(project)
    assert project.lines("out") == ["./job.sub"]
    assert "stale" not in run_job(project).stderr


def test_a_missing_input_stops_the_run_and_a_missing_output_fails_the_job(project):
    commands = "transfer_input_files = in\ntransfer_output_files = a, b\nlog = job.log"
    write_job(project, "touch b", commands)
    assert run_job(project, expect=2).stderr.count("the input 'in' does not exist") == 1
    project.write("in", "")
    assert "held: it did not make 'a'" in run_job(project, expect=1).stderr
    assert (project.path / "b").exists()
    assert events(project) == "000 001 012 009"


@pytest.mark.parametrize(
    ("commands", "code", "end", "log"),
    [
        ("", "3", ("failed", 1, 3), "001 005"),
        ("max_retries = 2", "3", ("failed", 3, 3), "001 004 001 004 001 005"),
        ("max_retries = 2", "2 - runs", ("done", 2, 0), "001 004 001 005"),
        ("max_retries = 5\nretry_until = 2", "runs", ("failed", 2, 2), "001 004 001 005"),
        ("success_exit_code = 1", "runs - 1", ("done", 2, 0), "001 004 001 005"),
        ("on_exit_remove = ExitCode == 0", "2 - runs", ("done", 2, 0), "001 004 001 005"),
        ("on_exit_remove = NumJobStarts > 1", "0", ("done", 2, 0), "001 004 001 005"),
        ("on_exit_hold = ExitCode == 3\nmax_retries = 2", "3", ("failed", 1, 3), "001 012 009"),
        ("checkpoint_exit_code = 85", "runs < 3 ? 85 : 0", ("done", 1, 0), "001 005"),
        (
            "on_exit_remove = false\nperiodic_remove = NumJobStarts == 2 && JobStatus == 1",
            "0",
            ("failed", 3, 1),
            "001 004 001 004 009",
        ),
        (
            """
            on_exit_hold = ExitCode != 0
            on_exit_hold_subcode = 7
            periodic_release = HoldReasonSubCode == 7 && time() - EnteredCurrentStatus >= 1
            """,
            "2 - runs",
            ("done", 2, 0),
            "001 012 013 001 005",
        ),
    ],
)
def test_the_policy_decides_what_an_exit_means(project, commands, code, end, log):
    write_job(project, f"{COUNT}; exit $(({code}))", f"log = job.log\n{commands}")
    run_job(project, expect=0 if end[0] == "done" else 1)
    assert (ending(project), events(project)) == (end, f"000 {log}")


def test_a_held_job_waits_in_the_open_and_can_be_cancelled(project):
    commands = """
        on_exit_hold = ExitBySignal
        on_exit_hold_reason = strcat("signal ", ExitSignal)
        periodic_release = CurrentTime - EnteredCurrentStatus > 600
        log = job.log
    """
    write_job(project, "kill -USR1 $$", commands)
    runner = project.start("run", "job.sub")
    wait_until(lambda: "012" in events(project))
    wait_until(
        lambda: "periodic_release is true: signal 10" in (project.tasks()[0]["reason"] or "")
    )
    project.muster("cancel")
    exit_of(runner)
    assert events(project) == "000 001 012 009"


@pytest.mark.parametrize(
    ("commands", "words"),
    [
        ("periodic_hold = JobStatus == 2 && MemoryUsage > 0", "held: periodic_hold is true"),
        ("periodic_remove = JobStatus == 2", "removed: periodic_remove is true"),
        ("periodic_remove = RemoteWallClockTime > 0", "removed: periodic_remove is true"),
        (
            "periodic_remove = JobStatus - CumulativeSuspensionTime - NumRestarts"
            " - NumSystemHolds - NumCkpts == 2",
            "removed: periodic_remove is true",
        ),
        ("allowed_execute_duration = 0", "held: it ran over its allowed_execute_duration"),
    ],
)
def test_the_policy_ends_a_running_job(project, commands, words):
    write_job(project, "sleep 600", commands)
    assert words in run_job(project, expect=1).stderr


def test_the_policy_sees_the_cpu_time_of_a_running_job(project):
    write_job(project, "while :; do :; done", "periodic_remove = RemoteUserCpu + RemoteSysCpu > 0")
    assert "removed: periodic_remove is true" in run_job(project, expect=1).stderr


def test_a_later_launch_queues_its_jobs_anew_but_keeps_the_submit_time(project):
    commands = "arguments = $(SUBMIT_TIME)\nperiodic_remove = time() - QDate > 86400\noutput = out"
    write_job(project, "echo $1", commands)
    run_job(project)
    record = project.path / "runs/job/.muster/submission"
    record.write_text(re.sub(r"time=\d+", "time=1000", record.read_text()))
    run_job(project, "--redo", "all")
    assert project.lines("out") == ["1000"]


def test_a_job_is_ended_with_its_kill_sig_and_that_is_no_success(project):
    script = "trap 'touch saved; exit 0' USR2; touch ready; sleep 600 & wait"
    write_job(project, script, "kill_sig = SIGUSR2\nlog = job.log")
    runner = project.start("run", "job.sub")
    wait_until((project.path / "ready").exists)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert (project.path / "saved").exists()
    assert (ending(project)[0], events(project)) == ("cancelled", "000 001 004 009")


def test_a_job_resumes_from_its_last_checkpoint(project):
    script = f"""
        [ -e state ] || {{ echo saved > state; exit 85; }}
        cat state; echo unsaved > state
        [ $MUSTER_ATTEMPT = 2 ] || {{ touch {project.path}/ready; sleep 600; }}
    """
    commands = """
        should_transfer_files = YES
        checkpoint_exit_code = 85
        transfer_checkpoint_files = state
        output = out
    """
    write_job(project, script, commands)
    runner = project.start("run", "job.sub")
    wait_until((project.path / "ready").exists)
    project.muster("cancel")
    exit_of(runner)
    run_job(project)
    assert project.lines("out") == ["saved"]


def test_a_script_without_its_first_line_is_explained(project):
    write_job(project, "")
    project.write("job.sh", "echo hello\n")
    assert "must start with a line such as '#!/bin/bash'" in run_job(project, expect=1).stderr
