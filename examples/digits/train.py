"""Reads handwritten digits with a scikit-learn network. It knows nothing of Muster."""

import argparse
import json
from collections.abc import Iterator

from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

EPOCHS = 20


def train(network: MLPClassifier, test: bool = False) -> Iterator[dict[str, float]]:
    """Gives the scores after each epoch. No search should see those on the test set."""
    images, digits = load_digits(return_X_y=True)
    x, x_rest, y, y_rest = train_test_split(images / 16, digits, train_size=0.6, random_state=0)
    x_val, x_test, y_val, y_test = train_test_split(x_rest, y_rest, test_size=0.5, random_state=0)
    for epoch in range(1, EPOCHS + 1):
        network.partial_fit(x, y, classes=range(10))
        scores = {"epoch": epoch, "val_loss": log_loss(y_val, network.predict_proba(x_val))}
        scores["val_accuracy"] = network.score(x_val, y_val)
        yield scores | ({"test_accuracy": network.score(x_test, y_test)} if test else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--optimizer", choices=["adam", "sgd"], default="adam")
    parser.add_argument("--lr", type=float, default=1e-3)
    parser.add_argument("--momentum", type=float, default=0.9)
    parser.add_argument("--decay", type=float, default=1e-4)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--test", action="store_true")
    args = parser.parse_args()
    network = MLPClassifier(
        [args.width],
        solver=args.optimizer,
        learning_rate_init=args.lr,
        momentum=args.momentum,
        alpha=args.decay,
        random_state=args.seed,
    )
    for scores in train(network, args.test):
        print(json.dumps(scores), flush=True)


if __name__ == "__main__":
    main()
