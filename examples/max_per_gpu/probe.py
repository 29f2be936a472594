"""Finds the largest BATCH with which a command does not run out of memory."""

import argparse
import subprocess
import sys

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--most", type=int, default=4096, help="try no batch above this")
parser.add_argument("command", nargs="+", help="BATCH stands for the batch size")
args = parser.parse_args()


def fits(batch: int) -> bool:
    """Each try is a new process, so that none finds the memory of the last still in use."""
    command = [word.replace("BATCH", str(batch)) for word in args.command]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    if result.returncode != 0 and "out of memory" not in result.stderr.lower():
        sys.exit(f"{result.stderr}a batch of {batch} failed, but not for lack of memory")
    print(f"a batch of {batch}", "runs out of memory" if result.returncode else "fits")
    return result.returncode == 0


# Doubles until memory runs out, and then halves the gap.
good, bad = 0, args.most + 1
while bad - good > 1:
    batch = min(max(1, 2 * good), (good + bad) // 2)
    if fits(batch):
        good = batch
    else:
        bad = batch

if good == 0:
    sys.exit("not even one sample fits")
print(f"fits={good}")
