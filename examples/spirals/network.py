"""A network with one hidden layer that classifies points in the plane."""

from __future__ import annotations

import csv
import json
import math
import random
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple


class Point(NamedTuple):
    x: float
    y: float
    label: float


def read_points(path: Path) -> list[Point]:
    with path.open(newline="") as file:
        return [Point(*map(float, row)) for row in csv.reader(file)]


@dataclass
class Network:
    units: list[list[float]]  # Each hidden unit's weights for x and y, and its bias.
    weights: list[float]
    bias: float

    @staticmethod
    def initial(size: int, rng: random.Random) -> Network:
        units = [[rng.gauss(0, 2) for _ in range(3)] for _ in range(size)]
        return Network(units, [rng.gauss(0, 0.1) for _ in range(size)], 0.0)

    @staticmethod
    def load(path: Path) -> Network:
        return Network(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    def forward(self, point: Point) -> tuple[list[float], float]:
        """The hidden activations, and the probability of label 1."""
        hidden = [math.tanh(a * point.x + b * point.y + c) for a, b, c in self.units]
        score = self.bias + sum(weight * value for weight, value in zip(self.weights, hidden))
        return hidden, (1 + math.tanh(score / 2)) / 2

    def learn(self, point: Point, rate: float) -> float:
        """Takes one step of gradient descent, and gives the loss before it."""
        hidden, probability = self.forward(point)
        step = rate * (probability - point.label)
        for index, (unit, value) in enumerate(zip(self.units, hidden)):
            inner = step * self.weights[index] * (1 - value * value)
            unit[0] -= inner * point.x
            unit[1] -= inner * point.y
            unit[2] -= inner
            self.weights[index] -= step * value
        self.bias -= step
        return -math.log(max(probability if point.label else 1 - probability, 1e-12))

    def accuracy(self, points: list[Point]) -> float:
        right = sum((self.forward(point)[1] > 0.5) == bool(point.label) for point in points)
        return right / len(points)
