"""The bond graph with each of its π systems, whichever resonance form or atom order was typed."""

from functools import cache
from typing import Any

import numpy as np

from specml.data.acids import ionisable_group, ionisation_notes
from specml.data.elements import METALS
from specml.data.sample import Features, Sample
from specml.recipes import REPRESENTATIONS
from specml.representations import huckel
from specml.representations.base import Rows
from specml.representations.graph import RING_SIZES, BondGraph, GraphAndCounts
from specml.representations.solvent import WIDTH, solvent_vector

BOND_LENGTH = 1.4  # Å
CENTRES = (12, 28, 29, 30, 46)  # metals of tetrapyrroles that have a feature of their own
DENSITIES = 1 + 2 * len(huckel.WINDOWS)  # the ground state's, and those near the HOMO and LUMO
_IS_METAL, _TRANSPARENT, _LONE_PAIRS = (
    np.isin(np.arange(119), list(each)) for each in (METALS, (1, 6, 9), (7, 8, 16, 17, 34))
)
_ONE_OF = np.eye(RING_SIZES, dtype=np.float32)
_FOUR_ELECTRONS = "[$([CX2](=*)=[!#6]),$([NX2]~[NX1])]"  # the middle of an isocyanate or azide
_CROSSED = "[CX3;!$(C-[a,$(*=,#*)])]=[CX2]=[CX3]"  # an allene's end, at right angles to the rest


@REPRESENTATIONS.register("bond-graph+pi")
class PiSystems(BondGraph):
    """A bond graph with Hückel features, in which each π system is solved by itself.

    `systems` [systems, 2] counts the atoms and filled orbitals of each, and `sites` [sites, 1]
    lists those atoms. `site_pairs` [Σ atoms², 2] holds their distances in Å and density matrix.
    `site_terms` are each site's electrons and Hückel's h. `bond_terms` are each bond's k, which is
    zero outside the systems, then its order, its crowding and whether it is in a ring.
    The atoms of alkanes, alcohols, ethers and fluorides are not `absorbing`.
    """

    atoms_per_batch = 5000

    def __init__(self, solvent: str = "ethanol") -> None:
        super().__init__(solvent=solvent, strip_salts=True)

    @property
    def arrays(self) -> dict[str, Rows]:
        own: dict[str, Rows] = {"sites": "atom indices", "absorbing": "atom"}
        own["ionisable"] = "molecule"
        own |= dict.fromkeys(("systems", "site_terms", "site_pairs", "bond_terms"), "item")
        return super().arrays | own

    @property
    def layout(self) -> dict[str, dict[str, int]]:
        atoms = {"conjugated": 1, "charge": 1, "hydrogens": 5, "degree": 5, "rings": RING_SIZES}
        atoms |= {"huckel": DENSITIES, "system": 5, "crowding": 1, "metal": 1 + len(CENTRES)}
        atoms |= {"electrons": 1, "coulomb": 1}
        bonds = {"conjugated": 1, "rings": RING_SIZES, "huckel": DENSITIES, "crowding": 1}
        bonds |= {"coupling": 1}
        return {"atom_features": atoms, "bond_features": bonds, "conditions": {"solvent": WIDTH}}

    def notes(self, sample: Sample, features: Features) -> list[str]:
        return super().notes(sample, features) + ionisation_notes(features["ionisable"])

    def __call__(self, sample: Sample) -> Features:
        from rdkit import Chem

        from specml.data.chemistry import molecule_of
        from specml.data.smiles import atom_table

        molecule = molecule_of(sample)
        numbers, hydrogens, charges, _ = atom_table(molecule)
        metals, count = _IS_METAL[numbers], len(numbers)
        if metals.any():
            molecule, gained = _as_ions(molecule)
            charges = (charges + gained) * ~metals
        bonded = Chem.GetAdjacencyMatrix(molecule).astype(bool)
        pairs, degrees = np.argwhere(np.triu(bonded)), bonded.sum(1)
        electrons, coulomb, factor = huckel.parameters(numbers, degrees + hydrogens)
        if ((degrees + hydrogens == 2) & (numbers < 8)).any():
            electrons[_matches(molecule, _FOUR_ELECTRONS)] += 1
            factor[_matches(molecule, _CROSSED)] = 0
        couplings = bonded * np.outer(factor, factor)
        matrix, steps = -couplings - np.diag(coulomb), Chem.GetDistanceMatrix(molecule)
        rings = [np.array(ring) for ring in molecule.GetRingInfo().AtomRings()]

        densities = np.zeros((DENSITIES, count, count), np.float32)
        of_system, within = np.zeros((count, 5)), np.zeros(count, bool)
        sites, systems, site_pairs = [np.zeros(0, int)], [], [np.zeros((0, 2))]
        for inside in _components(couplings > 0):
            atoms, charge = np.flatnonzero(inside), charges[inside].sum()
            filled, rows = int(electrons[atoms].sum() - charge + 1) // 2, atoms[:, None]
            if not 0 < filled < len(atoms):  # lone pairs alone, as in hydrazine
                continue
            own, homo, lumo = _densities(matrix[rows, atoms], filled)
            densities[:, rows, atoms], within[atoms] = own, True
            root_gap = np.sqrt(lumo - homo + 1e-3)
            of_system[atoms] = homo, lumo, root_gap, charge, np.log(len(atoms) / 12)
            place = inside.cumsum() - 1
            distances = _distances(steps[rows, atoms], [place[r] for r in rings if inside[r].all()])
            sites.append(atoms)
            systems.append((len(atoms), filled))
            site_pairs.append(np.column_stack([distances.ravel(), own[0].ravel()]))

        member = np.zeros((count, len(rings)), np.float32)
        for column, ring in enumerate(rings):
            member[ring, column] = 1
        sizes = _ONE_OF[[min(len(ring), 8) - 3 for ring in rings]]
        i, j = pairs.T
        atom_rings, bond_rings = member @ sizes, (member[i] * member[j]) @ sizes
        # A charge in a π system belongs to no one atom, and a sulfonate's to no one oxygen.
        oxides = (numbers == 8) & (degrees + hydrogens == 1) & (bonded @ (numbers > 14))
        charges = charges * ~within
        charges = charges * ~oxides + bonded @ (charges * oxides)
        on_atoms = densities.diagonal(0, 1, 2).T.copy()
        on_atoms[:, 0] = electrons * within - on_atoms[:, 0]
        crowding = bonded @ (degrees - 2.0) / 3  # which twists a bond between two rings
        plain_oxygens = (numbers == 8) & ~(bonded @ _LONE_PAIRS[numbers])
        ligands = (numbers == 7) & (degrees == 2) & (atom_rings[:, 2] > 0)
        centre = [metals.any(), *(numbers[:, None] == CENTRES).any(0)]

        atom_features = [within, charges, _ONE_OF[hydrogens.clip(max=4), :5]]
        atom_features += [_ONE_OF[degrees.clip(max=4), :5], atom_rings, 4 * on_atoms, of_system]
        atom_features += [crowding, np.outer(ligands, centre), electrons * within, coulomb * within]
        coupling, listed = couplings[i, j] * within[i], np.concatenate(sites, dtype=np.int16)
        twist = (crowding[i] + crowding[j]) * ~bond_rings.any(1)
        bond_terms = [coupling, 4 * densities[0, i, j] - 2, twist, bond_rings.any(1)]
        bond_features = [coupling > 0, bond_rings, 4 * densities[:, i, j].T, twist, coupling]
        return {
            "numbers": numbers.astype(np.uint8),
            "pairs": pairs.astype(np.int16),
            "atom_features": np.column_stack(atom_features).astype(np.float32),
            "bond_features": np.column_stack(bond_features).astype(np.float32),
            "conditions": solvent_vector(sample.solvent or self.solvent),
            "ionisable": np.array(ionisable_group(molecule_of(sample))),
            "absorbing": within | ~(_TRANSPARENT[numbers] | plain_oxygens),
            "sites": listed[:, None],
            "site_terms": np.column_stack([electrons, coulomb])[listed].astype(np.float32),
            "bond_terms": np.column_stack(bond_terms).astype(np.float32),
            "systems": np.array(systems, np.int64).reshape(-1, 2),
            "site_pairs": np.concatenate(site_pairs, dtype=np.float32),
        }


@REPRESENTATIONS.register("bond-graph+pi+ecfp")
class PiSystemsAndCounts(GraphAndCounts, PiSystems):
    """With the `vector` of `ecfp`, for a regressor that builds on a pretrained network."""


@cache
def _pattern(smarts: str) -> Any:
    from rdkit import Chem

    return Chem.MolFromSmarts(smarts)


def _matches(molecule: Any, smarts: str) -> list[int]:
    return [match[0] for match in molecule.GetSubstructMatches(_pattern(smarts), uniquify=False)]


def _as_ions(molecule: Any) -> tuple[Any, np.ndarray]:
    """The molecule without its bonds to metals, and the charge that each atom gains by that."""
    from rdkit import Chem

    gained, edited = np.zeros(molecule.GetNumAtoms(), int), Chem.RWMol(molecule)
    for bond in molecule.GetBonds():
        ends = [bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()]
        if any(molecule.GetAtomWithIdx(end).GetAtomicNum() in METALS for end in ends):
            edited.RemoveBond(*ends)
            gained[np.array(ends)] -= int(bond.GetBondType() != Chem.BondType.DATIVE)
    Chem.GetSymmSSSR(edited)
    return edited, gained


def _components(coupled: np.ndarray) -> np.ndarray:
    """Which atoms are in each connected set of two or more, [sets, atoms]."""
    reach = coupled + np.eye(len(coupled), dtype=np.float32)
    for _ in range(int(coupled.any(1).sum()).bit_length()):
        reach = np.minimum(reach @ reach, 1)
    return reach[(reach.argmax(1) == np.arange(len(reach))) & coupled.any(1)] > 0


def _densities(matrix: np.ndarray, filled: int) -> tuple[np.ndarray, float, float]:
    """Hückel's density matrices [DENSITIES, atoms, atoms], and the HOMO and LUMO."""
    energies, orbitals = np.linalg.eigh(matrix)
    homo, lumo = energies[filled - 1 : filled + 1]
    filling = (np.arange(len(energies)) < filled).astype(float)
    if lumo - homo < 1e-6:  # degenerate orbitals share their electrons
        level = np.abs(energies - homo) < 1e-6
        filling[level] = filling[level].mean()
    below = filling * np.exp(-np.abs(energies - homo) / huckel.WINDOWS[:, None])
    above = (1 - filling) * np.exp(-np.abs(energies - lumo) / huckel.WINDOWS[:, None])
    weights = np.concatenate([2 * filling[None], below, above])
    return (orbitals * weights[:, None]) @ orbitals.T, homo, lumo


@cache
def _chords(size: int) -> np.ndarray:
    """Of a regular polygon with unit sides."""
    corners = np.arange(size)
    return np.abs(np.sin(np.pi * (corners[:, None] - corners) / size)) / np.sin(np.pi / size)


def _distances(steps: np.ndarray, rings: list[np.ndarray]) -> np.ndarray:
    """In Å, from the number of bonds between atoms. Chains zigzag, and paths cut across rings.

    Unlike a conformer or a drawing, this has the symmetry of the graph.
    """
    distances = np.sqrt(0.75 * steps**2 + 0.25 * (steps % 2), dtype=np.float32)
    chords = np.full_like(distances, np.inf)
    for ring in rings:
        block = ring[:, None], ring
        chords[block] = np.minimum(chords[block], _chords(len(ring)))
    np.minimum(distances, chords, out=distances)
    for k in np.flatnonzero(chords.diagonal() == 0):  # Floyd and Warshall, through ring atoms
        np.minimum(distances, distances[k, :, None] + distances[k], out=distances)
    return distances * BOND_LENGTH
