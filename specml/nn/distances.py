"""Distances between spectra. Each is written once, and serves as loss and as metric.

Each takes the predicted shape q, the reference shape p and a mask, all [molecules, points], and
gives one value per molecule. Shapes have unit sum, and are zero where the mask is False.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from specml.recipes import DISTANCES

TINY = 1e-12
Distance = Callable[[Tensor, Tensor, Tensor], Tensor]


def similarity(function: Distance) -> Distance:
    """Mark a measure that is 1 for a perfect match. As a loss, it is taken from 1."""
    function.is_similarity = True  # type: ignore[attr-defined]
    return function


def is_similarity(name: str) -> bool:
    return getattr(DISTANCES[name], "is_similarity", False)


def compare(name: str, predicted: Tensor, reference: Tensor) -> Tensor:
    """The named measure between spectra of any scale. NaN in the reference masks a point."""
    mask = ~reference.isnan()
    q, p = predicted.float() * mask, reference.float().nan_to_num()
    q, p = (x / x.sum(-1, keepdim=True).clamp(min=1e-37) for x in (q, p))
    return DISTANCES[name](q, p, mask)


def loss(name: str, predicted: Tensor, reference: Tensor) -> Tensor:
    value = compare(name, predicted, reference)
    return 1 - value if is_similarity(name) else value


@DISTANCES.register("kl")
def kullback_leibler(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (p * ((p + TINY) / (q + TINY)).log()).sum(-1)


@DISTANCES.register("js")
def jensen_shannon(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    middle = (p + q) / 2
    return (kullback_leibler(middle, p, mask) + kullback_leibler(middle, q, mask)) / 2


@DISTANCES.register("mae")
def mean_absolute_error(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (p - q).abs().sum(-1) / mask.sum(-1)


@DISTANCES.register("mse")
def mean_squared_error(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (p - q).square().sum(-1) / mask.sum(-1)


@DISTANCES.register("cosine")
@similarity
def cosine(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return torch.cosine_similarity(q, p, -1, TINY)


@DISTANCES.register("pearson")
@similarity
def pearson(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    mean = mask / mask.sum(-1, keepdim=True)
    return cosine(q - mean, p - mean, mask)


@DISTANCES.register("wasserstein")
def wasserstein(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    """In bins."""
    return (p - q).cumsum(-1).abs().sum(-1)
