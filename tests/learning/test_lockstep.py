"""Small RBMs that `train_many` updates together end as `train` leaves each of them."""

import pickle
import signal

import numpy as np
import pytest

import rbmlib as rl
from rbmlib.models.ensemble import RBMEnsemble
from tests.model_factories import assert_parameters_close

X = (np.random.default_rng(0).random((23, 7)) < 0.3).astype(float)
RULES = [rl.PCD(), rl.PCD(2, chains=3), rl.CD(2)] + [
    rl.CD(1, estimator) for estimator in ("monte-carlo", "bengio", "mean-field")
]
OPTIMIZERS = [rl.SGD(0.1), rl.SGD(rl.LinearDecay(0.1), 0.5, 0.01), rl.Adam(0.01), rl.Adam(0.01, 0)]


@pytest.fixture
def ensemble_sizes(monkeypatch):
    """The number of members of each ensemble that has been built."""
    sizes, initialize = [], RBMEnsemble.__init__

    def record_size(self, members):
        sizes.append(len(members))
        initialize(self, members)

    monkeypatch.setattr(RBMEnsemble, "__init__", record_size)
    return sizes


def create_rbms(data=X, count=3, **options):
    return [rl.RBM.from_data(data, 4, seed, **options) for seed in range(count)]


def assert_sweep_equals_single_runs(rbms, data, *settings, **options):
    options |= {"progress": False}
    expected_runs = [
        rl.train(rbm.copy(), data, *settings, rng=rng, **options)
        for rbm, rng in zip(rbms, np.random.default_rng(5).spawn(len(rbms)), strict=True)
    ]
    runs = rl.train_many(rbms, data, *settings, rng=5, **options)
    resumed = {key: options[key] for key in options.keys() & {"sample_weight", "progress"}}
    for rbm, run, expected in zip(rbms, runs, expected_runs, strict=True):
        assert run.model is rbm and run.stopped is None
        for history in (run, expected):
            rl.resume(history, data, 2, **resumed)
        assert_parameters_close(rbm.parameters, expected.model.parameters, 1e-9)
        assert np.array_equal(run.state.recent_indices, expected.state.recent_indices)
        for name in expected.keys() - {"seconds"}:
            np.testing.assert_allclose(run[name], expected[name], rtol=1e-9)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(24))
def test_an_ensemble_equals_single_runs_for_any_settings(seed, ensemble_sizes):
    rng = np.random.default_rng(seed)
    visible, hidden = rng.choice([rl.Bernoulli, rl.Spin], 2)
    data = X if visible is rl.Bernoulli else 2 * X - 1
    rbms = create_rbms(data, visible=visible, hidden=hidden, biases=rng.random() < 0.7)
    options = {
        "batch_size": int(rng.choice([1, 4, 10, 23])),
        "epochs": int(rng.integers(1, 8)),
        "record_every": int(rng.integers(1, 4)),
        "validation": data[:5],
    }
    assert_sweep_equals_single_runs(rbms, data, RULES[seed % 6], OPTIMIZERS[seed // 6], **options)
    assert ensemble_sizes == [3]


def test_an_ensemble_too_large_for_float_draws_still_equals_single_runs(ensemble_sizes):
    data = np.tile(X, (3, 9))
    assert_sweep_equals_single_runs(create_rbms(data, 7), data, rl.PCD(), rl.SGD(0.1), epochs=3)
    assert ensemble_sizes == [3, 3]


def test_models_of_different_shapes_keep_their_order(ensemble_sizes):
    rbms = [rl.BernoulliRBM.from_data(X, size, 0) for size in (2, 2, 3, 4, 4, 4)]
    assert_sweep_equals_single_runs(rbms, X, rl.CD(), rl.SGD(0.1), epochs=3)
    assert ensemble_sizes == [2, 3]


@pytest.mark.parametrize(
    "options",
    [
        {"rule": rl.JumpPCD()},
        {"rule": rl.CD(1, "per-unit")},
        {"centering": True},
        {"penalties": [rl.Sparsity(0.1)]},
        {"sample_weight": np.arange(23)},
        {"callbacks": [lambda model, history: None]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_other_settings_train_one_model_at_a_time(options, ensemble_sizes):
    options = {"rule": rl.PCD(), "optimizer": rl.SGD(0.1), "epochs": 3} | options
    assert_sweep_equals_single_runs(create_rbms(), X, **options)
    assert ensemble_sizes == []


def test_an_interrupted_ensemble_resumes_to_the_same_result(ensemble_sizes):
    interrupt_points = []

    def compute_rate(done):
        if interrupt_points and done > interrupt_points[0]:
            interrupt_points.clear()
            signal.raise_signal(signal.SIGINT)
        return 0.1

    settings = X, rl.PCD(), rl.SGD(compute_rate, 0.5)
    options = {"batch_size": 5, "epochs": 6, "rng": 0, "progress": False}
    expected_runs = rl.train_many(create_rbms(), *settings, **options)
    interrupt_points.append(0.41)
    with pytest.warns(UserWarning, match="interrupted after 14 of 30 updates"):
        runs = rl.train_many(create_rbms(), *settings, **options)
    for run, expected in zip(runs, expected_runs, strict=True):
        assert run.stopped == "interrupt" and list(run["epoch"]) == [1, 2]
        rl.resume(run, X, progress=False)
        assert_parameters_close(run.model.parameters, expected.model.parameters, 1e-9)
    assert ensemble_sizes == [3, 3]


def test_a_member_that_diverges_raises_with_its_own_history(ensemble_sizes):
    rbms, optimizer = create_rbms(), rl.SGD(lambda done: 0.1 if done < 0.5 else np.inf)
    with pytest.raises(rl.Diverged) as caught:
        rl.train_many(rbms, X, rl.CD(), optimizer, epochs=6, rng=0, progress=False)
    history = caught.value.history
    assert history.model is rbms[0] and list(history["epoch"]) == [1, 2, 3]
    assert all(np.isfinite(rbm.weights).all() for rbm in rbms) and ensemble_sizes == [3]


def test_a_members_history_holds_nothing_of_the_others():
    def measure_pickle(count):
        options = {"epochs": 3, "rng": 0, "progress": False}
        run = rl.train_many(create_rbms(count=count), X, rl.PCD(), rl.Adam(), **options)[0]
        assert run.state.rule["h"].base is None
        return len(pickle.dumps(run))

    assert measure_pickle(30) < 1.05 * measure_pickle(1)
