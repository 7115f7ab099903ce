"""Train a model, or resume its run."""

import copy
import difflib
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from rbmlib._core.arguments import describe_value, validate_integer
from rbmlib._core.arrays import Data, Seed
from rbmlib._core.batch import Batch
from rbmlib._core.validation import get_column_names
from rbmlib.learning.defaults.base import make_defaults
from rbmlib.learning.history import History
from rbmlib.learning.monitor import Monitor, prepare_validation
from rbmlib.learning.optimizers.optimizer import Optimizer
from rbmlib.learning.recipe import Recipe
from rbmlib.learning.rules.rule import AnyRule, describe_parameters
from rbmlib.learning.runner import Callback, Runner
from rbmlib.learning.selection import plan_selection
from rbmlib.learning.state import TrainState, compute_data_digest
from rbmlib.models.model import Model, check_parameters, require_model

MISPLACED_KEYWORDS = {  # keywords that users pass to train, and the correct form of each
    "learning_rate lr rate eta momentum": "optimizer=SGD(0.1, momentum=0.5)",
    "weight_decay decay": "optimizer=SGD(0.1, weight_decay=0.0001)",
    "k steps cd_k estimator chains persistent": "rule=CD(k=1) or rule=PCD(k=1, chains=100)",
    "seed random_state": "rng=0",
    "n_iter n_epochs max_iter iterations": "epochs=10",
    "verbose": "progress=False",
}


def train(
    model: Model,
    X: Data,
    rule: AnyRule | None = None,
    optimizer: Optimizer | None = None,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    penalties: Sequence[AnyRule] = (),
    centering: bool | None = None,
    validation: Data = None,
    metrics: Any = None,
    record_every: int | None = None,
    callbacks: Sequence[Callback] = (),
    warm_start: History | None = None,
    rng: Seed = None,
    progress: bool = True,
    **misplaced: Any,
) -> History:
    """Train a model in place, on shuffled batches of the rows of `X`.

    Whatever is left out is chosen to suit the model and the data, and recorded in
    `history.recipe`. Without an optimiser, `train` compares strengths of regularisation on held-out
    rows, and finishes the best on all rows. Given one, it adds no centring or regularisation.

    Parameters
    ----------
    model : RBM, autoencoder or other model
    X : array, DataFrame or sparse matrix of shape (n_rows, n_visible)
    rule : callable, optional
        `(model, batch, rng) -> {parameter name: direction}`, such as `CD(k=1)`.
    optimizer : SGD or Adam, optional
        It may be wrapped in transforms, as in `Centered(SGD(0.1))`.
    labels : array of shape (n_rows,), optional
        For a model that learns from labels.
    sample_weight : array of shape (n_rows,), optional
        Each epoch draws `n_rows` rows in proportion to it, so it works with any rule.
    batch_size : int, optional
        The rows behind each update. A short last batch takes a step in proportion to its rows.
    epochs : int, optional
        The number of passes through all the rows.
    penalties : list of rules
        Their directions are added to the rule's: `L1`, `Sparsity`, `Contraction` or your own.
    centering : bool, optional
        Whether to wrap the optimiser in `Centered`, and for an RBM in `InNaturalUnits`.
    validation : array, optional
        Held-out rows, on which every metric is recorded too; with labels, the pair of both.
        Model selection uses them, and then holds out no row of `X`.
    metrics : list or dict, optional
        Names such as "log_likelihood", or functions `(model, X) -> values`.
    record_every : int, optional
        Epochs between records: 1 if `epochs` is given, and otherwise a fiftieth of the run.
    callbacks : list of callables
        `callback(model, history)` runs after each record. Returning True stops the run.
    warm_start : History, optional
        An earlier run, on any data. If its rule, optimiser or penalties equal this run's, they
        start from copies of its chains and moments.
    progress : bool
        Whether to show a progress bar.
    **misplaced
        Any other keyword raises a TypeError that gives its correct form.

    Warns
    -----
    RuntimeWarning
        If an RBM ends worse than independent units. `metrics=[]` turns this check off too.

    Raises
    ------
    Diverged
        If an update is not finite. The model keeps its last finite parameters.

    Examples
    --------
    >>> import rbmlib as rl
    >>> X = rl.datasets.bars_and_stripes(3)
    >>> rbm = rl.BernoulliRBM.from_data(X, n_hidden=6, rng=0)
    >>> history = rl.train(rbm, X, rng=0, progress=False)
    >>> history.last["log_likelihood"] > -3.5  # uniform bits give -6.24, and the best is -2.64
    True
    """
    runner = create_runner(
        model,
        X,
        rule,
        optimizer,
        labels=labels,
        sample_weight=sample_weight,
        batch_size=batch_size,
        epochs=epochs,
        penalties=penalties,
        centering=centering,
        validation=validation,
        metrics=metrics,
        record_every=record_every,
        callbacks=callbacks,
        warm_start=warm_start,
        rng=rng,
        **misplaced,
    )
    return runner.run_training(progress)


def create_runner(
    model: Model,
    X: Data,
    rule: AnyRule | None,
    optimizer: Optimizer | None,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    batch_size: int | None = None,
    epochs: int | None = None,
    penalties: Sequence[AnyRule] = (),
    centering: bool | None = None,
    validation: Data = None,
    metrics: Any = None,
    record_every: int | None = None,
    callbacks: Sequence[Callback] = (),
    warm_start: History | None = None,
    rng: Seed = None,
    **misplaced: Any,
) -> Runner:
    """Validate the arguments of `train`, and return its run before the first update."""
    _reject_keywords(misplaced)
    check_parameters(require_model(model))
    data = model.make_batch(X, labels, sample_weight)
    model.columns = model.columns or get_column_names(X)
    defaults = make_defaults(model, data, rule)
    penalties, callbacks = _as_list(penalties, "penalties"), _as_list(callbacks, "callbacks")
    recipe = defaults.make_recipe(optimizer, batch_size, epochs, penalties, centering, record_every)
    state = TrainState(np.random.default_rng(rng), compute_data_digest(model, data))
    if warm_start is not None:
        _copy_states(warm_start, state, model, data, recipe)
    history = History(model, recipe, state, Monitor(defaults, validation, metrics))
    if optimizer is None:
        state.selection = plan_selection(history, defaults, centering)
    return Runner(history, data, callbacks)


def resume(
    history: History,
    X: Data,
    epochs: int | None = None,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    validation: Data = None,
    callbacks: Sequence[Callback] = (),
    progress: bool = True,
) -> History:
    """Continue a run from `history.state`, and extend `history`.

    Without `epochs` it finishes the plan, exactly as if it had never stopped. With `epochs` it
    ends that many epochs from here, and any schedule is stretched over the new length. `X`,
    `labels` and `sample_weight` must be those of the run, or of its `train_stack`. A pickled
    history holds no rows, so pass its `validation` again. `callbacks` and `progress` are as for
    `train`.

    Examples
    --------
    >>> import rbmlib as rl
    >>> X = rl.datasets.bars_and_stripes()
    >>> history = rl.train(rl.BernoulliRBM.from_data(X, 4), X, epochs=2, progress=False)
    >>> rl.resume(history, X, epochs=3, progress=False)["epoch"]
    array([1, 2, 3, 4, 5])
    """
    model, state = _require_history(history, "history").model, history.state
    stack_input, callbacks = history.stack_input, _as_list(callbacks, "callbacks")
    if stack_input is not None and stack_input.matches(X, labels, sample_weight):
        data = model.make_batch(stack_input.encode(X, labels), None, sample_weight)
        validation = stack_input.encode_validation(validation)
    else:
        data = model.make_batch(X, labels, sample_weight)
        if compute_data_digest(model, data) != state.data_digest:
            raise ValueError(
                "X, labels or sample_weight differs from the data of this run. Pass the same data, "
                "in the same order; for other data, call train(..., warm_start=history)."
            )
    _restore_validation(history, validation)
    completed_epochs = state.update_count // history.recipe.count_batches(data)
    if epochs is not None:
        total_epochs = completed_epochs + validate_integer(epochs, "epochs")
        history.recipe = copy.replace(history.recipe, epochs=total_epochs)
        if state.selection and history.recipe.count_updates(data) <= state.selection.trial_updates:
            state.selection = None  # the run now ends before any candidate could be chosen
    elif completed_epochs == history.recipe.epochs:
        raise ValueError(f"All {state.update_count} updates are complete; pass epochs to continue.")
    return Runner(history, data, callbacks).run_training(progress)


def _require_history(value: Any, name: str) -> History:
    if not isinstance(value, History):
        raise TypeError(
            f"{name} must be a History that train returned; got {type(value).__name__}."
        )
    return value


def _copy_states(
    source: History, state: TrainState, model: Model, data: Batch, recipe: Recipe
) -> None:
    """Copy into `state` each state of `source` whose settings are those of `recipe`."""
    previous = copy.deepcopy(_require_history(source, "warm_start").state)
    if describe_parameters(source.model) != describe_parameters(model):
        raise ValueError(
            f"warm_start trained {source.model}, whose parameters differ from {model}."
        )
    if source.recipe.rule == recipe.rule:
        state.rule = previous.rule
    if source.recipe.penalties == recipe.penalties:
        state.penalties = previous.penalties
    if source.recipe.optimizer == recipe.optimizer and previous.optimizer is not None:
        state.optimizer = recipe.optimizer.transfer_state(previous.optimizer, model, data)


def _restore_validation(history: History, validation: Data) -> None:
    if validation is not None and not history.validated:
        raise ValueError("validation must be None, because this run began without it.")
    if validation is not None:
        history.monitor.validation = prepare_validation(history.model, validation)
    elif history.validated and history.monitor.validation is None:
        raise ValueError(
            "This history was pickled or copied, and so holds no validation rows. "
            "Call resume(history, X, validation=...) with the same rows."
        )


def _reject_keywords(misplaced: dict[str, Any]) -> None:
    for name in misplaced:
        known = list(inspect.signature(train).parameters)[:-1]
        remedies = [form for names, form in MISPLACED_KEYWORDS.items() if name in names.split()]
        remedies += [f"{match}=" for match in difflib.get_close_matches(name, known)]
        remedy = remedies[0] if remedies else f"one of {', '.join(known)}"
        raise TypeError(f"train has no setting {name!r}. Write {remedy}")


def _as_list(functions: Any, name: str) -> list[Any]:
    """Return one callable, or several, as a list."""
    functions = list(functions) if isinstance(functions, list | tuple) else [functions]
    if not all(map(callable, functions)):
        raise TypeError(f"{name} must be callable; got {describe_value(functions)}.")
    return functions
