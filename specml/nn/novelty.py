"""How unlike its training molecules a network finds a molecule."""

import torch
from torch import Tensor, nn

DIMENSIONS = 96
WIDENING = 1.25  # the power of novelty by which error bars grow
LEEWAY = 0.4  # in the logarithm: a factor of 1.5
FLOOR = 0.5  # of the typical distance: a molecule that is nearer is no surer


class Novelty(nn.Module):
    """The distance to the nearest of some training molecules, the `landmarks`, along the whitened
    principal axes of the encoding. It is 1 for a typical validation molecule, and until it is
    fitted.
    """

    centre: Tensor
    axes: Tensor
    landmarks: Tensor
    usual: Tensor  # the median of each learned log doubt

    def __init__(self, width: int, landmarks: int, doubts: int) -> None:
        super().__init__()
        dimensions = min(width, DIMENSIONS)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, dimensions))
        self.register_buffer("landmarks", torch.zeros(landmarks, dimensions, dtype=torch.half))
        self.register_buffer("usual", torch.zeros(doubts))

    @torch.no_grad()
    def fit(self, training: Tensor, validation: Tensor, doubts: Tensor) -> None:
        """From encodings [molecules, width], and the validation molecules' log doubts."""
        self.usual.copy_(doubts.median(0).values)
        self.centre.copy_(training.mean(0))
        variances, axes = torch.linalg.eigh((training - self.centre).T.cov())
        whitened = axes / (variances.abs() + 1e-3 * variances.mean() + 1e-9).sqrt()
        self.axes.copy_(whitened[:, -self.axes.shape[1] :])
        rows = torch.linspace(0, len(training) - 1, len(self.landmarks)).long()
        self.landmarks.copy_((training[rows] - self.centre) @ self.axes)
        typical = self(validation).median()
        self.axes /= typical
        self.landmarks /= typical

    def widened(self, doubts: Tensor, novelty: Tensor) -> Tensor:
        """Log doubts. What a network learned of its own errors says little far from its data."""
        if not self.axes.any():
            return doubts
        return (
            doubts.clamp(self.usual - LEEWAY, self.usual + LEEWAY)
            + WIDENING * novelty[:, None].log()
        )

    def forward(self, encodings: Tensor) -> Tensor:
        if not self.axes.any():
            return encodings.new_ones(len(encodings))
        points = (encodings.float() - self.centre) @ self.axes
        return torch.cdist(points, self.landmarks.float()).amin(1).clamp(min=FLOOR)
