"""The encoding of one column of a frame as visible units, and its inverse."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any, ClassVar

import numpy as np

from rbmlib._core.arguments import describe_value
from rbmlib._core.arrays import Array
from rbmlib._core.configurable import Configurable
from rbmlib.preprocessing.columns import summarize_columns
from rbmlib.preprocessing.frames import MAX_INTEGER, Column
from rbmlib.preprocessing.table_profile import TableProfile
from rbmlib.units import Bernoulli, Categorical, Gaussian, Layer

MICROSECONDS_PER_DAY = 86_400 * 10**6


@dataclass
class NumberCodec(Configurable):
    """One Gaussian unit. With a `step`, it counts steps, and decodes to a multiple of `step`."""

    step: int | None = None
    bounds: tuple[int, int | None] | None = None  # of the decoded values
    unit_type: ClassVar[type[Layer]] = Gaussian
    width: ClassVar[int] = 1

    def encode(self, column: Column) -> Array:
        """Return the column's values as one encoded column."""
        values = column.values.astype(float)
        x = values[:, None] / (self.step or 1)
        if (is_changed := np.abs(self.decode(x) - values) > 0).any():
            step = "integers" if column.kind == "number" else "whole days"
            domain = [step] * bool(self.step) + [f"within {self.bounds}"] * bool(self.bounds)
            raise ValueError(
                f"The values of column {column.name!r} in from_data were {' '.join(domain)}, but "
                f"that of row {is_changed.argmax()} is not. Replace it by a missing value, or "
                "build the encoder from a frame that includes it."
            )
        return x

    def decode(self, x: Array) -> Array:
        """Return the nearest value to each row of `x` that is on the grid and within `bounds`."""
        values = np.rint(x[:, 0]) * self.step if self.step else x[:, 0]
        return values.clip(*self.bounds) if self.bounds else values


class ProbabilityCodec(NumberCodec):
    """One Bernoulli unit, whose mean is the column's value."""

    unit_type = Bernoulli


@dataclass
class CategoryCodec(Configurable):
    """One Categorical unit or, for up to two `levels`, one Bernoulli unit that marks the second."""

    levels: list[Any]

    @property
    def unit_type(self) -> type[Layer]:
        """The type of the column's visible unit."""
        return Categorical if len(self.levels) > 2 else Bernoulli

    @property
    def width(self) -> int:
        """The number of encoded columns."""
        return len(self.levels) if len(self.levels) > 2 else 1

    def encode(self, column: Column) -> Array:
        """Return the column's values as rows of zeros and ones, or of NaN."""
        indices = {level: index for index, level in enumerate(self.levels)}
        codes = np.fromiter(map(indices.get, column.values.tolist(), repeat(-1)), int)
        if (is_unseen := (codes < 0) & column.find_observed()).any():
            unseen = list(dict.fromkeys(column.values[is_unseen].tolist()))
            raise ValueError(
                f"Column {column.name!r} has the values {describe_value(unseen)}, which are not "
                f"among its levels, {describe_value(self.levels)}. Replace them by missing values, "
                "or build the encoder from a frame that includes them."
            )
        encodings = np.eye(self.width) if self.width > 1 else [[0], [1]]
        return np.vstack([encodings, np.full(self.width, np.nan)]).take(codes, axis=0)

    def decode(self, x: Array) -> Array:
        """Return the most probable level of each row of `x`, or None if the row holds NaN."""
        codes = x.argmax(axis=1) if self.width > 1 else (x[:, 0] > 0.5) * (len(self.levels) - 1)
        return np.array([*self.levels, None], object)[np.where(np.isnan(x).any(axis=1), -1, codes)]


type Codec = NumberCodec | CategoryCodec


def fit_codecs(columns: list[Column], categorical: list[Any]) -> list[Codec]:
    """Choose each column's encoding. The numbers in the `categorical` columns are levels."""
    codecs = {c.name: _fit_codec(c, c.name in categorical) for c in columns}
    numbers = [c for c in columns if c.kind == "number" and c.name not in categorical]
    if any(codecs[c.name].unit_type is Gaussian for c in numbers):
        table = np.column_stack([c.values for c in numbers])
        medians = np.nanquantile(table, 0.5, axis=0, method="lower")
        if TableProfile.from_data(np.where(np.isnan(table), medians, table)).is_bernoulli:
            codecs |= {c.name: ProbabilityCodec() for c in numbers if not c.integer_range}
    return list(codecs.values())


def _fit_codec(column: Column, is_categorical: bool) -> Codec:
    observed = column.values[column.find_observed()]
    if not len(observed):
        raise ValueError(f"Column {column.name!r} has only missing values. Drop it.")
    if column.kind == "category" or is_categorical:
        return CategoryCodec(column.levels or sorted(set(observed.tolist())))
    if column.kind != "number":
        return NumberCodec(1 if (observed % MICROSECONDS_PER_DAY).any() else MICROSECONDS_PER_DAY)
    if np.isin(observed, (0, 1)).all():
        return CategoryCodec([0, 1])
    if summarize_columns(observed[:, None]).is_constant[0]:
        return CategoryCodec(np.unique(observed).tolist())
    # pandas stores an integer column that has missing values as floats.
    has_missing = len(observed) < len(column.values)
    is_integer = (observed % 1 == 0).all() and np.abs(observed).max() <= MAX_INTEGER
    step = 1 if column.integer_range or (has_missing and is_integer) else None
    if observed.min() < 0:
        return NumberCodec(step, column.integer_range)
    return NumberCodec(step, (0, column.integer_range and column.integer_range[1]))
