"""An instrument's columns of numbers: one spectrum, or several side by side or stacked."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, zip_longest

import numpy as np

from specml.errors import InputError
from specml.io.formats.table.rows import KEYS, Row, Sheet, is_number
from specml.io.measured import headings
from specml.io.measured.curves import Curve
from specml.spectra.grid import parse_label
from specml.spectra.units import find_unit

log = logging.getLogger(__name__)
FEWEST = 5  # points
MAX_CELLS = 5_000_000
_SETTINGS = {  # lines above the numbers, such as "YUNITS ABSORBANCE"
    "x": r"x.?(units?|axis|mode|label)",
    "y": r"y.?(units?|axis|mode|label)|(data|photometric|measur\w+|ordinate).?(mode|type)",
    "type": r"(data|spectrum|scan|measur\w+).?(mode|type)",
}
_TWO_HEADINGS = re.compile(r"(?i)(\S+(?: shift)?(?: [(\[].*?[)\]]| /? ?(?:nm|cm-1|ev)\S*)?) (.*)")
_ERROR_BAR = re.compile(r"\b(sd|std|std?\W*dev|sem|error|uncertainty)\W*$|±", re.IGNORECASE)


@dataclass
class _Block:
    """An unbroken run of numbers, and the text above it."""

    above: list[list[str]]
    rows: list[Row]

    def values(self) -> np.ndarray:
        """[rows, columns]. A word such as OVER is a point that was not measured."""
        width = max(len(cells) for _, cells in self.rows)
        return np.array([[*map(_number, c), *[np.nan] * (width - len(c))] for _, c in self.rows])


def holds_curves(sheet: Sheet, expected: bool = False) -> bool:
    """Whether some of its first rows are numbers along an axis, under no header of a table.

    Where a spectrum is `expected`, numbers are enough, so that what is wrong with them is said.
    """
    runs = _runs(sheet.head) if not sheet.has_molecules else []
    block = next((run for run in runs if len(run.rows) >= FEWEST), None)
    if not block:
        return False
    header = next((run.above[-1] for run in runs if run.above and run.rows), [""])
    label = parse_label(header[0])
    if (KEYS - {"energy"}) & {cell.lower() for cell in header} or (label and label[1]):
        long = not is_number(block.rows[0][1][0])  # each row starts with its spectrum's name
        return long and headings.named(headings.SCALES, header) not in (None, "intensity")
    return expected or bool(_axes(block.values(), _heading_row(block)))


def read(sheet: Sheet) -> list[Curve]:
    blocks = _blocks(sheet)
    longest, curves, names = max(blocks, key=lambda block: len(block.rows)), [], []
    inherited: list[str] = []
    for block in blocks:
        remarks = " ".join(map(" ".join, block.above[-2:])).lower()
        alike = _heading_row(block) in ([], _heading_row(longest))
        if len(block.rows) < len(longest.rows) * (1 if "peak" in remarks else 0 if alike else 0.1):
            log.warning(f"{sheet.place}: passed over the short table at row {block.rows[0][0]}")
            continue
        inherited = _heading_row(block) or inherited
        for curve, candidates in _curves(block, inherited, blocks[0].above, sheet.place):
            curves.append(curve)
            names.append(candidates)
    if len(curves) == 1:
        title = " ".join(blocks[0].above[0]) if len(blocks[0].above) > 1 else ""
        return [replace(curves[0], title=sheet.name or _without_label(title))]
    # Their names are the highest texts above them that tell them all apart.
    levels = (level for level in zip(*names, strict=False) if len(set(level) - {""}) == len(curves))
    numbered = [f"{sheet.name} {n}" if sheet.name else "" for n in range(1, len(curves) + 1)]
    titles = [numbered, *levels][-1]
    return [replace(c, title=_without_label(t)) for c, t in zip(curves, titles, strict=True)]


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-")) if is_number(cell) else np.nan


def _without_label(title: str) -> str:
    label = r"(?i)^\W*(title\b\W*|(sample )?(name|sample|spectrum)\s*[:=])"
    return re.sub(label, "", title).strip(' "#')


def _runs(rows: list[Row]) -> list[_Block]:
    def is_data(n: int) -> bool:
        cells = rows[n][1]
        if is_number(cells[0] or next(filter(None, cells), "")):
            return True
        repeats = [other[0] for _, other in rows[max(n - 1, 0) : n + 2]].count(cells[0]) > 1
        return repeats and len(cells) > 2 and all(map(is_number, cells[1:3]))

    runs, above = [], []
    for data, group in groupby(range(len(rows)), is_data):
        run = [rows[n] for n in group]
        if data and any(sum(map(is_number, cells)) > 1 for _, cells in run):
            if not run[0][1][0] and any(cells[0] for _, cells in run[1:2]):  # numbers as names
                above.append(run.pop(0)[1])
            runs.append(_Block(above, run))
            above = []
        else:
            above += [cells for _, cells in run if any(cells)]
    return runs


def _blocks(sheet: Sheet) -> list[_Block]:
    """Text does not end a spectrum whose axis goes on after it."""
    rows, size = [], 0
    for row in sheet.rows:
        rows.append(row)
        if (size := size + max(len(row[1]), 5)) > MAX_CELLS:  # a row costs as much as five
            limit = f"{MAX_CELLS // 5:,} rows or {MAX_CELLS:,} cells"
            raise InputError(f"{sheet.place} unpacks to more than the limit of {limit}")
    blocks: list[_Block] = []
    for run in _runs(rows):
        before = blocks[-1].rows[-2:] if blocks else []
        steps = np.diff([_number(cells[0]) for _, cells in [*before, run.rows[0]]])
        if len(steps) == 2 and steps[0] and 0 < steps[1] / steps[0] < 3.5:
            if len(run.above) == 1 and any(map(is_number, run.above[0][1:2])):
                number, cell = before[-1][0] + 1, run.above[0][0]
                raise InputError(f"{sheet.place}, row {number}: {cell!r} is not a number")
            blocks[-1].rows += run.rows
        else:
            _check_first_row(run, sheet.place)
            blocks.append(run)
    return [block for block in blocks if len(block.rows) >= FEWEST]


def _check_first_row(block: _Block, place: str) -> None:
    """Numbers under the headings are data, even where their position is mistyped."""
    if len(block.above) > 1 and _heading_rows(block) == [block.above[-2]]:
        cell, *rest = block.above[-1]
        if rest and is_number(rest[0]):
            raise InputError(f"{place}, row {block.rows[0][0] - 1}: {cell!r} is not a number")


def _heading_rows(block: _Block) -> list[list[str]]:
    """The row that names the axis, and the row of units that may stand under it."""
    rows = [row for row in block.above[-2:] if any(map(headings.is_axis, row))]
    rows = [row for row in rows if not _setting("x", [row])]
    only_units = rows and find_unit(rows[-1][0].strip("()[]"))
    return rows if only_units else rows[-1:]


def _heading_row(block: _Block) -> list[str]:
    """A heading for each column, or nothing."""
    rows, first = _heading_rows(block), block.rows[0][1]
    if rows and len(first) == 2 < sum(map(bool, rows[-1])):  # spaces part both words and columns
        words = _TWO_HEADINGS.match(" ".join(rows[-1]).lstrip("# "))
        return list(words.groups()) if words else []
    return [" ".join(filter(None, column)) for column in zip_longest(*rows)]


def _is_monotonic(values: np.ndarray) -> bool:
    """Nearly so: a mistyped position is named later."""
    steps = np.diff(values[~np.isnan(values)])
    return len(steps) >= FEWEST - 1 and max((steps > 0).mean(), (steps < 0).mean()) >= 0.8


def _axes(values: np.ndarray, heading_row: list[str]) -> list[int]:
    """The columns that hold positions."""
    ordered = [n for n, column in enumerate(values.T) if _is_monotonic(column)]
    if named := [n for n in ordered if n < len(heading_row) and headings.is_axis(heading_row[n])]:
        return named
    first = int(np.isfinite(values).any(0).argmax())
    last = first + (np.isfinite(values).any(0).sum() == 2)  # of two, y may come first
    if not ordered or ordered[0] > last or _counts_rows(values[:, ordered[0]]):
        return []
    low, high = np.nanmin(values[:, ordered[0]]), np.nanmax(values[:, ordered[0]])
    pairs = [n for n in ordered[1:] if (n - first) % 2 == 0 and n + 1 < values.shape[1]]
    return [ordered[0], *(n for n in pairs if low <= np.nanmedian(values[:, n]) <= high)]


def _counts_rows(column: np.ndarray) -> bool:
    return bool(np.nanmin(column) <= 1 and (np.nan_to_num(column) % 1 == 0).all())


def _curves(
    block: _Block, heading_row: list[str], preamble: list[list[str]], place: str
) -> Iterator[tuple[Curve, list[str]]]:
    """Each spectrum, and the texts that might name it, from the nearest up."""
    values = block.values()
    filled = np.flatnonzero(np.isfinite(values).sum(0) >= FEWEST - 2).tolist()
    if not (axes := _axes(values, heading_row)):
        raise InputError(f"{place}, row {block.rows[0][0]}: no column is an axis in order")
    if filled[-1] >= len(heading_row) > 1 and not np.nan_to_num(values % 1).any():
        raise InputError(f"{place} has more columns than headings: are its commas decimal?")
    stated = {key: _setting(key, block.above) or _setting(key, preamble) for key in _SETTINGS}
    own_headings = _heading_rows(block)
    others = [row for row in reversed(block.above) if row not in own_headings]
    columns = [n for n in filled if n not in axes]
    named_columns = not all(headings.named(headings.SCALES, heading_row[n:][:1]) for n in columns)
    for column in columns:
        axis = max((n for n in axes if n < column), default=axes[0])
        x_heading, y_heading = _cell(heading_row, axis), _cell(heading_row, column)
        if len(filled) == 2:
            texts = [" ".join(filter(None, row)) for row in others]
        elif _ERROR_BAR.search(y_heading) or (column < axis and _counts_rows(values[:, column])):
            log.warning(f"{place}: passed over column {column + 1}, {y_heading or 'a count'}")
            continue
        else:
            texts = [_cell(row, column) or _cell(row, axis) for row in others]
        loose = [] if heading_row else texts[:1]
        x_texts, y_texts = [x_heading, *stated["x"], *loose], [y_heading, *stated["y"], *loose]
        if len(y_heading) == 1 and named_columns:  # T is thymine among A, C and G
            y_texts = y_texts[1:]
        for x, y, label in _pieces(block.rows, values[:, axis], values[:, column], axis, place):
            curve = Curve(x, y, x_texts, y_texts, data_type=" ".join(stated["type"]))
            yield curve, [label, y_heading, *texts]


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _setting(key: str, rows: list[list[str]]) -> list[str]:
    """What the lines above the numbers say of an axis. PerkinElmer's are bare: `nm`, `%T`."""
    lines = [" ".join(filter(None, cells)) for cells in rows]
    pattern = re.compile(rf"\W*(?:{_SETTINGS[key]})[\s:=]*(?P<value>.*)", re.IGNORECASE)
    found = [match["value"] for line in lines if (match := pattern.match(line))]
    if "#GR" in lines and key != "type":
        found += lines[lines.index("#GR") + (1 if key == "x" else 2) :][:1]
    return found


def _pieces(
    rows: list[Row], x: np.ndarray, y: np.ndarray, axis: int, place: str
) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """A new spectrum starts where the axis starts again, with the word that its rows carry."""
    if (lost := np.flatnonzero(np.isnan(x) & ~np.isnan(y))).size:
        number, cells = rows[lost[0]]
        raise InputError(f"{place}, row {number}: {_cell(cells, axis)!r} is not a number")
    kept = np.flatnonzero(~np.isnan(x))
    rows, x, y = [rows[n] for n in kept], x[kept], y[kept]

    def word(n: int) -> str:
        return next((cell for cell in rows[n][1] if cell and not is_number(cell)), "")

    turns = (np.flatnonzero(np.diff(x) * np.sign(np.median(np.diff(x))) < 0) + 1).tolist()
    for n in turns:
        gap = rows[n][0] - rows[n - 1][0] > rows[1][0] - rows[0][0]
        if not (x[n] == x[0] or gap or word(n) != word(n - 1)):
            raise InputError(f"{place}, row {rows[n][0]}: the axis changes direction")
    for start, end in pairwise([0, *turns, len(x)]):
        if end - start < FEWEST:
            raise InputError(f"{place}, row {rows[start][0]}: the axis changes direction")
        yield x[start:end], y[start:end], word(start)
