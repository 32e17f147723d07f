"""Plain columns of numbers: an instrument's export of x and y, or CP2K's ALMO energies."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import MAX_RECORD, whole_text
from specml.io import curves
from specml.io.formats import almo
from specml.io.options import ReadOptions
from specml.spectra.grid import MAX_POINTS

SUFFIXES = (".txt", ".dat", ".asc", ".dpt", ".prn", ".xy")
ONE_RECORD = ONLY_SPECTRA = True
FEWEST = 5  # points
_AXIS = re.compile(r"\W*[xy].?(units|axis)(.*)", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    text = whole_text(path, MAX_RECORD)
    if almo.holds_pairs(text):
        yield almo.read(path, text)
        return
    if text.count("\n") > 3 * MAX_POINTS:  # rows may stand two lines apart
        raise InputError(f"{path} has more points than the limit of {MAX_POINTS:,}")
    numbered = [pair for pair in enumerate(text.splitlines(), 1) if pair[1].strip(" \t;,")]
    rows = [_cells(line) for _, line in numbered]
    groups = groupby(range(len(rows)), lambda n: _is_number(rows[n][0]))
    runs = [list(run) for numeric, run in groups if numeric]
    data = max(runs, key=len, default=[])
    widths = {sum(map(_is_number, rows[n])) for n in data}
    if len(data) < FEWEST or max(widths) == 1:
        raise InputError(f"{path} is not two columns of numbers")
    if max(widths) > 2:
        raise InputError(f"{path} has {max(widths)} columns of numbers, but a spectrum has two")
    for gap in (data[0] - 1, data[-1] + 1):
        if all(any(n in run for run in runs) for n in (gap - 1, gap + 1)) and _is_number(
            rows[gap][-1]
        ):
            raise InputError(f"{path}, row {numbered[gap][0]}: {rows[gap][0]!r} is not a number")
    # A word in place of y, such as OVER, is a point that was not measured.
    cells = [[*rows[n], ""][:2] for n in data]
    x, y = np.array([[c if _is_number(c) else "nan" for c in pair] for pair in cells], float).T
    if _turn(x) is not None and _turn(y) is None and np.isfinite(y).all():
        x, y = y, x
    if (turn := _turn(x)) is not None:
        raise InputError(f"{path}, row {numbered[data[turn]][0]}: the axis changes direction")
    header = [line for _, line in numbered[: data[0]]]
    axes = [match[2] for line in header if (match := _AXIS.match(line))]
    headings = axes or header[-1:] + [line for line in header[-2:-1] if re.search("[\t;,]", line)]
    try:
        sample = curves.curve(path, x, y, headings, options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    title = re.sub(r"(?i)^\W*title\W*", "", header[0]).strip(' \t,;"#') if len(header) > 1 else ""
    yield replace(sample, columns=sample.columns | {"title": title})


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _turn(values: np.ndarray) -> int | None:
    """The first index at which they go against their overall direction."""
    against = np.flatnonzero(np.diff(values) * np.sign(np.median(np.diff(values))) < 0)
    return int(against[0]) + 1 if len(against) else None


def holds_curve(text: str) -> bool:
    """Whether some lines are two numbers, of which the first does not merely count from 0 or 1."""
    rows = (_cells(line) for line in text.splitlines())
    x = [float(row[0]) for row in rows if list(map(_is_number, [*row, ""][:3])) == [1, 1, 0]]
    return len(x) >= FEWEST and not (min(x) <= 1 and all(value % 1 == 0 for value in x))


def _cells(line: str) -> list[str]:
    """A comma parts the cells only if nothing else does."""
    line = line.rstrip(" \t;,").lstrip(" ").replace("−", "-")
    if re.search(r'[;\t|"]|[^,\s] +[^,\s]', line) and not re.search(r"\..*,|,.*\.", line):
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return re.split(r'[\s;,|"]+', line.strip('"'))
