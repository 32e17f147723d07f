"""Tables with one row per molecule: SMILES, scalar columns and a wide spectrum."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePath

import numpy as np
import pandas as pd

from specml.data.density import FittedDensity
from specml.data.sample import Sample, plain
from specml.errors import InputError, some, unknown
from specml.io.formats.smiles import from_text
from specml.io.formats.table.cells import TOO_LONG, numbers, text
from specml.io.options import ReadOptions, annotate
from specml.spectra import Grid, Spectrum
from specml.spectra.grid import parse_label
from specml.spectra.kinds import EMISSION, RAMAN, find_kind, parse_kind
from specml.spectra.spectrum import parse_quantity

log = logging.getLogger(__name__)
Points = dict[str, tuple[float, str | None]]  # the position and unit of each column of a spectrum


def samples(
    frame: pd.DataFrame, place: str, options: ReadOptions, joined: bool
) -> Iterator[Sample]:
    """A table that will be `joined` to structures need not have any column."""
    points = _spectrum_columns(frame)
    others = frame.drop(columns=[*points, TOO_LONG], errors="ignore")
    structure = _structure_columns(list(others), place, options.smiles_column, joined)
    # In training data, the solvents may be in either table.
    solvent = _chosen(list(others), options.solvent_column, place, options.targets)
    quantity, kind = (_chosen(list(others), "quantity", place, True), kind_column(others))
    spectra = None
    if points and options.targets:
        stated = [
            others[name].map(text) if name else [""] * len(frame) for name in (quantity, kind)
        ]
        spectra = _spectra(frame, points, zip(*stated, strict=True), place, options)
    too_long = frame[TOO_LONG] if TOO_LONG in frame else [False] * len(frame)
    names = list(others)
    taken = {*structure[:1], *((quantity, kind) if points else ())}
    # A column that has the name of a field, but was not chosen for it, is kept under another.
    displaced = {"smiles", "solvent"} if solvent and solvent.lower() != "solvent" else {"smiles"}
    kept = {n: f"input_{n}" if n.lower() in displaced else n for n in names if n not in taken}
    for row, cells, long in zip(frame.index, others.to_numpy(object), too_long, strict=True):
        values = dict(zip(names, cells, strict=True))
        sample = Sample(place=f"{place}, row {row}")
        if isinstance(values.get("coefficients"), np.ndarray):
            density = FittedDensity(values.pop("coefficients").astype(np.float32))
            sample = replace(sample, density=density)
        values = {name: text(cell) for name, cell in values.items()}
        sample = from_text(sample, next(filter(None, map(values.get, structure)), ""))
        sample = annotate(sample, {kept[name]: v for name, v in values.items() if name in kept})
        if solvent:
            sample = replace(sample, solvent=values[solvent])
        if long:
            sample = sample.failed("more cells than the header has: is a comma not quoted?")
        if spectra:
            spectrum = next(spectra)
            sample = (
                sample.failed(spectrum)
                if isinstance(spectrum, str)
                else sample.with_spectra(spectrum)
            )
        yield sample


def kind_column(frame: pd.DataFrame) -> str | None:
    """A column of that name may also be the user's own, with kinds of dye."""
    name = _chosen(list(frame), "kind", "", True)
    return name if name and any(find_kind(text(c)) for c in frame[name].unique()) else None


def _chosen(names: list[str], wanted: str | None, place: str, optional: bool) -> str | None:
    found = next((name for name in names if wanted and plain(name) == plain(wanted)), None)
    if wanted and not (found or optional):
        raise InputError(f"{place}: {unknown('column', wanted, names)}")
    return found


def _structure_columns(names: list[str], place: str, wanted: str | None, joined: bool) -> list[str]:
    """The column of molecules, and any InChI column that stands in for its blank cells."""
    if chosen := _chosen(names, wanted, place, joined):
        return [chosen]
    own = [name for name in names if "solvent" not in name.lower()]
    inchi = [name for name in own if re.search(r"inchi(?!.?key)", name.lower())][:1]
    for pattern in ("^smiles$", "iso.*smiles|smiles.*iso", "canon.*smiles|smiles.*canon", "smiles"):
        found = [name for name in own if re.search(pattern, name.lower())]
        if len(found) > 1:
            raise InputError(
                f"{place}: any of {some(found)} could hold the molecules: give --smiles-column"
            )
        if found:
            return found + inchi
    if not (inchi or joined):
        found = [name for name in names if name.isprintable()]
        raise InputError(
            f"{place} has no column named smiles, only {some(found)}: give --smiles-column"
        )
    return inchi


def _spectrum_columns(frame: pd.DataFrame) -> Points:
    labels = {name: label for name in frame if (label := parse_label(name))}
    with_units = {name: label for name, label in labels.items() if label[1]}
    return with_units if len(with_units) > 1 else labels if len(labels) > 2 else {}


def _spectra(
    frame: pd.DataFrame,
    points: Points,
    stated: Iterator[tuple[str, str]],
    place: str,
    options: ReadOptions,
) -> Iterator[Spectrum | str]:
    """Each row's spectrum, or what is wrong with it. A row fills the columns of one unit."""
    parts = []
    for unit in dict.fromkeys(unit for _, unit in points.values()):
        names = sorted((n for n in points if points[n][1] == unit), key=points.__getitem__)
        if not (unit := unit or options.unit):
            raise InputError(f"{place}: columns such as {names[0]} have no unit: give --unit")
        try:
            parts.append((Grid([points[name][0] for name in names], unit), *numbers(frame[names])))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    for row, (quantity, kind) in enumerate(stated):
        filled = [p for p in parts if row in p[2] or not np.isnan(p[1][row]).all()] or parts[:1]
        (grid, values, faults), quantity = filled[0], quantity or options.quantity or ""
        try:
            if len(filled) > 1:
                raise InputError(f"its columns mix units: {some([p[0].unit for p in filled])}")
            _check(values[row], faults.get(row))
            quantity = quantity and parse_quantity(quantity)
            kind = (kind and parse_kind(kind)) or options.kind or ""
            if not kind and quantity in ("", "intensity"):
                kind = _kind_by_name(place)
            quantity = quantity or ("intensity" if kind in (EMISSION, RAMAN) else "")
            yield Spectrum(grid, values[row], quantity or None, kind)
        except InputError as error:
            yield str(error)


@lru_cache(16)  # so that it is said once
def _kind_by_name(place: str) -> str:
    words = re.findall("[a-z]+", PurePath(place).name.lower())
    for kind in {EMISSION, RAMAN}.intersection(words):
        log.warning(f"Read {place} as {kind}, by its name: --kind or a kind column overrules that")
        return kind
    return ""


def _check(values: np.ndarray, fault: str | None) -> None:
    if fault:
        raise InputError(fault)
    if np.isnan(values).all():
        raise InputError("the spectrum is blank")
    if not np.nan_to_num(values).any():
        raise InputError("the spectrum is all zero")
    if -np.nanmin(values) > 0.25 * np.nanmax(values):
        raise InputError(f"the spectrum falls to {np.nanmin(values):g}, too far for baseline noise")
