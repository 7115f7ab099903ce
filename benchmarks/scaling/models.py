"""Benchmarks of training, inference and sampling. Models are 784 × 200 unless stated."""

from functools import cache, partial

import numpy as np

import rbmlib as rl
from benchmarks.scaling.inputs import (
    ONE_EPOCH,
    Benchmark,
    cache_trained_model,
    call_methods,
    create_binary_rows,
    create_grey_rows,
    create_incomplete_rows,
    create_labels,
    create_random_rbm,
    get_classifier,
    get_rbm,
    with_data,
    with_model,
)
from rbmlib.sklearn import RBMTransformer


def create_categorical_rows(n):
    return rl.datasets.one_hot(np.floor(3.9 * create_grey_rows(n)[:, ::4]), levels=[0, 1, 2, 3])


def create_spin_rows(n):
    return 2 * create_binary_rows(n).astype(np.int8) - 1


def create_shared_missing_rows(n):
    return np.where(np.arange(784) // 4 == 100, np.float32("nan"), create_binary_rows(n))


def create_sparse_missing_rows(n):
    X = create_binary_rows(n).astype(np.float32)
    np.put_along_axis(X, np.random.default_rng(0).integers(784, size=(n, 3)), np.nan, axis=1)
    return X


def create_rbm_factory(n_hidden=200, **units):
    return lambda X: rl.RBM.from_data(X, n_hidden, 0, **units)


def benchmark_epoch(name, build=None, factory=create_binary_rows, size=1000, **options):
    """Return a benchmark that builds a model and trains it for one epoch."""

    def run_job(X):
        rl.train((build or create_rbm_factory())(X), X, **ONE_EPOCH, **options)

    return Benchmark(f"Epoch, {name}", run_job, with_data(factory), size)


def benchmark_rule(instance, build=None, factory=create_binary_rows, size=1000):
    return benchmark_epoch(f"`{type(instance).__name__}`", build, factory, size, rule=instance)


def benchmark_exact_sum(name, job, n_hidden, size=78):
    """Return a benchmark that enumerates the hidden layer, as the visible layer grows."""

    def create_inputs(n):
        return create_random_rbm(n, n_hidden), create_binary_rows(100)[:, :n]

    return Benchmark(f"{name}, {n_hidden} hidden", job, create_inputs, size, "columns")


def benchmark_enumeration(name, *functions):
    """Return a benchmark of functions that enumerate both layers."""
    return Benchmark(
        f"{name}, 10 × 6",
        lambda model, X: [function(model, X) for function in functions],
        lambda n: (create_random_rbm(10, 6), create_binary_rows(n)[:, 400:410]),
    )


def train_and_resume(X):
    history = rl.train_many([create_rbm_factory()(X) for _ in range(2)], X, **ONE_EPOCH)[0]
    rl.resume(history, X, epochs=1, progress=False)


def evaluate_objective(model, X):
    loss = rl.Objective(model, X, penalties=[rl.L2(1e-4)])
    loss(loss.start)
    loss.apply(loss.start)


def estimate_mixture(n):
    example = rl.MixtureExample([0.3, 0.7], [-1, 2], [1, 1], low=0)
    z, theta = example.sample(n, rng=0)
    return example.indicator_average(theta), example.conditional_average(z), example.regrouped(z)


create_autoencoder = partial(rl.Autoencoder.from_data, n_hidden=200, rng=0)
create_deep_autoencoder = partial(rl.DeepAutoencoder.from_data, sizes=[200, 30], rng=0)
create_dbm = partial(rl.DBM.from_data, sizes=[200, 100], rng=0)
create_vae = partial(rl.VAE.from_data, n_latent=16, rng=0)
create_gaussian_rbm = create_rbm_factory(visible=rl.Gaussian)
get_autoencoder, get_deep_autoencoder, get_dbm, get_vae = map(
    cache_trained_model, (create_autoencoder, create_deep_autoencoder, create_dbm, create_vae)
)
get_narrow_rbm, get_masked_rbm = (
    cache_trained_model(create_rbm_factory(10)),
    cache_trained_model(create_rbm_factory(missing=True), create_incomplete_rows),
)
get_gaussian_rbm, get_beta_rbm = (
    cache_trained_model(create_gaussian_rbm, create_grey_rows),
    cache_trained_model(create_rbm_factory(visible=rl.Beta), create_grey_rows),
)
get_dbn = cache(lambda: rl.train_stack(create_binary_rows(1000), [200, 100], **ONE_EPOCH)[0])
get_labelled_dbn = cache(
    lambda: rl.train_stack(
        create_binary_rows(1000), [200, 100], labels=create_labels(1000), **ONE_EPOCH
    )[0]
)
get_hopfield = cache(lambda: rl.Hopfield.from_data(create_spin_rows(10)))
get_labelled_rbm = cache(
    lambda: create_rbm_factory(visible=rl.Blocks([rl.Bernoulli(784), rl.Categorical(10)]))(
        np.hstack([create_binary_rows(1000), np.eye(10, dtype=np.uint8)[create_labels(1000)]])
    )
)
PENALTIES = [rl.L1(1e-4), rl.L2(1e-4), rl.Sparsity(0.1), rl.Contraction(0.1)]
encode_and_reconstruct = call_methods("encode", "reconstruct")
inpaint, impute = (partial(fill, steps=5, rng=0) for fill in (rl.inpaint, rl.impute))

BENCHMARKS = [
    benchmark_epoch("`Bernoulli`, default recipe", size=2000),
    benchmark_epoch("`Bernoulli`, 16 hidden", create_rbm_factory(16), size=10_000),
    benchmark_epoch(
        "`Spin`", create_rbm_factory(visible=rl.Spin, hidden=rl.Spin), create_spin_rows
    ),
    benchmark_epoch("`Gaussian`", create_gaussian_rbm, create_grey_rows),
    benchmark_epoch(
        "`Gaussian` and `Rectified`",
        create_rbm_factory(visible=rl.Gaussian, hidden=rl.Rectified),
        create_grey_rows,
    ),
    benchmark_epoch("`Beta` and `Switch`", create_rbm_factory(visible=rl.Beta), create_grey_rows),
    benchmark_epoch(
        "`TruncatedExponential`",
        create_rbm_factory(visible=rl.TruncatedExponential),
        create_grey_rows,
    ),
    benchmark_epoch(
        "`Categorical`",
        create_rbm_factory(visible=rl.Categorical(784, levels=4)),
        create_categorical_rows,
    ),
    benchmark_epoch(
        "`Blocks`", create_rbm_factory(visible=rl.Blocks([rl.Bernoulli(700), rl.Gaussian(84)]))
    ),
    benchmark_rule(rl.MaskedCD(), create_rbm_factory(missing=True), create_incomplete_rows),
    *map(
        benchmark_rule,
        [rl.CD(), rl.PCD(), rl.ParallelTempering(8, chains=16), rl.ImportanceSampling()],
    ),
    benchmark_rule(rl.PseudoLikelihood(), size=500),
    benchmark_rule(rl.NCE(), size=500),
    benchmark_rule(rl.ScoreMatching(), create_gaussian_rbm, create_grey_rows),
    benchmark_epoch(
        "`SGD` with momentum and a schedule", optimizer=rl.SGD(rl.LinearDecay(0.05), 0.9)
    ),
    benchmark_epoch("`Autoencoder`", create_autoencoder),
    benchmark_epoch(
        "`Backprop`, four penalties", create_autoencoder, rule=rl.Backprop(0.2), penalties=PENALTIES
    ),
    benchmark_epoch("`DeepAutoencoder`, 200 and 30", create_deep_autoencoder),
    benchmark_epoch("`DBM` by `MeanFieldPCD`, 200 and 100", create_dbm),
    benchmark_epoch("`VAE` by `Reparameterized`, 16 latent", create_vae),
    Benchmark(
        "Epoch, `Classifier`",
        lambda X, y: rl.train(rl.Classifier.from_model(get_rbm(), y, 0), X, labels=y, **ONE_EPOCH),
        with_data(create_binary_rows, create_labels),
    ),
    Benchmark(
        "Epoch, `LabelledDBN` by `WakeSleep`",
        lambda model, X, y: rl.train(model.copy(), X, labels=y, **ONE_EPOCH),
        with_model(get_labelled_dbn, create_binary_rows, create_labels),
    ),
    Benchmark(
        "Epoch, `train_stack`",
        partial(rl.train_stack, sizes=[200, 100], **ONE_EPOCH),
        with_data(create_binary_rows),
    ),
    Benchmark(
        "Epoch, `pretrain_dbm`",
        partial(rl.pretrain_dbm, sizes=[200, 100], **ONE_EPOCH),
        with_data(create_binary_rows),
    ),
    Benchmark(
        "Three epochs, `train_many` and `resume`", train_and_resume, with_data(create_binary_rows)
    ),
    Benchmark(
        "Epoch, `RBMTransformer`",
        RBMTransformer(200, epochs=1).fit_transform,
        with_data(create_binary_rows),
    ),
    Benchmark(
        "`Objective`, one evaluation",
        evaluate_objective,
        with_model(get_autoencoder, create_binary_rows),
    ),
    Benchmark(
        "`RBM` means, free energy and statistics",
        call_methods("hidden_mean", "reconstruct", "free_energy", "statistics"),
        with_model(get_rbm, create_binary_rows),
    ),
    Benchmark(
        "`GaussianRBM.score`", call_methods("score"), with_model(get_gaussian_rbm, create_grey_rows)
    ),
    Benchmark(
        "`BetaRBM` free energy and means",
        call_methods("free_energy", "reconstruct"),
        with_model(get_beta_rbm, create_grey_rows),
    ),
    Benchmark(
        "`Autoencoder` codes",
        encode_and_reconstruct,
        with_model(get_autoencoder, create_binary_rows),
    ),
    Benchmark(
        "`Autoencoder` loss and gradient",
        call_methods("loss", "gradient"),
        with_model(get_autoencoder, create_binary_rows),
    ),
    Benchmark(
        "`DeepAutoencoder` codes",
        encode_and_reconstruct,
        with_model(get_deep_autoencoder, create_binary_rows),
    ),
    Benchmark("`DBN` codes", encode_and_reconstruct, with_model(get_dbn, create_binary_rows)),
    Benchmark("`DBM` codes", encode_and_reconstruct, with_model(get_dbm, create_binary_rows)),
    Benchmark(
        "`VAE` codes and ELBO",
        call_methods("encode", "reconstruct", "elbo"),
        with_model(get_vae, create_binary_rows),
    ),
    Benchmark(
        "`VAE.log_likelihood`",
        call_methods("log_likelihood"),
        with_model(get_vae, create_binary_rows),
        10,
    ),
    Benchmark(
        "`Classifier.predict`",
        call_methods("predict"),
        with_model(get_classifier, create_binary_rows),
    ),
    Benchmark(
        "`LabelledDBN.predict`",
        call_methods("predict"),
        with_model(get_labelled_dbn, create_binary_rows),
    ),
    Benchmark("`Hopfield.from_data`", rl.Hopfield.from_data, with_data(create_spin_rows)),
    Benchmark(
        "`Hopfield.recall`",
        lambda net, v: net.recall(v, 0),
        with_model(get_hopfield, create_spin_rows),
        100,
    ),
    Benchmark(
        "`Hopfield.gibbs`, 2 sweeps",
        lambda net, v: net.gibbs(v, 2),
        with_model(get_hopfield, create_spin_rows),
        100,
    ),
    Benchmark(
        "`class_probabilities`",
        rl.class_probabilities,
        with_model(get_labelled_rbm, create_binary_rows),
        2000,
    ),
    Benchmark("`inpaint`, 5 steps", inpaint, with_model(get_rbm, create_incomplete_rows), 2000),
    Benchmark(
        "`impute`, 10 hidden units enumerated",
        impute,
        with_model(get_narrow_rbm, create_incomplete_rows),
    ),
    Benchmark(
        "`impute`, the same 4 values missing",
        impute,
        with_model(get_rbm, create_shared_missing_rows),
        2000,
    ),
    Benchmark(
        "`impute`, 3 random values missing",
        impute,
        with_model(get_rbm, create_sparse_missing_rows),
        200,
    ),
    Benchmark(
        "`impute`, `missing=True`", impute, with_model(get_masked_rbm, create_incomplete_rows), 2000
    ),
    Benchmark(
        "`RBM.gibbs`, 10 steps",
        lambda m, v: m.gibbs(v, 10, 0),
        with_model(get_rbm, create_binary_rows),
        500,
    ),
    Benchmark(
        "`RBM.sample`, 20 steps", lambda m, n: m.sample(n, steps=20), with_model(get_rbm), 200
    ),
    Benchmark("`RBM.sample`, exact, 10 hidden", call_methods("sample"), with_model(get_narrow_rbm)),
    Benchmark(
        "`DBN.sample`, 20 steps", lambda m, n: m.sample(n, steps=20), with_model(get_dbn), 200
    ),
    Benchmark(
        "`DBM.sample`, 20 steps", lambda m, n: m.sample(n, steps=20), with_model(get_dbm), 200
    ),
    Benchmark("`VAE.sample`", call_methods("sample"), with_model(get_vae)),
    Benchmark(
        "`LabelledDBN.generate`, 20 steps",
        lambda m, y: m.generate(y, 20),
        with_model(get_labelled_dbn, create_labels),
        200,
    ),
    Benchmark(
        "`ais`, 100 chains",
        lambda m, n: rl.ais(m, create_binary_rows(1000), steps=n),
        with_model(get_rbm),
        50,
        "steps",
    ),
    Benchmark(
        "`ais`, 20 steps",
        lambda m, n: rl.ais(m, create_binary_rows(1000), n, 20),
        with_model(get_rbm),
        200,
        "chains",
    ),
    Benchmark(
        "`ais` of a `DBM`",
        lambda m, n: rl.ais(m, create_binary_rows(1000), steps=n),
        with_model(get_dbm),
        50,
        "steps",
    ),
    Benchmark(
        "`reverse_ais` and `bracket_likelihood`",
        lambda model, n: rl.bracket_likelihood(model, create_binary_rows(1000), steps=n),
        with_model(get_rbm),
        30,
        "steps",
    ),
    Benchmark(
        "`log_likelihood`, given log Z",
        partial(rl.log_likelihood, log_z=0),
        with_model(get_rbm, create_binary_rows),
    ),
    Benchmark(
        "`kl_divergence`, given log Z",
        partial(rl.kl_divergence, log_z=0),
        with_model(get_rbm, create_binary_rows),
    ),
    Benchmark(
        "`variational_bound`",
        partial(rl.variational_bound, log_z=0),
        with_model(get_dbm, create_binary_rows),
        500,
    ),
    Benchmark(
        "`pseudo_likelihood`", rl.pseudo_likelihood, with_model(get_rbm, create_binary_rows), 500
    ),
    Benchmark(
        "`reconstruction_error`", rl.reconstruction_error, with_model(get_rbm, create_binary_rows)
    ),
    benchmark_exact_sum("`log_partition`", lambda model, X: rl.log_partition(model), 22),
    benchmark_exact_sum("`exact_gradient`", rl.exact_gradient, 15),
    benchmark_enumeration("`cd_moments`", rl.cd_moments),
    benchmark_enumeration(
        "`expected_cd`, `k_step_law`", rl.expected_cd, partial(rl.k_step_law, k=2)
    ),
    benchmark_enumeration(
        "`cd_objective`, `cd_objective_gradient`", rl.cd_objective, rl.cd_objective_gradient
    ),
    benchmark_enumeration(
        "`empirical_distribution`", lambda model, X: rl.empirical_distribution(X)
    ),
    Benchmark(
        "`transition_matrix`, `visible_distribution`, `binary_states`, 10 visible",
        lambda m: (rl.transition_matrix(m), rl.visible_distribution(m), rl.binary_states(10)),
        lambda n: [rl.RBM(rl.Bernoulli(10), rl.Categorical(n), create_random_rbm(10, n).weights)],
        100,
        "hidden states",
    ),
    Benchmark("`MixtureExample`", estimate_mixture, size=100_000, unit="draws"),
]
