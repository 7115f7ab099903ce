"""Measure how the defaults hold on rows that they did not see."""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import rbmlib as rl

from . import cases
from .common import parse_options

options = parse_options(
    __doc__,
    "the density benchmarks",
    part="densities",
    sets=",".join(cases.DENSITY_SETS),
    seeds=3,
    first=1,
    fashion=Path(),
)
SEEDS = range(options.first, options.first + options.seeds)


def load_density_case(name, n_hidden):
    return cases.load_file_case(options.data_directory / f"{name}.npz", n_hidden)


def train_default(case, seed):
    return rl.train(case.model(seed), case.X, metrics=[], rng=seed, progress=False)


def report_case(title, case, seeds=SEEDS):
    """Print the baseline, then each seed's held-out log-likelihood and chosen tolerance."""
    print(f"{title}: independent units {cases.score_independent_units(case):.2f}", end="")
    for seed in seeds:
        history = train_default(case, seed)
        log_z = rl.ais(history.model, case.X, steps=1000, rng=0).log_z
        score = rl.log_likelihood(history.model, case.held_out, log_z).mean()
        print(f"; {score:.2f} ({history.recipe.selection.chosen.strength})", end="", flush=True)
    print()


def report_densities():
    for name in options.sets.split(","):
        report_case(name, load_density_case(name, 200))


def report_widths():
    """Use random subsets of the rows and columns, on which nothing was tuned."""
    rng = np.random.default_rng(options.first)
    for name in options.sets.split(","):
        whole = load_density_case(name, 0)
        rows = rng.permutation(len(whole.X))[: rng.integers(300, 1500)]
        columns = rng.permutation(whole.X.shape[1])[: rng.integers(40, 100)]
        for n_hidden in (8, 60, 400):
            case = cases.Case(whole.X[rows][:, columns], whole.held_out[:, columns], n_hidden)
            report_case(f"{name}, {case.X.shape} × {n_hidden}", case)


def report_noise():
    for row_count, column_count, n_hidden in [(500, 80, 100), (2000, 150, 30)]:
        means = np.random.default_rng(options.first).uniform(0.05, 0.6, column_count)
        bits = np.random.default_rng(0).random((row_count + 2000, column_count)) < means
        case = cases.split_case(bits, row_count, n_hidden)
        truth = np.log(np.where(case.held_out, means, 1 - means)).sum(axis=1).mean()
        report_case(f"Noise, {case.X.shape} × {n_hidden}, generator {truth:.2f}", case)


def report_fashion():
    report_case("Fashion-MNIST × 64", cases.load_fashion_case(options.fashion))


def report_shares():
    """Train on two digits in equal shares, and classify 1,000 samples."""
    digits, labels = cases.digits(), rl.datasets.mnist_5k()[1]
    for seed in SEEDS:
        pair = np.random.default_rng(seed).choice(10, 2, replace=False)
        indices = np.concatenate([np.flatnonzero(labels == digit)[:400] for digit in pair])
        classifier = LogisticRegression(max_iter=500).fit(digits[indices], labels[indices])
        rbm = train_default(cases.Case(digits[indices], None, 64), seed).model
        share = np.mean(classifier.predict(rbm.sample(1000, rng=0)) == pair[0])
        print(f"Digits {pair}: {share:.3f} of the samples are the first", flush=True)


def report_classifier():
    """Compare held-out log losses on random tables, with a quarter of the labels random."""
    for seed in SEEDS:
        rng = np.random.default_rng(1000 + seed)
        for column_count in (10, 30, 100, 300):
            row_count, class_count = int(rng.integers(200, 3000)), int(rng.integers(2, 5))
            X, y = make_classification(
                row_count + 2000,
                column_count,
                n_informative=int(rng.integers(4, 9)),
                n_classes=class_count,
                n_clusters_per_class=int(rng.integers(1, 3)),
                flip_y=0.25,
                random_state=1000 + seed,
            )
            (X, X_test), (y, y_test) = np.split(X, [row_count]), np.split(y, [row_count])
            baseline = log_loss(y_test, LogisticRegression().fit(X, y).predict_proba(X_test))
            classifier = rl.Classifier.from_data(X, y, [100], rng=seed)
            rl.train(classifier, X, labels=y, metrics=[], rng=seed, progress=False)
            loss = classifier.loss(X_test, y_test).mean()
            print(f"{X.shape}: {loss:.3f}; logistic regression {baseline:.3f}", flush=True)


PARTS = {
    "densities": report_densities,
    "widths": report_widths,
    "noise": report_noise,
    "fashion": report_fashion,
    "shares": report_shares,
    "classifier": report_classifier,
}
if options.part not in PARTS:
    sys.exit(f"--part must be one of {', '.join(PARTS)}; got {options.part}.")
warnings.simplefilter("ignore", RuntimeWarning)
PARTS[options.part]()
