"""`muster cancel`, through a runner and without one."""

import pytest
from harness import is_alive, wait_until
from mishaps import (
    crash,
    exit_of,
    held_campaign,
    kill,
    start_adopter,
    start_run,
    wait_for_starts,
)


def states(project):
    return [task["state"] for task in project.tasks()]


@pytest.mark.parametrize("runner_is", ["first", "adopter", "dead"])
def test_cancelled_run_has_stopped_and_can_be_run_again_at_once(project, runner_is):
    held_campaign(project, tasks=4, more="retries: 2")
    runner = start_run(project, 2, "-j", 2)
    if runner_is != "first":
        crash(runner)
    if runner_is == "adopter":
        runner = start_adopter(project, "-j", 2)

    assert "cancelled 4 tasks" in project.muster("cancel").stderr
    assert not any(is_alive(task) for task, _ in wait_for_starts(project, 2))
    assert project.counts() == {"cancelled": 4}
    project.release("all")
    project.run()
    assert len(project.lines("starts")) == 6
    assert runner_is == "dead" or exit_of(runner) == 130


def test_cancelling_some_tasks_lets_the_others_go_on(project):
    held_campaign(project, tasks=4)
    runner = start_run(project, 2, "-j", 2)
    project.muster("cancel", "--where", "n in (0, 2)")
    wait_for_starts(project, 3)
    project.release("all")
    assert exit_of(runner) == 1
    assert states(project) == ["cancelled", "done", "cancelled", "done"]
    assert len(project.lines("starts")) == 3


def test_cancelling_some_tasks_without_a_runner_starts_and_harms_no_other(project):
    held_campaign(project, tasks=4)
    crash(start_run(project, 2, "-j", 2))
    project.muster("cancel", "--where", "n in (0, 2)")
    assert states(project) == ["cancelled", "running", "cancelled", "pending"]
    project.release("all")
    project.wait_for_counts(cancelled=2, done=1, pending=1)


@pytest.mark.parametrize("selection", [[], ["--where", "n == 0"]], ids=["all", "one"])
def test_cancel_ends_a_task_whose_runner_and_supervisor_are_both_dead(project, selection):
    held_campaign(project)
    crash(start_run(project, 1))
    [(task, supervisor)] = wait_for_starts(project, 1)
    kill(supervisor)
    project.muster("cancel", *selection)
    assert not is_alive(task)
    assert states(project) == ["cancelled"]


def test_cancel_ends_what_is_left_of_a_task_at_its_third_loss(project):
    held_campaign(project)
    runner = start_run(project, 1)
    for attempt in (1, 2):
        kill(wait_for_starts(project, attempt)[-1][1])
    task, supervisor = wait_for_starts(project, 3)[-1]
    crash(runner)
    kill(supervisor)
    project.muster("cancel")
    assert not is_alive(task)


def test_cancel_ends_a_detached_runner(project):
    held_campaign(project, tasks=3)
    project.run("--detach", "-j", 1)
    project.muster("cancel")
    wait_until(lambda: not project.processes(), "the runner to leave")
    assert project.counts() == {"cancelled": 3}


def test_cancel_leaves_finished_tasks_alone(project):
    project.campaign("params: {n: [0, 1]}\nrun: exit {{n}}")
    project.run(expect=1)
    assert "nothing to cancel" in project.muster("cancel").stderr
    assert states(project) == ["done", "failed"]
