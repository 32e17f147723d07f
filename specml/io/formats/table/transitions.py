"""Long tables, with one row per transition."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from specml.data.sample import Sample
from specml.errors import InputError
from specml.io.formats.table.cells import TOO_LONG, numbers, text
from specml.io.options import ReadOptions
from specml.spectra import Sticks
from specml.spectra.units import convert, find_unit, parse_unit

_POSITION = re.compile(r"(energy|wavelength|wavenumber|frequency)[\s_/(\[]*(.*?)[)\]]?")
_STRENGTHS = ("f", "oscillator_strength", "oscillator strength", "strength", "intensity")


def _layout(frame: pd.DataFrame) -> tuple[str, str, list[str]] | None:
    """The columns for the id, the position, and the dipole or else the strength."""
    names = {name.lower(): name for name in frame}
    key = names.get("id") or names.get("name")
    position = next((names[name] for name in names if _POSITION.fullmatch(name)), None)
    dipole = [names[axis] for axis in "xyz" if axis in names]
    strength = dipole if len(dipole) == 3 else [names[n] for n in _STRENGTHS if n in names][:1]
    return (key or "", position, strength) if position and strength else None


def holds_sticks(frame: pd.DataFrame) -> bool:
    return _layout(frame) is not None


def samples(frame: pd.DataFrame, path: Path, options: ReadOptions) -> Iterator[Sample]:
    key, position, strength = _layout(frame) or ("", "", [])
    if not key:
        raise InputError(f"{path}: a table of transitions needs an id column")
    values, faults = numbers(frame[[position, *strength]])
    checks = {
        "a value is blank": np.isnan(values).any(1),
        f"{position} is not positive": values[:, 0] <= 0,
        f"{strength[0]} is negative": (values[:, 1] < 0) & (len(strength) == 1),
        "more cells than the header has": frame.get(TOO_LONG, np.zeros(0)),
    }
    for cause, failing in checks.items():
        faults = dict.fromkeys(np.flatnonzero(failing).tolist(), cause) | faults
    faulty = np.isin(np.arange(len(frame)), list(faults))
    unit = _unit(position, values[:, 0], path, options)
    vibrational = unit == "cm-1" and strength[0].lower() == "intensity"
    positions = convert(values[:, 0], unit, "cm-1" if vibrational else "hartree").astype("f4")
    for name, rows in frame.groupby(key, sort=False, dropna=False).indices.items():
        bad = rows[faulty[rows]]
        sample = Sample(text(name), f"{path}, row {frame.index[bad[0] if len(bad) else rows[0]]}")
        weights = values[rows, 1:].astype("f4")
        if len(bad) or not weights.any():
            yield sample.failed(faults[bad[0]] if len(bad) else "the spectrum is all zero")
        elif len(strength) == 3:
            yield Sample(
                sample.id, sample.place, spectra=(Sticks.from_dipoles(positions[rows], weights),)
            )
        else:
            sticks = Sticks(
                positions[rows], weights[:, 0], None, "ir" if vibrational else "absorption"
            )
            yield Sample(sample.id, sample.place, spectra=(sticks,))


def _unit(column: str, values: np.ndarray, path: Path, options: ReadOptions) -> str:
    match = _POSITION.fullmatch(column.lower())
    assert match
    if unit := find_unit(match[2]) or options.unit:
        return parse_unit(unit)
    if match[1] == "wavenumber":
        return "cm-1"
    if match[1] == "energy" and np.nanmedian(values) < 1:  # no other unit gives such numbers
        return "hartree"
    raise InputError(f"{path}: {column} has no unit: name it like `{match[1]} (eV)` or give --unit")
