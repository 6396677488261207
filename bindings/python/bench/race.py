"""Models in Swathe and in Mesa, with the same rules, sizes and order of activation, on one thread.

    python bindings/python/bench/race.py            the times
    python bindings/python/bench/race.py --agree    compares the outcomes of small runs, and fails if they differ

Three follow the declarations of the large models in JuliaDynamics/ABMFrameworksComparison, and as there, a time takes
in making the model. An epidemic's is for 60 ticks, without making the agents and the edges.
"""

import statistics
import sys
import time
from functools import partial

import mesa_models
import numpy as np
import swathe_models

SMALL = {
    "wolves": (30, 90, 45),
    "flocking": (60.0, 40),
    "schelling": (25, 500),
    "SIR": (2000, 10_600),
    "SIR at once": (2000, 10_600),
}


def random_edges(seed, count, edges):
    rng = np.random.default_rng(seed)
    pairs = np.sort(rng.integers(count, size=(edges + edges // 10, 2)))
    pairs = np.stack(np.divmod(np.unique(pairs @ (count, 1)), count), axis=1)
    return rng.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:edges]


def prepare(side, name, seed, sizes=()):
    if not name.startswith("SIR"):
        return partial(getattr(side, name), seed, *sizes)
    count, edges = sizes or (100_000, 530_000)
    return partial(side.epidemic(seed, count, random_edges(seed, count, edges), name != "SIR"), 60)


def seconds(run):
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def race():
    print("model       compile, s   Mesa, ms  Swathe, ms   ratio")
    for name, sizes in SMALL.items():
        compiling = seconds(prepare(swathe_models, name, 0, sizes))
        rounds = [[seconds(prepare(side, name, seed)) for side in (mesa_models, swathe_models)] for seed in range(5)]
        slow, fast = (1e3 * statistics.median(times) for times in zip(*rounds, strict=True))
        print(f"{name:11} {compiling:10.1f} {slow:10.0f} {fast:11.1f} {slow / fast:7.0f}")


def agree():
    """Whether each mean is within four standard errors of Mesa's."""
    worst = 0.0
    for name, sizes in SMALL.items():
        theirs, own = (
            np.array([prepare(side, name, seed, sizes)() for seed in range(20)])
            for side in (mesa_models, swathe_models)
        )
        apart = abs(theirs.mean() - own.mean()) / np.sqrt((theirs.var(ddof=1) + own.var(ddof=1)) / 20)
        print(f"{name:11} Mesa {theirs.mean():9.1f}  Swathe {own.mean():9.1f}  {apart:.1f} errors apart")
        worst = np.maximum(worst, apart)
    return bool(worst < 4)


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--agree"]):
        sys.exit(__doc__)
    sys.exit(not agree() if sys.argv[1:] else race())
