"""Benchmarks of MADE, neural energies and diffusion, beside the same networks in PyTorch."""

from functools import partial

import numpy as np

import rbmlib as rl
from benchmarks.scaling.inputs import (
    ONE_EPOCH,
    Benchmark,
    Reference,
    cache_trained_model,
    create_binary_rows,
    create_grey_rows,
    with_model,
)
from benchmarks.scaling.tables import create_correlated_rows
lazy from benchmarks.scaling import torch_networks

LEARNING_RATE, BATCH_SIZE = 0.001, 100


def train_copy(rule, model, X):
    """Train a copy of `model` for one epoch by Adam, and return the change in its first matrix."""
    trained, optimizer = model.copy(), rl.Adam(LEARNING_RATE)
    rl.train(trained, X, rule, optimizer, batch_size=BATCH_SIZE, metrics=[], **ONE_EPOCH)
    return trained.parameters["weights_0"] - model.parameters["weights_0"]


def benchmark_training(name, rule, loss_name, create_inputs):
    def train_with_torch(model, X):
        loss = getattr(torch_networks, loss_name)
        return torch_networks.train_copy(loss, model, X, LEARNING_RATE, BATCH_SIZE)

    reference = Reference("PyTorch", train_with_torch)
    return Benchmark(
        f"Epoch, {name}", partial(train_copy, rule), create_inputs, reference=reference
    )


def refer_to_torch(name):
    """Return the function `name` of `torch_networks` as a peer, without importing PyTorch yet."""
    return Reference("PyTorch", lambda *inputs: getattr(torch_networks, name)(*inputs))


def sample_model(model, n):
    return model.sample(n, rng=0)


def create_table(n):
    return np.sinh(create_correlated_rows(n, 10) / 3)


get_made = cache_trained_model(lambda X: rl.MADE.from_data(X, [500], 0))
get_ebm = cache_trained_model(lambda X: rl.NeuralEBM.from_data(X, [64, 64], 0), create_table)
get_diffusion = cache_trained_model(
    lambda X: rl.Diffusion.from_data(X, [256, 256], 0), create_grey_rows
)

BENCHMARKS = [
    benchmark_training(
        "`MADE`, 500 hidden", None, "compute_made_loss", with_model(get_made, create_binary_rows)
    ),
    Benchmark(
        "`MADE.log_likelihood`",
        rl.MADE.log_likelihood,
        with_model(get_made, create_binary_rows),
        reference=refer_to_torch("evaluate_made"),
    ),
    Benchmark(
        "`MADE.sample`",
        sample_model,
        with_model(get_made),
        20,
        reference=refer_to_torch("sample_made"),
    ),
    benchmark_training(
        "`NeuralEBM` by `ShortRun`, 10 columns",
        rl.ShortRun(),
        "compute_short_run_loss",
        with_model(get_ebm, create_table),
    ),
    Benchmark(
        "Epoch, `NeuralEBM` by `JumpMALA`",
        partial(train_copy, rl.JumpMALA()),
        with_model(get_ebm, create_table),
    ),
    Benchmark("`NeuralEBM.sample`", sample_model, with_model(get_ebm)),
    benchmark_training(
        "`Diffusion`, 256 and 256 hidden",
        None,
        "compute_flow_loss",
        with_model(get_diffusion, create_grey_rows),
    ),
    Benchmark(
        "`Diffusion.sample`",
        sample_model,
        with_model(get_diffusion),
        100,
        reference=refer_to_torch("sample_diffusion"),
    ),
]
