"""Train a backend, tune it if it is a peer, and score its checkpoints."""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from copy import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import rbmlib as rl
from benchmarks.quality import cases
from benchmarks.workers import call_in_subprocess

from .checkpoints import record_runs

AIS_STEPS = 1000
GRIDS = {
    "sklearn": {"learning_rate": [0.03, 0.1, 0.3, 1.0], "batch_size": [20, 100]},
    "rbms": {"learning_rate": [0.1, 0.3, 1.0], "batch_size": [50, 200], "k": [1, 10]},
}


class TunedPeer(NamedTuple):
    """A peer's best setting, and the training time of every other run that the search made."""

    setting: dict
    curve: np.ndarray
    search_seconds: float


def _score_checkpoint(case, checkpoint):
    warnings.simplefilter("ignore", RuntimeWarning)
    seconds, parameters = checkpoint
    with threadpool_limits(1):
        values = cases.compute_log_likelihoods(rl.BernoulliRBM(*parameters), case, AIS_STEPS)
    return seconds, values[::2].mean(), values[1::2].mean()


def measure_curves(backend, interpreter, case, checkpoint_times, settings):
    """Return one array per setting, whose rows are seconds, validation and test log-likelihood."""
    X = np.random.default_rng(0).permutation(case.X)
    runs = call_in_subprocess(
        interpreter, record_runs, backend, X, case.n_hidden, checkpoint_times, settings
    )
    with ProcessPoolExecutor() as pool:
        scores = [pool.map(partial(_score_checkpoint, replace(case, X=X)), run) for run in runs]
        return [np.array(list(run)).T for run in scores]


def tune_peer(peer, interpreter, case, seconds):
    """Return the peer's setting with the best validation score, as a `TunedPeer`.

    Every setting of the grid runs for `seconds / 10`. The best then runs for `seconds`, both as it
    is and with a third of its learning rate, since a longer run favours smaller steps.
    """
    grid, measure = GRIDS[peer], partial(measure_curves, peer, interpreter, case)
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    best = settings[np.argmax([curve[1].max() for curve in measure([seconds / 10], settings)])]
    search_seconds = len(settings) * seconds / 10 + seconds
    settings = [best, best | {"learning_rate": round(best["learning_rate"] / 3, 4)}]
    curves = measure(np.geomspace(seconds / 50, seconds, 10).tolist(), settings)
    best_index = np.argmax([curve[1].max() for curve in curves])
    return TunedPeer(settings[best_index], curves[best_index], search_seconds)


def measure_defaults(case, seeds):
    """Return the curve of rbmlib's defaults for each seed."""
    settings = [{"seed": seed} for seed in seeds]
    return measure_curves("rbmlib", sys.executable, case, [np.inf], settings)
