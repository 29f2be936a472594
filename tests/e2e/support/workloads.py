"""Programs that use a known amount, and write their own counts to counts.json."""

import csv
import json
import mmap
import os
import resource
import sys
import time
from pathlib import Path

MIB = 1 << 20


def sampled_memory():
    """The memory in each row of this task's trace so far."""
    trace = Path(os.environ["MUSTER_DIR"]) / ".usage.csv"
    rows = csv.DictReader(trace.read_text().splitlines() if trace.exists() else [])
    return [float(row["memory_mib"] or 0) for row in rows]


def wait_until(condition):
    while not condition():
        time.sleep(0.05)


def burn():
    while time.process_time() < 1:
        sum(range(10_000))


def write():
    with open("written.bin", "wb") as file:
        for _ in range(64):
            file.write(b"x" * MIB)
        file.flush()
        os.fsync(file.fileno())


def leak():
    """More than a supervisor holds even under the sanitizers, so the kernel's peak is its own."""
    return [b"x" * MIB for _ in range(400)]


def fork():
    """Like a data loader: 100 MiB that four workers share, and 20 MiB of each worker's own."""
    shared = b"x" * (100 * MIB)
    ready, release = os.pipe(), os.pipe()
    for _ in range(4):
        if os.fork() == 0:
            own = b"y" * (20 * MIB)
            os.close(release[1])
            os.write(ready[1], own[:1])
            os.read(release[0], 1)
            os._exit(0)
        os.read(ready[0], 1)
    wait_until(lambda: max(sampled_memory(), default=0) >= 100 + 4 * 20)
    os.close(release[1])
    for _ in range(4):
        os.wait()
    return shared


def map_later():
    """Four workers that start to read 100 MiB of shared memory after they have been sampled."""
    shared = mmap.mmap(-1, 100 * MIB)
    for _ in range(100):
        shared.write(b"x" * MIB)
    for _ in range(4):
        if os.fork() == 0:
            wait_until(sampled_memory)
            shared.find(b"y", 0)
            rows = len(sampled_memory())
            wait_until(lambda rows=rows: len(sampled_memory()) >= rows + 2)
            os._exit(0)
    for _ in range(4):
        os.wait()


if __name__ == "__main__":
    kept = globals()[sys.argv[1]]()
    usage = resource.getrusage(resource.RUSAGE_SELF)
    counts = {
        "cpu": usage.ru_utime + usage.ru_stime,
        "memory": usage.ru_maxrss / 1024,
        "written": usage.ru_oublock * 512 / MIB,
    }
    Path("counts.json").write_text(json.dumps(counts))
