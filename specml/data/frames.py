"""Samples as data frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from specml.data.sample import DERIVED_SCALARS, MISSING, Sample
from specml.errors import InputError
from specml.progress import batched, progress
from specml.spectra import Grid, Sticks
from specml.spectra.kinds import EMISSION, RAMAN, VIBRATIONAL
from specml.spectra.units import parse_unit


def overview(samples: Sequence[Sample]) -> pd.DataFrame:
    """Everything that fits in a cell: the user's columns, and the gaps in eV."""
    frame = pd.DataFrame(
        [{"id": s.id, "smiles": s.smiles} | s.own_columns() for s in samples], dtype=str
    )
    if any(sample.states for sample in samples):
        for name in (name for name in DERIVED_SCALARS if name not in frame):
            frame[name] = np.array([sample.scalar(name) for sample in samples], "f4")
    return frame


def dataset_frames(
    data: Sequence[Sample], unit: str | None, quantity: str | None
) -> Iterator[pd.DataFrame]:
    if data and data[0].sites:
        for box in data:
            count = len(next(iter(box.sites.values())))
            yield pd.DataFrame({"id": box.id, "molecule": np.arange(1, count + 1)} | box.sites)
        return
    grids = _table_grids(data, unit := unit and parse_unit(unit))
    for samples in batched(progress(data, "Writing", len(data)), 1024):
        if not grids:
            yield overview(samples)
            continue
        rows = [(s, each) for s in samples for each in s.spectra or [None]]
        frame = overview([replace(s, level=(each and each.source) or s.level) for s, each in rows])
        frame = frame.rename(columns={"kind": "input_kind", "quantity": "input_quantity"})
        values = {own: np.full((len(rows), len(g)), np.nan, "f4") for own, g in grids.items()}
        quantities = [""] * len(rows)
        for row, (sample, each) in enumerate(rows):
            if spectrum := each and sample.curve(each.kind):
                spectrum = spectrum.on(grids[unit or spectrum.grid.unit])
                if quantity and (
                    spectrum.kind not in (EMISSION, RAMAN) or len(sample.spectra) == 1
                ):
                    spectrum = spectrum.to(quantity)
                values[spectrum.grid.unit][row] = spectrum.values
                quantities[row] = spectrum.quantity or ""
        frame.insert(2, "quantity", quantities)
        frame.insert(3, "kind", [each.kind if each else "" for _, each in rows])
        parts = [pd.DataFrame(values[own], columns=grid.labels) for own, grid in grids.items()]
        yield pd.concat([frame, *parts], axis=1)


def _table_grids(data: Sequence[Sample], unit: str | None) -> dict[str, Grid]:
    """A table has a row for each spectrum, and for each unit one grid that covers them all."""
    grids: dict[str, list[Grid]] = {}
    vibrational: dict[str, bool] = {}
    for each in (each for sample in data for each in sample.spectra):
        grid = each.default_grid if isinstance(each, Sticks) else each.grid
        own, is_vibrational = unit or grid.unit, each.kind in VIBRATIONAL
        if vibrational.setdefault(own, is_vibrational) != is_vibrational:
            raise InputError(f"vibrational and electronic spectra cannot share an axis in {own}")
        if grid not in grids.setdefault(own, [])[-1:]:
            grids[own].append(grid)
    return {
        own: Grid.spanning([grid.for_display(own) for grid in found])
        for own, found in grids.items()
    }


def with_numbers(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns that hold only numbers become numeric. Ids, and codes such as 007, stay text."""
    for name in frame.select_dtypes(exclude="number").columns.difference(["id", "smiles"]):
        cells = frame[name].fillna("").str.strip()
        blank, numbers = cells.str.lower().isin(MISSING), pd.to_numeric(cells, errors="coerce")
        if (numbers.notna() | blank).all() and not (blank.all() or cells.str.match(r"0\d").any()):
            frame[name] = numbers
    return frame
