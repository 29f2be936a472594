"""Fits a polynomial to a sine wave. It stands in for a training script, and needs no real GPU."""

import argparse
import json
import math
import os
from pathlib import Path

DEGREES = {"linear": 1, "cubic": 3}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=DEGREES, required=True)
    parser.add_argument("--epochs", type=int, required=True)
    parser.add_argument("--save-dir", type=Path, required=True)
    args = parser.parse_args()
    print(f"on GPU {os.environ.get('CUDA_VISIBLE_DEVICES')}")

    points = [(i / 20, math.sin(3 * i / 20)) for i in range(-20, 21)]
    weights = [0.0] * (DEGREES[args.model] + 1)
    for epoch in range(args.epochs):
        loss = 0.0
        for x, y in points:
            error = sum(weight * x**power for power, weight in enumerate(weights)) - y
            weights = [weight - 0.1 * error * x**power for power, weight in enumerate(weights)]
            loss += error**2 / len(points)
        print(f"epoch {epoch} loss {loss:.5f}")

    args.save_dir.mkdir(parents=True, exist_ok=True)
    (args.save_dir / "weights.json").write_text(json.dumps(weights))


if __name__ == "__main__":
    main()
