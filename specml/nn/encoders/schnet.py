"""SchNet: Schütt and others, "SchNet: a deep learning architecture for molecules and materials"."""

import math

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn import layers
from specml.nn.encoders import AtomEncoder, Inputs
from specml.nn.layers import Batch, Blocks
from specml.nn.pooling import Kind
from specml.recipes import ENCODERS

KNOTS_PER_GAUSSIAN = 4


def shifted_softplus(x: Tensor) -> Tensor:
    return functional.softplus(x) - math.log(2)


def _linear(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_uniform_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


class Interaction(nn.Module):
    """A continuous-filter convolution, xᵢ + f(Σⱼ W(dᵢⱼ) ∘ xⱼ)."""

    def __init__(self, hidden: int, gaussians: int) -> None:
        super().__init__()
        self.filter_in, self.filter_out = _linear(gaussians, hidden), _linear(hidden, hidden)
        self.send = _linear(hidden, hidden, bias=False)
        self.receive, self.out = _linear(hidden, hidden), _linear(hidden, hidden)

    def forward(
        self,
        x: Tensor,
        basis: Tensor,
        envelope: Tensor,
        knots: Tensor,
        shares: Tensor,
        i: Tensor,
        j: Tensor,
    ) -> Tensor:
        # W depends on the distance alone, so it is computed at knots and interpolated between them.
        table = self.filter_out(shifted_softplus(self.filter_in(basis))) * envelope
        filters = functional.embedding_bag(
            knots, table.float(), per_sample_weights=shares, mode="sum"
        )
        sent = self.send(x).float()
        to_i, to_j = filters * sent.index_select(0, j), filters * sent.index_select(0, i)
        received = layers.sum_by(to_i, i, len(x)).index_add_(0, j, to_j)
        return x + self.out(shifted_softplus(self.receive(received)))


@ENCODERS.register("schnet")
class SchNet(AtomEncoder):
    basis: Tensor
    envelope: Tensor

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 64,
        interactions: PositiveInt = 6,
        gaussians: PositiveInt = 50,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        super().__init__(hidden, pooling)
        self.cutoff = inputs["cutoff"]
        self.embedding = nn.Embedding(layers.ELEMENTS, hidden)
        self.blocks = Blocks(Interaction(hidden, gaussians) for _ in range(interactions))
        self.out = layers.mlp(hidden, hidden, hidden)
        knots = torch.linspace(0, self.cutoff, KNOTS_PER_GAUSSIAN * gaussians)
        self.register_buffer("basis", layers.gaussians(knots, self.cutoff, gaussians), False)
        self.register_buffer("envelope", layers.cosine_cutoff(knots, self.cutoff)[:, None], False)

    def atoms(self, batch: Batch) -> Tensor:
        return self.interact(self.embedding(batch["numbers"]), batch)

    def interact(self, x: Tensor, batch: Batch) -> Tensor:
        i, j = batch["pairs"].T.contiguous()
        distances = (batch["positions"][i] - batch["positions"][j]).norm(dim=1)
        place = (distances / self.cutoff).clamp(max=1 - 1e-6) * (len(self.basis) - 1)
        knots = torch.stack([place.long(), place.long() + 1], 1)
        shares = torch.stack([1 - place.frac(), place.frac()], 1)
        for block in self.blocks.runners():
            x = block(x, self.basis, self.envelope, knots, shares, i, j)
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
