"""The scores that training logs, as `torchmetrics.Metric` classes."""

from torch import Tensor
from torchmetrics import MeanMetric

from specml.nn import distances


class SpectralDistance(MeanMetric):
    """The mean of a named distance between spectra [molecules, points], in which NaN is a mask."""

    def __init__(self, name: str = "pearson") -> None:
        super().__init__(nan_strategy="disable")
        self.name = name

    def update(self, predicted: Tensor, reference: Tensor) -> None:  # type: ignore[override]
        super().update(distances.compare(self.name, predicted, reference))
