"""Small numerical helpers that keep the equations elsewhere short, stable and fast."""

import numpy as np
from scipy.special import expit

from rbmlib._core.arrays import Array, Parameters

ONE = np.ones((), np.float32)  # a ufunc takes as long to convert a Python number as to use it
MAX_SCALAR_LOOP_SIZE = 600  # elements up to which one call of SciPy beats several of NumPy
BYTE_SAMPLING_SIZE = 5000  # elements from which `sample_bernoulli` draws single bytes
MAX_PRODUCT_FIELD = 21  # a float32 product of four factors 1 + exp(x) is finite below it


def sigmoid(x: Array) -> Array:
    """Return 1 / (1 + exp(-x))."""
    if x.size <= MAX_SCALAR_LOOP_SIZE:
        return expit(x)
    if x.dtype == np.float32:
        return _compute_float32_sigmoid(x)
    y = np.exp(np.minimum(-x, 700.0))  # keeps the relative precision of tiny probabilities
    y += 1
    return np.reciprocal(y, out=y)


@np.errstate(over="ignore", under="ignore")
def _compute_float32_sigmoid(x: Array) -> Array:
    """Return 1 - 1 / (1 + exp(x)), which keeps absolute precision, and has no slow denormals."""
    y = np.exp(x)
    y += ONE
    np.divide(ONE, y, out=y)
    return np.subtract(ONE, y, out=y)


def softplus(x: Array) -> Array:
    """Return log(1 + exp(x)) without overflow."""
    if x.max() < 80:
        return _apply_log1p(np.exp(x))
    return np.maximum(x, 0) + _apply_log1p(np.asarray(np.exp(-np.abs(x))))


def sum_softplus(x: Array) -> Array:
    """Return softplus(x).sum(axis=-1). In a large float32 array, four terms share a logarithm."""
    if x.dtype != np.float32 or x.size < 2000 or x.shape[-1] < 16:
        return softplus(x).sum(axis=-1)
    if x.max() < MAX_PRODUCT_FIELD:
        return _sum_logs(np.exp(x))
    return _sum_logs(np.exp(-np.abs(x))) + x.clip(0, np.inf).sum(axis=-1)


def _sum_logs(y: Array) -> Array:
    """Return the sum of log(1 + y) over the last axis, and overwrite `y`."""
    y += ONE
    width = y.shape[-1] // 4
    products = y[..., :width] * y[..., width : 2 * width]
    products *= y[..., 2 * width : 3 * width]
    products *= y[..., 3 * width : 4 * width]
    total = np.log(products, out=products).sum(axis=-1)
    return total + np.log(y[..., 4 * width :].prod(axis=-1)) if y.shape[-1] % 4 else total


def _apply_log1p(y: Array) -> Array:
    """Overwrite `y` with log(1 + y). As in `sigmoid`, float32 keeps only absolute precision."""
    if y.dtype != np.float32:
        return np.log1p(y, out=y)
    y += ONE  # without AVX-512, float32 log is seven times faster than log1p
    return np.log(y, out=y)


def cross_entropy(d: Array, logits: Array) -> Array:
    """Return -d log(v) - (1 - d) log(1 - v) with v = sigmoid(logits), without overflow."""
    return softplus(logits) - d * logits


def log_sum_exp(x: Array, axis: int = -1) -> Array:
    """Return log(sum(exp(x))) along an axis; on small arrays SciPy's costs ten times more."""
    maximum = x.max(axis=axis, keepdims=True)
    return np.log(np.exp(x - maximum).sum(axis=axis)) + maximum.squeeze(axis)


def softmax(x: Array, axis: int = -1) -> Array:
    """Return exp(x) normalised along an axis, without the overhead of SciPy's dispatch."""
    odds = np.exp(x - x.max(axis=axis, keepdims=True))
    odds /= odds.sum(axis=axis, keepdims=True)
    return odds


def sample_uniform(like: Array, rng: np.random.Generator) -> Array:
    """Draw one number in [0, 1) for each element of `like`, in its dtype."""
    return rng.random(like.shape, dtype=like.dtype)


def sample_bernoulli(p: Array, rng: np.random.Generator) -> Array:
    """Draw 1 with probability `p` and 0 otherwise, in the dtype of `p`.

    Random bits are the main cost. The first byte of a uniform number determines whether it is below
    `p` in all but one case in 256, so for a large array only those cases draw the rest. That needs
    a bit generator with 64-bit raw output.
    """
    bit_generator = rng.bit_generator
    if p.size < BYTE_SAMPLING_SIZE or isinstance(bit_generator, np.random.MT19937 | None):
        return (rng.random(p.shape, p.dtype) < p).astype(p.dtype)
    byte = bit_generator.random_raw(-(-p.size // 8)).view(np.uint8)[: p.size]
    threshold = (p.ravel() * np.nextafter(256, 0, dtype=p.dtype)).astype(np.uint8)  # at most 255
    is_one, ties = byte < threshold, (byte == threshold).nonzero()[0]
    is_one[ties] = rng.random(len(ties)) < 256 * p.ravel()[ties] - byte[ties]
    return is_one.astype(p.dtype).reshape(p.shape)


def multiply_transposed(x: Array, matrix: Array) -> Array:
    """Return x @ matrix.T. For a few rows BLAS is up to 40% faster with the factors swapped."""
    if x.ndim == 2 and 3 * len(x) < x.shape[1]:
        return np.ascontiguousarray((matrix @ x.T).T)
    return x @ matrix.T


def subtract_outer(matrix: Array, column: Array, row: Array) -> Array:
    """Return matrix - np.outer(column, row). BLAS forms the outer product faster."""
    outer = np.dot(column[:, None], row[None])
    return np.subtract(matrix, outer, out=outer)


def invert_upper_triangular(matrix: Array) -> Array:
    """Invert by blocks. SciPy's solver has its own BLAS, whose threads contend with NumPy's."""
    if (half := len(matrix) // 2) < 16:
        return np.linalg.inv(matrix)
    inverse = np.zeros_like(matrix)
    first = inverse[:half, :half] = invert_upper_triangular(matrix[:half, :half])
    second = inverse[half:, half:] = invert_upper_triangular(matrix[half:, half:])
    inverse[:half, half:] = -first @ matrix[:half, half:] @ second
    return inverse


def sample_categorical(log_weights: Array, rng: np.random.Generator) -> Array:
    """Draw one column index for each row, in proportion to exp(log_weights)."""
    cumulative = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return (cumulative < (1 - rng.random((len(cumulative), 1))) * cumulative[:, -1:]).sum(axis=1)


def add_directions(first: Parameters, second: Parameters) -> Parameters:
    """Add two sets of directions, which need not name the same parameters."""
    return first | {name: first[name] + d if name in first else d for name, d in second.items()}
