"""Any module of PyTorch Geometric as an encoder."""

import inspect
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from specml.nn.encoders import Encoding
from specml.nn.layers import ELEMENTS, Batch, both_ways
from specml.nn.pooling import Pooling


def to_pyg(batch: Batch) -> Any:
    """A `torch_geometric.data.Batch`, with `x`, `z` and `edge_index`, and with `edge_attr` or `pos`
    where the representation has them. `x` is the one-hot element, then the atom's features and its
    molecule's conditions.
    """
    from torch_geometric import data

    x = [functional.one_hot(batch["numbers"], ELEMENTS).float()]
    if "atom_features" in batch:
        x += [batch["atom_features"], batch["conditions"][batch["molecule"]]]
    return data.Batch(
        x=torch.cat(x, 1),
        z=batch["numbers"],
        pos=batch.get("positions"),
        edge_index=torch.stack(both_ways(batch["pairs"])),
        edge_attr=batch["bond_features"].repeat(2, 1) if "bond_features" in batch else None,
        batch=batch["molecule"],
        ptr=functional.pad(batch["size"].cumsum(0), (1, 0)),
    )


class PyGEncoder(nn.Module):
    """The module's `forward` takes a `Batch`, or some of its attributes by name. It returns a row
    for each molecule, or one for each atom, and those are averaged.

    One `example` batch sizes any lazy layers, and shows the module's width.
    """

    def __init__(self, module: nn.Module, example: Batch) -> None:
        super().__init__()
        self.module, self.arguments = module, list(inspect.signature(module.forward).parameters)
        with torch.no_grad():
            rows = self.eval()._rows(example)
        self.width = rows.shape[1]
        self.pooling = Pooling(self.width, ["mean"]) if len(rows) > len(example["size"]) else None
        self.atom_width = self.width if self.pooling else None

    def _rows(self, batch: Batch) -> torch.Tensor:
        graphs = to_pyg(batch)
        if self.arguments[0] not in ("x", "z", "pos"):
            return self.module(graphs)
        names = set(self.arguments) & set(graphs.keys())
        if getattr(self.module, "supports_edge_attr", False):  # some take them only if sized to
            first = next(iter(getattr(self.module, "convs", [])), None)
            names -= set() if getattr(first, "edge_dim", True) else {"edge_attr"}
        return self.module(**{name: graphs[name] for name in names})

    def forward(self, batch: Batch) -> Encoding:
        rows = self._rows(batch)
        return Encoding(self.pooling(rows, batch), rows) if self.pooling else Encoding(rows)
