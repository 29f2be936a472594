"""What Muster itself costs: per task, as campaigns grow, and at rest."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import MUSTER, Report, measure, wait_for_file


def sweep(count: int) -> str:
    """Two arguments, since with just one GNU's `true` loads the locale, and that takes time."""
    return f"params: {{i: {{range: [0, {count}]}}}}\nrun: [/bin/true, task, '{{{{i}}}}']\n"


def compare_sizes(report: Report, what: str, small: float, large: float) -> None:
    value = f"{small:.3f} s, {large:.3f} s: {large / small:.1f} times"
    report.target(what, value, "at most 12", large / small <= 12)


def scaling(folder: Path, report: Report) -> None:
    """10,000 tasks against 100,000"""
    commands = {
        "resume": ["run", "c.yaml", "-j", "2"],
        "status": ["status", "c.yaml"],
        "status --json": ["status", "c.yaml", "--json"],
    }
    places = [folder / "small", folder / "large"]
    for place, count in zip(places, [10_000, 100_000]):
        place.mkdir()
        (place / "c.yaml").write_text(sweep(count))
    small, large = (measure([MUSTER, *commands["resume"]], place).seconds for place in places)
    compare_sizes(report, "run", small, large)
    for what, command in commands.items():
        rounds = [
            [measure([MUSTER, *command], place).seconds for place in places] for _ in range(5)
        ]
        compare_sizes(report, what, *map(statistics.median, zip(*rounds)))

    status, numpy = [MUSTER, *commands["status"]], [sys.executable, "-c", "import numpy"]
    ratio = statistics.median(
        measure(status, places[1]).seconds / measure(numpy, folder).seconds for _ in range(9)
    )
    report.target("status of 100,000 / import numpy", f"{ratio:.2f}", "under 1", ratio < 1)


def fan_in(folder: Path, report: Report) -> None:
    """Planning N tasks that each need all of N others, for N of 10,000 and 100,000"""
    times = []
    for count in [10_000, 100_000]:
        (folder / "c.yaml").write_text(
            "steps:\n"
            f"  make: {{params: {{i: {{range: {count}}}}}, run: [/bin/true]}}\n"
            f"  use: {{params: {{j: {{range: {count}}}}}, needs: make, run: [/bin/true]}}\n"
        )
        command = [MUSTER, "run", "c.yaml", "--dry-run"]
        times.append(statistics.median(measure(command, folder).seconds for _ in range(5)))
    compare_sizes(report, "run --dry-run", *times)


def status_field(pid: int, name: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name))


def million(folder: Path, report: Report) -> None:
    """A campaign of a million tasks, up to the start of the first"""
    (folder / "c.yaml").write_text(
        "params: {model: [resnet18, vit_small], lr: {range: 500}, seed: {range: 1000}}\n"
        "run: touch started; sleep 1000; echo {{model}} {{lr}} {{seed}} {{dir}}\n"
    )
    for what in ["start", "resume"]:
        began = time.perf_counter()
        with subprocess.Popen(
            [MUSTER, "run", "c.yaml"], cwd=folder, stderr=subprocess.DEVNULL
        ) as runner:
            wait_for_file(folder / "started", runner)
            seconds = time.perf_counter() - began
            measure([MUSTER, "status", "c.yaml"], folder)  # It waits until all tasks are stored.
            megabytes = status_field(runner.pid, "VmHWM") * 1024 / 1e6
            runner.terminate()
        (folder / "started").unlink()
        value = f"{megabytes:.0f} MB, {seconds:.1f} s"
        report.target(what, value, "at most 500 MB", megabytes <= 500)
        if what == "start":
            report.target("first task", f"{seconds:.2f} s", "under 2 s", seconds < 2)


def cpu_nanoseconds(pid: int) -> int:
    threads = Path(f"/proc/{pid}/task")
    return sum(int((threads / t / "schedstat").read_text().split()[0]) for t in os.listdir(threads))


def idle(folder: Path, report: Report) -> None:
    """A runner whose tasks are all running or waiting, for 10 seconds"""
    (folder / "c.yaml").write_text("params: {i: {range: 100}}\nrun: touch started; sleep 1000\n")
    with subprocess.Popen(
        [MUSTER, "run", "c.yaml"], cwd=folder, stderr=subprocess.DEVNULL
    ) as runner:
        wait_for_file(folder / "started", runner)
        time.sleep(2)
        before = cpu_nanoseconds(runner.pid)
        time.sleep(10)
        used = cpu_nanoseconds(runner.pid) - before
        runner.terminate()
    report.target("CPU time", f"{used} ns", "none", used == 0)


BENCHMARKS = {
    "scaling": scaling,
    "fan-in": fan_in,
    "million": million,
    "idle": idle,
}
