"""Long tables, with one row per transition."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from specml.data.sample import Sample, plain
from specml.errors import InputError, unknown
from specml.io.formats.table.cells import TOO_LONG, numbers, text
from specml.io.formats.table.molecules import kind_column
from specml.io.options import ReadOptions
from specml.spectra import Sticks
from specml.spectra.kinds import ABSORPTION, IR, KINDS, RAMAN, VIBRATIONAL, find_kind
from specml.spectra.units import convert, find_unit

_POSITION = re.compile(r"(energy|wavelength|wavenumber|frequency)[\s_/(\[]*(.*?)[)\]]?")
_STRENGTHS = ("f", "oscillator_strength", "strength", "intensity")
_ACTIVITIES = ("raman_activity", "activity")


def _layout(frame: pd.DataFrame) -> tuple[str, str, list[str], list[str]] | None:
    """The columns for the id, the position, the dipole or else the strength, and the activity."""
    names = {plain(name): name for name in frame}
    key = names.get("id") or names.get("name")
    position = next((name for name in frame if _POSITION.fullmatch(name.lower())), None)
    dipole = [names[axis] for axis in "xyz" if axis in names]
    strength = dipole if len(dipole) == 3 else [names[n] for n in _STRENGTHS if n in names][:1]
    activity = [names[name] for name in _ACTIVITIES if name in names][:1]
    return (key or "", position, strength, activity) if position and strength + activity else None


def holds_sticks(frame: pd.DataFrame) -> bool:
    return _layout(frame) is not None


def samples(frame: pd.DataFrame, place: str, options: ReadOptions) -> Iterator[Sample]:
    key, position, strength, activity = _layout(frame) or ("", "", [], [])
    if not key:
        raise InputError(f"{place}: a table of transitions needs an id column")
    values, faults = numbers(frame[[position, *strength, *activity]])
    checks = {
        "a value is blank": np.isnan(values).any(1),
        f"{position} is not positive": values[:, 0] <= 0,
        f"{(strength + activity)[0]} is negative": (values[:, 1:] < 0).any(1) & (len(strength) < 3),
        "more cells than the header has": frame.get(TOO_LONG, np.zeros(0)),
    }
    for cause, failing in checks.items():
        faults = dict.fromkeys(np.flatnonzero(failing).tolist(), cause) | faults
    faulty = np.isin(np.arange(len(frame)), list(faults))
    unit = _unit(position, values[:, 0], place, options)
    vibrational = activity or (unit == "cm-1" and strength[0].lower() == "intensity")
    usual = IR if vibrational else ABSORPTION
    if not activity:
        usual = options.kind or usual
    column = kind_column(frame)
    groups = frame.groupby([key, column] if column else key, sort=False, dropna=False)
    for group, rows in groups.indices.items():
        name, stated = group if column else (group, "")
        bad = rows[faulty[rows]]
        sample = Sample(text(name), f"{place}, row {frame.index[bad[0] if len(bad) else rows[0]]}")
        weights = values[rows, 1:].astype("f4")
        kind = find_kind(text(stated) or usual)
        if len(bad) or not weights.any():
            yield sample.failed(faults[bad[0]] if len(bad) else "the spectrum is all zero")
        elif not kind:
            yield sample.failed(unknown("kind of spectrum", stated, KINDS))
        else:
            own = convert(values[rows, 0], unit, "cm-1" if kind in VIBRATIONAL else "hartree")
            found = (
                [_sticks(own.astype("f4"), weights[:, : len(strength)], kind)] if strength else []
            )
            if activity:
                found.append(Sticks(own.astype("f4"), weights[:, -1], kind=RAMAN))
            yield sample.with_spectra(*found)


def _sticks(positions: np.ndarray, weights: np.ndarray, kind: str) -> Sticks:
    """Nothing is known above the last state, but a table of vibrations has them all."""
    if weights.shape[1] == 3:
        sticks = Sticks.from_dipoles(positions, weights)
    else:
        sticks = Sticks(positions, weights[:, 0])
    reach = float(positions.max()) if kind == ABSORPTION else None
    return replace(sticks, kind=kind, complete_to=reach)


def _unit(column: str, values: np.ndarray, place: str, options: ReadOptions) -> str:
    match = _POSITION.fullmatch(column.lower())
    assert match
    if unit := find_unit(match[2]) or options.unit:
        return unit
    if match[1] == "wavenumber":
        return "cm-1"
    if match[1] == "energy" and np.nanmedian(values) < 1:  # no other unit gives such numbers
        return "hartree"
    raise InputError(
        f"{place}: {column} has no unit: name it like `{match[1]} (eV)` or give --unit"
    )
