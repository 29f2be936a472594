"""Ctrl-C ends a run and leaves it resumable. Losing the terminal does not end it."""

import fcntl
import os
import pty
import signal
import subprocess

import pytest
from harness import hold, is_alive, wait_until
from mishaps import (
    NOTE_START,
    bookkeeping,
    checked,
    crash,
    exit_of,
    held_campaign,
    output_of,
    start_adopter,
    start_run,
    wait_for_death,
    wait_for_lines,
    wait_for_starts,
)


def stubborn_campaign(project):
    project.campaign(
        f"""
        run: |
          trap 'echo TERM >> signals' TERM
          {NOTE_START}
          while true; do sleep 0.02 || true; done
        """
    )


def start_on_terminal(project):
    """Gives a runner that has a terminal of its own, and the keyboard's side of that terminal."""
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    runner = start_run(project, 2, "-j", 2, prefix=["setsid", "--ctty"], **streams)
    os.close(terminal)
    return runner, keyboard


def start_on_unread_pipe(project):
    """Gives a runner that has done all its tasks, and the pipe that its output does not fit in."""
    project.campaign("repeats: 300\nrun: ['true']")
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    runner = project.start("run", "c.yaml", stdout=writer, stderr=writer)
    os.close(writer)
    project.wait_for_counts(done=300)
    return runner, reader


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_ctrl_c_ends_running_tasks_and_leaves_the_run_resumable(project, number):
    project.campaign(
        f"""
        params: {{n: [a, b, c, d]}}
        retries: 3
        run: echo {{{{n}}}} >> ran; [ {{{{n}}}} = a ] || {hold("all")}
        """
    )
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "ran", 3)
    project.wait_for_counts(done=1, running=2, pending=1)
    runner.send_signal(number)
    assert exit_of(runner) == 130
    assert project.processes() == []
    assert project.counts() == {"done": 1, "cancelled": 2, "pending": 1}

    project.release("all")
    project.run()
    assert sorted(project.lines("ran")) == ["a", "b", "b", "c", "c", "d"]


def test_ctrl_c_typed_at_a_terminal_ends_the_run(project):
    held_campaign(project, tasks=3)
    runner, keyboard = start_on_terminal(project)
    os.write(keyboard, b"\x03")
    assert exit_of(runner) == 130
    os.close(keyboard)
    assert project.counts() == {"cancelled": 2, "pending": 1}


def test_task_may_save_its_work_within_the_grace_period(project):
    project.campaign(
        f"""
        run: |
          trap 'echo TERM >> signals; {hold("saving")}; touch saved; exit 0' TERM
          {NOTE_START}
          while true; do sleep 0.02 || true; done
        """
    )
    runner = start_run(project, 1, "--grace", "1h")
    runner.send_signal(signal.SIGINT)
    wait_for_lines(project, "signals", 1)
    project.release("saving")
    assert exit_of(runner) == 130
    assert (project.path / "saved").exists()
    assert project.counts() == {"cancelled": 1}


def test_task_that_ignores_term_is_killed_after_the_grace_period(project):
    stubborn_campaign(project)
    runner = start_run(project, 1, "--grace", "0.2s")
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert project.tasks()[0]["exit_code"] == 137


@pytest.mark.parametrize("is_adopted", [False, True], ids=["own task", "adopted task"])
def test_second_ctrl_c_kills_at_once(project, is_adopted):
    stubborn_campaign(project)
    runner = start_run(project, 1, "--grace", "1h")
    if is_adopted:
        crash(runner)
        runner = start_adopter(project, "--grace", "1h")
    [(task, _)] = wait_for_starts(project, 1)
    runner.send_signal(signal.SIGINT)
    wait_for_lines(project, "signals", 1)
    assert is_alive(task)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert not is_alive(task)
    assert project.counts() == {"cancelled": 1}


def test_second_ctrl_c_ends_the_runner_even_if_a_task_cannot_be_ended(project):
    held_campaign(project)
    runner = start_run(project, 1)
    [(_, supervisor)] = wait_for_starts(project, 1)
    os.kill(checked(supervisor), signal.SIGSTOP)
    runner.send_signal(signal.SIGINT)
    wait_until(lambda: "interrupted" in output_of(project))
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert "1 task has not ended" in output_of(project)
    assert project.counts() == {"running": 1}

    os.kill(supervisor, signal.SIGCONT)
    project.wait_for_counts(cancelled=1)


def test_dropped_connection_does_not_stop_the_campaign(project):
    held_campaign(project, tasks=6)
    runner, keyboard = start_on_terminal(project)
    os.close(keyboard)
    os.killpg(runner.pid, signal.SIGHUP)
    project.release("all")
    assert exit_of(runner) == 0
    assert [task["attempts"] for task in project.tasks()] == [1] * 6


def test_pipe_that_is_closed_does_not_stop_the_campaign(project):
    held_campaign(project, tasks=6)
    runner = start_run(project, 1, "-j", 1, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    runner.stdout.close()
    project.release("all")
    assert exit_of(runner) == 0
    assert project.counts() == {"done": 6}


def test_campaign_runs_with_all_standard_descriptors_closed(project):
    project.campaign("repeats: 3\nrun: echo loss=1\nmetrics: {loss: 'loss=(.)'}")
    project.run(prefix=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
    assert [row["loss"] for row in project.results()] == [1, 1, 1]


def test_pipe_that_nobody_reads_holds_up_neither_the_tasks_nor_the_next_launch(project):
    runner, reader = start_on_unread_pipe(project)
    wait_until(lambda: project.run(expect=None).returncode == 0, "the run to be free")
    assert runner.poll() is None
    with open(reader) as pipe:
        assert pipe.read().count(" done task ") == 300
    assert exit_of(runner) == 0


def test_ctrl_c_ends_a_runner_that_waits_for_its_output_to_be_read(project):
    runner, reader = start_on_unread_pipe(project)
    wait_until(lambda: project.run(expect=None).returncode == 0, "the run to be free")
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    os.close(reader)


def test_detached_run_returns_at_once_and_goes_on(project):
    held_campaign(project, tasks=3)
    assert project.run("--detach", "-j", 1).stdout == "runs/c\n"
    assert "run by" in project.muster("status").stdout
    project.release("all")
    wait_until(lambda: not project.processes(), "the runner to leave")
    assert project.counts() == {"done": 3}
    assert "3 done" in (bookkeeping(project) / "runner.log").read_text()


def test_detached_run_outlives_the_shell_that_started_it(project):
    held_campaign(project, tasks=3)
    script = f'"$@"; touch returned; {hold("never")}'
    shell = project.start(
        "run", "c.yaml", "--detach", "-j", 1, prefix=["setsid", "sh", "-c", script, "sh"]
    )
    wait_until((project.path / "returned").exists)
    os.killpg(shell.pid, signal.SIGKILL)
    wait_for_death(shell.pid)
    project.release("all")
    project.wait_for_counts(done=3)


def test_detach_reports_what_keeps_the_run_from_starting(project):
    project.campaign("cpus: 3\nrun: 'true'")
    assert "can never start" in project.run("--detach", "--cpus", 2, expect=2).stderr
    held_campaign(project)
    start_run(project, 1)
    assert "unknown step" in project.run("--detach", "--steps", "typo", expect=2).stderr
