"""`muster clean` and `notify`, with jobs at a cluster."""

import json
import os
import re
import signal

import pytest
from cleaning import clean, sweep, with_model
from harness import hold, is_alive, wait_until


@pytest.mark.parametrize("has_runner", [True, False])
def test_what_a_queued_job_needs_stays(on_slurm, has_runner):
    wait = f"wait: {{over: [], run: '{hold('end')}'}}"
    test = "test: {needs: [train, wait], where: lr == 2, run: 'test -s {{train.dir}}/model.pt'}"
    sweep(on_slurm, more=f"{wait}\n          {test}")
    pid = int(re.search(r"pid (\d+)", on_slurm.run("--detach").stderr)[1])
    on_slurm.wait_for_counts(done=3, running=1, queued=1)
    if not has_runner:
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_alive(pid))
    clean(on_slurm, "--outputs")
    assert with_model(on_slurm) == [2]
    on_slurm.release("end")
    on_slurm.wait_for_counts(done=5)
    wait_until(lambda: not is_alive(pid))


def test_the_runner_tells_of_a_job_s_failure_and_of_the_end(on_slurm):
    on_slurm.campaign("notify: cat >> notices\nparams: {n: [0, 3]}\nrun: exit {{n}}")
    on_slurm.run(expect=1)
    failure, end = map(json.loads, on_slurm.lines("notices"))
    assert [(one["id"], one["reason"]) for one in failure["failures"]] == [(2, "exit code 3")]
    assert (end["outcome"], end["counts"]) == ("failed", {"done": 1, "failed": 1})
