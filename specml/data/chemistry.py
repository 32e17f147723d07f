"""What a structure is, and whether it makes sense."""

import hashlib
from dataclasses import replace

import numpy as np
from rdkit import Chem, rdBase

from specml.data.elements import SYMBOLS
from specml.data.environments import describe
from specml.data.perception import check_geometry, perceive
from specml.data.sample import MAX_BOX_ATOMS, Facts, Sample, bracketed
from specml.data.smiles import (
    all_atoms,
    atom_table,
    bare_graph,
    bond_table,
    rings_of,
    standard_molecule,
)
from specml.errors import InputError

MAX_ATOMS = 1000


def standardise(sample: Sample, keys: bool = True, clusters: bool = True) -> Sample:
    """The identified parent of a salt or solvate, with a note of what was stripped, or its error.

    With `clusters`, coordinates stay whole if they are of neutral molecules or have been computed.
    """
    sample = identify(sample, keys)
    if sample.error or not sample.may_be_salt:
        return sample
    from specml.data.salts import parent_of

    placed = clusters and sample.positions is not None
    if placed and (sample.density or sample.sticks):
        return sample
    try:
        with rdBase.BlockLogs():
            smiles, note, is_salt = parent_of(sample.smiles)
    except InputError as error:
        return sample if placed else sample.failed(error)
    if not note or (placed and not is_salt):
        return sample
    parent = replace(sample.as_typed(), smiles=smiles, charge=0, facts=None)
    return identify(replace(parent, notes=(*sample.notes, note)), keys)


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


def molecule_of(sample: Sample) -> Chem.Mol:
    """The bond graph. Coordinates that no closed shell fits give one with single bonds."""
    return standard_molecule(sample.smiles or sample.known.connectivity)


def bond_orders_of(sample: Sample) -> Chem.Mol:
    """The molecule, for those who need its bond orders."""
    if not sample.smiles:
        raise InputError("no bond orders fit its coordinates: give a SMILES")
    return standard_molecule(sample.smiles)


def _identify(sample: Sample, keys: bool) -> Sample:
    if sample.numbers is not None and sample.positions is not None:
        _check_atoms(sample.numbers)
        check_geometry(sample.numbers, sample.positions)
    if sample.smiles or sample.numbers is None:
        molecule = standard_molecule(sample.smiles)
        charge, unpaired = atom_table(molecule)[2:].sum(1).tolist()
        if sample.charge not in (0, charge):
            raise InputError(f"the charge is given as {sample.charge}, but the SMILES has {charge}")
        numbers, smiles, radical = all_atoms(molecule), sample.smiles, unpaired > 0
    else:
        molecule, smiles = perceive(*sample.geometry, sample.charge, sample.isotopes)
        numbers, charge, radical, keys = sample.numbers, sample.charge, not smiles, True
    _check_atoms(numbers)
    if sample.numbers is not None and sorted(numbers) != sorted(sample.numbers):
        raise InputError("the SMILES and the coordinates hold different atoms")
    skeleton = _skeleton(molecule, hydrogens=bool(sample.smiles)) if keys else ""
    environments, conjugation = environments_of(smiles or bracketed(skeleton))
    facts = Facts(
        skeleton=skeleton,
        scaffold=_scaffold(molecule) if keys else "",
        elements=sorted(set(numbers.tolist())),
        atoms=len(numbers),
        heavy_atoms=int((numbers > 1).sum()),
        fragments=len(Chem.GetMolFrags(molecule)) if "." in smiles or not smiles else 1,
        radical=radical,
        environments=environments,
        conjugation=conjugation,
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


def _skeleton(molecule: Chem.Mol, hydrogens: bool) -> str:
    return Chem.MolToSmiles(bare_graph(molecule, hydrogens))


def _scaffold(molecule: Chem.Mol) -> str:
    core = Chem.RemoveAllHs(Chem.MurckoDecompose(molecule), sanitize=False)
    core.UpdatePropertyCache(strict=False)
    return _skeleton(core, hydrogens=False)


def environments_of(smiles: str) -> tuple[str, int]:
    """As `describe` gives them. The skeleton of a cluster such as a carborane has none."""
    try:
        molecule = standard_molecule(smiles)
    except InputError:
        return "", 0
    numbers, hydrogens = atom_table(molecule)[:2].tolist()
    rings = set(map(len, rings_of(molecule)))
    return describe(numbers, hydrogens, bond_table(molecule).tolist(), rings)
