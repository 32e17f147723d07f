"""Distances between spectra. Each is written once, and serves as loss and as metric.

A new file here registers itself.

Each takes the predicted shape q, the reference shape p and a mask, all [molecules, points], and
gives one value per molecule. Shapes have unit sum, and are zero where the mask is False.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from specml.recipes import DISTANCES

TINY = 1e-12
FAINT = 1e-5  # of a whole spectrum: a region with less has no shape to speak of
Distance = Callable[[Tensor, Tensor, Tensor], Tensor]


def similarity(function: Distance, best: float = 1.0) -> Distance:
    """Mark a measure that is `best` for a perfect match. As a loss, it is taken from that."""
    function.best = best  # type: ignore[attr-defined]
    return function


def is_similarity(name: str) -> bool:
    return hasattr(DISTANCES[name], "best")


def compare(name: str, predicted: Tensor, reference: Tensor) -> Tensor:
    """The named measure between spectra of any scale. NaN in the reference masks a point."""
    mask = ~reference.isnan()
    q, p = predicted.float() * mask, reference.float().nan_to_num()
    q, p = (x / x.sum(-1, keepdim=True).clamp(min=1e-37) for x in (q, p))
    return DISTANCES[name](q, p, mask)


def loss(name: str, predicted: Tensor, reference: Tensor) -> Tensor:
    value = compare(name, predicted, reference)
    return DISTANCES[name].best - value if is_similarity(name) else value


def in_regions(
    measure: Callable[[Tensor, Tensor], Tensor],
    predicted: Tensor,
    reference: Tensor,
    cuts: Sequence[int],
) -> tuple[Tensor, Tensor]:
    """The measure on each stretch between `cuts`, and whether the reference has any intensity
    there, both [regions, molecules].
    """
    values, present = [], []
    for own, other in zip(
        predicted.tensor_split(cuts, 1), reference.tensor_split(cuts, 1), strict=True
    ):
        present.append(other.nansum(1) > FAINT * reference.nansum(1))
        values.append(measure(own, torch.where(present[-1][:, None], other, 1)))
    return torch.stack(values), torch.stack(present)


def shape_loss(
    name: str,
    predicted: Tensor,
    reference: Tensor,
    cuts: Sequence[int] = (),
    weights: Sequence[float] = (),
) -> Tensor:
    """With regions, the weighted sum of their losses, and the loss of their shares of the whole."""
    if not cuts:
        return loss(name, predicted, reference)
    values, present = in_regions(partial(loss, name), predicted, reference, cuts)
    shares = (
        torch.stack([part.nansum(1) for part in spectra.tensor_split(cuts, 1)], 1)
        for spectra in (predicted * ~reference.isnan(), reference)
    )
    factors = values.new_tensor(weights if len(weights) == len(values) else [1] * len(values))
    return factors @ (values * present) + loss("js", *shares)
