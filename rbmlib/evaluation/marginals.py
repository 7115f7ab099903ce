"""The unnormalised log-probability of a row's observed entries, with the rest summed out."""

import numpy as np
from scipy.special import softmax

from rbmlib._core.arrays import Array, Data, Parameters, iter_slices
from rbmlib._core.numerics import log_sum_exp
from rbmlib.models.model import Model
from rbmlib.models.rbm import RBM, require_rbm
from rbmlib.models.statistics import compute_weighted_sums, subtract_bias_offsets
from rbmlib.sampling.clamping import (
    group_enumerable_rows,
    iter_hidden_enumeration,
    iter_missing_enumeration,
    make_clamped_sampler,
    sum_enumeration,
)
from rbmlib.sampling.enumeration import enumerate_states
from rbmlib.sampling.gaussian_marginal import compute_gaussian_marginal, is_jointly_gaussian
from rbmlib.units.observations import compute_observed_features, observe_rows

QUICK_ENUMERATION_COST = 2**19  # hidden states times visible features
MAX_GRADIENT_STATES = 2**12  # hidden states in the exact gradient of incomplete rows
CHAIN_COUNT, CHAIN_STEPS = 16, 10  # for each row whose marginal is estimated


def estimate_log_marginals(rbm: RBM, X: Data) -> Array:
    """Return log p*(observed entries) for each row of `X`: minus the free energy, if none is NaN.

    Subtract log Z to get the log-likelihood. It is exact for a row whose hidden or missing units
    can be enumerated quickly. Otherwise it is the log of an unbiased importance-sampling estimate,
    so it errs low. Every call uses the same noise.

    Examples
    --------
    >>> import numpy as np, rbmlib as rl
    >>> rbm = rl.BernoulliRBM([[np.log(9)]])
    >>> np.exp(estimate_log_marginals(rbm, [[0], [1], [np.nan]])).round(9)
    array([ 2., 10., 12.])
    """
    return compute_log_marginals(rbm, X, QUICK_ENUMERATION_COST)[0]


def copy_for_incomplete_rows(rbm: RBM) -> RBM:
    """Return a float64 copy whose validation accepts NaN. Its fill values are placeholders."""
    copy = require_rbm(rbm).astype(np.float64)
    copy.fill_values = np.zeros(rbm.n_visible)
    return copy


def compute_log_marginals(rbm: RBM, X: Data, max_cost: float) -> tuple[Array, bool]:
    """Return log p* of each row, and whether all are exact. `max_cost` limits the enumeration."""
    exact_rbm, is_exact = copy_for_incomplete_rows(rbm), True

    def evaluate_rows(x: Array) -> Array:
        nonlocal is_exact
        rows = Model.validate_rows(exact_rbm, x).reshape(-1, rbm.n_visible)  # keeps NaN
        result = enumerate_log_marginals(exact_rbm, rows, max_cost)
        if (is_pending := np.isnan(result)).any():
            result[is_pending] = sample_log_marginals(rbm, rbm.cast_rows(rows[is_pending]))
            is_exact = False
        return result.reshape(x.shape[:-1])[()]

    return rbm.map_rows(evaluate_rows, X), is_exact


def enumerate_log_marginals(rbm: RBM, rows: Array, max_cost: float) -> Array:
    """Return the exact log p* of each row, or NaN where no enumeration is feasible."""
    if is_jointly_gaussian(rbm):
        marginal = compute_gaussian_marginal(rbm)
        table = observe_rows(marginal, np.vstack([marginal.origin, rows])).tabulate_log_likelihoods(
            marginal.bias[None]
        )
        return table[1:, 0] - table[0, 0] - rbm.free_energy(marginal.origin)
    result, is_incomplete = np.full(len(rows), np.nan), np.isnan(rows).any(axis=1)
    if not is_incomplete.all():
        result[~is_incomplete] = -rbm.free_energy(rows[~is_incomplete])
    if is_incomplete.any() and rbm.hidden.n_states <= max_cost // rbm.visible.n_features:
        result[is_incomplete] = sum_enumeration(iter_hidden_enumeration(rbm, rows[is_incomplete]))
        return result
    for indices, free in group_enumerable_rows(rbm, rows):
        group, state = rows[indices], free.get_states(np.arange(1))[0]
        log_total = sum_enumeration(iter_missing_enumeration(rbm, free, group))
        group[:, np.isnan(group[0])] = state
        observed_log_weight = rbm.visible.log_weight(group) - free.log_weight(state)
        result[indices] = observed_log_weight + log_total
    return result


def compute_marginal_statistics(rbm: RBM, rows: Array) -> Parameters:
    """Return the mean of -dE/dparameter over `rows`, and over h and the NaN entries given each."""
    if not np.isnan(rows).any():
        return rbm.statistics(rows)
    if not rbm.visible.is_discrete or rbm.hidden.n_states > MAX_GRADIENT_STATES:
        raise ValueError(
            f"With NaN in X, the exact gradient needs discrete layers and at most "
            f"{MAX_GRADIENT_STATES} hidden states; got {rbm}. Use JumpPCD."
        )
    h = enumerate_states(rbm.hidden)
    fields, observed = rbm.visible_field(h), compute_observed_features(rbm.visible, rows)
    table = observe_rows(rbm.visible, rows).tabulate_log_likelihoods(fields)
    posterior = softmax(table + rbm.hidden_log_weight(h), axis=1) / len(rows)
    is_missing = np.tile(np.isnan(rows), rbm.visible.features_per_column)
    # Each state's share of the rows, and of their expected features.
    shares = np.maximum(posterior.sum(axis=0), np.finfo(float).tiny)
    phi = posterior.T @ observed + (posterior.T @ is_missing) * rbm.visible.mean_features(fields)
    sums = compute_weighted_sums(rbm, phi / shares[:, None], rbm.hidden.features(h), shares)
    return subtract_bias_offsets(rbm, sums)


def sample_log_marginals(rbm: RBM, rows: Array) -> Array:
    """Estimate the sum over h of p*(h) p(observed | h) by importance sampling.

    A row's proposal q is the mean of p(h | v) over the ends v of its clamped chains. With nothing
    missing, q is the posterior and the estimate is exact.
    """
    rng, hidden, estimates = np.random.default_rng(0), rbm.hidden, []
    run_chains = make_clamped_sampler(rbm, CHAIN_STEPS, rng)
    for block in iter_slices(len(rows), CHAIN_COUNT * rbm.n_visible):
        target, chain = run_chains(rows[block].repeat(CHAIN_COUNT, axis=0), rng)
        *_, (v, _) = chain
        h = hidden.sample(field := rbm.hidden_field(v), rng)
        log_p = target.log_weight(h).reshape(-1, CHAIN_COUNT)
        log_q = [
            log_sum_exp(hidden.compute_log_conditionals(h[chains], field[chains]), axis=0)
            for chains in iter_slices(len(h), 1, CHAIN_COUNT)
        ]
        estimates.append(log_sum_exp(log_p - log_q))  # the two factors 1 / CHAIN_COUNT cancel
    return np.concatenate(estimates)
