"""Train small RBMs in lockstep, as one `RBMEnsemble`.

The overhead of NumPy's calls dominates a small model's update, and an ensemble shares it. The rule,
the optimiser and the loop are the ordinary ones, and each member draws from its own generator what
it would draw alone. So its result is that of `train`, up to rounding.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from rbmlib._core.arrays import Array
from rbmlib._core.interrupts import defer_interrupt
from rbmlib._core.numerics import BYTE_SAMPLING_SIZE
from rbmlib.learning.loop import Diverged, Session, Trainer
from rbmlib.learning.optimizers.steps import SGD, Adam
from rbmlib.learning.rules.contrastive import CD
from rbmlib.learning.rules.persistent import PCD
from rbmlib.learning.rules.rule import describe_parameters
from rbmlib.learning.runner import Runner
from rbmlib.learning.selection import assign_parameters
from rbmlib.learning.state import TrainState
from rbmlib.models.ensemble import RBMEnsemble
from rbmlib.models.rbm import RBM
from rbmlib.models.standard_rbms import BernoulliRBM
from rbmlib.units import Bernoulli, Spin

ENSEMBLE_ARRAY_SIZE = 2**14  # elements, at which the overhead of a NumPy call is small
MEMBER_AXES = frozendict(rule=1, optimizer=0, permutation=1, recent_indices=1)  # in a TrainState


def describe_member(model: Any) -> Hashable:
    """Return what the members of one ensemble have in common, or None if `model` cannot be one."""
    if type(model) not in (RBM, BernoulliRBM) or model.fill_values is not None:
        return None
    unit_types = type(model.visible), type(model.hidden)
    is_binary = set(unit_types) <= {Bernoulli, Spin}
    return (unit_types, *describe_parameters(model).items()) if is_binary else None


def count_members(runner: Runner) -> int:
    """Return how many runs like that of `runner` one ensemble can hold. It is 1 if none can."""
    rbm, recipe, data = runner.model, runner.history.recipe, runner.data
    rule: Any = recipe.rule
    has_rule = type(rule) is PCD or (type(rule) is CD and rule.estimator != "per-unit")
    has_extras = recipe.penalties or runner.callbacks or runner.state.rule is not None
    has_plain_rows = isinstance(data.inputs, np.ndarray) and data.sample_weight is None
    if not (has_rule and type(recipe.optimizer) in (SGD, Adam) and has_plain_rows) or has_extras:
        return 1
    row_count = max(recipe.batch_size, getattr(rule, "chains", None) or 0)
    size = max(row_count * max(rbm.weights.shape), rbm.weights.size)
    return ENSEMBLE_ARRAY_SIZE // size if size < BYTE_SAMPLING_SIZE else 1


def train_in_lockstep(runners: Sequence[Runner]) -> None:
    """Complete new runs that have the same recipe and data, unless SIGINT stops them."""
    with defer_interrupt() as interrupted, suppress(Diverged):
        _advance_members(runners, Session(None, interrupted.is_set))
    for runner in runners:
        if interrupted.is_set():
            runner.report_interrupt()
            runner.finish_run()
        else:
            runner.run_training(progress=False)  # a member that diverged raises its own error


def _advance_members(runners: Sequence[Runner], session: Session) -> None:
    """Take each member's first update alone, which initialises its state, and the rest together."""
    recipe, data = runners[0].history.recipe, runners[0].data
    for runner in runners:
        Trainer(runner.model, recipe, runner.state, data).advance(1, Session(None, lambda: False))
    ensemble = RBMEnsemble([runner.model for runner in runners])
    trainer = Trainer(ensemble, recipe, _stack_states([runner.state for runner in runners]), data)
    interval, end = recipe.record_every * trainer.batch_count, trainer.planned_updates
    for update_count in [*range(interval, end, interval), end]:
        try:
            trainer.advance(update_count, session)
        finally:
            _update_members(runners, trainer)
        if trainer.state.update_count < update_count:
            return
        for runner in runners:
            runner.record_epoch()


class EnsembleGenerator:
    """Stacks the draws of each member's generator on the second axis."""

    bit_generator = None

    def __init__(self, generators: Sequence[np.random.Generator]) -> None:
        self.generators = generators

    def random(self, shape: tuple[int, int, int], dtype: DTypeLike) -> Array:
        row_count, member_count, unit_count = shape
        draws = np.empty((member_count, row_count, unit_count), dtype)
        for generator, member_draws in zip(self.generators, draws, strict=True):
            generator.random(None, draws.dtype, member_draws)
        return draws.swapaxes(0, 1)

    def permutation(self, row_count: int) -> Array:
        return np.array([generator.permutation(row_count) for generator in self.generators]).T


def _stack_states(states: Sequence[TrainState]) -> TrainState:
    generator = cast(np.random.Generator, EnsembleGenerator([state.rng for state in states]))
    arrays = {
        name: _stack_arrays([getattr(state, name) for state in states], axis)
        for name, axis in MEMBER_AXES.items()
    }
    return TrainState(generator, 0, penalties=[], update_count=states[0].update_count, **arrays)


def _update_members(runners: Sequence[Runner], trainer: Trainer) -> None:
    """Copy each member's part of the ensemble's parameters and state to its own run."""
    state = trainer.state
    for index, runner in enumerate(runners):
        assign_parameters(runner.model, _select_member(trainer.model.parameters, index, 0))
        for name, axis in MEMBER_AXES.items():
            setattr(runner.state, name, _select_member(getattr(state, name), index, axis))
        runner.state.update_count = state.update_count
        runner.state.seconds = state.seconds / len(runners)


def _stack_arrays(trees: Sequence[Any], axis: int) -> Any:
    """Stack the arrays in nested dicts and tuples. Any other entry is the same in all `trees`."""
    match trees[0]:
        case dict(first):
            return {key: _stack_arrays([tree[key] for tree in trees], axis) for key in first}
        case tuple():
            return tuple(_stack_arrays(entries, axis) for entries in zip(*trees, strict=True))
        case first:
            return np.stack(trees, axis) if isinstance(first, np.ndarray) else first


def _select_member(tree: Any, index: int, axis: int) -> Any:
    """Return a copy of one of the trees that `_stack_arrays` joined."""
    match tree:
        case dict():
            return {key: _select_member(entry, index, axis) for key, entry in tree.items()}
        case tuple():
            return tuple(_select_member(entry, index, axis) for entry in tree)
        case _:
            return tree.take(index, axis) if isinstance(tree, np.ndarray) else tree
