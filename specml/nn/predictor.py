"""What networks, ensembles and fitted regressors have in common."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from specml.nn import distances
from specml.nn.layers import Batch, single_precision
from specml.targets import FRACTIONS, Targets

EVEN_STD = 12**-0.5  # of a fraction about which nothing is known


class Statistics(nn.Module):
    """Of the training targets. A spectrum is a unit-sum shape times a scale α, which grows with the
    power of the atom count that fits the data: near 1 for absolute intensities.
    """

    mean: Tensor  # [columns]: each spectrum's log α less its growth with size, then the scalars
    deviation: Tensor
    size_power: Tensor  # [spectra]
    baseline_loss: Tensor  # [spectra], of the mean spectrum
    mean_spectrum: Tensor  # those of all the spectra, end to end

    def __init__(self, targets: Targets) -> None:
        super().__init__()
        self.spectra, self.count = targets.spectra, len(targets.spectra)
        self.register_buffer("mean", torch.zeros(len(targets.columns)))
        self.register_buffer("deviation", torch.ones(len(targets.columns)))
        self.register_buffer("size_power", torch.zeros(self.count))
        self.register_buffer("baseline_loss", torch.ones(self.count))
        self.register_buffer("mean_spectrum", torch.ones(sum(len(s.points) for s in self.spectra)))

    @property
    def of_scalars(self) -> tuple[Tensor, Tensor]:
        """Their means and deviations."""
        return self.mean[self.count :], self.deviation[self.count :]

    @property
    def mean_spectra(self) -> Batch:
        parts = self.mean_spectrum.split([len(each.points) for each in self.spectra])
        return self.by_spectrum(parts)

    def by_spectrum(self, values: Sequence[Tensor] | Tensor) -> Batch:
        return {each.name: values[n] for n, each in enumerate(self.spectra)}

    def usual_scale(self, column: int, sizes: Tensor) -> Tensor:
        """The α [rows, 1] that the atom counts alone suggest."""
        return self.mean[column].exp() * sizes[:, None] ** self.size_power[column]

    @torch.no_grad()
    def fit(self, scalars: Tensor, spectra: Sequence[Batch], loss: str) -> None:
        """For each spectrum, a batch of the rows that have one. NaN is a mask."""
        log_scales = []
        for n, (target, rows) in enumerate(zip(self.spectra, spectra, strict=True)):
            values, absolute = rows[target.name], rows[f"{target.name}_has_scale"]
            shape, scales = _mean_shape(values)
            error = distances.shape_loss(loss, shape.expand_as(values), values, target.cuts).mean()
            self.baseline_loss[n] = error if error > 0 else 1
            kept = absolute if absolute.any() else ~absolute
            log_scale, log_size = scales[kept].log(), rows["size"][kept].float().log()
            self.mean_spectra[target.name].copy_(shape * scales[kept].mean())
            spread = log_size - log_size.mean()
            slope = (spread * log_scale).sum() / spread.square().sum().clamp(min=1e-3)
            self.size_power[n] = slope.clamp(0, 1)
            log_scales.append(log_scale - self.size_power[n] * log_size)
        for n, values in enumerate([*log_scales, *scalars.T]):
            self.mean[n] = values.nanmean()
            deviation = (values - self.mean[n]).double().square().nanmean().sqrt()
            self.deviation[n] = deviation if deviation > 0 else 1
        self.deviation[: self.count].clamp_(min=0.05)


class Predictor(nn.Module):
    """From a batch to the arrays of `Targets.shapes`, with calibrated standard deviations."""

    calibration: Tensor  # [columns]: a factor on each standard deviation

    def __init__(self, targets: Targets) -> None:
        super().__init__()
        self.targets, self.statistics = targets, Statistics(targets)
        self.register_buffer("calibration", torch.ones(len(targets.columns)))

    @property
    def networks(self) -> list[Any]:
        """Those that are trained by gradient."""
        return []

    @property
    def size(self) -> int:
        """How many numbers were learned."""
        return sum(parameter.numel() for parameter in self.parameters())

    def uncalibrated(self, batch: Batch) -> Batch:
        raise NotImplementedError

    def forward(self, batch: Batch) -> Batch:
        with single_precision():
            predicted = self.uncalibrated(batch)
        factors = self.statistics.by_spectrum(self.calibration)
        factors["scalars"] = self.calibration[self.statistics.count :]
        stds = {f"{n}_std": predicted[f"{n}_std"] * f for n, f in factors.items()}
        widest = [EVEN_STD if name in FRACTIONS else math.inf for name in self.targets.scalar_names]
        stds["scalars_std"] = stds["scalars_std"].minimum(stds["scalars_std"].new_tensor(widest))
        return predicted | stds


def _mean_shape(spectra: Tensor) -> tuple[Tensor, Tensor]:
    """The mean unit-sum shape, and each spectrum's α, which counts what its mask hides.

    Under masks each depends on the other, so the two are refined in turn.
    """
    known, shape = ~spectra.isnan(), torch.ones(spectra.shape[1]) / spectra.shape[1]
    for _ in range(1 if known.all() else 30):
        scales = spectra.nansum(1) / (shape * known).sum(1)
        shape = (spectra / scales[:, None]).nanmean(0).nan_to_num()
        shape = shape / shape.sum()
    return shape, scales
