"""Extended-connectivity counts that do not depend on which resonance form was typed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import PositiveInt

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.recipes import REPRESENTATIONS
from specml.representations.base import Representation
from specml.representations.solvent import WIDTH, solvent_vector, usual_solvent


@REPRESENTATIONS.register("ecfp")
class Ecfp(Representation):
    """`vector`: the square roots of Morgan counts, over elements, hydrogens and connectivity.

    `solvent` and `strip_salts` are as for the bond graph.
    """

    atoms_per_batch, graph_only = 10_000, True

    def __init__(
        self,
        bits: PositiveInt = 2048,
        radius: PositiveInt = 3,
        solvent: str | None = None,
        strip_salts: bool = True,
    ) -> None:
        self.bits, self.radius, self.solvent, self.strip_salts = bits, radius, solvent, strip_salts

    @property
    def layout(self) -> dict[str, dict[str, int]]:
        return {"vector": {"counts": self.bits, "solvent": WIDTH if self.solvent else 0}}

    def options_for(self, data: Dataset) -> dict[str, Any]:
        return {"solvent": self.solvent or usual_solvent(data)}

    def __call__(self, sample: Sample) -> Features:
        from specml.data.chemistry import molecule_of
        from specml.data.smiles import all_atoms

        molecule = molecule_of(sample)
        parts = [np.sqrt(self._counts(molecule))]
        if self.solvent:
            parts.append(solvent_vector(sample.solvent or self.solvent))
        vector = np.concatenate(parts, dtype=np.float32)
        return {"numbers": all_atoms(molecule).astype(np.uint8), "vector": vector}

    def by_atom(self, sample: Sample) -> np.ndarray:
        """The counts of the environments that are centred on each atom, [atoms, bits]."""
        from specml.data.chemistry import molecule_of

        molecule = molecule_of(sample)
        return np.array([self._counts(molecule, [i]) for i in range(molecule.GetNumAtoms())])

    def _counts(self, molecule: Any, centres: Sequence[int] = ()) -> np.ndarray:
        from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

        from specml.data.smiles import atom_table

        numbers, hydrogens = atom_table(molecule)[:2]
        morgan = GetMorganGenerator(
            self.radius, fpSize=self.bits, useBondTypes=False, includeRedundantEnvironments=True
        )
        kinds = (10 * numbers + hydrogens).tolist()
        return morgan.GetCountFingerprintAsNumPy(
            molecule, fromAtoms=list(centres), customAtomInvariants=kinds
        )
