"""Tasks so short that each is queued behind another keep every promise of the slow ones."""

import collections
import os
import resource
import signal

import pytest
from harness import hold, wait_until
from mishaps import HAS_SUPERVISOR, checked, crash, exit_of, output_of, wait_for_lines

COUNT = 400
LONGEST_QUEUE = 32


def sweep(project, script, more=""):
    run = f"[sh, -c, 'echo $0 >>started; {script}', '{{{{n}}}}']"
    project.campaign(f"params: {{n: {{range: [0, {COUNT}]}}}}\nrun: {run}\n{more}")


def started(project):
    return [int(line) for line in project.lines("started")]


def test_one_at_a_time_they_keep_their_order_and_a_retry_comes_first(project):
    sweep(project, "test $(($0 % 50)) != 49 -o $MUSTER_ATTEMPT = 2", "retries: 1")
    project.run("-j", 1)
    assert started(project) == [n for n in range(COUNT) for _ in range(2 if n % 50 == 49 else 1)]


def test_one_at_a_time_they_keep_their_order_around_slow_ones(project):
    sweep(project, "test $(($0 % 70)) != 69 || sleep 0.02")
    project.run("-j", 1)
    assert started(project) == list(range(COUNT))


def test_none_is_stuck_behind_a_task_that_turns_out_long(project):
    sweep(project, f"test $0 != 100 || {hold('long')}")
    runner = project.start("run", "c.yaml", "-j", 2)
    project.wait_for_counts(done=COUNT - 1, running=1)
    project.release("long")
    assert exit_of(runner) == 0
    assert sorted(started(project)) == list(range(COUNT))


def test_no_more_run_at_once_than_is_allowed(project):
    sweep(project, "echo + >>marks; echo - >>marks")
    project.run("-j", 2)
    depth = 0
    for mark in project.lines("marks"):
        depth += 1 if mark == "+" else -1
        assert depth <= 2


def test_each_runs_once_however_often_the_runner_is_killed(project):
    sweep(project, f"test $0 != {COUNT - 1} || {hold('last')}")
    for count in range(50, 350, 50):
        runner = project.start("run", "c.yaml", "-j", 2)
        wait_for_lines(project, "started", count)
        crash(runner)
    project.release("last")
    project.run("-j", 2)
    assert sorted(started(project)) == list(range(COUNT))
    assert {task["attempts"] for task in project.tasks()} == {1}


def stall_between_two_tasks(project):
    """The end of task 101 cannot be recorded until the function that this gives is called."""
    stall = f"{HAS_SUPERVISOR} && prlimit --pid $PPID --fsize=1: ; echo $PPID >stalled"
    sweep(project, f"test $0 != 100 || {{ {stall}; }}")
    runner = project.start("run", "c.yaml", "-j", 1)
    supervisor = checked(int(wait_for_lines(project, "stalled", 1)[0]))
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    wait_until(lambda: len(project.processes()) == 2, "the task's end")
    return runner, lambda: resource.prlimit(supervisor, resource.RLIMIT_FSIZE, limit)


def test_a_supervisor_that_stalls_between_two_does_not_start_what_a_new_runner_has(project):
    runner, go_on = stall_between_two_tasks(project)
    crash(runner)
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "started", COUNT)
    go_on()
    assert exit_of(runner) == 0
    wait_until(lambda: not project.processes())
    assert sorted(started(project)) == list(range(COUNT))


def test_a_supervisor_that_hangs_does_not_hold_up_the_others_however_long_the_commands(project):
    stall = f"test $0 != 100 || {{ echo $PPID >stalled; {HAS_SUPERVISOR} && kill -STOP $PPID; }}"
    sweep(project, stall, f"env: {{LONG: {'x' * 20_000}}}")
    runner = project.start("run", "c.yaml", "-j", 2)
    supervisor = checked(int(wait_for_lines(project, "stalled", 1)[0]))
    wait_for_lines(project, "started", COUNT - LONGEST_QUEUE)
    os.kill(supervisor, signal.SIGCONT)
    assert exit_of(runner) == 0
    assert sorted(started(project)) == list(range(COUNT))


def test_none_starts_after_an_interruption(project):
    runner, go_on = stall_between_two_tasks(project)
    runner.send_signal(signal.SIGINT)
    wait_until(lambda: "interrupted" in output_of(project))
    go_on()
    assert exit_of(runner) == 130
    assert started(project) == list(range(101))


def test_cancelling_one_that_is_queued_spares_those_around_it(project):
    runner, go_on = stall_between_two_tasks(project)
    cancel = project.start("cancel", 104)
    wait_until(lambda: cancel.poll() is not None or "waiting for 1 task" in output_of(project))
    go_on()
    assert (exit_of(cancel), exit_of(runner)) == (0, 1)
    assert started(project) == [n for n in range(COUNT) if n != 103]
    assert project.counts() == {"done": COUNT - 1, "cancelled": 1}


def test_a_killed_supervisor_costs_one_attempt(project):
    kill = f"{HAS_SUPERVISOR} && kill -9 $PPID"
    sweep(project, f"test $(($0 % 64))$MUSTER_ATTEMPT != 631 || {{ {kill}; }}")
    project.run("-j", 2)
    again = {n for n, count in collections.Counter(started(project)).items() if count > 1}
    assert again == set(range(63, COUNT, 64))
    assert [task["attempts"] for task in project.tasks()] == [
        started(project).count(n) for n in range(COUNT)
    ]


@pytest.mark.parametrize("way", ["interrupt", "cancel"])
def test_ending_the_run_leaves_a_true_record(project, way):
    sweep(project, f"test $0 != {COUNT - 1} || {hold('last')}")
    runner = project.start("run", "c.yaml", "-j", 2)
    wait_for_lines(project, "started", 100)
    runner.send_signal(signal.SIGINT) if way == "interrupt" else project.muster("cancel")
    assert exit_of(runner) == 130
    wait_until(lambda: not project.processes())
    tasks = project.tasks()
    done = {int(task["params"]["n"]) for task in tasks if task["state"] == "done"}
    tried = {int(task["params"]["n"]) for task in tasks if task["attempts"]}
    assert done <= set(started(project)) <= tried


def test_the_summary_of_a_large_run_counts_every_state(project):
    def campaign(word):
        project.campaign(f"""
            params: {{n: {{range: [0, 300]}}}}
            steps:
              first:
                run: test {{{{n}}}} != 250 -a {{{{ '{word}' if n == 200 else 1 }}}}
              second: {{needs: first, run: ["true"]}}
            """)

    campaign("a")
    project.run("--steps", "first", expect=1)
    campaign("b")
    project.run("1")
    assert project.counts() == {"done": 299, "failed": 1, "pending": 300}
    page = project.muster("status").stdout
    for words in ("299 done", "1 failed", "300 pending", "task 251", "1 finished task has changed"):
        assert words in page


def test_a_small_run_lists_every_task_however_many_it_once_had(project):
    for values in ("{range: 120}", "[201, 202, 203]"):
        project.campaign(f"params: {{n: {values}}}\nrun: ['true']")
        project.run()
    page = project.muster("status").stdout
    assert all(str(n) in page for n in (201, 202, 203))
