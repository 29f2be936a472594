"""What the tests of GPUs need: a project with imaginary cards, and other people on them."""

import json
import subprocess
from pathlib import Path

from fake_gpus import Card, FakeGpus
from harness import BUILD, wait_until
from mishaps import exit_of, output_of

ONE_CARD = [Card()]
TWO_CARDS = [Card()] * 2

# Steps of gpu_task. After three readings of its card, a runner has acted on one that was complete.
SEEN = "seen 3"
HOLD = "wait-for all.go"


class Scene:
    """Gives `project` these cards, and puts gpu_task on its PATH."""

    def __init__(self, project, cards, **driver):
        self.project = project
        self.gpus = FakeGpus(BUILD, project.path / "gpus", cards, **driver)
        project.env.update(self.gpus.env)
        project.env["PATH"] = f"{Path(self.gpus.task).parent}:{project.env['PATH']}"
        for name in ("TF_FORCE_GPU_ALLOW_GROWTH", "XLA_PYTHON_CLIENT_PREALLOCATE"):
            project.env.pop(name, None)

    def stranger(self, words):
        """A gpu_task that no run has started. It has taken these steps, and stays until leave()."""
        sign = self.project.path / "stranger.here"
        process = subprocess.Popen(
            [self.gpus.task, *words.split(), "touch", sign, "wait-for", "never"],
            cwd=self.project.path,
            env=self.project.env,
        )
        wait_until(lambda: sign.exists() or process.poll() is not None, "the stranger")
        sign.unlink()
        return process

    def start(self, *args, file="c.yaml", **options):
        """Starts a run that only the cards can hold up."""
        return self.project.start("run", file, "-j", 32, *args, **options)

    def run(self, *args, **options):
        return self.project.run("-j", 32, *args, **options)

    def finish(self, *runners):
        """Lets the tasks end, and checks that all went well and no card was ever too full."""
        self.project.release("all")
        for runner in runners:
            assert exit_of(runner) == 0, output_of(self.project)
        assert not self.gpus.events("oom")

    def wait_for_file(self, name):
        wait_until((self.project.path / name).exists, name)

    def wait_for_events(self, kind, count):
        wait_until(lambda: len(self.gpus.events(kind)) >= count, f"{count} times {kind}")

    def wait_for_reason(self, words, run="runs/c"):
        """Waits until a task is pending with these words in its reason. Gives the run's counts."""

        def counts():
            result = self.project.muster("status", run, "--json", expect=None)
            status = json.loads(result.stdout) if result.returncode == 0 else {"tasks": []}
            reasons = [t["reason"] or "" for t in status["tasks"] if t["state"] == "pending"]
            return any(words in reason for reason in reasons) and status["counts"]

        return wait_until(counts, f"a task that waits for '{words}'")

    def places(self):
        """The cards of each attempt so far, such as "0,1", in the order of the tasks' ids."""
        starts = [event for event in self.gpus.events("start") if event.task]
        return [",".join(e.cards) for e in sorted(starts, key=lambda e: int(e.task))]

    def most_at_once(self, card="0"):
        """The most tasks that have been on that card together."""
        present, most = set(), 0
        for event in self.gpus.events():
            if event.task and card in event.cards:
                (present.discard if event.kind == "end" else present.add)(event.pid)
                most = max(most, len(present))
        return most

    def listed(self, *args, **options):
        return json.loads(self.project.muster("gpus", "--json", *args, **options).stdout)["gpus"]


def leave(stranger):
    stranger.kill()
    stranger.wait()


def sweep(project, tasks, ask, steps=HOLD, file="c.yaml"):
    """So many tasks with the settings in `ask`, which commas divide, that take these steps."""
    lines = [f"params: {{n: {{range: [0, {tasks}]}}}}", f"run: gpu_task {steps}", *ask.split(", ")]
    project.write(file, "\n".join(lines) + "\n")
