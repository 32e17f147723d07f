"""The scalars, and the scale of each spectrum, from the features of a whole molecule."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.heads import Output
from specml.nn.layers import Batch, add_constants, mlp, zeroed
from specml.nn.predictor import Statistics
from specml.targets import Targets


class Correction(nn.Module):
    """Δ-learning that stays positive: a baseline, shifted and blurred by a learned filter, is mixed
    with the network's own spectrum point by point.
    """

    def __init__(self, points: int) -> None:
        super().__init__()
        reach = max(1, points // 30)
        self.filter = nn.Parameter(-torch.arange(-reach, reach + 1.0).abs().clamp(max=1))
        self.gains = nn.Parameter(torch.tensor([[-0.3], [0.0]]).repeat(1, points))

    def forward(self, own: Tensor, baseline: Tensor) -> Tensor:
        weights = (8 * self.filter).softmax(0)[None, None]
        with torch.autocast(own.device.type, enabled=False):  # ε may pass the largest float16
            moved = functional.conv1d(baseline[:, None], weights, padding="same")[:, 0]
        gains = (5 * self.gains).exp()
        return gains[0] * own + gains[1] * moved


class Readout(nn.Module):
    """It regresses each scalar and each log α, in standard deviations of the training data.

    `scales` says for each spectrum how far its head's own scale is to be trusted.
    """

    shifted: Tensor

    def __init__(
        self, width: int, hidden: Sequence[int], targets: Targets, scales: Mapping[str, str]
    ) -> None:
        super().__init__()
        self.targets, self.scales = targets, scales
        self.layers = zeroed(mlp(width, *hidden, max(1, len(targets.columns))))
        corrected = [len(each.points) for each in targets.spectra if each.baseline]
        self.correction = Correction(*corrected) if corrected else None
        shifted = [
            [c.name in source.shifted for c in targets.columns] for source in targets.sources
        ]
        add_constants(self, shifted=shifted)
        self.offsets = nn.Parameter(torch.zeros(self.shifted.shape)) if shifted else None

    def forward(
        self, features: Tensor, output: Output, batch: Batch, statistics: Statistics
    ) -> Batch:
        values = self.layers(features).float()[:, : len(statistics.mean)]
        if self.offsets is not None and "source" in batch:
            values = values + (self.offsets * self.shifted)[batch["source"]]
        values = values * statistics.deviation
        predicted = dict(output.arrays)
        for n, target in enumerate(self.targets.spectra):
            name, factor = target.name, values[:, n, None].exp()
            if self.scales[name] == "final":
                factor = torch.ones_like(factor)
            elif self.scales[name] == "learned":
                usual = statistics.usual_scale(n, batch["size"])
                factor = factor * usual / predicted[name].sum(1, keepdim=True)
            predicted[name] = predicted[name] * factor
            if target.tensor:
                predicted["tensor"] = predicted["tensor"] * factor[:, None]
            if target.baseline and self.correction:
                predicted[name] = self.correction(predicted[name], batch["baseline"])
        scalars = (values + statistics.mean)[:, statistics.count :].clone()
        for n, name in enumerate(self.targets.scalar_names):
            if name in output.scalars:
                scalars[:, n] = output.scalars[name]
            elif name in output.estimates:
                scalars[:, n] = output.estimates[name] + values[:, statistics.count + n]
        return predicted | {"scalars": scalars}
