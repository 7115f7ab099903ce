"""Several small RBMs in one set of arrays, so that each NumPy call serves them all."""

import copy
from collections.abc import Sequence

import numpy as np

from rbmlib._core.arrays import Array
from rbmlib.models.rbm import RBM
from rbmlib.units import Layer


class RBMEnsemble(RBM):
    """Copies of the parameters of `members`, stacked on a first axis. It serves training alone.

    States have the axes (row, member, unit). Rules index the first and layers act on the last, so
    only the products with the weights need to know about the members.
    """

    def __init__(self, members: Sequence[RBM]) -> None:
        self.weights, self.fill_values = np.stack([rbm.weights for rbm in members]), None
        self.visible = _stack_layers([rbm.visible for rbm in members])
        self.hidden = _stack_layers([rbm.hidden for rbm in members])

    def hidden_field(self, v: Array) -> Array:
        return _compute_fields(self.visible.features(v), self.weights, self.hidden.bias)

    def visible_field(self, h: Array) -> Array:
        return _compute_fields(self.hidden.features(h), self.weights.mT, self.visible.bias)


def _stack_layers(layers: Sequence[Layer]) -> Layer:
    stacked = copy.copy(layers[0])
    stacked.bias = np.stack([layer.bias for layer in layers])
    return stacked


def _compute_fields(x: Array, matrices: Array, biases: Array) -> Array:
    fields = np.empty((len(x), *biases.shape), biases.dtype)
    np.matmul(x.swapaxes(0, 1), matrices, out=fields.swapaxes(0, 1))
    fields += biases
    return fields
