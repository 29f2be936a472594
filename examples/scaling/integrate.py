"""Works out pi as an integral, on several processes, and says how long that took."""

import argparse
import multiprocessing
import time


def partial_sum(first: int, stride: int, points: int) -> float:
    return sum(4 / (1 + ((i + 0.5) / points) ** 2) for i in range(first, points, stride)) / points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, required=True)
    parser.add_argument("--points", type=int, required=True)
    options = parser.parse_args()

    began = time.perf_counter()
    with multiprocessing.Pool(options.workers) as pool:
        started = time.perf_counter()
        shares = [(first, options.workers, options.points) for first in range(options.workers)]
        pi = sum(pool.starmap(partial_sum, shares))
        finished = time.perf_counter()
    print(f"pi: {pi:.9f}\nstart: {started - began:.4f} s\nsolve: {finished - started:.4f} s")


if __name__ == "__main__":
    main()
