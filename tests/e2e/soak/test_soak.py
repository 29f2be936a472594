"""Every mishap at random, over a pipeline on shared GPUs. `./dev soak` runs it.

SOAK_SEEDS, as FIRST-LAST, chooses the seeds. A seed fixes the mishaps and their order, but not
how far the tasks have come by then.
"""

import collections
import contextlib
import json
import os
import shutil
import signal
import threading
import time

import pytest
from fake_gpus import Card
from gpu_scene import Scene
from harness import MUSTER, wait_until
from mishaps import exit_of, query, skip_unless_allowed
from small_disk import SmallDisk
from soaking import SEEDS, Soak

MISHAPS = 25
TRAININGS, CHECKPOINTS = 40, 3

# An attempt holds a lock, so that two of one task at once cannot pass unseen.
CAMPAIGN = f"""
    params: {{n: {{range: [0, {TRAININGS}]}}}}
    setup: |
      exec 9>locks/$MUSTER_TASK
      flock -n 9 || echo $MUSTER_TASK >>overlaps
      echo $MUSTER_TASK $PPID >>starts
    steps:
      train:
        gpu_memory: 4G
        run: |
          for epoch in $(seq {CHECKPOINTS}); do
            test ! -e {{{{dir}}}}/ckpt-$epoch || continue
            gpu_task alloc 3G sleep 0.4
            echo $epoch >{{{{dir}}}}/draft
            mv {{{{dir}}}}/draft {{{{dir}}}}/ckpt-$epoch
          done
      validate:
        follow: {{step: train, files: ckpt-*}}
        gpu_memory: 2G
        run: gpu_task alloc 1G sleep 0.2; epoch=$(cat {{{{file}}}}); echo error=$epoch
        metrics: {{error: 'error=(\\d+)'}}
      test:
        needs: validate
        pick: {{metric: error, goal: max}}
        run: epoch=$(cat {{{{validate.file}}}}); echo best=$epoch
        metrics: {{best: 'best=(\\d+)'}}
    """


class GpuSoak(Soak):
    def __init__(self, project, seed):
        super().__init__(project, seed, CAMPAIGN, ["-j", 6])
        self.scene = Scene(project, [Card("10G")] * 2)
        self.disk = SmallDisk(project, "16m")
        self.bookkeeping = self.disk.runs / "c/.muster"
        self.cut_journals = 0
        self.complaints = []
        self._is_quiet = threading.Lock()  # Held while status has a right to fail.
        (project.path / "locks").mkdir()
        project.env["MUSTER_FILESYSTEM"] = "network" if seed % 2 == 0 else "local"
        project.prefix = [*self.disk.prefix, "prlimit", "--nofile=64:64"]
        project.program = str(project.path / "muster")
        self.replace_program()

    def watch(self, stop):
        while not stop.wait(0.1):
            with self._is_quiet:
                result = self.project.muster("status", "--json", expect=None)
            if result.returncode != 0 or not json.loads(result.stdout)["tasks"]:
                self.complaints.append(result.stderr)

    def kill_supervisor(self):
        recent = {int(line.split()[1]) for line in self.project.lines("starts")[-6:]}
        for pid in sorted(recent & set(self.project.processes()))[:1]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def cancel_task(self):
        self.project.muster("cancel", self.random.randint(1, TRAININGS))

    def fill_disk(self):
        self.disk.fill()
        time.sleep(self.random.uniform(0.2, 1.0))
        self.disk.make_room()

    def replace_program(self):
        shutil.copy(MUSTER, self.project.path / "muster.new")
        (self.project.path / "muster.new").replace(self.project.program)

    def damage_database(self):
        with self._is_quiet:
            self.kill_runner()
            for path in self.bookkeeping.glob("state.db*"):
                path.unlink()
            (self.bookkeeping / "state.db").write_bytes(self.random.randbytes(9000))

    def cut_power_and_a_journal(self):
        with self._is_quiet:
            for pid in self.project.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)
            self.project.close()
            for path in sorted((self.bookkeeping / "supervisors").iterdir())[:1]:
                text = path.read_bytes().rstrip(b"\0")
                path.write_bytes(text[: -self.random.randint(1, 60)])
                self.cut_journals += 1

    def finish(self):
        exit_of(self.runner)
        for _ in range(3):  # The first may only report what failed while nobody watched.
            if self.project.run("-j", 6, expect=None).returncode == 0:
                return
        raise AssertionError(self.project.muster("status").stdout)

    def attempts(self):
        # The log stays beside the database if a reader had it open as the last runner ended.
        for path in self.bookkeeping.glob("state.db*"):
            shutil.copy(path, self.project.path / path.name.replace("state", "copy"))
        sql = "SELECT task, ending = 'exited' AND exit_code = 0 FROM attempts ORDER BY task, serial"
        return query(self.project.path / "copy.db", sql)


@pytest.fixture(params=SEEDS)
def soak(project, request):
    probe = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", project.path]
    skip_unless_allowed(probe, "mounting a tmpfs in a user namespace")
    soak = GpuSoak(project, request.param)
    yield soak
    project.close()
    soak.disk.close()


def test_nothing_is_lost_doubled_or_left_running(soak):
    project = soak.project
    mishaps = [
        soak.kill_runner,
        soak.kill_runner,
        soak.kill_supervisor,
        soak.interrupt_runner,
        soak.cancel_task,
        soak.fill_disk,
        soak.replace_program,
        soak.damage_database,
        soak.cut_power_and_a_journal,
    ]
    soak.launch()
    wait_until(lambda: project.lines("starts"), "the first start")
    stop = threading.Event()
    watcher = threading.Thread(target=soak.watch, args=[stop])
    watcher.start()
    try:
        for mishap in soak.random.choices(mishaps, k=MISHAPS):
            time.sleep(soak.random.uniform(0, 1.2))  # Not to wait, but to strike at any moment.
            mishap()
            soak.launch()
        soak.finish()
    finally:
        stop.set()
        watcher.join()

    assert not soak.complaints
    assert project.counts() == {"done": TRAININGS * (CHECKPOINTS + 2)}
    assert [row["best"] for row in project.results("--steps", "test")] == [CHECKPOINTS] * TRAININGS
    assert not project.lines("overlaps")
    assert not soak.scene.gpus.events("oom")
    wait_until(lambda: not project.processes(), "the end of all processes")

    # Each start is on record, but for those of which a cut journal held the only trace.
    attempts = soak.attempts()
    starts = collections.Counter(int(line.split()[0]) for line in project.lines("starts"))
    unrecorded = starts - collections.Counter(task for task, _ in attempts)
    assert sum(unrecorded.values()) <= soak.cut_journals
    # A test is redone if a validation that it needs runs again. Nothing else succeeds twice.
    tests = {task["id"] for task in project.tasks("--steps", "test")}
    successes = collections.Counter(task for task, succeeded in attempts if succeeded)
    assert all(count == 1 for task, count in successes.items() if task not in tests)
