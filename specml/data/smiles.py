"""From a SMILES to one standard bond graph, however it was spelled."""

import json
import re
from functools import cache, lru_cache
from typing import Any

import numpy as np
from rdkit import Chem, rdBase

from specml.data.elements import SYMBOLS
from specml.errors import InputError

MAX_SMILES = 10_000  # characters
# RDKit's own list would turn the usual S=O into [S+][O-].
_SPELLINGS = """
ylide\t[#15,#16,#33,#34,#52,#53;+:1]-[O,N,C,S;-:2]>>[*+0:1]=[*+0:2]
sulfone\t[#16,#34;+2:1]-[O,N;-:2]>>[*+:1]=[*+0:2]
amide\t[O,S;-:1]-[C+0:2]=[N+;!$(N-[O-]):3]>>[*+0:1]=[*:2]-[*+0:3]
azide or diazo\t[N,C;-:1]-[N+:2]#[N+0:3]>>[*+0:1]=[N+:2]=[N-:3]
"""
_SEPARATED = Chem.MolFromSmarts("[$([+,+2;!#7]-[-]),$([N+]=C[O,S;-]),$([N+](#N)[-])]")
_LABELLED = re.compile(r"\[(\d|H])")  # an isotope, or a hydrogen that may have stayed an atom


@lru_cache(4)
def parse_smiles(smiles: str) -> Chem.Mol:
    """Copy the molecule before changing it: the next caller may get the same one."""
    if not smiles:
        raise InputError("the SMILES is missing")
    if len(smiles) > MAX_SMILES:
        raise InputError(f"the SMILES is longer than the limit of {MAX_SMILES:,} characters")
    settings = Chem.SmilesParserParams()
    settings.parseName = False  # or "C CO" would pass as methane
    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles, settings) if smiles.isascii() else None
        if molecule is None:
            unchecked = Chem.MolFromSmiles(smiles, sanitize=False)
            problems = Chem.DetectChemistryProblems(unchecked) if unchecked else []
            cause = problems[0].Message() if problems else _syntax_fault(smiles)
            raise InputError(f"invalid SMILES {smiles[:80]!r}: {cause}")
    for atom in molecule.GetAtoms() if ":" in smiles else ():
        atom.SetAtomMapNum(0)
    return molecule


def _syntax_fault(smiles: str) -> str:
    if smiles.count("(") != smiles.count(")") or smiles.count("[") != smiles.count("]"):
        return "a bracket is not closed"
    for symbol in re.findall(r"\[\d*([A-Z][a-z]?)", smiles):
        if symbol not in SYMBOLS:
            return f"unknown element {symbol}"
    digits = re.findall(r"%\d\d|\d", re.sub(r"\[.*?]", "", smiles))
    if any(digits.count(digit) % 2 for digit in digits):
        return "a ring is not closed"
    return "it does not parse"


@lru_cache(4)
def standard_molecule(smiles: str) -> Chem.Mol:
    """The molecule in its usual spelling, with its isotopes set aside for `isotope_masses`.

    Most SMILES need nothing, which their text shows at no cost.
    """
    molecule = parse_smiles(smiles)
    if "+" in smiles and "-" in smiles and molecule.HasSubstructMatch(_SEPARATED):
        with rdBase.BlockLogs():
            molecule = parse_smiles(Chem.MolToSmiles(_normaliser().normalize(molecule)))
    return _without_isotopes(molecule) if _LABELLED.search(smiles) else molecule


@cache
def _normaliser() -> Any:
    from rdkit.Chem.MolStandardize import rdMolStandardize

    return rdMolStandardize.NormalizerFromData(_SPELLINGS, rdMolStandardize.CleanupParameters())


def _without_isotopes(molecule: Chem.Mol) -> Chem.Mol:
    molecule = Chem.Mol(molecule)
    atoms = list(molecule.GetAtoms())
    masses = [atom.GetMass() if atom.GetIsotope() else 0.0 for atom in atoms]
    for atom, mass in zip(atoms, masses, strict=True):
        hydrogens = [masses[a.GetIdx()] for a in atom.GetNeighbors() if a.GetAtomicNum() == 1]
        atom.SetProp("_masses", json.dumps([mass, *sorted([*hydrogens, 0, 0, 0])[:-4:-1]]))
        atom.SetIsotope(0)
    settings = Chem.RemoveHsParameters()
    settings.removeDefiningBondStereo, settings.showWarnings = True, False
    return Chem.RemoveHs(molecule, settings)


def isotope_masses(molecule: Chem.Mol) -> np.ndarray:
    """The masses in amu of each atom and up to three of its hydrogens, [atoms, 4]. 0 is natural."""
    if not molecule.GetAtomWithIdx(0).HasProp("_masses"):
        return np.zeros((molecule.GetNumAtoms(), 4))
    return np.array([json.loads(atom.GetProp("_masses")) for atom in molecule.GetAtoms()])


@lru_cache(4)
def atom_table(molecule: Chem.Mol) -> np.ndarray:
    """Atomic numbers, attached hydrogens, formal charges and unpaired electrons, [4, atoms]."""
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
    rows = [
        (a.GetAtomicNum(), a.GetTotalNumHs(), a.GetFormalCharge(), a.GetNumRadicalElectrons())
        for a in atoms
    ]
    return np.array(rows, int).reshape(-1, 4).T


@lru_cache(4)
def bond_table(molecule: Chem.Mol) -> np.ndarray:
    """The atoms i < j of each bond, [bonds, 2]."""
    pairs = np.argwhere(Chem.GetAdjacencyMatrix(molecule))
    return pairs[pairs[:, 0] < pairs[:, 1]]


@lru_cache(4)
def rings_of(molecule: Chem.Mol) -> tuple[tuple[int, ...], ...]:
    return molecule.GetRingInfo().AtomRings()


def all_atoms(molecule: Chem.Mol) -> np.ndarray:
    """Atomic numbers, with the hydrogens that the molecule only implies."""
    numbers, hydrogens = atom_table(molecule)[:2]
    return np.append(numbers, np.ones(hydrogens.sum(), int))


def bare_graph(molecule: Chem.Mol, hydrogens: bool) -> Chem.Mol:
    """The elements and their bonds, without orders or charges. `hydrogens` adds implied ones."""
    numbers, counts = atom_table(molecule)[:2]
    carriers = np.repeat(np.arange(len(numbers)), counts).tolist() if hydrogens else []
    bare = Chem.RWMol()
    for number in numbers.tolist() + [1] * len(carriers):
        bare.AddAtom(_bare_atom(number))
    for i, j in [*bond_table(molecule).tolist(), *enumerate(carriers, len(numbers))]:
        bare.AddBond(i, j, Chem.BondType.SINGLE)
    bare.UpdatePropertyCache(strict=False)
    return bare


@cache
def _bare_atom(number: int) -> Chem.Atom:
    atom = Chem.Atom(number)
    atom.SetNoImplicit(True)
    return atom


def in_canonical_order(molecule: Chem.Mol) -> Chem.Mol:
    """Renumbered alike for every spelling and resonance form."""
    bare = bare_graph(molecule, hydrogens=False)
    labels = atom_table(molecule)[1] + 8 * isotope_masses(molecule).round() @ [10, 1, 1, 1]
    for index in np.flatnonzero(labels).tolist():
        bare.GetAtomWithIdx(index).SetIsotope(int(labels[index]))
    ranks = list(Chem.CanonicalRankAtoms(bare))
    return Chem.RenumberAtoms(molecule, np.argsort(ranks).tolist())
