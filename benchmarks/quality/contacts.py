"""Contact prediction on the Kunitz domain: RBMs against an inverse covariance."""

import numpy as np
from scipy.io import loadmat

import rbmlib as rl
from rbmlib.evaluation.couplings import subtract_average_product

from .common import parse_options, time_call

LEVEL_COUNT, MIN_SEPARATION = 21, 5


def compute_precision(scores, contacts, count):
    """Return the fraction of the `count` best-scoring distant pairs that are contacts."""
    pairs = np.triu_indices(len(contacts), MIN_SEPARATION)
    return contacts[pairs][np.argsort(-scores[pairs])[:count]].mean()


def score_by_inverse_covariance(X, weights):
    """Return the corrected Frobenius norms of the blocks of a ridge-regularised inverse."""
    covariance = np.cov(X.T, aweights=weights, bias=True)
    inverse = np.linalg.inv(covariance + 4.5 / weights.sum() ** 0.5 * np.eye(len(covariance)))
    blocks = inverse.reshape(2 * (len(inverse) // LEVEL_COUNT, LEVEL_COUNT))
    norms = np.sqrt(np.square(blocks).sum(axis=(1, 3)))
    np.fill_diagonal(norms, 0)
    return subtract_average_product(norms)


def score_by_rbm(X, weights, seed, **settings):
    """Return the corrected couplings of an RBM that is trained with these `settings`."""
    visible = rl.Categorical(X.shape[1], levels=LEVEL_COUNT)
    rbm = rl.RBM.from_data(X, 100, rng=seed, visible=visible, sample_weight=weights)
    rl.train(rbm, X, sample_weight=weights, metrics=[], rng=seed, progress=False, **settings)
    return rl.compute_couplings(rbm, X, weights, apc=True)


def make_manual_settings(X):
    """Return the settings of the recipe in reference/tables.md."""
    return {
        "rule": rl.PCD(),
        "optimizer": rl.Centered(rl.Adam(rl.LinearDecay(0.02), beta1=0, beta2=0.99)),
        "penalties": [rl.L1(5e-4)],
        "epochs": 150_000 // len(X) + 1,
    }


def main():
    files = "kunitz.fasta.gz and kunitz_contacts.mat"
    options = parse_options(__doc__, files, seeds=3, defaults=False, fragments=False)
    X = rl.datasets.read_alignment(options.data_directory / "kunitz.fasta.gz")
    contacts = loadmat(options.data_directory / "kunitz_contacts.mat")["cm"] > 0
    if not options.fragments:
        X = X[X[:, LEVEL_COUNT - 1 :: LEVEL_COUNT].mean(axis=1) <= 0.1]
    weights, counts = rl.datasets.compute_sequence_weights(X), (len(contacts), 2 * len(contacts))

    def print_row(method, scores):
        precisions = (f"{compute_precision(scores, contacts, count):.2f}" for count in counts)
        print(f"| {method} | {' | '.join(precisions)} |", flush=True)

    print(f"{len(X):,} sequences, of total weight {weights.sum():,.0f}\n")
    print(f"| Method | Top {counts[0]} | Top {counts[1]} |\n|---|---|---|")
    print_row("Inverse covariance", score_by_inverse_covariance(X, weights))
    name, settings = ("defaults", {}) if options.defaults else ("recipe", make_manual_settings(X))
    for seed in range(1, options.seeds + 1):  # the recipe was tuned with seed 0
        scores, seconds = time_call(score_by_rbm, X, weights, seed, **settings)
        print_row(f"RBM, {name}, seed {seed}, {seconds:.0f} s", scores)


if __name__ == "__main__":
    main()
