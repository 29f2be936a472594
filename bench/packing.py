"""How well GPUs are kept busy: on the tests' fake driver, and in simulation."""

from __future__ import annotations

import shutil
import statistics
import subprocess
import time
from pathlib import Path

from fake_gpus import Card, FakeGpus
from measure import BUILD, MUSTER, Report, measure

FIRST_UNTUNED_SEED = 1000


def machine(folder: Path, cards: int, size: str = "20G") -> tuple[FakeGpus, dict[str, str]]:
    """Fake cards, and an environment in which Muster knows nothing of other runs."""
    gpus = FakeGpus(BUILD, folder / "gpus", [Card(size)] * cards)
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


def timed_sweep(folder: Path, env: dict[str, str], campaign: str, knows_earlier: bool) -> float:
    (folder / "c.yaml").write_text(campaign)
    if not knows_earlier:
        shutil.rmtree(env["XDG_CACHE_HOME"], ignore_errors=True)
    # The tasks only sleep, so this machine's few CPUs are no limit.
    return measure([MUSTER, "run", "c.yaml", "--new", "--cpus", "64"], folder, env).seconds


def auto(folder: Path, report: Report) -> None:
    """48 tasks of a second, each with a fifth of a card's memory and time, on two cards"""
    gpus, env = machine(folder, 2)
    tasks = f"params: {{seed: {{range: 48}}}}\nrun: [{gpus.task}, alloc, 4G, load, 20, work, 1]\n"
    whole = timed_sweep(folder, env, tasks + "gpus: 1", False)
    report.figure("one to a card", f"{whole:.1f} s")
    for name, knows_earlier in [("auto, after that run", True), ("auto, knowing nothing", False)]:
        seconds = timed_sweep(folder, env, tasks + "gpu_memory: auto", knows_earlier)
        gain = whole / seconds
        report.target(name, f"{seconds:.1f} s, {gain:.2f} times", "at least 4", gain >= 4)
    overflows = len(gpus.events("oom"))
    report.target("out of memory", str(overflows), "none", overflows == 0)


def greedy(folder: Path, report: Report) -> None:
    """48 tasks of two seconds and 4 GB on two cards of 24, of which the 21st takes 15"""
    gpus, env = machine(folder, 2, "24G")
    tasks = (
        "params: {i: {range: 48}}\n"
        f"run: {gpus.task} alloc {{{{ 15 if i == 20 else 4 }}}}G load 20 work 2\n"
    )
    whole = timed_sweep(folder, env, tasks + "gpus: 1", False)
    seconds = timed_sweep(folder, env, tasks + "gpu_memory: auto", False)
    report.figure("one to a card, and auto", f"{whole:.1f} s, {seconds:.1f} s")
    report.target("sooner by", f"{whole / seconds:.2f} times", "at least 3", whole / seconds >= 3)


def lost_share(gpus: FakeGpus, since: float) -> float:
    """The time of attempts that ran out of memory, over that of all."""
    began = {event.pid: event.time for event in gpus.events("start") if event.time > since}
    failed = {event.pid for event in gpus.events("oom")}
    ended = {event.pid: event.time for kind in ("end", "oom") for event in gpus.events(kind)}
    times = {pid: ended[pid] - time for pid, time in began.items()}
    return sum(times[pid] for pid in failed & set(times)) / sum(times.values())


# The parameters, and a task's memory in MiB.
SIZE_SWEEPS = {
    "batch, width, seed": (
        "batch: [16, 32, 64, 128], width: [256, 512, 1024], seed: {range: 8}",
        "600 + batch * width // 12",
    ),
    "seed, width, batch": (
        "seed: {range: 6}, width: [128, 256, 384, 512], batch: [32, 64, 96, 128]",
        "900 + width * width // 128 + batch * width // 10",
    ),
    "largest first, with a rate": (
        "width: [1024, 512, 256], batch: [64, 32, 16], lr: [0.1, 0.01, 0.001], seed: {range: 4}",
        "500 + width * 2 + batch * width // 8",
    ),
    "drawn at random": (
        "batch: {int_log_uniform: [16, 128]}, width: {int_uniform: [256, 1024]}",
        "700 + batch * width // 10",
    ),
}


def sizes(folder: Path, report: Report) -> None:
    """Sweeps whose memory grows with batch and width, beside the same with each size declared"""
    gpus, env = machine(folder, 2, "24G")
    for name, (params, mib) in SIZE_SWEEPS.items():
        # A task takes its memory after a tenth of its time.
        tasks = f"params: {{{params}}}\n" + ("samples: 96\n" if "uniform" in params else "")
        tasks += f"run: {gpus.task} sleep 0.2 alloc {{{{ {mib} }}}}M load 10 work 1.8\n"
        declared = timed_sweep(folder, env, tasks + f"gpu_memory: '{{{{ {mib} }}}}M'", False)
        since = time.monotonic()
        seconds = timed_sweep(folder, env, tasks + "gpu_memory: auto", False)
        share, lost = declared / seconds, lost_share(gpus, since)
        figure = f"{declared:.1f} s over {seconds:.1f} s: {share:.0%}"
        report.target(name, figure, "at least 85%", share >= 0.85)
        report.target("  lost to retries", f"{lost:.1%}", "under 5%", lost < 0.05)


def makespan(folder: Path, report: Report) -> None:
    """Simulated campaigns, 100 of each family: the mean ratio, and the worst"""
    command = [str(BUILD / "makespan"), str(FIRST_UNTUNED_SEED)]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True)
    families: dict[str, list[list[float]]] = {}
    for family, *times in map(str.split, output.stdout.decode().splitlines()):
        families.setdefault(family, []).append([float(time) for time in times])

    def summary(ratios: list[float]) -> str:
        return f"{statistics.mean(ratios):.3f}, {max(ratios):.3f}"

    for family, rows in families.items():
        for launch, column in [("first launch", 1), ("second launch", 2)]:
            ratios = [row[column] / row[0] for row in rows]
            is_met = statistics.mean(ratios) <= 1.04 and max(ratios) <= 1.1
            report.target(f"{family}: {launch} / lower bound", summary(ratios), "1.04, 1.1", is_met)
        if ratios := [ours / theirs for _, ours, _, theirs in rows if theirs > 0]:
            report.figure(f"{family}: first launch / COiLTRAiNE's policy", summary(ratios))


BENCHMARKS = {
    "handover": handover,
    "auto": auto,
    "greedy": greedy,
    "sizes": sizes,
    "makespan": makespan,
}
