"""A spectrum as the sum of one spectrum for each atom, as intensity is extensive."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from specml.errors import InputError
from specml.nn.encoders import Encoding
from specml.nn.heads import Outputs
from specml.nn.layers import Batch, mlp, sum_by
from specml.recipes import HEADS
from specml.recipes.schema import Fraction


@HEADS.register("atom-sum")
class AtomSumHead(nn.Module):
    def __init__(
        self,
        encoder: nn.Module,
        outputs: Outputs,
        hidden: PositiveInt = 128,
        dropout: Fraction = 0.0,
    ) -> None:
        super().__init__()
        width = getattr(encoder, "atom_width", None)
        if not width or not outputs.grid or outputs.tensor:
            raise InputError("the atom-sum head needs an encoder of atoms, and gives no tensor")
        self.layers = nn.Sequential(mlp(width, hidden, hidden), nn.SiLU(), nn.Dropout(dropout))
        self.logits = nn.Linear(hidden, len(outputs.grid))

    @torch.no_grad()
    def start_from(self, mean_shape: Tensor) -> None:
        self.logits.bias.copy_((mean_shape * len(mean_shape) + 1e-4).log())

    def forward(self, encoding: Encoding, batch: Batch) -> Batch:
        atoms = self.logits(self.layers(encoding.atoms)).float().clamp(-20, 10).exp()
        return {"spectrum": sum_by(atoms, batch["molecule"], len(batch["size"]))}
