"""Counts of substructures, from the bond graph alone."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from specml.data.sample import Features, Sample
from specml.recipes import REPRESENTATIONS
from specml.representations.base import Representation

if TYPE_CHECKING:
    from rdkit import Chem


@REPRESENTATIONS.register("fingerprint")
class Fingerprint(Representation):
    """`fingerprint` [4 × bits]: Morgan counts of the molecule and of its chromophores, and the
    chromophores' paths in twice as many bits. Each part holds square roots, at unit length.
    """

    vector, graph_only = "fingerprint", True

    def __init__(
        self, bits: PositiveInt = 1024, radius: PositiveInt = 2, path: PositiveInt = 7
    ) -> None:
        self.bits, self.radius, self.path = bits, radius, path
        self.atoms_per_batch = 10_000

    def __call__(self, sample: Sample) -> Features:
        from rdkit.Chem import rdFingerprintGenerator as generators

        from specml.data.chemistry import bond_orders_of
        from specml.data.smiles import all_atoms

        molecule = bond_orders_of(sample)
        absorbing = chromophores(molecule)
        morgan = generators.GetMorganGenerator(self.radius, fpSize=self.bits)
        paths = generators.GetRDKitFPGenerator(
            1, self.path, branchedPaths=False, fpSize=2 * self.bits, numBitsPerFeature=1
        )
        counts = [
            generator.GetCountFingerprintAsNumPy(part)
            for generator, part in [(morgan, molecule), (morgan, absorbing), (paths, absorbing)]
        ]
        return {
            "numbers": all_atoms(molecule).astype(np.uint8),
            "fingerprint": np.concatenate(
                [np.sqrt(c / max(c.sum(), 1)) for c in counts], dtype="f4"
            ),
        }


def chromophores(molecule: "Chem.Mol") -> "Chem.Mol":
    """The conjugated and multiple bonds with the heteroatoms on them: all that absorbs near UV."""
    from rdkit import Chem

    kept = {
        atom.GetIdx()
        for bond in molecule.GetBonds()
        if bond.GetIsConjugated() or bond.GetBondTypeAsDouble() > 1
        for atom in (bond.GetBeginAtom(), bond.GetEndAtom())
    }
    neighbours = [atom for index in kept for atom in molecule.GetAtomWithIdx(index).GetNeighbors()]
    kept |= {atom.GetIdx() for atom in neighbours if atom.GetAtomicNum() != 6}
    part = Chem.RWMol(molecule)
    for index in reversed(range(molecule.GetNumAtoms())):
        if index in kept:  # without hydrogens, so that N–H and N–alkyl look alike
            part.GetAtomWithIdx(index).SetNumExplicitHs(0)
            part.GetAtomWithIdx(index).SetNoImplicit(True)
        else:
            part.RemoveAtom(index)
    part.UpdatePropertyCache(strict=False)
    Chem.FastFindRings(part)
    return part
