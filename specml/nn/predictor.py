"""What networks and fitted regressors have in common."""

import torch
from torch import Tensor, nn

from specml.nn import distances
from specml.nn.heads import Outputs


class Predictor(nn.Module):
    """From a batch to `scalars` and `scalars_std` [molecules, scalars], and as the outputs ask,
    `spectrum` and `spectrum_std` [molecules, points] and `tensor`.
    """

    mean: Tensor  # [1 + scalars], log α first
    deviation: Tensor
    size_power: Tensor
    mean_spectrum: Tensor  # [points]
    baseline_loss: Tensor  # of `mean_spectrum` on the training data
    calibration: Tensor  # [1 + scalars], the spectrum first: factors on the deviations

    def __init__(self, outputs: Outputs) -> None:
        super().__init__()
        self.outputs, count = outputs, 1 + len(outputs.scalars)
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("deviation", torch.ones(count))
        self.register_buffer("size_power", torch.zeros(()))
        self.register_buffer("mean_spectrum", torch.ones(len(outputs.grid or ())))
        self.register_buffer("baseline_loss", torch.ones(()))
        self.register_buffer("calibration", torch.ones(count))

    @property
    def size(self) -> int:
        """How many numbers were learned."""
        return sum(parameter.numel() for parameter in self.parameters())

    @property
    def shapes(self) -> dict[str, list[int]]:
        """Of each output, for one molecule."""
        points, scalars = len(self.mean_spectrum), len(self.outputs.scalars)
        shapes = {"scalars": [scalars], "scalars_std": [scalars]}
        shapes |= {"spectrum": [points], "spectrum_std": [points]} if points else {}
        return shapes | ({"tensor": [6, points]} if self.outputs.tensor else {})

    @torch.no_grad()
    def standardise(
        self, sizes: Tensor, spectra: Tensor | None, scalars: Tensor, loss: str
    ) -> None:
        """Take the statistics of the training targets, in which NaN is a mask."""
        log_scale, log_size = torch.zeros(len(sizes)), sizes.float().log()
        if spectra is not None:
            mean_shape, scales = _mean_shape(spectra)
            baseline = distances.shape_loss(
                loss, mean_shape.expand_as(spectra), spectra, self.outputs.cuts
            ).mean()
            self.baseline_loss.fill_(float(baseline) if baseline > 0 else 1)
            log_scale = scales.log()
            self.mean_spectrum.copy_(mean_shape * log_scale.exp().mean())
            spread = log_size - log_size.mean()
            slope = (spread * log_scale).sum() / spread.square().sum().clamp(min=1e-3)
            self.size_power.copy_(slope.clamp(0, 1))
        values = torch.cat([(log_scale - self.size_power * log_size)[:, None], scalars], 1)
        self.mean.copy_(values.nanmean(0))
        deviation = (values - self.mean).double().square().nanmean(0).sqrt()
        self.deviation.copy_(torch.where(deviation > 0, deviation, 1))
        self.deviation[0].clamp_(min=0.05)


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
