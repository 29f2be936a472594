"""Trains from the latest checkpoint on, and writes a new one now and then and when asked."""

import argparse
import json
import random
import signal
import sys
import threading
from pathlib import Path

from network import Network, read_points

EPOCHS = 400
EPOCHS_PER_CHECKPOINT = 25
START_ME_AGAIN = 85


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ["--config", "--data", "--out"]:
        parser.add_argument(option, type=Path, required=True)
    args = parser.parse_args()
    config = json.loads(args.config.read_text())
    points = read_points(args.data)

    asked_to_save = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: asked_to_save.set())

    done = max((int(path.stem.split("-")[1]) for path in args.out.glob("ckpt-*.json")), default=0)
    rng = random.Random(done)
    if done:
        network = Network.load(args.out / f"ckpt-{done}.json")
    else:
        network = Network.initial(config["units"], rng)

    for epoch in range(done + 1, EPOCHS + 1):
        rng.shuffle(points)
        loss = sum(network.learn(point, config["lr"]) for point in points) / len(points)
        print(f"epoch {epoch} loss={loss:.4f}")
        is_leaving = asked_to_save.is_set()
        if is_leaving or epoch % EPOCHS_PER_CHECKPOINT == 0:
            # Renamed into place, so that even a power cut leaves no torn checkpoint to resume from.
            network.save(args.out / "draft")
            (args.out / "draft").rename(args.out / f"ckpt-{epoch}.json")
        if is_leaving:
            return START_ME_AGAIN
    return 0


if __name__ == "__main__":
    sys.exit(main())
