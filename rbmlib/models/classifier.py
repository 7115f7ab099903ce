"""A feed-forward network with a softmax output."""

from typing import Any, Self

from scipy.special import log_softmax

from rbmlib._core.arrays import Array, Data, Parameters, Seed
from rbmlib._core.batch import Batch
from rbmlib._core.numerics import softmax
from rbmlib.models.labelled import Labelled, find_classes, validate_classes
from rbmlib.models.predictor import Predictor, copy_encoder, initialize_layers
from rbmlib.preprocessing.table_profile import TableProfile


class Classifier(Labelled, Predictor):
    """Hidden layers and a softmax. `train(classifier, X, labels=labels)` updates them all.

    The loss of a row is -log p(label | row).

    Parameters
    ----------
    weights, biases : lists of arrays
        One of each for every layer, from the data to the softmax. Weights are (inputs, outputs).
    classes : array
        The label of each output: numbers or text.
    linear : list of int, optional
        The hidden layers that have no activation, counted from 0.
    shift, scale : arrays of shape (n_visible,), optional
        The first layer sees (x - shift) / scale. Without them, the data must lie in [0, 1].
    activation : "sigmoid", "relu" or "silu"
        That of the other hidden layers.

    Examples
    --------
    >>> import rbmlib as rl
    >>> X, labels = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "differ", "differ", "same"]
    >>> classifier = rl.Classifier.from_data(X, labels, [8], rng=0)
    >>> history = rl.train(classifier, X, labels=labels, rng=0, progress=False)
    >>> classifier.predict([[1, 0], [1, 1]]).tolist()
    ['differ', 'same']
    """

    alternatives = frozendict(
        reconstruct="predict(X): a classifier has no decoder",
        sample="generate on a LabelledDBN, from train_stack(X, sizes, labels=labels)",
        log_likelihood="loss(X, labels), which is -log p(label | row)",
    )

    def __init__(
        self,
        weights: list[Data],
        biases: list[Data],
        classes: Data,
        linear: list[int] | None = None,
        shift: Data = None,
        scale: Data = None,
        activation: str = "sigmoid",
    ) -> None:
        super().__init__(weights, biases, linear, shift, scale, activation)
        self.classes = validate_classes(classes, len(self.biases[-1]))

    @classmethod
    def from_data(
        cls,
        X: Data,
        labels: Data,
        sizes: list[int],
        rng: Seed = None,
        *,
        activation: str = "sigmoid",
        sample_weight: Data = None,
    ) -> Self:
        """Return a random network for these `labels`, with hidden layers of the given `sizes`.

        With no hidden layer it is logistic regression. The columns are standardised, unless `X`
        holds binary data, grey images or probabilities. `activation` is as for the class, and
        `sample_weight` as for `train`.
        """
        profile, classes = TableProfile.from_data(X, sample_weight), find_classes(labels)
        model = cls(
            classes=classes, **initialize_layers(profile, sizes, len(classes), activation, rng)
        )
        model.encode_labels(labels, profile.table.shape[0])
        model.columns = profile.columns
        return model

    @classmethod
    def from_model(cls, model: Any, labels: Data, rng: Seed = None) -> Self:
        """Put a new softmax for these `labels` on a copy of the encoder of `model`.

        The model is an RBM, an autoencoder, a `DBN` or a `DeepAutoencoder`, with Bernoulli or
        Gaussian hidden units.
        """
        classes = find_classes(labels)
        classifier = cls(classes=classes, **copy_encoder(model, len(classes), rng))
        classifier.columns = model.columns
        return classifier

    def compute_log_probabilities(self, x: Array) -> Array:
        """Return the log of the softmax of the logits, for the (unchecked) array `x`."""
        return log_softmax(self.compute_outputs(x), axis=-1)

    def compute_negative_gradient(self, x: Array, batch: Batch) -> Parameters:
        """Return the gradient of the mean log p(label | x), for the labels of `batch`."""
        network = self.network
        trace = network.forward(x)
        delta = self.encode_one_hot(batch) - softmax(trace.output, axis=-1)
        gradients, _ = network.backward(trace, delta / len(x), to_input=False)
        return gradients
