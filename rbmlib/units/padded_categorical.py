"""Adjacent categorical blocks as one layer, so that a table's columns share each NumPy call."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

import numpy as np

from rbmlib._core.arrays import Array
from rbmlib.units.categorical import Categorical
from rbmlib.units.layer import Layer

MAX_PADDING_PER_BLOCK = 64  # columns, which cost about as much as the calls for one more block

type Block = tuple[Layer, slice]


class PaddedCategorical(Categorical):
    """Units of unequal `level_counts`, each padded to the largest by levels of probability zero.

    It serves only the conditionals of `Blocks`, and shares the array `bias` with it.
    """

    def __init__(self, bias: Array, level_counts: Array) -> None:
        Layer.__init__(self, bias)
        self.bias, self.levels = bias, int(level_counts.max())
        self._first_columns = level_counts.cumsum() - level_counts
        levels = np.arange(self.levels)[:, None]
        self._is_padding = levels >= level_counts
        self._columns = self._first_columns + np.minimum(levels, level_counts - 1)
        self._column_units, self._column_levels = np.nonzero(~self._is_padding.T)

    def _list_first_columns(self) -> Array:
        return self._first_columns

    def _group_by_level(self, x: Array) -> Array:
        grouped = np.moveaxis(x, -1, 0)[self._columns]
        grouped[self._is_padding] = -np.inf
        return np.moveaxis(grouped, 1, -1)

    def _as_columns(self, x: Array) -> Array:
        return np.moveaxis(x[self._column_levels, ..., self._column_units], 0, -1)


def merge_categorical_blocks(blocks: Sequence[Block], bias: Array) -> list[Block]:
    """Replace each run of adjacent `Categorical` blocks by one layer, on its part of `bias`."""
    merged: list[Block] = []
    for is_categorical, group in groupby(blocks, lambda block: type(block[0]) is Categorical):
        run = list(group)
        merged += _merge_run(run, bias) if is_categorical else run
    return merged


def _merge_run(run: Sequence[Block], bias: Array) -> list[Block]:
    """Merge the whole `run` or, if that needs too much padding, each half of it."""
    if len(run) == 1:
        return list(run)
    layers = cast(list[Categorical], [layer for layer, _ in run])
    counts = np.repeat([x.levels for x in layers], [x.size // x.levels for x in layers])
    if (counts.max() - counts).sum() > MAX_PADDING_PER_BLOCK * len(run):
        return _merge_run(run[: len(run) // 2], bias) + _merge_run(run[len(run) // 2 :], bias)
    columns = slice(run[0][1].start, run[-1][1].stop)
    return [(PaddedCategorical(bias[columns], counts), columns)]
