"""How fast a submit file becomes jobs."""

from __future__ import annotations

import statistics
from pathlib import Path

from clusters import Pool
from measure import MUSTER, Report, measure

SUBMIT_FILE = """
executable = /bin/echo
arguments = "--model $(model) --lr $(lr) --seed $INT(seed,%06d) --out '$(save)'"
environment = "RUN=$(Cluster).$(Process) MODEL=$(model)"
seed = $(Process) * 7 + 1
save = results/$(model)/$Fn(data)
output = c$(Cluster).p$(Process).out
error = c$(Cluster).p$(Process).err
log = c$(Cluster).log
request_cpus = 1
request_memory = 100M
requirements = (OpSys == "LINUX") && (TotalCpus >= 1)
+Project = "vision"
queue model, lr, data from items.txt
"""
DRY_RUN = [MUSTER, "run", "job.sub", "--dry-run", "--json"]


def write_jobs(folder: Path, count: int) -> Path:
    folder.mkdir()
    (folder / "job.sub").write_text(SUBMIT_FILE)
    rows = (f"model{i % 7}, 1e-{i % 5}, data/part{i}.csv\n" for i in range(count))
    (folder / "items.txt").write_text("".join(rows))
    return folder


def submit_files(folder: Path, report: Report, count: int = 20_000) -> None:
    """A dry run of 20,000 jobs against condor_submit's, and of ten times as many"""
    pool = Pool()
    try:
        # The pool's own account runs condor_submit, and must be able to read the files.
        small = write_jobs(pool.root / "jobs", count)
        peer = ["condor_submit", "-disable", "-dry-run", "/dev/null", "job.sub"]
        rounds = [
            (measure(DRY_RUN, small).seconds, measure(peer, small, pool.env).seconds)
            for _ in range(5)
        ]
    finally:
        pool.stop()
    ours, theirs = (statistics.median(times) for times in zip(*rounds))
    report.figure("condor_submit -dry-run", f"{theirs:.2f} s")
    report.figure("muster run --dry-run --json", f"{ours:.2f} s")
    ratio = statistics.median(first / second for first, second in rounds)
    report.target("muster / condor_submit", f"{ratio:.2f}", "at most 1", ratio <= 1)

    large = write_jobs(folder / "large", 10 * count)
    growth = statistics.median(measure(DRY_RUN, large).seconds for _ in range(3)) / ours
    report.target("ten times the jobs", f"{growth:.1f} times", "at most 12", growth <= 12)


BENCHMARKS = {"submit_files": submit_files}
