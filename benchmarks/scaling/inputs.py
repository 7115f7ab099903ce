"""The Benchmark record, and the data and models that benchmarks share."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

import rbmlib as rl

GREY_DIGITS, LABELS = rl.datasets.mnist_5k()
ONE_EPOCH = {"epochs": 1, "rng": 0, "progress": False}


class Reference(NamedTuple):
    """What a benchmark's time is compared with. `job` takes the benchmark's inputs.

    A peer does the same job, and returns an array of the same root mean square.
    """

    name: str
    job: Callable
    is_peer: bool = True


class Benchmark(NamedTuple):
    """`job(*create_inputs(n))` is measured at n = `size` and at ten times that."""

    name: str
    job: Callable
    create_inputs: Callable = lambda n: (n,)
    size: int = 1000
    unit: str = "rows"
    reference: Reference | None = None


def create_grey_rows(n):
    return np.resize(GREY_DIGITS, (n, 784))


def create_binary_rows(n):
    return (create_grey_rows(n) > 0.5).astype(np.uint8)


def create_labels(n):
    return np.resize(LABELS, n)


def create_incomplete_rows(n):
    return np.where(
        np.random.default_rng(0).random((n, 784)) < 0.3, np.float32("nan"), create_binary_rows(n)
    )


def with_data(*factories):
    """Return a `create_inputs` that gives `n` rows from each factory."""
    return lambda n: [factory(n) for factory in factories]


def with_model(model, *factories):
    """Return a `create_inputs` that gives a model, then `n` rows from each factory, or `n`."""
    return lambda n: [model(), *(with_data(*factories)(n) or [n])]


def call_methods(*methods):
    """Return a job that calls `methods` of its first input with the other inputs."""
    return lambda model, *arguments: [
        np.shape(getattr(model, name)(*arguments)) for name in methods
    ]


def cache_trained_model(build, factory=create_binary_rows, **options):
    """Return a function that trains a model for one epoch on its first call, and caches it."""
    return cache(
        lambda: rl.train(build(factory(1000)), factory(1000), **ONE_EPOCH, **options).model
    )


def create_random_rbm(n_visible, n_hidden):
    return rl.BernoulliRBM(np.random.default_rng(0).normal(0, 0.1, (n_visible, n_hidden)))


get_rbm = cache_trained_model(lambda X: rl.BernoulliRBM.from_data(X, 200, 0))
get_classifier = cache_trained_model(
    lambda X: rl.Classifier.from_data(X, create_labels(1000), [200]), labels=create_labels(1000)
)
