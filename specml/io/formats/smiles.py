"""Lines of a SMILES and, after a space, tab, comma or semicolon, a name."""

import re
from collections.abc import Iterator
from pathlib import Path

from specml.data.sample import Sample
from specml.files import lines
from specml.io.options import ReadOptions

SUFFIXES = (".smi", ".smiles")
# |...| is the extension of CXSMILES.
_LINE = re.compile(r'"?([^\s,;"]+(?: \|\S*\|)?)"?[\s,;]*"?(.*?)"?$')


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    for row, line in enumerate(lines(path), 1):
        if not line.strip(" \t\n,;") or line.lstrip().startswith("#"):
            continue
        smiles, name = (
            match.groups() if (match := _LINE.match(line.strip())) else ("", line.strip())
        )
        if smiles.lower() != "smiles":
            yield Sample(name, f"{path}, row {row}", smiles=smiles)
