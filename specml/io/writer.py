"""Predictions and data sets to files."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from specml.data.dataset import Dataset
from specml.data.prediction import Prediction
from specml.data.sample import DERIVED_SCALARS, Sample
from specml.errors import InputError
from specml.files import PathLike, atomic
from specml.io import structure_writer
from specml.io.formats.jcamp import writer as jcamp
from specml.io.formats.table.writer import write_table
from specml.progress import batched, progress
from specml.spectra import Grid, Sticks
from specml.spectra.kinds import EMISSION, RAMAN, VIBRATIONAL
from specml.spectra.units import parse_unit
from specml.suffixes import DATASETS, JCAMP, STRUCTURES, TABLES


def write(
    what: Dataset | Prediction | Iterable[Prediction],
    path: PathLike,
    unit: str | None = None,
    quantity: str | None = None,
    component: str = "average",
) -> None:
    """Write a data set or predictions, in the format that the suffix names.

    A data set becomes HDF5, structures or a table, and predictions a table or JCAMP-DX.
    Batches of predictions are written as they come. The options are those of `Prediction.view`.
    """
    path = Path(path)
    own = (*DATASETS, *STRUCTURES) if isinstance(what, Dataset) else JCAMP
    if not path.name.lower().endswith((*own, *TABLES)):
        raise InputError(f"cannot write {path}: the name must end in {', '.join((*TABLES, *own))}")
    as_table = path.suffix.lower() not in own
    if isinstance(what, Dataset):
        if as_table:
            write_table(_dataset_frames(what, unit, quantity), path)
        elif path.suffix.lower() in STRUCTURES:
            structure_writer.write(what, path)
        else:
            what.save(path)
        return
    batches = [what] if isinstance(what, Prediction) else what
    if as_table:
        write_table((batch.to_frame(unit, quantity, component) for batch in batches), path)
    else:
        _write_jcamp(batches, path, unit, quantity, component)


def write_rejected(data: Dataset, path: PathLike) -> None:
    """A table of the samples that were left out, and why."""
    rows = [
        {"place": s.place, "id": s.id, "smiles": s.smiles, "reason": s.error} for s in data.rejected
    ]
    write_table([pd.DataFrame(rows, dtype=str)], Path(path))


def _write_jcamp(
    batches: Iterable[Prediction],
    path: Path,
    unit: str | None,
    quantity: str | None,
    component: str,
) -> None:
    with (
        atomic(path) as temporary,
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as blocks,
    ):
        count = 0
        for batch in batches:
            spectra = batch.view(
                unit or (None if quantity else batch.usual_unit), quantity, component
            )
            for row, sample in enumerate(batch.samples):
                notes = {"SMILES": sample.smiles, "STATUS": batch.status[row]}
                notes |= {"MESSAGE": batch.messages[row], "METHOD": batch.caption}
                spectrum = replace(spectra, values=spectra.values[row])
                blocks.write(jcamp.block(sample.title, spectrum, notes))
            count += len(batch)
        blocks.seek(0)
        with temporary.open("w", encoding="utf-8") as file:
            file.write(jcamp.link_header(count) if count > 1 else "")
            shutil.copyfileobj(blocks, file)
            file.write("##END=\n" if count > 1 else "")


def overview(samples: Sequence[Sample]) -> pd.DataFrame:
    """Everything that fits in a cell: the user's columns, and the gaps in eV."""
    frame = pd.DataFrame(
        [{"id": s.id, "smiles": s.smiles} | s.own_columns() for s in samples], dtype=str
    )
    if any(sample.states for sample in samples):
        for name in (name for name in DERIVED_SCALARS if name not in frame):
            frame[name] = np.array([sample.scalar(name) for sample in samples], "f4")
    return frame


def _dataset_frames(
    data: Dataset, unit: str | None, quantity: str | None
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


def _table_grids(data: Dataset, unit: str | None) -> dict[str, Grid]:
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
