"""The terms of the loss that every head shares. Each has one value for each row."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from specml.nn import distances
from specml.nn.layers import Batch
from specml.recipes.schema import TrainingSettings
from specml.spectra.sticks import COLUMNS, ROWS
from specml.targets import ScalarTarget, SpectrumTarget

_PHI = (1 + 5**0.5) / 2
_AXES = torch.tensor([[0, 1, _PHI], [0, -1, _PHI]]) / (1 + _PHI**2) ** 0.5
_AXES = torch.cat([_AXES.roll(shift, 1) for shift in range(3)])  # the six of an icosahedron
_POLARISE = _AXES[:, ROWS] * _AXES[:, COLUMNS] * torch.tensor([1, 1, 1, 2, 2, 2])


@dataclass(frozen=True)
class Objective:
    settings: TrainingSettings
    scalar_deviations: Tensor  # [scalars], in the training data
    scale_deviations: Mapping[str, Tensor]  # of each spectrum's log α
    baseline_losses: Mapping[str, Tensor]  # of each mean spectrum

    def scalars(self, targets: list[ScalarTarget], predicted: Batch, batch: Batch) -> Tensor:
        error = masked_error(predicted["scalars"], batch["scalars"]) / self.scalar_deviations
        weights = [self.settings.scalar_weights.get(each.name, 1.0) for each in targets]
        misfit = huber(error, self.settings.huber) * error.new_tensor(weights)
        return self.settings.scalar_weight * masked_mean(misfit, batch["scalars"])

    def spectrum(self, target: SpectrumTarget, predicted: Batch, batch: Batch) -> Tensor:
        """The shape's loss in units of the mean spectrum's, and the loss of the scale."""
        name, settings, spectrum = target.name, self.settings, predicted[target.name]
        given = ~batch[name].isnan().all(1)
        reference = torch.where(given[:, None], batch[name], spectrum.detach())
        shape = distances.shape_loss(
            settings.loss, spectrum, reference, target.cuts, settings.region_weights
        )
        if target.tensor:
            own, true = polarised(predicted["tensor"]), polarised(batch["tensor"])
            known = ~batch["tensor"][:, 0, 0].isnan()
            true = torch.where(known[:, None], true, own.detach())
            shape = torch.where(
                known, (shape + distances.loss(settings.loss, own, true)) / 2, shape
            )
        ratio = (spectrum * ~reference.isnan()).sum(1) / reference.nansum(1)
        scale = huber(ratio.log() / self.scale_deviations[name]) * batch[f"{name}_has_scale"]
        return given * (shape / self.baseline_losses[name] + settings.scale_weight * scale)


def polarised(tensor: Tensor) -> Tensor:
    """The spectra nᵀ T n along six axes, end to end. Together they fix the whole tensor."""
    return (_POLARISE.to(tensor) @ tensor).clamp(min=0).flatten(1)


def masked_error(predicted: Tensor, reference: Tensor) -> Tensor:
    """Zero where the reference is NaN."""
    return (predicted - reference.nan_to_num()) * ~reference.isnan()


def masked_mean(values: Tensor, reference: Tensor) -> Tensor:
    """Of each row, over the entries that its reference has."""
    known = ~reference.isnan()
    return (values * known).sum(1) / known.sum(1).clamp(min=1)


def huber(error: Tensor, width: float = 1.0) -> Tensor:
    """Squared within `width`, and linear beyond it."""
    return functional.huber_loss(error, torch.zeros_like(error), "none", width) / min(width, 1)
