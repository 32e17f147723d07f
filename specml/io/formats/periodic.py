"""CIF, PDB and LAMMPS dumps, through ASE. It would read a trajectory whole, so it gets a frame."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from specml.data.sample import MAX_BOX_ATOMS, Sample
from specml.errors import InputError
from specml.files import lines, suffix
from specml.io.formats import xyz
from specml.io.options import ReadOptions

SUFFIXES = (".cif", ".pdb", ".lammpstrj", ".dump")
_DUMMY = re.compile(r"(ATOM  |HETATM).{6} ?(MW|M|EPW|LP\d?) ")  # of a four-site water model


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    kind = suffix(path)
    start = {".cif": "data_", ".pdb": None}.get(kind, "item: timestep")
    frames = _starting_with(start, path) if start else _models(path)
    samples = (
        _parse(frame, kind, options, f"{path}, frame {n}") for n, frame in enumerate(frames, 1)
    )
    return xyz.named_if_alone(samples, path)


def _starting_with(start: str, path: Path) -> Iterator[list[str]]:
    frame: list[str] = []
    for line in lines(path):
        if line.lstrip()[: len(start)].lower() == start:
            yield from [frame] * bool(frame)
            frame = [line]
        elif frame:
            _add(frame, line, path)
    yield from [frame] * bool(frame)


def _models(path: Path) -> Iterator[list[str]]:
    cell, atoms = list[str](), list[str]()
    for line in lines(path):
        if line.startswith("CRYST1"):
            cell = [line] * (line[6:33].split() != ["1.000"] * 3)  # which stands for no cell
        elif line.startswith(("ATOM", "HETATM")) and not _DUMMY.match(line):
            _add(atoms, line, path)
        elif line.startswith("END") and atoms:
            yield cell + atoms
            atoms = []
    yield from [cell + atoms] * bool(atoms)


def _add(frame: list[str], line: str, path: Path) -> None:
    if len(frame) > MAX_BOX_ATOMS + xyz.SURPLUS:
        raise InputError(f"{path}: a frame has more atoms than the limit of {MAX_BOX_ATOMS:,}")
    frame.append(line)


def _parse(frame: list[str], kind: str, options: ReadOptions, place: str) -> Sample:
    import warnings

    import ase.io

    name = {".cif": "cif", ".pdb": "proteindatabank"}.get(kind, "lammps-dump-text")
    text = "".join(frame)
    try:
        with warnings.catch_warnings(action="ignore"):
            file = io.BytesIO(text.encode()) if name == "cif" else io.StringIO(text)
            atoms: Any = ase.io.read(file, 0, name)
        if name.startswith("lammps"):
            _name_types(atoms, frame, options)
    except InputError as error:
        return Sample(place=place).failed(error)
    except Exception as error:  # ASE has no error of its own
        return Sample(place=place).failed(f"the frame is cut short or malformed ({error!r})")
    atoms.info, atoms.calc = {}, None
    atoms.set_initial_charges(None)
    return replace(xyz.from_ase(atoms, options), place=place)


def _name_types(atoms: Any, frame: list[str], options: ReadOptions) -> None:
    """Left alone, ASE would take type 2 for helium."""
    from specml.data.elements import SYMBOLS

    items = {line.split()[1]: n for n, line in enumerate(frame[:20]) if line.startswith("ITEM:")}
    if len(atoms) != int(frame[items["NUMBER"] + 1]):
        raise InputError("the frame is cut short")
    if {"element", "mass"} & set(frame[items["ATOMS"]].split()):
        return
    types, species = atoms.numbers.copy(), [name.capitalize() for name in options.species]
    counts = np.bincount(types)[1:]
    if not species and len(counts) == 2 and counts.max() == 2 * counts.min():
        species = ["O", "H"] if counts[0] < counts[1] else ["H", "O"]
    if len(species) < len(counts) or not set(species) <= set(SYMBOLS):
        raise InputError(f"name the element of each of its {len(counts)} atom types with --species")
    atoms.numbers = np.array([SYMBOLS.index(name) for name in species])[types - 1]
