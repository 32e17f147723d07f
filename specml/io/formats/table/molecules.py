"""Tables with one row per molecule: SMILES, scalar columns and a wide spectrum."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from specml.data.density import FittedDensity
from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.io.formats.table.cells import TOO_LONG, numbers, text
from specml.io.options import ReadOptions, annotate
from specml.spectra import Grid, Spectrum
from specml.spectra.grid import parse_label
from specml.spectra.spectrum import parse_quantity
from specml.spectra.units import parse_unit


def smiles_column(frame: pd.DataFrame, path: Path) -> str | None:
    found = [name for name in frame if "smiles" in name.lower() and "solvent" not in name.lower()]
    found = [name for name in found if name.lower() == "smiles"] or found
    if len(found) > 1:
        raise InputError(f"{path}: any of {some(found)} could hold the molecules: name one smiles")
    return found[0] if found else None


def samples(frame: pd.DataFrame, path: Path, options: ReadOptions) -> Iterator[Sample]:
    smiles, points = smiles_column(frame, path), _spectrum_columns(frame)
    spectra = _spectra(frame, points, path, options) if points and options.targets else None
    others = frame.drop(columns=[*points, TOO_LONG], errors="ignore")
    too_long = frame[TOO_LONG] if TOO_LONG in frame else [False] * len(frame)
    for row, cells, long in zip(frame.index, others.to_numpy(object), too_long, strict=True):
        values = dict(zip(others.columns, cells, strict=True))
        sample = Sample(place=f"{path}, row {row}")
        if isinstance(values.get("coefficients"), np.ndarray):
            density = FittedDensity(values.pop("coefficients").astype(np.float32))
            sample = replace(sample, density=density)
        values = {name: text(cell) for name, cell in values.items()}
        sample = replace(sample, smiles=values.pop(smiles, ""))
        values = {k: v for k, v in values.items() if not (points and k.lower() == "quantity")}
        sample = annotate(sample, values)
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


def _spectrum_columns(frame: pd.DataFrame) -> dict[str, tuple[float, str | None]]:
    labels = {name: label for name in frame if (label := parse_label(name))}
    with_units = {name: label for name, label in labels.items() if label[1]}
    return with_units if len(with_units) > 1 else labels if len(labels) > 2 else {}


def _spectra(
    frame: pd.DataFrame,
    points: dict[str, tuple[float, str | None]],
    path: Path,
    options: ReadOptions,
) -> Iterator[Spectrum | str]:
    """Each row's spectrum, or what is wrong with it."""
    names = sorted(points, key=lambda name: points[name][0])
    units = {unit or (options.unit and parse_unit(options.unit)) for _, unit in points.values()}
    if len(units) > 1:
        raise InputError(f"{path}: the spectrum columns mix units: {some(sorted(map(str, units)))}")
    if not (unit := units.pop()):
        raise InputError(f"{path}: columns such as {names[0]} have no unit: give --unit")
    try:
        grid = Grid([points[name][0] for name in names], unit)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    values, faults = numbers(frame[names])
    column = next((name for name in frame if name.lower() == "quantity"), None)
    for row, intensities in enumerate(values):
        quantity = (column and text(frame[column].iloc[row])) or options.quantity
        try:
            _check(intensities, faults.get(row))
            yield Spectrum(grid, intensities, parse_quantity(quantity) if quantity else None)
        except InputError as error:
            yield str(error)


def _check(values: np.ndarray, fault: str | None) -> None:
    if fault:
        raise InputError(fault)
    if np.isnan(values).all():
        raise InputError("the spectrum is blank")
    if not np.nan_to_num(values).any():
        raise InputError("the spectrum is all zero")
    if -np.nanmin(values) > 0.25 * np.nanmax(values):
        raise InputError(f"the spectrum falls to {np.nanmin(values):g}, too far for baseline noise")
