"""MACE, on mace-torch.

Batatia and others, "MACE: higher order equivariant message passing neural networks for fast and
accurate force fields".
"""

import os
import warnings
from types import ModuleType
from unittest.mock import patch

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from specml.errors import InputError, require
from specml.nn.encoders import AtomEncoder, Inputs
from specml.nn.layers import Batch, Blocks, add_constants, both_ways
from specml.nn.pooling import Kind
from specml.recipes import ENCODERS

TYPICAL_NEIGHBOURS = 12.0


def _import_mace() -> ModuleType:
    """Importing mace turns off safe loading for the whole process, so restore the environment."""
    with patch.dict(os.environ), warnings.catch_warnings(action="ignore"), patch("builtins.print"):
        return require("mace.modules", "mace")


class Layer(nn.Module):
    def __init__(self, interaction: nn.Module, product: nn.Module) -> None:
        super().__init__()
        self.interaction, self.product = interaction, product

    def forward(
        self, x: Tensor, species: Tensor, harmonics: Tensor, radial: Tensor, edges: Tensor
    ) -> Tensor:
        x, skip = self.interaction(species, x, harmonics, radial, edges)
        return self.product(x, skip, species)


@ENCODERS.register("mace")
class Mace(AtomEncoder):
    """The invariant channels of every layer, side by side."""

    elements: Tensor

    def __init__(
        self,
        inputs: Inputs,
        irreps: str = "32x0e + 32x1o",
        interactions: PositiveInt = 2,
        max_ell: PositiveInt = 2,
        correlation: PositiveInt = 3,
        bessel: PositiveInt = 8,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        mace = _import_mace()
        from e3nn import o3

        try:
            hidden = o3.Irreps(irreps)
        except ValueError:
            raise InputError(f"encoder.irreps is {irreps!r}, not like '32x0e + 32x1o'") from None
        channels = hidden.count("0e")
        super().__init__(channels * interactions, pooling)
        self.channels = channels
        with warnings.catch_warnings(action="ignore"):  # of TorchScript, inside e3nn
            model = mace.MACE(
                r_max=inputs["cutoff"],
                num_bessel=bessel,
                num_polynomial_cutoff=5,
                max_ell=max_ell,
                interaction_cls=mace.RealAgnosticResidualInteractionBlock,
                interaction_cls_first=mace.RealAgnosticResidualInteractionBlock,
                num_interactions=interactions,
                num_elements=len(inputs.elements),
                hidden_irreps=hidden,
                MLP_irreps=o3.Irreps("16x0e"),
                atomic_energies=np.zeros(len(inputs.elements)),
                avg_num_neighbors=TYPICAL_NEIGHBOURS,
                atomic_numbers=inputs.elements,
                correlation=correlation,
                gate=nn.functional.silu,
            )
        self.embedding, self.radial = model.node_embedding, model.radial_embedding
        self.harmonics = model.spherical_harmonics
        self.blocks = Blocks(map(Layer, model.interactions, model.products))
        self.norm = nn.LayerNorm(self.atom_width)
        add_constants(self, elements=inputs.elements)

    def atoms(self, batch: Batch) -> Tensor:
        # e3nn's compiled kernels mix dtypes under autocast, so MACE's own layers stay in float32.
        with torch.autocast(self.elements.device.type, enabled=False):
            species = (batch["numbers"][:, None] == self.elements).float()
            edges = torch.stack(both_ways(batch["pairs"]))
            vectors = batch["positions"][edges[1]] - batch["positions"][edges[0]]
            radial, _ = self.radial(
                vectors.norm(dim=1, keepdim=True), species, edges, self.elements
            )
            x, harmonics, invariants = self.embedding(species), self.harmonics(vectors), []
            for block in self.blocks.runners():
                x = block(x, species, harmonics, radial, edges)
                invariants.append(x[:, : self.channels])
            return self.norm(torch.cat(invariants, 1))
