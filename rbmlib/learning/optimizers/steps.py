"""The two optimisers: stochastic gradient steps with momentum, and Adam."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rbmlib._core.arguments import validate_number
from rbmlib._core.arrays import Parameters
from rbmlib.learning.optimizers.optimizer import Optimizer, StepContext
from rbmlib.learning.optimizers.schedules import Rate, evaluate_rate, validate_rate
from rbmlib.learning.settings import State, setting


@dataclass(frozen=True)
class SGD(Optimizer):
    """Step by `learning_rate` times the velocity: the direction plus `momentum` times the last.

    Parameters
    ----------
    learning_rate, momentum : float, or function of the fraction of the run that is done
        Momentum is Polyak's (1964).
    weight_decay : float
        The strength of an `L2` penalty on the weights that the rule gives a direction.

    Examples
    --------
    >>> import rbmlib as rl
    >>> rl.SGD(rl.LinearDecay(0.1), momentum=0.9).steps({"weights": 2.0}, {}, done=0.5)
    {'weights': np.float64(0.1)}
    """

    learning_rate: Rate = setting(validate_rate, 0.05)
    momentum: Rate = setting(validate_rate, 0.0, below=1)
    weight_decay: float = setting(validate_number, 0.0)

    def compute_steps(
        self, directions: Parameters, state: State, context: StepContext
    ) -> tuple[Parameters, State]:
        """Return the learning rate times each velocity. A direction that is left out is zero."""
        if self.momentum:
            momentum = evaluate_rate(self.momentum, context.progress)
            directions = state = {
                name: np.add(momentum * state.get(name, 0.0), directions.get(name, 0.0))
                for name in state | directions
            }
        rate = evaluate_rate(self.learning_rate, context.progress)
        return {name: rate * direction for name, direction in directions.items()}, state


@dataclass(frozen=True)
class Adam(Optimizer):
    """Step by each direction's running mean over its running root mean square.

    This is the method of Kingma and Ba (2015).

    Parameters
    ----------
    learning_rate : float, or function of the fraction of the run that is done
    beta1, beta2 : float
        How much of the running mean, and of the running mean square, each update keeps.
    epsilon : float
        Added to the root mean square.
    weight_decay : float
        The strength of an `L2` penalty on the weights that the rule gives a direction.
    """

    learning_rate: Rate = setting(validate_rate, 0.001)
    beta1: float = setting(validate_number, 0.9, below=1)
    beta2: float = setting(validate_number, 0.999, below=1)
    epsilon: float = setting(validate_number, 1e-8, low=1e-30)
    weight_decay: float = setting(validate_number, 0.0)

    def compute_steps(
        self, directions: Parameters, state: State, context: StepContext
    ) -> tuple[Parameters, State]:
        """Return the steps. A direction that is left out is zero."""
        rate, steps, moments = evaluate_rate(self.learning_rate, context.progress), {}, {}
        for name in state | directions:
            g = directions[name] if name in directions else np.zeros_like(state[name][1])
            m, v, t = state.get(name) or (np.zeros_like(g), np.zeros_like(g), 0)
            m, m_weight = accumulate_decayed_sum(m, g, self.beta1, t)
            v, v_weight = accumulate_decayed_sum(v, g * g, self.beta2, t)
            moments[name] = (m if self.beta1 else 0), v, t + 1  # else m is just the last direction
            # rate * (m / m_weight) / (sqrt(v / v_weight) + epsilon), in one array
            step = steps[name] = np.asarray(np.sqrt(v))
            step += self.epsilon * v_weight**0.5
            np.divide(m, step, out=step)
            step *= rate * v_weight**0.5 / m_weight
        return steps, moments


def accumulate_decayed_sum(total: Any, x: Any, beta: float, t: int) -> tuple[Any, float]:
    """Decay the `total` of `t` earlier values by `beta` and add `x`, in place.

    Also return the sum of the values' weights. The ratio is Adam's mean with its bias correction.
    """
    if beta == 0:
        return x, 1.0
    if t % 32 == 0:  # a sum left to decay would become a denormal number, and those are slow
        total *= np.abs(total) > 1e-30
    total *= beta
    total += x
    return total, (1 - beta ** (t + 1)) / (1 - beta)
