"""The diffusion model, with optional class labels."""

from typing import Any, Self

import numpy as np

from rbmlib._core.arguments import (
    validate_choice,
    validate_integer,
    validate_layer_sizes,
    validate_number,
    validate_optional_integer,
)
from rbmlib._core.arrays import CHUNK_SIZE, Array, Data, Parameters, Seed, as_parameter, iter_slices
from rbmlib._core.batch import Batch
from rbmlib._core.threads import count_workers, map_blocks, partition_rows
from rbmlib.models.labelled import Labelled, encode_labels, find_classes, validate_classes
from rbmlib.models.model import Model
from rbmlib.models.velocity_network import VelocityNetwork, initialize_layers, list_layer_sizes
from rbmlib.nn.mlp import MLP, check_layer_shapes, copy_layer_arrays, name_by_depth
from rbmlib.preprocessing.standardization import make_standardizer
from rbmlib.preprocessing.table_profile import TableProfile
from rbmlib.sampling.change_of_variables import integrate_log_density
from rbmlib.sampling.reverse_process import SAMPLERS, VelocityField, apply_guidance


class Diffusion(Model):
    """A model of real rows that learns to remove Gaussian noise, and samples by doing so.

    Diffusion models are due to Sohl-Dickstein and others (2015). One network serves DDPM, DDIM and
    flow matching, since the noise, the score and the velocity each determine the other two.

    Parameters
    ----------
    weights, biases : lists of arrays
        One of each for every layer; the hidden layers are SiLU. The inputs are the noisy row, 8
        features of the time and a one-hot class. The outputs are a mean for each column, and then
        a field for each, whose squareplus multiplies `variance`.
    shift, scale : arrays of shape (n_visible,)
        Noise is added to (x - shift) / scale.
    variance : array of shape (n_visible,)
        That of each column after this standardisation.
    classes : array, optional
        The labels on which the model is conditioned: numbers or text.

    Examples
    --------
    >>> import numpy as np, rbmlib as rl
    >>> labels = np.repeat(["low", "high"], 100)
    >>> X = np.random.default_rng(0).normal(np.where(labels == "low", 10, 50))[:, None]
    >>> model = rl.Diffusion.from_data(X, [32, 32], rng=0, labels=labels)
    >>> history = rl.train(model, X, labels=labels, epochs=300, rng=0, progress=False)
    >>> model.sample(2, labels=["high", "low"], rng=0).round(-1)
    array([[50.],
           [10.]])
    """

    alternatives = frozendict(
        encode="sample(n) or log_likelihood(X): a diffusion model has no low-dimensional code",
        reconstruct="loss(X), which is the error in denoising each row",
    )

    def __init__(
        self,
        weights: list[Data],
        biases: list[Data],
        shift: Data,
        scale: Data,
        variance: Data,
        classes: Data = None,
    ) -> None:
        self.weights, self.biases = copy_layer_arrays(weights, biases)
        self.classes = None if classes is None else validate_classes(classes, np.size(classes))
        hidden_sizes = [len(bias) for bias in self.biases[:-1]]
        sizes = list_layer_sizes(self.n_visible, hidden_sizes, _count_classes(self.classes))
        check_layer_shapes(self.weights, sizes)
        self.standardizer = make_standardizer(shift, scale, self.n_visible, self.dtype)
        self.variance = as_parameter(variance, "variance", 1, self.dtype)
        if np.shape(scale) != self.variance.shape or self.variance.min() < 0:
            raise ValueError("scale and a non-negative variance must have one value a column.")

    @classmethod
    def from_data(
        cls,
        X: Data,
        sizes: list[int],
        rng: Seed = None,
        *,
        labels: Data = None,
        sample_weight: Data = None,
    ) -> Self:
        """Return an untrained model, equal to independent Gaussian columns fitted to `X`.

        `sizes` lists the widths of the hidden layers. With `labels` the model is class-conditional,
        and `train` needs them too. `sample_weight` weights the rows of the fit.

        Images in [0, 1] and binary data have the scale 1/2 in every column. Other columns can have
        any units: the scale is the standard deviation, and at least a quarter of the range, which
        bounds the outliers.
        """
        profile = TableProfile.from_data(X, sample_weight)
        rows, (shift, scale, _) = profile.rows.astype(float), profile.summary
        scale = np.maximum(scale, np.ptp(rows, axis=0) / 4)
        if profile.is_bernoulli:
            scale = np.full_like(scale, 0.5)
        classes = None if labels is None else find_classes(labels)
        variance, sizes = rows.var(axis=0) / scale**2, validate_layer_sizes(sizes, 1)
        weights, biases = initialize_layers(len(scale), sizes, _count_classes(classes), rng)
        weights = [W.astype(profile.dtype) for W in weights]
        model = cls(weights, biases, shift, scale, variance, classes)
        model.encode_labels(labels, profile.table.shape[0])
        model.columns = profile.columns
        return model

    # The equations, for standardised rows on the path x = (1 - t) x_0 + t noise.

    def compute_gradient(
        self, x_0: Array, one_hot: Array, t: Array, noise: Array, weight: Array | float = 1.0
    ) -> Parameters:
        """Return the gradient of the mean over rows of -`weight` |velocity error|^2 / 2."""
        network = self.network
        trace = network.forward((1 - t) * x_0 + t * noise, t, one_hot)
        error = noise - x_0 - trace.velocity
        gradients, _ = network.backward(trace, weight / len(x_0) * error)
        return gradients

    def compute_batch_loss(self, batch: Batch, rng: Seed = 0, draws: int = 4) -> Array:
        """Return each row's flow-matching loss, averaged over `draws` stratified times."""
        x_0, rng = self.standardizer.transform(batch.inputs), np.random.default_rng(rng)
        one_hot, loss = self.encode_one_hot(batch.labels, len(x_0)), np.zeros_like(x_0[:, 0])
        for stratum in range(draws):
            t = (stratum + rng.random((len(x_0), 1), self.dtype)) / draws
            noise = rng.standard_normal(x_0.shape, self.dtype)
            velocity = self.network.forward((1 - t) * x_0 + t * noise, t, one_hot).velocity
            loss += np.square(noise - x_0 - velocity).sum(axis=1) / 2
        return loss / draws

    def make_velocity_field(self, one_hot: Array) -> VelocityField:
        """Return the function (x, t) -> velocity. A zero row of `one_hot` is unconditional."""
        network = self.network
        return lambda x, t: network.forward(x, t, one_hot).velocity

    def loss(self, X: Data, labels: Data = None, rng: Seed = None) -> Array:
        """Return an unbiased estimate of each row's flow-matching loss, given any `labels`.

        It is half the squared error of the velocity, summed over the standardised columns.
        """
        rows = self.cast_rows(self.validate_table(X))
        return self.compute_batch_loss(Batch(rows, self._find_indices(labels, len(rows))), rng)

    def sample(
        self,
        n: int,
        *,
        labels: Data = None,
        guidance: float = 1.0,
        sampler: str = "flow",
        steps: int | None = None,
        rng: Seed = None,
    ) -> Array:
        """Draw `n` rows, in the data's units. They are not clipped to the data's range.

        Parameters
        ----------
        labels : one label, or one for each row, optional
            The classes to generate. Without them the sample is unconditional.
        guidance : float
            The scale of classifier-free guidance. 0 ignores `labels`, 1 samples the conditional
            distribution, and larger values give more typical and less varied rows.
        sampler : "flow", "ddim" or "ddpm"
            The midpoint method on the flow's ODE, DDIM's deterministic steps, or DDPM's ancestral
            sampling.
        steps : int, optional
            By default 25 for "flow", which evaluates the network twice a step, 200 for "ddim",
            and 1000, the maximum of the last two, for "ddpm". Too few give too little variance.
        """
        n, guidance = validate_integer(n, "n"), validate_number(guidance, "guidance")
        if labels is None and guidance != 1:
            raise ValueError(f"{guidance=:g} needs a class to guide towards. Pass labels too.")
        run_sampler, default_steps = SAMPLERS[validate_choice(sampler, "sampler", SAMPLERS)]
        steps = validate_optional_integer(steps, "steps") or default_steps
        one_hot, rng = (
            self.encode_one_hot(self._find_indices(labels, n), n),
            np.random.default_rng(rng),
        )
        x = rng.standard_normal((n, self.n_visible), self.dtype)

        def run_block(rows: slice, rng: np.random.Generator) -> Array:
            conditional = self.make_velocity_field(one_hot[rows])
            unconditional = self.make_velocity_field(0 * one_hot[rows])
            velocity = apply_guidance(conditional, unconditional, guidance)
            return run_sampler(velocity, x[rows], rng, steps)

        blocks = partition_rows(n, max(1, CHUNK_SIZE // self._row_cost), count_workers())
        return self.standardizer.inverse_transform(np.vstack(map_blocks(run_block, blocks, rng)))

    def log_likelihood(
        self, X: Data, labels: Data = None, *, probes: int | None = None, rng: Seed = None
    ) -> Array:
        """Return each row's log-density under the probability-flow ODE, in the data's units.

        With `labels` it is conditional on them. It is exact to the solver's tolerance, at the cost
        of a backward pass for each column at each step. For wide rows, pass a number of `probes`:
        Hutchinson's (1989) unbiased estimate then takes that many passes.
        """
        probes, rng = validate_optional_integer(probes, "probes"), np.random.default_rng(rng)
        table = self.validate_table(X)
        row_count, column_count = table.shape
        one_hot = self.encode_one_hot(self._find_indices(labels, row_count), row_count)
        log_density = np.empty(row_count)
        for rows in iter_slices(row_count, self._row_cost):
            x = self.standardizer.transform(self.cast_rows(table[rows]))
            if probes is None:
                vectors = np.eye(column_count)
            else:
                vectors = rng.choice([-1, 1], (probes, *x.shape)) / probes**0.5
            log_density[rows] = self._integrate_rows(x, one_hot[rows], vectors.astype(self.dtype))
        log_density -= np.log(self.standardizer.scale, dtype=float).sum()
        return log_density[0] if np.ndim(X) == 1 else log_density

    def _integrate_rows(self, x: Array, one_hot: Array, probes: Array) -> Array:
        network = self.network

        def evaluate_field(points: Array, t: float) -> tuple[Array, Array]:
            trace = network.forward(points.astype(self.dtype), t, one_hot)
            return trace.velocity, network.compute_divergence(trace, probes)

        return integrate_log_density(evaluate_field, x)

    # Labels. A batch holds indices into `classes`, as for a `Labelled` model.

    def _find_indices(self, labels: Data, row_count: int) -> Array | None:
        """Return the class index of each row, given no label, one label, or one a row."""
        if labels is None:
            return None
        return self.encode_labels(
            [labels] * row_count if np.ndim(labels) == 0 else labels, row_count
        )

    def encode_labels(self, labels: Data, row_count: int) -> Array | None:
        if self.classes is not None:
            return encode_labels(labels, self.classes, row_count)
        if labels is not None:
            raise TypeError(
                "labels must be None for an unconditional Diffusion. To condition on them, build "
                "it with from_data(X, sizes, labels=labels)."
            )
        return None

    def encode_one_hot(self, indices: Array | None, row_count: int) -> Array:
        """Return the class `indices` as one-hot rows, or rows of zeros if they are None."""
        one_hot = np.zeros((row_count, _count_classes(self.classes)), self.dtype)
        if indices is not None:
            one_hot[np.arange(row_count), indices] = 1
        return one_hot

    def pack_batch(self, batch: Batch) -> Array:
        return self._batch_format.pack_batch(self, batch)

    def unpack_batch(self, batch: Batch | Data) -> Batch:
        return self._batch_format.unpack_batch(self, batch)

    @property
    def _batch_format(self) -> Any:
        return Model if self.classes is None else Labelled

    @property
    def network(self) -> VelocityNetwork:
        """The network from a noisy standardised row to its velocity, on the model's own arrays."""
        activations = ["silu"] * (len(self.weights) - 1) + ["linear"]
        return VelocityNetwork(
            MLP.from_arrays(self.weights, self.biases, activations), self.variance
        )

    @property
    def parameters(self) -> Parameters:
        """The model's own arrays: "weights_0", "bias_0", "weights_1" and so on."""
        return name_by_depth(self.weights, self.biases)

    @property
    def n_visible(self) -> int:
        return len(self.biases[-1]) // 2

    @property
    def filters(self) -> Array:
        return self.weights[0][: self.n_visible].T

    @property
    def _row_cost(self) -> int:
        return max(map(len, self.biases))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self.standardizer._asdict()

    def __repr__(self) -> str:
        sizes = f"n_visible={self.n_visible}, sizes={[len(bias) for bias in self.biases[:-1]]}"
        return f"Diffusion({sizes}, n_classes={_count_classes(self.classes)}, dtype={self.dtype})"


def _count_classes(classes: Array | None) -> int:
    return 0 if classes is None else len(classes)
