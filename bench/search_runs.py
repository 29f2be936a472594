"""Runs searches with Muster's sampler and Optuna's, in the peers' environment.

search_runs.py losses SAMPLER FAMILY SEEDS TRIALS AT_ONCE   For each seed, the best after each trial
search_runs.py seconds SAMPLER TRIALS                       A suggestion after so many, by family
"""

from __future__ import annotations

import functools
import json
import math
import random
import statistics
import subprocess
import sys
import time
from typing import Any, Callable, Protocol

from measure import BUILD
from search_problems import Parameter, Problem, Setting, coco, table
from search_trainings import training

# Each makes the problem for a seed, from the tuning half or the other.
FAMILIES: dict[str, Callable[[int, bool], Problem]] = {
    "HPOLib": functools.partial(table, "HPOLib"),
    "HPOBench": functools.partial(table, "HPOBench"),
    "NAS-Bench-201": functools.partial(table, "NASBench201"),
    "bbob": functools.partial(coco, "bbob", [3, 5, 10]),
    "bbob-mixint": functools.partial(coco, "bbob-mixint", [5, 10]),
    "trainings": training,
}
TIMED_SUGGESTIONS = 9


class Sampler(Protocol):
    def ask(self) -> Setting: ...
    def tell(self, trial: int, loss: float | None) -> None: ...
    def close(self) -> None: ...


class Muster:
    driver = BUILD / "search_driver"

    def __init__(self, parameters: list[Parameter], seed: int, random_trials: int = 0) -> None:
        self.names = [parameter.name for parameter in parameters]
        self.seed, self.random_trials = seed, random_trials
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([self.driver], stdin=pipe, stdout=pipe, text=True)
        for each in parameters:
            if each.kind == "category":
                self.send("category", int(each.high) + 1)
            else:
                self.send("number", each.low, each.high, int(each.log), int(each.kind == "whole"))
            if each.when:
                self.send("when", self.names.index(each.when[0]), *each.when[1:])

    def send(self, *words: object) -> None:
        print(*words, file=self.process.stdin, flush=True)

    def ask(self) -> Setting:
        assert self.process.stdout
        self.send("draw" if self.random_trials > 0 else "suggest", self.seed)
        values = [float(word) for word in self.process.stdout.readline().split()]
        if not values:
            raise RuntimeError("the driver has ended")
        return {name: value for name, value in zip(self.names, values) if not math.isnan(value)}

    def tell(self, trial: int, loss: float | None) -> None:
        if loss is None:
            self.send("fail", trial)
        else:
            self.send("score", trial, loss)
            self.random_trials -= 1

    def close(self) -> None:
        self.process.communicate()


class Optuna:
    def __init__(
        self, sampler: str, parameters: list[Parameter], seed: int, random_trials: int = 0
    ) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        options = {"n_startup_trials": random_trials} if random_trials else {}
        self.study = optuna.create_study(
            sampler=getattr(optuna.samplers, sampler)(seed=seed, **options)
        )
        self.failed = optuna.trial.TrialState.FAIL
        self.parameters = parameters

    @staticmethod
    def suggest(trial: Any, of: Parameter) -> float:
        if of.kind == "category":
            return float(trial.suggest_categorical(of.name, range(int(of.high) + 1)))
        if of.kind == "whole":
            return float(trial.suggest_int(of.name, int(of.low), int(of.high), log=of.log))
        return float(trial.suggest_float(of.name, of.low, of.high, log=of.log))

    def ask(self) -> Setting:
        trial = self.study.ask()
        setting: Setting = {}
        for each in self.parameters:
            if not each.when or each.when[1] <= setting.get(each.when[0], math.nan) <= each.when[2]:
                setting[each.name] = self.suggest(trial, each)
        return setting

    def tell(self, trial: int, loss: float | None) -> None:
        self.study.tell(trial, loss, state=self.failed if loss is None else None)

    def close(self) -> None:
        pass


SAMPLERS: dict[str, Callable[..., Sampler]] = {
    "Muster": Muster,
    "TPESampler": functools.partial(Optuna, "TPESampler"),
    "GPSampler": functools.partial(Optuna, "GPSampler"),
}


def search(name: str, problem: Problem, seed: int, trials: int, at_once: int) -> list[float]:
    """After each trial, the true loss of the one that has looked best.

    Trials end in the order in which they began, and each end makes room for a new one.
    """
    sampler = SAMPLERS[name](problem.parameters, seed)
    luck = random.Random(seed)
    settings: list[Setting] = []
    best_seen = best_true = math.inf
    history = []
    for trial in range(trials):
        while len(settings) < min(trial + at_once, trials):
            settings.append(sampler.ask())
        noise, crashes = luck.gauss(0, problem.noise), luck.random() < problem.crashes
        true = problem.true_loss(settings[trial])
        if true is None or crashes:
            sampler.tell(trial, None)
        else:
            sampler.tell(trial, true + noise)
            best_seen, best_true = min((best_seen, best_true), (true + noise, true))
        history.append(best_true)
    sampler.close()
    return history


def seconds_to_suggest(name: str, problem: Problem, trials: int) -> float:
    """The median of some suggestions, after random trials of which so many have not failed."""
    sampler = SAMPLERS[name](problem.parameters, 0, random_trials=trials)
    seconds: list[float] = []
    scored = trial = 0
    while len(seconds) < TIMED_SUGGESTIONS:
        began = time.perf_counter()
        setting = sampler.ask()
        if scored >= trials:
            seconds.append(time.perf_counter() - began)
        loss = problem.true_loss(setting)
        sampler.tell(trial, loss)
        trial += 1
        scored += loss is not None
    sampler.close()
    return statistics.median(seconds)


def main(what: str, sampler: str, *arguments: str) -> object:
    if what == "seconds":
        problems = [make_problem(1, False) for make_problem in FAMILIES.values()]
        return [seconds_to_suggest(sampler, each, int(arguments[0])) for each in problems]
    make_problem = FAMILIES[arguments[0]]
    seeds, trials, at_once = map(int, arguments[1:])
    return [
        search(sampler, make_problem(seed, False), seed, trials, at_once) for seed in range(seeds)
    ]


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
