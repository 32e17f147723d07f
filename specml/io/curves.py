"""An instrument's x and y as a spectrum: in absorbance, clipped at zero, and masked if
saturated.
"""

import re
from pathlib import Path

import numpy as np

from specml.data.sample import MEASURED, MEASURED_FILE, Sample
from specml.errors import InputError
from specml.files import uncompressed
from specml.io.options import ReadOptions
from specml.spectra import Grid, Spectrum
from specml.spectra.spectrum import DENSITIES, parse_quantity
from specml.spectra.units import parse_unit

SATURATED = 3.0  # absorbance: less than a thousandth of the light arrives
_UNITS = {
    "cm-1": r"cm\^?\(?[-−⁻]\s?[1¹]|1\s?/\s?cm|wavenumber",
    "µm": r"micromet|micron|(?<![a-z])[µμu]m\b",
    "nm": r"nanomet|(?<![a-z])nm\b",
    "eV": r"(?<![a-z])ev\b",
    "hartree": "hartree",
}
_KINDS = {  # the first that fits
    "reflectance": r"reflect|%\s?r\b",
    "percent": r"%\s?t|t\w*\W*%",
    "transmittance": r"transm|(?<![\w/])t\b",
    "log_epsilon": r"log\w*\W*(eps|ε)",
    **{name: name for name in (*DENSITIES, "per_bin", "cross_section")},
    "epsilon": r"epsilon|ε|molar|extinction",
    "absorbance": r"abs|(?<![\w/])(a|au|od)\b|arbitrary",
}


def curve(
    path: Path, x: np.ndarray, y: np.ndarray, headings: list[str], options: ReadOptions
) -> Sample:
    """`headings` may name the axes. The first one that does so counts."""
    unit = _named(_UNITS, headings) or options.unit or _unit_by_range(x)
    kind = _named(_KINDS, headings) or options.quantity or _kind_by_look(y)
    if kind == "reflectance":
        raise InputError("it holds reflectance, which does not convert to absorbance")
    if kind in ("percent", "transmittance"):
        fraction = y / 100 if kind == "percent" or np.nanmax(y) > 2 else y
        kind, y = "absorbance", -np.log10(fraction.clip(min=10 ** -(SATURATED + 1)))
    elif kind == "log_epsilon":
        kind, y = "epsilon", 10**y
    if kind == "absorbance" and np.nanmax(y) < 100:  # anything more is in arbitrary units
        top = np.nanmax(y)
        clipped = (y == top) & (np.convolve(y == top, np.ones(3), "same").max() == 3) & (top > 1)
        y = np.where((y >= SATURATED) | clipped, np.nan, y)
    if not np.nansum(y.clip(min=0)) > 0:
        raise InputError("the spectrum is blank, saturated or nowhere above zero")
    x, first = np.unique(x, return_index=True)
    spectrum = Spectrum(Grid(x, parse_unit(unit)), y[first].clip(min=0), parse_quantity(kind))
    columns = {MEASURED_FILE: path.name}
    return Sample(
        uncompressed(path).stem, str(path), level=MEASURED, columns=columns, spectra=(spectrum,)
    )


def _named(patterns: dict[str, str], headings: list[str]) -> str | None:
    matches = (n for text in headings for n, p in patterns.items() if re.search(p, text.lower()))
    return next(matches, None)


def _unit_by_range(x: np.ndarray) -> str:
    if x.min() >= 150 and x.max() <= 1200:
        return "nm"
    if x.min() < 1500 and 3400 < x.max() <= 8000:
        return "cm-1"
    raise InputError(f"its axis, {x.min():g} to {x.max():g}, names no unit: give --unit")


def _kind_by_look(y: np.ndarray) -> str:
    """Bands rise from a low baseline in absorbance, and dip from a high one in transmittance."""
    top = np.nanmax(y)
    if np.nanmedian(y) > 0.6 * top and (0.7 < top < 1.1 or 70 < top < 110):
        raise InputError("its values may be absorbance or transmittance: say which with --quantity")
    return "absorbance"
