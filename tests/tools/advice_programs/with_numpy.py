"""Numerical programs. The first argument names one."""

import multiprocessing
import sys

import numpy as np
from pace import steps

chance = np.random.default_rng(0)


def products():
    a = chance.random((1500, 1500))
    for _ in steps():
        print((a @ a).trace(), flush=True)


def heat(size=1000):
    grid = chance.random((size, size))
    for _ in steps():
        grid[1:-1, 1:-1] = (grid[2:, 1:-1] + grid[:-2, 1:-1] + grid[1:-1, 2:] + grid[1:-1, :-2]) / 4
    print(grid.mean())


def forests():
    from sklearn.datasets import make_classification
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import cross_val_score

    x, y = make_classification(4000, 30)
    for _ in steps(16):
        print(cross_val_score(RandomForestClassifier(30), x, y, cv=3).mean(), flush=True)


def distances():
    points = chance.random((7000, 8))
    for _ in steps(14):
        squares = (points**2).sum(1)
        print((squares[:, None] + squares[None] - 2 * points @ points.T).argmax(), flush=True)


def bootstrap(seed=0):
    data = np.random.default_rng(seed).random(100_000)
    return np.std([np.median(chance.choice(data, len(data))) for _ in steps()])


def bootstrap_in_pool():
    with multiprocessing.Pool(8) as pool:
        print(pool.map(bootstrap, range(8)))


def kept_states():
    state, history = chance.random((300, 300)), []
    for _ in steps():
        state = np.linalg.qr(np.linalg.svd(state)[0] + 0.1)[0]
        history.append(state.copy())


def endless_line_search():
    a = chance.random((400, 400))
    for step in steps(8):
        print(step, np.linalg.eigvalsh(a + a.T)[-1], flush=True)
    loss, length = np.nan, 1.0
    while not loss < 1:
        length /= 2


if __name__ == "__main__":
    globals()[sys.argv[1]]()
