"""PaiNN, with scalar and vector features on each atom.

Schütt, Unke and Gastegger, "Equivariant message passing for the prediction of tensorial properties
and molecular spectra".
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from specml.nn import layers
from specml.nn.encoders import AtomEncoder, Encoding, Inputs
from specml.nn.layers import Batch, Blocks, mlp, sum_by
from specml.nn.pooling import Kind
from specml.recipes import ENCODERS

TYPICAL_NEIGHBOURS = 4  # that matter: keeps a sum of messages on the scale of one


class Interaction(nn.Module):
    def __init__(self, hidden: int, gaussians: int, first: bool) -> None:
        super().__init__()
        self.kinds = 2 if first else 3  # the first layer has no vectors to pass on
        self.send = nn.Sequential(nn.LayerNorm(hidden), mlp(hidden, hidden, self.kinds * hidden))
        self.filter = nn.Linear(gaussians, self.kinds * hidden, bias=False)
        nn.init.normal_(self.filter.weight, std=1 / TYPICAL_NEIGHBOURS)
        self.mix = nn.Linear(hidden, 2 * hidden, bias=False)
        self.update = mlp(2 * hidden, hidden, 3 * hidden)

    def forward(
        self, s: Tensor, v: Tensor, radial: Tensor, directions: Tensor, j: Tensor, i: Tensor
    ) -> tuple[Tensor, Tensor]:
        messages = (self.send(s).index_select(0, j) * self.filter(radial)).chunk(self.kinds, 1)
        vectors = directions[:, :, None] * messages[1][:, None]
        if self.kinds == 3:
            vectors = torch.addcmul(vectors, v.index_select(0, j), messages[2][:, None])
        s, v = s + sum_by(messages[0], i, len(s)), v + sum_by(vectors, i, len(s))
        with torch.autocast(s.device.type, enabled=False):  # vectors grow past the largest float16
            u, w = self.mix(v).chunk(2, 2)
            gates = self.update(torch.cat([s, (w.square().sum(1) + 1e-3).sqrt()], 1)).chunk(3, 1)
        return s + gates[0] + gates[1] * torch.tanh((u * w).sum(1)), v + gates[2][:, None] * u


@ENCODERS.register("painn")
class PaiNN(AtomEncoder):
    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 64,
        interactions: PositiveInt = 3,
        gaussians: PositiveInt = 24,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        super().__init__(hidden, pooling)
        self.cutoff, self.gaussians, self.vector_width = inputs["cutoff"], gaussians, hidden
        self.embedding = nn.Embedding(layers.ELEMENTS, hidden)
        self.generated = nn.Parameter(torch.zeros(hidden))  # marks a force-field conformer
        self.blocks = Blocks(Interaction(hidden, gaussians, n == 0) for n in range(interactions))
        self.norm = nn.LayerNorm(hidden)

    def forward(self, batch: Batch) -> Encoding:
        j, i = layers.both_ways(batch["pairs"])
        apart = batch["positions"][j] - batch["positions"][i]
        distances = apart.norm(dim=1)
        directions = apart / distances[:, None]
        radial = layers.gaussians(distances, self.cutoff, self.gaussians)
        radial = radial * layers.cosine_cutoff(distances, self.cutoff)[:, None]
        s = (
            self.embedding(batch["numbers"])
            + batch["generated"][batch["molecule"], None] * self.generated
        )
        v = s.new_zeros(len(s), 3, s.shape[1])
        for block in self.blocks.runners():
            s, v = block(s, v, radial, directions, j, i)
        atoms = self.norm(s)
        return Encoding(self.pooling(atoms, batch), atoms, v)
