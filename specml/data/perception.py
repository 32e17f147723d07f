"""From coordinates to a molecule, and the refusal of coordinates that no molecule has."""

import math
from contextlib import suppress
from itertools import combinations

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDetermineBonds

from specml.data.elements import ALKALI, METALS, SYMBOLS, valence_electrons
from specml.errors import InputError
from specml.spectra.units import ANGSTROM_PER_BOHR

FARTHEST = 100_000  # Å from the origin
OVERLAP = 0.55  # Å: the shortest real bond, in H2, is 0.74
# A bond's least length, as a share of the covalent radii, if it may be triple, double or single.
SHORTEST = np.array([0.70, 0.76, 0.82])
STRETCH = 0.3  # Å past the covalent radii, which no bond to carbon or hydrogen reaches
CONTACT = 0.7  # Å past them, within which carbon meets only the neighbours of its neighbours
_RADII = np.array([Chem.GetPeriodicTable().GetRcovalent(z) for z in range(len(SYMBOLS))])
_IS_METAL = np.isin(np.arange(len(SYMBOLS)), list(METALS))
_MOST_BONDS = dict.fromkeys(range(4, 9), 4) | {9: 1} | dict.fromkeys(ALKALI, 0)
_VALENCE = np.bincount([1, 6, 7, 8], [1, 4, 3, 2], len(SYMBOLS))


def check_geometry(numbers: np.ndarray, positions: np.ndarray) -> None:
    if not (np.abs(positions) < FARTHEST).all():
        raise InputError(f"a coordinate is infinite, not a number, or beyond {FARTHEST:,} Å")
    distances = np.linalg.norm(positions[:, None] - positions, axis=-1)
    np.fill_diagonal(distances, np.inf)
    i, j = np.unravel_index(distances.argmin(), distances.shape)
    if distances[i, j] < OVERLAP:
        raise InputError(f"atoms {i + 1} and {j + 1} overlap: {distances[i, j]:.2f} Å apart")
    single = _RADII[numbers, None] + _RADII[numbers]
    stretch = (distances / single).min(1)
    if stretch.min() > 1.35 and np.median(stretch) * ANGSTROM_PER_BOHR < 1.25:
        raise InputError("no two atoms are bonded: the coordinates look like bohr, but must be Å")

    def refuse(pairs: np.ndarray, cause: str) -> None:
        if pairs.any():
            i, j = np.argwhere(pairs)[0]
            bond = f"{SYMBOLS[numbers[i]]}{i + 1}–{SYMBOLS[numbers[j]]}{j + 1}"
            raise InputError(f"the bond {bond} of {distances[i, j]:.2f} Å is {cause}")

    excess, carbon, hydrogen = distances - single, numbers == 6, numbers == 1
    bonded = excess < STRETCH
    covalent = ~(_IS_METAL[numbers, None] | _IS_METAL[numbers])
    degrees = (bonded & covalent).sum(1)
    room = np.where(_VALENCE[numbers], _VALENCE[numbers] - degrees, 2).astype(int)
    room = np.where(carbon, room.clip(0, 2), np.where(hydrogen, 1, 2))
    drawing = "is this a drawing? Give its SMILES, or a real geometry"
    short = distances < single * SHORTEST[2 - np.minimum.outer(room, room)]
    refuse(short & covalent, f"impossibly short: {drawing}")

    alone = (carbon | hydrogen) & ~bonded.any(1) & (len(numbers) > 1)
    long = alone[:, None] & (excess == excess.min(1, keepdims=True))
    for i, j in np.argwhere(carbon[:, None] & ~bonded & (excess < CONTACT)):
        long[i, j] |= not (bonded[i] & bonded[j]).any()
    refuse(long & covalent, f"impossibly long: {drawing}")

    if len(numbers) > 2 and not bonded[carbon][:, hydrogen].any():
        for i in np.flatnonzero(carbon & (bonded.sum(1) < 4)):
            if _lacks_hydrogen(positions[bonded[i]] - positions[i]):
                raise InputError(f"C{i + 1} has no hydrogens, nor has any carbon: add them")

    # Two atoms that both lack a neighbour share a π bond, or have one with another atom.
    unsaturated = (bonded.sum(1) < _VALENCE[numbers]) & ((excess + hydrogen).min(1) > -0.04)
    cause = f"too long for a double or aromatic one. Are hydrogens missing, or {drawing}"
    refuse(bonded & np.outer(unsaturated, unsaturated), cause)

    flat = (np.ptp(positions[~hydrogen], axis=0) < 1e-3) if carbon.any() else []
    for axis in np.flatnonzero(flat):
        in_plane = np.abs(positions[:, axis] - positions[carbon][0, axis]) < 1e-3
        for i in np.flatnonzero(carbon & (degrees == 4)):
            near = bonded[i] & in_plane
            if near.sum() > 2 or sum(_angles(positions[near] - positions[i])) > 119.9:
                refuse(
                    np.outer(np.arange(len(near)) == i, near), f"at a flat sp³ carbon: {drawing}"
                )


def _angles(bonds: np.ndarray) -> list[float]:
    """In degrees, between each two of an atom's bonds [bonds, 3]."""
    units = bonds / np.linalg.norm(bonds, axis=1, keepdims=True)
    return [math.degrees(math.acos(np.clip(a @ b, -1, 1))) for a, b in combinations(units, 2)]


def _lacks_hydrogen(bonds: np.ndarray) -> bool:
    """Whether a carbon with these few bonds is not triply bonded, straight or trigonal."""
    if len(bonds) < 2:
        return bool(np.linalg.norm(bonds) > 1.21)
    return sum(_angles(bonds)) < (150 if len(bonds) == 2 else 338)


def perceive(
    numbers: np.ndarray, positions: np.ndarray, charge: int, isotopes: np.ndarray | None = None
) -> tuple[Chem.Mol, str]:
    """Bonds from distances, and the SMILES, which is empty if no closed shell fits them."""
    molecule, conformer = Chem.RWMol(), Chem.Conformer(len(numbers))
    for index, number in enumerate(numbers.tolist()):
        molecule.AddAtom(Chem.Atom(number))
        if isotopes is not None:
            molecule.GetAtomWithIdx(index).SetIsotope(int(isotopes[index]))
    conformer.SetPositions(positions.astype(float))
    molecule.AddConformer(conformer)
    rdDetermineBonds.DetermineConnectivity(molecule)
    # In a small cage, atoms come within bonding distance across the ring: drop the longest extras.
    pairs = [(bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()) for bond in molecule.GetBonds()]
    for pair in sorted(pairs, key=lambda pair: -math.dist(*positions[list(pair)])):
        if any(
            molecule.GetAtomWithIdx(k).GetDegree() > _MOST_BONDS.get(numbers[k], 99) for k in pair
        ):
            molecule.RemoveBond(*pair)
    molecule.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(molecule)
    if (numbers.sum() - charge) % 2 == 0:
        for assign in (_assign_neutral, _assign_charged):
            with suppress(ValueError, RuntimeError, IndexError):
                if assign(ordered := Chem.Mol(molecule), charge):
                    return ordered, Chem.MolToSmiles(Chem.RemoveHs(ordered))
    return molecule, ""


def _assign_neutral(molecule: Chem.Mol, charge: int) -> bool:
    """RDKit's search is quick, but is reliable only where no atom has a charge."""
    if charge:
        return False
    rdDetermineBonds.DetermineBondOrders(molecule, maxIterations=1000)
    return not any(a.GetFormalCharge() or a.GetNumRadicalElectrons() for a in molecule.GetAtoms())


def _assign_charged(molecule: Chem.Mol, charge: int) -> bool:
    """The Lewis structure of this total charge with the fewest and likeliest formal charges.

    It is an integer program in each bond's extra order and each atom's choice of `_states`.
    """
    from scipy.optimize import milp

    atoms, bonds = list(molecule.GetAtoms()), list(molecule.GetBonds())
    states = [(a.GetIdx(), *state) for a in atoms for state in _states(a.GetAtomicNum())]
    owners, charges, valences, costs = map(np.array, zip(*states, strict=True))
    index = np.arange(len(atoms))[:, None]
    ends = np.array([(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in bonds], int).reshape(-1, 2)
    touches, owns = (ends[:, 0] == index) | (ends[:, 1] == index), owners == index
    rules = np.block(
        [[-1 * touches, owns * valences], [0 * touches, owns], [np.zeros(len(bonds)), charges]]
    )
    totals = np.concatenate([touches.sum(1), np.ones(len(atoms)), [charge]])
    lengths = Chem.Get3DDistanceMatrix(molecule)[ends[:, 0], ends[:, 1]]
    found = milp(
        np.append(0.01 * lengths, costs),  # among resonance forms, the shorter bonds are double
        integrality=1,
        bounds=(0, 2),
        constraints=(rules, totals, totals),
        options={"time_limit": 10},
    )
    if found.x is None:
        return False
    extra, chosen = np.split(found.x.round().astype(int), [len(bonds)])
    for bond, order in zip(bonds, extra.tolist(), strict=True):
        bond.SetBondType(Chem.BondType.values[1 + order])
    for atom, formal in zip(atoms, charges[chosen > 0].tolist(), strict=True):
        atom.SetFormalCharge(formal)
        atom.SetNoImplicit(True)
    Chem.SanitizeMol(molecule)
    Chem.AssignStereochemistryFrom3D(molecule)
    # A carbocation that only balances an anion stands for a diradical.
    return sum(a.GetAtomicNum() == 6 and a.GetFormalCharge() > 0 for a in atoms) <= max(charge, 0)


def _states(number: int) -> list[tuple[int, int, float]]:
    """Each formal charge and valence that an element may have, with its cost."""
    if number in METALS:
        return [(1, 0, 0)] if number in ALKALI else []
    own, states = int(valence_electrons(np.array(number))), []
    for charge in (0, 1, -1) if number > 1 else (0,):
        electrons = own - charge
        cost = abs(charge) * (4 if own == 4 else 2) + 0.2 * charge * (own - 5)
        usual = min(electrons, 8 - electrons)
        for valence in range(usual, (electrons if number > 10 else usual) + 1, 2):
            states.append((charge, valence, cost + 0.3 * (valence - usual)))
    return states
