"""The rules that train networks by backpropagation: autoencoders, predictors and VAEs."""

from dataclasses import dataclass

import numpy as np

from rbmlib._core.arguments import validate_number
from rbmlib._core.arrays import Array
from rbmlib._core.batch import Batch
from rbmlib._core.numerics import sample_bernoulli
from rbmlib.learning.rules.rule import Rule, Update
from rbmlib.learning.settings import State, setting
from rbmlib.models.base_autoencoder import BaseAutoencoder
from rbmlib.models.predictor import Predictor
from rbmlib.models.vae import VAE


@dataclass(frozen=True)
class Backprop(Rule):
    """Descend the gradient of the mean loss. With corruption, it trains a denoiser.

    The denoising autoencoder is due to Vincent and others (2008).

    Parameters
    ----------
    mask : float
        The probability that each input is set to zero. The target stays clean.
    noise : float
        The standard deviation of normal noise added to each input.

    Both act on what the first layer sees: standardised rows, if the model has a scale. For a
    `Classifier` or `Regressor`, the inputs that survive the mask are scaled up to keep their mean.

    Examples
    --------
    >>> import rbmlib as rl
    >>> rl.Backprop()(rl.Autoencoder([[1.0], [2.0]]), [[1, 0]])["weights"][0].round(6)
    array([-0.017783])
    """

    mask: float = setting(validate_number, 0.0, below=1)
    noise: float = setting(validate_number, 0.0)
    model_type = BaseAutoencoder | Predictor
    requirement = "an autoencoder, a Classifier or a Regressor"

    def compute_directions(
        self,
        model: BaseAutoencoder | Predictor,
        batch: Batch,
        state: State,
        rng: np.random.Generator,
    ) -> Update:
        """Return minus the gradient of the loss between clean targets and corrupted inputs."""
        x = self.corrupt(model.standardizer.transform(batch.inputs), rng)
        if self.mask and isinstance(model, Predictor):  # inverted dropout
            x = x / (1 - self.mask)
        return model.compute_negative_gradient(x, batch), state

    def corrupt(self, x: Array, rng: np.random.Generator) -> Array:
        """Return the rows `x` with noise added and inputs masked."""
        if self.noise:
            x = x + self.noise * rng.standard_normal(x.shape, dtype=x.dtype)
        return x * sample_bernoulli(np.full_like(x, 1 - self.mask), rng) if self.mask else x


@dataclass(frozen=True)
class Reparameterized(Rule):
    """Maximise a `VAE`'s evidence lower bound, by backpropagation through one draw of z a row."""

    model_type, requirement = VAE, "a VAE"

    def compute_directions(
        self, vae: VAE, batch: Batch, state: State, rng: np.random.Generator
    ) -> Update:
        """Return an unbiased estimate of the gradient of the mean bound."""
        return vae.gradient(batch.inputs, rng), state
