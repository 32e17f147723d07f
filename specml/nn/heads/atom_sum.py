"""A spectrum as the sum of one spectrum for each atom, as intensity is extensive."""

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from specml.errors import InputError
from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch, add_constants, mlp, sum_by
from specml.recipes import HEADS
from specml.recipes.schema import Fraction
from specml.targets import Targets


@HEADS.register("atom-sum")
class AtomSumHead(Head):
    """`blur` is a Gaussian σ in eV. Finer structure is then left alone, as it cannot be learned."""

    inputs = ("atoms",)
    spread: Tensor

    def __init__(
        self,
        encoder: nn.Module,
        targets: Targets,
        hidden: PositiveInt = 128,
        dropout: Fraction = 0.0,
        blur: NonNegativeFloat = 0.0,
    ) -> None:
        super().__init__(encoder, targets)
        (self.target,), width = targets.spectra, encoder.atom_width
        assert isinstance(width, int)
        if self.target.tensor:
            raise InputError("the atom-sum head gives no tensor")
        self.layers = nn.Sequential(mlp(width, hidden, hidden), nn.SiLU(), nn.Dropout(dropout))
        self.logits = nn.Linear(hidden, len(self.target.grid))
        energies = torch.tensor(self.target.grid.points_in("eV")).clamp(max=1e6)
        spread = (-0.5 * ((energies[:, None] - energies) / (blur + 1e-9)) ** 2).softmax(0)
        add_constants(self, spread=spread * (spread > 1e-9))

    @torch.no_grad()
    def start_from(self, mean_shapes: Batch) -> None:
        mean_shape = mean_shapes[self.target.name]
        self.logits.bias.copy_((mean_shape * len(mean_shape) + 1e-4).log())

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        atoms = self.logits(self.layers(encoding.atoms)).float().clamp(-20, 10).exp()
        with torch.autocast(
            atoms.device.type, enabled=False
        ):  # the sum may pass the largest float16
            spectrum = sum_by(atoms, batch["molecule"], len(batch["size"])) @ self.spread
        return Output({self.target.name: spectrum})
