"""Tables with a SMILES column."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.files import lines, suffix
from specml.io.formats import two_columns
from specml.io.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    from specml.io.formats.table.cells import chunks

    if options.targets and is_export(path):
        yield from two_columns.read(path, options)
        return
    for frame in chunks(path):
        yield from from_frame(frame, options, path)


def is_export(path: Path) -> bool:
    """Whether it is an instrument's two columns, and not a table of molecules."""
    if suffix(path) not in (".csv", ".tsv"):
        return False
    head = "".join(islice(lines(path, "replace"), 300)).lower()
    is_table = re.search(
        r"smiles|(^|[,;\t|])\W*id\W*[,;\t|]|\A\W*(molecule|donor|acceptor)\W", head, re.M
    )
    return not is_table and two_columns.holds_curve(head)


def from_frame(
    frame: "pd.DataFrame", options: ReadOptions, path: Path = Path("table")
) -> Iterator[Sample]:
    from specml.io.formats.table import molecules

    frame = frame.rename(columns=str)
    if not molecules.smiles_column(frame, path):
        found = some([name for name in frame if name.isprintable()])
        raise InputError(f"{path} has no column named smiles, only {found}")
    return molecules.samples(frame, path, options)
