"""Train several models, on any number of cores or machines."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched, groupby
from typing import Any

import numpy as np
lazy from joblib import Parallel, delayed

from rbmlib._core.arguments import describe_value
from rbmlib._core.arrays import Data, Parameters, Seed
from rbmlib._core.progress import open_progress_bar
from rbmlib.learning.history import History
from rbmlib.learning.lockstep import count_members, describe_member, train_in_lockstep
from rbmlib.learning.monitor import prepare_validation
from rbmlib.learning.optimizers.optimizer import Optimizer
from rbmlib.learning.rules.rule import AnyRule
from rbmlib.learning.runner import Runner
from rbmlib.learning.selection import assign_parameters
from rbmlib.learning.training import create_runner
from rbmlib.models.model import Model

type Result = tuple[History, Parameters, dict[str, Any]]  # the last entry is the model's metadata
type RunnerFactory = Callable[..., Runner]


def train_many(
    models: Sequence[Model],
    X: Data,
    rule: AnyRule | None = None,
    optimizer: Optimizer | None = None,
    *,
    n_jobs: int | None = None,
    rng: Seed = None,
    **options: Any,
) -> list[History]:
    """Train each of the `models` in place, with its own shuffles and noise, as for error bars.

    `X`, `rule`, `optimizer` and the `options` are as for `train`. By default about 20 epochs are
    recorded, since measuring can cost more than training. An interrupt returns the runs so far.

    `n_jobs` is joblib's number of workers, where -1 means every core; `joblib.parallel_config`
    chooses another backend, such as a Dask cluster. The results do not depend on either.

    Small binary RBMs of one shape, trained by `CD` or `PCD` with plain `SGD` or `Adam`, are updated
    together. That is several times faster, and changes only the rounding.

    Examples
    --------
    >>> import rbmlib as rl
    >>> X = rl.datasets.bars_and_stripes()
    >>> rbms = [rl.BernoulliRBM.from_data(X, 8, rng=seed) for seed in range(25)]
    >>> len(rl.train_many(rbms, X, rl.CD(), rl.SGD(0.1), epochs=5, rng=0, progress=False))
    25
    """
    if not isinstance(models, list | tuple):
        raise TypeError(f"models must be a list of models; got {describe_value(models)}.")
    if not len(models) == len(set(map(id, models))) > 0:
        raise ValueError("Pass a list of separate models, each from its own call of from_data.")
    if isinstance(options.get("epochs"), int):
        options.setdefault("record_every", max(1, options["epochs"] // 20))
    progress, histories = options.pop("progress", True), dict[int, History]()
    create = partial(create_runner, X=X, rule=rule, optimizer=optimizer, **options)
    groups = _group_models(models, create if optimizer is not None else None)
    generators = np.random.default_rng(rng).spawn(len(models))
    jobs = (
        delayed(_train_detached)(create, [(models[index], generators[index]) for index in group])
        for group in groups
    )
    with open_progress_bar(progress, 0, len(models), "models") as bar:
        try:
            # joblib memory-maps large arrays. Weights must stay writable: "c" is copy-on-write.
            outputs = Parallel(n_jobs, return_as="generator", mmap_mode="c")(jobs)
            for group, (results, messages) in zip(groups, outputs, strict=True):
                for index, result in zip(group, results, strict=True):
                    histories[index] = _attach_result(models[index], result, X, options)
                for message in messages:
                    warnings.warn(message, stacklevel=2)
                if any(histories[index].stopped == "interrupt" for index in group):
                    break
                if bar is not None:
                    bar.update(len(group))
        except KeyboardInterrupt:
            message = f"Training was interrupted after {len(histories)} of {len(models)} models."
            warnings.warn(message, stacklevel=2)
    return list(histories.values())


def _group_models(models: Sequence[Model], create: RunnerFactory | None) -> list[Sequence[int]]:
    """Return the indices of the models in each job: consecutive members of an ensemble, or one."""
    groups: list[Sequence[int]] = []
    for description, run in groupby(range(len(models)), lambda i: describe_member(models[i])):
        indices = list(run)
        may_share = description and len(indices) > 1  # a probe validates and hashes all of X
        size = count_members(create(models[indices[0]])) if may_share and create else 1
        groups += batched(indices, size, strict=False)
    return groups


def _train_detached(
    create: RunnerFactory, members: list[tuple[Model, np.random.Generator]]
) -> tuple[list[Result], list[Any]]:
    """Train the `members`, and return their results and the warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        runners = [create(model, rng=rng) for model, rng in members]
        if len(runners) > 1:
            train_in_lockstep(runners)
        else:
            runners[0].run_training(progress=False)
    results = [_detach_result(runner.history) for runner in runners]
    return results, [warning.message for warning in caught]


def _detach_result(history: History) -> Result:
    """Remove the model from `history`, since it is costly to pickle."""
    model, history.model = history.model, None
    metadata = {name: value for name, value in vars(model).items() if name in model.metadata_names}
    return history, model.parameters, metadata


def _attach_result(model: Model, result: Result, X: Data, options: dict[str, Any]) -> History:
    """Give `model` what a worker did to it or to its copy."""
    history, parameters, metadata = result
    history.model = model
    if any(parameters[name] is not value for name, value in model.parameters.items()):
        assign_parameters(model, parameters)
        vars(model).update(metadata)
        model.finish_training(
            model.make_batch(X, options.get("labels"), options.get("sample_weight"))
        )
        if history.validated:
            history.monitor.validation = prepare_validation(model, options["validation"])
    return history
