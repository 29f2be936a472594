"""Reading what a training program has logged, beside TensorBoard's own reader."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from measure import MUSTER, Report, measure, python_with

WRITE = """
import sys
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

with open(sys.argv[1], "wb") as file:
    records = RecordWriter(file)
    for number in range(int(sys.argv[2])):
        event = Event(wall_time=1.7e9 + number, step=number // 10)
        event.summary.value.add(tag=f"train/metric{number % 10}", simple_value=1 / (1 + number))
        records.write(event.SerializeToString())
"""

READ = """
import sys, time
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

began = time.perf_counter()
events = EventAccumulator(sys.argv[1], size_guidance={"scalars": 0}).Reload()
print(time.perf_counter() - began, events.Scalars("train/metric9")[-1].value)
"""


def event_file(folder: Path, report: Report, scalars: int = 10**6) -> None:
    """An event file of a million scalars under ten names"""
    python = python_with("tensorboard==2.22.0")
    (folder / "c.yaml").write_text("run: 'true'\nmetrics: {none: none}")
    measure([MUSTER, "run", "c.yaml"], folder)
    (task,) = folder.glob("runs/c/main/*")
    events = task / "events.out.tfevents.1700000000.host"
    subprocess.run([python, "-c", WRITE, events, str(scalars)], check=True)
    (folder / "c.yaml").write_text("run: 'true'")  # So that no stored value will do.

    seconds, last = map(float, subprocess.check_output([python, "-c", READ, events]).split())
    (row,) = json.loads(subprocess.check_output([MUSTER, "results", "--json"], cwd=folder))
    if abs(row["train/metric9"] / last - 1) > 1e-7:
        raise RuntimeError(f"the file was misread: {row}")
    report.figure("EventAccumulator, without its imports", f"{seconds:.1f} s")

    cost = sorted(
        (measure([MUSTER, "results"], folder) for _ in range(5)), key=lambda c: c.seconds
    )[2]
    times = seconds / cost.seconds
    report.target(
        "muster results",
        f"{cost.seconds:.2f} s: {times:.0f} times as fast",
        "30 times",
        times >= 30,
    )
    curves = measure([MUSTER, "results", "--curves", "--format", "csv"], folder)
    for name, each in [("results", cost), ("results --curves", curves)]:
        figures = f"{each.peak_megabytes:.0f} MB, {each.seconds:.2f} s"
        report.target(f"memory of muster {name}", figures, "under 50 MB", each.peak_megabytes < 50)


BENCHMARKS = {"event-file": event_file}
