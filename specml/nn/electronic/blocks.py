"""The Hamiltonian's nonlocal part W, from 4 × 4 blocks (s, x, y, z) for each of two shells."""

import torch
from torch import Tensor
from torch.nn import functional

from specml.nn.layers import Batch, sum_by


def on_atoms(diagonal: Tensor, s: Tensor, p: Tensor, strength: Tensor) -> Tensor:
    """s and p energies [atoms, 2, 2], plus strength |h⟩⟨h| for each hybrid h = (s, p).

    `s` and `strength` are [atoms, 2, hybrids, 1], and `p` is [atoms, 2, hybrids, 3].
    """
    hybrids = torch.cat([s, p * (1 + p.square().sum(3, keepdim=True)).rsqrt()], 3)
    return (
        (strength * hybrids).mT @ hybrids + torch.diag_embed(diagonal[..., [0, 1, 1, 1]])
    ).flatten(2)


def on_bonds(integrals: Tensor, directions: Tensor) -> Tensor:
    """Slater and Koster's blocks, from ss, sp, ppσ − ppπ and ppπ [bonds, 2, 4]."""
    along, eye = functional.pad(directions, (1, 0)), torch.eye(4, device=directions.device)
    ss = eye[0, :, None] * eye[0]
    shapes = ss, eye[0, :, None] * along[:, None], along[:, :, None] * along[:, None], eye - ss
    return integrals @ torch.stack(torch.broadcast_tensors(*shapes), 1).flatten(2)


def assemble(atoms: Tensor, bonds: Tensor, i: Tensor, j: Tensor, batch: Batch) -> list[Tensor]:
    """Each molecule's symmetric matrix [2, atoms × 4, atoms × 4], with bonds from atom i to j."""
    size, owner = batch["size"], batch["molecule"]
    own, area = torch.arange(len(atoms), device=size.device), size**2
    i, j = torch.cat([own, i]), torch.cat([own, j])
    within = own - (size.cumsum(0) - size)[owner]
    slots = (area.cumsum(0) - area)[owner[i]] + within[i] * size[owner[i]] + within[j]
    blocks = sum_by(torch.cat([atoms / 2, bonds]), slots, int(area.sum()))
    halves = [
        part.view(n, n, 2, 4, 4).permute(2, 0, 3, 1, 4).reshape(2, 4 * n, 4 * n)
        for n, part in zip(size.tolist(), blocks.split(area.tolist()), strict=True)
    ]
    return [half + half.mT for half in halves]
