"""A frozen network's view of a molecule, as the input of a regressor."""

import torch
from torch import Tensor, nn

from specml.nn.layers import Batch
from specml.nn.predictor import Predictor

PARTS = 3  # the network's encoding, its first scalar, and the representation's own vector


class Pretrained(nn.Module):
    """Each of the three parts gets the same total variance in the training data."""

    spreads: Tensor

    def __init__(self, network: Predictor, vector: str) -> None:
        super().__init__()
        self.network, self.vector = network.requires_grad_(False), vector
        self.register_buffer("spreads", torch.ones(PARTS))

    @torch.no_grad()
    def forward(self, batch: Batch, fit: bool = False) -> Tensor:
        encodings = [each.eval().encode(batch).molecules for each in self.network.networks]
        first = self.network.eval()(batch)["scalars"][:, :1]
        parts = [torch.cat(encodings, 1), first, batch[self.vector]]
        if fit:
            self.spreads.copy_(torch.stack([part.var(0).sum().sqrt() + 1e-6 for part in parts]))
        return torch.cat([part / s for part, s in zip(parts, self.spreads, strict=True)], 1)
