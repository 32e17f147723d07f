"""The structures of a data set, as a file that other programs read."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from specml.data.sample import Sample
from specml.files import atomic


def write(samples: Iterable[Sample], path: Path) -> None:
    """For XYZ, a sample without coordinates gets a conformer."""
    writer = {".smi": _smiles, ".sdf": _molfile}.get(path.suffix.lower(), _xyz)
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        for sample in samples:
            writer(sample, file)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _smiles(sample: Sample, file: TextIO) -> None:
    file.write(f"{sample.smiles or sample.known.connectivity} {_one_line(sample.id)}\n")


def _xyz(sample: Sample, file: TextIO) -> None:
    import ase.io

    fields = {"id": sample.id, "smiles": sample.smiles, "charge": str(sample.charge)}
    fields |= sample.own_columns()
    info = {"_".join(name.split()): _one_line(text) for name, text in fields.items() if text}
    atoms = ase.Atoms(*sample.geometry, cell=sample.cell, pbc=sample.cell is not None, info=info)
    if sample.isotopes is not None:
        atoms.set_masses([int(mass) or None for mass in sample.isotopes])  # None is the natural one
    ase.io.write(file, atoms, "extxyz")


def _molfile(sample: Sample, file: TextIO) -> None:
    from rdkit import Chem

    from specml.data.chemistry import molecule_of, perceive

    placed = sample.positions is not None
    molecule = Chem.Mol(
        perceive(*sample.geometry, sample.charge, sample.isotopes)[0]
        if placed
        else molecule_of(sample)
    )
    for name, text in {"_Name": sample.id, **sample.own_columns()}.items():
        molecule.SetProp(_one_line(name), _one_line(text).replace("$$$$", "$ $ $ $"))
    file.write(Chem.SDWriter.GetText(molecule))
