"""The regularisation that comes with an RBM's default optimiser."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rbmlib._core.arguments import validate_number
from rbmlib._core.arrays import Array, Parameters, compute_column_sums
from rbmlib._core.batch import Batch
from rbmlib._core.numerics import add_directions
from rbmlib.learning.optimizers.optimizer import StepContext
from rbmlib.learning.optimizers.transform import Transform
from rbmlib.learning.settings import State, setting
from rbmlib.models.rbm import RBM, require_rbm
from rbmlib.preprocessing.columns import summarize_columns
from rbmlib.units.pairs import compute_variance_amplification, has_gaussian_tails

LINEARIZING_STRENGTH = 0.02


@dataclass(frozen=True)
class Prior(Transform):
    """Add the gradient of a log-prior to an RBM's directions. It is worth a few pseudo-rows.

    A value that a column never takes keeps about half a count. Sigma gets one residual as large
    as its column's deviation, so it cannot reach zero. A parameter with no direction is unchanged.
    Rectified hidden units opposite Gaussian ones get a higher bias as their weights near the limit.

    Parameters
    ----------
    inner : optimiser
    decay : float
        The strength of weight decay, with the weights measured in their natural size.
    """

    decay: float = setting(validate_number, 0.0)

    def init_state(self, model: Any, data: Batch) -> State:
        """Compare the rows with the independent units fitted to them, which hold half counts."""
        state, rows = super().init_state(model, data), data.subsample().inputs
        base = require_rbm(model).visible.astype(np.float64).fitted(rows)
        total, count = compute_column_sums(rows)
        half_counts = ((count * base.mean(base.bias) - total) / len(rows)).astype(model.dtype)
        for block, columns in base.get_blocks():
            half_counts[columns] *= block.domain[0] > -np.inf  # a Gaussian mean needs none
        residuals, row_fraction = {}, max(1 / len(data), 1e-4)
        for name, (layer, columns) in base.learned_sigmas.items():
            is_constant = summarize_columns(rows[:, columns]).is_constant
            weight = np.where(is_constant, 1, row_fraction)
            residuals[name] = (weight**0.5 * layer.sigma).astype(model.dtype)
        return state | {
            "half_counts": half_counts,
            "residuals": residuals,
            "row_fraction": row_fraction,
        }

    def compute_log_prior_gradient(self, rbm: RBM, state: State) -> Parameters:
        """Return the gradient of the log-prior, by parameter name."""
        gradient = {"visible_bias": state["half_counts"]}
        for name, (layer, _) in rbm.visible.learned_sigmas.items():
            gradient[name] = (state["residuals"][name] / layer.sigma) ** 2 / layer.sigma
        for name, (layer, _) in rbm.visible.learned_factors.items():
            gradient[name] = layer.compute_factor_prior_gradient(state["row_fraction"])
        if has_gaussian_tails(rbm.visible, rbm.hidden):
            gradient["hidden_bias"] = compute_linearizing_direction(rbm)
        return add_directions(gradient, self.compute_decay_directions(rbm) if self.decay else {})

    def compute_decay_directions(self, rbm: RBM) -> Parameters:
        """Return the gradient of the weights' log-prior, whose width depends on each sigma."""
        strength = self.decay / rbm.visible.get_coupling_scale(rbm.hidden) ** 2
        by_weights = rbm.visible.compute_decay_gradient(rbm.weights) * -strength
        return {"weights": by_weights} | {
            name: -np.vecdot(by_weights[columns], rbm.weights[columns]) / layer.sigma
            for name, (layer, columns) in rbm.visible.learned_sigmas.items()
        }

    def compute_steps(
        self, directions: Parameters, state: State, context: StepContext
    ) -> tuple[Parameters, State]:
        """Return the steps of `inner` for the directions plus the log-prior's gradient."""
        prior = self.compute_log_prior_gradient(context.model, state)
        total = {name: g + prior[name] if name in prior else g for name, g in directions.items()}
        return self.compute_inner_steps(total, state, context)


def compute_linearizing_direction(rbm: RBM) -> Array:
    """Raise the bias of each rectified hidden unit whose weights near their limit.

    On skewed columns the likelihood favours a unit that is mostly near zero. Such a unit varies
    less, so it needs weights beyond those that keep Z finite. Held at that limit, they leave the
    correlations far too weak. A higher bias makes the unit more nearly linear, until weights within
    the limit match the correlations. The method is ours.
    """
    direction = compute_variance_amplification(rbm.visible, rbm.hidden, rbm.weights)
    for block, columns in rbm.hidden.get_blocks():
        direction[columns] *= LINEARIZING_STRENGTH * (block.domain[0] == 0)
    return direction.astype(rbm.dtype)
