"""What it costs to measure tasks, and to advise on a long log."""

from __future__ import annotations

import os
import random
import subprocess
import time
from pathlib import Path

from measure import MUSTER, Report, measure, wait_for_file
from overhead import cpu_nanoseconds
from packing import machine


def sampling(folder: Path, report: Report) -> None:
    """A supervisor's CPU time over 20 seconds, for a task of nine processes on a GPU"""
    gpus, env = machine(folder, 1)
    (folder / "c.yaml").write_text(
        "gpus: 1\nrun: |\n"
        "  for i in 1 2 3 4 5 6 7; do sleep 1000 & done\n"
        "  echo $PPID > pid; mv pid started\n"
        f"  {gpus.task} alloc 4G load 50 wait-for never; true\n"
    )
    with subprocess.Popen(
        [MUSTER, "run", "c.yaml"], cwd=folder, env={**os.environ, **env}, stderr=subprocess.DEVNULL
    ) as runner:
        wait_for_file(folder / "started", runner)
        supervisor = int((folder / "started").read_text())
        time.sleep(2)
        before = cpu_nanoseconds(supervisor)
        time.sleep(20)
        percent = (cpu_nanoseconds(supervisor) - before) / 20e9 * 100
        runner.terminate()
    report.target("of a core", f"{percent:.3f}%", "under 0.3%", percent < 0.3)


def long_log(folder: Path, report: Report) -> None:
    """Advice on an nvidia-smi log of 100,000 rows, and of a million"""
    chance = random.Random(0)
    costs = []
    for rows in [100_000, 1_000_000]:
        with (folder / "gpu.csv").open("w") as log:
            log.write(
                "timestamp, index, utilization.gpu [%], memory.used [MiB], memory.total [MiB]\n"
            )
            for row in range(rows):
                stamp = time.strftime("%Y/%m/%d %H:%M:%S.000", time.gmtime(1.7e9 + row // 2))
                log.write(f"{stamp}, {row % 2}, {chance.randrange(60)} %, 9000 MiB, 24576 MiB\n")
        runs = [measure([MUSTER, "advise", "gpu.csv"], folder) for _ in range(5)]
        costs.append(sorted(runs, key=lambda cost: cost.seconds)[2])
    ratio = costs[1].seconds / costs[0].seconds
    times = f"{costs[0].seconds:.2f} s, {costs[1].seconds:.2f} s: {ratio:.1f} times"
    report.target("time", times, "at most 12", ratio <= 12)
    megabytes = costs[1].peak_megabytes
    report.target("memory", f"{megabytes:.0f} MB", "under 200 MB", megabytes < 200)


BENCHMARKS = {"sampling": sampling, "long-log": long_log}
