"""Convert a DataFrame of mixed column types to rows for a model, and back."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np

from rbmlib._core.arguments import describe_value, validate_integer
from rbmlib._core.arrays import Array, Data, as_numbers, as_table
from rbmlib._core.configurable import Configurable
from rbmlib.preprocessing.column_codecs import Codec, fit_codecs
from rbmlib.preprocessing.frames import Column, build_frame, read_columns
from rbmlib.units import Bernoulli, Blocks, Categorical, Gaussian


class TableEncoder(Configurable):
    """Converts a pandas or polars frame to rows of numbers, and such rows to a frame.

    Build it with `from_data`. Numbers, dates and durations become Gaussian units, columns with two
    levels become Bernoulli units, and other categories become one-hot Categorical units. The
    encoded columns are grouped in that order. A missing value is NaN in each column of its unit.
    If the numbers are grey pixels or probabilities, they are the means of Bernoulli units.

    Parameters
    ----------
    backend : {"pandas", "polars"}
        The library of the frames that `decode` returns.
    schema : list of tuple
        The name, kind and dtype of each of the frame's columns.
    codecs : list
        The encoding of each of those columns.

    Attributes
    ----------
    slices : dict
        The slice of the encoded columns that belongs to each of the frame's columns, by name.
    levels : dict
        The levels of each column that has them, by name, in the order of its encoded columns.

    Examples
    --------
    >>> import pandas as pd, rbmlib as rl
    >>> frame = pd.DataFrame({"colour": ["red", "green", "blue", None], "age": [31, 45, 28, 52]})
    >>> encoder = rl.TableEncoder.from_data(frame)
    >>> encoder.layer
    Blocks([Gaussian(1), Categorical(3, levels=3)])
    >>> encoder.encode(frame)[2:].tolist()
    [[28.0, 1.0, 0.0, 0.0], [52.0, nan, nan, nan]]
    >>> encoder.decode([[39.7, 0.2, 0.7, 0.1]])
      colour  age
    0  green   40
    """

    def __init__(self, backend: str, schema: list[tuple[Any, ...]], codecs: list[Codec]) -> None:
        self.backend, self.schema, self.codecs = backend, schema, codecs
        self._codecs = {name: codec for (name, _, _), codec in zip(schema, codecs, strict=True)}
        order = [Gaussian, Bernoulli, Categorical]
        names = sorted(self._codecs, key=lambda name: order.index(self._codecs[name].unit_type))
        ends = accumulate(self._codecs[name].width for name in names)
        self.slices = {
            name: slice(end - self._codecs[name].width, end)
            for name, end in zip(names, ends, strict=True)
        }
        self.levels = {name: c.levels for name, c in self._codecs.items() if hasattr(c, "levels")}
        self._width = sum(codec.width for codec in codecs)

    @classmethod
    def from_data(
        cls, frame: Data, *, categorical: Sequence[Any] = (), max_levels: int = 250
    ) -> Self:
        """Return an encoder for the columns of `frame`.

        Parameters
        ----------
        frame : pandas or polars DataFrame
        categorical : list of column names
            Numeric columns whose values are categories, such as postal codes.
        max_levels : int
            A column with more levels, such as an identifier, raises ValueError.
        """
        max_levels = validate_integer(max_levels, "max_levels", minimum=2)
        if isinstance(categorical, str) or not np.iterable(categorical):
            raise TypeError(f"categorical must be a list of column names; got {categorical!r}.")
        backend, columns = read_columns(frame)
        categorical, names = list(categorical), [column.name for column in columns]
        if unknown := [name for name in categorical if name not in names]:
            raise ValueError(
                f"categorical has {unknown}, but the frame's columns are {describe_value(names)}."
            )
        codecs = fit_codecs(columns, categorical)
        for name, codec in zip(names, codecs, strict=True):
            if codec.width > max_levels:
                raise ValueError(
                    f"Column {name!r} has {codec.width} levels, and max_levels is {max_levels}. "
                    "Drop it if it is an identifier, or convert it if it holds numbers or dates as "
                    "text. Otherwise merge its rare levels, or raise max_levels."
                )
        return cls(backend, [(c.name, c.kind, c.dtype) for c in columns], codecs)

    @property
    def layer(self) -> Blocks:
        """The units of the encoded columns, to pass to `RBM.from_data` as `visible`."""
        types = [codec.unit_type for codec in self.codecs]
        scalars = [unit(types.count(unit)) for unit in (Gaussian, Bernoulli) if unit in types]
        return Blocks(scalars + [Categorical(c.width) for c in self.codecs if c.width > 1])

    def encode(self, frame: Data) -> Array:
        """Return `frame` as float64 rows. Its columns are matched by name, in any order."""
        columns = {column.name: column for column in read_columns(frame)[1]}
        missing = [name for name in self.slices if name not in columns]
        unexpected = [name for name in columns if name not in self.slices]
        if missing or unexpected:
            raise ValueError(
                f"frame must have the columns that from_data was given. Add {missing}, with "
                f"missing values if they are unknown, and drop {unexpected}."
            )
        X = np.full((len(frame), self._width), np.nan)
        for name, kind, dtype in self.schema:
            column = columns[name]
            if not column.find_observed().any():
                continue  # a column of missing values may have any dtype
            if column.kind != kind and name not in self.levels:
                raise TypeError(
                    f"Column {name!r} has dtype {column.dtype[0]}. Convert it to {dtype[0]}, which "
                    "it had in from_data."
                )
            X[:, self.slices[name]] = self._codecs[name].encode(column)
        return X

    def decode(self, X: Data, index: Data = None) -> Data:
        """Return the rows `X` as a frame with the original columns, in their order and dtypes.

        A category gets its most probable level, an integer is rounded, and NaN stays missing.
        A column of numbers that had no negative value is clipped at zero.
        For pandas, `index` labels the rows; pass `frame.index` to align the result with `frame`.
        """
        x = as_numbers(as_table(X)).astype(float)
        if x.shape[1] != self._width:
            raise ValueError(
                f"X must have the {self._width} columns that encode returns; got shape {x.shape}."
            )
        if np.isinf(x).any():
            raise ValueError("X holds infinity. Pass finite numbers, with NaN for missing values.")
        columns = [
            Column(name, kind, self._codecs[name].decode(x[:, self.slices[name]]), dtype)
            for name, kind, dtype in self.schema
        ]
        return build_frame(self.backend, columns, index)

    def __repr__(self) -> str:
        return f"TableEncoder({len(self.schema)} {self.backend} columns, layer={self.layer})"
