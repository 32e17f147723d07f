"""From the features of atoms to those of their molecule."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn

from specml.nn.layers import Batch, mlp, sum_by

Kind = Literal["mean", "sum", "max", "attention"]
TYPICAL_SIZE = 16  # atoms: keeps a sum on the scale of the other kinds


class Pooling(nn.Module):
    """[atoms, width] to [molecules, kinds × width]."""

    def __init__(self, width: int, kinds: Sequence[Kind]) -> None:
        super().__init__()
        self.kinds, self.width = kinds, width * len(kinds)
        if "attention" in kinds:
            self.score = mlp(width, width // 2, 1)

    def forward(self, atoms: Tensor, batch: Batch) -> Tensor:
        return torch.cat([self._pool(kind, atoms, batch) for kind in self.kinds], 1)

    def _pool(self, kind: Kind, atoms: Tensor, batch: Batch) -> Tensor:
        owner, count = batch["molecule"], len(batch["size"])
        if kind == "max":
            index, empty = owner[:, None].expand_as(atoms), atoms.new_zeros(count, atoms.shape[1])
            return empty.scatter_reduce(0, index, atoms, "amax", include_self=False)
        if kind == "attention":
            scores = self.score(atoms).float()
            weights = (scores - self._pool("max", scores.detach(), batch)[owner]).exp()
            return sum_by(weights * atoms, owner, count) / sum_by(weights, owner, count)
        total = sum_by(atoms, owner, count)
        return total / (batch["size"][:, None] if kind == "mean" else TYPICAL_SIZE)
