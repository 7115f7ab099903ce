"""Rules whose chains persist from one update to the next."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rbmlib._core.arguments import validate_integer, validate_optional_integer
from rbmlib._core.arrays import Array
from rbmlib._core.batch import CONTEXT_ROW_COUNT, Batch
from rbmlib._core.traits import RuleTraits
from rbmlib.learning.rules.incomplete import MarginalGradient
from rbmlib.learning.rules.rule import Rule, Update
from rbmlib.learning.settings import State, setting
from rbmlib.models.rbm import RBM
from rbmlib.models.statistics import (
    compute_expected_statistics,
)
from rbmlib.sampling.jumps import jump_between_modes, sample_crossover_fields

CROSSOVER_COUNT = 10  # proposal fields that are not those of data rows


class Persistent(Rule):
    """A rule whose state holds `chains` Markov chains. It treats NaN as a latent variable."""

    model_type, requirement = RBM, "an RBM"
    traits = RuleTraits(
        failure_cause="the chains are stuck in modes that lie far apart (use JumpPCD, the default)"
    )
    chains: int | None

    def specialize(self, model: Any) -> Rule:
        super().specialize(model)
        return self if model.fill_values is None else MarginalGradient(self)

    def get_hidden_states(self, rbm: RBM, state: State, rng: np.random.Generator) -> Array:
        """Return the hidden states of the chains that sample the model."""
        return state["h"]

    def select_initial_rows(self, batch: Batch) -> Array:
        """Return a row of `batch` for each chain, repeating rows if there are too few."""
        return batch.inputs.take(np.arange(self.chains or len(batch)), axis=0, mode="wrap")


@dataclass(frozen=True)
class PCD(Persistent):
    """Persistent contrastive divergence (Younes, 1989; Tieleman, 2008).

    Each update advances the same chains. Their hidden states are the state's entry "h".

    Parameters
    ----------
    k : int
        Gibbs steps an update.
    chains : int, optional
        By default, as many as the first batch has rows. They start from that batch.
    """

    k: int = setting(validate_integer, 1)
    chains: int | None = setting(validate_optional_integer, None)

    def init_state(self, rbm: RBM, batch: Batch, rng: np.random.Generator) -> State:
        """Start the chains at the first batch."""
        return {"h": rbm.sample_hidden(self.select_initial_rows(batch), rng)}

    def compute_directions(
        self, rbm: RBM, batch: Batch, state: State, rng: np.random.Generator
    ) -> Update:
        """Advance the chains, and return the data's statistics minus theirs."""
        v = rbm.visible.sample(rbm.visible_field(state["h"]), rng)
        for _ in range(self.k - 1):
            v = rbm.gibbs_step(v, rng)
        data_field, chain_field = compute_hidden_fields(rbm, batch.inputs, v)
        positive = compute_expected_statistics(rbm, batch.inputs, data_field)
        negative = compute_expected_statistics(rbm, v, chain_field)
        return positive - negative, state | {"h": rbm.hidden.sample(chain_field, rng)}


@dataclass(frozen=True)
class JumpPCD(PCD):
    """PCD whose chains also jump between modes, by an independence sampler. The method is ours.

    Plain chains stay in their modes, and training then diverges. A jump proposes the mode of one of
    the 100 latest rows, or one found by crossover of two of those. The Metropolis-Hastings step
    leaves the model's distribution invariant, and gives each mode its share of the chains.

    Parameters
    ----------
    k, chains
        As for `PCD`.
    every : int
        Updates from one jump to the next.
    """

    chains: int | None = setting(validate_optional_integer, 100)
    every: int = setting(validate_integer, 4)
    traits = RuleTraits(weighs_modes=True, failure_cause=None)

    def init_state(self, rbm: RBM, batch: Batch, rng: np.random.Generator) -> State:
        return super().init_state(rbm, batch, rng) | {"update_count": 0}

    def compute_directions(
        self, rbm: RBM, batch: Batch, state: State, rng: np.random.Generator
    ) -> Update:
        """On every few updates propose a jump for each chain; then take a step of PCD."""
        h, update_count = state["h"], state["update_count"] + 1
        if update_count % self.every == 0:
            data_fields = rbm.hidden_field(batch.get_context().inputs[:CONTEXT_ROW_COUNT])
            crossovers = sample_crossover_fields(rbm, data_fields, CROSSOVER_COUNT, rng)
            proposal_fields = np.vstack([data_fields, crossovers])
            h = jump_between_modes(rbm.hidden, rbm.hidden_log_weight, h, proposal_fields, rng)
        return super().compute_directions(rbm, batch, {"h": h, "update_count": update_count}, rng)


def compute_hidden_fields(rbm: RBM, d: Array, v: Array) -> tuple[Array, Array]:
    """Return the hidden fields of two sets of rows, reading the weights once if rows are few."""
    if len(d) + len(v) > 2 * rbm.n_hidden:
        return rbm.hidden_field(d), rbm.hidden_field(v)
    both = rbm.hidden_field(np.concatenate([d, v]))
    return both[: len(d)], both[len(d) :]
