"""The jobs that are natural to write directly in PyTorch."""

import numpy as np
import torch
from torch.nn import functional as F

from .jobs import ADAM_LEARNING_RATE, LEARNING_RATE


def iterate_batches(job, X):
    for _ in range(job.step_count):
        yield from torch.randperm(len(X)).split(job.batch_size)


def enumerate_states(unit_count):
    """Return every binary vector of length `unit_count`, in float64."""
    indices = np.arange(2**unit_count)[:, None]
    return torch.from_numpy((indices >> np.arange(unit_count) & 1).astype(float))


def run_log_z(job, parameters, X):
    W, a, b = map(torch.from_numpy, parameters)
    blocks = enumerate_states(job.n_hidden).split(256)
    terms = [h @ b + F.softplus(torch.addmm(a, h, W.T)).sum(dim=1) for h in blocks]
    return torch.cat(terms).logsumexp(dim=0).item()


def run_autoencoder(job, parameters, X):
    W, a, b = tensors = [torch.tensor(array, requires_grad=True) for array in parameters]
    data, optimizer = torch.from_numpy(X), torch.optim.SGD(tensors, lr=LEARNING_RATE)
    for rows in iterate_batches(job, X):
        d = data[rows]
        logits = F.linear(torch.sigmoid(torch.addmm(b, d, W)), W, a)
        optimizer.zero_grad()
        (F.binary_cross_entropy_with_logits(logits, d, reduction="sum") / len(d)).backward()
        optimizer.step()
    return [tensor.detach().numpy() for tensor in tensors]


def run_classifier(job, parameters, data):
    W, U, b, c = tensors = [torch.tensor(array, requires_grad=True) for array in parameters]
    X, labels = map(torch.from_numpy, data)
    optimizer = torch.optim.Adam(tensors, lr=ADAM_LEARNING_RATE, fused=True)
    for rows in iterate_batches(job, X):
        logits = torch.addmm(c, torch.addmm(b, X[rows], W).relu(), U)
        optimizer.zero_grad()
        F.cross_entropy(logits, labels[rows]).backward()
        optimizer.step()
    return [tensor.detach().numpy() for tensor in tensors]
