"""A layer made of several unit types side by side."""

import math
from typing import Any, Self

import numpy as np

from rbmlib._core.arguments import describe_value
from rbmlib._core.arrays import Array, Data, as_parameter
from rbmlib.units.layer import Layer
from rbmlib.units.padded_categorical import merge_categorical_blocks


class Blocks(Layer):
    """Several layers joined into one, such as pixels followed by a label.

    A learned sigma is named after its block's position: "sigma_0", "sigma_1" and so on.
    So is a `log_factor`.

    Parameters
    ----------
    blocks : list of Layer
        The blocks, in the order of their columns.
    bias : array, optional
        Biases for the whole layer, instead of the blocks' own.

    Examples
    --------
    >>> import rbmlib as rl
    >>> rl.Blocks([rl.Bernoulli(784), rl.Categorical(10)]).size
    794
    """

    def __init__(self, blocks: list[Layer], bias: Data = None) -> None:
        if not isinstance(blocks, list | tuple) or not all(isinstance(b, Layer) for b in blocks):
            raise TypeError(
                "blocks must be a list of layers, as in Blocks([Bernoulli(784), Categorical(10)]); "
                f"got {describe_value(blocks)}."
            )
        blocks = [block for layer in blocks for block, _ in layer.get_blocks()]
        if any(block.features_per_column > 1 for block in blocks):
            raise ValueError(
                "Beta and Switch units cannot be blocks. For values in [0, 1] use "
                "TruncatedExponential units."
            )
        if len({block.learn_bias for block in blocks}) != 1:
            raise ValueError("Pass at least one block, and give them all the same learn_bias.")
        block_biases = np.concatenate([block.bias for block in blocks])
        super().__init__(
            block_biases if bias is None else as_parameter(bias, "bias", 1), blocks[0].learn_bias
        )
        ends = np.cumsum([block.size for block in blocks])
        self._blocks = []
        for block, end in zip(blocks, ends, strict=True):
            block, columns = block.astype(self.bias.dtype), slice(end - block.size, end)
            block.bias = self.bias[columns]  # a view, so that training moves both
            self._blocks.append((block, columns))
        self._merged_blocks = merge_categorical_blocks(self._blocks, self.bias)

    def get_blocks(self) -> list[tuple[Layer, slice]]:
        """Return each block with its columns."""
        return self._blocks

    def _call_blocks(self, method: str, x: Array, *arguments: Any) -> list[Any]:
        return [
            getattr(block, method)(x[..., columns], *arguments) for block, columns in self._blocks
        ]

    def _evaluate_blocks(self, method: str, x: Array, *arguments: Any) -> list[Array]:
        """Call a `method` that has one value a row or a column, and so allows merged blocks."""
        return [getattr(block, method)(x[..., c], *arguments) for block, c in self._merged_blocks]

    def _concatenate_blocks(self, method: str, x: Array, *arguments: Any) -> Array:
        return np.concatenate(self._evaluate_blocks(method, x, *arguments), axis=-1)

    def _gather_attribute(self, name: str) -> Array:
        values = np.empty_like(self.bias)
        for block, columns in self._merged_blocks:
            values[columns] = getattr(block, name)
        return values

    step_size = property(lambda self: self._gather_attribute("step_size"))
    column_scale = property(lambda self: self._gather_attribute("column_scale"))
    bias_offset = property(lambda self: self._gather_attribute("bias_offset"))
    inverse_width = property(lambda self: self._gather_attribute("inverse_width"))

    def _gather_parameters(self, attribute: str) -> dict[str, tuple[Any, slice]]:
        return {
            f"{name}_{n}": (block, columns)
            for n, (block, columns) in enumerate(self._blocks)
            for name in getattr(block, attribute)
        }

    learned_sigmas = property(lambda self: self._gather_parameters("learned_sigmas"))
    learned_factors = property(lambda self: self._gather_parameters("learned_factors"))

    def log_normalizer(self, field: Array) -> Array:
        return np.sum(self._evaluate_blocks("log_normalizer", field), axis=0)

    def log_normalizer_at_input(self, inputs: Array) -> Array:
        return np.sum(self._evaluate_blocks("log_normalizer_at_input", inputs), axis=0)

    def log_weight(self, x: Array) -> Array:
        return np.sum(self._evaluate_blocks("log_weight", x), axis=0)

    def mean(self, field: Array) -> Array:
        return self._concatenate_blocks("mean", field)

    def sample(self, field: Array, rng: np.random.Generator) -> Array:
        return self._concatenate_blocks("sample", field, rng)

    def features(self, x: Array) -> Array:
        return self._concatenate_blocks("features", x)

    def mean_features(self, field: Array) -> Array:
        return self._concatenate_blocks("mean_features", field)

    def score(self, x: Array, field: Array) -> Array:
        return np.concatenate(
            [b.score(x[..., columns], field[..., columns]) for b, columns in self.get_blocks()], -1
        )

    def sample_tempered(
        self, field: Array, base: Self, base_field: Array, beta: Any, rng: np.random.Generator
    ) -> Array:
        draws = [
            block.sample_tempered(
                field[..., columns], base_block, base_field[..., columns], beta, rng
            )
            for (block, columns), (base_block, _) in zip(
                self._merged_blocks, base._merged_blocks, strict=True
            )
        ]
        return np.concatenate(draws, axis=-1)

    def initialize_weights(
        self, base: Self, X: Array, weights: Array, hidden: Layer, rng: np.random.Generator
    ) -> tuple[Self, Array]:
        starts = [
            block.initialize_weights(base_block, X[:, columns], weights[columns], hidden, rng)
            for (block, columns), (base_block, _) in zip(
                self._blocks, base.get_blocks(), strict=True
            )
        ]
        return type(self)([block for block, _ in starts]), np.vstack([w for _, w in starts])

    def compute_column_weights(self, weights: Array) -> Array:
        return np.vstack([block.compute_column_weights(weights[c]) for block, c in self._blocks])

    def compute_decay_gradient(self, weights: Array) -> Array:
        return np.vstack(
            [block.compute_decay_gradient(weights[columns]) for block, columns in self._blocks]
        )

    def split_units(self) -> list[tuple[Layer, Array]]:
        return [
            (unit, columns.start + indices)
            for block, columns in self._blocks
            for unit, indices in block.split_units()
        ]

    def adapt_to_rows(self, X: Array, rng: np.random.Generator) -> Self:
        return type(self)(self._call_blocks("adapt_to_rows", X, rng))

    def fitted(self, X: Array) -> Self:
        return type(self)(self._call_blocks("fitted", X))

    @property
    def n_states(self) -> float:
        counts = [block.n_states for block, _ in self._blocks]
        return math.inf if math.inf in counts else math.prod(counts)

    def get_states(self, index: Array) -> Array:
        digits = np.unravel_index(index, [int(block.n_states) for block, _ in self._blocks])
        return np.hstack([p.get_states(d) for (p, _), d in zip(self._blocks, digits, strict=True)])

    def contains_only_states(self, x: Array) -> bool:
        return all(self._call_blocks("contains_only_states", x))

    def check_values(self, x: Array, missing: bool = False) -> None:
        self._call_blocks("check_values", x, missing)

    def get_config(self) -> dict[str, Any]:
        return {"blocks": [block for block, _ in self._blocks]}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_config()["blocks"],)  # rebuilds the views of the bias

    def __repr__(self) -> str:
        return f"Blocks({self.get_config()['blocks']})"
