"""Error bars: those that a network learns, their growth with novelty, and an ensemble's spread."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.layers import Batch, mlp, zeroed
from specml.nn.objective import masked_error, masked_mean
from specml.targets import Targets

HIDDEN = 64
SCALAR_STD, SPECTRUM_STD = 0.3, 0.1  # relative error bars before any training
KNOTS = 32  # between which the relative deviation of a spectrum is interpolated
DIMENSIONS = 96  # of the space in which novelty is measured
WIDENING = 1.25  # the power of novelty by which error bars grow
LEEWAY = 0.4  # in the logarithm: a factor of 1.5
FLOOR = 0.5  # of the typical distance: a molecule that is nearer is no more certain


class Uncertainty(nn.Module):
    """A standard deviation for each scalar, and for each point of each spectrum."""

    def __init__(self, width: int, encoding_width: int, targets: Targets, landmarks: int) -> None:
        super().__init__()
        self.spectra, self.knots = [s.name for s in targets.spectra], KNOTS * len(targets.spectra)
        self.scalars = targets.scalar_names
        self.count = self.knots + len(targets.scalars)
        self.layers = zeroed(mlp(width + self.knots, HIDDEN, max(1, self.count)))
        self.novelty = Novelty(encoding_width, landmarks, self.count) if landmarks else None

    def log_stds(self, features: Tensor, shapes: Batch) -> Tensor:
        """Detached, so that the uncertainty loss does not change the prediction."""
        coarse = [functional.adaptive_avg_pool1d(shapes[name], KNOTS) for name in self.spectra]
        means = [shapes[name].mean(1, keepdim=True).clamp(min=1e-30) for name in self.spectra]
        inputs = [features, *((x / mean).sqrt() for x, mean in zip(coarse, means, strict=True))]
        return self.layers(torch.cat(inputs, 1).detach()).float()[:, : self.count]

    def usual_stds(self, predicted: Batch, deviations: Tensor, given: Batch) -> Batch:
        """The error bars that it learns a factor on: those of scalars that a head has `given`, or
        else a share of each scalar's deviation and of each spectrum.
        """
        found = {"scalars": SCALAR_STD * deviations.repeat(len(predicted["scalars"]), 1)}
        for name in given.keys() & self.scalars:
            found["scalars"][:, self.scalars.index(name)] = given[name].detach()
        for name in self.spectra:
            floor = 0.01 * predicted[name].mean(1, keepdim=True)
            found[name] = SPECTRUM_STD * (predicted[name] + floor).detach()
        return found

    def forward(self, log_stds: Tensor, encoding: Tensor, usual: Batch) -> Batch:
        log_stds, found = log_stds.clamp(-8, 8), {}
        if self.novelty:
            found["novelty"] = self.novelty(encoding.detach())
            log_stds = self.novelty.widened(log_stds, found["novelty"])
        factors = log_stds.exp()
        for name, knots in zip(self.spectra, factors.split(KNOTS, 1), strict=False):
            smooth = functional.interpolate(knots[:, None], usual[name].shape[1], mode="linear")
            found[f"{name}_std"] = smooth[:, 0] * usual[name]
        return found | {"scalars_std": factors[:, self.knots :] * usual["scalars"]}

    def loss(self, predicted: Batch, batch: Batch, deviations: Tensor) -> Tensor:
        total = _negative_log_likelihood("scalars", predicted, batch["scalars"], deviations)
        for name in self.spectra:
            reference = on_scale_of(
                predicted[name].detach(), batch[name], batch[f"{name}_has_scale"]
            )
            unit = reference.nanmean(1, keepdim=True).nan_to_num(1).clamp(min=1e-30)
            total = total + _negative_log_likelihood(name, predicted, reference, unit)
        return 0.1 * total


def on_scale_of(spectra: Tensor, references: Tensor, has_scale: Tensor) -> Tensor:
    """The references, of which those that are only shapes get the sum of their prediction."""
    sums = (spectra * ~references.isnan()).sum(1) / references.nansum(1).clamp(min=1e-30)
    return references * torch.where(has_scale, 1, sums)[:, None]


def _negative_log_likelihood(name: str, predicted: Batch, true: Tensor, unit: Tensor) -> Tensor:
    """Of a Laplace distribution, which outliers do not upset."""
    error, std = masked_error(predicted[name].detach(), true), predicted[f"{name}_std"] + 1e-30
    return masked_mean(error.abs() / std + std.log() - unit.log(), true)


def combined(members: Sequence[Batch]) -> Batch:
    """An ensemble's mean, with the variance of the mixture. Indices are the first member's."""
    stacks = {name: torch.stack([member[name] for member in members]) for name in members[0]}
    found = {k: v.mean(0) if v.is_floating_point() else v[0] for k, v in stacks.items()}
    for name in [name for name in stacks if f"{name}_std" in stacks]:
        variances = stacks[f"{name}_std"].square() + (stacks[name] - found[name]).square()
        found[f"{name}_std"] = variances.mean(0).sqrt()
    return found


class Novelty(nn.Module):
    """The distance to the nearest of some training molecules, the `landmarks`, along the whitened
    principal axes of the encoding. It is 1 for a typical validation molecule, and until it is
    fitted.
    """

    centre: Tensor
    axes: Tensor
    landmarks: Tensor
    usual: Tensor  # the median of each learned log deviation

    def __init__(self, width: int, landmarks: int, outputs: int) -> None:
        super().__init__()
        dimensions = min(width, DIMENSIONS)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, dimensions))
        self.register_buffer("landmarks", torch.zeros(landmarks, dimensions, dtype=torch.half))
        self.register_buffer("usual", torch.zeros(outputs))

    @torch.no_grad()
    def fit(self, training: Tensor, validation: Tensor, log_stds: Tensor) -> None:
        """From encodings [molecules, width], and the validation molecules' log deviations."""
        self.usual.copy_(log_stds.median(0).values)
        self.centre.copy_(training.mean(0))
        variances, axes = torch.linalg.eigh((training - self.centre).T.cov())
        whitened = axes / (variances.abs() + 1e-3 * variances.mean() + 1e-9).sqrt()
        self.axes.copy_(whitened[:, -self.axes.shape[1] :])
        rows = torch.linspace(0, len(training) - 1, len(self.landmarks)).long()
        self.landmarks.copy_((training[rows] - self.centre) @ self.axes)
        typical = self(validation).median()
        self.axes /= typical
        self.landmarks /= typical

    def widened(self, log_stds: Tensor, novelty: Tensor) -> Tensor:
        """What a network learned of its own errors says little far from its data."""
        if not self.axes.any():
            return log_stds
        return (
            log_stds.clamp(self.usual - LEEWAY, self.usual + LEEWAY)
            + WIDENING * novelty[:, None].log()
        )

    def forward(self, encodings: Tensor) -> Tensor:
        if not self.axes.any():
            return encodings.new_ones(len(encodings))
        points = (encodings.float() - self.centre) @ self.axes
        return torch.cdist(points, self.landmarks.float()).amin(1).clamp(min=FLOOR)
