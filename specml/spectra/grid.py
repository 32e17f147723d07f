"""The axis of a spectrum."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from specml.errors import InputError
from specml.spectra.units import WAVELENGTHS, convert, find_unit, parse_unit

MAX_POINTS = 100_000
COMMON_POINTS = 2000  # about the most in a grid that spans several others
_LABEL = re.compile(r"\s*(\d*[.,]?\d+(?:[eE][-+]?\d+)?)\s*(\S*)\s*")


@dataclass(frozen=True, init=False, eq=False)
class Grid:
    """Ascending positions in one unit. Bins meet half way between them."""

    points: np.ndarray
    unit: str

    def __init__(self, points: ArrayLike, unit: str) -> None:
        points = np.asarray(points, float)
        if not 1 <= len(points) <= MAX_POINTS:
            raise InputError(f"a grid needs 1 to {MAX_POINTS:,} points, not {len(points):,}")
        if not (np.isfinite(points).all() and points[0] >= 0 and (np.diff(points) > 0).all()):
            raise InputError("grid points must be distinct, ascending and not negative")
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "unit", parse_unit(unit))

    @classmethod
    def uniform(cls, start: float, step: float, count: int, unit: str) -> "Grid":
        return cls(np.round(start + step * np.arange(count), 10), unit)

    @classmethod
    def of_bins(cls, low: float, high: float, count: int, unit: str) -> "Grid":
        if count == 1 and low > 1e-6 * high:
            raise InputError("a single bin must start at zero")
        return cls.uniform(low + (high - low) / count / 2, (high - low) / count, count, unit)

    @classmethod
    def spanning(cls, grids: Sequence["Grid"]) -> "Grid":
        """One that covers them all, in their commonest unit and near their usual step."""
        if all(grid == grids[0] for grid in grids):
            return grids[0]
        unit = Counter(grid.unit for grid in grids).most_common(1)[0][0]
        axes = [grid.to(unit).points for grid in grids]
        low, high = min(axis[0] for axis in axes), max(axis[-1] for axis in axes)
        usual = np.median([np.median(np.diff(axis)) for axis in axes if len(axis) > 1] or [0])
        wanted = max(usual, (high - low) / COMMON_POINTS)
        steps = 10 ** np.floor(np.log10(wanted)) * np.array([1, 2, 5, 10])
        step = steps[np.abs(np.log(steps / wanted)).argmin()]
        first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
        return cls.uniform(first * step, step, last - first + 1, unit)

    def __len__(self) -> int:
        return len(self.points)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Grid)
            and (self.unit, len(self)) == (other.unit, len(other))
            and (self is other or np.allclose(self.points, other.points, rtol=1e-8, atol=0))
        )

    def __str__(self) -> str:
        return f"{len(self)} points from {self.points[0]:g} to {self.points[-1]:g} {self.unit}"

    def __repr__(self) -> str:
        return f"Grid({self})"

    @cached_property
    def edges(self) -> np.ndarray:
        """[points + 1]"""
        return np.maximum(bin_edges(self.points), 0) if len(self) > 1 else self.points * [0, 2]

    @cached_property
    def labels(self) -> list[str]:
        """Column headers, such as `254 nm`."""
        return [f"{point:.10g} {self.unit}" for point in self.points]

    @cached_property
    def is_infrared(self) -> bool:
        """Whether it lies beyond 1.4 µm. A spectrum of no stated kind is then infrared."""
        return bool(self.points_in("cm-1").max() < 7200)

    def is_aligned(self, other: "Grid") -> bool:
        """Whether they overlap, and have the same points wherever they do."""
        a, b = self.points, other.points
        a, b = a[(a >= b[0]) & (a <= b[-1])], b[(b >= a[0]) & (b <= a[-1])]
        return self.unit == other.unit and len(a) > 1 and np.array_equal(a, b)

    def points_in(self, unit: str) -> np.ndarray:
        return convert(self.points, self.unit, unit)

    def to(self, unit: str) -> "Grid":
        """The same points in another unit, ascending, less any at infinity."""
        unit = parse_unit(unit)
        points = np.sort(self.points_in(unit))
        return Grid(points[np.isfinite(points)], unit)

    def scaled(self, factor: float) -> "Grid":
        """With every frequency multiplied by `factor`."""
        points = self.points / factor if self.unit in WAVELENGTHS else self.points * factor
        return self if factor == 1 else Grid(points, self.unit)

    def for_display(self, unit: str) -> "Grid":
        """Like `to`, but an electronic spectrum gets whole nanometres, up to the visible's end."""
        converted = self.to(unit)
        first, last = converted.points[[0, -1]]
        if converted.unit == "nm" and self.unit not in WAVELENGTHS and first < 700:
            return Grid(np.arange(np.ceil(first), np.floor(min(last, 800)) + 1), "nm")
        return converted


ELECTRONIC_GRID = Grid.uniform(0, 0.0005, 900, "hartree")
VIBRATIONAL_GRID = Grid.uniform(0, 2, 2001, "cm-1")


def parse_label(label: str) -> tuple[float, str | None] | None:
    """`254 nm` gives (254, "nm"), a bare `254` gives (254, None), and anything else None."""
    match = _LABEL.fullmatch(label)
    if not match or (match[2] and not find_unit(match[2])):
        return None
    return float(match[1].replace(",", ".")), find_unit(match[2])


def bin_edges(centres: np.ndarray) -> np.ndarray:
    extended = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return (extended[1:] + extended[:-1]) / 2


def overlaps(source_edges: np.ndarray, target_edges: np.ndarray) -> np.ndarray:
    """The share of each source bin that lies in each target bin, [target, source]."""
    lower, width = source_edges[:-1], np.diff(source_edges)
    below = np.clip((target_edges[:, None] - lower) / width, 0, 1)
    return np.abs(np.diff(below, axis=0))
