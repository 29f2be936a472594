"""What the soaks share."""

import os
import random
import signal

from mishaps import exit_of, output_of

FIRST, LAST = map(int, os.environ.get("SOAK_SEEDS", "1-8").split("-"))
SEEDS = range(FIRST, LAST + 1)


class Soak:
    """A campaign whose runner is started again, with `options`, whenever it has gone."""

    def __init__(self, project, seed, campaign, options):
        self.project = project
        self.random = random.Random(seed)
        self.runner = None
        self._options = options
        project.campaign(campaign)

    def launch(self):
        if self.runner is None or self.runner.poll() is not None:
            assert self.runner is None or self.runner.returncode != 2, output_of(self.project)
            self.runner = self.project.start("run", "c.yaml", *self._options)

    def kill_runner(self):
        self.runner.kill()
        self.runner.wait()

    def interrupt_runner(self):
        self.runner.send_signal(signal.SIGINT)
        exit_of(self.runner)
