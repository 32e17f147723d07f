"""Each water's strongest delocalisation energies, by ranking those of its pairs."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import nn

from specml.errors import InputError, some
from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch
from specml.nn.objective import Objective, huber, masked_error
from specml.recipes import HEADS
from specml.recipes.schema import TargetSettings
from specml.targets import ArrayTarget, SpectrumTarget, Targets

if TYPE_CHECKING:
    from specml.data.sample import Features, Sample

RANKS = ("donor_1", "donor_2", "acceptor_1", "acceptor_2")


@HEADS.register("strongest-pairs")
class StrongestPairs(Head):
    inputs = ("partners",)
    scalars, auxiliary_width = RANKS, len(RANKS)

    def __init__(self, encoder: nn.Module, targets: Targets) -> None:
        super().__init__(encoder, targets)
        if tuple(targets.scalar_names) != RANKS or any(scalar.sign for scalar in targets.scalars):
            raise InputError(f"water-pairs learns {some(RANKS)} as they are: use another recipe")

    @classmethod
    def covers(cls, spectra: list[SpectrumTarget]) -> list[SpectrumTarget]:
        return []

    @classmethod
    def outputs(cls, settings: TargetSettings) -> list[ArrayTarget]:
        return [ArrayTarget(name="strongest", kind="partner", scope="pair", shape=[len(RANKS)])]

    @classmethod
    def references(cls, sample: "Sample", features: "Features", targets: Targets) -> "Features":
        """The energy of each candidate pair, in the layout of `partners`."""
        if not features:
            return {}
        energies = np.full(features["partners"].shape, np.nan, np.float32)
        if sample.pair_energies is not None:
            known = {(int(d), int(a)): energy for d, a, energy in sample.pair_energies}
            for (own, role, rank), other in np.ndenumerate(features["partners"]):
                pair = (other, own) if role else (own, other)
                energies[own, role, rank] = known.get(pair, np.nan)
        return {"pair_energies": energies}

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        assert encoding.pairs is not None
        strongest, places = encoding.pairs.topk(2, largest=False)
        strongest, partners = strongest.flatten(1), batch["partners"].gather(2, places).flatten(1)
        return Output(
            {"pair_energies": encoding.pairs, "strongest": partners},
            torch.log(0.1 - strongest),
            scalars=dict(zip(RANKS, strongest.T, strict=True)),
        )

    def losses(self, predicted: Batch, batch: Batch, objective: Objective) -> Batch:
        error = masked_error(predicted["pair_energies"], batch["pair_energies"])
        misfit = huber(error / objective.scalar_deviations[0], objective.settings.huber)
        return {"pairs": objective.settings.scalar_weight * misfit.flatten(1).sum(1) / len(RANKS)}

    def labels(self, predicted: "Features") -> dict[str, np.ndarray]:
        partners = np.where(predicted["strongest"] < 0, np.nan, predicted["strongest"] + 1)
        return {f"{name}_partner": column for name, column in zip(RANKS, partners.T, strict=True)}
