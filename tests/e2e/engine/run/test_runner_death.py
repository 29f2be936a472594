"""kill -9 of the runner loses nothing and repeats nothing."""

import random
import time

import pytest
from harness import hold, is_alive, rounds, wait_until
from mishaps import (
    NOTE_START,
    crash,
    exit_of,
    held_campaign,
    output_of,
    start_adopter,
    start_run,
    wait_for_death,
    wait_for_starts,
)


def exiting_campaign(project):
    project.campaign(
        f"""
        params: {{code: [0, 7, 42]}}
        run: {NOTE_START}; {hold("all")}; echo "loss={{{{code}}}}"; exit {{{{code}}}}
        metrics: {{loss: 'loss=(\\d+)'}}
        """
    )


def endings(project):
    return [(task["state"], task["exit_code"], task["attempts"]) for task in project.tasks()]


TRUE_ENDINGS = [("done", 0, 1), ("failed", 7, 1), ("failed", 42, 1)]


@pytest.mark.parametrize(
    ("filesystem", "tasks", "kills"),
    [
        pytest.param("local", *rounds((200, 40), (1000, 200)), marks=pytest.mark.long),
        ("network", *rounds((100, 20), (200, 40))),
    ],
)
@pytest.mark.early
def test_every_task_starts_exactly_once_despite_random_kills(project, filesystem, tasks, kills):
    # The task "last" keeps each runner alive until it is killed. The others may not get ahead of
    # the kills, so that there is work left for every one of those to disturb.
    project.env["MUSTER_FILESYSTEM"] = filesystem
    project.campaign(
        f"""
        steps:
          last:
            priority: 1
            run: echo last >> starts; {hold("all")}
          work:
            params: {{n: {{range: [0, {tasks - 1}]}}}}
            run: |
              echo {{{{n}}}} >> starts
              until [ -e {{{{n // {tasks // kills}}}}}.go ]; do sleep 0.005; done
        """
    )
    chance = random.Random(1)
    for number in range(kills):
        launches = output_of(project).count(" at once")
        runner = project.start("run", "c.yaml", "-j", 4)
        # The pauses choose the moment of the kill: within the launch, or within the work.
        if chance.random() < 0.25:
            project.release(number)
            time.sleep(chance.uniform(0, 0.04))
        else:
            wait_until(lambda n=launches: output_of(project).count(" at once") > n, "the launch")
            due = number * (tasks // kills) // 2
            wait_until(lambda n=due: len(project.lines("starts")) >= n, "the work to catch up")
            project.release(number)
            time.sleep(chance.uniform(0, 0.12 if chance.random() < 0.2 else 0.015))
        crash(runner)
    assert len(project.lines("starts")) > tasks / 4, "the killed runners did too little"

    project.release("all")
    project.run("-j", 4)
    assert sorted(project.lines("starts")) == sorted(["last", *map(str, range(tasks - 1))])
    assert endings(project) == [("done", 0, 1)] * tasks


def test_next_runner_adopts_running_tasks_and_gets_their_exit_codes(project):
    exiting_campaign(project)
    crash(start_run(project, 3, "-j", 3))
    assert all(is_alive(pid) for pid, _ in wait_for_starts(project, 3))

    runner = start_adopter(project, "-j", 3)
    project.release("all")
    assert exit_of(runner) == 1
    assert endings(project) == TRUE_ENDINGS
    assert len(project.lines("starts")) == 3


def test_status_and_results_are_right_without_a_runner(project):
    exiting_campaign(project)
    crash(start_run(project, 2, "-j", 2))
    assert [task["state"] for task in project.tasks()] == ["running", "running", "pending"]
    assert "no runner" in project.tasks()[2]["reason"]

    project.release("all")
    wait_until(lambda: not project.processes(), "the supervisors to leave")
    assert endings(project) == [*TRUE_ENDINGS[:2], ("pending", None, 0)]
    assert project.results()[0]["loss"] == 0


def test_failure_that_nobody_saw_is_reported_first_and_run_again_by_the_launch_after(project):
    exiting_campaign(project)
    crash(start_run(project, 3, "-j", 3))
    project.release("all")
    wait_for_death(*(supervisor for _, supervisor in wait_for_starts(project, 3)))

    assert "exit code 42" in project.run(expect=1).stderr
    assert endings(project) == TRUE_ENDINGS
    project.run(expect=1)
    assert [task["attempts"] for task in project.tasks()] == [1, 2, 2]


def test_adopted_tasks_keep_their_room(project):
    held_campaign(project, tasks=3)
    crash(start_run(project, 2, "--cpus", 2))
    runner = start_adopter(project, "--cpus", 2)
    wait_until(lambda: "CPU" in project.tasks()[2]["reason"])
    assert project.counts() == {"running": 2, "pending": 1}
    project.release("all")
    assert exit_of(runner) == 0


def test_tasks_that_need_an_adopted_one_start_when_it_ends(project):
    project.campaign(
        f"""
        steps:
          first:
            run: {NOTE_START}; {hold("all")}; echo first >> order
          second:
            needs: first
            run: echo second >> order
        """
    )
    crash(start_run(project, 1))
    runner = start_adopter(project)
    project.release("all")
    assert exit_of(runner) == 0
    assert project.lines("order") == ["first", "second"]


def test_retries_are_counted_across_runners(project):
    project.campaign(
        f"""
        retries: 2
        run: {NOTE_START}; {hold("$MUSTER_ATTEMPT")}; exit 1
        """
    )
    project.release(1)
    crash(start_run(project, 2))
    runner = start_adopter(project)
    project.release(2)
    project.release(3)
    assert exit_of(runner) == 1
    assert endings(project) == [("failed", 1, 3)]


def test_running_task_that_the_file_no_longer_has_is_seen_to_its_end(project):
    held_campaign(project, tasks=2)
    crash(start_run(project, 2, "-j", 2))
    held_campaign(project, tasks=1)
    runner = start_adopter(project, "-j", 2)
    project.release("all")
    assert exit_of(runner) == 0
    assert [task["state"] for task in project.tasks("--all")] == ["done", "done"]


def test_redo_of_a_running_task_waits_for_it_to_end(project):
    project.campaign(f"run: mkdir busy; {NOTE_START}; {hold('all')}; rmdir busy")
    crash(start_run(project, 1))
    runner = start_adopter(project, "--redo", "all", "-j", 2)
    project.release("all")
    assert exit_of(runner) == 0
    assert len(project.lines("starts")) == 2


@pytest.mark.parametrize("filesystem", ["local", "network"])
def test_status_never_loses_a_finished_task_while_runners_come_and_go(project, filesystem):
    project.env["MUSTER_FILESYSTEM"] = filesystem
    project.campaign(f"repeats: 600\nrun: {NOTE_START}; sleep 0.005")
    runner = start_run(project, 1, "-j", 2)
    chance = random.Random(3)
    done = 0
    while done < 300:
        if chance.random() < 0.3:
            runner.kill()
            exit_of(runner)
            runner = project.start("run", "c.yaml", "-j", 2)
        counts = project.counts()
        assert set(counts) <= {"pending", "running", "done"}
        assert sum(counts.values()) == 600
        assert done <= counts.get("done", 0) <= len(project.lines("starts"))
        done = counts.get("done", 0)
        wait_for_starts(project, min(done + 5, 600))
