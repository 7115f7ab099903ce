"""The fast helpers against the plain NumPy that they stand for."""

import numpy as np
import pytest
from scipy import linalg, special

from rbmlib._core.numerics import (
    invert_upper_triangular,
    multiply_transposed,
    sample_bernoulli,
    sigmoid,
    softmax,
    subtract_outer,
    sum_softplus,
)


def test_products_agree_with_numpy_on_any_shape():
    rng = np.random.default_rng(0)
    for rows, inner, outer in np.exp(rng.uniform(0, 4, (100, 3))).astype(int):
        x, matrix = rng.normal(size=(rows, inner)), rng.normal(size=(outer, inner))
        expected = np.einsum("ri,oi->ro", x, matrix)
        np.testing.assert_allclose(multiply_transposed(x, matrix), expected, atol=1e-12)
        np.testing.assert_allclose(multiply_transposed(x[0], matrix), expected[0], atol=1e-12)
        column, before = rng.normal(size=outer), matrix.copy()
        difference = subtract_outer(matrix, column, x[0])
        np.testing.assert_allclose(difference, matrix - np.outer(column, x[0]), atol=1e-12)
        np.testing.assert_array_equal(matrix, before)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_probability_one_gives_one_even_on_the_most_extreme_draws(dtype):
    class Extreme:
        """Gives every byte in turn, and then always the same uniform number."""

        bit_generator = property(lambda self: self)

        def __init__(self, uniform):
            self.random = lambda n: np.full(n, uniform)

        def random_raw(self, n):
            return np.arange(8 * n).astype(np.uint8).view(np.uint64)

    for uniform in (0.0, 1 - 2**-53):
        for p in (0, 0.25, 0.5, 1):
            assert sample_bernoulli(np.full(25_600, p, dtype), Extreme(uniform)).mean() == p


@pytest.mark.filterwarnings("error")
def test_a_large_float32_sigmoid_is_accurate_and_never_denormal():
    x = np.concatenate([np.linspace(-120, 120, 100_001), [-np.inf, np.inf]]).astype(np.float32)
    with np.errstate(all="raise"):
        y = sigmoid(x)
    np.testing.assert_allclose(y, special.expit(x.astype(float)), rtol=0, atol=2e-7)
    assert y.dtype == np.float32 and y[y > 0].min() > 1e-8 and y.max() == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("limit", [1, 20.99, 22.5, 79, 1e4])
def test_sums_of_softplus_agree_with_float64_for_any_width_and_size_of_field(limit):
    rng = np.random.default_rng(0)
    for shape in [(2, 5), (3000,), (7, 9, 50), *((150, width) for width in range(14, 22))]:
        for x in (rng.uniform(-limit, limit, shape), np.full(shape, limit), np.full(shape, -limit)):
            total = sum_softplus(x.astype(np.float32))
            assert total.dtype == np.float32
            expected = np.logaddexp(0, x).sum(axis=-1)
            np.testing.assert_allclose(total, expected, rtol=1e-6, atol=1e-7 * shape[-1])


def test_softmax_agrees_with_scipy():
    x = np.random.default_rng(0).normal(0, 400, (6, 5))
    for axis in (0, -1):
        np.testing.assert_allclose(softmax(x, axis), special.softmax(x, axis), rtol=1e-12)


@pytest.mark.parametrize("size", [1, 31, 32, 75, 130])
def test_a_triangular_inverse_agrees_with_scipy_for_rows_in_any_units(size):
    rng = np.random.default_rng(size)
    units = 10 ** rng.uniform(-6, 6, size)
    matrix = units[:, None] * (np.eye(size) + np.triu(rng.normal(0, 0.1, (size, size))))
    expected = linalg.solve_triangular(matrix, np.eye(size))
    np.testing.assert_allclose(
        invert_upper_triangular(matrix) * units, expected * units, atol=1e-12
    )
