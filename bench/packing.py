"""How well GPUs are kept busy: on the tests' fake driver, and in simulation."""

from __future__ import annotations

import statistics
import subprocess
from pathlib import Path

from fake_gpus import Card, FakeGpus
from measure import BUILD, MUSTER, Report, measure


def machine(folder: Path, cards: int) -> tuple[FakeGpus, dict[str, str]]:
    """Fake cards, and an environment in which Muster knows nothing of other runs."""
    gpus = FakeGpus(BUILD, folder / "gpus", [Card("20G")] * cards)
    private = {"XDG_CACHE_HOME": str(folder / "cache"), "XDG_RUNTIME_DIR": str(folder / "runtime")}
    return gpus, {**gpus.env, **private}


def handover(folder: Path, report: Report) -> None:
    """From one task's last instruction to the next one's first allocation, on one card"""
    gpus, env = machine(folder, 1)
    (folder / "c.yaml").write_text(
        f"params: {{i: {{range: 100}}}}\ngpus: 1\nrun: [{gpus.task}, alloc, 4G, sleep, 0.05]\n"
    )
    measure([MUSTER, "run", "c.yaml"], folder, env)
    pairs = zip(gpus.events("end"), gpus.events("alloc")[1:])
    gaps = sorted((start.time - end.time) * 1e3 for end, start in pairs)
    median = statistics.median(gaps)
    report.target("median", f"{median:.1f} ms", "at most 20 ms", median <= 20)
    report.figure("longest", f"{gaps[-1]:.1f} ms")


def auto(folder: Path, report: Report) -> None:
    """48 tasks of a second, each with a fifth of a card's memory and time, on two cards"""
    gpus, env = machine(folder, 2)
    seconds = {}
    for name, setting in [("one to a card", "gpus: 1"), ("auto", "gpu_memory: auto")]:
        (folder / "c.yaml").write_text(
            f"params: {{seed: {{range: 48}}}}\n{setting}\n"
            f"run: [{gpus.task}, alloc, 4G, load, 20, work, 1]\n"
        )
        # The tasks only sleep, so this machine's few CPUs are no limit.
        command = [MUSTER, "run", "c.yaml", "--new", "--cpus", "16"]
        seconds[name] = measure(command, folder, env).seconds
        report.figure(name, f"{seconds[name]:.1f} s")
    report.figure("auto, in the next run", f"{measure(command, folder, env).seconds:.1f} s")
    gain = seconds["one to a card"] / seconds["auto"]
    report.target("sooner by", f"{gain:.2f} times", "at least 3", gain >= 3)
    overflows = len(gpus.events("oom"))
    report.target("out of memory", str(overflows), "none", overflows == 0)


def makespan(folder: Path, report: Report) -> None:
    """Simulated campaigns, 100 of each family: the mean ratio, and the worst"""
    output = subprocess.run([BUILD / "makespan"], cwd=folder, check=True, capture_output=True)
    families: dict[str, list[list[float]]] = {}
    for family, *times in map(str.split, output.stdout.decode().splitlines()):
        families.setdefault(family, []).append([float(time) for time in times])

    def summary(ratios: list[float]) -> str:
        return f"{statistics.mean(ratios):.3f}, {max(ratios):.3f}"

    for family, rows in families.items():
        ratios = [ours / bound for bound, ours, _ in rows]
        is_met = statistics.mean(ratios) <= 1.1
        report.target(f"{family}: muster / lower bound", summary(ratios), "a mean of 1.1", is_met)
        if ratios := [ours / theirs for _, ours, theirs in rows if theirs > 0]:
            report.figure(f"{family}: muster / COiLTRAiNE's policy", summary(ratios))


BENCHMARKS = {"handover": handover, "auto": auto, "makespan": makespan}
