"""An encoder with its heads: from a batch to predictions in the data's own units."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn import distances
from specml.nn.encoders import Encoding
from specml.nn.heads import Outputs
from specml.nn.layers import Batch, mlp, zeroed

HIDDEN = 64
SCALAR_DOUBT, SPECTRUM_DOUBT = 0.3, 0.1  # relative error bars before any training
BANDS = 32  # a spectrum's uncertainty varies smoothly, over this many knots


class Network(nn.Module):
    """Returns `spectrum` and `spectrum_std` [molecules, points], perhaps `tensor`, and `scalars`
    and `scalars_std` [molecules, scalars].

    A spectrum is its head's unit-sum shape times the scale α. log α is regressed like a scalar,
    after the power of the atom count that fits the data: near 1 for absolute intensities.
    A head that `is_absolute` gives its own α, which the regression only corrects.
    """

    mean: Tensor  # [1 + scalars], log α first
    deviation: Tensor
    size_power: Tensor
    mean_spectrum: Tensor  # [points]
    baseline_loss: Tensor  # of `mean_spectrum` on the training data
    calibration: Tensor  # [1 + scalars], the spectrum first: factors on the learned deviations

    def __init__(self, encoder: nn.Module, head: nn.Module | None, outputs: Outputs) -> None:
        super().__init__()
        self.encoder, self.head, self.outputs = encoder, head, outputs
        assert isinstance(encoder.width, int)
        width, count = encoder.width + getattr(head, "clues", 0), 1 + len(outputs.scalars)
        self.absolute = getattr(head, "is_absolute", False)
        self.regressor = zeroed(mlp(width, HIDDEN, count))
        self.doubt = zeroed(mlp(width + BANDS * bool(head), HIDDEN, BANDS + count - 1))
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("deviation", torch.ones(count))
        self.register_buffer("size_power", torch.zeros(()))
        self.register_buffer("mean_spectrum", torch.ones(len(outputs.grid or ())))
        self.register_buffer("baseline_loss", torch.ones(()))
        self.register_buffer("calibration", torch.ones(count))

    def forward(self, batch: Batch) -> Batch:
        encoding = self.encoder(batch)
        encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)
        predicted = self.head(encoding, batch) if self.head else {}
        clues = [encoding.molecules, *([predicted.pop("clues")] if "clues" in predicted else [])]
        values = self.regressor(torch.cat(clues, 1)).float() * self.deviation
        values = values + self._anchors(predicted, len(values))
        predicted["scalars"] = values[:, 1:]
        if self.head:
            total = predicted["spectrum"].sum(1, keepdim=True)
            shape = predicted["spectrum"] / total
            extent = total if self.absolute else batch["size"][:, None] ** self.size_power
            scale = values[:, :1].exp() * extent
            predicted["spectrum"] = shape * scale
            if "tensor" in predicted:
                predicted["tensor"] = predicted["tensor"] * (scale / total)[:, None]
            clues.append(functional.adaptive_avg_pool1d(shape * shape.shape[1], BANDS).sqrt())
        # The doubts watch the rest of the network without steering it.
        doubts = self.doubt(torch.cat(clues, 1).detach()).float().clamp(-8, 8)
        doubts = doubts.exp() * self.calibration[[0] * BANDS + list(range(1, len(self.mean)))]
        predicted["scalars_std"] = SCALAR_DOUBT * self.deviation[1:] * doubts[:, BANDS:]
        if self.head:
            spectrum = predicted["spectrum"].detach()
            relative = functional.interpolate(
                doubts[:, None, :BANDS], spectrum.shape[1], mode="linear"
            )
            floor = 0.01 * spectrum.mean(1, keepdim=True)
            predicted["spectrum_std"] = SPECTRUM_DOUBT * relative[:, 0] * (spectrum + floor)
        return predicted

    def _anchors(self, predicted: Batch, count: int) -> Tensor:
        """What the regression corrects: the head's estimate where it has one, or else the mean."""
        anchors = self.mean.repeat(count, 1)
        estimates = {key: predicted.pop(key) for key in list(predicted) if key.startswith("anchor")}
        for column, name in enumerate(self.outputs.scalars, 1):
            in_electronvolts = 1 < self.mean[column] < 20  # a user's own column may not be
            if f"anchor {name}" in estimates and in_electronvolts:
                anchors[:, column] = estimates[f"anchor {name}"]
        return anchors

    @torch.no_grad()
    def standardise(
        self, sizes: Tensor, spectra: Tensor | None, scalars: Tensor, loss: str
    ) -> None:
        """Take the statistics of the training targets, in which NaN is a mask."""
        log_scale, log_size = torch.zeros(len(sizes)), sizes.float().log()
        if spectra is not None:
            mean_shape, scales = _mean_shape(spectra)
            baseline = distances.loss(loss, mean_shape.expand_as(spectra), spectra).mean()
            self.baseline_loss.fill_(float(baseline) if baseline > 0 else 1)
            log_scale = scales.log()
            self.mean_spectrum.copy_(mean_shape * log_scale.exp().mean())
            spread = log_size - log_size.mean()
            slope = (spread * log_scale).sum() / spread.square().sum().clamp(min=1e-3)
            self.size_power.copy_(slope.clamp(0, 1))
            if callable(start_from := getattr(self.head, "start_from", None)):
                start_from(mean_shape)
        values = torch.cat([(log_scale - self.size_power * log_size)[:, None], scalars], 1)
        self.mean.copy_(values.nanmean(0))
        deviation = (values - self.mean).double().square().nanmean(0).sqrt()
        self.deviation.copy_(torch.where(deviation > 0, deviation, 1))
        self.deviation[0].clamp_(min=0.05)
        if self.absolute:
            self.mean[0] = 0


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
