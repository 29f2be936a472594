"""A task whose supervisor or machine dies is retried a few times, and never beside itself."""

import contextlib
import os
import random
import signal
import subprocess
from pathlib import Path

import pytest
from harness import hold, is_alive
from mishaps import (
    HAS_SUPERVISOR,
    NOTE_START,
    OTHER_BOOT,
    checked,
    crash,
    cut_power,
    disguise_supervisors,
    exit_of,
    held_campaign,
    kill,
    output_of,
    start_adopter,
    start_run,
    wait_for_lines,
    wait_for_starts,
)

# The first attempt leaves this behind with a lock that a later one must find free.
COPY = f"""
exec 9> copy.lock; flock 9
echo $$ > copy.pid
{hold("never")}
"""

HIDINGS = {
    "child": "bash copy.sh",
    "setsid": "setsid -f bash copy.sh",
    "no environment": "(env -i /bin/bash copy.sh &)",
    "setsid and no environment": "setsid -f env -i /bin/bash copy.sh",
    "deaf to TERM": "trap '' TERM; setsid -f env -i /bin/bash copy.sh",
}


@pytest.fixture
def bystander():
    """A process that has nothing to do with Muster."""
    process = subprocess.Popen(["sleep", "1000"])
    yield process
    process.kill()
    process.wait()


@pytest.mark.parametrize("has_runner", [True, False], ids=["runner", "no runner"])
@pytest.mark.parametrize("hiding", HIDINGS)
def test_retry_never_runs_beside_the_lost_attempt(project, hiding, has_runner):
    project.write("copy.sh", f"export TEST_PROJECT={project.path}; exec bash body.sh")
    project.write("body.sh", COPY)
    project.campaign(
        f"""
        run: |
          {NOTE_START}
          if [ $MUSTER_ATTEMPT = 1 ]; then {HIDINGS[hiding]}; {hold("never")}; fi
          flock --nonblock copy.lock true
        """
    )
    runner = start_run(project, 1)
    [copy] = wait_for_lines(project, "copy.pid", 1)
    [(first, supervisor)] = wait_for_starts(project, 1)
    if not has_runner:
        crash(runner)
    kill(supervisor)
    if not has_runner:
        assert is_alive(int(copy))
        runner = project.start("run", "c.yaml")

    assert exit_of(runner) == 0, output_of(project)
    assert project.tasks()[0]["attempts"] == 2
    assert not is_alive(first)
    assert not is_alive(int(copy))


def test_death_of_an_adopted_supervisor_is_noticed(project):
    held_campaign(project)
    crash(start_run(project, 1))
    runner = start_adopter(project)
    [(first, supervisor)] = wait_for_starts(project, 1)
    kill(supervisor)
    wait_for_starts(project, 2)
    assert not is_alive(first)
    project.release("all")
    assert exit_of(runner) == 0


def test_other_tasks_are_untouched_by_the_death_of_a_supervisor(project):
    held_campaign(project, tasks=2)
    runner = start_run(project, 2, "-j", 2)
    (_, supervisor), (other, _) = wait_for_starts(project, 2)
    kill(supervisor)
    wait_for_starts(project, 3)
    assert is_alive(other)
    project.release("all")
    assert exit_of(runner) == 0
    assert sorted(task["attempts"] for task in project.tasks()) == [1, 2]


def test_task_that_keeps_killing_its_supervisor_fails_at_the_third_loss(project):
    project.campaign(
        f"retries: 10\nrun: {NOTE_START}; {HAS_SUPERVISOR} && kill -9 $PPID; {hold('never')}"
    )
    assert "given up after 3" in project.run(expect=1).stderr
    assert len(project.lines("starts")) == 3
    assert project.processes() == []


def test_task_that_keeps_bringing_the_machine_down_fails_at_the_third_loss(project):
    held_campaign(project)
    for attempt in (1, 2, 3):
        start_run(project, attempt)
        cut_power(project)
    assert "given up after 3" in project.run(expect=1).stderr
    assert len(project.lines("starts")) == 3


def test_supervisor_that_is_told_to_terminate_ends_its_task_which_is_retried(project):
    held_campaign(project)
    runner = start_run(project, 1)
    [(first, supervisor)] = wait_for_starts(project, 1)
    os.kill(checked(supervisor), signal.SIGTERM)
    wait_for_starts(project, 2)
    assert not is_alive(first)
    project.release("all")
    assert exit_of(runner) == 0


def test_after_a_restart_only_unfinished_tasks_run_again(project):
    project.campaign(
        f"""
        params: {{n: [a, b, c]}}
        run: echo {{{{n}}}} >> ran; {hold("{{n}}")}
        """
    )
    project.release("a")
    project.start("run", "c.yaml", "-j", 1)
    wait_for_lines(project, "ran", 2)
    cut_power(project)
    disguise_supervisors(project, boot=OTHER_BOOT)
    assert project.counts() == {"done": 1, "pending": 2}

    project.release("b")
    project.release("c")
    assert "the machine restarted" in project.run("-j", 1).stderr
    assert sorted(project.lines("ran")) == ["a", "b", "b", "c"]


@pytest.mark.parametrize("filesystem", ["local", "network"])
@pytest.mark.parametrize("has_restarted", [False, True], ids=["same boot", "restarted"])
@pytest.mark.parametrize("command", ["run", "cancel"])
def test_recycled_pid_is_never_signalled(project, bystander, command, has_restarted, filesystem):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    held_campaign(project)
    start_run(project, 1)
    cut_power(project)
    # After a restart even the time at which a process started may repeat.
    started = int(Path(f"/proc/{bystander.pid}/stat").read_text().split()[21])
    rest = {"boot": OTHER_BOOT} if has_restarted else {}
    disguise_supervisors(
        project, pid=bystander.pid, pid_started=started - (not has_restarted), **rest
    )

    project.release("all")
    project.muster(command, "c.yaml")
    assert project.counts() == {"done" if command == "run" else "cancelled": 1}
    bystander.send_signal(signal.SIGALRM)
    assert exit_of(bystander) == -signal.SIGALRM


@pytest.mark.parametrize("filesystem", ["local", "network"])
@pytest.mark.early
def test_no_task_overlaps_itself_whichever_processes_are_killed(project, filesystem):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    project.campaign(
        """
        params: {n: {range: [0, 120]}}
        run: |
          exec 9> {{dir}}/lock
          flock --nonblock --conflict-exit-code 99 9 || [ $? != 99 ] || echo {{n}} >> overlaps
          echo $$ $PPID >> starts
          sleep 0.03
          echo {{n}} >> ends
        """
    )
    chance = random.Random(2)
    runner = project.start("run", "c.yaml", "-j", 3)
    for starts in range(1, 100, 3):
        _, supervisor = wait_for_starts(project, starts)[-1]
        if chance.random() < 0.7 and supervisor in project.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(supervisor, signal.SIGKILL)
        if chance.random() < 0.5:
            runner.kill()
            exit_of(runner)
            runner = project.start("run", "c.yaml", "-j", 3)
    assert exit_of(runner) in (0, 1), output_of(project)
    project.run()  # For a task that was unlucky three times.
    assert project.lines("overlaps") == []
    assert set(project.lines("ends")) == set(map(str, range(120)))
    assert project.processes() == []
