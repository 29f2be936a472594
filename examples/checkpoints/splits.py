"""Writes a training set, two validation sets and a test set."""

import argparse
import random
from pathlib import Path

from prepare import write_points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()

    rng = random.Random(0)
    for name in ["train", "first", "second", "test"]:
        write_points(args.out / f"{name}.csv", 600, rng)


if __name__ == "__main__":
    main()
