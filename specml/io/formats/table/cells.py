"""Tables as people save them: any usual separator, a title above the header, decimal commas."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from specml.data.sample import parse_number
from specml.errors import InputError
from specml.files import MAX_BYTES, lines, seekable, suffix, too_large
from specml.progress import batched
from specml.spectra.grid import parse_label

TOO_LONG = "\0too_long"  # a column that marks the rows with more cells than the header
HEAD = 200  # rows that are looked at to find the layout
ROWS, CELLS = 20_000, 500_000  # in one chunk
_KEYS = {"id", "name", "energy", "split", "fold", "solvent", "molecule", "donor"}
_COMMA_NUMBER = re.compile(r"[-+−]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")

Row = tuple[int, list[str]]


def chunks(path: Path) -> Iterator[pd.DataFrame]:
    """The table in pieces, indexed by row number in the file. Empty rows are left out."""
    if suffix(path) == ".parquet":
        return _parquet_chunks(path)
    return _text_chunks(path, _sheet_rows(path) if suffix(path) == ".xlsx" else _text_rows(path))


def text(cell: Any) -> str:
    """A cell of any type as it would be typed."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell is pd.NA or (isinstance(cell, float) and np.isnan(cell)):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def numbers(frame: pd.DataFrame) -> tuple[np.ndarray, dict[int, str]]:
    """Cells as floats, with blanks as NaN, and the first fault in each row that has one."""
    try:
        cells = frame.to_numpy()
        values = (np.where(cells == "", "nan", cells) if cells.dtype == object else cells).astype(
            float
        )
        suspects: Iterable[int] = np.flatnonzero(np.isinf(values).any(1))
    except (ValueError, TypeError):
        values, suspects = np.full(frame.shape, np.nan), range(len(frame))
    faults = {}
    for row in suspects:
        try:
            values[row] = [parse_number(text(c), str(name)) for name, c in frame.iloc[row].items()]
        except InputError as error:
            faults[row] = str(error)
    return values, faults


def _parquet_chunks(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow import parquet

    file, start = parquet.ParquetFile(seekable(path)), 1
    for batch in file.iter_batches(min(ROWS, CELLS // len(file.schema) + 1)):
        frame = batch.to_pandas(ignore_metadata=True)
        frame.index, start = range(start, start + len(frame)), start + len(frame)
        frame = frame.drop(columns="__index_level_0__", errors="ignore")
        yield frame.dropna(how="all").rename(columns=str.strip)


def _sheet_rows(path: Path) -> Iterator[Row]:
    """The rows of the first sheet that has a known header, or else of the first with anything."""
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()
        return _filled(enumerate(([text(cell) for cell in row] for row in sheet.values), 1))

    def promise(sheet: Any) -> tuple[bool, bool]:
        scores = [_header_score(cells) for _, cells in islice(rows(sheet), HEAD)]
        return any(any(score) for score in scores), bool(scores)

    with ZipFile(source := seekable(path)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise too_large(path, MAX_BYTES)
    book = load_workbook(source, read_only=True, data_only=True)
    yield from rows(max(book.worksheets, key=promise))
    book.close()


def _text_rows(path: Path) -> Iterator[Row]:
    source = lines(path)
    head = list(islice(source, HEAD))

    def fit(separator: str) -> tuple[Any, ...]:
        try:
            rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        except csv.Error:  # a wide table's whole line, taken for one cell
            return ()
        header = max(rows, key=lambda cells: (_header_score(cells), len(cells)), default=[])
        named = len(header) > 1 and not any(_is_number(cell) for cell in rows[0])
        return _header_score(header), named, len(header) > 1

    reader = csv.reader(chain(head, source), delimiter=max("\t;,|", key=fit), skipinitialspace=True)
    for row in _filled((reader.line_num, cells) for cells in reader):
        if any("\n" in cell and cell.count(reader.dialect.delimiter) > 20 for cell in row[1]):
            raise InputError(f"{path}: a quotation mark before row {row[0]} is not closed")
        yield row


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    return (row for row in stripped if any(row[1]))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?", cell.strip()))


def _header_score(cells: list[str]) -> tuple[bool, int, bool]:
    """How much a row looks like a header."""
    names = [cell.strip().lower() for cell in cells]
    smiles = any(re.fullmatch(r"([a-z]+[ _])?smiles([ _][a-z]+)?", name) for name in names)
    labels = sum(bool((label := parse_label(name)) and label[1]) for name in names[:20])
    return smiles, len(_KEYS.intersection(names)) + ("smiles" in names), labels > 1


def _text_chunks(path: Path, rows: Iterator[Row]) -> Iterator[pd.DataFrame]:
    head = list(islice(rows, HEAD))
    if not head:
        raise InputError(f"{path} is empty")
    filled = [sum(map(bool, cells)) for _, cells in head]
    wide = 2 if Counter(filled).most_common(1)[0][0] > 1 else 1  # a title has only one cell
    start = max(range(len(head)), key=lambda i: (filled[i] >= wide, _header_score(head[i][1])))
    header, body = head[start][1], head[start + 1 :]
    if twice := [name for name, n in Counter(map(str.lower, header)).items() if name and n > 1]:
        raise InputError(f"{path}, row {head[start][0]}: two columns are named {twice[0]!r}")
    width, commas = len(header), _has_decimal_commas(body)
    for batch in batched(
        (row for row in chain(body, rows) if row[1] != header), min(ROWS, CELLS // width + 1)
    ):
        cells = [(row + [""] * width)[:width] for _, row in batch]
        frame = pd.DataFrame(cells, [number for number, _ in batch], header, dtype=object)
        frame = frame.loc[:, [bool(name) for name in header]]
        if commas:
            frame = _with_decimal_points(frame, path)
        yield pd.concat([frame, _too_long(batch, width)], axis=1)


def _too_long(batch: list[Row], width: int) -> pd.Series:
    return pd.Series({number: any(row[width:]) for number, row in batch}, name=TOO_LONG)


def _has_decimal_commas(rows: list[Row]) -> bool:
    """True on seeing a number such as 0,25. One such as 1,250 proves nothing."""
    cells = [cell for _, row in rows for cell in row if "," in cell]
    return any(_COMMA_NUMBER.fullmatch(c) and not _THOUSANDS.fullmatch(c) for c in cells)


def _with_decimal_points(frame: pd.DataFrame, path: Path) -> pd.DataFrame:
    for name in [name for name in frame if name.lower() not in ("id", "name")]:
        commas = frame[name].map(lambda cell: bool(_COMMA_NUMBER.fullmatch(cell)))
        for row, cell in frame[name].items():
            if "." in cell and commas.any() and _THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"{path}, row {row}: {name} is {cell} among decimal commas, so the point may "
                    "mark thousands: write the number without it"
                )
        frame.loc[commas, name] = [
            c.replace(".", "").replace(",", ".") for c in frame[name][commas]
        ]
    return frame
