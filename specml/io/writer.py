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
from specml.io import structures
from specml.io.formats.jcamp import writer as jcamp
from specml.io.formats.table.writer import write_table
from specml.progress import batched, progress
from specml.spectra import Grid
from specml.suffixes import DATASETS, JCAMP, STRUCTURES, TABLES


def write(
    what: Dataset | Prediction | Iterable[Prediction],
    path: PathLike,
    unit: str | None = None,
    quantity: str | None = None,
    component: str = "average",
) -> None:
    """Write a data set (HDF5, structures or a table) or predictions (a table or JCAMP-DX), by the
    suffix.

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
            structures.write(what, path)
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
                failed = batch.status[row] == "error"
                blocks.write(jcamp.block(sample.title, None if failed else spectrum, notes))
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
    grid: Grid | None = None
    if data and data[0].sites:
        for box in data:
            count = len(next(iter(box.sites.values())))
            yield pd.DataFrame({"id": box.id, "molecule": np.arange(1, count + 1)} | box.sites)
        return
    for samples in batched(progress(data, "Writing", len(data)), 1024):
        frames = [overview(samples)]
        spectra = [sample.curve() for sample in samples]
        if first := next(filter(None, spectra), None):
            grid = grid or (first.grid.for_display(unit) if unit else first.grid)
            if any(s and s.grid.is_infrared != grid.is_infrared for s in spectra):
                raise InputError("infrared and electronic spectra cannot share a table")
            spectra = [s and (s.on(grid).to(quantity) if quantity else s.on(grid)) for s in spectra]
            values = [s.values if s else np.full(len(grid), np.nan) for s in spectra]
            frames[0].insert(2, "quantity", [(s.quantity if s else "") or "" for s in spectra])
            frames.append(pd.DataFrame(np.array(values, "f4"), columns=grid.labels))
        yield pd.concat(frames, axis=1)
