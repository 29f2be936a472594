"""Runs the named benchmarks, or all. Exits with 1 if a target is missed."""

import importlib
import sys
import tempfile
from pathlib import Path

from measure import BUILD, Report

# Each module of this folder may list its own.
BENCHMARKS = {
    name: benchmark
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if path.stem != "main"
    for name, benchmark in getattr(importlib.import_module(path.stem), "BENCHMARKS", {}).items()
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
