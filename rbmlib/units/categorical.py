"""Units that take one of several levels."""

from typing import Self

import numpy as np

from rbmlib._core.arguments import validate_integer
from rbmlib._core.arrays import Array, Data, compute_column_sums
from rbmlib._core.numerics import log_sum_exp, sample_uniform
from rbmlib.units.layer import Layer


class Categorical(Layer):
    """Softmax units, each stored as `levels` adjacent one-hot columns.

    Parameters
    ----------
    bias, learn_bias
        As for every `Layer`. A number counts columns, not units.
    levels : int, optional
        Columns to a unit. By default all the columns form one unit, such as a label.

    Examples
    --------
    >>> import rbmlib as rl
    >>> rl.Categorical(15, levels=5).n_states  # three ratings of one to five stars
    125
    """

    def __init__(self, bias: Data, levels: int | None = None, learn_bias: bool = True) -> None:
        super().__init__(bias, learn_bias)
        self.levels = validate_integer(self.size if levels is None else levels, "levels", minimum=2)
        if self.size % self.levels:
            raise ValueError(
                f"{self.size} columns do not divide into units of {levels} levels. "
                "Give the number of one-hot columns: units times levels."
            )

    def log_normalizer(self, field: Array) -> Array:
        """Return the sum over units of the log-sum-exp of their fields."""
        return log_sum_exp(self._group_by_level(field), axis=0).sum(axis=-1)

    def mean(self, field: Array) -> Array:
        """Return each unit's softmax."""
        odds = self._compute_odds(field)
        odds /= odds.sum(axis=0)
        return self._as_columns(odds)

    def sample(self, field: Array, rng: np.random.Generator) -> Array:
        """Select the first level whose cumulative odds exceed a uniform threshold."""
        odds = self._compute_odds(field)
        for level in range(1, self.levels):  # several times faster than cumsum on this axis
            odds[level] += odds[level - 1]
        is_below = odds[:-1] <= sample_uniform(odds[-1], rng) * odds[-1]
        columns = self._list_first_columns() + is_below.sum(0, np.min_scalar_type(self.levels))
        row_starts = np.arange(0, field.size, self.size).reshape(*field.shape[:-1], 1)
        one_hot = np.zeros(field.size, field.dtype)
        one_hot[row_starts + columns] = 1
        return one_hot.reshape(field.shape)

    def fitted(self, X: Array) -> Self:
        """Match each level's frequency, with one count shared among a unit's levels."""
        total, count = compute_column_sums(X)
        return self._replace_bias(np.log((total + 1 / self.levels) / (count + 1)))

    def unit_states(self) -> Array:
        """Return the one-hot rows."""
        return np.eye(self.levels, dtype=self.bias.dtype)

    def check_values(self, x: Array, missing: bool = False) -> None:
        """Raise ValueError if a unit's columns do not sum to one."""
        remedy = f"Encode each as {self.levels} one-hot columns with datasets.one_hot."
        totals = x.reshape(-1, self.levels) @ np.ones(self.levels, dtype=np.float32)
        if (np.abs(totals - 1) > 1e-3).any():
            raise ValueError(f"The columns of a Categorical unit must sum to 1. {remedy}")
        super().check_values(x, missing)
        if missing and np.isnan(x).sum() != np.isnan(totals).sum() * self.levels:
            raise ValueError(f"A missing Categorical unit needs NaN in every column. {remedy}")

    def compute_decay_gradient(self, weights: Array) -> Array:
        """Decay each weight towards its level's mean over the units, and not towards zero."""
        by_unit = weights.reshape(-1, self.levels, weights.shape[1])
        return (by_unit - by_unit.sum(axis=0) / (len(by_unit) + 1)).reshape(weights.shape)

    def _list_first_columns(self) -> Array:
        return np.arange(0, self.size, self.levels)

    def _group_by_level(self, x: Array) -> Array:
        """Copy to shape (levels, ..., units): NumPy reduces a short last axis slowly."""
        return np.moveaxis(
            x.reshape(*x.shape[:-1], self.size // self.levels, self.levels), -1, 0
        ).copy()

    def _as_columns(self, x: Array) -> Array:
        return np.stack(list(x), axis=-1).reshape(*x.shape[1:-1], self.size)

    def _compute_odds(self, field: Array) -> Array:
        odds = self._group_by_level(field)
        odds -= odds.max(axis=0)
        return np.exp(odds, out=odds)

    def __repr__(self) -> str:
        return f"Categorical({self.size}, levels={self.levels})"
