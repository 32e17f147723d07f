"""Distances that treat spectra as probability distributions."""

from torch import Tensor

from specml.nn.distances import TINY, similarity
from specml.recipes import DISTANCES

FLOOR = 1e-8  # under which SID counts no difference, as in Chemprop


@DISTANCES.register("kl")
def kullback_leibler(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    p, q = p.clamp(min=0), q.clamp(min=0)  # a kernel may be allowed negative intensities
    return (p * ((p + TINY) / (q + TINY)).log()).sum(-1)


@DISTANCES.register("jsd")
@DISTANCES.register("js")
def jensen_shannon(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    middle = (p + q) / 2
    return (kullback_leibler(middle, p, mask) + kullback_leibler(middle, q, mask)) / 2


@DISTANCES.register("squared-hellinger")
def squared_hellinger(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return ((p + TINY).sqrt() - (q.clamp(min=0) + TINY).sqrt()).square().sum(-1) / 2


@DISTANCES.register("hellinger")
def hellinger(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return (squared_hellinger(q, p, mask) + TINY).sqrt()


@DISTANCES.register("sid")
def spectral_information_divergence(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    q, p = q + FLOOR, p + FLOOR
    return kullback_leibler(q, p, mask) + kullback_leibler(p, q, mask)


@DISTANCES.register("sis")
@similarity
def spectral_information_similarity(q: Tensor, p: Tensor, mask: Tensor) -> Tensor:
    return 1 / (1 + spectral_information_divergence(q, p, mask))
