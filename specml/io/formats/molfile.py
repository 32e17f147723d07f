"""SDF and MOL files, and RDKit molecules. A flat drawing is read as a bond graph."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from specml.data.sample import Sample
from specml.files import MAX_RECORD, lines, too_large, uncompressed
from specml.io.options import ReadOptions, annotate

if TYPE_CHECKING:
    from rdkit import Chem

SUFFIXES = (".sdf", ".sd", ".mol")
_COUNTS = re.compile(r"[ \d]{6}.*V[23]000\s*$")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d{4})")


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    record: list[str] = []
    count = size = 0
    for line in chain(lines(path), ["$$$$"]):
        if not line.startswith("$$$$"):
            record.append(line)
            if (size := size + len(line)) > MAX_RECORD:
                raise too_large(f"{path}, record {count + 1},", MAX_RECORD)
        elif "".join(record).strip():
            text = _tidied(record)
            record, count, size = [], count + 1, 0
            sample = replace(_parse(text), place=f"{path}, record {count}")
            alone = uncompressed(path).suffix.lower() == ".mol"
            yield replace(sample, id=sample.id or uncompressed(path).stem) if alone else sample


def from_rdkit(molecule: "Chem.Mol") -> Sample:
    from rdkit import Chem, rdBase

    fields = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
    fields = {name: text for name, text in fields.items() if name.lower() != "smiles"}
    sample = annotate(
        Sample(molecule.GetProp("_Name").strip() if molecule.HasProp("_Name") else ""), fields
    )
    molecule = Chem.Mol(molecule)
    try:
        with rdBase.BlockLogs():
            Chem.SanitizeMol(molecule)
            sample = replace(sample, smiles=Chem.MolToSmiles(Chem.RemoveHs(molecule)))
    except ValueError as error:
        return sample.failed(error)
    if not (molecule.GetNumConformers() and molecule.GetConformer().Is3D()):
        return sample
    molecule = Chem.AddHs(molecule, addCoords=True)
    numbers = np.array([atom.GetAtomicNum() for atom in molecule.GetAtoms()])
    return replace(sample, numbers=numbers, positions=molecule.GetConformer().GetPositions())


def _tidied(record: list[str]) -> str:
    """The record with a header of exactly three lines, and decimal points for decimal commas."""
    counts = next((n for n, line in enumerate(record[:20]) if _COUNTS.match(line)), 3)
    header = record[:counts]
    while len(header) > 3 and not header[0].strip():
        del header[0]
    if 0 < len(header) < 3 and header[-1].strip():  # the comment line is nearly always blank
        header.append("\n")
    header[:0] = ["\n"] * (3 - len(header))
    table, end, fields = "".join(record[counts:]).partition("M  END")
    return "".join([*header, _DECIMAL_COMMA.sub(".", table), end, fields])


def _parse(record: str) -> Sample:
    from rdkit import Chem, rdBase

    for sanitize in (True, False):  # without the checks, `from_rdkit` can name what is wrong
        supplier = Chem.SDMolSupplier()
        with rdBase.BlockLogs():
            supplier.SetData(f"{record.rstrip()}\n\n$$$$\n", sanitize=sanitize, removeHs=False)
            if (molecule := next(supplier, None)) is not None:
                return from_rdkit(molecule)
    title = record.split("\n", 1)[0].strip()
    return Sample(title, error="the record is cut short, malformed or has an unknown element")
