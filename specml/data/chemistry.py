"""What a structure is, and whether it makes sense."""

import hashlib
import math
import re
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDetermineBonds

from specml.data.elements import SYMBOLS
from specml.data.sample import MAX_BOX_ATOMS, Facts, Sample
from specml.errors import InputError
from specml.spectra.units import ANGSTROM_PER_BOHR

MAX_ATOMS = 1000
MAX_SMILES = 10_000  # characters
FARTHEST = 100_000  # Å from the origin
OVERLAP = 0.55  # Å: the shortest real bond, in H2, is 0.74
_RADII = np.array([Chem.GetPeriodicTable().GetRcovalent(z) for z in range(len(SYMBOLS))])


def identify(sample: Sample, keys: bool = True) -> Sample:
    """The sample with its facts, charge and SMILES filled in, or with its error.

    Predictions need no skeleton or scaffold, and without `keys` a SMILES is spared them.
    """
    if sample.error or (sample.facts and (sample.facts.skeleton or not keys)):
        return sample
    try:
        with rdBase.BlockLogs():
            return _identify(sample, keys) if sample.cell is None else _identify_box(sample)
    except InputError as error:
        return sample.failed(error)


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


def molecule_of(sample: Sample) -> Chem.Mol:
    """The bond graph. Coordinates that no closed shell fits give one with single bonds."""
    return parse_smiles(sample.smiles or sample.known.connectivity)


def bond_orders_of(sample: Sample) -> Chem.Mol:
    """The molecule, for those who need its bond orders."""
    if not sample.smiles:
        raise InputError("no bond orders fit its coordinates: give a SMILES")
    return parse_smiles(sample.smiles)


@lru_cache(4)
def atom_table(molecule: Chem.Mol) -> np.ndarray:
    """Atomic numbers, attached hydrogens and formal charges and unpaired electrons, [4, atoms]."""
    atoms = map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms()))
    rows = [
        (a.GetAtomicNum(), a.GetTotalNumHs(), a.GetFormalCharge(), a.GetNumRadicalElectrons())
        for a in atoms
    ]
    return np.array(rows, int).reshape(-1, 4).T


def bond_table(molecule: Chem.Mol) -> np.ndarray:
    """The atoms i < j of each bond, [bonds, 2]."""
    pairs = np.argwhere(Chem.GetAdjacencyMatrix(molecule))
    return pairs[pairs[:, 0] < pairs[:, 1]]


def all_atoms(molecule: Chem.Mol) -> np.ndarray:
    """Atomic numbers, with the hydrogens that the molecule only implies."""
    numbers, hydrogens = atom_table(molecule)[:2]
    return np.append(numbers, np.ones(hydrogens.sum(), int))


def _syntax_fault(smiles: str) -> str:
    if smiles.count("(") != smiles.count(")") or smiles.count("[") != smiles.count("]"):
        return "a bracket is not closed"
    for symbol in re.findall(r"\[\d*([A-Z][a-z]?)", smiles):
        if symbol not in SYMBOLS:
            return f"unknown element {symbol}"
    digits = re.findall(r"%\d\d|\d", re.sub(r"\[.*?]", "", smiles))
    if any(digits.count(digit) % 2 for digit in digits):
        return "a ring is not closed"
    return "it does not parse (names are not looked up)"


def _identify(sample: Sample, keys: bool) -> Sample:
    if sample.numbers is not None and sample.positions is not None:
        _check_geometry(sample.numbers, sample.positions)
    if sample.smiles or sample.numbers is None:
        molecule = parse_smiles(sample.smiles)
        charge, unpaired = atom_table(molecule)[2:].sum(1).tolist()
        if sample.charge not in (0, charge):
            raise InputError(f"the charge is given as {sample.charge}, but the SMILES has {charge}")
        numbers, smiles, radical = all_atoms(molecule), sample.smiles, unpaired > 0
    else:
        molecule, smiles = perceive(*sample.geometry, sample.charge)
        numbers, charge, radical, keys = sample.numbers, sample.charge, not smiles, True
    _check_atoms(numbers)
    if sample.numbers is not None and sorted(numbers) != sorted(sample.numbers):
        raise InputError("the SMILES and the coordinates hold different atoms")
    facts = Facts(
        skeleton=_skeleton(molecule, implied=bool(sample.smiles)) if keys else "",
        scaffold=_scaffold(molecule) if keys else "",
        elements=sorted(set(numbers.tolist())),
        atoms=len(numbers),
        heavy_atoms=int((numbers > 1).sum()),
        fragments=len(Chem.GetMolFrags(molecule)) if "." in smiles or not smiles else 1,
        radical=radical,
    )
    return replace(sample, smiles=smiles, charge=charge, facts=facts)


def _identify_box(sample: Sample) -> Sample:
    """A periodic frame has no bond graph, and is the same as another only if nothing moved."""
    numbers, positions = sample.geometry
    _check_atoms(numbers, MAX_BOX_ATOMS)
    key = f"box {hashlib.sha256(positions.astype(np.float32).tobytes()).hexdigest()[:16]}"
    elements = np.flatnonzero(np.bincount(numbers)).tolist()
    facts = Facts(key, key, elements, len(numbers), int((numbers > 1).sum()), 1, False)
    return replace(sample, facts=facts)


def _check_atoms(numbers: np.ndarray, most: int = MAX_ATOMS) -> None:
    if not 0 < len(numbers) <= most:
        raise InputError(f"{len(numbers):,} atoms, but a structure may have 1 to {most:,}")
    if numbers.min() < 1 or numbers.max() >= len(SYMBOLS):
        raise InputError("unknown element: a dummy atom (X, * or R) stands in the structure")


def _check_geometry(numbers: np.ndarray, positions: np.ndarray) -> None:
    _check_atoms(numbers)
    if not (np.abs(positions) < FARTHEST).all():
        raise InputError(f"a coordinate is infinite, not a number, or beyond {FARTHEST:,} Å")
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    np.fill_diagonal(distances, np.inf)
    i, j = np.unravel_index(distances.argmin(), distances.shape)
    if distances[i, j] < OVERLAP:
        raise InputError(f"atoms {i + 1} and {j + 1} overlap: {distances[i, j]:.2f} Å apart")
    stretch = (distances / (_RADII[numbers, None] + _RADII[numbers])).min(1)
    if stretch.min() > 1.35 and np.median(stretch) * ANGSTROM_PER_BOHR < 1.25:
        raise InputError("no two atoms are bonded: the coordinates look like bohr, but must be Å")


def perceive(numbers: np.ndarray, positions: np.ndarray, charge: int) -> tuple[Chem.Mol, str]:
    """Bonds from distances, and the SMILES, which is empty if no closed shell fits them."""
    molecule, conformer = Chem.RWMol(), Chem.Conformer(len(numbers))
    for number in numbers:
        molecule.AddAtom(Chem.Atom(int(number)))
    conformer.SetPositions(positions.astype(float))
    molecule.AddConformer(conformer)
    rdDetermineBonds.DetermineConnectivity(molecule)
    # In a small cage, atoms come within bonding distance across the ring: drop the longest extras.
    pairs = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in molecule.GetBonds()]
    for i, j in sorted(pairs, key=lambda pair: -math.dist(*positions[list(pair)])):
        if any(numbers[k] <= 10 and molecule.GetAtomWithIdx(k).GetDegree() > 4 for k in (i, j)):
            molecule.RemoveBond(i, j)
    molecule.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(molecule)
    ordered = Chem.Mol(molecule)
    try:
        rdDetermineBonds.DetermineBondOrders(ordered, charge=charge, maxIterations=10_000)
        closed_shell = (numbers.sum() - charge) % 2 == 0 and not any(
            atom.GetNumRadicalElectrons() for atom in ordered.GetAtoms()
        )
        if closed_shell:
            return ordered, Chem.MolToSmiles(Chem.RemoveHs(ordered))
    except (ValueError, RuntimeError, IndexError):
        pass
    return molecule, ""


def _skeleton(molecule: Chem.Mol, implied: bool) -> str:
    """A canonical string for the elements and their bonds, whatever the orders and charges.

    With `implied`, the hydrogens that the molecule only implies are atoms too.
    """
    numbers, hydrogens = atom_table(molecule)[:2]
    carriers = np.repeat(np.arange(len(numbers)), hydrogens * implied).tolist()
    bare = Chem.RWMol()
    for number in numbers.tolist() + [1] * len(carriers):
        bare.AddAtom(_bare_atom(number))
    for i, j in [*bond_table(molecule).tolist(), *enumerate(carriers, len(numbers))]:
        bare.AddBond(i, j, Chem.BondType.SINGLE)
    bare.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(bare)


def _scaffold(molecule: Chem.Mol) -> str:
    core = Chem.RemoveAllHs(Chem.MurckoDecompose(molecule), sanitize=False)
    core.UpdatePropertyCache(strict=False)
    return _skeleton(core, implied=False)


@cache
def _bare_atom(number: int) -> Chem.Atom:
    atom = Chem.Atom(number)
    atom.SetNoImplicit(True)
    return atom
