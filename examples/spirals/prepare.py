"""Writes a training set and a test set of points on two noisy spirals."""

import argparse
import csv
import math
import random
from pathlib import Path


def write_points(path: Path, count: int, rng: random.Random) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for index in range(count):
            label = index % 2
            radius = rng.uniform(0.1, 1)
            angle = 8 * radius + math.pi * label + rng.gauss(0, 0.5)
            writer.writerow([radius * math.cos(angle), radius * math.sin(angle), label])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    rng = random.Random(0)
    write_points(args.out / "train.csv", 600, rng)
    write_points(args.out / "test.csv", 1000, rng)


if __name__ == "__main__":
    main()
