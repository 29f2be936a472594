"""What the benchmarks share: running a program, and saying how a figure compares to its target."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
MUSTER = str(BUILD / "muster")
os.environ["XDG_STATE_HOME"] = str(BUILD / "state")  # Keeps these runs out of the user's own.
os.environ["XDG_CACHE_HOME"] = str(BUILD / "cache")


@dataclass
class Cost:
    seconds: float
    peak_megabytes: float
    cpu_seconds: float  # With all that it has waited for.


def measure(argv: list[str], folder: Path, env: dict[str, str] | None = None) -> Cost:
    """Runs `argv` to a successful end, with its output discarded."""
    os.sync()  # So that no program pays for what the one before it wrote.
    began = time.perf_counter()
    process = subprocess.Popen(
        argv,
        cwd=folder,
        env={**os.environ, **(env or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, argv)
    seconds = time.perf_counter() - began
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)


def python_with(*packages: str) -> str:
    """The interpreter of an environment in the build folder that has these packages."""
    home = BUILD / "peers"
    if not home.exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    pip = [str(home / "bin" / "pip"), "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, *packages], check=True)
    return str(home / "bin" / "python")


def wait_for_file(path: Path, process: subprocess.Popen[bytes]) -> None:
    while not path.exists():
        if process.poll() is not None:
            raise RuntimeError(f"muster ended before {path.name} appeared")
        time.sleep(0.01)


@dataclass
class Report:
    missed: list[str] = field(default_factory=list)

    def figure(self, what: str, value: str) -> None:
        print(f"  {what:<58} {value}", flush=True)

    def target(self, what: str, value: str, target: str, is_met: bool) -> None:
        self.figure(what, f"{value}  (target: {target}; {'met' if is_met else 'MISSED'})")
        if not is_met:
            self.missed.append(what)
