"""SMILES to 3D: seeded, time-limited, and the same however the molecule was typed."""

from itertools import pairwise

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import rdCIPLabeler, rdDistGeom, rdForceFieldHelpers

from specml.data.perception import check_geometry
from specml.data.smiles import atom_table, standard_molecule
from specml.errors import InputError

SEED = 7
CONFORMERS = 8  # tried for a molecule that has a bond to turn or a ring to pucker
TIMEOUT = 10  # seconds for each of the two attempts
FRAGMENT_GAP = 8.0  # Å between the parts of a salt or mixture
_PIVOT = "[!D1;!$(*#*);!$([CX4]([D1])([D1])[D1])]"  # neither an end, a triple bond nor a methyl
_FLEXIBLE = Chem.MolFromSmarts(f"{_PIVOT}-{_PIVOT}")


def embed(
    smiles: str, conformers: int = CONFORMERS, force_field: str = "mmff"
) -> tuple[np.ndarray, np.ndarray]:
    """Atomic numbers [atoms] and positions in Å [atoms, 3] of the lowest of several conformers."""
    with rdBase.BlockLogs():
        molecule = _with_e_double_bonds(standard_molecule(smiles))
        canonical = Chem.MolFromSmiles(Chem.MolToSmiles(molecule))
        parts = Chem.GetMolFrags(Chem.AddHs(canonical), asMols=True)
        positions = [_lowest_conformer(part, conformers, force_field) for part in parts]
    for previous, part in pairwise(positions):
        part[:, 0] += previous[:, 0].max() - part[:, 0].min() + FRAGMENT_GAP
    numbers = [atom.GetAtomicNum() for part in parts for atom in part.GetAtoms()]
    return np.array(numbers), np.concatenate(positions)


def _with_e_double_bonds(molecule: Chem.Mol) -> Chem.Mol:
    """A copy whose unmarked acyclic double bonds are E by the CIP rules."""
    molecule = Chem.Mol(molecule)
    unmarked = [
        molecule.GetBondWithIdx(site.centeredOn)
        for site in Chem.FindPotentialStereo(molecule)
        if site.type == Chem.StereoType.Bond_Double
        and site.specified != Chem.StereoSpecified.Specified
    ]
    unmarked = [bond for bond in unmarked if not bond.IsInRing() and all(_substituents(bond))]
    if not unmarked:
        return molecule
    for bond in unmarked:
        bond.SetStereoAtoms(*(atoms[0] for atoms in _substituents(bond)))
        bond.SetStereo(Chem.BondStereo.STEREOTRANS)
    labelled = Chem.Mol(molecule)
    rdCIPLabeler.AssignCIPLabels(labelled, bondsToLabel=[bond.GetIdx() for bond in unmarked])
    for bond in unmarked:
        if labelled.GetBondWithIdx(bond.GetIdx()).GetPropsAsDict(True, True).get("_CIPCode") == "Z":
            bond.SetStereo(Chem.BondStereo.STEREOCIS)
    Chem.SetDoubleBondNeighborDirections(molecule)
    return molecule


def _substituents(bond: Chem.Bond) -> list[list[int]]:
    ends = (bond.GetBeginAtom(), bond.GetEndAtom())
    on_bond = {end.GetIdx() for end in ends}
    return [[a.GetIdx() for a in end.GetNeighbors() if a.GetIdx() not in on_bond] for end in ends]


def _lowest_conformer(molecule: Chem.Mol, count: int, force_field: str) -> np.ndarray:
    count = count if molecule.HasSubstructMatch(_FLEXIBLE) else 1
    settings = rdDistGeom.ETKDGv3()
    settings.randomSeed, settings.timeout, settings.maxIterations = SEED, TIMEOUT, 30
    for strained in (False, True):  # cages and large rings need the looser second attempt
        settings.useRandomCoords, settings.useExpTorsionAnglePrefs = strained, not strained
        rdDistGeom.EmbedMultipleConfs(molecule, 1 if strained else count, settings)
        if molecule.GetNumConformers():
            break
    else:
        raise InputError("RDKit found no 3D structure in time: give a geometry (XYZ or SDF)")
    # MMFF94s keeps amide and aniline nitrogens flat, as they are on average.
    mmff = force_field == "mmff"
    results = mmff and rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(molecule, 1, 500, "MMFF94s")
    if not results or results[0][0] < 0 or not _is_possible(molecule):
        results = rdForceFieldHelpers.UFFOptimizeMoleculeConfs(molecule, 1, 500)
    lowest = np.argmin([round(energy, 3) for _, energy in results])
    return molecule.GetConformers()[int(lowest)].GetPositions()


def _is_possible(molecule: Chem.Mol) -> bool:
    """MMFF mistypes a few molecules without saying so: it gives CO2 bonds of 1.40 Å."""
    try:
        check_geometry(atom_table(molecule)[0], molecule.GetConformers()[0].GetPositions())
    except InputError:
        return False
    return True
