"""The public problems of the search benchmark, and the form that all problems have.

Each family is split in two. The sampler was developed on the tuning half, and figures come from the
other. Packages are imported where they are used, since only the peers' environment has them.
"""

from __future__ import annotations

import functools
import itertools
import statistics
from dataclasses import dataclass
from typing import Any, Callable, Optional

Setting = dict[str, float]  # Without the parameters whose conditions do not hold.
Loss = Callable[[Setting], Optional[float]]  # None if the run fails.


@dataclass(frozen=True)
class Parameter:
    name: str
    low: float
    high: float
    kind: str = "real"  # Or "whole", or "category", whose values are 0 to `high`.
    log: bool = False
    when: tuple[str, float, float] | None = None  # An earlier parameter, and a range of it.


@dataclass(frozen=True)
class Problem:
    parameters: list[Parameter]
    true_loss: Loss
    noise: float = 0  # The standard deviation of what a run adds to the true loss.
    crashes: float = 0  # The share of runs that fail whatever their setting.


def half_of(items: list[Any], is_tuning: bool) -> list[Any]:
    return items[1::2] if is_tuning else items[::2]


@functools.lru_cache(maxsize=8)
def load_table(suite: str, dataset: str) -> Problem:
    import hpo_benchmarks

    benchmark = getattr(hpo_benchmarks, suite)(dataset)
    ((metric, direction),) = benchmark.directions.items()
    sign = 1 if direction == "minimize" else -1
    # Calling the benchmark would give one of a row's seeds at random, rather than their mean.
    losses = {key: sign * statistics.fmean(row[metric]) for key, row in benchmark._dataset.items()}
    parameters = [
        Parameter(name, 0, len(values) - 1, "category" if isinstance(values[0], str) else "whole")
        for name, values in benchmark.search_space.items()
    ]
    return Problem(parameters, lambda x: losses["".join(str(int(x[p.name])) for p in parameters)])


def table(suite: str, seed: int, is_tuning: bool) -> Problem:
    import hpo_benchmarks

    datasets = half_of(getattr(hpo_benchmarks, suite).available_dataset_names, is_tuning)
    return load_table(suite, datasets[seed % len(datasets)])


def coco(suite: str, sizes: list[int], seed: int, is_tuning: bool) -> Problem:
    import cocoex

    # Any twelve seeds in a row take each function once, and spread over the sizes.
    functions = half_of(list(range(1, 25)), is_tuning)
    turn, place = divmod(seed, len(functions))
    size = sizes[(place + turn) % len(sizes)]
    options = f"dimensions: {size} function_indices: {functions[place]}"
    function = cocoex.Suite(suite, f"instances: {turn + 1}", options).get_problem(0)
    kinds = itertools.chain(["whole"] * function.number_of_integer_variables, ["real"] * size)
    parameters = [
        Parameter(f"x{i}", float(low), float(high), kind)
        for i, (low, high, kind) in enumerate(
            zip(function.lower_bounds, function.upper_bounds, kinds)
        )
    ]
    return Problem(parameters, lambda x: float(function([x[p.name] for p in parameters])))
