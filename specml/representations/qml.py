"""SLATM and FCHL, the two representations of Kayastha, Chakraborty and Ramakrishnan."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import PositiveInt

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.errors import InputError, require
from specml.recipes import REPRESENTATIONS
from specml.representations.base import Representation
from specml.representations.geometry import ForceField, Geometry


@REPRESENTATIONS.register("slatm")
class Slatm(Representation):
    """qmllib's global SLATM `vector`, over `elements`: by default, those of the data."""

    def __init__(self, elements: tuple[int, ...] = (), force_field: ForceField = "mmff") -> None:
        self.elements, self.force_field = elements, force_field

    def options_for(self, data: Dataset) -> dict[str, Any]:
        found = {number for sample in data.headers() for number in sample.known.elements}
        return {"elements": self.elements or sorted(found)}

    def seconds(self, sample: Sample) -> float:
        return 0.03

    @cached_property
    def _terms(self) -> list[Any]:
        qml = require("qmllib.representations", "kernels")
        return qml.get_slatm_mbtypes([np.repeat(self.elements, 3)])

    def __call__(self, sample: Sample) -> Features:
        numbers, positions = sample.with_geometry(force_field=self.force_field).geometry
        qml = require("qmllib.representations", "kernels")
        vector = qml.generate_slatm(numbers, positions.astype(float), self._terms)
        return {"numbers": numbers.astype(np.uint8), "vector": vector.astype(np.float32)}


@REPRESENTATIONS.register("fchl")
class Fchl(Representation):
    """`vector` is the atomic numbers and positions, padded with zeros. FCHL has no vector of its
    own: its kernel compares the atoms' neighbourhoods directly.
    """

    def __init__(self, max_atoms: PositiveInt = 60, force_field: ForceField = "mmff") -> None:
        self.max_atoms, self.force_field = max_atoms, force_field

    def seconds(self, sample: Sample) -> float:
        return Geometry().seconds(sample)

    def __call__(self, sample: Sample) -> Features:
        numbers, positions = sample.with_geometry(force_field=self.force_field).geometry
        if len(numbers) > self.max_atoms:
            raise InputError(
                f"{len(numbers)} atoms, but representation.max_atoms is {self.max_atoms}"
            )
        rows = np.zeros((self.max_atoms, 4), np.float32)
        rows[: len(numbers)] = np.column_stack([numbers, positions - positions.mean(0)])
        return {"numbers": numbers.astype(np.uint8), "vector": rows.ravel()}
