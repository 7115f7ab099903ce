"""rbmlib with no options. The time includes building the model and recording its metrics."""

import rbmlib as rl


def train_model(X, n_hidden, recorder, seed=0):
    rbm = rl.BernoulliRBM.from_data(X, n_hidden, rng=seed)

    def save_checkpoint(rbm, history):
        if (record_count := len(history["epoch"])) < 5 or record_count % 4 == 0:
            recorder.save_checkpoint(*rbm.parameters.values())

    rl.train(rbm, X, callbacks=[save_checkpoint], rng=seed, progress=False)
    recorder.save_checkpoint(*rbm.parameters.values())
