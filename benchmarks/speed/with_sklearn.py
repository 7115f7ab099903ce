"""The jobs that scikit-learn supports."""

from sklearn.neural_network import BernoulliRBM, MLPClassifier

from .jobs import ADAM_LEARNING_RATE, CLASS_COUNT, LEARNING_RATE


def run_pcd(job, parameters, X, seed=0):
    settings = {
        "learning_rate": LEARNING_RATE,
        "batch_size": job.batch_size,
        "n_iter": job.step_count,
    }
    rbm = BernoulliRBM(job.n_hidden, random_state=seed, **settings).fit(X)
    return rbm.components_.T, rbm.intercept_visible_, rbm.intercept_hidden_


run_fit = run_pcd


def run_gibbs(job, parameters, X):
    rbm, v = BernoulliRBM(job.n_hidden, random_state=0), X[: job.batch_size]
    weights, rbm.intercept_visible_, rbm.intercept_hidden_ = parameters
    rbm.components_ = weights.T
    for _ in range(job.step_count):
        v = rbm.gibbs(v)
    return v


def run_classifier(job, parameters, data):
    settings = {"learning_rate_init": ADAM_LEARNING_RATE, "batch_size": job.batch_size}
    classifier = MLPClassifier([job.n_hidden], alpha=0, random_state=0, **settings)
    classifier.partial_fit(*data, classes=range(CLASS_COUNT))
    return classifier.coefs_ + classifier.intercepts_


def run_seeds(job, parameters, X):
    return [run_pcd(job, parameters, X, seed) for seed in range(25)]
