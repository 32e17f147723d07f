"""Units of a spectral axis. Constants are CODATA 2022."""

import numpy as np
from numpy.typing import ArrayLike

from specml.errors import unknown

EV_PER_HARTREE = 27.211386245981
ANGSTROM_PER_BOHR = 0.529177210544
# An energy is this many of its unit per hartree; a wavelength is this much at one hartree.
ENERGIES = {"hartree": 1.0, "eV": EV_PER_HARTREE, "cm-1": 219474.63136314}
WAVELENGTHS = {"nm": 45.563352529132, "µm": 0.045563352529132}

_SPELLINGS = {unit.lower(): unit for unit in ENERGIES | WAVELENGTHS} | {
    **dict.fromkeys(["ha", "eh", "au", "a.u.", "hartrees"], "hartree"),
    **dict.fromkeys(["cm^-1", "cm⁻¹", "1/cm"], "cm-1"),
    **dict.fromkeys(["um", "μm", "micron"], "µm"),
}


def find_unit(text: str) -> str | None:
    return _SPELLINGS.get(text.strip().lower())


def parse_unit(text: str) -> str:
    if unit := find_unit(text):
        return unit
    raise unknown("unit", text, ENERGIES | WAVELENGTHS)


def convert(values: ArrayLike, source: str, target: str) -> np.ndarray:
    """Positions on an axis in another unit. Zero energy is an infinite wavelength."""
    values = np.asarray(values, float)
    if source == target:
        return values
    with np.errstate(divide="ignore"):
        hartree = values / ENERGIES[source] if source in ENERGIES else WAVELENGTHS[source] / values
        return hartree * ENERGIES[target] if target in ENERGIES else WAVELENGTHS[target] / hartree


def jacobian(points: np.ndarray, unit: str, other: str) -> np.ndarray:
    """|d other / d unit| at `points`: it turns a density per `other` into one per `unit`."""
    if (unit in ENERGIES) == (other in ENERGIES):
        return np.full(len(points), convert(1.0, unit, other))
    with np.errstate(divide="ignore"):
        return convert(points, unit, other) / points
