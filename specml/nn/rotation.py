"""Turn a batch, with its density and its target tensor."""

import torch
from torch import Tensor
from torch.nn import functional

from specml.nn.layers import Batch
from specml.spectra.sticks import COLUMNS, ROWS, SYMMETRIC


def random_rotations(count: int) -> Tensor:
    """Uniform over rotations and reflections, both of which leave absorption as it is."""
    q, r = torch.linalg.qr(torch.randn(count, 3, 3))
    return q * r.diagonal(dim1=1, dim2=2).sign()[:, None]


def turn_tensor(tensor: Tensor, rotations: Tensor) -> Tensor:
    """R T Rᵀ, for components [molecules, 6, points]."""
    matrix = tensor[:, SYMMETRIC].unflatten(1, (3, 3))
    return torch.einsum("mab,mbcp,mdc->madp", rotations, matrix, rotations)[:, ROWS, COLUMNS]


def turn_density(density: Tensor, rotations: Tensor) -> Tensor:
    """Turn [molecules, x, y, z] about the centre of the box, keeping the electron count."""
    # Trilinear sampling blurs by a variance of a sixth of a voxel², so sharpen by as much first.
    sharp = density
    for axis in (1, 2, 3):
        sharp = sharp * 7 / 6 - (sharp.roll(1, axis) + sharp.roll(-1, axis)) / 12
    sides = torch.tensor(density.shape[1:], device=density.device)
    axes = [
        torch.arange(side, device=density.device) - (side - 1) / 2 for side in density.shape[1:]
    ]
    points = torch.stack(torch.meshgrid(axes, indexing="ij"), -1)
    sources = (points.flatten(0, 2) @ (rotations * 2 / sides).flip(2)).view(-1, *points.shape)
    turned = functional.grid_sample(sharp[:, None], sources, align_corners=False)[:, 0]
    return turned * density.sum((1, 2, 3), keepdim=True) / turned.sum((1, 2, 3), keepdim=True)


def turn(batch: Batch, rotations: Tensor, component: int | None = None) -> Batch:
    """`component` is the tensor's row that serves as the spectrum, if the average does not."""
    turned = dict(batch)
    if "positions" in batch:
        turned["positions"] = (rotations[batch["molecule"]] * batch["positions"][:, None]).sum(2)
    if "density" in batch:
        turned["density"] = turn_density(batch["density"], rotations)
    if "tensor" in batch:
        turned["tensor"] = turn_tensor(batch["tensor"], rotations)
    if component is not None:
        turned["spectrum"] = turned["tensor"][:, component].clamp(min=0)
    return turned
