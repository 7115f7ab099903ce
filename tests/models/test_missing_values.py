"""Missing entries as latent variables, against sums and integrals of the energy."""

import numpy as np
import pytest

import rbmlib as rl
from rbmlib.evaluation.marginals import (
    enumerate_log_marginals,
    estimate_log_marginals,
    sample_log_marginals,
)
from rbmlib.learning.rules.incomplete import MarginalGradient
from tests import model_factories as factories
from tests.model_factories import assert_mean, train_quietly


def hide_first_unit(rbm, X):
    rows = X.copy()
    rows[:, : rbm.visible.get_blocks()[0][0].unit_width] = np.nan
    return rows


def hide_entries(X, fraction, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < fraction, np.nan, X)


@pytest.fixture(params=factories.NAMES, scope="module")
def case(request):
    """A model, incomplete rows, and their log-probabilities by brute force."""
    rbm = factories.make_model(request.param)
    brute = factories.BruteForce(rbm)
    rows = hide_first_unit(rbm, brute.sample_visible(3, rng=0))
    is_observed = ~np.isnan(rows[0])
    matches = (rows[:, None, is_observed] == brute.v[:, is_observed]).all(axis=2)
    first_block = rbm.visible.get_blocks()[0][0]
    unit_volume = (
        factories.make_grid(type(first_block)(1))[1].sum()
        if first_block.n_states == np.inf
        else first_block.unit_states().shape[0]
    )
    observed_volumes = matches @ brute.dv / unit_volume
    return rbm, rows, np.log(matches @ brute.p_v / observed_volumes), brute


def test_incomplete_rows_get_their_marginal_likelihood(case):
    rbm, rows, expected, brute = case
    rows = np.vstack([rows, np.full(rbm.n_visible, np.nan), brute.sample_visible(1, rng=1)])
    expected = [*expected, 0, rl.log_likelihood(rbm, rows[-1])]
    np.testing.assert_allclose(rl.log_likelihood(rbm, rows), expected, atol=1e-7)
    if rbm.visible.is_discrete:  # enumerate the missing units instead
        by_missing_units = enumerate_log_marginals(rbm, rows, max_cost=0) - brute.log_z
        np.testing.assert_allclose(by_missing_units, expected, atol=1e-7)


def test_the_sampled_marginal_is_unbiased(case):
    rbm, rows, expected, brute = case
    estimates = sample_log_marginals(rbm, np.tile(rows, (100, 1))).reshape(100, -1)
    assert_mean(np.exp(estimates - brute.log_z - expected), 1)


def test_chains_give_the_gradient_of_the_marginal_likelihood(case):
    rbm, rows, _, brute = case
    rows = np.vstack([rows, np.full(rbm.n_visible, np.nan)])
    rows[0, : rbm.n_visible - rbm.visible.get_blocks()[-1][0].unit_width] = np.nan
    expected = factories.compute_finite_differences(
        lambda: rl.log_likelihood(rbm, rows).mean(), rbm.parameters
    )
    rng, rule, batch = np.random.default_rng(0), MarginalGradient(rl.PCD()), np.tile(rows, (25, 1))
    states = [{"h": rbm.sample_hidden(brute.sample_visible(150, rng), rng)} for _ in range(40)]
    updates = [rule.compute_directions(rbm, rl.Batch(batch), state, rng)[0] for state in states]
    for name, gradient in expected.items():
        assert_mean([update[name] for update in updates], gradient)


@pytest.mark.parametrize("name", factories.DISCRETE)
def test_the_exact_gradient_takes_incomplete_rows(name):
    rbm = factories.make_model(name)
    rows = rbm.sample(6, rng=0)
    rows[:4] = hide_first_unit(rbm, rows[:4])
    expected = factories.compute_finite_differences(
        lambda: rl.log_likelihood(rbm, rows).mean(), rbm.parameters
    )
    factories.assert_parameters_close(rl.exact_gradient(rbm, rows), expected)


def test_a_large_model_warns_and_repeats_its_estimate():
    rbm, rows = factories.make_binary_rbm(80, 40, scale=0.1), hide_entries(np.eye(80)[:3], 0.6)
    with pytest.warns(UserWarning, match="stochastic lower bound"):
        estimate = rl.log_likelihood(rbm, rows, log_z=0.0)
    np.testing.assert_array_equal(estimate, estimate_log_marginals(rbm, rows))


@pytest.mark.parametrize("family", [rl.BernoulliRBM, rl.GaussianRBM, rl.BetaRBM])
def test_the_flag_changes_nothing_for_complete_data(family):
    X = rl.datasets.bars_and_stripes(3)
    plain, flagged = (
        train_quietly(
            family.from_data(X, 3, rng=0, missing=missing), X, epochs=20, metrics=[]
        ).model
        for missing in (False, True)
    )
    factories.assert_parameters_close(flagged.parameters, plain.parameters, atol=0)


@pytest.mark.parametrize(
    "rule", [rl.JumpPCD(), rl.ParallelTempering(3), rl.ImportanceSampling()], ids=repr
)
def test_entries_that_are_missing_at_random_do_not_bias_the_fit(rule):
    """Column 1 is mostly missing where column 0 is high, so its observed mean is too low."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2)) + 3 * rng.integers(2, size=(1000, 1))
    rows = X.copy()
    rows[(X[:, 0] > 1.5) & (rng.random(1000) < 0.8), 1] = np.nan
    rbm = rl.GaussianRBM.from_data(rows, 1, rng=0, missing=True)
    train_quietly(
        rbm, rows, rule, rl.Adam(rl.LinearDecay(0.05)), epochs=50, centering=True, metrics=[]
    )
    assert np.nanmean(rows[:, 1]) < X[:, 1].mean() - 0.7
    np.testing.assert_allclose(rbm.sample(5000, rng=0).mean(axis=0), X.mean(axis=0), atol=0.25)


def test_a_model_predicts_as_its_rule_trained_it(tmp_path):
    rows = hide_entries(rl.datasets.bars_and_stripes(3), 0.3)
    rbm, is_missing = rl.BernoulliRBM.from_data(rows, 4, rng=0, missing=True), np.isnan(rows)
    for rule in (rl.MaskedCD(), rl.JumpPCD()):
        rl.save(train_quietly(rbm, rows, rule, rl.SGD(0.5), epochs=20).model, tmp_path / "rbm.npz")
        if isinstance(rule, rl.MaskedCD):
            expected = rbm.reconstruct(np.where(is_missing, rbm.fill_values, rows))
        else:
            expected = rl.impute(rl.RBM(rbm.visible, rbm.hidden, rbm.weights), rows)
        imputed = rl.impute(rl.load(tmp_path / "rbm.npz"), rows)
        np.testing.assert_allclose(imputed[is_missing], expected[is_missing], rtol=1e-5)


def test_the_prior_gives_a_rarely_observed_column_half_a_count():
    rows = np.column_stack([np.arange(200) % 2, [1, 1] + [np.nan] * 198])
    rbm = rl.BernoulliRBM.from_data(rows, 2, rng=0, missing=True)
    half_counts = rl.Prior(rl.SGD(1)).init_state(rbm, rl.Batch(rows))["half_counts"]
    # This gradient cancels the likelihood's at p = (2 + 0.5) / (2 + 1).
    assert half_counts[1] == pytest.approx(-2 * (1 - 2.5 / 3) / 200)


def test_a_sampled_marginal_does_not_depend_on_whether_the_landmarks_were_read():
    X = np.random.default_rng(0).random((50, 80)) < 0.5
    rbm = train_quietly(rl.BernoulliRBM.from_data(X, 30, rng=0), X, epochs=1).model
    rows, copy = hide_entries(X[:3], 0.6), rbm.copy()
    assert copy.landmarks is not None
    np.testing.assert_equal(estimate_log_marginals(rbm, rows), estimate_log_marginals(copy, rows))
