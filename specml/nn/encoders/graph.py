"""The graph networks of "Graph neural network prediction of infrared spectra of interstellar
polycyclic aromatic hydrocarbons", from PyTorch Geometric's layers.
"""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn import layers
from specml.nn.encoders import AtomEncoder, GraphInputs, Inputs
from specml.nn.layers import Batch, Blocks, mlp, sum_by
from specml.nn.pooling import Kind
from specml.recipes import ENCODERS
from specml.recipes.schema import Fraction

ELEMENT_WIDTH = 12


class Graph(nn.Module):
    """A batch as PyTorch Geometric takes it: atoms, directed edges and their features."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.embedding = nn.Embedding(layers.ELEMENTS, ELEMENT_WIDTH)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.inputs = GraphInputs(inputs)
        self.width = ELEMENT_WIDTH + inputs["atom_features"] + inputs["conditions"]

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        atoms, bonds, conditions = self.inputs(batch)
        atoms = [self.embedding(batch["numbers"]), atoms, conditions[batch["molecule"]]]
        return (
            torch.cat(atoms, 1),
            torch.stack(layers.both_ways(batch["pairs"])),
            bonds.repeat(2, 1),
        )


@ENCODERS.register("attentivefp")
class AttentiveFP(nn.Module):
    """Xiong and others, "Pushing the boundaries of molecular representation for drug discovery"."""

    representation = "bond-graph"

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 128,
        steps: PositiveInt = 3,
        timesteps: PositiveInt = 2,
        dropout: Fraction = 0.0,
    ) -> None:
        from torch_geometric.nn import models

        super().__init__()
        self.graph, self.width = Graph(inputs), hidden
        self.network = models.AttentiveFP(
            self.graph.width, hidden, hidden, inputs["bond_features"], steps, timesteps, dropout
        )

    def forward(self, batch: Batch) -> Tensor:
        return self.network(*self.graph(batch), batch["molecule"])


class Convolutions(AtomEncoder):
    """Residual steps of one kind of `layer`."""

    representation = "bond-graph"

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 128,
        steps: PositiveInt = 3,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        super().__init__(hidden, pooling)
        self.graph = Graph(inputs)
        self.start = nn.Linear(self.graph.width, hidden)
        self.blocks = Blocks(self.layer(hidden, inputs["bond_features"]) for _ in range(steps))
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in range(steps))

    def layer(self, hidden: int, bond_width: int) -> nn.Module:
        raise NotImplementedError

    def arguments(self, edges: Tensor, bonds: Tensor) -> tuple[Tensor, ...]:
        return edges, bonds

    def atoms(self, batch: Batch) -> Tensor:
        atoms, edges, bonds = self.graph(batch)
        atoms = self.start(atoms)
        for block, norm in zip(self.blocks.runners(), self.norms, strict=True):
            atoms = atoms + functional.relu(norm(block(atoms, *self.arguments(edges, bonds))))
        return atoms


@ENCODERS.register("gcn")
class GCN(Convolutions):
    def layer(self, hidden: int, bond_width: int) -> nn.Module:
        from torch_geometric.nn import GCNConv

        return GCNConv(hidden, hidden)

    def arguments(self, edges: Tensor, bonds: Tensor) -> tuple[Tensor, ...]:
        return (edges,)


@ENCODERS.register("gat")
class GAT(Convolutions):
    def layer(self, hidden: int, bond_width: int) -> nn.Module:
        from torch_geometric.nn import GATConv

        return GATConv(hidden, hidden, edge_dim=bond_width)


@ENCODERS.register("mpnn")
class MPNN(Convolutions):
    """Gilmer and others: each bond's features make the matrix that its messages pass through."""

    def layer(self, hidden: int, bond_width: int) -> nn.Module:
        from torch_geometric.nn import NNConv

        return NNConv(hidden, hidden, mlp(bond_width, 16, hidden * hidden), "mean")


@ENCODERS.register("neural-fingerprint")
class NeuralFingerprint(nn.Module):
    """Duvenaud and others: at each radius, every atom adds a soft one-hot to the fingerprint."""

    representation = "bond-graph"

    def __init__(self, inputs: Inputs, hidden: PositiveInt = 128, steps: PositiveInt = 3) -> None:
        from torch_geometric.nn import MFConv

        super().__init__()
        self.graph, self.width = Graph(inputs), hidden
        widths = [self.graph.width, *[hidden] * (steps - 1)]
        self.layers = nn.ModuleList(MFConv(width, hidden, max_degree=4) for width in widths)
        self.hashes = nn.ModuleList(nn.Linear(hidden, hidden, bias=False) for _ in widths)

    def forward(self, batch: Batch) -> Tensor:
        atoms, edges, _ = self.graph(batch)
        bits = []
        for layer, hashing in zip(self.layers, self.hashes, strict=True):
            with torch.autocast(atoms.device.type, enabled=False):  # which MFConv cannot take
                atoms = layer(atoms, edges).sigmoid()
            bits.append(hashing(atoms).softmax(1))
        return sum_by(torch.stack(bits).sum(0), batch["molecule"], len(batch["size"]))
