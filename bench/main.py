"""Runs the named benchmarks, or all. Exits with 1 if a target is missed."""

import sys
import tempfile
from pathlib import Path

import measuring
import overhead
import packing
from measure import BUILD, Report

BENCHMARKS = {
    "throughput": overhead.throughput,
    "scaling": overhead.scaling,
    "fan-in": overhead.fan_in,
    "million": overhead.million,
    "idle": overhead.idle,
    "handover": packing.handover,
    "auto": packing.auto,
    "makespan": packing.makespan,
    "sampling": measuring.sampling,
    "long-log": measuring.long_log,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(BENCHMARKS):
        print(f"unknown: {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}", file=sys.stderr)
        return 2
    report = Report()
    # On the build's disk, since /tmp may be in memory. Nothing is deleted until the end, because
    # ext4 creates files slowly just after many were deleted.
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        for name in names or BENCHMARKS:
            print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
            folder = Path(scratch) / name
            folder.mkdir()
            BENCHMARKS[name](folder, report)
    return 1 if report.missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
