"""The jobs that every backend is given."""

from dataclasses import dataclass

import numpy as np

LEARNING_RATE, ADAM_LEARNING_RATE = 0.05, 0.001
CLASS_COUNT = 10


@dataclass(frozen=True)
class Job:
    """One timed task, which each backend implements as `run_<kind>(job, parameters, X)`."""

    title: str
    kind: str
    n_hidden: int
    tolerance: float  # of a backend's score, relative to rbmlib's
    batch_size: int = 100  # rows per batch, or number of chains
    step_count: int = 1  # epochs, or steps per chain
    n_visible: int = 784  # pixels of the digits, sampled at random and repeated if necessary


JOBS = {
    "pcd-500": Job("PCD-1 epoch, 784×500, batch 100", "pcd", 500, 0.25),
    "pcd-256": Job("PCD-1 epoch, 784×256, batch 10", "pcd", 256, 0.25, batch_size=10),
    "pcd-16": Job("PCD-1 epoch, 784×16, batch 100", "pcd", 16, 0.25),
    "gibbs-100": Job("Gibbs, 784×500, 100 chains", "gibbs", 500, 0.1, step_count=200),
    "gibbs-1000": Job(
        "Gibbs, 784×500, 1,000 chains", "gibbs", 500, 0.05, batch_size=1000, step_count=50
    ),
    "ais": Job("AIS, 784×500, 100 chains", "ais", 500, 0.01, step_count=300),
    "log-z": Job("Exact log Z, 784×18", "log_z", 18, 1e-5),
    "autoencoder": Job("Tied autoencoder epoch, 784×256, batch 100", "autoencoder", 256, 0.05),
    "classifier": Job("Classifier epoch by Adam, 784×200×10, batch 100", "classifier", 200, 0.15),
    "seeds": Job(
        "25 seeds, 16×16, bars and stripes", "seeds", 16, 0.1, batch_size=10, step_count=300
    ),
}
PEERS = {
    "pcd": ["sklearn", "rbms", "learnergy"],
    "fit": ["sklearn", "rbms", "learnergy"],
    "gibbs": ["sklearn", "rbms", "learnergy"],
    "ais": ["rbms"],
    "log_z": ["rbms", "torch"],
    "autoencoder": ["torch"],
    "classifier": ["sklearn", "torch"],
    "seeds": ["sklearn"],
}


def sample_jobs(kind, seed, count):
    """Return `count` jobs whose layer and batch sizes are log-uniform."""
    batch_limits, step_count, tolerance = {
        "fit": ((10, 256), 3, 0.3),
        "gibbs": ((20, 1000), 100, 0.3),
        "ais": ((20, 500), 300, 0.05),
    }[kind]
    limits = np.log([(100, 1000), (16, 600), batch_limits]).T
    sizes = np.exp(np.random.default_rng(seed).uniform(*limits, (count, 3))).astype(int).tolist()
    return [Job(f"{v}×{h}, {n} rows", kind, h, tolerance, n, step_count, v) for v, h, n in sizes]
