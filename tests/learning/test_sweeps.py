"""A sweep trains its models in place, with the same results on any joblib backend."""

from contextlib import contextmanager, nullcontext

import distributed
import joblib
import numpy as np
import pytest

import rbmlib as rl
from tests.model_factories import assert_parameters_close

X = (np.random.default_rng(0).random((60, 12)) < 0.2).astype(float)


@contextmanager
def use_dask_cluster():
    cluster = distributed.LocalCluster(1, threads_per_worker=1, dashboard_address=None)
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        yield


def run_sweep(n_jobs):
    rbms = [rl.BernoulliRBM.from_data(X, 3, rng=seed) for seed in range(3)]
    options = {"epochs": 200, "validation": X[:9], "rng": 0, "progress": False}
    return rbms, rl.train_many(rbms, X[9:], rl.PCD(), n_jobs=n_jobs, **options)


@pytest.mark.parametrize("use_backend", [nullcontext, use_dask_cluster], ids=["loky", "dask"])
def test_results_do_not_depend_on_the_workers(use_backend):
    _, expected_histories = run_sweep(1)
    with use_backend():
        rbms, histories = run_sweep(2)
    for rbm, history, expected in zip(rbms, histories, expected_histories, strict=True):
        assert history.model is rbm and history.recipe == expected.recipe
        assert np.array_equal(rbm.landmarks, expected.model.landmarks)
        for run in (history, expected):
            rl.resume(run, X[9:], epochs=2, progress=False)
        assert_parameters_close(rbm.parameters, expected.model.parameters, 0)


def test_a_workers_warning_reaches_the_caller():
    def compute_wrong_direction(rbm, batch, rng):
        return {"visible_bias": np.ones(12)}

    rbms = [rl.BernoulliRBM.from_data(X, 3, rng=seed) for seed in range(2)]
    with pytest.warns(RuntimeWarning, match="independent units get") as caught:
        rl.train_many(
            rbms, X, compute_wrong_direction, rl.SGD(1), epochs=5, n_jobs=2, progress=False
        )
    assert len(caught) == 2


def test_workers_train_models_whose_arrays_joblib_memory_maps():
    data = np.tile(X, (6, 34))  # the data and the weights are each over joblib's 1 MB
    sweeps = [[rl.BernoulliRBM.from_data(data, 400, rng=0)] for _ in range(2)]
    for n_jobs, rbms in enumerate(sweeps, 1):
        rbms.append(rbms[0].copy())
        options = {"epochs": 1, "metrics": [], "n_jobs": n_jobs, "rng": 0, "progress": False}
        rl.train_many(rbms, data, rl.PCD(), rl.SGD(0.01), **options)
    for expected, rbm in zip(*sweeps, strict=True):
        assert_parameters_close(rbm.parameters, expected.parameters, 1e-10)
    assert not np.array_equal(*(rbm.weights for rbm in sweeps[1]))
