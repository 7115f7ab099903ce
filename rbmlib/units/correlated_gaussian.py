"""Real-valued units whose conditional has a full covariance matrix."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import rq

from rbmlib._core.arrays import Array, Data, as_parameter, subsample_rows
from rbmlib._core.numerics import invert_upper_triangular
from rbmlib.preprocessing.columns import summarize_columns
from rbmlib.preprocessing.whitening import fit_whitening
from rbmlib.units.correlated_observation import CorrelatedObservation
from rbmlib.units.gaussian import CONSTANT_SIGMA_FRACTION, Gaussian
from rbmlib.units.layer import Layer
from rbmlib.units.observations import observe_rows

EM_ITERATIONS, EM_ROW_COUNT = 20, 2000  # for the initial covariance of incomplete rows


class Matrices(NamedTuple):
    """The upper triangular matrices that follow from `whitening` and `log_factor`."""

    factor: Array
    matrix: Array  # whitening @ factor
    inverse: Array  # of matrix


class CorrelatedGaussian(Layer):
    """Normal units with a learned full `covariance`, for tables whose columns are correlated.

    They are Gaussian units of sigma 1 in the coordinates z = (x - origin) @ `matrix`, to which the
    biases, weights and field refer. So the hidden units need not spend themselves on correlations.
    `from_data` sets every argument.

    Parameters
    ----------
    bias, learn_bias
        As for every `Layer`.
    origin : array of shape (n_units,), optional
        Zero by default.
    whitening : array of shape (n_units, n_units), optional
        The fixed factor of `matrix`: upper triangular with a positive diagonal, by default the
        identity. From data, it whitens the rows with the ridge that fits best under leave-one-out.
    log_factor : array of shape (n_units, n_units), optional
        The learned factor, zero by default. Its diagonal holds the log-scale of each coordinate,
        and the entries above it add the earlier coordinates to that one.
    min_sigma : array of shape (n_units,), optional
        The default `Prior` fits the covariance as if each column had this much more noise.

    Examples
    --------
    >>> import numpy as np, rbmlib as rl
    >>> X = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.9], [0.9, 1]], 1000)
    >>> covariance = rl.RBM.from_data(X, 1, 0, visible=rl.CorrelatedGaussian).visible.covariance
    >>> round(float(covariance[0, 1] / covariance[0, 0]), 1)
    0.9
    """

    domain = (-np.inf, np.inf)
    inverse_width = 1.0
    _cache: tuple[bytes, Matrices] | None = None

    def __init__(
        self,
        bias: Data,
        origin: Data = None,
        whitening: Data = None,
        log_factor: Data = None,
        min_sigma: Data = None,
        learn_bias: bool = True,
    ) -> None:
        super().__init__(bias, learn_bias)
        zeros, identity = np.zeros(self.size), np.eye(self.size)
        self.origin = self._validate_array(origin, "origin", zeros)
        self.whitening = self._validate_array(whitening, "whitening", identity)
        self.log_factor = self._validate_array(log_factor, "log_factor", 0 * identity)
        self.min_sigma = self._validate_array(min_sigma, "min_sigma", zeros)
        if np.tril(self.whitening, -1).any() or self.whitening.diagonal().min() <= 0:
            raise ValueError(
                "whitening must be upper triangular, with a positive diagonal. For a covariance "
                "C, pass np.triu(np.linalg.inv(np.linalg.cholesky(C)).T)."
            )

    def _validate_array(self, value: Data, name: str, default: Array) -> Array:
        array = default if value is None else value
        if np.shape(array) != default.shape:
            raise ValueError(f"{name} must have shape {default.shape}; got {np.shape(array)}.")
        return as_parameter(array, name, default.ndim, self.bias.dtype)

    def _get_matrices(self) -> Matrices:
        """Return the derived matrices, computing them again if training has moved `log_factor`."""
        key = self.log_factor.tobytes()
        if self._cache is None or self._cache[0] != key:
            factor = np.triu(self.log_factor)
            np.fill_diagonal(factor, 1)
            factor *= np.exp(self.log_factor.diagonal())
            matrix = self.whitening @ factor
            self._cache = key, Matrices(factor, matrix, invert_upper_triangular(matrix))
        return self._cache[1]

    @property
    def matrix(self) -> Array:
        """The map from x - origin to z. Times its transpose, it is the inverse covariance."""
        return self._get_matrices().matrix

    @property
    def covariance(self) -> Array:
        """The covariance of the units given the other layer, in the data's units."""
        inverse = self._get_matrices().inverse
        return inverse.T @ inverse

    @property
    def column_scale(self) -> Array:
        """The standard deviation of each column given the other layer."""
        return np.sqrt(self.covariance.diagonal())

    def compute_column_weights(self, weights: Array) -> Array:
        """Return the weights that multiply x - origin."""
        return self.matrix @ weights

    def features(self, x: Array) -> Array:
        """Return z = (x - origin) @ matrix."""
        return (x - self.origin) @ self.matrix

    def log_weight(self, x: Array) -> Array:
        """Return bias·z - z·z / 2."""
        z = self.features(x)
        return np.vecdot(z, self.bias - z / 2)

    def log_normalizer(self, field: Array) -> Array:
        """Return the Gaussian integral over z, less the log-determinant of `matrix`."""
        log_scales = np.log(self.whitening.diagonal()) + self.log_factor.diagonal()
        return np.vecdot(field, field) / 2 + (float(np.log(2 * np.pi)) / 2 - log_scales).sum()

    def mean(self, field: Array) -> Array:
        """Return the x whose z is the field."""
        return self.origin + field @ self._get_matrices().inverse

    def mean_features(self, field: Array) -> Array:
        """Return the field itself."""
        return field

    def sample(self, field: Array, rng: np.random.Generator) -> Array:
        """Add standard normal noise to the field, and map the result back to x."""
        return self.mean(field + rng.standard_normal(field.shape, dtype=field.dtype))

    def score(self, x: Array, field: Array) -> Array:
        """Return (field - z) @ matrix.T."""
        return (field - self.features(x)) @ self.matrix.T

    def sample_tempered(
        self, field: Array, base: Self, base_field: Array, beta: Any, rng: np.random.Generator
    ) -> Array:
        """Rotate z so that the base's covariance is diagonal too, and draw as Gaussian units do."""
        relative = self._get_matrices().inverse @ base.matrix
        rotation, inverse_sigma, _ = np.linalg.svd(relative)
        own, other = Gaussian(0 * self.bias), Gaussian(0 * self.bias, 1 / inverse_sigma)
        other_field = self.features(base.mean(base_field)) @ rotation
        draws = own.sample_tempered(field @ rotation, other, other_field, beta, rng)
        return self.mean(draws @ rotation.T)

    # Learning the covariance.

    @property
    def learned_factors(self) -> dict[str, tuple[Self, slice]]:  # type: ignore[override]
        """This layer and all its columns."""
        return {"log_factor": (self, slice(None))}

    def compute_factor_statistic(
        self, z: Array, row_weights: Array, mean_weight: float, coupling: Array
    ) -> Array:
        """Return the weighted sum of -dE/dlog_factor, given that of the outer product of z and Wh.

        Rows of total weight `mean_weight` hold the mean of z, so its covariance is added for them.
        """
        moments = coupling + z.T @ (row_weights[:, None] * (self.bias - z))
        moments -= np.eye(self.size, dtype=z.dtype) * mean_weight
        inverse_factor = self._get_matrices().inverse @ self.whitening
        return self._apply_chain_rule(inverse_factor.T @ moments)

    def compute_factor_prior_gradient(self, row_fraction: float) -> Array:
        """Add `min_sigma`, and a `row_fraction` of the initial covariance, to the residuals'."""
        noise, factor = self.min_sigma[:, None] * self.whitening, self._get_matrices().factor
        return self._apply_chain_rule(-(noise.T @ noise @ factor + row_fraction * factor))

    def _apply_chain_rule(self, by_factor: Array) -> Array:
        gradient = np.triu(by_factor) * np.exp(self.log_factor.diagonal())
        np.fill_diagonal(gradient, (by_factor * self._get_matrices().factor).sum(axis=0))
        return gradient

    # Initialisation.

    def adapt_to_rows(self, X: Array, rng: np.random.Generator) -> Self:
        """Whiten the rows `X`. Stochastic EM draws their missing entries from the last fit."""
        mean, scale, is_constant = summarize_columns(X)
        is_complete = not np.isnan(X).any()
        rows = (X if is_complete else subsample_rows(X, EM_ROW_COUNT)).astype(np.float64)
        noise = rng.normal(size=(len(rows), is_constant.sum())) * CONSTANT_SIGMA_FRACTION
        rows[:, is_constant] = mean[is_constant] + scale[is_constant] * noise
        layer = type(self)(self.size, mean, np.diag(1 / scale), learn_bias=self.learn_bias)
        for _ in range(1 if is_complete else EM_ITERATIONS):
            completed = observe_rows(layer, rows).clamp(layer.sample(np.zeros(rows.shape), rng))
            origin, whitening = fit_whitening(completed)
            triangle = rq(whitening, mode="r")
            layer = layer.replace(origin=origin, whitening=triangle * np.sign(triangle.diagonal()))
        ridge = layer.covariance.diagonal() - ~is_constant * (completed - origin).var(axis=0)
        return layer.replace(min_sigma=np.sqrt(np.maximum(ridge, 0)))

    def fitted(self, X: Array) -> Self:
        """Match the mean, with the covariance that `whitening` alone gives."""
        layer = self.replace(log_factor=None)
        completed = observe_rows(layer, X).clamp(layer.origin)
        return layer._replace_bias(layer.features(completed).mean(axis=0))

    def initialize_weights(
        self, base: Self, X: Array, weights: Array, hidden: Layer, rng: np.random.Generator
    ) -> tuple[Self, Array]:
        """Start as Gaussian units do on the whitened rows."""
        plain = Gaussian(base.bias)
        start, weights = plain.initialize_weights(plain, base.features(X), weights, hidden, rng)
        layer = base.replace(
            bias=start.bias / start.sigma, log_factor=-np.diag(np.log(start.sigma))
        )
        return layer, weights / start.sigma[:, None]

    def split_units(self) -> list[tuple[Layer, Array]]:
        """Return the whole layer, since its columns are not independent."""
        return [(self, np.arange(self.size))]


observe_rows.register(CorrelatedGaussian, CorrelatedObservation)
