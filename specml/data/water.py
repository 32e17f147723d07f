"""The water molecules of a periodic box, and their strongest delocalisation energies."""

from dataclasses import replace

import numpy as np

from specml.data.elements import SYMBOLS
from specml.data.periodic import nearest
from specml.data.sample import Features, Sample
from specml.errors import InputError

STRONGEST = ("donor_1", "donor_2", "acceptor_1", "acceptor_2")
LONGEST_OH = 1.3  # Å
# An oxygen this close to one of these is part of a larger molecule. On a metal it stays water.
COVALENT = {5: 1.75, 6: 1.75, 7: 1.75, 8: 1.7, 14: 1.95, 15: 1.9, 16: 1.9, 17: 1.9}
DENSEST = 1.0  # atoms per Å³: diamond has 0.18


def only_water(sample: Sample) -> Sample:
    """The box as O, H, H of each whole water, in the order of their oxygens in the file."""
    if sample.positions is None or sample.numbers is None:
        raise InputError("this model needs a periodic box of water, not a SMILES")
    if sample.cell is None or not abs(np.linalg.det(sample.cell)) > 1e-9:
        raise InputError("the structure has no cell: give --cell, or use a format that holds one")
    numbers, positions, cell = sample.numbers, sample.positions, sample.cell
    if not np.isfinite(positions).all():
        raise InputError("a coordinate is infinite or not a number")
    if len(numbers) > DENSEST * abs(np.linalg.det(cell)):
        raise InputError("the box is impossibly dense: its cell looks like nm, but must be in Å")
    hydrogens, heavy = np.flatnonzero(numbers == 1), np.flatnonzero(numbers > 1)
    if not (len(hydrogens) and (numbers == 8).any()):
        raise InputError(f"the box holds no water, only {_formula(numbers)}")

    bonds = nearest(positions[hydrogens], positions[heavy], cell, 1, 2.2)
    lengths, carriers = bonds.distances[:, 0], heavy[bonds.indices[:, 0]]
    if 1.6 < (typical := np.median(lengths)) < 2.2:
        raise InputError("no hydrogen is bonded: the coordinates look like bohr, but must be Å")
    if typical < 0.6:
        raise InputError("the atoms overlap: the coordinates look like nm or fractions, not Å")
    if lengths.min() < 0.5:
        raise InputError(f"atom {hydrogens[lengths.argmin()] + 1} overlaps another")
    bonded = lengths < LONGEST_OH
    is_water = (numbers == 8) & (np.bincount(carriers[bonded], minlength=len(numbers)) == 2)
    for element in COVALENT.keys() & set(numbers[~is_water & (numbers > 1)].tolist()):
        others = positions[~is_water & (numbers == element)]
        attached = nearest(positions[is_water], others, cell, 1, COVALENT[element])
        is_water[is_water] = np.isinf(attached.distances[:, 0])
    if not is_water.any():
        raise InputError(f"the box holds no water: no oxygen of {_formula(numbers)} is in H2O")

    own = np.flatnonzero(bonded & is_water[carriers])
    own = own[np.argsort(carriers[own], kind="stable")]
    oxygens = positions[is_water][:, None]
    waters = np.concatenate([oxygens, oxygens - bonds.vectors[own].reshape(-1, 2, 3)], 1)
    rest = np.delete(numbers, np.append(np.flatnonzero(is_water), hydrogens[own]))
    note = f"stripped {_formula(rest)}, which is not water: its effect is ignored"
    return replace(
        sample,
        numbers=np.tile([8, 1, 1], len(waters)),
        positions=waters.reshape(-1, 3),
        facts=None if len(rest) else sample.facts,
        notes=(note,) if len(rest) else sample.notes,
    )


def tetrahedral_order(vectors: np.ndarray) -> np.ndarray:
    """Errington and Debenedetti's q from [waters, 4, 3]: 1 in perfect ice, and 0 in a gas."""
    units = vectors / np.linalg.norm(vectors, axis=2, keepdims=True).clip(min=1e-6)
    i, j = np.triu_indices(4, 1)
    return 1 - 3 / 8 * ((np.einsum("wpx,wpx->wp", units[:, i], units[:, j]) + 1 / 3) ** 2).sum(1)


def _formula(numbers: np.ndarray) -> str:
    return "".join(f"{SYMBOLS[z]}{n}" for z, n in enumerate(np.bincount(numbers)) if n)


def strongest(pair_energies: np.ndarray, count: int) -> Features:
    """Each water's `STRONGEST` energies, once each pair has kept only its stronger direction."""
    pairs = pair_energies[pair_energies[:, 0] != pair_energies[:, 1]]
    pairs = pairs[np.argsort(pairs[:, 2], kind="stable")]
    _, first = np.unique(np.sort(pairs[:, :2], 1), axis=0, return_index=True)
    pairs, columns = pairs[np.sort(first)], []
    for role in (0, 1):
        left = pairs
        for _ in range(2):
            molecules, best = np.unique(left[:, role].astype(int), return_index=True)
            columns.append(np.bincount(molecules, left[best, 2], count))
            left = np.delete(left, best, 0)
    return dict(zip(STRONGEST, columns, strict=True))
