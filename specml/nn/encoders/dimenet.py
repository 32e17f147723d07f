"""DimeNet++, on PyG's blocks with our own neighbour lists.

Gasteiger and others, "Fast and uncertainty-aware directional message passing for non-equilibrium
molecules".
"""

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.encoders import AtomEncoder, Inputs
from specml.nn.layers import Batch, Blocks, add_constants, both_ways
from specml.nn.pooling import Kind
from specml.recipes import ENCODERS

KNOTS = 4096  # at which the Bessel functions are tabulated


@ENCODERS.register("dimenet++")
class DimeNetPlusPlus(AtomEncoder):
    bessel: Tensor

    def __init__(
        self,
        inputs: Inputs,
        hidden: PositiveInt = 64,
        blocks: PositiveInt = 3,
        radial: PositiveInt = 6,
        spherical: PositiveInt = 7,
        triplet_width: PositiveInt = 64,
        pooling: tuple[Kind, ...] = ("mean",),
    ) -> None:
        from torch_geometric.nn.models import dimenet

        super().__init__(hidden, pooling)
        self.cutoff, act = inputs["cutoff"], functional.silu
        self.radial = dimenet.BesselBasisLayer(radial, self.cutoff)
        self.embedding = dimenet.EmbeddingBlock(radial, hidden, act)
        self.blocks = Blocks(
            dimenet.InteractionPPBlock(hidden, triplet_width, 8, spherical, radial, 1, 2, act)
            for _ in range(blocks)
        )
        self.outputs = nn.ModuleList(
            dimenet.OutputPPBlock(radial, hidden, hidden, hidden, 3, act, "glorot_orthogonal")
            for _ in range(blocks + 1)
        )
        self.norm = nn.LayerNorm(hidden)
        add_constants(self, bessel=_bessel_table(spherical, radial))

    def atoms(self, batch: Batch) -> Tensor:
        j, i = both_ways(batch["pairs"])
        vectors = batch["positions"][i] - batch["positions"][j]
        distances, count = vectors.norm(dim=1), len(batch["numbers"])
        kj, ji = _triplets(j, i, count)
        cosines = torch.cosine_similarity(vectors[kj], vectors[ji], 1)
        radial = self.radial(distances)
        angular = self._angular(distances, cosines, kj)
        # The embedding's own vectors let a lone atom, which has no messages, keep its element.
        messages = self.embedding(batch["numbers"], radial, i, j)
        atoms = self.embedding.emb(batch["numbers"]) + self.outputs[0](messages, radial, i, count)
        for block, output in zip(self.blocks.runners(), self.outputs[1:], strict=True):
            messages = block(messages, radial, angular, kj, ji)
            atoms = atoms + output(messages, radial, i, count)
        return self.norm(atoms)

    def _angular(self, distances: Tensor, cosines: Tensor, kj: Tensor) -> Tensor:
        """j_l(z_ln d / c) Y_l0(angle). PyG derives it with SymPy, which takes minutes."""
        scaled = (distances / self.cutoff).clamp(max=1 - 1e-6)
        place = scaled * (KNOTS - 1)
        below, share = place.long(), place.frac()[:, None, None]
        radial = self.bessel[below].lerp(self.bessel[below + 1], share)
        radial = radial * self.radial.envelope(scaled)[:, None, None]
        orders = torch.arange(self.bessel.shape[1], device=cosines.device)
        legendre = torch.special.legendre_polynomial_p(cosines[:, None], orders)
        harmonics = legendre * ((2 * orders + 1) / (4 * torch.pi)).sqrt()
        return (radial[kj] * harmonics[:, :, None]).flatten(1)


def _bessel_table(spherical: int, radial: int) -> Tensor:
    """Normalised spherical Bessel functions that vanish at 1, [knots, spherical, radial]."""
    from scipy.special import spherical_jn
    from torch_geometric.nn.models.dimenet_utils import Jn_zeros

    zeros, orders = Jn_zeros(spherical, radial), np.arange(spherical)[:, None]
    values = spherical_jn(orders, zeros * np.linspace(0, 1, KNOTS)[:, None, None])
    return torch.tensor(values * 2**0.5 / np.abs(spherical_jn(orders + 1, zeros))).float()


def _triplets(source: Tensor, target: Tensor, atoms: int) -> tuple[Tensor, Tensor]:
    """The edges k→j and j→i of every path with k ≠ i."""
    arriving, counts = target.argsort(stable=True), torch.bincount(target, minlength=atoms)
    paths = counts[source]
    ji = torch.repeat_interleave(paths)
    within = torch.arange(len(ji), device=ji.device) - (paths.cumsum(0) - paths)[ji]
    kj = arriving[(counts.cumsum(0) - counts)[source[ji]] + within]
    onward = source[kj] != target[ji]
    return kj[onward], ji[onward]
