"""A second `muster run` on a run whose tasks are at Slurm."""

import re

import pytest
from harness import Project, wait_until
from mishaps import exit_of, output_of
from workers import assert_each_ended_once, starts, sweep


@pytest.mark.parametrize("workers", [(), ("--workers", 1, "--per-worker", "cpus=3")])
def test_new_tasks_go_where_the_runner_sends_them(on_slurm, workers):
    sweep(on_slurm, 2)
    runner = on_slurm.start_run(*workers)
    starts(on_slurm, 2)
    assert "--on cannot change" in Project.run(on_slurm, "--on", "local", expect=2).stderr
    sweep(on_slurm, 3)
    Project.run(on_slurm, "--detach")
    assert len({start.job for start in starts(on_slurm, 3)}) == (1 if workers else 3)
    on_slurm.release("all")
    assert exit_of(runner) == 0, output_of(on_slurm)
    assert_each_ended_once(on_slurm, 3)


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_batch_job_is_fed_from_outside_and_lasts_until_all_is_done(on_slurm, nodes):
    sweep(on_slurm, 1)
    on_slurm.write("job.sh", '#!/bin/sh\nexec "$@"')
    job = on_slurm.start(
        "run", "c.yaml", prefix=["sbatch", "--wait", f"-N{nodes}", "-c2", "job.sh"]
    )
    starts(on_slurm, 1)
    sweep(on_slurm, 6)
    second = on_slurm.start("run", "c.yaml")
    starts(on_slurm, 2 * nodes)
    wait_until(lambda: on_slurm.counts()["running"] == 2 * nodes, "a full allocation")
    on_slurm.release("all")
    assert (exit_of(second), exit_of(job)) == (0, 0)
    assert_each_ended_once(on_slurm, 6)
    assert all(re.search(r" n\d$", line) for line in on_slurm.lines("starts"))


def test_what_slurm_refuses_fails_and_the_run_goes_on(on_slurm):
    sweep(on_slurm, 1)
    runner = on_slurm.start_run("--workers", 1, "--per-worker", "cpus=1")
    starts(on_slurm, 1)
    sweep(on_slurm, 2, more="slurm: {partition: absent}")
    Project.run(on_slurm, "--detach", "--workers", 0)
    on_slurm.wait_for_counts(running=1, failed=1)
    on_slurm.release("all")
    assert exit_of(runner) == 1
    assert on_slurm.counts() == {"done": 1, "failed": 1}
