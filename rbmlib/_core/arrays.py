"""Convert user input to arrays of rows, with as few copies as possible."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from xxhash import xxh3_128

type Array = NDArray[Any]
type Data = Any  # an array, nested lists, a DataFrame or a SciPy sparse matrix
type Seed = int | np.random.Generator | np.random.SeedSequence | None
type Parameters = dict[str, Array]

CHUNK_SIZE = 2**18  # elements in a working array: small enough to stay in the processor's cache


def as_numbers(X: Data, name: str = "the data") -> Array:
    """Return `X` as a dense array of real numbers, keeping its dtype where that is numeric."""
    if hasattr(X, "toarray"):
        X = X.toarray()
    elif isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        array = np.asarray(X)
        if array.dtype.kind == "c":
            raise TypeError("complex numbers")
        if array.dtype == object and (pandas := sys.modules.get("pandas")):
            array = np.where(pandas.isna(array), np.nan, array)  # pandas.NA has no float form
        return array if array.dtype.kind in "biuf" else array.astype(float)
    except (TypeError, ValueError) as error:
        hint = " If it is the pair (X, labels), pass X alone." if isinstance(X, tuple) else ""
        raise ValueError(
            f"Cannot read {name} as rows of real numbers of equal length ({error}). "
            f"Drop text columns, or load files with read_data.{hint}"
        ) from error


def as_table(X: Data) -> Data:
    """Return `X` as a 2-D array or sparse matrix whose rows can be sliced, in its own dtype."""
    sparse = hasattr(X, "tocsr") and X.ndim == 2
    table = X.tocsr() if sparse else np.atleast_2d(as_numbers(X))
    if table.ndim > 2:
        raise ValueError(
            f"The data has shape {table.shape}, but each case must be one row. "
            "Flatten images with X.reshape(len(X), -1)."
        )
    require_rows(table)
    return table


def as_training_table(X: Data) -> Data:
    """Return the table that sets a new model's width. One-dimensional input is ambiguous."""
    if not hasattr(X, "tocsr") and (values := as_numbers(X)).ndim == 1 and values.size:
        raise ValueError(
            f"These {len(values)} values could be one column or one case. Pass "
            "np.reshape(X, (-1, 1)) or series.to_frame() for a column, or [X] for a case."
        )
    return as_table(X)


def require_rows(X: Data) -> None:
    """Raise ValueError if `X` is empty."""
    if 0 in X.shape:
        raise ValueError(f"The data is empty (shape {X.shape}). Pass at least one row of numbers.")


def iter_slices(n_rows: int, row_size: int, chunk_size: int = CHUNK_SIZE) -> Iterator[slice]:
    """Split `n_rows` rows of `row_size` elements into slices of about `chunk_size` elements."""
    step = max(1, chunk_size // max(1, row_size))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def select_subsample(shape: tuple[int, int], max_rows: int | None = None) -> Array:
    """Return the sorted indices of a fixed random subset of at most `max_rows` rows."""
    n_rows, n_columns = shape
    max_rows = max_rows or min(10_000, max(1000, 2**23 // n_columns))
    if n_rows <= max_rows:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, max_rows, replace=False))


def gather_rows(table: Data, indices: Array | slice) -> Array:
    """Return the dense rows of `table` at the integer `indices`."""
    if type(table) is np.ndarray and table.flags.c_contiguous and not isinstance(indices, slice):
        return table.take(indices, axis=0)  # twice as fast, but copies a table of any other layout
    return as_numbers(table[indices])


def subsample_rows(table: Data, max_rows: int | None = None) -> Array:
    """Return a dense, fixed subset of a large table, or the whole of a small one."""
    indices = select_subsample(table.shape, max_rows)
    return as_numbers(table) if len(indices) == table.shape[0] else gather_rows(table, indices)


def compute_digest(arrays: Iterable[Array]) -> int:
    """Return a 128-bit hash of the contents of `arrays`."""
    digest = xxh3_128()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.intdigest()


def compute_column_sums(X: Array) -> tuple[Array, Array]:
    """Return each column's sum and its count of values, leaving out NaN."""
    total = np.asarray(X.sum(axis=0, dtype=np.float64))
    if not np.isnan(total).any():
        return total, np.full(len(total), len(X))
    return np.asarray(np.nansum(X, axis=0, dtype=np.float64)), (~np.isnan(X)).sum(axis=0)


def compute_column_moments(X: Array) -> tuple[Array, Array]:
    """Return each column's mean and standard deviation, leaving out NaN."""
    total, count = compute_column_sums(X)
    mean = total / np.maximum(count, 1)
    squares = sum(
        compute_column_sums(np.square(X[rows] - mean))[0] for rows in iter_slices(*X.shape)
    )
    return mean, np.sqrt(squares / np.maximum(count, 1))


def select_dtype(table: Data) -> type[np.floating[Any]]:
    """Return float64 for float64 data and for integers that float32 would round, else float32."""
    if table.dtype.kind in "iu" and max(-int(table.min()), int(table.max())) > 2**24:
        return np.float64
    return np.float64 if table.dtype == np.float64 else np.float32


def as_parameter(value: Data, name: str, ndim: int, dtype: DTypeLike | None = None) -> Array:
    """Return a finite floating-point copy of a model's parameter."""
    array = as_numbers(value, name)
    if array.ndim != ndim or array.size == 0:
        raise ValueError(
            f"{name} must be a non-empty {ndim}-D array, not of shape {array.shape}. "
            "To make a new model of a given size, use from_data(X, n_hidden)."
        )
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity. Pass finite numbers.")
    if dtype is None:
        dtype = np.float32 if array.dtype == np.float32 else np.float64
    return np.array(array, dtype=dtype, order="C")


def as_optional_parameter(
    value: Data, name: str, shape: tuple[int, ...], dtype: DTypeLike
) -> Array | None:
    """Return None, or `value` as a parameter of this `shape` and `dtype`."""
    if value is None:
        return None
    array = as_parameter(value, name, len(shape), dtype)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape} to match weights; got {array.shape}.")
    return array
