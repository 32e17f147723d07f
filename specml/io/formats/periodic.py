"""CIF, PDB and LAMMPS dumps, through ASE. It gets a frame at a time, so that files stream."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from specml.data.sample import MAX_BOX_ATOMS, Sample
from specml.errors import InputError
from specml.files import lines, suffix
from specml.io import atom_labels as labels
from specml.io.formats import xyz
from specml.io.options import ReadOptions

SUFFIXES = (".cif", ".pdb", ".lammpstrj", ".dump")
_CIF_STRUCTURE = re.compile(r"\s*_(cell[_.]length|atom_site[_.])", re.IGNORECASE)


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    kind = suffix(path)
    start = {".cif": "data_", ".pdb": None}.get(kind, "item: timestep")
    frames = _starting_with(start, path) if start else _models(path)
    if kind == ".cif":  # a journal's file has blocks of text only, such as data_global
        frames = (frame for frame in frames if any(map(_CIF_STRUCTURE.match, frame)))
    samples = (
        _parse(frame, kind, options, f"{path}, frame {n}") for n, frame in enumerate(frames, 1)
    )
    return xyz.named_if_alone(samples, path)


def _starting_with(start: str, path: Path) -> Iterator[list[str]]:
    frame, quoted = list[str](), False
    for line in lines(path):
        quoted ^= line.startswith(";")  # a CIF's text field, which may hold a whole other file
        if not quoted and line.lstrip()[: len(start)].lower() == start:
            if frame:
                yield frame
            frame = [line]
        elif frame:
            _add(frame, line, path)
    if frame:
        yield frame


def _models(path: Path) -> Iterator[list[str]]:
    """Each starts with the line of its cell, which is blank if there is none."""
    frame = ["\n"]
    for line in chain(lines(path), ["END"]):
        if line.startswith("CRYST1"):
            frame[0] = "\n" if line[6:33].split() == ["1.000"] * 3 else line
        elif line.startswith(("ATOM", "HETATM")):
            _add(frame, line, path)
        elif line.startswith("END") and len(frame) > 1:
            yield frame
            frame = frame[:1]


def _add(frame: list[str], line: str, path: Path) -> None:
    if len(frame) > MAX_BOX_ATOMS + xyz.SURPLUS:
        raise InputError(f"{path}: a frame has more atoms than the limit of {MAX_BOX_ATOMS:,}")
    frame.append(line)


def _parse(frame: list[str], kind: str, options: ReadOptions, place: str) -> Sample:
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind == ".cif":
                atoms = _through_ase(io.BytesIO("".join(frame).encode()), "cif")
            else:
                atoms = _pdb(frame) if kind == ".pdb" else _lammps(frame, options.species)
    except InputError as error:
        return Sample(place=place).failed(error)
    except KeyError as error:
        return Sample(place=place).failed(f"unknown element {error}")
    except Exception as error:  # ASE has no error of its own
        return Sample(place=place).failed(f"the frame is cut short or malformed ({error!r})")
    atoms.info, atoms.calc = {}, None
    atoms.set_initial_charges(None)
    return replace(xyz.from_ase(atoms, options), place=place)


def _through_ase(file: io.IOBase, name: str) -> Any:
    import ase.io

    return ase.io.read(file, 0, name)


def _pdb(frame: list[str]) -> Any:
    """Left alone, ASE would take the alpha carbon, CA, for calcium."""
    cell, *rows = frame
    aligned = any(row[12] == " " for row in rows)
    symbols = [labels.of_pdb(row[12:16], row[17:21], row[76:78], aligned) for row in rows]
    text = "".join([cell, *(f"{row[:54].rstrip():77}X\n" for row in rows)])
    return labels.assign(_through_ase(io.StringIO(text), "proteindatabank"), symbols)


def _lammps(frame: list[str], species: Sequence[str]) -> Any:
    """ASE gets the types as numbers, which it takes for atomic numbers until they are named."""
    items = {line.split()[1]: n for n, line in enumerate(frame[:20]) if line.startswith("ITEM:")}
    if not {"NUMBER", "ATOMS"} <= set(items):
        raise InputError("the frame is cut short")
    head, rows = (
        frame[: items["ATOMS"]],
        [row for row in frame[items["ATOMS"] + 1 :] if row.strip()],
    )
    if len(rows) != int(frame[items["NUMBER"] + 1]):
        raise InputError("the frame is cut short")
    columns = frame[items["ATOMS"]].split()[2:]
    naming = [name for name in ("element", "mass", "typelabel", "type") if name in columns]
    at, types = columns.index(naming[0]), dict[str, int]()
    if naming != ["type"] or not rows[0].split()[at].isdigit():
        kept = [n for n, name in enumerate(columns) if name not in naming]
        for n, cells in enumerate(map(str.split, rows)):
            number = types.setdefault(cells[at], len(types) + 1)
            rows[n] = f"{number} {' '.join([cells[k] for k in kept])}\n"
        columns = ["type", *(columns[k] for k in kept)]
    text = "".join([*head, f"ITEM: ATOMS {' '.join(columns)}\n", *rows])
    atoms = _through_ase(io.StringIO(text), "lammps-dump-text")
    if naming[0] == "mass":
        symbols = [labels.of_mass(float(mass)) for mass in types]
    elif types:
        given = dict(pair.split("=", 1) for pair in species if "=" in pair)
        symbols = [
            labels.of_type(given.get(label, label), naming[0] == "element") for label in types
        ]
    else:
        symbols = _numbered_types(np.bincount(atoms.numbers)[1:], species)
    return labels.assign(atoms, symbols, atoms.numbers - 1)


def _numbered_types(counts: np.ndarray, species: Sequence[str]) -> list[str]:
    if not species and len(counts) == 2 and counts.max() == 2 * counts.min():
        return ["O", "H"] if counts[0] < counts[1] else ["H", "O"]
    if len(species) < len(counts):
        raise InputError(f"name the element of each of its {len(counts)} atom types with --species")
    return [labels.of_xyz(name) for name in species]
