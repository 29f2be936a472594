"""Muster beside JUBE, which Debian's package `jube` provides."""

from __future__ import annotations

import json
import random
import shutil
import statistics
from pathlib import Path

from measure import MUSTER, Report, measure

JUBE = shutil.which("jube", path="/usr/bin")
PHASES = ["create", "connect", "update", "collocate", "communicate", "deliver", "gather"]
TIMERS = [f"{kind}_{phase}" for kind in ("time", "py_time", "memory", "count") for phase in PHASES]


def define(folder: Path, count: int, command: str, **more: object) -> None:
    folder.mkdir()
    values = ",".join(map(str, range(count)))
    definition = {
        "name": "b",
        "outpath": "out",
        "parameterset": {"name": "p", "parameter": {"name": "i", "type": "int", "_": values}},
        "step": {"name": "s", "use": "p", "do": command},
        **more,
    }
    (folder / "b.yaml").write_text(json.dumps(definition))


def seconds(program: list[str], words: str, folder: Path, rounds: int = 1) -> float:
    argv = [*program, *words.split()]
    return statistics.median(measure(argv, folder).seconds for _ in range(rounds))


def compare(report: Report, ours: float, theirs: float, least: int) -> None:
    report.figure("jube", f"{theirs:.2f} s")
    report.figure("muster jube", f"{ours:.2f} s")
    ratio = theirs / ours
    report.target("jube / muster jube", f"{ratio:.1f}", f"at least {least}", ratio >= least)


def jube_run(folder: Path, report: Report, count: int = 300) -> None:
    """300 workpackages of one `echo`, one at a time"""
    if not JUBE:
        return report.figure("skipped", "JUBE is not installed")
    define(folder / "b", count, "echo $i")
    theirs = seconds([JUBE], "run b.yaml --hide-animation", folder / "b")
    ours = seconds([MUSTER, "jube"], "run b.yaml --hide-animation", folder / "b", rounds=5)
    compare(report, ours, theirs, 30)


def jube_growth(folder: Path, report: Report, count: int = 5_000) -> None:
    """5,000 workpackages against 50,000"""
    analysis = {
        "patternset": {"name": "q", "pattern": {"name": "v", "type": "int", "_": "$jube_pat_int"}},
        "analyser": {"name": "a", "use": "q", "analyse": {"step": "s", "file": "stdout"}},
        "result": {"use": "a", "table": {"name": "t", "sort": "v", "column": ["i", "v"]}},
    }
    define(folder / "small", count, "echo $i", **analysis)
    define(folder / "large", 10 * count, "echo $i", **analysis)
    for words in "run b.yaml", "continue out", "status out", "result -a out":
        rounds = 1 if words.startswith("run") else 3
        before, large, after = (
            seconds([MUSTER, "jube"], words, folder / size, rounds)
            for size in ("small", "large", "small")
        )
        small = (before + after) / 2  # The machine's speed drifts while the large one runs.
        value = f"{small:.2f} s, {large:.2f} s: {large / small:.1f} times"
        report.target(f"jube {words}", value, "at most 12", large / small <= 12)


def log_text(size: int) -> str:
    """Progress lines, of which one in a hundred is a timer."""
    chance = random.Random(1)
    lines = [
        f"{chance.choice(TIMERS)} {chance.uniform(0, 100):.4f}\n"
        if chance.random() < 0.01
        else f"[rank {chance.randrange(64)}] step {step} of the simulation: "
        f"{chance.randrange(10**6)} spikes, model time {step / 10} ms\n"
        for step in range(size // 60)
    ]
    return "".join(lines)[:size]


def jube_analyse(folder: Path, report: Report, files: int = 100) -> None:
    """100 MB of logs in 100 files, under 28 patterns"""
    if not JUBE:
        return report.figure("skipped", "JUBE is not installed")
    (folder / "log").write_text(log_text(1_000_000))
    patterns = [{"name": name, "type": "float", "_": f"{name} $jube_pat_fp"} for name in TIMERS]
    columns = ["i", *(f"{name}_max" for name in TIMERS)]
    analysis = {
        "patternset": {"name": "q", "pattern": patterns},
        "analyser": {"name": "a", "use": "q", "analyse": {"step": "s", "file": "log"}},
        "result": {"use": "a", "table": {"name": "t", "sort": "i", "column": columns}},
    }
    times, tables = [], []
    for name, program in ("ours", [MUSTER, "jube"]), ("theirs", [JUBE]):
        define(folder / name, files, "cp $jube_benchmark_home/../log .", **analysis)
        seconds(program, "run b.yaml", folder / name)
        times.append(seconds(program, "result -a out", folder / name, rounds=3))
        tables.append((folder / name / "out/000000/result/t.dat").read_text())
    if tables[0] != tables[1]:
        raise RuntimeError("the two tables differ")
    compare(report, times[0], times[1], 5)


BENCHMARKS = {"jube_run": jube_run, "jube_growth": jube_growth, "jube_analyse": jube_analyse}
