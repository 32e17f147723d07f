"""Predictions and data sets to files."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from specml.data.dataset import Dataset
from specml.data.frames import dataset_frames
from specml.data.prediction import Prediction
from specml.errors import InputError
from specml.files import PathLike, atomic
from specml.io import structure_writer
from specml.io.formats.jcamp import writer as jcamp
from specml.io.formats.table.writer import write_table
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
            write_table(dataset_frames(what, unit, quantity), path)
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
