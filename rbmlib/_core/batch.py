"""Rows of data together with their labels and weights."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rbmlib._core.arrays import Array, Data, as_numbers, as_parameter, gather_rows, select_subsample

CONTEXT_ROW_COUNT = 100


@dataclass(slots=True, eq=False)
class Batch:
    """A minibatch or a whole dataset. `model.make_batch(X, labels)` builds and validates one.

    Parameters
    ----------
    inputs : array of shape (n_rows, n_visible)
        In a minibatch it is dense and has the model's dtype.
    labels : int array of shape (n_rows,), optional
        Each row's index in `model.classes`.
    sample_weight : array of shape (n_rows,), optional
        `train` draws rows in proportion to it, so the minibatches of a rule have none.
    load_context : callable, optional
        `train` sets it on a small minibatch, for `get_context`.
    """

    inputs: Data
    labels: Array | None = None
    sample_weight: Array | None = None
    load_context: Callable[[], Batch] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return self.inputs.shape[0]

    def count_effective_rows(self) -> float:
        """Return the number of equally weighted rows whose mean would have the same variance."""
        weights = self.sample_weight
        return len(self) if weights is None else float(weights.sum() ** 2 / (weights @ weights))

    def select_rows(self, indices: Array | slice) -> Batch:
        """Return the rows at `indices` as a dense batch without weights."""
        labels = None if self.labels is None else self.labels[indices]
        return Batch(gather_rows(self.inputs, indices), labels)

    def shuffle_indices(self, rng: np.random.Generator) -> Array:
        """Return one epoch's row indices: a permutation, or a shuffled weighted resample."""
        if self.sample_weight is None:
            return rng.permutation(len(self))
        return rng.permutation(resample_systematically(self.sample_weight, len(self), rng.random()))

    def select_subsample(self, max_rows: int | None = None) -> Array:
        """Return the indices of a fixed, representative subset of at most `max_rows` rows."""
        indices = select_subsample(self.inputs.shape, max_rows)
        if self.sample_weight is None:
            return indices
        return resample_systematically(self.sample_weight, len(self), 0.5)[indices]

    def subsample(self, max_rows: int | None = None) -> Batch:
        """Return the rows of `select_subsample`."""
        return self.select_rows(self.select_subsample(max_rows))

    def get_context(self) -> Batch:
        """Return this batch or, if `train` made it and it is small, the 100 latest rows.

        A rule that needs a broad sample of the data calls this, and so stores no row in its state.
        """
        return self if self.load_context is None else self.load_context()

    def map_inputs(self, transform: Callable[[Batch], Array]) -> Batch:
        """Return an unlabelled batch of `transform(self)`, whose context is transformed too."""
        if self.load_context is None:
            return Batch(transform(self))
        return Batch(transform(self), load_context=lambda: Batch(transform(self.get_context())))


def resample_systematically(weights: Array, count: int, offset: float) -> Array:
    """Return `count` indices, each repeated in proportion to its weight, to within one."""
    cumulative = np.cumsum(weights)
    quantiles = (np.arange(count) + offset) / count
    return (cumulative[:-1] / cumulative[-1]).searchsorted(quantiles, side="right")


def validate_sample_weight(sample_weight: Data, row_count: int) -> Array | None:
    """Return None, or `sample_weight` as `row_count` non-negative float64 weights."""
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, "sample_weight")
    if weights.shape != (row_count,):
        raise ValueError(f"sample_weight must have shape ({row_count},); got {weights.shape}.")
    weights = as_parameter(weights, "sample_weight", 1, np.float64)
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError(
            "sample_weight must be non-negative and not all zero; got values from "
            f"{weights.min():g} to {weights.max():g}."
        )
    return weights
