"""Plain columns of numbers: an instrument's export of x and y, or CP2K's ALMO energies."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import whole_text
from specml.io import almo, curves
from specml.io.columns import ReadOptions

SUFFIXES = (".txt", ".dat", ".asc", ".dpt", ".prn", ".xy")
ONE_RECORD = True
FEWEST = 5  # points
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    text = whole_text(path)
    if almo.holds_pairs(text):
        yield almo.read(path, text)
        return
    lines = [line for line in text.splitlines() if line.strip(" \t;,")]
    rows = [_cells(line) for line in lines]
    runs = groupby(range(len(rows)), lambda n: bool(_NUMBER.fullmatch(rows[n][0])))
    data = max((list(run) for numeric, run in runs if numeric), key=len, default=[])
    widths = {len(rows[n]) for n in data}
    if len(data) < FEWEST or max(widths) == 1:
        raise InputError(f"{path} is not two columns of numbers")
    if max(widths) > 2:
        raise InputError(f"{path} has {max(widths)} columns of numbers, but a spectrum has two")
    # A word in place of y, such as OVER, is a point that was not measured.
    x = np.array([rows[n][0] for n in data], float)
    y = np.array(
        [rows[n][-1] if rows[n][1:] and _NUMBER.fullmatch(rows[n][1]) else "nan" for n in data],
        float,
    )
    header = lines[: data[0]]
    named = [line for line in header if re.match(r"(?i)\W*[xy].?(units|axis)", line)]
    headings = [re.sub(r"(?i)^\W*[xy].?(units|axis)", "", line) for line in named] or header[-1:]
    if not np.isfinite(y).any():
        raise InputError(f"{path} is not two columns of numbers")
    try:
        sample = curves.curve(path, x, y, headings, options)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    title = re.sub(r"(?i)^\W*title\W*", "", header[0]).strip(' \t,;"#') if len(header) > 1 else ""
    yield replace(sample, columns=sample.columns | {"title": title})


def holds_curve(text: str) -> bool:
    """Whether some lines are two numbers, of which the first does not merely count from 0 or 1."""
    rows = (_cells(line) for line in text.splitlines())
    x = [float(row[0]) for row in rows if len(row) == 2 and all(map(_NUMBER.fullmatch, row))]
    return len(x) >= FEWEST and not (min(x) <= 1 and all(value % 1 == 0 for value in x))


def _cells(line: str) -> list[str]:
    """A comma parts the cells only if nothing else does."""
    line = line.strip(" \t;,").replace("−", "-")
    if re.search(r'[;\t|"]|[^,\s] +[^,\s]', line) and not re.search(r"\..*,|,.*\.", line):
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return re.split(r'[\s;,|"]+', line.strip('"'))
