"""The live page of a large sweep in Chromium, beside TensorBoard's server on the same files."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from browser import Browser
from measure import MUSTER, Report, measure, python_with
from serving import Served

TASKS = 1000
KINDS = 10  # Of curves, which the tasks link to.

WRITE = """
import math, random, sys
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

for kind in range(int(sys.argv[1])):
    with open(f"{kind}.events", "wb") as file:
        records, points = RecordWriter(file), int(sys.argv[2])
        for step in range(points):
            event = Event(wall_time=1.7e9 + step, step=step)
            loss = 0.1 * kind + 2 * math.exp(-8 * step / points) + random.random() / 20
            event.summary.value.add(tag="loss", simple_value=loss)
            records.write(event.SerializeToString())
"""
CAMPAIGN = f"""
params: {{kind: {{range: {KINDS}}}, width: {{range: {TASKS // KINDS}}}}}
run: ln {{{{kind}}}}.events {{{{dir}}}}/events.out.tfevents.1700000000.host
"""


@dataclass
class Viewing:
    first: float  # Seconds from the server's start until there are curves,
    whole: float  # and until every task has its own.
    megabytes: float


def seconds_until(condition: Callable[[], bool], began: float) -> float:
    while not condition():
        time.sleep(0.02)
    return time.perf_counter() - began


def peak_megabytes(pid: int) -> float:
    """With that of its children."""
    process = Path(f"/proc/{pid}")
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())
    children = (process / f"task/{pid}/children").read_text().split()
    return int(kilobytes) * 1024 / 1e6 + sum(peak_megabytes(int(child)) for child in children)


def view_in_muster(folder: Path) -> Viewing:
    def curves() -> int:
        return int(browser.value("document.querySelectorAll('path[data-task]').length"))

    browser = Browser(shutil.which("chromium"), folder)
    began = time.perf_counter()
    with subprocess.Popen(
        [MUSTER, "serve", "c.yaml"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as server:
        browser.open(Served(server).address)
        first = seconds_until(lambda: curves() > 0, began)
        whole = seconds_until(lambda: curves() == TASKS, began)
        browser.wait_for("!!document.querySelector('#provenance')")
        viewing = Viewing(first, whole, peak_megabytes(server.pid))
        browser.close()
        server.terminate()
    return viewing


def view_in_tensorboard(folder: Path, python: str) -> Viewing:
    """Only until its server has the data. No browser draws them."""

    def runs_with_scalars() -> int:
        with urllib.request.urlopen(address + "data/plugin/scalars/tags") as answer:
            return len(json.load(answer))

    began = time.perf_counter()
    options = ["--logdir", "runs/c/main", "--host", "127.0.0.1", "--port", "0"]
    command = [python, "-m", "tensorboard.main", *options]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        lines = (re.findall(r"http://127\S+", line) for line in server.stderr)
        (address,) = next(filter(None, lines))
        first = seconds_until(lambda: runs_with_scalars() > 0, began)
        whole = seconds_until(lambda: runs_with_scalars() == TASKS, began)
        viewing = Viewing(first, whole, peak_megabytes(server.pid))
        server.terminate()
    return viewing


def live_page(folder: Path, report: Report) -> None:
    """`muster serve` of 1,000 tasks, with 1,000 and with 10,000 points each"""
    python = python_with("tensorboard==2.22.0")
    viewings = []
    for points in [1000, 10_000]:
        sweep = folder / str(points)
        sweep.mkdir()
        subprocess.run([python, "-c", WRITE, str(KINDS), str(points)], cwd=sweep, check=True)
        (sweep / "c.yaml").write_text(CAMPAIGN)
        measure([MUSTER, "run", "c.yaml"], sweep)
        viewings.append(sorted((view_in_muster(sweep) for _ in range(3)), key=lambda v: v.first)[1])
    short, ours = viewings
    theirs = view_in_tensorboard(sweep, python)

    for what, mine, other, unit in [
        ("first curves", ours.first, theirs.first, "s"),
        ("all curves", ours.whole, theirs.whole, "s"),
        ("the server's memory", ours.megabytes, theirs.megabytes, "MB"),
    ]:
        figures = f"{mine:.3g} {unit}; TensorBoard {other:.3g} {unit}; ratio {mine / other:.2f}"
        report.figure(what, figures)
    report.target("first view", f"{ours.first:.2f} s", "under 2 s", ours.first < 2)
    growth = ours.megabytes / short.megabytes
    report.target(
        "memory, with ten times the points", f"{growth:.2f}", "at most 1.2", growth <= 1.2
    )


BENCHMARKS = {"live-page": live_page}
