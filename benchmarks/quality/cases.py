"""The data sets on which the defaults are evaluated. The tests import some of them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import logsumexp
from sklearn import datasets

import rbmlib as rl


@dataclass
class Case:
    """Training rows, held-out rows and the model to fit; for a mixture, also its ground truth."""

    X: Any
    held_out: Any
    n_hidden: int
    visible: Any = rl.Bernoulli
    hidden: Any = rl.Bernoulli
    centres: Any = None
    generator: float | None = None  # the true distribution's mean held-out log-likelihood

    def model(self, seed):
        return rl.RBM.from_data(
            self.X, self.n_hidden, seed, visible=self.visible, hidden=self.hidden
        )

    def shares(self, rows):
        """Return the fraction of the rows that lie nearest to each centre."""
        nearest = np.square(rows[:, None] - self.centres).sum(axis=2).argmin(axis=1)
        return np.bincount(nearest, minlength=len(self.centres)) / len(rows)


def split_case(rows, train_row_count, n_hidden, visible=rl.Bernoulli, **options):
    rows = np.asarray(rows, np.float32)
    return Case(
        rows[:train_row_count],
        rows[train_row_count : train_row_count + 2000],
        n_hidden,
        visible,
        **options,
    )


def create_pattern_case(shares, bit_count, flip_probability, train_row_count, n_hidden, seed=0):
    """Return a mixture of random bit patterns with weights `shares` and independent bit flips."""
    rng = np.random.default_rng(seed)
    centres = rng.random((len(shares), bit_count)) < 0.5
    rows = centres[rng.choice(len(shares), train_row_count + 1000, p=shares)]
    rows ^= rng.random(rows.shape) < flip_probability
    flips = (rows[train_row_count:, None] ^ centres).sum(axis=2)
    log_p = (
        np.log(shares)
        + flips * np.log(flip_probability)
        + (bit_count - flips) * np.log1p(-flip_probability)
    )
    return split_case(
        rows, train_row_count, n_hidden, centres=1.0 * centres, generator=logsumexp(log_p, 1).mean()
    )


def create_gaussian_case(shares, centres, sigma, train_row_count, n_hidden, seed=0):
    """Return a mixture of isotropic Gaussians with weights `shares`."""
    rng, centres = np.random.default_rng(seed), np.asarray(centres, float)
    rows = rng.normal(centres[rng.choice(len(shares), train_row_count + 1000, p=shares)], sigma)
    log_densities = stats.norm.logpdf(rows[train_row_count:, None], centres, sigma)
    log_p = np.log(shares) + log_densities.sum(axis=2)
    return split_case(
        rows,
        train_row_count,
        n_hidden,
        rl.Gaussian,
        centres=centres,
        generator=logsumexp(log_p, 1).mean(),
    )


def sample_ising(temperature):
    return rl.datasets.ising(5000, temperature, rng=0).astype(float)


def ising_energy(spins):
    lattice = spins.reshape(len(spins), *[int(spins.shape[1] ** 0.5)] * 2)
    return -sum((lattice * np.roll(lattice, 1, axis)).mean(axis=(1, 2)) for axis in (1, 2))


def digits():
    return rl.datasets.binarize(rl.datasets.mnist_5k()[0])


def sample_patches(name="camera", row_count=7000, size=6):
    return rl.datasets.patches(row_count, size, photograph=name, rng=7)


def load_table_case(load_dataset, train_row_count, n_hidden, scale=1.0, **options):
    rows = np.random.default_rng(0).permutation(load_dataset().data) * scale
    return split_case(rows, train_row_count, n_hidden, rl.Gaussian, **options)


def load_labelled_wine_case():
    X, y = datasets.load_wine(return_X_y=True)
    rows = np.random.default_rng(0).permutation(np.hstack([X, np.eye(3)[y]]))
    return split_case(rows, 140, 16, rl.Blocks([rl.Gaussian(13), rl.Categorical(3)]))


def create_categorical_case():
    rows = rl.datasets.one_hot(
        np.floor(4 * sample_patches(row_count=6000, size=4)), levels=[0, 1, 2, 3]
    )
    return split_case(rows, 4000, 16, rl.Categorical(64, levels=4))


def load_file_case(path, n_hidden):
    """Return a benchmark's training rows, and its test rows or else its validation rows."""
    arrays = np.load(path)
    held_out = arrays["test" if "test" in arrays else "valid"]
    return Case(arrays["train"].astype(np.float32), held_out.astype(np.float32), n_hidden)


def load_fashion_case(path):
    images, _ = rl.read_data(path)
    return split_case(images[:7000].reshape(7000, -1) > 127, 5000, 64)


DENSITY_SETS = ["dna", "nips", "adult", "connect4", "bbc", "voting", "plants"]
CORNERS = [[0, 0], [10, 0], [0, 10]]
BUNDLED = {
    "Binary patches × 100": lambda: split_case(
        rl.datasets.binarize(rl.datasets.patches(3000, 10, rng=0)), 2000, 100
    ),
    "Two patterns × 21": partial(create_pattern_case, [0.5, 0.5], 400, 0.02, 3000, 21),
    "Five patterns × 21": partial(
        create_pattern_case, [0.4, 0.3, 0.15, 0.1, 0.05], 400, 0.05, 3000, 21
    ),
    **{
        f"Three patterns × {n_hidden}": partial(
            create_pattern_case, [0.7, 0.2, 0.1], 50, 0.05, 1000, n_hidden
        )
        for n_hidden in (2, 12, 13, 22)
    },
    "Ising 1.75 × 64": lambda: split_case(sample_ising(1.75) > 0, 4000, 64),
    "Ising 2.25, Spin × 64": lambda: split_case(sample_ising(2.25), 4000, 64, rl.Spin),
    **{
        f"Points × {n_hidden}": partial(
            create_gaussian_case, [0.7, 0.2, 0.1], CORNERS, 0.5, 1000, n_hidden
        )
        for n_hidden in (4, 32)
    },
    **{
        f"Digits × {n_hidden}": lambda n_hidden=n_hidden: split_case(digits(), 4000, n_hidden)
        for n_hidden in (8, 9, 16, 100, 500)
    },
    "50 digits × 16": lambda: split_case(digits(), 50, 16),
    "Noise × 20": lambda: split_case(np.random.default_rng(0).random((1100, 60)) < 0.2, 100, 20),
    "Iris × 8": partial(load_table_case, datasets.load_iris, 110, 8, [1e-3, 1, 10, 100]),
    "Wine × 20": partial(load_table_case, datasets.load_wine, 140, 20),
    "Breast cancer × 30": partial(load_table_case, datasets.load_breast_cancer, 450, 30),
    "Diabetes, Gaussian hidden × 4": partial(
        load_table_case, datasets.load_diabetes, 350, 4, hidden=rl.Gaussian
    ),
    "Wine and label, Blocks × 16": load_labelled_wine_case,
    "Camera, Gaussian × 16": lambda: split_case(sample_patches(), 5000, 16, rl.Gaussian),
    "Camera, Beta × 16": lambda: split_case(sample_patches(), 5000, 16, rl.Beta),
    "Grass, Beta × 16": lambda: split_case(sample_patches("grass"), 5000, 16, rl.Beta),
    "Camera, TruncatedExponential × 16": lambda: split_case(
        sample_patches(), 5000, 16, rl.TruncatedExponential
    ),
    "Camera, Categorical × 16": create_categorical_case,
}


def get_file_cases(data_directory, fashion_images=None):
    """Return the builders of the cases whose data is not bundled."""
    cases = {
        "dna × 50": partial(load_file_case, data_directory / "dna.npz", 50),
        "nips × 21": partial(load_file_case, data_directory / "nips.npz", 21),
    }
    return cases | (
        {"Fashion-MNIST × 64": partial(load_fashion_case, fashion_images)} if fashion_images else {}
    )


def sample_mixture_cases(seed, count=8):
    """Return the builders of `count` mixtures with random sizes, weights and noise."""
    rng, cases = np.random.default_rng(seed), {}

    def sample_log_uniform(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high)))

    for index in range(count):
        component_count, row_count = rng.integers(2, 7), int(sample_log_uniform(1000, 5000))
        shares = 0.05 + (1 - 0.05 * component_count) * rng.dirichlet(np.ones(component_count))
        n_hidden = int(sample_log_uniform(12, 100))
        if index % 3 == 2:
            centres = rng.normal(0, 6, (component_count, int(sample_log_uniform(2, 20))))
            build = partial(create_gaussian_case, shares, centres, sample_log_uniform(0.3, 1))
            name = f"Gaussians in {centres.shape[1]} dimensions"
        else:
            bit_count = int(sample_log_uniform(30, 500))
            flip_probability = sample_log_uniform(0.01, 0.1)
            build = partial(create_pattern_case, shares, bit_count, flip_probability)
            name = f"patterns of {bit_count} bits, {flip_probability:.0%} flipped"
        title = f"{component_count} {name}, {row_count} rows × {n_hidden}"
        cases[title] = partial(build, row_count, n_hidden, seed)
    return cases


def compute_log_likelihoods(rbm, case, ais_steps=2000):
    """Return each held-out row's log-likelihood: exact for few states, and otherwise by AIS."""
    state_count = min(rbm.visible.n_states, rbm.hidden.n_states)
    is_exact = state_count <= (2**22 if type(rbm.visible) is rl.Bernoulli else 2**20)
    log_z = None if is_exact else rl.ais(rbm, case.X, steps=ais_steps, rng=0).log_z
    return rl.log_likelihood(rbm, case.held_out, log_z)


def score(rbm, case):
    """Return the mean held-out log-likelihood."""
    return compute_log_likelihoods(rbm, case).mean()


def score_independent_units(case):
    """Return the mean held-out log-likelihood of independent units of type `case.visible`."""
    base = case.model(0).visible.astype(float).fitted(case.X)
    rows = base.move_to_interior(case.held_out.astype(float))
    return (base.log_weight(rows) - base.log_normalizer(base.bias)).mean()
