"""Atoms, positions and neighbours."""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from specml.data.elements import valence_electrons
from specml.data.sample import Features, Sample
from specml.recipes import REPRESENTATIONS
from specml.representations.base import Representation, Rows

ForceField = Literal["mmff", "uff"]  # relaxes a conformer that is made from a SMILES
ATOMS: dict[str, Rows] = {"numbers": "atom", "positions": "atom", "pairs": "atom indices"}


@REPRESENTATIONS.register("geometry")
class Geometry(Representation):
    """`positions` [atoms, 3] in Å and `pairs` [pairs, 2] of i < j within `cutoff` Å, with the count
    of valence `electrons`, and whether the geometry was `generated` from a SMILES.
    """

    datamodule = "geometry"
    force_field: ForceField = "mmff"
    conformers: int | None = None

    def __init__(self, cutoff: PositiveFloat = 5.0) -> None:
        self.cutoff = cutoff

    @property
    def arrays(self) -> dict[str, Rows]:
        return ATOMS | {"electrons": "molecule", "generated": "molecule"}

    def seconds(self, sample: Sample) -> float:
        return 0.03 if sample.positions is None else 1e-3

    def __call__(self, sample: Sample) -> Features:
        numbers, positions = sample.with_geometry(self.conformers, self.force_field).geometry
        return self.atoms(numbers, positions - positions.mean(0)) | {
            "electrons": np.array(valence_electrons(numbers).sum() - sample.charge),
            "generated": np.array(sample.positions is None),
        }

    def atoms(self, numbers: np.ndarray, positions: np.ndarray) -> Features:
        near = np.linalg.norm(positions[:, None] - positions, axis=-1) < self.cutoff
        return {
            "numbers": numbers.astype(np.uint8),
            "positions": positions.astype(np.float32),
            "pairs": np.argwhere(np.triu(near, 1)).astype(np.int16),
        }


@REPRESENTATIONS.register("uff-geometry")
class UffGeometry(Geometry):
    """For data whose own geometries are those of the Universal Force Field. A flexible SMILES gets
    the lowest of `conformers`.
    """

    force_field = "uff"

    def __init__(self, cutoff: PositiveFloat = 5.0, conformers: PositiveInt = 8) -> None:
        self.cutoff, self.conformers = cutoff, conformers
