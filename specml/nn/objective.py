"""What training minimises."""

import torch
from torch import Tensor
from torch.nn import functional

from specml.nn import distances
from specml.nn.layers import Batch
from specml.nn.network import Network
from specml.recipes.schema import TrainingSettings
from specml.spectra.sticks import COLUMNS, ROWS

LEVEL_SCALE = 0.005  # hartree
_PHI = (1 + 5**0.5) / 2
_AXES = torch.tensor([[0, 1, _PHI], [0, -1, _PHI]]) / (1 + _PHI**2) ** 0.5
_AXES = torch.cat([_AXES.roll(shift, 1) for shift in range(3)])  # the six of an icosahedron
_POLARISE = _AXES[:, ROWS] * _AXES[:, COLUMNS] * torch.tensor([1, 1, 1, 2, 2, 2])


def polarised(tensor: Tensor) -> Tensor:
    """The spectra nᵀ T n along six axes, end to end. Together they fix the whole tensor."""
    return (_POLARISE.to(tensor) @ tensor).clamp(min=0).flatten(1)


def losses(
    network: Network, predicted: Batch, batch: Batch, settings: TrainingSettings
) -> dict[str, Tensor]:
    """Weighted terms, each [molecules]. `doubt` trains only the error bars."""
    error = _error(predicted["scalars"], batch["scalars"])
    known = ~batch["scalars"].isnan()
    weights = [settings.scalar_weights.get(name, 1.0) for name in network.outputs.scalars]
    misfit = _huber(error / network.deviation[1:], settings.huber) * error.new_tensor(weights)
    terms = {
        "scalars": settings.scalar_weight * _mean(misfit, known),
        "doubt": _mean(_surprise(error, predicted["scalars_std"], network.deviation[1:]), known),
    }
    if network.head:
        spectrum, reference = predicted["spectrum"], batch["spectrum"]
        known = ~reference.isnan()
        # In units of the mean spectrum's loss, so that the weights suit every distance.
        shape = distances.shape_loss(
            settings.loss, spectrum, reference, network.outputs.cuts, settings.region_weights
        )
        if "tensor" in predicted:
            pair = polarised(predicted["tensor"]), polarised(batch["tensor"])
            given = ~batch["tensor"][:, 0, 0].isnan()
            pair = pair[0], torch.where(given[:, None], pair[1], pair[0].detach())
            shape = torch.where(given, (shape + distances.loss(settings.loss, *pair)) / 2, shape)
        terms["shape"] = shape / network.baseline_loss
        scale = ((spectrum * known).sum(1) / reference.nansum(1)).log() / network.deviation[0]
        terms["scale"] = settings.scale_weight * _huber(scale)
        unit = reference.nanmean(1, keepdim=True)
        surprise = _surprise(_error(spectrum, reference), predicted["spectrum_std"], unit)
        terms["doubt"] = terms["doubt"] + _mean(surprise, known)
    if "levels" in predicted and "levels" in batch:
        error = _error(predicted["levels"], batch["levels"]) / LEVEL_SCALE
        terms["levels"] = (
            settings.level_weight * 0.1 * _mean(_huber(error), ~batch["levels"].isnan())
        )
    if "pair_energies" in predicted and "pair_energies" in batch:
        error = _error(predicted["pair_energies"], batch["pair_energies"]) / network.deviation[1]
        misfit = _huber(error, settings.huber).flatten(1).sum(1) / len(weights)
        terms["pairs"] = settings.scalar_weight * misfit
    return terms


def _error(predicted: Tensor, reference: Tensor) -> Tensor:
    return (predicted - reference.nan_to_num()) * ~reference.isnan()


def _mean(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).sum(1) / known.sum(1).clamp(min=1)


def _huber(error: Tensor, width: float = 1.0) -> Tensor:
    """Squared within `width`, and linear beyond it."""
    return functional.huber_loss(error, torch.zeros_like(error), "none", width) / min(width, 1)


def _surprise(error: Tensor, std: Tensor, unit: Tensor) -> Tensor:
    """The negative log-likelihood of a Laplace distribution, which outliers do not upset."""
    return 0.1 * (error.detach().abs() / std + (std / unit).log())
