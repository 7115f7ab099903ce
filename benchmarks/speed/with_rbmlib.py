"""The jobs through rbmlib's public interface, with its input checks on."""

import warnings

import numpy as np

import rbmlib as rl

from .jobs import ADAM_LEARNING_RATE, CLASS_COUNT, LEARNING_RATE


def _run_training(train, model, X, rule, job, optimizer=None, **options):
    options |= {
        "batch_size": job.batch_size,
        "epochs": job.step_count,
        "metrics": [],
        "progress": False,
    }
    train(model, X, rule, optimizer or rl.SGD(LEARNING_RATE), rng=0, **options)


def run_pcd(job, parameters, X):
    model = rl.BernoulliRBM(*parameters)
    _run_training(rl.train, model, X, rl.PCD(), job)
    return tuple(model.parameters.values())


def run_fit(job, parameters, X):
    """Include `from_data` and the default metrics, but train from the shared initial weights."""
    rl.BernoulliRBM.from_data(X, job.n_hidden, rng=0)
    model = rl.BernoulliRBM(*parameters)
    options = {"batch_size": job.batch_size, "epochs": job.step_count, "progress": False}
    with warnings.catch_warnings(action="ignore"):  # LEARNING_RATE is poor for some shapes.
        rl.train(model, X, rl.PCD(), rl.SGD(LEARNING_RATE), rng=0, **options)
    return tuple(model.parameters.values())


def run_gibbs(job, parameters, X):
    return rl.BernoulliRBM(*parameters).gibbs(X[: job.batch_size], job.step_count, rng=0)


def run_ais(job, parameters, X):
    model = rl.BernoulliRBM(*parameters)
    return rl.ais(model, X, chains=job.batch_size, steps=job.step_count, rng=0).log_z


def run_log_z(job, parameters, X):
    return rl.log_partition(rl.BernoulliRBM(*parameters))


def run_autoencoder(job, parameters, X):
    autoencoder = rl.Autoencoder(parameters[0], "cross-entropy", *parameters[1:])
    _run_training(rl.train, autoencoder, X, rl.Backprop(), job)
    return tuple(autoencoder.parameters.values())


def run_classifier(job, parameters, data):
    (X, labels), adam = data, rl.Adam(ADAM_LEARNING_RATE)
    model = rl.Classifier(parameters[:2], parameters[2:], range(CLASS_COUNT), activation="relu")
    _run_training(rl.train, model, X, rl.Backprop(), job, adam, labels=labels)
    return tuple(model.parameters.values())


def run_seeds(job, parameters, X):
    weights, *biases = parameters
    initial_weights = np.random.default_rng(0).normal(0, 0.01, (25, *weights.shape))
    rbms = [rl.BernoulliRBM(W, *biases) for W in initial_weights.astype(X.dtype)]
    _run_training(rl.train_many, rbms, X, rl.PCD(), job)
    return [tuple(rbm.parameters.values()) for rbm in rbms]
