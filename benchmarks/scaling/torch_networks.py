"""The networks of a MADE, a NeuralEBM and a Diffusion in plain PyTorch, with their parameters."""

from functools import partial
from types import SimpleNamespace

import torch
from torch.nn import functional as F

import rbmlib as rl
from rbmlib.models.velocity_network import MIN_VARIANCE, TIME_FREQUENCIES
from rbmlib.sampling.reverse_process import SAMPLERS, sample_flow

torch.manual_seed(0)


def convert_model(model, dtype=torch.float32):
    """Return copies of the parameters and of the other arrays of `model`, as tensors."""
    convert = partial(torch.tensor, dtype=dtype)
    arrays = vars(model) | (model.standardizer._asdict() if hasattr(model, "standardizer") else {})
    names = arrays.keys() & {"shift", "scale", "variance", "mean", "whitening"}
    return SimpleNamespace(
        parameters={name: convert(x, requires_grad=True) for name, x in model.parameters.items()},
        masks={name: convert(mask) for name, mask in arrays.get("masks", {}).items()},
        **{name: convert(arrays[name]) for name in names},
    )


def apply_mlp(parameters, activation, x):
    for depth in range(sum(name.startswith("bias") for name in parameters)):
        x = activation(x) if depth else x
        x = torch.addmm(parameters[f"bias_{depth}"], x, parameters[f"weights_{depth}"])
    return x


def train_copy(compute_loss, model, X, learning_rate, batch_size):
    """Train for one epoch by fused Adam, and return the change in the first matrix."""
    network, data = convert_model(model), torch.from_numpy(X)
    optimizer = torch.optim.Adam(network.parameters.values(), learning_rate, fused=True)
    for rows in torch.randperm(len(X)).split(batch_size):
        optimizer.zero_grad()
        compute_loss(network, data[rows].float()).mean().backward()
        optimizer.step()
    return network.parameters["weights_0"].detach().numpy() - model.parameters["weights_0"]


def apply_masks(made):
    return made.parameters | {name: m * made.parameters[name] for name, m in made.masks.items()}


def compute_made_logits(made, masked, v):
    z = (v - made.shift) / made.scale
    return apply_mlp(masked, F.relu, z) + z @ masked["direct_weights"]


def compute_made_loss(made, v):
    logits = compute_made_logits(made, apply_masks(made), v)
    return F.binary_cross_entropy_with_logits(logits, v, reduction="none").sum(dim=1)


@torch.no_grad()
def evaluate_made(model, X):
    """Use float64, as rbmlib does for every exact likelihood."""
    made = convert_model(model, torch.float64)
    return -compute_made_loss(made, torch.from_numpy(X).double()).numpy()


@torch.no_grad()
def sample_made(model, n):
    """Take one forward pass for each column."""
    made, v = convert_model(model), torch.zeros(n, model.n_visible)
    masked = apply_masks(made)
    for column in range(model.n_visible):
        v[:, column] = compute_made_logits(made, masked, v)[:, column].sigmoid().bernoulli()
    return v.numpy()


def compute_short_run_loss(ebm, v):
    def compute_energy(z):
        return z.square().sum(dim=1) / 2 + apply_mlp(ebm.parameters, F.silu, z)[:, 0]

    rule = rl.ShortRun()
    z = torch.randn(rule.chains, v.shape[1])
    for _ in range(rule.k):
        (gradient,) = torch.autograd.grad(compute_energy(z.requires_grad_()).sum(), z)
        noise = (2 * rule.step_size) ** 0.5 * torch.randn_like(z)
        z = z.detach() - rule.step_size * gradient + noise
    return compute_energy((v - ebm.mean) @ ebm.whitening).mean() - compute_energy(z).mean()


def compute_velocity(diffusion, x, t):
    t = torch.as_tensor(t).expand(len(x), 1)
    angles = t * torch.from_numpy(TIME_FREQUENCIES).float()
    inputs = torch.hstack([x * ((1 - t) / ((1 - t) ** 2 + t**2)), angles.cos(), angles.sin()])
    mean, field = apply_mlp(diffusion.parameters, F.silu, inputs).chunk(2, dim=1)
    variance = MIN_VARIANCE + diffusion.variance / 2 * (field + (field**2 + 4).sqrt())
    residual = (x - (1 - t) * mean) / ((1 - t) ** 2 * variance + t**2)
    return (t - (1 - t) * variance) * residual - mean


def compute_flow_loss(diffusion, v):
    x_0, t = (v - diffusion.shift) / diffusion.scale, torch.rand(len(v), 1)
    noise = torch.randn_like(x_0)
    velocity = compute_velocity(diffusion, (1 - t) * x_0 + t * noise, t)
    return (noise - x_0 - velocity).square().sum(dim=1) / 2


@torch.no_grad()
def sample_diffusion(model, n):
    diffusion, (_, step_count) = convert_model(model), SAMPLERS["flow"]
    velocity = partial(compute_velocity, diffusion)
    x = sample_flow(velocity, torch.randn(n, model.n_visible), step_count)
    return (diffusion.shift + diffusion.scale * x).numpy()
