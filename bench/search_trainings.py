"""Made-up trainings for the search benchmark: noisy, with conditions, divergence and failures.

Each takes `shift`, which gives a number from -1 to 1 for a name and so moves the optimum from seed
to seed.
"""

from __future__ import annotations

import functools
import random
from math import exp, log2, log10, sqrt, tanh
from typing import Callable

from search_problems import Parameter, Problem, Setting, half_of

Shift = Callable[[str], float]


def category(name: str, count: int) -> Parameter:
    return Parameter(name, 0, count - 1, "category")


def well(distance: float) -> float:
    """From 0 at the optimum up to a plateau at 1."""
    return distance**2 / (1 + distance**2)


def boosted_trees(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        if x["rounds"] * x["depth"] * (3 if x["booster"] == 1 else 1) > 9000:
            return None  # Out of time.
        fit = log10(x["rate"] * x["rounds"] * (1 - x.get("drop", 0))) - 1.3 - 0.4 * shift("fit")
        shape = (x["depth"] - 6 - 2 * shift("depth")) / 5
        return (
            [0.11, 0.1, 0.16][int(x["booster"])]
            + (0.3 if fit < 0 else 0.08) * well(fit)
            + 0.05 * sqrt(x["rate"])
            + 0.06 * well(shape)
            + 0.1 * (x.get("rows", 0.7) - 0.7 - 0.15 * shift("rows")) ** 2
            + 0.03 * well((log10(x["l2"]) - shift("l2")) / 2)
        )

    parameters = [
        category("booster", 3),
        Parameter("rate", 1e-3, 1, log=True),
        Parameter("rounds", 10, 2000, "whole", log=True),
        Parameter("depth", 1, 14, "whole"),
        Parameter("rows", 0.2, 1, when=("booster", 0, 1)),
        Parameter("drop", 0, 0.6, when=("booster", 1, 1)),
        Parameter("l2", 1e-4, 100, log=True),
    ]
    return Problem(parameters, loss, noise=0.003)


def optimisers(shift: Shift) -> Problem:
    def loss(x: Setting) -> float:
        step = log10(x["lr"] / (1 - x.get("momentum", 0))) - 0.3 * log10(x["batch"] / 64)
        excess = step - [-1, -3, -3.4][int(x["optimiser"])] - 0.6 * shift("lr")
        if excess > 0.7:
            return float(10 ** (2 + 3 * excess))  # Diverged.
        return (
            [0.3, 0.33, 0.38][int(x["optimiser"])]
            + 1.8 * well(excess / 2)
            + 0.2 * (x.get("momentum", 0.85) - 0.85) ** 2
            + 0.05 * well(log10(x.get("epsilon", 1e-8)) / 3 + 8 / 3)
            + 0.6 * (x["dropout"] - 0.25 - 0.15 * shift("dropout")) ** 2
            + 0.15 * well((log10(x["decay"]) + 3.5 - shift("decay")) / 2)
            + 0.01 * log2(x["batch"] / 8)
        )

    parameters = [
        category("optimiser", 3),
        Parameter("lr", 1e-6, 1, log=True),
        Parameter("momentum", 0, 0.99, when=("optimiser", 0, 0)),
        Parameter("epsilon", 1e-10, 1e-3, log=True, when=("optimiser", 1, 2)),
        Parameter("dropout", 0, 0.8),
        Parameter("decay", 1e-7, 0.1, log=True),
        Parameter("batch", 8, 512, "whole", log=True),
    ]
    return Problem(parameters, loss, noise=0.01)


def stacked_layers(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        excess = log10(x["lr"]) + 2.2 + 0.2 * x["layers"] - 0.5 * shift("lr")
        if excess > (0.6 if x["activation"] == 0 else 1.2):
            return None  # Not a number.
        widths = [log2(x[f"units{i}"]) for i in range(1, int(x["layers"]) + 1)]
        misfits = [(width - 8 + i - shift(f"units{i}")) / 3 for i, width in enumerate(widths)]
        return (
            [0.2, 0.23, 0.21, 0.3][int(x["activation"])]
            + 0.03 * abs(x["layers"] - 3)
            + 0.2 * sum(map(well, misfits)) / len(misfits)
            + 0.7 * well(excess / 1.5)
        )

    parameters = [
        Parameter("layers", 1, 4, "whole"),
        *(Parameter(f"units{i}", 8, 1024, "whole", True, ("layers", i, 4)) for i in range(1, 5)),
        category("activation", 4),
        Parameter("lr", 1e-5, 1, log=True),
    ]
    return Problem(parameters, loss, noise=0.01)


def memory_limit(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        memory = x["width"] * x["depth"] * x["batch"] / (3 if x["recompute"] else 1)
        if memory > 2 ** (17.5 + shift("memory")):
            return None
        best_lr = -3 + 0.5 * shift("lr") + 0.5 * log10(x["batch"] / 32 * 256 / x["width"])
        return float(
            2
            + 3 * (x["width"] ** 2 * x["depth"]) ** -0.12
            + 1.5 / x["batch"] ** 0.7
            + 1.5 * well((log10(x["lr"]) - best_lr) / 1.3)
            + (0.03 + 0.01 * abs(x["segments"] - 4) if x["recompute"] else 0)
        )

    parameters = [
        Parameter("width", 64, 4096, "whole", log=True),
        Parameter("depth", 2, 32, "whole"),
        Parameter("batch", 4, 256, "whole", log=True),
        Parameter("lr", 1e-5, 0.1, log=True),
        category("recompute", 2),
        Parameter("segments", 1, 8, "whole", when=("recompute", 1, 1)),
    ]
    return Problem(parameters, loss, noise=0.01)


def policy_gradient(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        restraint = x["clip"] if x["method"] == 0 else 0.1 / x["penalty"] ** 0.5
        update = log10(x["lr"] * x["epochs"] * restraint) + 3.3 - 0.5 * shift("update")
        if update > 1.5:
            return None
        horizon = log10(x["horizon"]) - 2 - 0.4 * shift("horizon")
        entropy = log10(x["entropy"]) + 2.5 - shift("entropy")
        reward = exp(-((update / (0.5 if update > 0 else 1.2)) ** 2) - (horizon / 1.2) ** 2)
        return -500 * reward * (1 - 0.4 * well(entropy / 1.5)) * (1 - 0.1 * x["method"])

    parameters = [
        category("method", 2),
        Parameter("clip", 0.05, 0.5, when=("method", 0, 0)),
        Parameter("penalty", 0.01, 10, log=True, when=("method", 1, 1)),
        Parameter("lr", 1e-6, 0.01, log=True),
        Parameter("epochs", 1, 30, "whole", log=True),
        Parameter("horizon", 5, 5000, log=True),
        Parameter("entropy", 1e-6, 0.3, log=True),
    ]
    return Problem(parameters, loss, noise=25, crashes=0.05)


def kernel_machine(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        cost = log10(x["cost"]) - shift("cost")
        width = log10(x.get("gamma", 1e-3)) + 3 - shift("gamma")
        if x["kernel"] != 1 and cost + width > 3.5:
            return None  # It does not converge.
        underfit = (1 - tanh(1.5 * (cost + min(width, 0) + 1))) / 2
        overfit = (1 + tanh(2 * (width - 1.5))) / 2 if x["kernel"] == 1 else 0
        floor = [0.06, 0.02, 0.03][int(x["kernel"])] + 0.008 * abs(x.get("degree", 3) - 3)
        return floor + 0.03 * well(width / 1.5) + 0.004 * abs(cost - 1) + max(underfit, overfit)

    parameters = [
        category("kernel", 3),
        Parameter("cost", 1e-4, 1e4, log=True),
        Parameter("gamma", 1e-7, 10, log=True, when=("kernel", 1, 2)),
        Parameter("degree", 2, 6, "whole", when=("kernel", 2, 2)),
    ]
    return Problem(parameters, loss, noise=0.002)


def fine_tuning(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        if x["method"] == 0 and x["batch"] * (2 if x["precision"] == 0 else 1) > 24:
            return None  # Out of memory.
        step = log10(x["lr"] * x.get("alpha", 16) / 16) - [-4.7, -3.6, -2.5][int(x["method"])]
        excess = step - 0.4 * shift("lr")
        if excess > (0.4 if x["precision"] == 1 else 1) + 3 * x["warmup"]:
            return 1e4 * exp(excess)
        return (
            [0.8, 0.82, 0.95][int(x["method"])]
            + 0.9 * well(excess / 1.2)
            + 0.1 * well((log2(x.get("rank", 16)) - 4 - shift("rank")) / 3)
            + 0.05 * well(log2(x.get("prefix", 30) / 30))
            + 0.08 * well((log2(x["batch"]) - 4.5) / 2)
            + 0.5 * (x["warmup"] - 0.06) ** 2
        )

    parameters = [
        category("method", 3),
        Parameter("rank", 1, 128, "whole", log=True, when=("method", 1, 1)),
        Parameter("alpha", 4, 128, log=True, when=("method", 1, 1)),
        Parameter("prefix", 5, 200, "whole", log=True, when=("method", 2, 2)),
        category("precision", 3),
        Parameter("lr", 1e-6, 0.03, log=True),
        Parameter("batch", 2, 128, "whole", log=True),
        Parameter("warmup", 0, 0.3),
    ]
    return Problem(parameters, loss, noise=0.008)


def few_that_matter(shift: Shift) -> Problem:
    def loss(x: Setting) -> float | None:
        offsets = [x[f"x{i}"] - 0.5 - 0.35 * shift(f"x{i}") for i in range(12)]
        if offsets[0] + offsets[1] > 0.35:
            return None
        augmenting = 0.4 * (x["strength"] - 0.6) ** 2 if x["augment"] else 0.08
        return augmenting + sum(0.55**i * well(3 * offset) for i, offset in enumerate(offsets))

    parameters = [
        *(Parameter(f"x{i}", 0, 1) for i in range(12)),
        category("augment", 2),
        Parameter("strength", 0, 1, when=("augment", 1, 1)),
    ]
    return Problem(parameters, loss, noise=0.03, crashes=0.1)


TRAININGS = [
    boosted_trees,
    optimisers,
    stacked_layers,
    memory_limit,
    policy_gradient,
    kernel_machine,
    fine_tuning,
    few_that_matter,
]


def training(seed: int, is_tuning: bool) -> Problem:
    makers: list[Callable[[Shift], Problem]] = half_of(TRAININGS, is_tuning)
    shift = functools.cache(lambda name: random.Random(f"{seed} {name}").uniform(-1, 1))
    return makers[seed % len(makers)](shift)
