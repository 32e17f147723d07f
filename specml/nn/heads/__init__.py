"""Heads: from an encoding to predictions. A new file here registers itself."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
from torch import Tensor, nn

from specml.nn.encoders import Encoding
from specml.nn.layers import Batch
from specml.nn.objective import Objective
from specml.recipes.schema import TargetSettings
from specml.targets import ArrayTarget, SpectrumTarget, Targets

if TYPE_CHECKING:
    from specml.data.sample import Features, Sample


@dataclass(frozen=True)
class Output:
    """Scalars are given as they are learned: as logarithms, where their target has a `sign`."""

    arrays: Batch  # its spectra [rows, points] and its own arrays, by the name of their target
    auxiliary_features: Tensor | None = None  # [rows, width], for the scalars and the error bars
    estimates: Batch = field(default_factory=dict)  # of scalars [rows], which the readout corrects
    scalars: Batch = field(default_factory=dict)  # that are final
    stds: Batch = field(default_factory=dict)  # its error bars: those of scalars are corrected


class Head(nn.Module):
    """It is built as `Head(encoder, targets, **options)`, with only the spectra that it `covers`.

    Softmax heads take the other spectra, and the readout takes the scalars that it leaves.
    """

    inputs: tuple[str, ...] = ()  # arrays of the representation, and `atoms` or `vectors`
    auxiliary_width = 0
    scalars: tuple[str, ...] = ()  # that it gives, and that a model learns unless told otherwise
    # Of its spectra: `learned` by the readout, `corrected` by it, or `final` as they are.
    scale: Literal["learned", "corrected", "final"] = "learned"
    any_grid = False  # no weight depends on the grid, so fine-tuning keeps them on another
    max_atoms = math.inf

    def __init__(self, encoder: nn.Module, targets: Targets) -> None:
        super().__init__()
        self.targets = targets

    @classmethod
    def covers(cls, spectra: list[SpectrumTarget]) -> list[SpectrumTarget]:
        """Those of a model's spectra that it predicts."""
        return spectra[:1]

    @classmethod
    def outputs(cls, settings: TargetSettings) -> list[ArrayTarget]:
        """The targets that it adds to a model."""
        return []

    @classmethod
    def references(cls, sample: "Sample", features: "Features", targets: Targets) -> "Features":
        """A sample's true values for its outputs and losses, with one shape for every sample.

        NaN is a mask. They join the batch, and replace the usual ones of the same name. When a
        model is scored, `features` is empty.
        """
        return {}

    def start_from(self, mean_shapes: Batch) -> None:
        """Called before training, with the mean unit-sum shape of each spectrum."""

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        raise NotImplementedError

    def losses(self, predicted: Batch, batch: Batch, objective: Objective) -> Batch:
        """Weighted terms [rows], which are zero where a row has no reference."""
        spectra = self.targets.spectra
        return {each.name: objective.spectrum(each, predicted, batch) for each in spectra}

    def metrics(self, predicted: Batch, reference: Batch) -> Batch:
        """Scores [rows] to log and report beside the usual ones, or NaN without a reference."""
        return {}

    def states(self, encoding: Encoding, batch: Batch) -> list[tuple[Tensor, Tensor, Tensor]]:
        """If it has excited states: for each molecule their wavelengths in nm, their strengths, and
        each atom's share of them [states, atoms].
        """
        raise NotImplementedError

    def labels(self, predicted: "Features") -> dict[str, np.ndarray]:
        """Further columns of a prediction table: texts, or whole numbers with NaN for a blank."""
        return {}
