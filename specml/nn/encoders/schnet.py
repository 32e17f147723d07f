"""SchNet: Schütt and others, "SchNet: a deep learning architecture for molecules and materials"."""

import math
from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn import layers
from specml.nn.encoders import AtomEncoder, Inputs
from specml.nn.layers import Batch, Blocks
from specml.nn.pooling import Kind
from specml.recipes import ENCODERS

KNOTS_PER_GAUSSIAN = 3


def shifted_softplus(x: Tensor) -> Tensor:
    return functional.softplus(x) - math.log(2)


def _linear(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_uniform_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


class Filters(nn.Module):
    """W(d) [pairs, hidden] for each interaction.

    It depends on the distance alone, so its networks run on a table of knots, not on each pair.
    """

    basis: Tensor
    envelope: Tensor

    def __init__(self, cutoff: float, hidden: int, interactions: int, gaussians: int) -> None:
        super().__init__()
        self.cutoff, self.interactions = cutoff, interactions
        self.first = nn.Linear(gaussians, interactions * hidden)
        self.second = nn.Parameter(torch.randn(interactions, hidden, hidden) / hidden**0.5)
        self.bias = nn.Parameter(torch.zeros(interactions, 1, hidden))
        nn.init.normal_(self.first.weight, std=(2 / (gaussians + hidden)) ** 0.5)
        nn.init.zeros_(self.first.bias)
        knots = torch.linspace(0, cutoff, KNOTS_PER_GAUSSIAN * gaussians)
        basis, envelope = (
            layers.gaussians(knots, cutoff, gaussians),
            layers.cosine_cutoff(knots, cutoff),
        )
        layers.add_constants(self, basis=basis, envelope=envelope[:, None])

    def forward(self, distances: Tensor) -> tuple[Tensor, ...]:
        hidden = shifted_softplus(self.first(self.basis)).unflatten(1, (self.interactions, -1))
        table = torch.baddbmm(self.bias, hidden.transpose(0, 1), self.second) * self.envelope
        place = (distances / self.cutoff).clamp(max=1 - 1e-6) * (len(self.basis) - 1)
        knots = torch.stack([place.long(), place.long() + 1], 1)
        shares = torch.stack([1 - place.frac(), place.frac()], 1)
        table = table.transpose(0, 1).flatten(1)
        filters = functional.embedding_bag(knots, table, per_sample_weights=shares, mode="sum")
        return filters.chunk(self.interactions, 1)


class Edges:
    """Both directions of every pair, with the order that groups them by the receiving atom."""

    def __init__(self, pairs: Tensor, atoms: int) -> None:
        self.senders, receivers = layers.both_ways(pairs)
        receivers, self.order = receivers.sort()
        self.starts = torch.searchsorted(receivers, torch.arange(atoms, device=pairs.device))

    def sent(self, x: Tensor) -> Tensor:
        """[2, pairs, hidden]"""
        return x.index_select(0, self.senders).unflatten(0, (2, -1))

    def received(self, messages: Tensor) -> Tensor:
        return functional.embedding_bag(self.order, messages.flatten(0, 1), self.starts, mode="sum")


class _Convolve(torch.autograd.Function):
    """Σⱼ Wᵢⱼ ∘ xⱼ. W is symmetric, so the gradient in x is the same sum, and needs no scatter."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, filters: Tensor, edges: Edges) -> Tensor:
        sent, ctx.edges = edges.sent(x), edges
        ctx.save_for_backward(sent, filters)
        return edges.received(sent * filters)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (sent, filters), back = ctx.saved_tensors, ctx.edges.sent(gradients[0])
        of_filters = (sent[0] * back[1]).addcmul_(sent[1], back[0])
        return ctx.edges.received(back.mul_(filters)), of_filters, None


class Interaction(nn.Module):
    """A continuous-filter convolution, xᵢ + f(Σⱼ W(dᵢⱼ) ∘ xⱼ). A pair's filter serves both ways."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.send = _linear(hidden, hidden, bias=False)
        self.receive, self.out = _linear(hidden, hidden), _linear(hidden, hidden)

    def forward(self, x: Tensor, filters: Tensor, edges: Edges) -> Tensor:
        received = _Convolve.apply(self.send(x).float(), filters, edges)
        return x + self.out(shifted_softplus(self.receive(received)))


@ENCODERS.register("schnet")
class SchNet(AtomEncoder):
    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 64,
        interactions: PositiveInt = 6,
        gaussians: PositiveInt = 50,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        super().__init__(hidden, pooling)
        self.filters = Filters(inputs["cutoff"], hidden, interactions, gaussians)
        self.embedding = nn.Embedding(layers.ELEMENTS, hidden)
        self.blocks = Blocks(Interaction(hidden) for _ in range(interactions))
        self.out = layers.mlp(hidden, hidden, hidden)

    def atoms(self, batch: Batch) -> Tensor:
        return self.interact(self.embedding(batch["numbers"]), batch)

    def interact(self, x: Tensor, batch: Batch) -> Tensor:
        i, j = batch["pairs"].T.contiguous()
        distances = (batch["positions"][i] - batch["positions"][j]).norm(dim=1)
        edges = Edges(batch["pairs"], len(x))
        for block, filters in zip(self.blocks.runners(), self.filters(distances), strict=True):
            x = block(x, filters, edges)
        return self.out(x)


@ENCODERS.register("schnet-attention")
class AttentionSchNet(SchNet):
    """SchNet with every kind of pooling side by side."""

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 64,
        interactions: PositiveInt = 6,
        gaussians: PositiveInt = 50,
    ) -> None:
        super().__init__(
            inputs, hidden, interactions, gaussians, ("mean", "sum", "max", "attention")
        )
