"""Units that are 0 or 1."""

from typing import ClassVar, Self

import numpy as np

from rbmlib._core.arrays import Array, compute_column_sums
from rbmlib._core.numerics import sample_bernoulli, sigmoid, sum_softplus
from rbmlib.units.layer import Layer


class Bernoulli(Layer):
    """Binary units: each is 1 with probability sigmoid(field).

    Examples
    --------
    >>> import numpy as np, rbmlib as rl
    >>> rl.Bernoulli(2).mean(np.log([1.0, 3.0]))
    array([0.5 , 0.75])
    """

    activation: ClassVar[str | None] = "sigmoid"

    def log_normalizer(self, field: Array) -> Array:
        """Return the sum over units of log(1 + exp(field))."""
        return sum_softplus(field)

    def mean(self, field: Array) -> Array:
        """Return the probability that each unit is on."""
        return sigmoid(field)

    def sample(self, field: Array, rng: np.random.Generator) -> Array:
        """Turn each unit on with its own probability."""
        return sample_bernoulli(sigmoid(field), rng)

    def fitted(self, X: Array) -> Self:
        """Match each column's log-odds, with half a count added to both states."""
        on, count = compute_column_sums(X)
        return self._replace_bias(np.log((on + 0.5) / (count - on + 0.5)))

    def unit_states(self) -> Array:
        """Return 0 and 1."""
        return np.array([[0], [1]], dtype=self.bias.dtype)
