"""A task runs once, whatever befalls the runner, a worker, a node or the controller."""

import os
import signal

from harness import hold, is_alive, wait_until
from mishaps import checked, crash, exit_of, output_of, wait_for_death, wait_for_lines
from workers import assert_each_ended_once, kill_worker_of, starts, sweep, worker_process, workers

TWO_OF_TWO = ("--workers", 2, "--per-worker", "cpus=2")


def start_busy(project, tasks=6, options=TWO_OF_TWO):
    sweep(project, tasks)
    runner = project.start_run(*options)
    starts(project, 4)
    project.wait_for_counts(running=4, queued=tasks - 4)
    return runner


def finish(project, runner, attempts, tasks=6):
    project.release("all")
    assert exit_of(runner) == 0, output_of(project)
    assert_each_ended_once(project, tasks)
    assert len(starts(project)) == attempts


def test_a_new_runner_takes_over_the_workers(on_either):
    crash(start_busy(on_either))
    assert [worker["tasks"] for worker in workers(on_either, "busy", "busy")] == [2, 2]
    runner = on_either.start_run()
    wait_until(lambda: "adopting" in output_of(on_either), "the adoption")
    finish(on_either, runner, attempts=6)
    assert len({start.job for start in starts(on_either)}) == 2


def test_what_ends_without_a_runner_is_shown_and_kept(on_slurm):
    crash(start_busy(on_slurm))
    on_slurm.release("all")
    on_slurm.wait_for_counts(done=4, pending=2)
    on_slurm.run()
    assert_each_ended_once(on_slurm, 6)


def test_a_worker_from_another_shell_gets_no_new_task(on_slurm):
    sweep(on_slurm, 2, f"echo $FLAVOUR >>flavours; {hold('all')}")
    first = on_slurm.start_run("--workers", 1, "--per-worker", "cpus=1", env={"FLAVOUR": "old"})
    starts(on_slurm, 1)
    crash(first)
    on_slurm.release("all")
    on_slurm.run(env={"FLAVOUR": "new"})
    assert on_slurm.lines("flavours") == ["old", "new"]


def test_the_tasks_of_a_killed_worker_die_with_it_and_run_again(on_either):
    runner = start_busy(on_either)
    victim = starts(on_either)[0]
    lost = [start for start in starts(on_either) if start.job == victim.job]
    kill_worker_of(victim)
    wait_for_death(*(int(start.pid) for start in lost))
    starts(on_either, 6)
    assert "its tasks run again" in output_of(on_either)
    finish(on_either, runner, attempts=8)
    again = {task["id"] for task in on_either.tasks() if task["attempts"] == 2}
    assert again == {int(start.task) for start in lost}


def test_a_task_that_exits_with_0_as_its_worker_is_cancelled_is_not_done(on_slurm):
    sweep(on_slurm, 2, f"trap 'exit 0' TERM; echo >>ready; {hold('all')}")
    runner = on_slurm.start_run("--workers", 1)
    wait_for_lines(on_slurm, "ready", 2)
    on_slurm.cluster.call("scancel", starts(on_slurm)[0].job)
    starts(on_slurm, 4)
    finish(on_slurm, runner, attempts=4, tasks=2)


def test_the_tasks_of_a_lost_node_run_again(on_slurm):
    runner = start_busy(on_slurm, 9, ("--workers", 2, "--per-worker", "cpus=2,memory=30G"))
    node = starts(on_slurm)[0].node
    with on_slurm.cluster.without(node):
        assert node not in {start.node for start in starts(on_slurm, 6)[4:]}
        finish(on_slurm, runner, attempts=11, tasks=9)


def test_workers_go_on_while_the_controller_is_down(on_slurm):
    runner = start_busy(on_slurm, 20)
    on_slurm.cluster.control("down-controller")
    try:
        on_slurm.release("all")
        on_slurm.wait_for_counts(done=20)
    finally:
        on_slurm.cluster.control("up-controller")
    finish(on_slurm, runner, attempts=20, tasks=20)


def test_a_silent_worker_keeps_its_tasks(on_slurm):
    runner = start_busy(on_slurm)
    silent = checked(worker_process(starts(on_slurm)[0]))
    os.kill(silent, signal.SIGSTOP)
    try:
        workers(on_slurm, "silent", "busy")
        on_slurm.release("all")
        on_slurm.wait_for_counts(done=4, running=2)
    finally:
        os.kill(silent, signal.SIGCONT)
    finish(on_slurm, runner, attempts=6)


def test_ctrl_c_leaves_the_workers_and_cancel_removes_them(on_slurm):
    runner = start_busy(on_slurm)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    assert on_slurm.counts() == {"running": 4, "pending": 2}
    on_slurm.muster("cancel")
    assert on_slurm.counts() == {"cancelled": 6}
    assert not any(is_alive(start.pid) for start in starts(on_slurm))
    wait_until(lambda: not on_slurm.cluster.queue(), "the workers to leave")


def test_cancel_removes_workers_that_still_wait(on_slurm):
    sweep(on_slurm, 2, more="slurm: {begin: now+1hour}")
    runner = on_slurm.start_run("--workers", 1)
    workers(on_slurm, "waiting")
    wait_until(lambda: "waits for its earliest start" in on_slurm.muster("status").stdout)
    runner.send_signal(signal.SIGINT)
    assert exit_of(runner) == 130
    on_slurm.muster("cancel")
    wait_until(lambda: not on_slurm.cluster.queue(), "the worker's removal")


def test_one_task_can_be_cancelled_alone(on_slurm):
    runner = start_busy(on_slurm)
    on_slurm.muster("cancel", "runs/c", 1, 6)
    on_slurm.wait_for_counts(cancelled=2, running=4)
    on_slurm.release("all")
    assert exit_of(runner) == 1
    assert on_slurm.counts() == {"cancelled": 2, "done": 4}


def test_workers_that_cannot_start_end_the_launch_with_their_last_words(on_slurm):
    sweep(on_slurm, 20, more="slurm: {setup: 'echo no such module; false'}")
    assert "no such module" in on_slurm.run("--workers", 3, expect=2).stderr
    assert on_slurm.counts() == {"pending": 20}


def test_a_refusal_fails_no_task(on_slurm):
    sweep(on_slurm, 2, more="slurm: {partition: nowhere}")
    assert "invalid partition" in on_slurm.run("--workers", 1, expect=2).stderr.lower()
    assert on_slurm.counts() == {"pending": 2}


def test_a_bad_node_is_set_aside_and_its_failures_are_undone(on_slurm):
    # The other node is slow to set up, so n1 would have the time to fail every task.
    more = "slurm: {exclusive: true, setup: '[ $SLURMD_NODENAME = n1 ] || sleep 4'}"
    sweep(on_slurm, 150, "[ $SLURMD_NODENAME != n1 ]; sleep 0.5", more)
    printed = on_slurm.run("--workers", 2).stderr
    assert "node n1 is set aside" in printed
    assert_each_ended_once(on_slurm, 150)


def test_workers_beyond_a_lowered_number_get_no_more_tasks(on_slurm):
    crash(start_busy(on_slurm, 12))
    runner = on_slurm.start_run("--workers", 1)
    workers(on_slurm, "busy", "leaving")
    finish(on_slurm, runner, attempts=12, tasks=12)
    assert len({start.job for start in starts(on_slurm)[4:]}) == 1
