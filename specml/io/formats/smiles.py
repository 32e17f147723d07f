"""Lines of a SMILES or InChI and, after a space, tab, comma or semicolon, a name."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import lines
from specml.io.names import find_compound, may_be_name
from specml.io.options import ReadOptions

SUFFIXES = (".smi", ".smiles")
# |...| is the extension of CXSMILES.
_LINE = re.compile(r'"?(InChI=[^\s"]+|[^\s,;"]+(?: \|\S*\|)?)"?[\s,;]*"?(.*?)"?$')
_WORD = re.compile(r"^\d+-\d\d-\d$|^[^[]*[aeuy]", re.IGNORECASE)
BY_NAME = "looked up by name"


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    for row, line in enumerate(lines(path), 1):
        if not line.strip(" \t\n,;") or line.lstrip().startswith("#"):
            continue
        smiles, name = (
            match.groups() if (match := _LINE.match(line.strip())) else ("", line.strip())
        )
        if smiles.lower() not in ("smiles", "inchi"):
            # Names are not looked up here, or "phenol red" would be phenol with the id "red".
            yield _from_notation(Sample(name, f"{path}, row {row}"), smiles)


def from_text(sample: Sample, text: str) -> Sample:
    """The sample with this SMILES, or with that of this InChI, name or CAS number."""
    if not may_be_name(text) or text[:6].lower() == "inchi=":
        return _from_notation(sample, text)
    sample = replace(sample, smiles=text)
    try:
        compound = find_compound(text)
    except InputError as error:
        return sample.failed(error)
    if compound:
        notes = (*sample.notes, f"{BY_NAME} ({compound})")
        return replace(sample, id=sample.id or text, smiles=compound.smiles, notes=notes)
    if _WORD.search(text):
        cause = "is neither a valid SMILES nor a name or CAS number that specml knows"
        return sample.failed(f"{text[:80]!r} {cause}: give its SMILES")
    return sample  # a mistyped SMILES, whose fault the parser will name


def _from_notation(sample: Sample, text: str) -> Sample:
    if text[:6].lower() != "inchi=":
        return replace(sample, smiles=text)
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecule = Chem.MolFromInchi(f"InChI={text[6:]}")
    if molecule is None:
        return replace(sample, smiles=text).failed("the InChI is invalid")
    return replace(sample, smiles=Chem.MolToSmiles(molecule))
