"""How well workers fill a cluster, what a task costs through them, and how far that scales."""

from __future__ import annotations

import collections
import contextlib
import random
import re
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from clusters import Slurm
from measure import BUILD, MUSTER, Cost, Report, measure, python_with
from overhead import sweep
from peers import COUNT, hyperqueue

NODES, CPUS = 4, 8  # Of the test cluster.
NETWORK = {"MUSTER_FILESYSTEM": "network"}
KINDS_OF_CALL = {
    "creations": r"mkdir|symlink|link|rename|unlink|rmdir|open\w*\(.*O_CREAT",
    "opens and lookups": r"open|\w*stat\w*\((?!\d)|\w*access|readlink|getdents|utime",
    "writes": r"p?write|f?truncate|fallocate",
    "syncs": r"f(data)?sync",
}


def filling(folder: Path, report: Report) -> None:
    """640 tasks of 1 to 30 seconds on four nodes of eight CPUs"""
    draw = random.Random(1)
    lengths = [draw.randint(1, 30) for _ in range(640)]
    bound = max(sum(lengths) / (NODES * CPUS), max(lengths))
    campaign = (
        f"params: {{i: {{range: [{len(lengths)}]}}}}\ntime: 40s\n"
        f'run: [sleep, "{{{{ {lengths}[i] }}}}"]\n'
    )
    run = [MUSTER, "run", "c.yaml"]
    ways = {
        "an allocation": ["salloc", f"-N{NODES}", f"-c{CPUS}", *run],
        "--workers 4": [*run, "--on", "slurm", "--workers", str(NODES)],
        "fixed bundles": [*run, "--on", "slurm"],
    }
    # The tasks only sleep, so the ways can be timed side by side, each on a cluster of its own.
    with contextlib.ExitStack() as stack:
        clusters = [Slurm() for _ in ways]
        for slurm in clusters:
            stack.callback(slurm.stop)
        threads = stack.enter_context(ThreadPoolExecutor(len(ways)))
        costs = {}
        for (way, argv), slurm in zip(ways.items(), clusters):
            home = folder / way.strip("-")
            home.mkdir()
            (home / "c.yaml").write_text(campaign)
            env = {**slurm.env, "XDG_RUNTIME_DIR": str(slurm.root)}
            costs[way] = threads.submit(measure, argv, home, env)
        seconds = {way: cost.result().seconds for way, cost in costs.items()}

    report.figure("the bound: all work, spread evenly", f"{bound:.0f} s")
    bundles = seconds.pop("fixed bundles")
    report.figure("fixed bundles / the bound", f"{bundles / bound:.3f}")
    for way, time in seconds.items():
        report.target(
            f"{way} / the bound", f"{time / bound:.3f}", "at most 1.1", time <= 1.1 * bound
        )
        report.target(f"{way} / fixed bundles", f"{time / bundles:.3f}", "under 1", time < bundles)


def through_workers(folder: Path, report: Report) -> None:
    """10,000 tasks of /bin/true, two at a time, through a worker on Slurm and through HyperQueue"""
    python = python_with("hyperqueue")
    (folder / "campaign").mkdir()
    (folder / "campaign/c.yaml").write_text(sweep(COUNT))
    run = [MUSTER, "run", "campaign/c.yaml", "--new", "--on", "slurm"]
    rounds = []
    slurm = Slurm()
    try:
        for turn in range(3):
            ours = measure([*run, "--workers", "1", "--per-worker", "cpus=2"], folder, slurm.env)
            (folder / f"peer{turn}").mkdir()
            rounds.append((ours.seconds, hyperqueue(folder / f"peer{turn}", python).seconds))
    finally:
        slurm.stop()
    for name, times in zip(["muster, with its job's start", "HyperQueue"], zip(*rounds)):
        report.figure(name, f"{statistics.median(times) / COUNT * 1e3:.2f} ms a task")
    ratio = statistics.median(mine / theirs for mine, theirs in rounds)
    report.target("muster / HyperQueue", f"{ratio:.2f}", "at most 1", ratio <= 1)


def simulate(folder: Path, tasks: int, prefix: list[str]) -> Cost:
    """1,000 simulated workers of 32 CPUs, and tasks of five seconds."""
    (folder / "task").mkdir(parents=True)
    for log in ("stdout.log", "stderr.log"):
        (folder / "task" / log).touch()
    (folder / "c.yaml").write_text(sweep(tasks))
    program = str(BUILD / "many_workers")
    workers = subprocess.Popen([program, "workers", folder, "32", "5"])
    try:
        return measure([*prefix, program, "runner", str(folder), "1000", "32"], folder, NETWORK)
    finally:
        workers.kill()
        workers.wait()


def calls_in(trace: Path, run: Path) -> collections.Counter[str]:
    """The system calls that strace has seen touch the run folder."""
    counts: collections.Counter[str] = collections.Counter()
    with trace.open(errors="replace") as lines:
        for line in lines:
            call = line.split(maxsplit=1)[1]
            if re.search(f'[<"]{re.escape(str(run))}[/>"]', call) and "exec" not in call[:4]:
                kinds = (kind for kind, form in KINDS_OF_CALL.items() if re.match(form, call))
                counts[next(kinds, "other")] += 1
    return counts


def report_calls(who: str, counts: collections.Counter[str], tasks: int, report: Report) -> None:
    parts = [f"{counts[kind] / tasks:.2f} {kind}" for kind in KINDS_OF_CALL]
    report.figure(f"{who}, for each task", ", ".join(parts))


def many_workers(folder: Path, report: Report) -> None:
    """A million tasks on 1,000 simulated workers, by the rules for a network file system"""
    million, traced, real = 1_000_000, 100_000, 1000
    cost = simulate(folder / "million", million, [])
    report.figure("the runner's CPU time", f"{cost.cpu_seconds / million * 1e3:.3f} ms a task")
    report.figure(
        "its wall time, and memory", f"{cost.seconds:.0f} s, {cost.peak_megabytes:.0f} MB"
    )

    strace = ["strace", "-f", "-qq", "-y", "-s0", "-o", str(folder / "trace")]
    cost = simulate(folder / "traced", traced, strace)
    report_calls("the runner", calls_in(folder / "trace", folder / "traced/run"), traced, report)
    report.figure("  in a traced run of", f"{traced:,} tasks and {cost.seconds:.0f} s")

    setup = f'[ -n "$TRACED" ] || TRACED=1 exec {" ".join(strace)} bash "$0"'
    (folder / "real").mkdir()
    (folder / "real/c.yaml").write_text(f"{sweep(real)}\nslurm:\n  setup: |\n    {setup}\n")
    slurm = Slurm()
    try:
        run = [MUSTER, "run", "c.yaml", "--on", "slurm", "--workers", "1"]
        measure(run, folder / "real", {**slurm.env, **NETWORK})
    finally:
        slurm.stop()
    report_calls("a real worker", calls_in(folder / "trace", folder / "real/runs/c"), real, report)


BENCHMARKS = {"filling": filling, "through-workers": through_workers, "many-workers": many_workers}
