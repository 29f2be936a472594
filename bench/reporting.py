"""What a report costs as a run grows, and what it takes to scan a huge log."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from measure import MUSTER, Report, measure

CAMPAIGN = r"""
params:
  model: [resnet18, resnet50, vit_small, vit_base]
  lr: [1e-4, 1e-3, 1e-2, 1e-1, 1]
  width: {range: [0, WIDTHS]}
  seed: {range: [0, 5]}
run: |
  for epoch in {1..20}; do echo "epoch $epoch loss=0.$RANDOM top1=$((RANDOM % 100))"; done
  test {{width}}{{seed}} != 30 || { echo "RuntimeError: diverged" >&2; exit 1; }
metrics: {epoch: 'epoch (\d+)', loss: 'loss=(\S+)', top1: 'top1=(\S+)'}
"""


def large_report(folder: Path, report: Report, tasks: int = 10_000) -> None:
    """The report of a sweep of 1,000 tasks, and of 10,000"""
    times = []
    for count in [tasks // 10, tasks]:
        campaign = f"{count}.yaml"
        (folder / campaign).write_text(CAMPAIGN.replace("WIDTHS", str(count // 100)))
        subprocess.run([MUSTER, "run", campaign], cwd=folder, stderr=subprocess.DEVNULL)
        command = [MUSTER, "report", campaign, "-o", "page.html"]
        times.append(sorted(measure(command, folder).seconds for _ in range(5))[2])
    page = (folder / "page.html").read_bytes()
    if f"<td>{tasks}</td>".encode() not in page.partition(b'id="timeline"')[0]:
        raise RuntimeError("the table of the report lacks the last task")
    megabytes = len(page) / 1e6
    report.target("size", f"{megabytes:.1f} MB", "under 10 MB", megabytes < 10)
    ratio = times[1] / times[0]
    figures = f"{times[0]:.2f} s, {times[1]:.2f} s: {ratio:.1f} times"
    report.target("time", figures, "at most 12", ratio <= 12)


def many_results(folder: Path, report: Report) -> None:
    """The memory that the results and the report of 100,000 tasks take"""
    campaign = CAMPAIGN.replace("WIDTHS", "1000").replace("{1..20}", "1 2 3")
    (folder / "c.yaml").write_text(campaign)
    subprocess.run([MUSTER, "run", "c.yaml"], cwd=folder, stderr=subprocess.DEVNULL)
    for command in ["results", "results --json", "results --group-by model,lr", "report"]:
        cost = measure([MUSTER, *command.split()], folder)
        figures = f"{cost.peak_megabytes:.0f} MB, {cost.seconds:.1f} s"
        report.target(f"muster {command}", figures, "under 100 MB", cost.peak_megabytes < 100)


def huge_log(folder: Path, report: Report, size: int = 10**9) -> None:
    """Two metrics from a log of 1 GB, in which every line has both"""
    line = "\x1b[32mstep 123456\x1b[0m loss=0.123456 top1={:.2f} |####    | 3.2it/s\r"
    (folder / "c.yaml").write_text("run: 'true'\n")
    measure([MUSTER, "run", "c.yaml"], folder)
    (log,) = folder.glob("runs/c/main/*/stdout.log")
    block = "".join(line.format(70 + n / 100) for n in range(1000)).encode()
    blocks = size // len(block) + 1
    with log.open("wb") as file:
        for _ in range(blocks):
            file.write(block)
    metrics = {"loss": r"loss=(\S+)", "lines": {"pattern": r"top1=(\S+)", "reduce": "count"}}
    (folder / "c.yaml").write_text(json.dumps({"run": "true", "metrics": metrics}))

    (row,) = json.loads(subprocess.check_output([MUSTER, "results", "--json"], cwd=folder))
    if (row["loss"], row["lines"]) != (0.123456, blocks * 1000):
        raise RuntimeError(f"the log was misread: {row}")
    for command in ["results", "report"]:
        cost = measure([MUSTER, command], folder)
        figures = f"{cost.peak_megabytes:.0f} MB, {cost.seconds:.1f} s"
        report.target(f"muster {command}", figures, "under 100 MB", cost.peak_megabytes < 100)


BENCHMARKS = {"large-report": large_report, "many-results": many_results, "huge-log": huge_log}
