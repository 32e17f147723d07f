"""A spectrum as the softmax of one logit per grid point."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from specml.nn.encoders import Encoding
from specml.nn.heads import Head, Output
from specml.nn.layers import Batch, mlp
from specml.recipes import HEADS
from specml.recipes.schema import Fraction
from specml.spectra.sticks import COLUMNS, ROWS, SYMMETRIC
from specml.targets import Targets


@HEADS.register("softmax")
class SoftmaxHead(Head):
    """softmax(W h + b), after any `hidden` layers.

    With `stride`, only every so many logits are free, and the rest are interpolated.
    """

    def __init__(
        self,
        encoder: nn.Module,
        targets: Targets,
        hidden: tuple[PositiveInt, ...] = (),
        dropout: Fraction = 0.0,
        stride: PositiveInt = 1,
    ) -> None:
        super().__init__(encoder, targets)
        assert isinstance(encoder.width, int)
        (target,) = targets.spectra
        self.name, self.points, self.tensor = target.name, len(target.points), target.tensor
        self.knots = max(2, self.points // stride)
        self.dropout = nn.Dropout(dropout)
        self.layers = mlp(encoder.width, *hidden, self.knots * (7 if self.tensor else 1))

    def start_from(self, mean_shapes: Batch) -> None:
        """Begin training at the mean spectrum."""
        last, mean_shape = self.layers[-1], mean_shapes[self.name]
        assert isinstance(last, nn.Linear)
        logits = _resampled((mean_shape + 1e-4 / self.points).log()[None, None], self.knots)
        with torch.no_grad():
            last.weight *= 0.1
            last.bias.zero_()[: self.knots] = logits.flatten() - logits.mean()

    def forward(self, encoding: Encoding, batch: Batch) -> Output:
        values = (
            self.layers(self.dropout(encoding.molecules)).float().unflatten(1, (-1, self.knots))
        )
        with torch.autocast(values.device.type, enabled=False):
            spectrum = _resampled(values[:, :1], self.points)[:, 0].softmax(1)
            if not self.tensor:
                return Output({self.name: spectrum})
            anisotropy = _resampled(_anisotropy(values[:, 1:]), self.points)
            return Output({self.name: spectrum, "tensor": spectrum[:, None] * anisotropy})


def _resampled(values: Tensor, points: int) -> Tensor:
    if values.shape[-1] == points:
        return values
    return functional.interpolate(values, points, mode="linear", align_corners=True)


def _anisotropy(values: Tensor) -> Tensor:
    """A square with a trace of 3, so that no direction absorbs less than nothing."""
    root = values[:, SYMMETRIC].unflatten(1, (3, 3)) + torch.eye(3, device=values.device)[..., None]
    square = (root[:, ROWS] * root[:, COLUMNS]).sum(2)
    return square / square[:, :3].mean(1, keepdim=True)
