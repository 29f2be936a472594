"""Workers at their time limit. Muster keeps to a limit that is shorter than Slurm's minute."""

import pytest
from harness import hold, wait_until
from mishaps import exit_of, output_of
from workers import SAVER, assert_each_ended_once, starts, sweep


@pytest.fixture
def brief(on_slurm):
    """Starts a run whose one worker ends so many seconds after its start."""

    def start(seconds):
        return on_slurm.start_run("--workers", 1, "--per-worker", f"cpus=1,time={seconds}s")

    return start


def test_a_task_saves_at_the_limit_and_goes_on_in_the_next_worker(on_slurm, brief):
    sweep(on_slurm, 1, SAVER, "checkpoint: true")
    assert exit_of(brief(6)) == 0, output_of(on_slurm)
    assert len({start.job for start in starts(on_slurm)}) == 2
    assert_each_ended_once(on_slurm, 1)


def test_a_worker_takes_nothing_that_its_time_cannot_hold(on_slurm, brief):
    sweep(on_slurm, 3, "sleep 3", "time: 8s")
    assert exit_of(brief(15)) == 0, output_of(on_slurm)
    first, second, third = (start.job for start in starts(on_slurm))
    assert first == second != third


def test_a_task_that_is_cut_off_late_in_a_worker_s_life_is_not_charged(on_slurm, brief):
    on_slurm.campaign(
        f"""
        steps:
          first: {{run: sleep 2}}
          second: {{needs: first, run: "echo $MUSTER_JOB >>jobs; {hold("all")}"}}
        """
    )
    runner = brief(8)
    wait_until(lambda: len(set(on_slurm.lines("jobs"))) == 2, "the next worker")
    on_slurm.release("all")
    assert exit_of(runner) == 0, output_of(on_slurm)


def test_a_task_that_no_worker_could_hold_has_timed_out(on_slurm, brief):
    sweep(on_slurm, 1, f"trap 'exit 0' TERM; {hold('never')}")
    assert exit_of(brief(4)) == 1
    assert "longer than a worker's" in on_slurm.tasks()[0]["reason"]


def test_a_task_is_not_squeezed_into_nearly_enough_time(on_slurm, brief):
    on_slurm.campaign("params: {s: [2, 0]}\ntime: 48s\nrun: echo $MUSTER_JOB >>jobs; sleep {{s}}")
    assert exit_of(brief(60)) == 0, output_of(on_slurm)
    assert len(set(on_slurm.lines("jobs"))) == 2
