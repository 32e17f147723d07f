"""The bond graph, in terms that do not depend on which resonance form was typed."""

from typing import Any

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.recipes import REPRESENTATIONS
from specml.representations import huckel, sheet
from specml.representations.base import Representation, Rows
from specml.representations.ecfp import Ecfp
from specml.representations.solvent import WIDTH, solvent_vector, usual_solvent

RING_SIZES = 6  # three to seven atoms, and larger
_ONE_OF = np.eye(5)


@REPRESENTATIONS.register("bond-graph")
class BondGraph(Representation):
    """Atoms, their `pairs` [bonds, 2], `atom_features`, `bond_features`, and the `conditions` of
    the whole molecule. Bond orders are not used: an atom's neighbours already say what it is.

    With `hydrogens` those are atoms too. `huckel` adds the π system's charges, bond orders and
    frontier densities. `solvent` is the one assumed where none is given: by default, the commonest
    in the data. If the data has none, solvents have no effect.
    """

    atoms_per_batch, graph_only = 2000, True

    def __init__(
        self,
        hydrogens: bool = False,
        huckel: bool = False,
        sheet: bool = False,
        solvent: str | None = None,
        strip_salts: bool = True,
    ) -> None:
        self.hydrogens, self.huckel, self.sheet = hydrogens, huckel or sheet, sheet
        self.solvent, self.strip_salts = solvent, strip_salts

    @property
    def arrays(self) -> dict[str, Rows]:
        found: dict[str, Rows] = {"numbers": "atom", "atom_features": "atom"}
        found |= {"pairs": "atom indices", "bond_features": "item", "conditions": "molecule"}
        if self.sheet:
            found.update(dict.fromkeys(sheet.COUNTS, "molecule"))
            for name in (*sheet.ITEMS, "masses", "bond_orders", "polarisabilities"):
                found[name] = "item"
            found["saturated"] = "atom"
        return found

    @property
    def layout(self) -> dict[str, dict[str, int]]:
        atoms = {"conjugated": 1, "charge": 1, "hydrogens": 5, "degree": 5, "rings": RING_SIZES}
        bonds, conditions = {"conjugated": 1, "rings": RING_SIZES}, {"charge": 1}
        if self.huckel:
            atoms["huckel"], bonds["huckel"] = huckel.ATOM_FEATURES, huckel.BOND_FEATURES
            conditions |= dict.fromkeys(huckel.MOLECULE, 1)
        if self.solvent:
            conditions["solvent"] = WIDTH
        return {"atom_features": atoms, "bond_features": bonds, "conditions": conditions}

    def traits(self, features: Features) -> Features:
        heavy, pairs = features["numbers"] > 1, features["pairs"]
        rings = self.group(features, "bond_features", "rings").sum(1)
        fused = np.zeros(len(heavy), bool)
        fused[pairs[rings > 1]] = True
        for _ in range(2):  # from the shared bonds, round their rings
            fused[pairs[fused[pairs].any(1) & (rings > 0)]] = True
        shares = {
            "share of atoms in fused rings": fused,
            "share of conjugated atoms": self.group(features, "atom_features", "conjugated")[:, 0],
            "share of carbon atoms": features["numbers"] == 6,
        }
        count = max(1, heavy.sum())
        return {name: marks[heavy].sum(keepdims=True) / count for name, marks in shares.items()}

    def options_for(self, data: Dataset) -> dict[str, Any]:
        return {"solvent": self.solvent or usual_solvent(data)}

    def warnings(self, features: Features) -> list[str]:
        if self.sheet and self.group(features, "conditions", "unpaired")[0] > 1.5:
            return ["no Kekulé structure: computed intensities of such molecules are erratic"]
        return []

    def __call__(self, sample: Sample) -> Features:
        from rdkit import Chem

        from specml.data.chemistry import molecule_of
        from specml.data.smiles import in_canonical_order, isotope_masses, rings_of

        molecule = molecule_of(sample)
        if self.sheet:  # where it cannot lie flat, the atoms' order breaks the ties
            molecule = in_canonical_order(molecule)
        labelled, molecule = molecule, Chem.AddHs(molecule) if self.hydrogens else molecule
        frame = huckel.Frame.of(molecule)
        numbers, hydrogens, charges, pairs, degrees, _, within = frame
        if not sample.smiles:  # coordinates leave their charge to the π system
            charges = charges.copy()
            charges[within.argmax()] += sample.charge - charges.sum()

        rings = rings_of(molecule)
        member = np.zeros((len(numbers), len(rings)))
        for column, ring in enumerate(rings):
            member[ring, column] = 1
        sizes = np.eye(RING_SIZES)[[min(len(ring), 8) - 3 for ring in rings]]

        i, j = pairs.T
        # A charge inside the π system belongs to no one atom.
        atoms = [within, charges * ~within, _ONE_OF[hydrogens.clip(max=4)]]
        atoms += [_ONE_OF[degrees.clip(max=4)], member @ sizes]
        bonds = [within[i] & within[j], (member[i] * member[j]) @ sizes]
        conditions = [np.array([charges.sum()])]
        if self.huckel:
            system = huckel.solve(frame._replace(charges=charges))
            atoms.append(4 * system.atoms)
            bonds.append(4 * system.bonds - np.eye(huckel.BOND_FEATURES)[0] * 2)
            conditions.append(system.molecule)
        if self.solvent:
            conditions.append(solvent_vector(sample.solvent or self.solvent))
        features: Features = {
            "numbers": numbers.astype(np.uint8),
            "pairs": pairs.astype(np.int16),
            "atom_features": np.column_stack(atoms).astype(np.float32),
            "bond_features": np.column_stack(bonds).astype(np.float32),
            "conditions": np.concatenate(conditions, dtype=np.float32),
        }
        if self.sheet:
            flat = (degrees[pairs] <= 3).all(1)
            features |= sheet.units(numbers, pairs[flat], member)
            features |= {
                "masses": sheet.masses(numbers, features["carriers"], isotope_masses(labelled)),
                "saturated": ~within,
                "bond_orders": system.bonds[flat, 0].astype(np.float32),
                "polarisabilities": system.polarisabilities(pairs[flat]).ravel(),
            }
        return features


@REPRESENTATIONS.register("bond-graph+ecfp")
class GraphAndCounts(BondGraph):
    """With the `vector` of `ecfp`, for a regressor that builds on a pretrained network."""

    @property
    def arrays(self) -> dict[str, Rows]:
        return super().arrays | {"vector": "molecule"}

    def __call__(self, sample: Sample) -> Features:
        return super().__call__(sample) | {"vector": Ecfp()(sample)["vector"]}
