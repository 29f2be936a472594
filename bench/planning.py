"""How long `muster plan` takes: on UniHCP's two tables, and as tables and clusters grow."""

from __future__ import annotations

import json
import random
import statistics
import subprocess
from pathlib import Path

from measure import BUILD, MUSTER, Report, measure

CORPUS = BUILD.parents[1] / "shared/corpus/planner"


def median_seconds(commands: list[list[str]], folder: Path, rounds: int) -> list[float]:
    """Runs the commands by turns, so that a busy spell slows them alike."""
    times = [[measure(argv, folder).seconds for argv in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def python_with_numpy() -> str | None:
    for python in ["python3", "/usr/bin/python3"]:
        if subprocess.run([python, "-c", "import numpy"], capture_output=True).returncode == 0:
            return python
    return None


def published(folder: Path, report: Report) -> None:
    """UniHCP's two tables, with the search for nodes, against importing NumPy"""
    python = python_with_numpy()
    if python is None or not CORPUS.is_dir():
        report.figure("skipped", "it needs python3-numpy and ../shared/corpus")
        return
    for name, options in [("commented", []), ("live", ["--max-gpus", "20"])]:
        table = str(CORPUS / f"example_{name}.csv")
        plan = [MUSTER, "plan", table, "--batch", "3200", "--iters", "10000", *options]
        ours, theirs = median_seconds([plan, [python, "-c", "import numpy"]], folder, 11)
        figures = f"{ours * 1e3:.1f} ms, {theirs * 1e3:.1f} ms: {ours / theirs:.2f} times"
        report.target(f"the {name} table", figures, "under 1", ours < theirs)


def write_table(path: Path, datasets: int, gpus: int) -> int:
    """Makes up datasets, and gives a batch that takes about 70% of the GPUs' memory."""
    chance = random.Random(datasets)
    rows = [
        (round(10 ** chance.uniform(4, 5.7)), chance.choice([16, 26, 32, 64, 168, 210, 400]))
        for _ in range(datasets)
    ]
    lines = [f"d{index},{size},{fits}\n" for index, (size, fits) in enumerate(rows)]
    path.write_text("dataset,size,max_per_gpu\n" + "".join(lines))
    pace = 0.7 * gpus / sum(size / fits for size, fits in rows)
    return round(pace * sum(size for size, _ in rows))


def growth(folder: Path, report: Report) -> None:
    """Made-up tables: on given nodes, for one exact batch, and searching for the nodes"""
    for datasets, gpus in [(12, 64), (25, 128), (50, 256), (100, 512), (200, 1024)]:
        batch = str(write_table(folder / "d.csv", datasets, gpus))
        plan = [MUSTER, "plan", "d.csv", "--batch", batch, "--iters", "10000", "--json"]
        given = [*plan, "--nodes", str(gpus // 8)]
        commands = [given, [*given, "--max-batch", batch], plan]
        figures = []
        for argv, seconds in zip(commands, median_seconds(commands, folder, 3)):
            output = subprocess.run(argv, cwd=folder, capture_output=True, check=True).stdout
            doubt = " (not proven best)" if "spread_bound" in json.loads(output) else ""
            figures.append(f"{seconds * 1e3:.0f} ms{doubt}")
        report.figure(f"{datasets} datasets, {gpus} GPUs", ", ".join(figures))


BENCHMARKS = {"plan-published": published, "plan-growth": growth}
