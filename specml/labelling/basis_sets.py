"""Basis sets, with the core potentials that they were made for. PySCF adds none unless asked."""

import re
import warnings
from contextlib import suppress
from functools import cache
from typing import Any

from pyscf import gto
from scipy import linalg

from specml.data.elements import SYMBOLS, core_electrons
from specml.errors import InputError

# Families whose potential has another name. Any other basis set that has one is stored with it.
POTENTIALS = {
    r"(ccecp(?:he|reg|28|36)?).+": r"\1",
    r"bfd.+": "bfd",
    r"(aug)?ccp(wc)?v.zpp": "cc-pvdz-pp",
    r"def2mtzvpp?": "def2-svp",
    r"qavgvszps": "ecp-q-vszp",
}
# The share of the exact 1s energy that an all-electron basis must reach. STO-3G reaches 0.98, and
# valence-only sets stay under 0.8.
ALL_ELECTRON = 0.97


def check_basis(basis: str) -> None:
    """Refuse a name that is unknown, or that suits no molecule."""
    name = _plain(basis)
    if name in gto.basis.GTH_ALIAS or "GTH" in basis:
        raise InputError(
            f"{basis!r} needs the GTH pseudopotentials of periodic codes: "
            "for a valence-only basis set, use ccecp-cc-pvdz"
        )
    if name not in gto.basis.ALIAS:
        if not _shells(basis, "C"):
            raise InputError(f"PySCF knows no basis set {basis!r}")
    elif re.search(r"fit$|ri$|^(weigend|demon|ahlrichs|sap)", name):
        raise InputError(f"{basis!r} is made for density fitting, and not for orbitals")


@cache
def core_potential(basis: str, number: int) -> list[Any]:
    """An element's potential in PySCF's format, which is empty if all its electrons are computed.

    It is an error if the basis set cannot hold the electrons that are left to it.
    """
    check_basis(basis)
    symbol = SYMBOLS[number]
    if not (shells := _shells(basis, symbol)):
        raise InputError(f"the basis set {basis} has no functions for {symbol}")
    potential = []
    # PySCF has several ways to say that there is none.
    with suppress(RuntimeError, TypeError, OSError), warnings.catch_warnings(action="ignore"):
        potential = gto.basis.load_ecp(_potential_name(basis), symbol)
    if potential and potential[0] > core_electrons(number):
        raise InputError(f"the core potential of {basis} replaces valence electrons of {symbol}")
    if not potential and number > 2 and _share_of_1s_energy(shells, number) < ALL_ELECTRON:
        raise InputError(
            f"{basis} cannot describe the core of {symbol} without a potential or a relativistic "
            "Hamiltonian that is not available: use def2-svp, or another of its family"
        )
    return potential


def _plain(basis: str) -> str:
    """The name as PySCF looks it up, without a contraction scheme such as @2s1p."""
    return re.sub(r"[-_ ]|@.*", "", basis.lower())


def _potential_name(basis: str) -> str:
    for family, potential in POTENTIALS.items():
        if match := re.fullmatch(family, _plain(basis)):
            return match.expand(potential)
    return basis.partition("@")[0]


def _shells(basis: str, symbol: str) -> list[Any]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return gto.basis.load(basis, symbol)
    except (RuntimeError, KeyError, OSError, ValueError, AssertionError):
        return []


def _share_of_1s_energy(shells: list[Any], number: int) -> float:
    """The lowest energy of one electron at the bare nucleus, over the exact −Z²/2."""
    s_shells = [shell for shell in shells if shell[0] == 0]
    atom = gto.M(atom=SYMBOLS[number], basis=s_shells, spin=number % 2, verbose=0, parse_arg=False)
    hamiltonian = atom.intor("int1e_kin") + atom.intor("int1e_nuc")
    return linalg.eigvalsh(hamiltonian, atom.intor("int1e_ovlp"))[0] / (-(number**2) / 2)
