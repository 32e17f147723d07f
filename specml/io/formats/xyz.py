"""XYZ and extended XYZ files in Å, and ASE's Atoms."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from specml.data.elements import SYMBOLS
from specml.data.sample import MAX_BOX_ATOMS, Sample
from specml.errors import InputError
from specml.files import lines, uncompressed
from specml.io import atom_labels as labels
from specml.io.options import ReadOptions, annotate

if TYPE_CHECKING:
    from ase import Atoms

SUFFIXES = (".xyz", ".extxyz")
SURPLUS = 10_000  # lines past a frame's count, after which the rest of the file is not trusted
VACUUM = 20.0  # Å
_KEYWORDS = {"lattice": "Lattice=", "properties": "Properties=", "pbc": "pbc="}  # as ASE needs them
_KEYWORD = re.compile(rf"(?<!\S)({'|'.join(_KEYWORDS)}) *= *", re.IGNORECASE)
_SPELLINGS = str.maketrans(",−", ".-")
_ATOM = re.compile(r"\s*([A-Za-z]\w{0,3}|\d+)\s+[-+−.\d]")  # how an atom's line starts
_BARE_EXPONENT = re.compile(r"-(?<=\d-)(?=\d{3}(?!\S))")
_ID = re.compile(r'(?:^|\s)(id|name)=(?:"([^"]*)"|(\S+))', re.IGNORECASE)


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    frames = (
        replace(_parse(frame, options), place=f"{path}, line {n}") for n, frame in _frames(path)
    )
    return named_if_alone(frames, path)


def named_if_alone(frames: Iterator[Sample], path: Path) -> Iterator[Sample]:
    """The only structure of a file takes the file's stem as its id, unless it has one."""
    first = list(islice(frames, 2))
    if len(first) == 1:
        first = [replace(first[0], id=first[0].id or uncompressed(path).stem)]
    yield from first
    yield from frames


def from_ase(atoms: "Atoms", options: ReadOptions) -> Sample:
    values = (atoms.calc.results if atoms.calc else {}) | atoms.info
    values = {name: str(value) for name, value in values.items() if np.ndim(value) == 0}
    smiles = next((name for name in values if name.lower() == "smiles"), None)
    charge, dummies = round(atoms.get_initial_charges().sum()), int((atoms.numbers == 0).sum())
    atoms = atoms[atoms.numbers > 0] if dummies else atoms
    sample = Sample(
        smiles=values.pop(smiles, ""),
        numbers=atoms.numbers.copy(),
        positions=atoms.positions.copy(),
        isotopes=labels.isotopes(atoms.numbers, atoms.arrays.get("masses")),
        cell=_cell(atoms, options),
        charge=charge,
        notes=(f"left out {dummies:,} dummy sites",) if dummies else (),
    )
    return annotate(sample, values)


def _cell(atoms: "Atoms", options: ReadOptions) -> np.ndarray | None:
    """A direction that is not periodic gets enough vacuum that nothing reaches across it."""
    from ase.cell import Cell

    if not (atoms.pbc.any() and atoms.cell.any()):
        return None if options.cell is None else Cell.new(_parameters(options.cell)).array
    cell = Cell(atoms.cell.array * atoms.pbc[:, None]).complete().array
    cell[~atoms.pbc] *= np.linalg.norm(np.ptp(atoms.positions, axis=0)) + VACUUM
    return cell


def _parameters(numbers: Sequence[float]) -> np.ndarray:
    values = np.ravel(numbers)
    if len(values) not in (1, 3, 6, 9) or (len(values) < 9 and not (values > 0).all()):
        raise InputError("a cell is 1 or 3 lengths, 3 lengths and 3 angles, or 3 vectors")
    return values.reshape(3, 3) if len(values) == 9 else np.resize(values, max(3, len(values)))


def _frames(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each frame's first line number and text. ASE would seek, which is slow when compressed.

    A frame runs up to the next count, so a wrong count spoils no frame but its own.
    """
    start, frame, room = 0, list[str](), 0
    for number, line in enumerate(lines(path), 1):
        if line.strip().isdigit() and len(frame) != 1:
            if frame:
                yield start, frame
            start, frame, room = number, [line], int(line) + SURPLUS
            if int(line) > MAX_BOX_ATOMS:
                raise InputError(
                    f"{path}, line {number}: more atoms than the limit of {MAX_BOX_ATOMS:,}"
                )
        elif frame and (line.strip() or len(frame) == 1):
            frame.append(line)
            if len(frame) > room:
                raise InputError(
                    f"{path}, line {start}: the frame has far more atoms than it announces"
                )
        elif line.strip():
            raise InputError(f"{path}, line {number}: expected the number of atoms")
    if frame:
        yield start, frame


def _parse(frame: list[str], options: ReadOptions) -> Sample:
    from ase.io.extxyz import read_xyz

    count, comment, *atoms = [*frame, "\n"] if len(frame) == 1 else frame
    # ASE would read the id 007 as 7, and each word of a plain comment as a key.
    names = {key.lower(): quoted or bare for key, quoted, bare in _ID.findall(comment)}
    sample = Sample(names.get("id") or names.get("name", ""))
    # Text may follow the atoms, as QM9's frequencies, SMILES and InChI do.
    if not any(map(_ATOM.match, atoms[int(count) :])):
        del atoms[int(count) :]
    if len(atoms) != int(count):
        return sample.failed(f"the frame announces {int(count)} atoms but has {len(atoms)}")
    comment = _KEYWORD.sub(lambda match: _KEYWORDS[match[1].lower()], comment)
    if "Properties=" not in comment:
        comment = " ".join(re.findall(r'\w+=(?:"[^"]*"|[^\s"]+)', comment)) + "\n"
        atoms = [_plain(line) for line in atoms]
    symbols = []
    if "Properties=" not in comment or "Properties=species" in comment.replace('"', ""):
        typed = [line.split(None, 1)[0] for line in atoms]
        if not set(typed) <= set(SYMBOLS):
            symbols = [labels.of_xyz(label) for label in typed]
            atoms = [line.replace(old, "X", 1) for old, line in zip(typed, atoms, strict=True)]
    try:
        parsed = next(read_xyz(io.StringIO("".join([count, comment, *atoms])), 0))
        found = from_ase(labels.assign(parsed, symbols) if symbols else parsed, options)
    except KeyError as error:
        return sample.failed(f"unknown element {error}")
    except (ValueError, OSError, IndexError) as error:
        return sample.failed(f"an atom's line is not an element and three numbers ({error})")
    return replace(found, id=sample.id)


def _plain(line: str) -> str:
    """Numbers as Fortran, Mathematica or a decimal comma spell them, in the form that ASE reads."""
    first, *rest = line.split()
    return f"{first} {from_fortran(' '.join(rest[:3]).replace('*^', 'e').translate(_SPELLINGS))}\n"


def from_fortran(text: str) -> str:
    """Fortran writes an exponent with D, and leaves out the letter before one of three digits."""
    return _BARE_EXPONENT.sub("e-", text.replace("D", "e").replace("d", "e"))
