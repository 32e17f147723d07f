"""JCAMP-DX spectra: plain, packed, squeezed, and with differences and duplicates, in any blocks."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import MAX_RECORD, whole_text
from specml.io.measured import curves
from specml.io.options import ReadOptions
from specml.spectra.grid import MAX_POINTS
from specml.suffixes import JCAMP

SUFFIXES = JCAMP
ONE_RECORD = ONLY_SPECTRA = True
# A value's first digit also says what it is: itself, a difference, or a count of repeats.
_DIGITS = {
    letter: (kind, f"{sign}{digit}")
    for kind, sign, letters, first in [
        ("value", "", "@ABCDEFGHI", 0),
        ("value", "-", "abcdefghi", 1),
        ("difference", "", "%JKLMNOPQR", 0),
        ("difference", "-", "jklmnopqr", 1),
        ("repeat", "", "STUVWXYZs", 1),
    ]
    for digit, letter in enumerate(letters, first)
}
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[EeDd][-+]?\d+)?|\?")
_TOKEN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]\d{2,3}\b)?|[@%A-Za-s]\d*\.?\d*|\?")


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    blocks, found = list(_blocks(whole_text(path, MAX_RECORD))), []
    if not blocks:
        raise InputError(f"{path} holds no spectrum: no XYDATA or XYPOINTS")
    for number, block in enumerate(blocks, 1):
        title, axes = block.get("TITLE", ""), [[block.get(f"{a}UNITS", "")] for a in "XY"]
        try:
            x, y = _points(block)
        except (ValueError, KeyError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            place = f"{path}, block {number}" if len(blocks) > 1 else str(path)
            yield Sample(" ".join(title.split()), place).rejected(cause)
            continue
        data_type, smiles = block.get("DATATYPE", ""), block.get("$SMILES", "")
        found.append(curves.Curve(x, y, axes[0], axes[1], title, data_type, smiles))
    if found:
        yield from curves.samples(found, path, options)


def _blocks(text: str) -> Iterator[dict[str, str]]:
    block: dict[str, str] = {}
    for record in re.split(r"(?m)^\s*##", re.sub(r"\$\$.*|\x1a", "", text) + "\n##END=")[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s\-/_]", "", label).upper()
        if label in ("TITLE", "END"):
            if block.keys() & {"XYDATA", "XYPOINTS"}:
                yield block
            block = {}
        block[label] = value.strip()


def _points(block: dict[str, str]) -> tuple[np.ndarray, np.ndarray]:
    form, _, table = (block.get("XYDATA") or block["XYPOINTS"]).partition("\n")
    # The standard has commas only between numbers, but the header shows if they are decimal.
    if any("," in block.get(label, "") for label in ("FIRSTX", "LASTX", "FIRSTY", "YFACTOR")):
        table = re.sub(r"(?<=\d),(?=\d)", ".", table)
    x_factor, y_factor = (float(block.get(f"{axis}FACTOR", "1").replace(",", ".")) for axis in "XY")
    if "++" in form:
        y = decode(table)
        first, last = (float(block[end].replace(",", ".")) for end in ("FIRSTX", "LASTX"))
        x = np.linspace(first, last, len(y))
    else:
        cells = re.split(r"[\s,;]+", table.replace("?", "nan").strip(" \n;"))
        x, y = np.array(cells, float).reshape(-1, 2).T
        x = x * x_factor
    # Points with positions of their own are right even where the count is too low.
    if (count := float(block.get("NPOINTS", len(y)))) > len(y) or ("++" in form and count < len(y)):
        raise InputError(f"it announces {block['NPOINTS']} points, but holds {len(y)}")
    return x, y * y_factor


def decode(table: str) -> np.ndarray:
    """The ordinates of an (X++(Y..Y)) table. `?` is a mask."""
    # E and D are also digits of the compressed forms. They mark exponents if all is then plain.
    if not _PLAIN.sub("", table).strip(" \t\n,;"):
        rows = [_PLAIN.findall(line) for line in table.splitlines() if line.strip()]
        if all(len(row) > 1 for row in rows):
            cells = " ".join(cell for row in rows for cell in row[1:]).lower()
            return np.array(cells.replace("d", "e").replace("?", "nan").split(), float)
    values: list[float] = []
    kind, step = "value", 0.0
    for line in table.splitlines():
        checked = kind == "difference"  # the line then opens with the last value again
        for token in _TOKEN.findall(line)[1:]:
            own, digit = _DIGITS.get(token[0], ("value", token[0]))
            number = np.nan if token == "?" else float(digit + token[1:])
            if own != "value" and not values:
                raise InputError("its data starts with a difference or a repeat")
            if len(values) + (number if own == "repeat" else 0) > MAX_POINTS + 1:
                raise InputError(f"it has more points than the limit of {MAX_POINTS:,}")
            if own == "repeat":
                values.extend(values[-1] + step * np.arange(1, number))
                continue
            kind, step = own, number if own == "difference" else 0.0
            if not checked:
                values.append(values[-1] + step if own == "difference" else number)
            elif abs(number - values[-1]) > 1:
                raise InputError(f"the check value fails in the line that starts {line[:12]!r}")
            checked = False
    return np.array(values)
