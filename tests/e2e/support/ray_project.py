"""A project whose runs go to the Ray of tests/clusters/ray."""

import collections
from pathlib import Path

from harness import Project, hold, wait_until

# Each attempt notes its node and its job, and whether another attempt of its task is still there.
HELD_TASKS = f"""
params: {{n: {{range: COUNT}}}}
run: |
  exec 9>>{{{{n}}}}.lock
  flock --nonblock 9 || echo {{{{n}}}} >>overlaps
  echo {{{{n}}}} $TEST_NODE $MUSTER_JOB >>starts
  {hold("all")}
  echo {{{{n}}}} >>ends
"""

Start = collections.namedtuple("Start", "task node job")


class RayProject(Project):
    def __init__(self, path, ray):
        super().__init__(path)
        self.ray = ray
        self.env = {name: value for name, value in self.env.items() if not name.startswith("RAY_")}
        self.env |= {name: value for name, value in ray.env.items() if name.startswith("RAY_")}
        self.env |= {"PATH": ray.env["PATH"], "HOME": str(path)}
        self.write(".config/muster/config.yaml", "ray: {poll: 1s}")

    def run(self, *args, **options):
        return super().run("--on", "ray", *args, **options)

    def start_run(self, *args, **options):
        return self.start("run", "c.yaml", "--on", "ray", *args, **options)

    def fill_nodes(self, *args, tasks=4):
        """Starts tasks that wait for release("all"), and gives the runner once four of them run."""
        self.campaign(HELD_TASKS.replace("COUNT", str(tasks)))
        runner = self.start_run(*args)
        wait_until(lambda: len(self.starts()) == 4, "two tasks on each node")
        return runner

    def starts(self):
        return [Start(*line.split()) for line in self.lines("starts")]

    def job_on(self, node):
        return next(start.job for start in reversed(self.starts()) if start.node == node)

    def pid_of(self, job):
        def is_it(pid):
            try:
                return Path(f"/proc/{pid}/cmdline").read_text().endswith(f"\0{job}\0")
            except OSError:
                return False

        return next(filter(is_it, self.processes()))

    def printed(self):
        return "\n".join(self.lines("runner.out"))

    def finish(self, runner, tasks=4, again=()):
        """Checks that each task has ended once, and that only those in `again` started twice."""
        self.release("all")
        wait_until(lambda: runner.poll() is not None, "the run's end")
        assert runner.returncode == 0, self.printed()
        every = [str(n) for n in range(tasks)]
        assert self.lines("overlaps") == []
        assert sorted(self.lines("ends")) == every
        assert sorted(start.task for start in self.starts()) == sorted([*every, *again])
