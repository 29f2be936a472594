"""Mishaps at random among long-lived workers, on a real Slurm cluster. `./dev soak` runs it."""

import collections
import contextlib
import os
import signal
import time

import pytest
from clusters import Slurm
from harness import wait_until
from mishaps import exit_of, output_of, query
from soaking import SEEDS, Soak
from workers import FINISH, NOTE, starts, worker_process

MISHAPS = 15
TRAININGS = 60

CAMPAIGN = f"""
    params: {{n: {{range: [{TRAININGS}]}}}}
    setup: {NOTE}
    steps:
      train:
        gpus: 1/2
        run: sleep $(({{{{n}}}} % 4 + 2)); echo {{{{n}}}} >{{{{dir}}}}/model; {FINISH}
      test:
        needs: train
        run: echo score=$(cat {{{{train.dir}}}}/model); {FINISH}
        metrics: {{score: 'score=(\\d+)'}}
    """


class WorkerSoak(Soak):
    def __init__(self, project, slurm, seed):
        workers = ["--workers", 3, "--per-worker", "cpus=2,memory=30G"]
        super().__init__(project, seed, CAMPAIGN, ["--on", "slurm", *workers])
        self.slurm = slurm
        project.env.update({name: slurm.env[name] for name in ("PATH", "SLURM_CONF")})

    def recent(self):
        return self.random.choice(starts(self.project)[-6:])

    def signal_worker(self, number):
        start = self.recent()
        with contextlib.suppress(OSError):
            ours = self.project.processes()
            if int(start.supervisor) in ours and (pid := worker_process(start)) in ours:
                os.kill(pid, number)
                return pid
        return None

    def kill_worker(self):
        self.signal_worker(signal.SIGKILL)

    def freeze_worker(self):
        if pid := self.signal_worker(signal.SIGSTOP):
            time.sleep(self.random.uniform(1, 12))
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)

    def cancel_job(self):
        self.slurm.call("scancel", "--quiet", self.recent().job)

    def lose_node(self):
        node = f"NodeName={self.recent().node}"
        self.slurm.call("scontrol", "update", node, "State=DOWN", "Reason=soak")
        self.slurm.call("scontrol", "update", node, "State=RESUME")

    def stop_controller(self):
        self.slurm.control("down-controller")
        time.sleep(self.random.uniform(1, 8))
        self.slurm.control("up-controller")

    def cancel_task(self):
        self.project.muster("cancel", self.random.randint(1, TRAININGS))


@pytest.fixture(params=SEEDS)
def soak(project, request):
    slurm = Slurm()
    yield WorkerSoak(project, slurm, request.param)
    slurm.stop()


def test_no_task_is_lost_or_doubled_among_workers(soak):
    project = soak.project
    mishaps = [
        soak.kill_runner,
        soak.kill_runner,
        soak.interrupt_runner,
        soak.kill_worker,
        soak.freeze_worker,
        soak.cancel_job,
        soak.lose_node,
        soak.stop_controller,
        soak.cancel_task,
    ]
    soak.launch()
    starts(project, 1)
    for mishap in soak.random.choices(mishaps, k=MISHAPS):
        time.sleep(soak.random.uniform(0, 4))  # Not to wait, but to strike at any moment.
        mishap()
        soak.launch()
    for _ in range(3):  # A launch may only see out a cancellation, or a third loss.
        if exit_of(soak.runner) == 0:
            break
        soak.launch()

    assert project.counts() == {"done": 2 * TRAININGS}, output_of(project)
    rows = project.results("--steps", "test")
    assert [row["score"] for row in rows] == list(range(TRAININGS))
    assert not project.lines("twice")
    wait_until(lambda: not soak.slurm.queue() and not project.processes(), "the end of all workers")

    # Each start is on record, and an attempt that is known to have succeeded is its task's last.
    sql = "SELECT task, ending = 'exited' AND exit_code = 0 FROM attempts ORDER BY task, serial"
    attempts = collections.defaultdict(list)
    for task, has_succeeded in query(project.path / "runs/c/.muster/state.db", sql):
        attempts[task].append(bool(has_succeeded))
    assert all(own == [False] * (len(own) - 1) + [True] for own in attempts.values())
    started = collections.Counter(int(start.task) for start in starts(project))
    assert all(count <= len(attempts[task]) for task, count in started.items())
