"""Small pieces that several networks use."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

Batch = dict[str, Tensor]
ELEMENTS = 119  # rows of an embedding by atomic number


@contextmanager
def single_precision() -> Iterator[None]:
    """Our networks work in float32, whatever the caller's default. That comes back afterwards."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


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


class Standardise(nn.Module):
    """One array of a batch, scaled by its statistics in the training data.

    `floor` is the least deviation, which keeps a rare feature from being blown up.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, name: str, width: int, floor: float = 1e-6) -> None:
        super().__init__()
        self.name, self.floor = name, floor
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def fit(self, batch: Batch) -> None:
        rows = batch[self.name].flatten(0, -2)
        if len(rows) > 1:
            self.mean.copy_(rows.mean(0))
            self.deviation.copy_(rows.std(0).clamp(min=self.floor))

    def forward(self, batch: Batch) -> Tensor:
        return ((batch[self.name] - self.mean) / self.deviation).clamp(-10, 10)


class _Eigh(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: Tensor, damping: float) -> tuple[Tensor, Tensor]:
        values, vectors = torch.linalg.eigh(matrix)
        context.save_for_backward(values, vectors)
        context.damping = damping
        return values, vectors

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        values, vectors = context.saved_tensors
        gaps = values[..., None, :] - values[..., None]
        inner = (vectors.mT @ gradients[1]) * gaps / (gaps.square() + context.damping**2)
        return vectors @ ((inner + inner.mT) / 2 + gradients[0].diag_embed()) @ vectors.mT, None


def eigh(matrix: Tensor, damping: float) -> tuple[Tensor, Tensor]:
    """`torch.linalg.eigh`, with a finite gradient where eigenvalues lie closer than `damping`."""
    return _Eigh.apply(matrix, damping)


class Blocks(nn.ModuleList):
    """A network's repeated blocks. With `recompute`, their activations are not kept."""

    recompute = False

    def runners(self) -> list[Callable[..., Any]]:
        if not (self.recompute and self.training):
            return list(self)
        # Stopping early raises an exception, which TorchScript inside e3nn cannot pass on.
        return [partial(checkpoint, block, use_reentrant=False, early_stop=False) for block in self]
