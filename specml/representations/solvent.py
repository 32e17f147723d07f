"""A solvent as a vector."""

from collections import Counter
from contextlib import suppress
from functools import lru_cache

import numpy as np

from specml.data.dataset import Dataset
from specml.data.solvents import SOLVENTS, find_solvent
from specml.errors import InputError

COMMON = 20  # solvents that also have a place of their own
WIDTH = COMMON + 13


def usual_solvent(data: Dataset) -> str | None:
    """The commonest solvent, if the data has several."""
    counts = Counter(sample.solvent for sample in data.headers() if sample.solvent)
    for text, _ in counts.most_common() if len(counts) > 1 else ():
        with suppress(InputError):
            return find_solvent(text).name
    return None


@lru_cache(1024)
def solvent_vector(text: str) -> np.ndarray:
    """Its polarity and polarisability where they are listed, and what its structure says."""
    from rdkit import Chem
    from rdkit.Chem import rdMolDescriptors as descriptors

    solvent = find_solvent(text)
    molecule = Chem.MolFromSmiles(solvent.smiles)
    atoms = list(molecule.GetAtoms())
    numbers = np.array([atom.GetAtomicNum() for atom in atoms])
    epsilon, index = solvent.dielectric_constant, solvent.refractive_index
    listed = [0.0] * 3
    if epsilon and index:
        listed = [1, 3 * (epsilon - 1) / (epsilon + 2) - 2, 10 * (index - 1.42)]
    log_p, refractivity = descriptors.CalcCrippenDescriptors(molecule)
    shares = [
        *(numbers == element for element in (7, 8, 9, 17)),
        [atom.GetIsAromatic() for atom in atoms],
        [atom.GetAtomicNum() in (7, 8) and atom.GetTotalNumHs() > 0 for atom in atoms],
    ]
    structure = [
        np.tanh(log_p / 2),
        np.log(len(atoms) / 5),
        refractivity / len(atoms) / 5,
        descriptors.CalcTPSA(molecule) / len(atoms) / 10,
    ]
    place = [solvent == common for common in SOLVENTS[:COMMON]]
    return np.concatenate([place, listed, structure, 2 * np.mean(shares, 1)], dtype="f4")
