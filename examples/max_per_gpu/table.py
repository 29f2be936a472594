"""Joins the datasets' sizes with the batches that fit, as the table for `muster plan`."""

import argparse
import csv
import sys
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sources", type=Path)
parser.add_argument("--names", nargs="+", required=True)
parser.add_argument("--fits", nargs="+", type=float, required=True)
args = parser.parse_args()

with args.sources.open(encoding="utf-8-sig", newline="") as file:
    sizes = {row["name"]: row["size"] for row in csv.DictReader(file)}

table = csv.writer(sys.stdout, lineterminator="\n")
table.writerow(["dataset", "size", "max_per_gpu"])
table.writerows([name, sizes[name], int(fits)] for name, fits in zip(args.names, args.fits))
