"""Our network for conjugated molecules: message passing on a bond graph with Hückel features."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn import layers
from specml.nn.encoders import AtomEncoder, GraphInputs, Inputs
from specml.nn.layers import Batch, Blocks, mlp, sum_by
from specml.nn.pooling import TYPICAL_SIZE, Kind
from specml.recipes import ENCODERS
from specml.recipes.schema import Fraction


class Step(nn.Module):
    def __init__(self, hidden: int, bond_width: int, shared: bool) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(hidden)
        self.own, self.send = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.bond = nn.Linear(bond_width, hidden)
        self.out = nn.Linear(hidden, hidden)
        self.share = mlp(hidden, hidden, hidden) if shared else None

    def forward(self, atoms: Tensor, bonds: Tensor, j: Tensor, i: Tensor, batch: Batch) -> Tensor:
        normed, owner = self.norm(atoms), batch["molecule"]
        messages = self.send(normed).index_select(0, j) * self.bond(bonds)
        gathered = self.own(normed).index_add(0, i, messages)
        if self.share:
            whole = sum_by(normed, owner, len(batch["size"])) / TYPICAL_SIZE
            gathered = gathered + self.share(whole / 2).index_select(0, owner)
        return atoms + self.out(functional.silu(gathered))


@ENCODERS.register("pi-network")
class PiNetwork(AtomEncoder):
    """With `shared`, every other step also hears from the whole molecule. Without it an atom sees
    only `steps` bonds away, which carries over better to molecules larger than those trained on.
    """

    representation = "bond-graph"

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 128,
        steps: PositiveInt = 6,
        shared: bool = False,
        dropout: Fraction = 0.0,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        super().__init__(hidden, pooling)
        self.embedding = nn.Embedding(layers.ELEMENTS, hidden)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.inputs = GraphInputs(inputs)
        self.atom = nn.Linear(inputs["atom_features"], hidden)
        self.conditions = mlp(inputs["conditions"], hidden, hidden)
        self.bond = nn.Sequential(nn.Linear(inputs["bond_features"], 32), nn.SiLU())
        self.blocks = Blocks(Step(hidden, 32, shared and n % 2 == 1) for n in range(steps))
        self.norm, self.dropout = nn.LayerNorm(hidden), dropout

    def atoms(self, batch: Batch) -> Tensor:
        j, i = layers.both_ways(batch["pairs"])
        atoms, bonds, conditions = self.inputs(batch)
        bonds = self.bond(bonds).repeat(2, 1)
        atoms = self.embedding(batch["numbers"]) + self.atom(atoms)
        atoms = atoms + self.conditions(conditions).index_select(0, batch["molecule"])
        for block in self.blocks.runners():
            stepped = block(atoms, bonds, j, i, batch)
            if self.training and self.dropout:  # a molecule skips whole steps, which costs little
                kept = torch.rand(len(batch["size"]), 1, device=atoms.device) > self.dropout
                stepped = atoms + (stepped - atoms) * (kept / (1 - self.dropout))[batch["molecule"]]
            atoms = stepped
        return self.norm(atoms)
