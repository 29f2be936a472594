"""A user's runs share the machine's CPUs and memory, whatever becomes of their runners."""

import fcntl
import os
import signal

import pytest
from harness import MUSTER, hold, wait_until
from mishaps import (
    NOTE_START,
    crash,
    exit_of,
    kill,
    start_adopter,
    wait_for_lines,
    wait_for_starts,
)

CPUS = sorted(os.sched_getaffinity(0))
ONE_CPU = ["taskset", "-c", str(CPUS[0])]
OTHER = "run: echo other >> order\n"


def start(project, file, *args, **options):
    return project.start("run", file, *args, **{"prefix": ONE_CPU, **options})


def start_holder(project, **options):
    """Gives a runner whose task has the only CPU, and the pids of the task and its supervisor."""
    project.campaign(f"run: {NOTE_START}; {hold('all')}; echo holder >> order\n")
    project.write("other.yaml", OTHER)
    runner = start(project, "c.yaml", **options)
    return runner, *wait_for_starts(project, 1)[0]


def start_waiter(project, *args):
    runner = start(project, "other.yaml", *args)

    def waits():
        said = project.muster("status", "runs/other", expect=None).stdout
        return "waiting for another run" in said and f"{project.path}/runs/c" in said

    wait_until(waits, "the wait for the first run")
    return runner


def board_of(project):
    return project.path / f".runtime/muster-{os.geteuid()}/.runs"


def entries(project):
    return [path for path in board_of(project).iterdir() if path.name != ".lock"]


def assert_follows_the_holder(project, waiter):
    project.release("all")
    assert exit_of(waiter) == 0
    assert project.lines("order") == ["holder", "other"]


def test_a_run_waits_for_another_and_says_so(project):
    first, *_ = start_holder(project)
    assert_follows_the_holder(project, start_waiter(project))
    assert exit_of(first) == 0
    assert entries(project) == []


def test_memory_is_shared_also_by_runs_that_wait_for_no_cpu(project):
    # A cluster's allocation stands for a machine whose size the test knows.
    project.env.update(SLURM_JOB_ID="7", SLURM_MEM_PER_NODE="100")
    project.campaign(f"memory: 70M\nrun: {NOTE_START}; {hold('all')}; echo holder >> order\n")
    project.write("other.yaml", "memory: 70M\n" + OTHER)
    start(project, "c.yaml", "-j", 4)
    wait_for_starts(project, 1)
    assert_follows_the_holder(project, start_waiter(project, "-j", 4))


def test_a_long_queue_gives_way_after_one_task(project):
    project.campaign(f"params: {{n: {{range: [0, 5]}}}}\nrun: echo first >> order; {hold('all')}\n")
    project.write("other.yaml", OTHER)
    first = start(project, "c.yaml")
    wait_for_lines(project, "order", 1)
    second = start_waiter(project)
    project.release("all")
    assert (exit_of(first), exit_of(second)) == (0, 0)
    assert project.lines("order") == ["first", "other", *["first"] * 4]


def test_a_run_that_was_alone_with_quick_tasks_makes_room_for_a_newcomer(project):
    project.campaign("params: {n: {range: [0, 2000]}}\nrun: [test, '!', -e, busy]\n")
    project.write("other.yaml", f"run: touch busy; {hold('other')}; rm busy\n")
    first = start(project, "c.yaml", "-q")
    wait_until(lambda: len(list(project.path.glob("runs/c/main/*"))) > 50, "some quick tasks")
    second = start(project, "other.yaml")

    def has_given_way():
        return "waiting for another run" in project.muster("status", "runs/c").stdout

    wait_until((project.path / "busy").exists, "the newcomer's task")
    wait_until(lambda: first.poll() is not None or has_given_way(), "the first run to give way")
    project.release("other")
    assert (exit_of(first), exit_of(second)) == (0, 0)


def test_runs_that_start_together_never_have_one_cpu_at_once(project):
    for name in "abcd":
        project.write(f"{name}.yaml", "params: {n: {range: [0, 25]}}\nrun: mkdir cpu; rmdir cpu\n")
    runners = [start(project, f"{name}.yaml") for name in "abcd"]
    assert [exit_of(runner) for runner in runners] == [0] * 4


@pytest.mark.parametrize("also_supervisor", [False, True])
def test_a_task_counts_for_as_long_as_it_outlives_its_runner(project, also_supervisor):
    first, _, supervisor = start_holder(project)
    crash(first)
    if also_supervisor:
        kill(supervisor)
    assert_follows_the_holder(project, start_waiter(project))
    wait_until(lambda: project.muster("run", "other.yaml") and not entries(project))


def test_a_run_that_is_killed_with_its_tasks_holds_nothing(project):
    first, task, supervisor = start_holder(project)
    second = start_waiter(project)
    crash(first)
    kill(supervisor, task)
    assert exit_of(second) == 0


def test_an_adopted_task_counts_once(project):
    first, *_ = start_holder(project)
    crash(first)
    start_adopter(project, prefix=ONE_CPU)
    waiter = start_waiter(project)
    assert len(entries(project)) == 2
    assert_follows_the_holder(project, waiter)


def test_a_suspended_runner_holds_only_what_its_tasks_still_have(project):
    first, *_ = start_holder(project)
    first.send_signal(signal.SIGSTOP)
    assert_follows_the_holder(project, start_waiter(project))


def test_a_lock_that_is_never_given_up_holds_no_run_for_ever(project):
    project.campaign(OTHER)
    project.run()
    with open(board_of(project) / ".lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        project.run("--new")
    assert project.lines("order") == ["other"] * 2


@pytest.mark.parametrize("clean", ["", "env -u MUSTER_TOKEN"])
def test_a_run_that_a_task_starts_does_not_wait_for_its_parent(project, clean):
    project.campaign(f"run: {clean} {MUSTER} run other.yaml\n")
    project.write("other.yaml", OTHER)
    project.run(prefix=ONE_CPU)
    assert project.lines("order") == ["other"]


@pytest.mark.parametrize("flags", [("-j", 1), ("--cpus", 2)])
def test_a_run_that_is_told_to_overbook_does_not_wait(project, flags):
    start_holder(project)
    project.muster("run", "other.yaml", *flags, prefix=ONE_CPU)
    assert project.lines("order") == ["other"]


@pytest.mark.parametrize("job", ["SLURM_JOB_ID", "_CONDOR_SCRATCH_DIR"])
def test_runs_in_different_jobs_do_not_wait_for_each_other(project, job):
    start_holder(project, env={job: "1"})
    project.muster("run", "other.yaml", prefix=ONE_CPU, env={job: "2"})
    assert project.lines("order") == ["other"]


def test_runs_on_different_cpus_do_not_wait_for_each_other(project):
    if len(CPUS) < 2:
        pytest.skip("this machine has only one CPU")
    start_holder(project)
    project.muster("run", "other.yaml", prefix=["taskset", "-c", str(CPUS[1])])
    assert project.lines("order") == ["other"]


def test_a_run_goes_on_alone_where_others_could_tamper_with_the_board(project):
    board_of(project).parent.mkdir(parents=True)
    board_of(project).parent.chmod(0o777)
    project.campaign(OTHER)
    assert "cannot share the machine's CPUs" in project.run().stderr
    assert not board_of(project).exists()
