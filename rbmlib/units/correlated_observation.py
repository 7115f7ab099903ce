"""Condition a normal density with a full covariance on some of its columns."""

from functools import cached_property
from typing import Any

import numpy as np

from rbmlib._core.arrays import Array
from rbmlib.units.observations import Observation


class CorrelatedObservation(Observation):
    """Works in the layer's whitened coordinates z, where the noise is standard normal.

    The missing entries of a row span a subspace of z. Integrating them out removes the part of
    z - field that lies in it, so the cost grows with the missing entries, not the observed ones.
    """

    layer: Any  # a CorrelatedGaussian

    def __init__(self, layer: Any, rows: Array) -> None:
        super().__init__(layer, rows)
        self.matrix, counts = layer.matrix.astype(np.float64), self.is_missing.sum(axis=1)
        self.precision = self.matrix @ self.matrix.T
        # Each row's missing columns, padded with observed ones whose directions are zero.
        columns = np.argsort(~self.is_missing, axis=1, kind="stable")[:, : counts.max()]
        self.columns, is_used = columns, np.arange(counts.max()) < counts[:, None]
        gram = self.precision.take(columns[..., None] * layer.size + columns[:, None])
        is_pair_used = is_used[..., None] & is_used[:, None]
        root = np.linalg.cholesky(np.where(is_pair_used, gram, np.eye(counts.max())))
        self.inverse_root = np.linalg.inv(root) * is_used[:, None]
        log_volume = np.log(np.linalg.diagonal(root)).sum(axis=1) - counts * np.log(2 * np.pi) / 2
        self.log_constant = -layer.log_normalizer(np.zeros(layer.size)) - log_volume

    @cached_property
    def z(self) -> Array:
        """The whitened rows, with each missing entry at the origin."""
        return np.where(self.is_missing, 0, self.rows - self.layer.origin) @ self.matrix

    def _project(self, products: Array) -> Array:
        """Return orthonormal coordinates in each row's subspace, given z @ matrix.T."""
        return np.matvec(self.inverse_root, np.take_along_axis(products, self.columns, axis=1))

    def clamp(self, v: Array) -> Array:
        """Move the missing entries of `v` by their regression on the observed entries' errors."""
        clamped = super().clamp(v)
        errors, changes = self._project((clamped - v) @ self.precision), np.zeros(clamped.shape)
        np.put_along_axis(changes, self.columns, -np.vecmat(errors, self.inverse_root), axis=1)
        return super().clamp((clamped + changes).astype(clamped.dtype))

    def compute_log_likelihoods(self, field: Array) -> Array:
        residual = self.z - field
        removed = self._project(residual @ self.matrix.T)
        return self.log_constant - (np.vecdot(residual, residual) - np.vecdot(removed, removed)) / 2

    def tabulate_log_likelihoods(self, fields: Array) -> Array:
        z, basis = self.z, self.inverse_root @ self.matrix[self.columns]  # (rows, missing, z)
        squares = np.vecdot(z, z)[:, None] - 2 * z @ fields.T + np.vecdot(fields, fields)
        for direction in basis.swapaxes(0, 1):
            squares -= (np.vecdot(direction, z)[:, None] - direction @ fields.T) ** 2
        return self.log_constant[:, None] - squares / 2
