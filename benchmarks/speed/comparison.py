"""Give every backend the same inputs, time each in its own process, and verify that they agree."""

import time
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

import rbmlib as rl
from benchmarks.workers import IDLE_SECONDS, get_interpreter, start_worker

from .jobs import CLASS_COUNT
from .timing import time_job


class Measurement(NamedTuple):
    """The seconds that each round took one backend, and the peak memory of its process."""

    seconds: np.ndarray
    megabytes: float


def load_digits(n_visible):
    """Return 10,000 binary rows: the bundled digits, each binarised twice."""
    X = rl.datasets.binarize(np.tile(rl.datasets.mnist_5k()[0], (2, 1)), rng=0)
    return X.take(np.sort(np.resize(np.random.default_rng(0).permutation(784), n_visible)), axis=1)


def create_classifier_inputs(job):
    """Return the initial weights and biases, and the pair of the digits and their labels."""
    X, labels = load_digits(job.n_visible), np.tile(rl.datasets.mnist_5k()[1], 2)
    network = rl.MLP.from_sizes(
        [job.n_visible, job.n_hidden, CLASS_COUNT], "relu", 0, dtype=X.dtype
    )
    return tuple(network.parameters.values()), (X, labels.astype(np.int64))


def create_inputs(job):
    """Return the initial weights, visible bias and hidden bias, and the data."""
    if job.kind == "classifier":
        return create_classifier_inputs(job)
    X = rl.datasets.bars_and_stripes() if job.kind == "seeds" else load_digits(job.n_visible)
    X = np.random.default_rng(0).permutation(X)  # scikit-learn does not shuffle,
    X = X[: len(X) // job.batch_size * job.batch_size]  # and a short last batch biases its update.
    weights = np.random.default_rng(0).normal(0, 0.01, (X.shape[1], job.n_hidden))
    model = rl.BernoulliRBM(weights.astype(X.dtype), np.zeros(X.shape[1]), np.zeros(job.n_hidden))
    if job.kind in ("gibbs", "ais", "log_z"):
        model = rl.BernoulliRBM.from_data(X, job.n_hidden, rng=0)
        rl.train(model, X, rl.PCD(), rl.SGD(0.01), centering=True, epochs=1, rng=0, progress=False)
    if job.kind == "log_z":
        model = model.astype(np.float64)
    return (model.weights, model.visible_bias, model.hidden_bias), X


def score_result(job, parameters, X, result):
    """Reduce a backend's result to a number on which correct implementations agree."""
    if job.kind == "gibbs":
        return rl.pseudo_likelihood(rl.BernoulliRBM(*parameters), result).mean()
    if job.kind == "autoencoder":
        return rl.Autoencoder(result[0], "cross-entropy", *result[1:]).loss(X).mean()
    if job.kind == "classifier":
        classifier = rl.Classifier(result[:2], result[2:], range(CLASS_COUNT), activation="relu")
        return classifier.loss(*X).mean()
    if job.kind in ("pcd", "fit", "seeds"):
        runs = result if job.kind == "seeds" else [result]
        return np.mean([rl.pseudo_likelihood(rl.BernoulliRBM(*run), X[:500]) for run in runs])
    return result


def compare_backends(jobs, backends, round_count, rbms_python):
    """Yield each job's `Measurement` by backend.

    A machine's speed drifts within seconds, so the backends take turns at every run.
    """
    with ExitStack() as stack:
        workers = {
            backend: stack.enter_context(start_worker(get_interpreter(backend, rbms_python)))
            for backend in backends
        }
        for job in jobs:
            inputs, runs = create_inputs(job), {backend: [] for backend in backends}
            for _ in range(round_count + (job is jobs[0])):  # one more, to warm up
                for backend, call_function in workers.items():
                    time.sleep(IDLE_SECONDS)
                    runs[backend].append(call_function(time_job, backend, job, *inputs))
            verify_results(job, inputs, runs)
            yield {
                backend: Measurement(np.array([run[0] for run in rows[-round_count:]]), rows[-1][1])
                for backend, rows in runs.items()
            }


def verify_results(job, inputs, runs):
    """Exit unless the median score of every backend's `runs` is close to that of rbmlib."""
    scores = {
        backend: np.median([score_result(job, *inputs, result) for *_, result in rows[:3]])
        for backend, rows in runs.items()
        if backend != "products"  # which computes no result
    }
    if not np.allclose(list(scores.values()), scores["rbmlib"], rtol=job.tolerance):
        raise SystemExit(f"{job.title}: scores differ by over {job.tolerance:g}: {scores}")
