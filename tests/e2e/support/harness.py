"""Drives the real program in a scratch folder."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("MUSTER_BUILD", REPOSITORY / "build")).resolve()
MUSTER = str(BUILD / "muster")

# Far longer than anything should take. It only keeps a broken test from hanging.
PATIENCE = float(os.environ.get("TEST_PATIENCE", 120))


def rounds(usual, in_ci):
    """How often a random test is repeated. CI has the time for more than one should wait for."""
    return in_ci if os.environ.get("CI") else usual


def wait_until(condition, what="the condition"):
    """Gives the first true value of `condition()`.

    Many conditions start a process, so a wait looks less often the longer it has lasted.
    """
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE, f"gave up waiting for {what}"
        time.sleep(min(0.005 + waited / 5, 0.1))
    return value


def is_alive(pid):
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return False
    return state not in "ZX"


def hold(name):
    """Shell text that waits until the test calls `release(name)`."""
    return f"until [ -e {name}.go ]; do sleep 0.05; done"


def is_withheld(variable):
    """Whether a variable of the developer's shell would change what tasks are given."""
    return variable.startswith(("CUDA_", "SBATCH_")) or variable.endswith("_NUM_THREADS")


class Project:
    """A folder with a campaign in it, and the processes that were started there."""

    def __init__(self, path):
        self.path = path
        self._mark = f"TEST_PROJECT={path}"
        self.env = {
            **{name: value for name, value in os.environ.items() if not is_withheld(name)},
            # Tasks get the tests' own python3. A pyenv shim takes eight times as long to start.
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "TEST_PROJECT": str(path),
            "XDG_CONFIG_HOME": str(path / ".config"),
            "XDG_CACHE_HOME": str(path / ".cache"),
            "XDG_STATE_HOME": str(path / ".state"),
            "XDG_RUNTIME_DIR": str(path / ".runtime"),
        }
        self.program = MUSTER
        self.prefix = []  # Goes before every command.
        self._started = []

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def campaign(self, text):
        return self.write("c.yaml", text)

    def lines(self, name):
        path = self.path / name
        return path.read_text(encoding="utf-8").splitlines() if path.exists() else []

    def release(self, name):
        (self.path / f"{name}.go").touch()

    def muster(self, *args, expect=0, prefix=(), env=None, **options):
        """Runs to the end, and checks the exit status unless `expect` is None."""
        options = {"cwd": self.path, "stdin": subprocess.DEVNULL, **options}
        result = subprocess.run(
            [*self.prefix, *prefix, self.program, *map(str, args)],
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=PATIENCE,
            **options,
        )
        assert expect in (None, result.returncode), f"exit {result.returncode}:\n{result.stderr}"
        return result

    def run(self, *args, **options):
        return self.muster("run", "c.yaml", *args, **options)

    def start(self, *args, prefix=(), env=None, **options):
        """Starts in the background. Unless `options` say otherwise, output goes to runner.out."""
        with open(self.path / "runner.out", "ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options}
            process = subprocess.Popen(
                [*self.prefix, *prefix, self.program, *map(str, args)],
                cwd=self.path,
                env={**self.env, **(env or {})},
                **options,
            )
        self._started.append(process)
        return process

    def status(self, *args):
        return json.loads(self.muster("status", *args, "--json").stdout)

    def tasks(self, *args):
        return self.status(*args)["tasks"]

    def counts(self, *args):
        return self.status(*args)["counts"]

    def planned(self, *args):
        return json.loads(self.run("--dry-run", "--json", *args).stdout)["tasks"]

    def results(self, *args):
        return json.loads(self.muster("results", *args, "--format", "json").stdout)

    def wait_for_counts(self, **counts):
        def has_them():
            result = self.muster("status", "--json", expect=None)
            return result.returncode == 0 and json.loads(result.stdout)["counts"] == counts

        wait_until(has_them, counts)

    def processes(self):
        """The pids of what was started here and still lives, by the mark in its environment."""
        mark, pids = self._mark.encode(), []
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError), open(f"/proc/{name}/environ", "rb", 0) as file:
                if mark in file.read().split(b"\0"):
                    pids.append(int(name))
        return pids

    def evidence(self):
        """What background runs have printed, how the run stands, and what still lives."""
        pids = ",".join(map(str, self.processes()))
        listing = ["ps", "-o", "pid,stat,wchan:20,etime,args", "-p", pids]
        alive = subprocess.run(listing, capture_output=True).stdout
        status = self.muster("status", expect=None)
        log = self.path / "runner.out"
        printed = log.read_bytes()[-6000:] if log.exists() else b""
        return (printed + alive).decode(errors="replace") + status.stdout + status.stderr

    def close(self):
        self.kill_processes()

    def kill_processes(self):
        while pids := self.processes():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for process in self._started:
            process.wait()
