"""Convert the columns of a pandas or polars frame to NumPy arrays, and back."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd
lazy import polars as pl

from rbmlib._core.arrays import Array, Data

MAX_INTEGER = 2**53 - 1  # float64 holds every integer up to this magnitude


class Column(NamedTuple):
    """One column of a frame, in a form that is independent of the frame's library."""

    name: Any
    kind: str  # "number", "datetime", "duration" or "category"
    values: Array  # float64 with NaN, times in microseconds; for "category", objects with None
    dtype: list[Any]  # the name and the arguments of the library's own dtype
    levels: list[Any] | None = None  # those that the dtype declares
    integer_range: tuple[int, int] | None = None  # that of an integer dtype
    is_null: Array | None = None  # of a "category" column that was read

    def find_observed(self) -> Array:
        """Return whether each of the values that were read is present."""
        return ~(np.isnan(self.values) if self.is_null is None else self.is_null)


def read_columns(frame: Data) -> tuple[str, list[Column]]:
    """Return the name of the library that made `frame`, and the frame's columns."""
    is_pandas = nw.dependencies.is_pandas_dataframe(frame)
    if not is_pandas and not nw.dependencies.is_polars_dataframe(frame):
        raise TypeError(
            f"frame must be a pandas or polars DataFrame; got {type(frame).__name__}. Convert it "
            "with pandas.DataFrame(rows), series.to_frame() or lazy_frame.collect()."
        )
    if duplicates := [name for name, count in Counter(frame.columns).items() if count > 1]:
        raise ValueError(f"frame has duplicate column names, {duplicates}. Rename or drop them.")
    if 0 in frame.shape:
        raise ValueError(f"frame is empty (shape {frame.shape}). Pass at least one row and column.")
    describe_dtype = _describe_pandas_dtype if is_pandas else _describe_polars_dtype
    columns = [
        _read_column(name, nw.from_native(frame[name], series_only=True), describe_dtype(dtype))
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True)
    ]
    return "pandas" if is_pandas else "polars", columns


def build_frame(backend: str, columns: list[Column], index: Data = None) -> Data:
    """Return a frame of the library `backend`. Only pandas takes an `index`."""
    if backend == "pandas":
        frame = pd.DataFrame({column.name: _build_pandas_series(column) for column in columns})
        return frame if index is None else frame.set_axis(index)
    if index is not None:
        raise TypeError("A polars frame has no index. Leave out index.")
    return pl.DataFrame({column.name: _build_polars_series(column) for column in columns})


def _read_column(name: Any, series: Any, dtype: list[Any]) -> Column:
    def convert_to_floats(numbers: Any) -> Array:
        floats = numbers.cast(nw.Float64).to_numpy().astype(float)
        return np.where(series.is_null().to_numpy(), np.nan, floats)

    if series.dtype in (nw.Datetime, nw.Date):
        return Column(name, "datetime", convert_to_floats(series.dt.timestamp("us")), dtype)
    if series.dtype == nw.Duration:
        microseconds = series.to_numpy().astype("m8[us]") / np.timedelta64(1, "us")
        return Column(name, "duration", microseconds, dtype)
    if not series.dtype.is_numeric():
        return _read_categories(name, series, dtype)
    values = convert_to_floats(series)
    if np.isinf(values).any():
        raise ValueError(f"Column {name!r} holds infinity. Replace it by a missing value.")
    if not series.dtype.is_integer():
        return Column(name, "number", values, dtype)
    if (np.abs(values) > MAX_INTEGER).any():
        raise ValueError(
            f"Column {name!r} has integers beyond 2**53, which float64 would round. "
            "Drop it if it is an identifier, or convert it to a float or datetime dtype."
        )
    limits = np.iinfo(str(series.dtype).lower().replace("128", "64"))
    integer_range = max(limits.min, -MAX_INTEGER), min(limits.max, MAX_INTEGER)
    return Column(name, "number", values, dtype, integer_range=integer_range)


def _read_categories(name: Any, series: Any, dtype: list[Any]) -> Column:
    values = np.fromiter(series.to_list(), object, len(series))
    is_null = series.is_null().to_numpy()
    values[is_null] = None
    levels = dtype[1] if dtype[0] in ("category", "Enum") else None
    types = set(map(type, levels or values[~is_null].tolist()))
    if types and types <= {bool, np.bool_}:
        levels = levels or [False, True]
    elif not (types <= {str, np.str_} or (levels and types <= {str, int, float})):
        type_names = " and ".join(sorted(cls.__name__ for cls in types))
        raise TypeError(
            f"Column {name!r}, of dtype {dtype[0]}, holds values of type {type_names}. Drop it, or "
            "convert it to a numeric, boolean, string, datetime or duration dtype."
        )
    return Column(name, "category", values, dtype, levels, is_null=is_null)


def _describe_pandas_dtype(dtype: Any) -> list[Any]:
    if isinstance(dtype, pd.CategoricalDtype):
        return ["category", dtype.categories.tolist(), dtype.ordered]
    return [str(dtype)]


def _describe_polars_dtype(dtype: Any) -> list[Any]:
    name = type(dtype).__name__
    if isinstance(dtype, pl.Enum):
        return [name, dtype.categories.to_list()]
    arguments = ("time_unit", "time_zone", "precision", "scale")
    return [name, *(getattr(dtype, key) for key in arguments if hasattr(dtype, key))]


def _convert_values(column: Column) -> Array:
    """Return the values in the NumPy dtype of the column's kind. NaN becomes NaT."""
    dtypes = {"category": "O", "number": "f8", "datetime": "M8[us]", "duration": "m8[us]"}
    values = column.values if column.kind == "category" else column.values.astype(float)
    return values.astype(dtypes[column.kind])


def _build_pandas_series(column: Column) -> Any:
    values, (name, *arguments) = _convert_values(column), column.dtype
    series = pd.Series(values, dtype=values.dtype)
    dtype = pd.CategoricalDtype(*arguments) if arguments else pd.api.types.pandas_dtype(name)
    if isinstance(dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_localize("UTC")
    if dtype.kind in "biu" and series.hasnans:  # NumPy's dtypes of these kinds have no null
        dtype = pd.Series([], dtype=dtype).convert_dtypes().dtype
    return series.astype(dtype)


def _build_polars_series(column: Column) -> Any:
    values, (name, *arguments) = _convert_values(column), column.dtype
    series = pl.Series(values.tolist() if values.dtype == object else values, nan_to_null=True)
    return series.cast(getattr(pl, name)(*arguments))
