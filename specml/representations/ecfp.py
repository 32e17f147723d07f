"""Extended-connectivity counts that do not depend on which resonance form was typed."""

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

    atoms_per_batch = 10_000

    def __init__(
        self,
        bits: PositiveInt = 2048,
        radius: PositiveInt = 3,
        solvent: str | None = None,
        strip_salts: bool = False,
    ) -> None:
        self.bits, self.radius, self.solvent, self.strip_salts = bits, radius, solvent, strip_salts

    @property
    def layout(self) -> dict[str, dict[str, int]]:
        return {"vector": {"counts": self.bits, "solvent": WIDTH if self.solvent else 0}}

    def options_for(self, data: Dataset) -> dict[str, Any]:
        return {"solvent": self.solvent or usual_solvent(data)}

    def __call__(self, sample: Sample) -> Features:
        from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

        from specml.data.chemistry import all_atoms, atom_table, molecule_of

        molecule = molecule_of(sample)
        numbers, hydrogens = atom_table(molecule)[:2]
        morgan = GetMorganGenerator(
            self.radius, fpSize=self.bits, useBondTypes=False, includeRedundantEnvironments=True
        )
        kinds = (10 * numbers + hydrogens).tolist()
        parts = [np.sqrt(morgan.GetCountFingerprintAsNumPy(molecule, customAtomInvariants=kinds))]
        if self.solvent:
            parts.append(solvent_vector(sample.solvent or self.solvent))
        vector = np.concatenate(parts, dtype=np.float32)
        return {"numbers": all_atoms(molecule).astype(np.uint8), "vector": vector}
