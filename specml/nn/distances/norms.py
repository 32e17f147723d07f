"""Distances that treat spectra as vectors."""

from functools import partial

import torch
from torch import Tensor

from specml.nn.distances import TINY, similarity
from specml.recipes import DISTANCES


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


@DISTANCES.register("total-variation")
@DISTANCES.register("tvd")
def total_variation(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (p - q).abs().sum(-1) / 2


@DISTANCES.register("phi")
@partial(similarity, best=100)
def phi(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    """The Φ of Kayastha, Chakraborty and Ramakrishnan."""
    return 100 * (1 - 2 * total_variation(q, p, mask))
