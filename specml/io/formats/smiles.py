"""Lines of a SMILES and, after a space or tab, a name."""

import re
from collections.abc import Iterator
from pathlib import Path

from specml.data.sample import Sample
from specml.files import lines
from specml.io.columns import ReadOptions

SUFFIXES = (".smi", ".smiles")
_LINE = re.compile(r"(\S+(?: \|\S*\|)?)\s*(.*)")  # |...| is the extension of CXSMILES


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    for row, line in enumerate(lines(path), 1):
        match = _LINE.match(line.strip())
        if match and not match[1].startswith("#") and match[1].lower() != "smiles":
            yield Sample(match[2], f"{path}, row {row}", smiles=match[1])
