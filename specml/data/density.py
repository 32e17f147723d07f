"""The two forms in which a sample holds its valence density, in electrons per bohr³."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FITTING_BASIS = "weigend"


@dataclass(frozen=True, eq=False)
class Volume:
    """Values on a box of voxels. They are fetched when needed, so that many volumes can stream."""

    origin: np.ndarray  # [3], Å: the centre of the first voxel
    step: np.ndarray  # [3], Å, along x, y and z
    load: Callable[[], np.ndarray]


@dataclass(frozen=True, eq=False)
class FittedDensity:
    """Coefficients of the atom-centred `FITTING_BASIS`, in PySCF's order."""

    coefficients: np.ndarray
