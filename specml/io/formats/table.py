"""Tables with a SMILES column."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.io.columns import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    from specml.io.tables import chunks

    for frame in chunks(path):
        yield from from_frame(frame, options, path)


def from_frame(
    frame: "pd.DataFrame", options: ReadOptions, path: Path = Path("table")
) -> Iterator[Sample]:
    from specml.io import rows

    frame = frame.rename(columns=str)
    if not rows.smiles_column(frame, path):
        found = some([name for name in frame if name.isprintable()])
        raise InputError(f"{path} has no column named smiles, only {found}")
    return rows.samples(frame, path, options)
