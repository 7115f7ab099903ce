"""Benchmarks of model selection, missing values, mixed frames, covariances and couplings."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.preprocessing import OneHotEncoder

import rbmlib as rl
from benchmarks.scaling.inputs import (
    ONE_EPOCH,
    Benchmark,
    Reference,
    cache_trained_model,
    create_binary_rows,
    create_incomplete_rows,
    with_data,
    with_model,
)

TEN_EPOCHS = ONE_EPOCH | {"epochs": 10}
AMINO_ACID_COUNT = 21


def create_frame(n):
    """Return `n` rows of 10 numbers and 10 text categories, with 3 to 12 levels."""
    rng = np.random.default_rng(0)
    columns = {f"number_{index}": rng.normal(size=n) for index in range(10)}
    for count in range(3, 13):
        columns[f"category_{count}"] = rng.choice([f"level {i}" for i in range(count)], n)
    return pd.DataFrame(columns)


def create_encoded_frame(n):
    encoder = rl.TableEncoder.from_data(frame := create_frame(n))
    return encoder, encoder.encode(frame)


def create_correlated_rows(n, column_count=50, missing_fraction=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 5)) @ rng.normal(size=(5, column_count))
    X += rng.normal(size=X.shape)
    return np.where(rng.random(X.shape) < missing_fraction, np.nan, X).astype(np.float32)


def create_alignment(site_count):
    """Return a random RBM with 100 hidden units, and 2,000 random one-hot sequences."""
    rng, levels = np.random.default_rng(0), AMINO_ACID_COUNT
    X = np.eye(levels, dtype=np.uint8)[rng.integers(levels, size=(2000, site_count))]
    visible = rl.Categorical(site_count * levels, levels)
    weights = rng.normal(0, 0.1, (visible.size, 100))
    return rl.RBM(visible, rl.Bernoulli(100), weights), X.reshape(len(X), -1)


def train_rbm(X, n_hidden, settings=ONE_EPOCH, **options):
    return rl.train(rl.RBM.from_data(X, n_hidden, 0, **options), X, **settings)


def train_without_selection(X):
    """Take the optimiser from a run that is too short for model selection."""
    optimizer = train_rbm(X[:100], 100).recipe.optimizer
    train_rbm(X, 100, TEN_EPOCHS | {"optimizer": optimizer})


def encode_with_sklearn(frame):
    one_hot = OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")
    return make_column_transformer(one_hot, remainder="passthrough").fit_transform(frame)


def benchmark_correlated_epoch(name, create_inputs, size, unit="rows", **options):
    train = partial(train_rbm, n_hidden=16, **options)
    return Benchmark(
        f"Epoch, `CorrelatedGaussian`, {name}",
        partial(train, visible=rl.CorrelatedGaussian),
        with_data(create_inputs),
        size,
        unit,
        Reference("`Gaussian`", partial(train, visible=rl.Gaussian), is_peer=False),
    )


get_incomplete_rbm = cache_trained_model(
    lambda X: rl.RBM.from_data(X, 200, 0, missing=True), create_incomplete_rows
)

BENCHMARKS = [
    Benchmark(
        "Model selection, ten epochs, 100 hidden",
        partial(train_rbm, n_hidden=100, settings=TEN_EPOCHS),
        with_data(create_binary_rows),
        2000,
        reference=Reference("one run", train_without_selection, is_peer=False),
    ),
    Benchmark(
        "Epoch, 30% missing",
        partial(train_rbm, n_hidden=200, missing=True),
        with_data(create_incomplete_rows),
        reference=Reference("complete", lambda X: train_rbm(X > 0, 200), is_peer=False),
    ),
    Benchmark(
        "`log_likelihood`, 30% missing",
        partial(rl.log_likelihood, log_z=0),
        with_model(get_incomplete_rbm, create_incomplete_rows),
        50,
    ),
    Benchmark(
        "`TableEncoder.from_data` and `encode`",
        lambda frame: rl.TableEncoder.from_data(frame).encode(frame),
        with_data(create_frame),
        10_000,
        reference=Reference("scikit-learn", encode_with_sklearn),
    ),
    Benchmark("`TableEncoder.decode`", rl.TableEncoder.decode, create_encoded_frame, 10_000),
    Benchmark(
        "Epoch, `TableEncoder.layer`, 32 hidden",
        lambda encoder, X: train_rbm(X, 32, visible=encoder.layer),
        create_encoded_frame,
        1500,
    ),
    benchmark_correlated_epoch("50 columns", create_correlated_rows, 1500),
    benchmark_correlated_epoch("2,000 rows", partial(create_correlated_rows, 2000), 30, "columns"),
    benchmark_correlated_epoch(
        "50 columns, 10% missing",
        partial(create_correlated_rows, missing_fraction=0.1),
        1500,
        missing=True,
    ),
    Benchmark("`compute_couplings`", rl.compute_couplings, create_alignment, 53, "sites"),
]
