"""The absorbing part of a salt or solvate."""

from dataclasses import replace

from rdkit import Chem

from specml.data.chemistry import parse_smiles
from specml.data.sample import Sample
from specml.errors import InputError


def without_counter_ions(sample: Sample) -> Sample:
    """Keep the fragment with the largest conjugated system, which is not always the largest."""
    try:
        parts = Chem.GetMolFrags(parse_smiles(sample.smiles), asMols=True)
    except InputError as error:
        return sample.failed(error)
    ranked = sorted((_conjugation(p), p.GetNumAtoms(), Chem.MolToSmiles(p)) for p in parts)
    *removed, kept = (smiles for _, _, smiles in ranked)
    if not removed:
        return sample
    note = f"counter-ions and other fragments stripped: {'.'.join(removed)}"
    return replace(sample.as_typed(), smiles=kept, charge=0, facts=None, notes=(note,))


def _conjugation(molecule: Chem.Mol) -> int:
    bonds = [bond.GetIdx() for bond in molecule.GetBonds() if bond.GetIsConjugated()]
    return max(map(len, Chem.GetMolFrags(Chem.PathToSubmol(molecule, bonds))), default=0)
