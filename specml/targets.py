"""What a model predicts. Each target says what it is, so that nothing has to be guessed later."""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from specml.errors import InputError, some
from specml.spectra import Grid, LineShape, Spectrum
from specml.spectra.kinds import ABSORPTION
from specml.spectra.sticks import COMPONENTS
from specml.spectra.units import WAVELENGTHS

SPECTRUM = "spectrum"  # the name of a model's first spectrum. Any others are named by their kind
SCALAR = "scalar"  # the kind of a number that describes no band
LOG_EPSILON = "log₁₀ of L/(mol cm)"
FRACTIONS = ("quantum_yield",)  # scalars that lie between 0 and 1
Scope = Literal["molecule", "site", "pair"]


class Declared(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Target(Declared):
    name: str
    kind: str = SCALAR  # one of `KINDS`, or any that a head defines
    unit: str = ""  # empty if it has none, or none was stated
    scope: Scope = "molecule"
    source: str = ""  # a level of theory, or measured


class ArrayTarget(Target):
    """An array that a head defines. With `columns`, its entries also go into prediction tables."""

    shape: list[int] = []
    columns: list[str] = []
    with_spectrum: bool = False  # it comes only if the head also covers a spectrum


class ScalarTarget(Target):
    """A number. Of the kind absorption or emission, it is a band's position or its strength."""

    sign: int = 0  # of its values, if their logarithm is learned
    baseline: str = ""  # the column to which it is learned as a correction


class SpectrumTarget(Target):
    """Its `unit` is that of the axis, and its `quantity` says what the intensities are."""

    name: str = SPECTRUM
    kind: str = ABSORPTION
    points: list[float]
    quantity: str | None = None
    intensity_unit: str = ""  # where the quantity does not fix it, as for sums in bins
    line: LineShape | None = None
    component: str = "average"
    tensor: bool = False
    unseen: list[int] = []  # points that every training spectrum masks, and so predictions do too
    cuts: list[int] = []  # the points at which a new region starts
    frequency_scale: float = 1.0
    baseline: bool = False  # whether it is learned as a correction to a cheaper spectrum
    shape_only: bool = False  # the data has no scale, so each maximum is made 1

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.points, self.unit)

    @property
    def regions(self) -> list[str]:
        """Their names, in the grid's order."""
        if len(self.cuts) == 1:
            return ["high", "low"] if self.unit in WAVELENGTHS else ["low", "high"]
        return [f"region{n + 1}" for n in range(len(self.cuts) + 1)] if self.cuts else []

    @property
    def row(self) -> int | None:
        """The tensor's row that serves as the spectrum, if the average does not."""
        return None if self.component == "average" else COMPONENTS.index(self.component)

    @property
    def prefix(self) -> str:
        """Of the names of its scores."""
        return "" if self.name == SPECTRUM else f"{self.name}_"

    def spectrum(self, values: np.ndarray) -> Spectrum:
        return Spectrum(self.grid, values, self.quantity, self.kind, self.source)


class Source(Declared):
    """One of several origins of training rows."""

    name: str
    shifted: list[str] = []  # the targets for which it has a learned offset


class Targets(Declared):
    spectra: list[SpectrumTarget] = []
    scalars: list[ScalarTarget] = []
    arrays: list[ArrayTarget] = []
    sources: list[Source] = []

    @property
    def grid(self) -> Grid | None:
        """Of the first spectrum."""
        return self.spectra[0].grid if self.spectra else None

    @property
    def scalar_names(self) -> list[str]:
        return [scalar.name for scalar in self.scalars]

    @property
    def columns(self) -> list[Target]:
        """The spectra and then the scalars: each has a scale, an offset and a calibration."""
        return [*self.spectra, *self.scalars]

    @property
    def has_baseline(self) -> bool:
        """Whether this is a Δ-model."""
        return any(each.baseline for each in self.spectra) or any(s.baseline for s in self.scalars)

    @property
    def scope(self) -> Scope:
        """What a row of predictions stands for."""
        return self.scalars[0].scope if self.scalars else "molecule"

    @property
    def shapes(self) -> dict[str, list[int]]:
        """Of each output of a model, for one row."""
        shapes = {"scalars": [len(self.scalars)], "scalars_std": [len(self.scalars)]}
        for each in self.spectra:
            shapes |= {name: [len(each.points)] for name in (each.name, f"{each.name}_std")}
            shapes |= {"tensor": [6, len(each.points)]} if each.tensor else {}
        return shapes | {array.name: array.shape for array in self.arrays}

    def spectrum(self, kind: str) -> SpectrumTarget:
        by_kind = {each.kind: each for each in self.spectra}
        if kind not in by_kind:
            others = f", only {some(list(by_kind))}" if by_kind else ""
            raise InputError(f"this model predicts no {kind} spectrum{others}")
        return by_kind[kind]

    def band(self, kind: str) -> tuple[list[str], str | None]:
        """The names of the wavelengths of this kind in nm, and that of their log ε if any."""
        own = [scalar for scalar in self.scalars if scalar.kind == kind]
        strength = next((scalar.name for scalar in own if scalar.unit == LOG_EPSILON), None)
        return [scalar.name for scalar in own if scalar.unit == "nm"], strength

    def encoded(self, scalars: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
        """Scalars [..., scalars] as they are learned: as logarithms, and less their baselines."""
        signs = self._signs
        with np.errstate(all="ignore"):
            values = np.where(signs, np.log(signs * scalars), scalars)
        values[np.isinf(values)] = np.nan
        return values if offsets is None else values - np.nan_to_num(self.encoded(offsets))

    def decoded(
        self, values: np.ndarray, offsets: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `encoded`, and the size of its slope, which converts a deviation."""
        signs = self._signs
        if offsets is not None:
            values = values + np.nan_to_num(self.encoded(offsets))
        with np.errstate(over="ignore"):
            sizes = np.exp(values * np.abs(signs))
        return np.where(signs, signs * sizes, values), sizes

    @property
    def _signs(self) -> np.ndarray:
        return np.array([scalar.sign for scalar in self.scalars], np.float32)
