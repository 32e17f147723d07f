"""A table as data frames, in pieces that are indexed by row number in the file."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from specml.data.sample import parse_number
from specml.errors import InputError
from specml.files import seekable
from specml.io.formats.table.rows import Row, Sheet
from specml.progress import batched

TOO_LONG = "\0too_long"  # a column that marks the rows with more cells than the header
ROWS, CELLS = 20_000, 500_000  # in one piece
_COMMA_NUMBER = re.compile(r"[-+−]?(\d+|\d{1,3}(\.\d{3})+),\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")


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


def parquet_frames(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow import parquet

    file, start = parquet.ParquetFile(seekable(path)), 1
    for batch in file.iter_batches(min(ROWS, CELLS // len(file.schema) + 1)):
        frame = batch.to_pandas(ignore_metadata=True)
        frame.index, start = range(start, start + len(frame)), start + len(frame)
        frame = frame.drop(columns="__index_level_0__", errors="ignore")
        yield frame.dropna(how="all").rename(columns=str.strip)


def frames(sheet: Sheet) -> Iterator[pd.DataFrame]:
    number, header = sheet.head[sheet.header]
    if twice := [name for name, n in Counter(map(str.lower, header)).items() if name and n > 1]:
        raise InputError(f"{sheet.place}, row {number}: two columns are named {twice[0]!r}")
    width, commas = len(header), _has_decimal_commas(sheet.head[sheet.header + 1 :])
    body = islice(sheet.rows, sheet.header + 1, None)
    # Only in a table of one column is a quoted empty cell a row.
    rows = (row for row in body if row[1] != header and (width == 1 or any(row[1])))
    for batch in batched(rows, min(ROWS, CELLS // width + 1)):
        cells = [(row + [""] * width)[:width] for _, row in batch]
        frame = pd.DataFrame(cells, [number for number, _ in batch], header, dtype=object)
        frame = frame.loc[:, [bool(name) for name in header]]
        if commas:
            frame = _with_decimal_points(frame, sheet.place)
        yield pd.concat([frame, _too_long(batch, width)], axis=1)


def _too_long(batch: list[Row], width: int) -> pd.Series:
    return pd.Series({number: any(row[width:]) for number, row in batch}, name=TOO_LONG)


def _has_decimal_commas(rows: list[Row]) -> bool:
    """True on seeing a number such as 0,25. One such as 1,250 proves nothing."""
    cells = [cell for _, row in rows for cell in row if "," in cell]
    return any(_COMMA_NUMBER.fullmatch(c) and not _THOUSANDS.fullmatch(c) for c in cells)


def _with_decimal_points(frame: pd.DataFrame, place: str) -> pd.DataFrame:
    for name in [name for name in frame if name.lower() not in ("id", "name")]:
        commas = frame[name].map(lambda cell: bool(_COMMA_NUMBER.fullmatch(cell)))
        for row, cell in frame[name].items():
            if "." in cell and commas.any() and _THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"{place}, row {row}: {name} is {cell} among decimal commas, so the point may "
                    "mark thousands: write the number without it"
                )
        frame.loc[commas, name] = [
            c.replace(".", "").replace(",", ".") for c in frame[name][commas]
        ]
    return frame
