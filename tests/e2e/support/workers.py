"""What the tests of long-lived workers need, at any cluster."""

import collections
import json
import os
import signal
from pathlib import Path

from harness import hold, wait_until
from mishaps import checked, wait_for_death

# Shell text that notes the attempt, and notes in "twice" if the task is running elsewhere too.
NOTE = (
    "exec 9>lock.$MUSTER_TASK; flock -n 9 || echo $MUSTER_TASK >>twice; "
    "echo $MUSTER_TASK $MUSTER_JOB $$ $PPID ${SLURMD_NODENAME:-} >>starts"
)
FINISH = "echo $MUSTER_TASK >>ends"
# Runs until it is asked to save, and ends at once if it has saved before.
SAVER = (
    "trap 'touch $MUSTER_DIR/state; exit 85' USR1; echo >>ready; "
    f"[ -e $MUSTER_DIR/state ] || {hold('never')}"
)

Start = collections.namedtuple("Start", "task job pid supervisor node", defaults=[""])


def sweep(project, tasks, middle=None, more=""):
    """Tasks that note their start and end. In between, they wait for `release("all")`."""
    project.campaign(
        f"params: {{n: {{range: [{tasks}]}}}}\n"
        f"run: |\n  {NOTE}\n  {middle or hold('all')}\n  {FINISH}\n{more}"
    )


def starts(project, at_least=0):
    wait_until(lambda: len(project.lines("starts")) >= at_least, f"{at_least} starts")
    return [Start(*line.split()) for line in project.lines("starts")]


def worker_process(start):
    """The pid of the worker that has started an attempt, which must still be running."""
    stat = Path(f"/proc/{start.supervisor}/stat").read_text()
    return int(stat.rpartition(") ")[2].split()[1])


def kill_worker_of(start):
    checked(start.pid)  # A cluster may have started the worker itself without the test's variables.
    worker = worker_process(start)
    assert b"\0job\0" in Path(f"/proc/{worker}/cmdline").read_bytes()
    os.kill(worker, signal.SIGKILL)
    wait_for_death(worker)


def workers(project, *states):
    """Waits until the workers' states are these, in any order."""

    def listed():
        result = project.muster("status", "--json", expect=None)
        found = json.loads(result.stdout).get("workers", []) if result.returncode == 0 else []
        return sorted(worker["state"] for worker in found) == sorted(states) and [found]

    return wait_until(listed, f"workers that are {states}")[0]


def assert_each_ended_once(project, tasks):
    assert project.counts() == {"done": tasks}
    assert sorted(map(int, project.lines("ends"))) == list(range(1, tasks + 1))
    assert not project.lines("twice")
