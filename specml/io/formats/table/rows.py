"""The cells of a text file or a workbook, as people and instruments save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from specml import files
from specml.errors import InputError, unknown
from specml.io.options import ReadOptions
from specml.spectra.grid import parse_label

HEAD = 300  # rows that are looked at to find the layout
KEYS = {"id", "name", "energy", "split", "fold", "solvent", "molecule", "donor"}
NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+−]?\d+)?", re.ASCII)
_STRUCTURE = re.compile(r"([a-z]+[ _.-]?){0,2}(smiles|inchi)([ _][a-z]+|\s?\(\w+\))?")

Row = tuple[int, list[str]]  # its number in the file, and its cells


class Sheet:
    """The rows that hold anything, read once and lazily. A text file is one sheet."""

    def __init__(self, rows: Iterator[Row], place: str, name: str, options: ReadOptions) -> None:
        self.place, self.name = place, name
        self.head = list(islice(rows, HEAD))
        self.rows = chain(self.head, rows)
        filled = [sum(map(bool, cells)) for _, cells in self.head] or [0]
        wide = 2 if Counter(filled).most_common(1)[0][0] > 1 else 1  # a title has only one cell
        scores = [_header_score(cells, options) for _, cells in self.head] or [(False, 0, False)]
        self.header = max(range(len(scores)), key=lambda n: (filled[n] >= wide, scores[n]))
        self.has_molecules, self.has_header = scores[self.header][0], any(scores[self.header])

    @property
    def is_regular(self) -> bool:
        """Whether rows as wide as the header follow it, as they do not in prose."""
        header, *body = (len(cells) for _, cells in self.head[self.header :])
        return 3 * body.count(header) > len(body)


def sheets(path: Path, options: ReadOptions) -> list[Sheet]:
    if files.suffix(path) in (".xlsx", ".xlsm"):
        found = _workbook(path, options)
    else:
        found = [Sheet(_text_rows(path, options), str(path), "", options)]
    if not (found := [sheet for sheet in found if sheet.head]):
        raise InputError(f"{path} is empty")
    return found


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _workbook(path: Path, options: ReadOptions) -> list[Sheet]:
    """Its visible sheets, or the one that was asked for."""
    from openpyxl import load_workbook

    from specml.io.formats.table.cells import text

    def sheet(page: Any, name: str) -> Sheet:
        page.reset_dimensions()
        rows = enumerate(([text(cell) for cell in row] for row in page.values), 1)
        place = f"{path}, sheet {name}" if name else str(path)
        return Sheet((row for row in rows if any(row[1])), place, name, options)

    with ZipFile(source := files.seekable(path)) as archive:
        if sum(part.file_size for part in archive.infolist()) > files.MAX_BYTES:
            raise files.too_large(path, files.MAX_BYTES)
    pages = load_workbook(source, read_only=True, data_only=True).worksheets
    if options.sheet is None:
        shown = [page for page in pages if page.sheet_state == "visible"]
        return [sheet(page, page.title if len(shown) > 1 else "") for page in shown]
    named = {str(number): page for number, page in enumerate(pages, 1)}
    named |= {page.title.strip().lower(): page for page in pages}
    if (page := named.get(str(options.sheet).strip().lower())) is None:
        raise InputError(
            f"{path}: {unknown('sheet', str(options.sheet), (p.title for p in pages))}"
        )
    return [sheet(page, page.title)]


def _text_rows(path: Path, options: ReadOptions) -> Iterator[Row]:
    source = files.lines(path)
    head = list(islice(source, HEAD))
    present = [each for each in "\t;,| " if each == "\t" or any(each in line for line in head)]
    separator = max(present, key=lambda each: _fit(head, each, options))
    reader = _split(chain(head, source), separator)
    for cells in reader:
        if any("\n" in cell and cell.count(separator) > 20 for cell in cells):
            raise InputError(f"{path}: a quotation mark before row {reader.line_num} is not closed")
        if any(stripped := [cell.strip() for cell in cells]) or cells == [""]:  # `""` is a row
            yield reader.line_num, stripped


def _split(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    lines = ("" if line.isspace() else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fit(head: list[str], separator: str, options: ReadOptions) -> tuple[Any, ...]:
    """How well a separator parts these lines: into a known header, or else into numbers."""
    try:
        rows = [[cell.strip() for cell in cells] for cells in _split(head, separator) if cells]
    except csv.Error:  # a wide table's whole line, taken for one cell
        return ()
    header = max(rows, key=lambda cells: (_header_score(cells, options), len(cells)), default=[])
    score = _header_score(header, options)
    if separator == " " and 2 * sum(len(cells) == len(header) for cells in rows) <= len(rows):
        score, header = (False, 0, False), []  # the words of a title
    # Split at its decimal commas, "1,5;2,5" has numbers too, but not side by side.
    pairs = sum(
        any(is_number(a) and is_number(b) for a, b in pairwise(cells[:3]))
        for cells in rows[:: len(rows) // 30 + 1]
    )
    named = len(header) > 1 and not any(map(is_number, rows[0]))
    return score[0], pairs > 2 and not score[0], score, named, len(header) > 1


def _header_score(cells: list[str], options: ReadOptions) -> tuple[bool, int, bool]:
    """How much a row looks like a header: by a column of molecules, of keys, or of positions."""
    names = [cell.lower() for cell in cells if cell and not cell[-1].isdigit()]
    chosen = options.smiles_column and options.smiles_column.lower() in map(str.lower, cells)
    molecules = chosen or any(
        _STRUCTURE.fullmatch(n) for n in names if "smiles" in n or "inchi" in n
    )
    labels = sum(
        bool((label := parse_label(c)) and label[1]) for c in cells[:20] if not is_number(c)
    )
    return bool(molecules), len(KEYS.intersection(names)) + ("smiles" in names), labels > 1
