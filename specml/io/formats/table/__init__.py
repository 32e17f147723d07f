"""Delimited text, workbooks and Parquet.

`rows` finds a file's cells and what they hold. `exports` reads an instrument's columns of numbers.
`cells` makes data frames of any other table, for `molecules`, `transitions` or `sites`.
"""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.files import MAX_RECORD, lines, suffix, whole_text
from specml.io.formats import almo
from specml.io.formats.table import exports
from specml.io.formats.table.rows import Sheet, sheets
from specml.io.measured import curves
from specml.io.options import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
_PLAIN_TEXT = (".txt", ".dat", ".asc", ".dpt", ".prn", ".xy")  # which may hold anything
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".parquet", *_PLAIN_TEXT)


def read(path: Path, options: ReadOptions, joined: bool = False) -> Iterator[Sample]:
    """A table that will be `joined` to structures needs none of its own."""
    if suffix(path) in _PLAIN_TEXT and almo.holds_pairs(next(lines(path, "replace"), "")):
        yield almo.read(path, whole_text(path, MAX_RECORD))
        return
    if suffix(path) == ".parquet":
        from specml.io.formats.table.cells import parquet_frames

        yield from _samples(parquet_frames(path), str(path), options, joined)
        return
    found = sheets(path, options)
    expected = suffix(path) in _PLAIN_TEXT and not joined
    spectra = [s for s in found if options.targets and exports.holds_curves(s, expected)]
    tables = [
        s for s in found if s not in spectra and (s.has_header if joined else s.has_molecules)
    ]
    tables = [sheet for sheet in tables if sheet.head[sheet.header + 1 :]]
    if expected and not (spectra or (tables and found[0].is_regular)):
        raise InputError(
            f"{path} is neither a table with a smiles column nor two columns of numbers. "
            "A bare list of SMILES needs the ending .smi"
        )
    if not (tables or spectra):
        tables = [max(found, key=lambda sheet: sheet.has_header)]
    if others := [sheet.name for sheet in found if sheet not in tables + spectra]:
        log.warning(f"{path}: found no molecules or spectra in the sheets {some(others, 20)}")
    for sheet in tables:
        from specml.io.formats.table.cells import frames

        yield from _samples(frames(sheet), sheet.place, options, joined)
    if spectra:
        yield from curves.samples([c for s in spectra for c in exports.read(s)], path, options)


def is_table(path: Path, options: ReadOptions) -> bool:
    """Whether it is a table of molecules or targets, and not an instrument's export or a note."""

    def holds_table(sheet: Sheet) -> bool:
        expected = (sheet.has_header and sheet.is_regular) or suffix(path) not in _PLAIN_TEXT
        return expected and not exports.holds_curves(sheet)

    return suffix(path) == ".parquet" or any(map(holds_table, sheets(path, options)))


def from_frame(frame: "pd.DataFrame", options: ReadOptions) -> Iterator[Sample]:
    return _samples(iter([frame.rename(columns=str)]), "table", options, joined=False)


def _samples(
    frames: Iterator["pd.DataFrame"], place: str, options: ReadOptions, joined: bool
) -> Iterator[Sample]:
    import pandas as pd

    from specml.io.formats.table import molecules, sites, transitions

    if (first := next(frames, None)) is None:
        raise InputError(f"{place} has a header but no rows, so it holds no molecules")
    if joined and transitions.holds_sticks(first):
        yield from transitions.samples(pd.concat([first, *frames]), place, options)
    elif joined and sites.holds_sites(first):
        yield from sites.samples(pd.concat([first, *frames]), place)
    else:
        for frame in chain([first], frames):
            yield from molecules.samples(frame, place, options, joined)
