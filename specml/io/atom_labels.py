"""From the names that programs give atoms to symbols: an element, D, T, or X for a dummy site."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from specml.data.elements import SYMBOLS
from specml.errors import InputError

if TYPE_CHECKING:
    from ase import Atoms

_HEAVY_HYDROGEN = {"D": 2.014102, "T": 3.016049}  # amu
_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS)} | {"D": 1, "T": 1}
# The charge sites of water models, lone pairs, Drude particles and ghost atoms.
_DUMMY = re.compile(r"(?i)(M|MW|EPW?|LP[A-Z]?|LW?|XX?|DUM?|BQ|DOH)\d*")
_WATER_ATOM = re.compile(r"(?i)([OH])W\d*|(O)H2")
_WATER_RESIDUE = re.compile(r"(?i)TIP.?|T[P45]\w+|SOL|WAT|HOH|H2O|OPC.?|SWM.|SPC.?|ICE")
_IONS = {"SOD": "Na", "POT": "K", "CLA": "Cl", "CAL": "Ca", "LIT": "Li", "CES": "Cs"}  # CHARMM's
# Elements that are also force fields' names for kinds of carbon, hydrogen, nitrogen and so on.
_AMBIGUOUS = re.compile(r"C[ADEFMNORS]|H[EFGOS]|N[ABDEHOP]|O[GS]|P[ABDO]|S[BCGM]")


def _letters(label: str) -> str:
    return re.sub(r"^\d*([A-Za-z]*).*", r"\1", label.strip())


@lru_cache(1024)
def of_xyz(label: str) -> str:
    """A symbol in any case, an atomic number, or a label such as C12 or OW. Others come back."""
    if label.isdigit():
        return SYMBOLS[int(label)] if int(label) < len(SYMBOLS) else label
    if _DUMMY.fullmatch(label) or label == "OM":
        return "X"
    if water := _WATER_ATOM.fullmatch(label):
        return (water[1] or water[2]).upper()
    symbol = label.rstrip("0123456789")
    return label if symbol != label and _AMBIGUOUS.fullmatch(symbol) else symbol.capitalize()


def of_type(label: str, is_element: bool) -> str:
    """A force field's atom type, or with `is_element` what is meant to be a symbol."""
    letters = _letters(label)
    if _AMBIGUOUS.fullmatch(letters.upper()) and not (letters.istitle() or is_element):
        raise InputError(
            f"the atom type {label} could be {letters[0].upper()} or {letters.capitalize()}: "
            f"say which, as in --species {label}={letters.capitalize()}"
        )
    symbol = _IONS.get(letters.upper()) or of_xyz(letters)
    return symbol if symbol in _NUMBERS or is_element else letters[:1].upper()


@lru_cache(4096)
def of_pdb(name: str, residue: str, element: str, aligned: bool) -> str:
    """In a file whose names are `aligned` as the format asks, only a two-letter element's starts
    in the first column, unless it fills all four.
    """
    letters, element = _letters(name).upper(), element.strip().capitalize()
    in_water = _WATER_RESIDUE.fullmatch(residue.strip())
    if _DUMMY.fullmatch(name.strip()) or (in_water and letters == "OM"):
        return "X"
    if element in _NUMBERS:
        return element
    alone = letters == _letters(residue).upper()  # an ion is its own residue
    if alone and letters in _IONS:
        return _IONS[letters]
    first_column = aligned and name[0].isalpha() and name[3] == " "
    symbol = letters[:2].capitalize()
    likely = alone or first_column or symbol in name or not _AMBIGUOUS.fullmatch(letters[:2])
    return symbol if likely and symbol in _NUMBERS else letters[:1]


def of_mass(mass: float) -> str:
    from ase.data import atomic_masses

    if mass < 4:  # hydrogen may carry some of its neighbour's mass, for a longer time step
        return "H" if mass > 0.9 else "X"
    return SYMBOLS[2 + np.abs(atomic_masses[2:] - mass).argmin()]


def assign(atoms: "Atoms", symbols: Sequence[str], types: np.ndarray | None = None) -> "Atoms":
    """Give each atom its symbol, or that of its type. An unknown symbol is a KeyError."""
    each = slice(None) if types is None else types
    atoms.numbers = np.array([_NUMBERS[symbol] for symbol in symbols])[each]
    if not _HEAVY_HYDROGEN.keys().isdisjoint(symbols):
        heavy = np.array([_HEAVY_HYDROGEN.get(symbol, 0) for symbol in symbols])[each]
        atoms.set_masses(np.where(heavy, heavy, atoms.get_masses()))
    return atoms


def isotopes(numbers: np.ndarray, masses: np.ndarray | None) -> np.ndarray | None:
    """Mass numbers, with 0 where a mass is the element's average or its commonest isotope's."""
    if masses is None or len(masses) != len(numbers):
        return None
    from ase.data import atomic_masses, atomic_masses_common

    usual = np.array([atomic_masses[numbers], atomic_masses_common[numbers]])
    marked = (np.abs(masses - usual) > 0.2).all(0) & (np.abs(masses - masses.round()) < 0.15)
    return np.where(marked, masses.round(), 0).astype(int) if marked.any() else None
