"""How work is shared between threads, with the machine's BLAS and with simulated ones."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import OpenBLASController, ThreadpoolController, threadpool_limits

import rbmlib as rl
from rbmlib._core import threads
from tests import model_factories as factories


@pytest.fixture(autouse=True)
def parallelize_short_jobs(monkeypatch):
    monkeypatch.setattr(threads, "MIN_BLOCK_COST", 0)


@pytest.fixture
def undetected_blas(monkeypatch):
    """Apple's Accelerate is not among the libraries that threadpoolctl finds."""
    monkeypatch.setattr(
        threads, "_get_blas_controller", lambda: ThreadpoolController().select(user_api="none")
    )


def test_an_undetected_blas_leaves_every_core_to_the_chains(undetected_blas, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 8)
    barrier = threading.Barrier(8, timeout=30)
    assert sorted(threads.map_on_threads(lambda _: barrier.wait(), range(8))) == list(range(8))
    rbm = rl.BernoulliRBM.from_data(np.eye(100), 100, rng=0)
    assert (
        len(factories.train_quietly(rbm, np.eye(100), rl.CD(), epochs=2, metrics=[])["epoch"]) == 2
    )


def test_one_worker_starts_no_thread(undetected_blas, monkeypatch):
    """Pyodide has one core, and cannot start a thread."""
    rbm = factories.make_binary_rbm(200, 100, scale=0.1)
    monkeypatch.setattr(os, "cpu_count", lambda: None)
    monkeypatch.setattr(threading.Thread, "start", lambda _: pytest.fail("a thread was started"))
    assert len(np.unique(rbm.gibbs(np.zeros((600, 200)), 5, rng=0), axis=0)) == 600


def test_blocks_cover_the_chains_and_give_each_busy_worker_the_same_share():
    rng = np.random.default_rng(0)
    for chains, min_size, workers in np.exp(rng.uniform(0, [9, 7, 4], (500, 3))).astype(int):
        blocks = threads.partition_chains(chains, min_size, workers)
        assert [i for block in blocks for i in range(chains)[block]] == list(range(chains))
        sizes = [block.stop - block.start for block in blocks]
        assert min(sizes) >= min(min_size, chains) and np.ptp(sizes) <= 1
        assert len(blocks) == 1 or len(blocks) > workers / 2
        assert chains < min_size * workers or len(blocks) % workers == 0


def test_blocks_of_rows_are_even_and_together_fit_their_budget():
    rng = np.random.default_rng(0)
    for rows, most, workers in np.exp(rng.uniform(0, [9, 7, 4], (500, 3))).astype(int):
        blocks = threads.partition_rows(rows, most, workers)
        assert [i for block in blocks for i in range(rows)[block]] == list(range(rows))
        sizes = [block.stop - block.start for block in blocks]
        assert min(sizes) > 0 and np.ptp(sizes) <= 1 and sum(sizes[-workers:]) <= most * workers
        assert len(blocks) in (1, rows) or len(blocks) % workers == 0
    assert threads.partition_rows(0, 5, 2) == []


def test_too_few_chains_for_the_cores_leave_every_thread_to_blas():
    def block(rows, rng):
        return np.array(
            [min(pool["num_threads"] for pool in threads._get_blas_controller().info())]
        )

    rng = np.random.default_rng(0)
    with threadpool_limits(12):
        [allowed] = block(None, None)
        few, many = (threads.map_chain_blocks(block, n, np.eye(700), 9, rng) for n in (20, 1200))
    assert few.tolist() == [allowed] and many.tolist() == [1] * allowed


JOBS = {
    "gibbs": lambda rbm: rbm.gibbs(np.zeros((200, 784)), 4, rng=0),
    "sample": lambda rbm: rbm.sample(300, steps=4, rng=0),
    "ais": lambda rbm: rl.ais(rbm, np.eye(784)[:5], 1000, steps=4, rng=0).per_chain,
    "inpaint": lambda rbm: rl.inpaint(rbm, np.where(np.eye(784), 1, np.nan), 2, rng=0),
    "log Z": lambda rbm: rl.log_partition(rl.BernoulliRBM(rbm.weights[:, :19])),
    "gradient": lambda rbm: rl.exact_gradient(rl.BernoulliRBM(rbm.weights[:, :14]), np.eye(784)),
}


@pytest.mark.filterwarnings("ignore:Only .* AIS chains")
@pytest.mark.parametrize("cores", [3, 12])
@pytest.mark.parametrize("job", JOBS)
def test_every_core_works_at_once(job, cores, undetected_blas, monkeypatch):
    """Each worker waits at its first product until all the others have come to theirs."""
    barrier, seen, features = threading.Barrier(cores, timeout=30), set(), rl.Bernoulli.features

    def wait_for_workers(layer, x):
        worker = threading.current_thread()
        if worker is not threading.main_thread() and worker not in seen:
            seen.add(worker)
            barrier.wait()
        return features(layer, x)

    rbm = factories.make_binary_rbm(784, 500, scale=0.001)
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    expected = JOBS[job](rbm)
    monkeypatch.setattr(rl.Bernoulli, "features", wait_for_workers)
    np.testing.assert_equal(JOBS[job](rbm), expected)  # whichever thread comes first
    assert len(seen) == cores


@pytest.mark.parametrize("cores", [1, 3, 12])
def test_chains_on_any_number_of_cores_are_independent_draws(cores, undetected_blas, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    bias = np.linspace(-2, 2, 200)
    ends = rl.BernoulliRBM(np.zeros((200, 100)), bias).gibbs(np.zeros((2000, 200)), 4, rng=0)
    assert len(np.unique(ends, axis=0)) == 2000
    factories.assert_mean(ends, 1 / (1 + np.exp(-bias)))


def test_users_threads_share_the_limit_on_blas_and_do_not_change_each_others_chains():
    rbm, start = factories.make_binary_rbm(300, 200, scale=0.1), np.zeros((400, 300))
    with threadpool_limits(2), ThreadPoolExecutor(3) as pool:
        before, expected = threads._get_blas_controller().info(), rbm.gibbs(start, 8, rng=0)
        for ends in pool.map(lambda _: rbm.gibbs(start, 8, rng=0), range(9)):
            np.testing.assert_array_equal(ends, expected)
        assert threads._get_blas_controller().info() == before


@pytest.mark.filterwarnings("ignore:Only .* AIS chains")
@pytest.mark.parametrize("job", ["sample", "ais", "inpaint"])
def test_chains_are_prepared_without_waking_the_threads_of_blas(job, monkeypatch):
    """Those threads spin for a while after a product, on the cores that the chains need."""
    counts, features = set(), rl.Bernoulli.features

    def record_thread_count(layer, x):
        counts.update(pool["num_threads"] for pool in threads._get_blas_controller().info())
        return features(layer, x)

    rbm = factories.make_binary_rbm(784, 500, scale=0.001)
    rbm.finish_training(rl.Batch(np.eye(784)))
    rbm.landmarks = rbm.landmark_starts  # skip the burn-in
    monkeypatch.setattr(rl.Bernoulli, "features", record_thread_count)
    with threadpool_limits(2):
        JOBS[job](rbm)
    assert counts == {1} or not threads._get_blas_controller().info()


def test_small_updates_use_one_blas_thread_and_give_the_others_back():
    def get_counts():
        return [pool["num_threads"] for pool in threads._get_blas_controller().info()]

    def sampling_penalty(rbm, batch, rng):
        inside.extend(get_counts())
        rbm.gibbs(np.zeros((128, 100)), 4, rng)  # must not deadlock
        return {}

    inside, rows = [], np.eye(100)
    with threadpool_limits(2):
        before = get_counts()
        rbm = rl.BernoulliRBM.from_data(rows, 100, rng=0)
        factories.train_quietly(
            rbm, rows, rl.CD(), penalties=[sampling_penalty], epochs=1, metrics=[]
        )
        assert (inside, get_counts()) == ([1] * len(before), before)


def test_overlapping_runs_on_threads_restore_the_blas_limit():
    """The first run sets the limit and ends, and its thread lives on while the second restores."""
    first_started, second_started, first_ended = (threading.Event() for _ in range(3))

    def train_until(started, resumed):
        def synchronize(model, batch, rng):
            started.set()
            assert resumed.wait(30)
            return {}

        rbm, options = rl.BernoulliRBM(np.zeros((100, 100))), {"epochs": 1, "metrics": []}
        factories.train_quietly(rbm, np.eye(100), rl.CD(), penalties=[synchronize], **options)

    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        expected = threads._get_blas_controller().info()
        OpenBLASController.clear_controlling_thread()  # as if the limit were the process's own
        first = pool.submit(train_until, first_started, second_started)
        assert first_started.wait(30)
        second = pool.submit(train_until, second_started, first_ended)
        first.result()
        first_ended.set()
        second.result()
        assert threads._get_blas_controller().info() == expected


@pytest.mark.parametrize("sampler", ["flow", "ddpm"])
def test_diffusion_blocks_keep_their_own_labels_and_noise(sampler, undetected_blas, monkeypatch):
    model = rl.Diffusion.from_data(np.eye(2), [2**14], rng=0, labels=[0, 1])  # 16 rows a block
    model.weights[0][:-2], model.weights[0][-2:] = 0, [[0], [1]]
    model.weights[1][:, 0] = 2**-8  # moves the mean of class 1 by about 47 scales
    labels = np.random.default_rng(0).integers(2, size=100)
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    rows = model.sample(100, labels=labels, sampler=sampler, steps=10, rng=0)
    assert np.array_equal(rows[:, 0] > 10, labels) and len(np.unique(rows[:, 1])) == 100
