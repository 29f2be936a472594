"""The number of threads that tasks are told to use."""

import os

import pytest
from harness import MUSTER

CPUS = sorted(os.sched_getaffinity(0))
SAY = 'run: echo "${OMP_NUM_THREADS-none} ${MKL_NUM_THREADS-none}" >> said\n'


def said(project, settings, *args, **options):
    project.campaign(f"{settings}\n{SAY}")
    project.run(*args, **options)
    return project.lines("said")


def test_it_is_that_of_the_cpus_and_is_recorded(project):
    assert said(project, "cpus: 3", "--cpus", 3) == ["3 none"]
    assert project.tasks()[0]["env"]["OMP_NUM_THREADS"] == "3"


@pytest.mark.parametrize(
    ("settings", "shell"),
    [
        ("", {"OMP_NUM_THREADS": "5"}),
        ("env: {OMP_NUM_THREADS: 5}", {}),
        ("setup: export OMP_NUM_THREADS=5", {}),
    ],
)
def test_the_users_own_count_holds_for_every_library(project, settings, shell):
    assert said(project, f"cpus: 1\n{settings}", env=shell) == ["5 none"]


def test_without_cpus_a_sweep_divides_the_machine_and_nothing_gets_stale(project):
    if len(CPUS) < 2:
        pytest.skip("this machine has only one CPU")
    two = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    sweep = "params: {n: {range: [0, 200]}}"
    assert said(project, sweep, 1, prefix=two) == ["none none"]
    assert said(project, sweep, prefix=two)[1:] == ["1 none"] * 199
    assert not any(task["stale"] for task in project.tasks())


def test_a_run_in_a_task_does_not_take_its_parents_count_for_the_users(project):
    project.write("inner.yaml", f"cpus: 1\n{SAY}")
    project.campaign(f"cpus: 4\nrun: {MUSTER} run inner.yaml\n")
    project.run("--cpus", 4)
    assert project.lines("said") == ["1 none"]
