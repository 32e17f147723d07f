"""Hückel theory from connectivity alone, so that every resonance form gives the same answer."""

from typing import Any, NamedTuple

import numpy as np

# By element and number of neighbours: π electrons, the Coulomb term h, and a factor k on each bond.
# Van-Catledge, "A Pariser–Parr–Pople-based set of Hückel molecular orbital parameters".
_ATOMS = {
    (5, 3): (0, -0.45, 0.73),
    (6, 1): (1, 0.0, 1.0),
    (6, 2): (1, 0.0, 1.0),
    (6, 3): (1, 0.0, 1.0),
    (7, 1): (1, 0.51, 1.02),
    (7, 2): (1, 0.51, 1.02),
    (7, 3): (2, 1.37, 0.89),
    (8, 1): (1, 0.97, 1.06),
    (8, 2): (2, 2.09, 0.66),
    (9, 1): (2, 2.71, 0.52),
    (15, 2): (1, 0.19, 0.77),
    (15, 3): (2, 0.75, 0.76),
    (16, 1): (1, 0.46, 0.81),
    (16, 2): (2, 1.11, 0.69),
    (17, 1): (2, 1.48, 0.62),
    (34, 1): (1, 0.4, 0.7),  # the heavier ones follow their lighter relatives
    (34, 2): (2, 1.0, 0.6),
    (35, 1): (2, 1.3, 0.5),
    (52, 2): (2, 0.9, 0.5),
    (53, 1): (2, 1.1, 0.4),
}
_TABLE = np.zeros((119, 8, 3))
for _kind, _parameters in _ATOMS.items():
    _TABLE[_kind] = _parameters
WINDOWS = np.array([0.06, 0.3])  # in |β|: how deep the frontier densities reach
ATOM_FEATURES = BOND_FEATURES = 2 + 2 * len(WINDOWS)
MOLECULE = ("homo", "lumo", "root_gap", "pi_charge", "unpaired")
SMALLEST_GAP = 0.5  # |β|


def parameters(numbers: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Of each atom, [3, atoms]: its π electrons, h and k."""
    return _TABLE[numbers, np.minimum(neighbours, 7)].T


class PiSystem(NamedTuple):
    """For atoms and bonds, the density matrix weighted in turn by: the occupations, the unpaired
    electrons, and windows below the HOMO and above the LUMO. Those outside the system hold zero.
    """

    atoms: np.ndarray  # [atoms, ATOM_FEATURES]
    bonds: np.ndarray  # [bonds, BOND_FEATURES]
    molecule: np.ndarray  # the values that `MOLECULE` names
    energies: np.ndarray
    orbitals: np.ndarray  # [atoms, orbitals]
    filling: np.ndarray  # from 0 to 1

    def polarisabilities(self, pairs: np.ndarray) -> np.ndarray:
        """Coulson's ∂p/∂β between bonds, [bonds, bonds]. Electron repulsion keeps a gap open."""
        filled, empty = self.filling > 0, self.filling < 1
        gaps = self.energies[empty] - self.energies[filled, None]
        shares = (self.filling[filled, None] - self.filling[empty]).clip(min=0)
        weights = np.sqrt(2 * shares / np.hypot(gaps, SMALLEST_GAP)).astype(np.float32)
        ends = self.orbitals.astype(np.float32)[pairs]
        couplings = ends[..., filled].transpose(0, 2, 1) @ ends[:, ::-1][..., empty] * weights
        couplings = couplings.reshape(len(pairs), weights.size)
        return couplings @ couplings.T


class Frame(NamedTuple):
    """A molecule's σ frame. Each array but `pairs` [bonds, 2] is [atoms]."""

    numbers: np.ndarray
    hydrogens: np.ndarray
    charges: np.ndarray
    pairs: np.ndarray
    degrees: np.ndarray  # neighbours, less the implied hydrogens
    parameters: np.ndarray  # [3, atoms], as in `_ATOMS`
    conjugated: np.ndarray  # has a p orbital, and a neighbour with one

    @classmethod
    def of(cls, molecule: Any) -> "Frame":
        from specml.data.smiles import atom_table, bond_table

        (numbers, hydrogens, charges, _), pairs = atom_table(molecule), bond_table(molecule)
        degrees = np.bincount(pairs.ravel(), minlength=len(numbers))
        own = parameters(numbers, degrees + hydrogens)
        conjugated = np.zeros(len(numbers), bool)
        conjugated[pairs[own[2][pairs].all(1)]] = True
        return cls(numbers, hydrogens, charges, pairs, degrees, own, conjugated)


def solve(frame: Frame) -> PiSystem:
    numbers, _, charges, pairs, _, (electrons, coulomb, factor), within = frame
    i, j = pairs.T
    matrix = np.diag(-coulomb)
    matrix[i, j] = matrix[j, i] = -factor[i] * factor[j]
    energies, own = np.linalg.eigh(matrix[within][:, within])
    orbitals = np.zeros((len(numbers), len(energies)))
    orbitals[within] = own
    if not len(energies):
        energies, orbitals = np.array([-2.0, 2.0]), np.zeros((len(numbers), 2))
    charge = charges[within].sum()
    count = min(max(int(electrons[within].sum() - charge), 2), 2 * len(energies) - 2)
    homo, lumo = energies[(count - 1) // 2], energies[count // 2]
    # Degenerate orbitals share their electrons, or the result would depend on the atoms' order.
    alike = np.abs(energies[:, None] - energies) < 1e-6
    filling = alike @ (count / 2 - np.arange(len(energies))).clip(0, 1) / alike.sum(1)
    below = filling * np.exp(-np.abs(energies - homo) / WINDOWS[:, None])
    above = (1 - filling) * np.exp(-np.abs(energies - lumo) / WINDOWS[:, None])
    unpaired = 4 * filling * (1 - filling)
    weights = np.vstack([2 * filling, unpaired, below, above]).T
    atoms = orbitals**2 @ weights
    atoms[:, 0] = (electrons - atoms[:, 0]) * within  # the π charge
    molecule = [homo, lumo, np.sqrt(lumo - homo + 1e-3), charge, unpaired.sum()]
    bonds = (orbitals[i] * orbitals[j]) @ weights
    return PiSystem(atoms, bonds, np.array(molecule), energies, orbitals, filling)
