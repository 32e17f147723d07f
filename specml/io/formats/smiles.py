"""Lines of a SMILES or InChI and, after a space, tab, comma or semicolon, a name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from specml.data.sample import Sample
from specml.files import lines
from specml.io.options import ReadOptions

SUFFIXES = (".smi", ".smiles")
# |...| is the extension of CXSMILES.
_LINE = re.compile(r'"?(InChI=[^\s"]+|[^\s,;"]+(?: \|\S*\|)?)"?[\s,;]*"?(.*?)"?$')


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    for row, line in enumerate(lines(path), 1):
        if not line.strip(" \t\n,;") or line.lstrip().startswith("#"):
            continue
        smiles, name = (
            match.groups() if (match := _LINE.match(line.strip())) else ("", line.strip())
        )
        if smiles.lower() not in ("smiles", "inchi"):
            yield from_text(Sample(name, f"{path}, row {row}"), smiles)


def from_text(sample: Sample, text: str) -> Sample:
    """The sample with this SMILES, or with that of this InChI."""
    if text[:6].lower() != "inchi=":
        return replace(sample, smiles=text)
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecule = Chem.MolFromInchi(f"InChI={text[6:]}")
    if molecule is None:
        return replace(sample, smiles=text).failed("the InChI is invalid")
    return replace(sample, smiles=Chem.MolToSmiles(molecule))
