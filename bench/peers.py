"""Tasks that do nothing, under Muster and under the tools that people use instead."""

from __future__ import annotations

import statistics
import subprocess
from pathlib import Path

from measure import BUILD, MUSTER, Cost, Report, measure, python_with
from overhead import sweep

COUNT = 10_000
ROUNDS = 5
FEW = 200  # For Snakemake.

# Prints how long the tasks took once its server was up, so Python's start is not held against it.
HYPERQUEUE = """
import os, sys, time
from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig
with LocalCluster(os.path.abspath("hq"), WorkerConfig(cores=2)) as cluster:
    client, job = cluster.client(), Job()
    for i in range(int(sys.argv[1])):
        job.program(["/bin/true", "task", str(i)])
    began, cpu = time.perf_counter(), sum(os.times()[:4])
    client.wait_for_jobs([client.submit(job)])
    print(time.perf_counter() - began, sum(os.times()[:4]) - cpu)
"""
SNAKEFILE = f"""
rule all:
    input: expand("out/{{i}}", i=range({FEW}))
rule one:
    output: touch("out/{{i}}")
    shell: "/bin/true task {{wildcards.i}}"
"""


def hyperqueue(folder: Path, python: str) -> Cost:
    """Its server listens on every address, so it gets a network with nothing but loopback."""
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"']
    command = [*isolated, "sh", python, "-c", HYPERQUEUE, str(COUNT)]
    output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    seconds, cpu_seconds = map(float, output.split()[-2:])
    return Cost(seconds, 0, cpu_seconds)


def throughput(folder: Path, report: Report) -> None:
    """10,000 tasks of /bin/true, two at a time"""
    python = python_with("hyperqueue", "snakemake")
    (folder / "campaign").mkdir()  # Apart from the others' files, which Muster would look through.
    (folder / "campaign/c.yaml").write_text(sweep(COUNT))
    (folder / "numbers").write_text("".join(f"{i}\n" for i in range(COUNT)))
    (folder / "Snakefile").write_text(SNAKEFILE)

    # The machine's speed drifts, so each round's times are compared with each other.
    costs: dict[str, list[Cost]] = {}
    task = ["/bin/true", "task"]
    for turn in range(ROUNDS):
        for name, argv in {
            "xargs -P2 -n1": ["xargs", "-a", "numbers", "-P2", "-n1", *task],
            "muster -j 2": [MUSTER, "run", "campaign/c.yaml", "--new", "-j", "2"],
            "spawn loop": [str(BUILD / "spawn_loop"), str(COUNT), f"loop{turn}"],
            "parallel --joblog": ["parallel", "-a", "numbers", "-j2", "--joblog", "log", *task],
        }.items():
            costs.setdefault(name, []).append(measure(argv, folder))
    costs["HyperQueue"] = [hyperqueue(folder, python)]
    snakemake = measure([python, "-m", "snakemake", "--cores", "2", "--quiet"], folder)

    def median(name: str, what: str = "seconds") -> float:
        return float(statistics.median(getattr(cost, what) for cost in costs[name]))

    for name in costs:
        wall, cpu = (median(name, what) / COUNT * 1e3 for what in ("seconds", "cpu_seconds"))
        report.figure(name, f"{wall:.2f} ms a task, and {cpu:.2f} ms of CPU time")
    report.figure(f"Snakemake, {FEW} tasks only", f"{snakemake.seconds / FEW * 1e3:.0f} ms a task")

    def compare(what: str, ratio: float, most: float) -> None:
        report.target(f"muster / {what}", f"{ratio:.3f}", f"at most {most:.3g}", ratio <= most)

    ours = "muster -j 2"
    for name, most in [("xargs -P2 -n1", 1.0), ("spawn loop", 1.35), ("parallel --joblog", 1 / 6)]:
        ratios = [mine.seconds / other.seconds for mine, other in zip(costs[ours], costs[name])]
        compare(name, statistics.median(ratios), most)
    compare("HyperQueue", median(ours) / median("HyperQueue"), 1)
    cpu_ratio = median(ours, "cpu_seconds") / median("HyperQueue", "cpu_seconds")
    compare("HyperQueue, in CPU time", cpu_ratio, 1)


BENCHMARKS = {"throughput": throughput}
