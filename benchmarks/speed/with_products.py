"""Only the matrix products of each job: a lower bound on the time of any NumPy implementation."""

import numpy as np

from rbmlib._core.threads import map_on_threads


def run_pcd(job, parameters, X):
    W, v = parameters[0], X[: 2 * job.batch_size]
    for _ in range(len(X) // job.batch_size):
        h = v @ W
        h[: job.batch_size] @ W.T
        v.T @ h


def run_gibbs(job, parameters, X):
    W = parameters[0]

    def run_block(v):
        for _ in range(job.step_count):
            v @ W @ W.T

    map_on_threads(run_block, np.split(X[: job.batch_size], 2))


run_ais = run_gibbs


def run_log_z(job, parameters, X):
    left, right = np.ones((64, 16)), np.ones((16, 512))

    def multiply_tile(_):
        out = left @ right
        for _ in range(job.n_visible // 4):
            np.matmul(left, right, out=out)

    map_on_threads(multiply_tile, range(2**job.n_hidden // (64 * 512)))


def run_autoencoder(job, parameters, X):
    W, d, stacked_rows = parameters[0], X[: job.batch_size], X[: 2 * job.batch_size]
    h = stacked_rows @ W
    for _ in range(len(X) // job.batch_size):
        d @ W @ W.T @ W
        stacked_rows.T @ h


def run_classifier(job, parameters, data):
    W, U, x = *parameters[:2], data[0][: job.batch_size]
    for _ in range(len(data[0]) // job.batch_size):
        h = x @ W
        delta = h @ U
        h.T @ delta
        x.T @ (delta @ U.T)


def run_seeds(job, parameters, X):
    W, v = np.stack([parameters[0]] * 25), np.stack([X[: 2 * job.batch_size]] * 25)
    for _ in range(job.step_count * len(X) // job.batch_size):
        h = v @ W
        h[:, : job.batch_size] @ W.mT
        v.mT @ h
