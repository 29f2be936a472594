"""Run folders on a file system that several hosts share."""

import os
import signal
import time

import pytest
from harness import hold, is_alive, wait_until
from mishaps import (
    NOTE_START,
    OTHER_BOOT,
    bookkeeping,
    checked,
    crash,
    cut_power,
    disguise_supervisors,
    exit_of,
    held_campaign,
    output_of,
    query,
    start_adopter,
    start_run,
    strace,
    wait_for_death,
    wait_for_starts,
    with_fields,
)

ELSEWHERE = {"host": "far", "boot": OTHER_BOOT}


@pytest.fixture(autouse=True)
def on_network(project):
    project.env["MUSTER_FILESYSTEM"] = "network"


def lease_of(project):
    return max((bookkeeping(project) / "leases").iterdir(), key=lambda path: int(path.name))


def move_lease_elsewhere(project, age):
    lease = lease_of(project)
    lease.write_text(with_fields(lease.read_text(), **ELSEWHERE))
    os.utime(lease, (time.time() - age,) * 2)


def start_task_elsewhere(project):
    """Leaves one task running as if on another host. Gives its pid and its supervisor's."""
    crash(start_run(project, 1))
    disguise_supervisors(project, **ELSEWHERE)
    return wait_for_starts(project, 1)[0]


def test_database_has_no_write_ahead_log(project):
    held_campaign(project)
    runner = start_run(project, 1)
    project.status()
    assert list(bookkeeping(project).glob("*-wal")) + list(bookkeeping(project).glob("*-shm")) == []
    project.release("all")
    assert exit_of(runner) == 0
    assert query(bookkeeping(project) / "state.db", "PRAGMA journal_mode") != [("wal",)]


def test_readers_need_only_the_published_copy(project):
    project.campaign("repeats: 3\nrun: 'true'")
    project.run()
    (bookkeeping(project) / "state.db").write_bytes(b"half written")
    assert project.counts() == {"done": 3}


def test_published_copy_follows_the_run(project):
    project.campaign(f"params: {{n: [a, b]}}\nrun: {NOTE_START}; {hold('{{n}}')}")
    start_run(project, 1, "-j", 1)
    project.release("a")
    copy = bookkeeping(project) / "published.db"
    wait_until(lambda: query(copy, "SELECT state FROM tasks") == [("done",), ("running",)])


def test_run_can_move_between_a_local_disk_and_the_network(project):
    for tasks, filesystem in enumerate(["local", "network", "local", "network"], start=1):
        project.env["MUSTER_FILESYSTEM"] = filesystem
        project.campaign(f"repeats: {tasks + 1}\nrun: {NOTE_START}")
        project.run()
        assert project.counts() == {"done": tasks + 1}
        assert len(project.lines("starts")) == tasks + 1


@pytest.mark.early
def test_runner_keeps_its_lease_fresh(project):
    held_campaign(project)
    start_run(project, 1)
    os.utime(lease_of(project), (0, 0))
    wait_until(lambda: lease_of(project).stat().st_mtime > 0, "a heartbeat")


def test_lease_of_another_host_holds_until_it_expires(project):
    held_campaign(project)
    crash(start_run(project, 1))
    project.release("all")
    move_lease_elsewhere(project, age=0)
    assert "on far" in project.run(expect=3, env={"MUSTER_CALL_LIMIT": "0.1"}).stderr
    move_lease_elsewhere(project, age=3600)
    project.run()
    assert len(project.lines("starts")) == 1


def test_runner_that_was_taken_over_while_suspended_starts_nothing_more(project):
    held_campaign(project, tasks=3)
    old = start_run(project, 1, "-j", 1)
    wait_until(lambda: "-j is 1" in project.tasks()[1]["reason"], "the store to be at rest")
    old.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, old.pid, os.WSTOPPED)
    move_lease_elsewhere(project, age=3600)
    new = start_adopter(project, "-j", 1)
    old.send_signal(signal.SIGCONT)
    assert exit_of(old) == 3
    assert "has taken this run over" in output_of(project)

    project.release("all")
    assert exit_of(new) == 0
    assert len(project.lines("starts")) == 3
    assert query(bookkeeping(project) / "state.db", "PRAGMA integrity_check") == [("ok",)]


def test_result_of_a_task_on_another_host_is_adopted(project):
    project.campaign(f"run: {NOTE_START}; {hold('all')}; exit 7")
    start_task_elsewhere(project)
    runner = start_adopter(project)
    project.release("all")
    assert exit_of(runner) == 1
    assert [(task["exit_code"], task["attempts"]) for task in project.tasks()] == [(7, 1)]


def test_silence_of_another_host_never_leads_to_a_retry(project):
    project.campaign(f"params: {{n: [far, near]}}\nretries: 3\nrun: {NOTE_START}; {hold('{{n}}')}")
    start_run(project, 1, "-j", 1)
    cut_power(project)
    disguise_supervisors(project, **ELSEWHERE)
    project.release("far")
    project.release("near")

    runner = start_adopter(project, "-j", 2)
    project.wait_for_counts(running=1, done=1)
    assert "on far" in project.tasks()[0]["reason"]
    project.muster("cancel", "--abandon")
    assert exit_of(runner) == 130
    assert len(project.lines("starts")) == 2


def test_cancel_reaches_a_task_on_another_host(project):
    held_campaign(project)
    task, _ = start_task_elsewhere(project)
    project.muster("cancel")
    assert not is_alive(task)
    assert project.tasks()[0]["reason"] == "cancelled while it ran"


def test_abandoned_task_can_run_again_and_is_ended_if_its_host_comes_back(project):
    held_campaign(project)
    task, supervisor = start_task_elsewhere(project)
    os.kill(checked(supervisor), signal.SIGSTOP)
    project.muster("cancel", "--abandon")
    assert "abandoned" in project.tasks()[0]["reason"]

    runner = start_run(project, 2)
    os.kill(supervisor, signal.SIGCONT)
    wait_for_death(task, supervisor)
    project.release("all")
    assert exit_of(runner) == 0
    assert project.counts() == {"done": 1}


@pytest.mark.parametrize(
    ("call", "name", "command"),
    [
        ("fsync", "stdout.log", "echo 7"),
        ("fsync", "stdout.log", "echo 7; test {{attempt}} = 2"),
        ("fsync", "out", "echo 7 >{{dir}}/out"),
        ("close", "command.sh", ": " + "x" * 100_001),
    ],
    ids=["a log", "a failed task's log", "a task's file", "Muster's file"],
)
def test_a_quota_that_shows_only_after_the_write_stops_the_run(project, call, name, command):
    """strace gives NFS's answers. tests/e2e/in_guest has the real ones."""
    project.campaign(f"run: |\n  {command}")
    path = project.path / "runs/c/main/1" / name
    over_quota = strace("-P", path, f"--inject={call}:error=EDQUOT")
    assert "the disk" in project.run(prefix=over_quota, expect=3).stderr
    assert project.counts() == {"pending": 1}
    project.run()
