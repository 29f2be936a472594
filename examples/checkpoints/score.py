"""Prints the share of points that a checkpoint gets wrong."""

import argparse
from pathlib import Path

from network import Network, read_points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()

    print(f"error: {1 - Network.load(args.model).accuracy(read_points(args.data)):.4f}")


if __name__ == "__main__":
    main()
