"""Trains the network by stochastic gradient descent."""

import argparse
import random
from pathlib import Path

from network import Network, read_points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--lr", type=float, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    args = parser.parse_args()

    rng = random.Random(args.seed)
    points = read_points(args.data)
    network = Network.initial(32, rng)
    for epoch in range(1, args.epochs + 1):
        rng.shuffle(points)
        loss = sum(network.learn(point, args.lr) for point in points) / len(points)
        print(f"epoch {epoch} loss={loss:.4f}")
    network.save(args.out)


if __name__ == "__main__":
    main()
