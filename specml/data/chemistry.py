"""What a structure is, and whether it makes sense."""

import math
import re
from dataclasses import replace

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdDetermineBonds

from specml.data.elements import SYMBOLS
from specml.data.sample import Facts, Sample
from specml.errors import InputError
from specml.spectra.units import ANGSTROM_PER_BOHR

MAX_ATOMS = 1000
MAX_SMILES = 10_000  # characters
FARTHEST = 100_000  # Å from the origin
OVERLAP = 0.55  # Å: the shortest real bond, in H2, is 0.74
_RADII = np.array([Chem.GetPeriodicTable().GetRcovalent(z) for z in range(len(SYMBOLS))])


def identify(sample: Sample) -> Sample:
    """The sample with its facts, charge and SMILES filled in, or with its error."""
    if sample.error or sample.facts:
        return sample
    try:
        with rdBase.BlockLogs():
            return _identify(sample)
    except InputError as error:
        return sample.failed(error)


def parse_smiles(smiles: str) -> Chem.Mol:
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
    for atom in molecule.GetAtoms():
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
    return "it does not parse (names are not looked up)"


def _identify(sample: Sample) -> Sample:
    if sample.cell is not None:
        raise InputError("periodic structures are not supported")
    if sample.numbers is not None and sample.positions is not None:
        _check_geometry(sample.numbers, sample.positions)
    if sample.smiles or sample.numbers is None:
        molecule = Chem.AddHs(parse_smiles(sample.smiles))
        radical = any(atom.GetNumRadicalElectrons() for atom in molecule.GetAtoms())
        charge = Chem.GetFormalCharge(molecule)
        if sample.charge not in (0, charge):
            raise InputError(f"the charge is given as {sample.charge}, but the SMILES has {charge}")
        sample = replace(sample, charge=charge)
    else:
        molecule, smiles = _perceive(*sample.geometry, sample.charge)
        radical, sample = not smiles, replace(sample, smiles=smiles)
    numbers = [atom.GetAtomicNum() for atom in molecule.GetAtoms()]
    _check_atoms(np.array(numbers))
    if sample.numbers is not None and sorted(numbers) != sorted(sample.numbers):
        raise InputError("the SMILES and the coordinates hold different atoms")
    facts = Facts(
        skeleton=_skeleton(molecule),
        scaffold=_skeleton(Chem.MurckoDecompose(molecule), hydrogens=False),
        elements=sorted(set(numbers)),
        atoms=len(numbers),
        heavy_atoms=sum(number > 1 for number in numbers),
        fragments=len(Chem.GetMolFrags(molecule)),
        radical=radical,
    )
    return replace(sample, facts=facts)


def _check_atoms(numbers: np.ndarray) -> None:
    if not 0 < len(numbers) <= MAX_ATOMS:
        raise InputError(f"{len(numbers):,} atoms, but a molecule may have 1 to {MAX_ATOMS:,}")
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


def _perceive(numbers: np.ndarray, positions: np.ndarray, charge: int) -> tuple[Chem.Mol, str]:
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


def _skeleton(molecule: Chem.Mol, hydrogens: bool = True) -> str:
    """A canonical string for the elements and their bonds, whatever the orders and charges."""
    bare = Chem.RWMol()
    for atom in molecule.GetAtoms():
        plain = Chem.Atom(atom.GetAtomicNum())
        plain.SetNoImplicit(True)
        bare.AddAtom(plain)
    for bond in molecule.GetBonds():
        bare.AddBond(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), Chem.BondType.SINGLE)
    bare.UpdatePropertyCache(strict=False)
    return Chem.MolToSmiles(bare if hydrogens else Chem.RemoveAllHs(bare, sanitize=False))
