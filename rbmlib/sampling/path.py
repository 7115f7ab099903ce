"""Paths of distributions from independent units to an RBM."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rbmlib._core.arrays import Array
from rbmlib.sampling.protocol import RBMProtocol
from rbmlib.units import Layer


@dataclass
class Path:
    """The RBMs between independent visible units `base` (beta = 0) and `rbm` (beta = 1).

    Annealed importance sampling moves along it; parallel tempering keeps chains at points on it.
    Methods take the hidden field of `v`, because one matrix product serves them all.
    """

    rbm: RBMProtocol
    base: Layer

    def log_ratio(self, v: Array, field: Array, old: Any, new: Any) -> Array:
        """Return the log of the unnormalised marginal of `v` at beta = `new` over that at `old`."""
        hidden = self.rbm.hidden
        visible_term = (new - old) * (self.rbm.visible.log_weight(v) - self.base.log_weight(v))
        before = hidden.log_normalizer(as_column(old) * field)
        after = hidden.log_normalizer(as_column(new) * field)
        return visible_term + (after - before)

    def step(
        self, field: Array, beta: Any, rng: np.random.Generator, base_field: Any = None
    ) -> Array:
        """Take one Gibbs step that leaves the distribution at `beta` unchanged."""
        rbm, base, beta = self.rbm, self.base, as_column(beta)
        base_field = base.bias if base_field is None else base_field
        h = rbm.hidden.sample(beta * field, rng)
        return rbm.visible.sample_tempered(rbm.visible_field(h), base, base_field, beta, rng)

    def advance(
        self, v: Array, old: float, new: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Move from beta = `old` to `new`: return the log-ratio at `v`, and the next state."""
        field = self.rbm.hidden_field(v)
        return self.log_ratio(v, field, old, new), self.step(field, new, rng)

    @property
    def base_log_partition(self) -> float:
        """log Z at beta = 0, where all units are independent."""
        base, hidden = self.base.astype(np.float64), self.rbm.hidden.astype(np.float64)
        return float(base.log_normalizer(base.bias) + hidden.log_normalizer(0 * hidden.bias))


class MixturePath(Path):
    """A path that starts from a mixture: `base` with each of the `fields` instead of its bias.

    Each chain also holds the index of its component, which it draws again at every step. It
    stays near that component's cluster until the model takes over, so that no cluster is lost.
    """

    def __init__(self, rbm: RBMProtocol, base: Layer, fields: Array, shares: Array) -> None:
        super().__init__(rbm, base)
        self.fields, self.shifts = fields, fields - base.bias
        self.shares, self.log_shares = shares, np.log(shares).astype(rbm.weights.dtype)[:, None]
        base_float64 = base.astype(np.float64)
        offsets = base_float64.log_normalizer(base_float64.bias) - base_float64.log_normalizer(
            fields.astype(float)
        )
        self.offsets = offsets.astype(rbm.weights.dtype)[:, None]

    def advance(
        self, v: Array, old: float, new: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        field = self.rbm.hidden_field(v)
        log_ratios = self.shifts @ self.base.features(v).T + self.offsets  # log(component / base)
        change, components = _resample_components(
            self.log_shares, log_ratios, 1 - old, 1 - new, rng
        )
        log_ratio = self.log_ratio(v, field, old, new) + change
        return log_ratio, self.step(field, new, rng, self.fields[components])

    def sample_base(self, n: int, rng: np.random.Generator) -> Array:
        """Draw from the mixture, giving each component as nearly as possible its share of rows."""
        quantiles = rng.permutation(np.arange(n) + rng.random()) / n
        return self.base.sample(
            self.fields[np.searchsorted(self.shares[:-1].cumsum(), quantiles)], rng
        )


def _resample_components(
    log_shares: Array, log_ratios: Array, old: float, new: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Raise the components to a new power: return the change in their log-sum, and draw one."""
    terms = np.array([[[old]], [[new]]], log_ratios.dtype) * log_ratios + log_shares
    maximum = terms.max(axis=1, keepdims=True)
    cumulative = np.exp(terms - maximum).cumsum(axis=1)
    before, after = np.log(cumulative[:, -1]) + maximum[:, 0]
    return after - before, (cumulative[1] > rng.random(len(after)) * cumulative[1, -1]).argmax(
        axis=0
    )


def as_column(beta: Any) -> Any:
    """Let one beta serve every chain, or an array of them give each chain its own."""
    return beta[..., None] if isinstance(beta, np.ndarray) else beta
