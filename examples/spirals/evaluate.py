"""Scores a trained network."""

import argparse
from pathlib import Path

from network import Network, read_points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True)
    args = parser.parse_args()

    accuracy = Network.load(args.model).accuracy(read_points(args.data))
    print(f"accuracy: {100 * accuracy:.1f}")


if __name__ == "__main__":
    main()
