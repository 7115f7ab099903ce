"""The averages of -dE/dparameter whose difference is an RBM's gradient."""

from typing import NamedTuple

import numpy as np

from rbmlib._core.arrays import Array, Parameters
from rbmlib.sampling.protocol import RBMProtocol


class Statistics(NamedTuple):
    """The mean of -dE/dparameter over rows with visible features `phi` and hidden features `psi`.

    Subtracting one from another gives the difference by parameter name. The rows are kept until
    then, so that one matrix product serves both means.
    """

    rbm: RBMProtocol
    phi: Array
    psi: Array
    phi_is_mean: bool = False  # whether v is averaged given h, and not a sample
    row_weights: Array | None = None  # equal by default

    def __sub__(self, other: Statistics) -> Parameters:
        n = len(self.phi)
        phi, psi = np.concatenate([self.phi, other.phi]), np.concatenate([self.psi, other.psi])
        signed_weights = np.empty(len(phi), phi.dtype)
        signed_weights[:n] = 1 / n if self.row_weights is None else self.row_weights
        signed_weights[n:] = (
            -1 / len(other.phi) if other.row_weights is None else -other.row_weights
        )
        return compute_weighted_sums(
            self.rbm, phi, psi, signed_weights, self.phi_is_mean - other.phi_is_mean
        )


def compute_expected_statistics(rbm: RBMProtocol, v: Array, field: Array) -> Statistics:
    """Return the statistics of the rows `v`, averaged over h given their hidden `field`."""
    return Statistics(rbm, rbm.visible.features(v), rbm.hidden.mean_features(field))


def compute_sampled_statistics(rbm: RBMProtocol, v: Array, h: Array) -> Statistics:
    """Return the statistics of the pairs of rows `v` and `h`."""
    return Statistics(rbm, rbm.visible.features(v), rbm.hidden.features(h))


def compute_hidden_statistics(
    rbm: RBMProtocol, h: Array, row_weights: Array | None = None
) -> Statistics:
    """Return the statistics of the hidden states `h`, averaged over v given each."""
    phi = rbm.visible.mean_features(rbm.visible_field(h))
    return Statistics(rbm, phi, rbm.hidden.features(h), True, row_weights)


def compute_weighted_sums(
    rbm: RBMProtocol, phi: Array, psi: Array, row_weights: Array, mean_weight: float = 0.0
) -> Parameters:
    """Return the weighted sum of -dE/dparameter, without each layer's constant `bias_offset`.

    `mean_weight` is the total weight of the rows whose `phi` is a mean.
    """
    phi, psi = phi.swapaxes(0, -2), psi.swapaxes(0, -2)  # the members of an RBMEnsemble go first
    sums = {"weights": phi.mT @ (row_weights[:, None] * psi)}
    if rbm.visible.learn_bias:
        sums["visible_bias"] = row_weights @ phi
    if rbm.hidden.learn_bias:
        sums["hidden_bias"] = row_weights @ psi
    for name, (layer, columns) in rbm.visible.learned_sigmas.items():
        coupling = np.vecdot(rbm.weights[columns], sums["weights"][columns])
        visible_term = layer.compute_sigma_statistic(phi[:, columns], row_weights, mean_weight)
        sums[name] = visible_term + layer.compute_coupling_derivative(coupling)
    for name, (layer, columns) in rbm.visible.learned_factors.items():
        coupling = sums["weights"][columns] @ rbm.weights[columns].T
        sums[name] = layer.compute_factor_statistic(
            phi[:, columns], row_weights, mean_weight, coupling
        )
    return sums


def subtract_bias_offsets(rbm: RBMProtocol, means: Parameters) -> Parameters:
    """Correct a weighted mean by the constants that cancel in any difference."""
    offsets = {"visible_bias": rbm.visible.bias_offset, "hidden_bias": rbm.hidden.bias_offset}
    return {name: mean - offsets.get(name, 0) for name, mean in means.items()}
