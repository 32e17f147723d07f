"""Small pieces that several networks use."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

Batch = dict[str, Tensor]
ELEMENTS = 119  # rows of an embedding by atomic number


def mlp(*widths: int) -> nn.Sequential:
    layers = [(nn.Linear(a, b), nn.SiLU()) for a, b in pairwise(widths)]
    return nn.Sequential(*[layer for pair in layers for layer in pair][:-1])


def zeroed(network: nn.Sequential) -> nn.Sequential:
    """Make a network start by answering zero."""
    for parameter in network[-1].parameters():
        nn.init.zeros_(parameter)
    return network


def add_constants(module: nn.Module, **constants: Any) -> None:
    """Buffers that follow the module between devices, but are not saved with it."""
    for name, values in constants.items():
        tensor = torch.as_tensor(values)
        module.register_buffer(
            name, tensor.float() if tensor.is_floating_point() else tensor, False
        )


def sum_by(values: Tensor, owner: Tensor, owners: int) -> Tensor:
    """Add up the rows of `values` that have the same owner."""
    return values.new_zeros(owners, *values.shape[1:]).index_add_(0, owner, values)


def both_ways(pairs: Tensor) -> tuple[Tensor, Tensor]:
    """Source and target atoms of the directed edges."""
    return pairs.T.flatten(), pairs.flip(1).T.flatten()


def cosine_cutoff(distances: Tensor, cutoff: float) -> Tensor:
    return (torch.cos(math.pi * (distances / cutoff).clamp(max=1)) + 1) / 2


def gaussians(distances: Tensor, cutoff: float, count: int) -> Tensor:
    """[distances, count], evenly spaced up to the cutoff and as wide as their spacing."""
    offsets = distances[:, None] * (count - 1) / cutoff - torch.arange(
        count, device=distances.device
    )
    return torch.exp(-0.5 * offsets.square().clamp(max=60))  # subnormal numbers are slow


class Blocks(nn.ModuleList):
    """A network's repeated blocks. With `recompute`, their activations are not kept."""

    recompute = False

    def runners(self) -> list[Callable[..., Any]]:
        if not (self.recompute and self.training):
            return list(self)
        # Stopping early raises an exception, which TorchScript inside e3nn cannot pass on.
        return [partial(checkpoint, block, use_reentrant=False, early_stop=False) for block in self]
