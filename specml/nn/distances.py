"""Distances between spectra. Each is written once, and serves as loss and as metric.

Each takes the predicted shape q, the reference shape p and a mask, all [molecules, points], and
gives one value per molecule. Shapes have unit sum, and are zero where the mask is False.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from specml.recipes import DISTANCES

TINY = 1e-12
FLOOR = 1e-8  # under which SID counts no difference, as in Chemprop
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


@DISTANCES.register("kl")
def kullback_leibler(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    p, q = p.clamp(min=0), q.clamp(min=0)  # a kernel may be allowed negative intensities
    return (p * ((p + TINY) / (q + TINY)).log()).sum(-1)


@DISTANCES.register("jsd")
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


@DISTANCES.register("emd")
@DISTANCES.register("wasserstein")
def wasserstein(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    """In bins."""
    return (p - q).cumsum(-1).abs().sum(-1)


@DISTANCES.register("squared-hellinger")
def squared_hellinger(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return ((p + TINY).sqrt() - (q.clamp(min=0) + TINY).sqrt()).square().sum(-1) / 2


@DISTANCES.register("hellinger")
def hellinger(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (squared_hellinger(q, p, mask) + TINY).sqrt()


@DISTANCES.register("total-variation")
@DISTANCES.register("tvd")
def total_variation(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (p - q).abs().sum(-1) / 2


@DISTANCES.register("phi")
@partial(similarity, best=100)
def phi(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    """The Φ of Kayastha, Chakraborty and Ramakrishnan."""
    return 100 * (1 - 2 * total_variation(q, p, mask))


@DISTANCES.register("sid")
def spectral_information_divergence(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    q, p = q + FLOOR, p + FLOOR
    return kullback_leibler(q, p, mask) + kullback_leibler(p, q, mask)


@DISTANCES.register("sis")
@similarity
def spectral_information_similarity(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return 1 / (1 + spectral_information_divergence(q, p, mask))
