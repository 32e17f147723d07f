"""A spectrum as the sum of one spectrum for each atom, as intensity is extensive."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from specml.errors import InputError
from specml.nn.encoders import Encoding
from specml.nn.heads import Outputs
from specml.nn.layers import Batch, add_constants, mlp, sum_by
from specml.recipes import HEADS
from specml.recipes.schema import Fraction


@HEADS.register("atom-sum")
class AtomSumHead(nn.Module):
    """`blur` is a Gaussian σ in eV. Finer structure is then left alone, as it cannot be learned."""

    spread: Tensor

    def __init__(
        self,
        encoder: nn.Module,
        outputs: Outputs,
        hidden: PositiveInt = 128,
        dropout: Fraction = 0.0,
        blur: NonNegativeFloat = 0.0,
    ) -> None:
        super().__init__()
        width = getattr(encoder, "atom_width", None)
        if not width or not outputs.grid or outputs.tensor:
            raise InputError("the atom-sum head needs an encoder of atoms, and gives no tensor")
        self.layers = nn.Sequential(mlp(width, hidden, hidden), nn.SiLU(), nn.Dropout(dropout))
        self.logits = nn.Linear(hidden, len(outputs.grid))
        energies = torch.tensor(outputs.grid.points_in("eV")).clamp(max=1e6)
        spread = (-0.5 * ((energies[:, None] - energies) / (blur + 1e-9)) ** 2).softmax(0)
        add_constants(self, spread=spread * (spread > 1e-9))

    @torch.no_grad()
    def start_from(self, mean_shape: Tensor) -> None:
        self.logits.bias.copy_((mean_shape * len(mean_shape) + 1e-4).log())

    def forward(self, encoding: Encoding, batch: Batch) -> Batch:
        atoms = self.logits(self.layers(encoding.atoms)).float().clamp(-20, 10).exp()
        return {
            "spectrum": (sum_by(atoms, batch["molecule"], len(batch["size"])) @ self.spread).float()
        }
