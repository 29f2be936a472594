"""What runs at once and in which order, as seen from outside."""

import os
import sys
import time
from pathlib import Path

import pytest
from harness import hold, wait_until
from mishaps import (
    crash,
    exit_of,
    held_campaign,
    start_adopter,
    start_run,
    wait_for_lines,
    wait_for_starts,
)


def noted(name):
    """A quoted command that notes its start and end in "events", and waits in between."""
    return f'"echo +{name} >> events; {hold(name)}; echo -{name} >> events"'


def wait_for_reason(project, step, words):
    def has_it():
        return any(words in (task["reason"] or "") for task in project.tasks("--steps", step))

    wait_until(has_it, f"{step} to wait for '{words}'")


def most_at_once(events):
    running = most = 0
    for event in events:
        running += 1 if event.startswith("+") else -1
        most = max(most, running)
    return most


@pytest.mark.parametrize(
    ("setting", "options", "at_once", "reason"),
    [
        ("", ["--cpus", 3], 3, "1 CPU of the run's 3"),
        ("cpus: 2", ["--cpus", 5], 2, "2 CPUs of the run's 5"),
        ("memory: 2G", ["--cpus", 8, "--memory", "7G"], 3, "of memory"),
        ("max_parallel: 2", ["--cpus", 8], 2, "max_parallel is 2"),
        ("cpus: 1000", ["-j", 4], 4, "-j is 4"),
        ("cpus: 2", ["-j", 4, "--cpus", 4], 2, "2 CPUs"),
        ("exclusive: true", ["--cpus", 8], 1, "exclusive"),
    ],
)
def test_as_many_run_as_fit_and_the_rest_say_why_not(project, setting, options, at_once, reason):
    project.campaign(f"repeats: 7\n{setting}\nrun: {noted('all')}")
    runner = project.start("run", "c.yaml", *options)
    wait_for_lines(project, "events", at_once)
    wait_for_reason(project, "main", reason)
    assert project.counts() == {"running": at_once, "pending": 7 - at_once}
    assert reason in project.muster("status").stdout
    project.release("all")
    assert exit_of(runner) == 0
    assert most_at_once(project.lines("events")) == at_once


def test_cpus_come_from_the_affinity_mask(project):
    held_campaign(project, tasks=2)
    start_run(project, 1, prefix=["taskset", "-c", str(min(os.sched_getaffinity(0)))])
    wait_for_reason(project, "main", "1 CPU of the run's 1")
    assert project.counts() == {"running": 1, "pending": 1}


@pytest.mark.parametrize("setting", ["cpus: 100000", "memory: 1000T"])
def test_task_that_can_never_fit_is_refused_before_anything_starts(project, setting):
    project.campaign(
        f"""
        steps:
          small: {{run: touch ran}}
          huge: {{needs: small, {setting}, run: touch ran}}
        """
    )
    message = project.run(expect=2).stderr
    assert "c.yaml:3:" in message
    assert "can never start" in message
    assert not (project.path / "ran").exists()
    assert not (project.path / "runs").exists()


def test_tasks_that_run_together_get_ports_of_their_own(project):
    project.write(
        "bind.py",
        """
        import socket, sys
        for port in range(int(sys.argv[1]), int(sys.argv[1]) + 500):
            print(port)
        with socket.socket() as listener:
            listener.bind(("127.0.0.1", int(sys.argv[1])))
        """,
    )
    project.campaign(
        f"""
        repeats: 6
        ports: 500
        run: {sys.executable} bind.py {{{{port}}}}; echo >> bound; {hold("all")}
        """
    )
    project.start("run", "c.yaml", "-j", 6)
    wait_for_lines(project, "bound", 6)
    logs = [Path(task["dir"], "stdout.log").read_text() for task in project.tasks()]
    assert len({port for log in logs for port in log.split()}) == 3000


def wakeups(pids):
    return sum(
        int(line.split()[1])
        for pid in pids
        for status in Path(f"/proc/{pid}/task").glob("*/status")
        for line in status.read_text().splitlines()
        if "ctxt_switches" in line
    )


def sleeps_undisturbed(pids, seconds=1.5):
    """Whether they go that long, by default more than any interval for polling, without waking."""
    before = wakeups(pids)
    assert before > 0
    time.sleep(seconds)
    return wakeups(pids) == before


def test_idle_runner_does_not_wake_and_its_supervisors_only_to_sample(project):
    held_campaign(project, tasks=3, more="time: 1h")
    runner = start_run(project, 2, "-j", 2)
    wait_for_reason(project, "main", "-j is 2")
    supervisors = [supervisor for _, supervisor in wait_for_starts(project, 2)]
    assert any(sleeps_undisturbed([runner.pid]) for _ in range(5))
    for supervisor in supervisors:
        assert any(sleeps_undisturbed([supervisor], 0.6) for _ in range(20))


def test_runner_that_waits_for_adopted_tasks_does_not_poll_them(project):
    held_campaign(project, tasks=3)
    crash(start_run(project, 2, "-j", 2))
    runner = start_adopter(project, "-j", 2)
    wait_for_reason(project, "main", "-j is 2")
    assert any(sleeps_undisturbed([runner.pid]) for _ in range(5))
