"""Neighbours in a periodic cell of any shape and size, in time that is linear in the atoms."""

from typing import NamedTuple

import numpy as np

from specml.parallel import cores

MANY = 2000  # centres, for which threads are worth starting


class Neighbours(NamedTuple):
    """The nearest first. Where too few lie within reach, the distance is infinite."""

    distances: np.ndarray  # [centres, count]
    indices: np.ndarray  # [centres, count]
    vectors: np.ndarray  # [centres, count, 3], from the centre to that image of the neighbour


def _wrapped(fractions: np.ndarray) -> np.ndarray:
    return fractions - np.floor(fractions)


def nearest(
    centres: np.ndarray, points: np.ndarray, cell: np.ndarray, count: int, reach: float
) -> Neighbours:
    from scipy.spatial import KDTree

    inverse = np.linalg.inv(cell)
    fractions, originals = _wrapped(points @ inverse), np.arange(len(points))
    for axis, margin in enumerate(reach * np.linalg.norm(inverse, axis=0)):
        shifts = np.arange(-np.ceil(margin), np.ceil(margin) + 1)
        moved = fractions[:, axis] + shifts[:, None]
        shift, kept = np.nonzero((moved > -margin) & (moved < 1 + margin))
        fractions, originals = fractions[kept], originals[kept]
        fractions[:, axis] += shifts[shift]
    images, centres = fractions @ cell, _wrapped(centres @ inverse) @ cell
    tree = KDTree(images, balanced_tree=False, compact_nodes=False)
    workers = cores() if len(centres) > MANY else 1
    distances, found = tree.query(
        centres, range(1, count + 1), distance_upper_bound=reach, workers=workers
    )
    found = found.clip(max=len(images) - 1)
    return Neighbours(distances, originals[found], images.take(found, 0) - centres[:, None])
