"""A row for each water of a periodic box."""

from collections.abc import Sequence
from types import MappingProxyType

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from specml.data.periodic import Neighbours, nearest
from specml.data.sample import Features, Sample
from specml.data.water import only_water, tetrahedral_order
from specml.errors import InputError, require
from specml.recipes import REPRESENTATIONS
from specml.representations.base import Representation, Rows

NEIGHBOURS, REACH = 28, 5.6  # Å between oxygens
SCREENING, FADE = 1.0, 1.0  # Å: the range of the potential, and of its fading before `REACH`
TOUCHING = 12  # of those, the nearest, among which partners are sought
CANDIDATES = 3  # in each role, of which the two strongest are reported
PAIR_FEATURES = 33
CHUNK = 1024  # waters at a time, whose arrays then stay in the cache


class Waters(Representation):
    scope, datamodule = "site", "sites"
    atoms_per_batch = 2000
    # Wide enough for liquids from other simulations, but not for ice, a pore or a surface.
    margins = MappingProxyType(
        {
            "box's tetrahedral order": 0.11,
            f"box's mean number of neighbours within {REACH} Å": 2.0,
            f"number of neighbours within {REACH} Å": 4.5,
        }
    )

    @property
    def arrays(self) -> dict[str, Rows]:
        return dict.fromkeys(("numbers", "packing", *self.layout), "atom")

    def traits(self, features: Features) -> Features:
        return dict(zip(self.margins, np.atleast_2d(features["packing"]).T, strict=True))

    def prepare(self, sample: Sample) -> Sample:
        try:
            return only_water(sample)
        except InputError as error:
            return sample.failed(error)

    def changes(self, header: Sample) -> bool:
        return True

    def collate(self, molecules: Sequence[Features]) -> Features:
        """Every array has a row for each water, and each water counts as a molecule of one atom."""
        batch = {name: np.concatenate([box[name] for box in molecules]) for name in molecules[0]}
        count = len(batch["numbers"])
        return batch | {"size": np.ones(count, int), "molecule": np.arange(count)}


@REPRESENTATIONS.register("soap")
class Soap(Waters):
    """DScribe's SOAP `vector` around each oxygen."""

    def __init__(
        self,
        cutoff: PositiveFloat = 5.0,
        n_max: PositiveInt = 8,
        l_max: PositiveInt = 6,
        sigma: PositiveFloat = 0.1,
    ) -> None:
        self.settings = {"r_cut": cutoff, "n_max": n_max, "l_max": l_max, "sigma": sigma}
        self.width = n_max * (2 * n_max + 1) * (l_max + 1)

    @property
    def layout(self) -> dict[str, dict[str, int]]:
        return {"vector": {"soap": self.width}}

    def __call__(self, sample: Sample) -> Features:
        from ase import Atoms

        soap = require("dscribe.descriptors", "water").SOAP
        atoms = Atoms(sample.numbers, sample.positions, cell=sample.cell, pbc=True)
        atoms.wrap()
        describe = soap(species=[1, 8], periodic=True, dtype="float32", **self.settings).create
        vector = describe(atoms, list(range(0, len(atoms), 3)))
        return _packing(_neighbours(sample)) | {"vector": vector}


@REPRESENTATIONS.register("water-pairs")
class WaterPairs(Waters):
    """For each water as a donor and as an acceptor, its nearest `partners` [waters, 2, candidates],
    −1 where there is none, and `pair_features` [waters, 2, candidates, features].

    A pair points from the oxygen to the hydrogen of its shortest O···H contact.
    """

    @property
    def arrays(self) -> dict[str, Rows]:
        return super().arrays | {"partners": "atom"}

    @property
    def layout(self) -> dict[str, dict[str, int]]:
        return {"pair_features": {"contact": 1, "geometry": PAIR_FEATURES - 1}}

    def __call__(self, sample: Sample) -> Features:
        waters, found = sample.geometry[1].reshape(-1, 3, 3), _neighbours(sample)
        present, others = np.isfinite(found.distances[:, 1:]), found.indices[:, 1:]
        # Components come first from here on: [3, ...].
        apart = np.where(present, found.vectors[:, 1:].transpose(2, 0, 1), 2 * REACH).astype(
            "f4", order="C"
        )
        bonds = (waters[:, 1:] - waters[:, :1]).T.astype("f4", order="C")  # [3, 2, waters]
        chunks = [slice(n, n + CHUNK) for n in range(0, len(waters), CHUNK)]
        parts = [
            _surroundings(bonds[..., c], bonds.take(others[c], 2), apart[:, c]) for c in chunks
        ]
        contacts, surroundings = (np.concatenate(each, 1) for each in zip(*parts, strict=True))

        role = present[:, :TOUCHING] & (contacts < contacts[::-1])  # [2, waters, neighbours]
        best = np.where(role, contacts, np.inf).argsort(2)[..., :CANDIDATES]
        own = np.broadcast_to(np.arange(len(waters))[:, None], best.shape[1:])
        places = own * NEIGHBOURS + best
        partners, apart = others.take(places), apart.reshape(3, -1).take(places, 1)
        donors, acceptors = np.stack([own, partners[1]]), np.stack([partners[0], own])
        apart[:, 1] *= -1
        features = np.empty((len(waters), 2, CANDIDATES, PAIR_FEATURES), np.float32)
        for c in chunks:
            pair = _pair(bonds, surroundings, donors[:, c], acceptors[:, c], apart[:, :, c])
            features[c] = pair.transpose(2, 1, 3, 0)
        partners = np.where(np.take_along_axis(role, best, 2), partners, -1).swapaxes(0, 1)
        return _packing(found) | {"partners": partners, "pair_features": features}


def _neighbours(sample: Sample) -> Neighbours:
    """Of each oxygen, itself first."""
    assert sample.cell is not None
    oxygens = sample.geometry[1][::3]
    return nearest(oxygens, oxygens, sample.cell, NEIGHBOURS + 1, REACH)


def _packing(found: Neighbours) -> Features:
    counts = np.isfinite(found.distances[:, 1:]).sum(1)
    whole = found.vectors[counts >= 4, 1:5]
    traits = tetrahedral_order(whole).sum() / len(counts), counts.mean(), counts
    packing = np.stack(np.broadcast_arrays(*traits), 1).astype(np.float32)
    return {"numbers": np.full(len(counts), 8), "packing": packing}


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("i...,i...->...", a, b)


def _length(a: np.ndarray) -> np.ndarray:
    return np.sqrt(_dot(a, a)) + np.float32(1e-6)


def _bond_strength(contact: np.ndarray) -> np.ndarray:
    """About the orbital overlap across an O···H contact, as a share of a typical bond's."""
    return np.exp((1.8 - contact) / 0.6)


def _crowding(distance: np.ndarray) -> np.ndarray:
    return np.exp(distance / -SCREENING)


def _surroundings(
    own: np.ndarray, others: np.ndarray, apart: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shortest contact with each neighbour as a donor and as an acceptor; and for each water,
    the hydrogen bonds of O, H and H, their crowding by oxygens and by hydrogens, and where its lone
    pairs bond.
    """
    own, apart = own[..., None], apart[:, None]
    to_hydrogens = apart + others
    giving, taking, oxygens = _length(to_hydrogens), _length(apart - own), _length(apart)
    between = _length(to_hydrogens[:, None] - own[:, :, None])
    fading = np.clip((REACH - oxygens) / FADE, 0, 1)
    contacts = np.stack([np.minimum(*each[..., :TOUCHING]) for each in (giving, taking)])
    lone_pairs = _bond_strength(giving)
    rows = [
        lone_pairs.sum(0, keepdims=True),
        _bond_strength(taking),
        *(fading * _crowding(oxygens), fading * _crowding(giving).sum(0)),
        *(fading * _crowding(taking), fading * _crowding(between).sum(1)),
        (to_hydrogens * (lone_pairs / giving)).sum(1),
    ]
    return contacts, np.concatenate(rows) @ np.ones(NEIGHBOURS, np.float32)


def _pair(
    bonds: np.ndarray,
    surroundings: np.ndarray,
    donors: np.ndarray,
    acceptors: np.ndarray,
    apart: np.ndarray,
) -> np.ndarray:
    """The contact's length first. No feature depends on the order of a water's hydrogens."""
    giver, taker = bonds.take(donors, 2), bonds.take(acceptors, 2)
    around, beyond = surroundings.take(donors, 1), surroundings.take(acceptors, 1)
    swap = _length(apart + taker[:, 1]) < _length(apart + taker[:, 0])
    near, far = np.where(swap, taker[:, ::-1], taker).swapaxes(0, 1)
    bonding, by_oxygens, by_hydrogens = (
        np.where(swap, beyond[n : n + 2][::-1], beyond[n : n + 2]) for n in (1, 5, 7)
    )
    contact = _length(apart + near)
    line, strength = (apart + near) / contact, _bond_strength(contact)
    lengths, near_length, far_length = _length(giver), _length(near), _length(far)
    first, second = (giver / lengths).swapaxes(0, 1)
    bisector, across = ((v / _length(v)) for v in (first + second, first - second))
    sideways, axis = _dot(line, across), near / near_length
    upright = 1 - _dot(line, bisector) ** 2 - sideways**2
    # The crowding by third waters is the whole, less that by the partner.
    oxygens, second_contact = _length(apart), _length(apart + far)
    to_acceptor, to_hydrogen = (
        _crowding(_length(v[:, None] - giver)).sum(0) for v in (apart, apart + near)
    )
    return np.stack(
        [
            *(contact, strength, oxygens, second_contact, near_length, far_length),
            *(_dot(line, axis), _dot(line, far), _dot(axis, far) / far_length),
            *(lengths.sum(0), sideways * (lengths[0] - lengths[1]), _dot(first, second)),
            *(_dot(line, bisector), sideways**2, upright, _dot(axis, bisector)),
            *(_dot(axis, across) * sideways, _dot(far, bisector)),
            *(around[0] - strength, around[1] + around[2], _dot(around[9:], line) - strength),
            *(_dot(around[9:], bisector), beyond[0], bonding[0] - strength, bonding[1]),
            around[3] - _crowding(oxygens),
            around[4] - _crowding(contact) - _crowding(second_contact),
            *(by_oxygens[0] - _crowding(contact), by_hydrogens[0] - to_hydrogen),
            *(beyond[3] - _crowding(oxygens), beyond[4] - to_acceptor),
            *(around[5] + around[6], by_oxygens[1] - _crowding(second_contact)),
        ]
    )
