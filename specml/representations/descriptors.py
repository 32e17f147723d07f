"""Named numbers for a molecule: computed descriptors, quantum results and the user's columns."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.data.solvents import find_solvent
from specml.errors import InputError, require, unknown
from specml.recipes import REPRESENTATIONS
from specml.representations import huckel
from specml.representations.base import Representation
from specml.representations.solvent import usual_solvent
from specml.spectra.units import EV_PER_HARTREE

QUANTUM = ("HOMO", "LUMO", "S1", "S2")  # eV
HUCKEL = ("huckel_homo", "huckel_lumo", "huckel_gap", "huckel_wavelength", "conjugated_atoms")
SOLVENT = "dielectric_constant"


@REPRESENTATIONS.register("descriptors")
class Descriptors(Representation):
    """`vector`, whose entries are `names`. One that is undefined for a molecule is NaN.

    `columns` are the user's own. `quantum` adds orbital and excitation energies, and `solvent`, the
    one to assume where none is given, adds its dielectric constant. Left open, each follows the
    data.
    """

    atoms_per_batch, graph_only = 10_000, True

    def __init__(
        self,
        sets: tuple[Literal["rdkit", "mordred", "huckel"], ...] = ("rdkit", "mordred", "huckel"),
        columns: tuple[str, ...] = (),
        quantum: bool | None = None,
        solvent: str | None = None,
        strip_salts: bool = True,
    ) -> None:
        self.sets, self.columns, self.quantum = sets, columns, quantum
        self.solvent, self.strip_salts = solvent, strip_salts

    def seconds(self, sample: Sample) -> float:
        return 0.01 if self.only else 0.1

    def options_for(self, data: Dataset) -> dict[str, Any]:
        present = {name.lower(): name for sample in data.headers() for name in sample.columns}
        for name in self.columns:
            if name.lower() not in present:
                raise unknown("column", name, present.values())
        quantum = self.quantum
        if quantum is None:
            quantum = all(not np.isnan(_quantum(sample)).any() for sample in data)
        return {"quantum": quantum, "solvent": self.solvent or usual_solvent(data)}

    @property
    def names(self) -> list[str]:
        if self.only:
            return list(self.only)
        computed = [name for kind in self.sets for name in _SETS[kind](())[0]]
        quantum, solvent = QUANTUM if self.quantum else (), [SOLVENT] if self.solvent else ()
        return [*self.columns, *quantum, *solvent, *computed]

    def __call__(self, sample: Sample) -> Features:
        from rdkit import Chem, rdBase

        from specml.data.chemistry import bond_orders_of
        from specml.data.smiles import all_atoms

        # Some descriptors depend on the order of the atoms.
        molecule = Chem.MolFromSmiles(Chem.MolToSmiles(bond_orders_of(sample)))
        names, values = self.names, {name: sample.scalar(name) for name in self.columns}
        if self.quantum:
            values |= dict(zip(QUANTUM, _quantum(sample), strict=True))
        if blank := [name for name in names if math.isnan(values.get(name, 0))]:
            raise InputError(f"the model needs a value of {blank[0]}, and there is none")
        if self.solvent:
            values[SOLVENT] = (
                find_solvent(sample.solvent or self.solvent).dielectric_constant or np.nan
            )
        with rdBase.BlockLogs(), np.errstate(all="ignore"):
            for kind in self.sets:
                if not self.only or any(_kind(name) == kind for name in self.only):
                    own, compute = _SETS[kind](self.only)
                    values = dict(zip(own, compute(molecule), strict=True)) | values
        vector = np.array([values[name] for name in names], float)
        vector[~(np.abs(vector) < 1e30)] = np.nan
        return {
            "numbers": all_atoms(molecule).astype(np.uint8),
            "vector": vector.astype(np.float32),
        }


def _kind(name: str) -> str:
    return "mordred" if name.startswith("mordred_") else "huckel" if name in HUCKEL else "rdkit"


def _quantum(sample: Sample) -> list[float]:
    """From the columns homo and lumo in hartree, and the states or else columns S1 and S2 in eV."""
    states = [sample.scalar("S1"), sample.scalar("S2")]
    if sample.states and len(sample.states.positions) > 1:
        states = (np.sort(sample.states.positions)[:2] * EV_PER_HARTREE).tolist()
    homo = -sample.scalar("ionisation_threshold")
    return [homo, homo + sample.scalar("homo_lumo_gap"), *states]


Calculator = tuple[Sequence[str], Callable[[Any], Sequence[float]]]


@lru_cache(4)
def _rdkit(only: tuple[str, ...]) -> Calculator:
    from rdkit.Chem.Descriptors import descList

    chosen = {name: function for name, function in descList if not only or name in only}
    return list(chosen), lambda molecule: [function(molecule) for function in chosen.values()]


@lru_cache(4)
def _mordred(only: tuple[str, ...]) -> Calculator:
    mordred = require("mordred", "dyes")
    everything = mordred.Calculator(require("mordred.descriptors", "dyes"), ignore_3D=True)
    chosen = {
        f"mordred_{d}": d for d in everything.descriptors if not only or f"mordred_{d}" in only
    }
    calculator = mordred.Calculator(chosen.values())
    return list(chosen), lambda molecule: list(calculator(molecule).fill_missing())


def _huckel(only: tuple[str, ...]) -> Calculator:
    def compute(molecule: Any) -> list[float]:
        system = huckel.solve(huckel.Frame.of(molecule))
        homo, lumo = system.molecule[:2]
        return [homo, lumo, lumo - homo, 1 / (lumo - homo + 0.3), len(system.energies)]

    return HUCKEL, compute


_SETS: dict[str, Callable[[tuple[str, ...]], Calculator]] = {
    "rdkit": _rdkit,
    "mordred": _mordred,
    "huckel": _huckel,
}
