"""One runner to a run; and run folders that are too new, damaged, moved or copied."""

import shutil
import socket

import pytest
from harness import is_alive, wait_until
from mishaps import (
    NOTE_START,
    bookkeeping,
    crash,
    exit_of,
    held_campaign,
    output_of,
    start_adopter,
    start_run,
    wait_for_starts,
)

on_both_filesystems = pytest.mark.parametrize("filesystem", ["local", "network"])


def finished_run(project):
    project.campaign(f"repeats: 2\nrun: {NOTE_START}; echo hello")
    project.run()


@on_both_filesystems
def test_a_command_that_needs_the_run_is_refused_and_told_who_holds_it(project, filesystem):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    held_campaign(project, tasks=2)
    runner = start_run(project, 1, "-j", 1)
    assert (
        f"pid {runner.pid} on {socket.gethostname()}" in project.muster("accept", expect=3).stderr
    )
    project.release("all")
    assert exit_of(runner) == 0
    assert len(project.lines("starts")) == 2


@on_both_filesystems
@pytest.mark.parametrize("is_new", [True, False], ids=["new run", "after a crash"])
def test_of_runners_started_at_once_exactly_one_gets_the_run(project, filesystem, is_new):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    held_campaign(project, tasks=4)
    if not is_new:
        crash(start_run(project, 1, "-j", 1))
    runners = [project.start("run", "c.yaml", "-j", 2) for _ in range(5)]
    wait_until(lambda: output_of(project).count("waiting for the run to end") == 4, "the others")
    project.release("all")
    assert sorted(map(exit_of, runners)) == [0] * 5
    assert output_of(project).count("to the runner of") == 4
    assert len(project.lines("starts")) == 4


@pytest.mark.parametrize("command", ["run", "status", "results", "cancel", "logs"])
def test_run_of_a_later_format_is_refused_and_left_as_it_is(project, command):
    finished_run(project)
    assert (bookkeeping(project) / "format").read_text() == "2\n"
    (bookkeeping(project) / "format").write_text("3\n")

    def contents():
        return {p: p.is_file() and p.read_bytes() for p in (project.path / "runs").rglob("*")}

    before = contents()
    assert "has format 3" in project.muster(command, "c.yaml", expect=3).stderr
    assert contents() == before


def test_damaged_run_is_named_and_nothing_is_run_again(project):
    finished_run(project)
    (bookkeeping(project) / "format").write_bytes(b"rubbish " * 1000)
    assert "is damaged" in project.run(expect=3).stderr
    assert "is damaged" in project.muster("status", expect=3).stderr
    assert len(project.lines("starts")) == 2
    project.run("--new")


def test_moved_run_keeps_its_results(project):
    finished_run(project)
    (project.path / "runs/c").rename(project.path / "moved")
    for task in project.tasks("moved"):
        assert task["dir"].startswith(f"{project.path}/moved/")
    assert project.muster("logs", "moved").stdout.count("hello") == 2
    project.run("--dir", "moved")
    assert len(project.lines("starts")) == 2
    assert not any(task["stale"] for task in project.tasks("moved"))


def test_tasks_are_adopted_in_a_run_that_was_moved_while_they_ran(project):
    held_campaign(project)
    crash(start_run(project, 1))
    (project.path / "runs/c").rename(project.path / "moved")
    runner = start_adopter(project, "--dir", "moved")
    project.release("all")
    assert exit_of(runner) == 0
    assert len(project.lines("starts")) == 1


@on_both_filesystems
@pytest.mark.parametrize("command", ["cancel", "run c.yaml --detach --dir"])
def test_copy_of_a_live_run_never_touches_the_original(project, filesystem, command):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    held_campaign(project, tasks=2)
    crash(start_run(project, 1, "-j", 1))
    shutil.copytree(project.path / "runs/c", project.path / "copy")

    project.muster(*command.split(), "copy")
    project.muster("cancel", "copy")
    assert project.counts("copy") == {"cancelled": 2}
    assert is_alive(wait_for_starts(project, 1)[0][0])
    project.release("all")
    project.run()
    assert [task["attempts"] for task in project.tasks("runs/c")] == [1, 1]


def test_finished_run_keeps_no_journals(project):
    finished_run(project)
    assert list((bookkeeping(project) / "supervisors").iterdir()) == []
