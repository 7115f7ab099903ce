"""`Blocks` evaluates adjacent categorical blocks together, with the results of each one alone."""

import numpy as np
import pytest

import rbmlib as rl
from tests.model_factories import assert_mean


def create_random_layer(rng):
    """Return several categorical blocks of unequal levels, around one block of another type."""
    levels, unit_counts = rng.choice([2, 3, 5, 12, 300], 7), rng.integers(1, 3, 7)
    blocks = [
        rl.Categorical(rng.normal(size=k * n), k) for k, n in zip(levels, unit_counts, strict=True)
    ]
    blocks.insert(rng.integers(8), rl.Bernoulli(rng.normal(size=2)))
    return rl.Blocks(blocks)


@pytest.mark.parametrize("seed", range(10))
def test_means_and_normalisers_equal_those_of_the_separate_blocks(seed):
    rng = np.random.default_rng(seed)
    layer = create_random_layer(rng)
    layer.bias += 1  # in place, as training does
    for shape in [(), (4,), (2, 3)]:
        x = rng.normal(0, rng.choice([1, 500]), (*shape, layer.size))
        parts = [(block, x[..., columns]) for block, columns in layer.get_blocks()]
        expected = np.concatenate([block.mean(part) for block, part in parts], axis=-1)
        np.testing.assert_allclose(layer.mean(x), expected, atol=1e-12)
        for name in ("log_normalizer", "log_normalizer_at_input", "log_weight"):
            expected = sum(getattr(block, name)(part) for block, part in parts)
            np.testing.assert_allclose(getattr(layer, name)(x), expected, rtol=1e-10)
        sample = layer.sample(x, rng)
        layer.check_values(sample)
        assert sample.shape == x.shape


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_samples_have_the_joint_distribution_of_independent_units(dtype):
    rng = np.random.default_rng(0)
    layer = rl.Blocks([rl.Categorical(rng.normal(size=k)) for k in (4, 2, 3)]).astype(dtype)
    states = layer.get_states(np.arange(24))
    samples = layer.sample(np.tile(layer.bias, (20_000, 1)), rng)
    expected = np.exp(layer.log_weight(states) - layer.log_normalizer(layer.bias))
    assert samples.dtype == dtype
    assert_mean(samples @ states.T == 3, expected)
