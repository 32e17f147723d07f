"""Singlet states of π systems by Pariser, Parr and Pople's method. Energies are in eV.

Systems of about one size are padded and solved together.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from specml.nn.layers import Batch, eigh

COULOMB = 14.4  # e² in eV Å
SIZES = (0, 8, 16, 26, 40, 64, 10**6)  # atoms: the limits of the groups
DAMPING = 0.15  # closer levels mix as if they were this far apart, in the gradient
CEILING = 7.4  # states fade out below it
DEGENERATE = 1e-3
FAR = 40.0  # the energy of padding
CONSTANTS, DESCRIPTORS = 5, 12


class Parameters(NamedTuple):
    """Of a batch: [sites], then [bonds] of the π systems, and factors near 1 that all share."""

    energies: Tensor
    repulsions: Tensor  # of two electrons on one atom
    electrons: Tensor
    bonds: Tensor  # [bonds, 2], atoms
    resonance: Tensor  # β at the bond order of benzene
    overlap: Tensor  # a factor on the whole coupling, which a twist lowers
    constants: Tensor  # [CONSTANTS]


class Systems(NamedTuple):
    """Padded to one size: [systems], then [systems, atoms], then [systems, atoms, atoms]."""

    sizes: Tensor
    filled: Tensor
    energies: Tensor
    repulsions: Tensor
    electrons: Tensor
    distances: Tensor
    density: Tensor  # the first guess
    resonance: Tensor
    overlap: Tensor


class States(NamedTuple):
    molecule: Tensor
    energies: Tensor
    dipoles: Tensor  # the square of the transition dipole, in Å²
    presence: Tensor  # from 1 down to 0, where the active space ends
    descriptors: Tensor  # [states, DESCRIPTORS]
    pooled: Tensor  # [states, width]: the sites' values where the hole is, plus the electron's


def excited_states(
    parameters: Parameters, values: Tensor, batch: Batch, orbitals: int, count: int
) -> States:
    """Up to `count` states of each system, from that many `orbitals` on each side of the gap.

    `values` [sites, 2, width] are what the hole and the electron are to average.
    """
    sites, (sizes, filled) = batch["sites"][:, 0], batch["systems"].T
    firsts, corners = sizes.cumsum(0) - sizes, sizes.square().cumsum(0) - sizes.square()
    site_of = torch.zeros_like(batch["molecule"])
    site_of[sites] = torch.arange(len(sites), device=sites.device)
    i, j = site_of[torch.cat([parameters.bonds, parameters.bonds.flip(1)])].T
    system = torch.repeat_interleave(sizes)[i]
    entries = corners[system] + (i - firsts[system]) * sizes[system] + j - firsts[system]
    fixed = functional.pad(batch["site_pairs"], (0, 0, 0, 1))  # the last row serves as padding
    resonance = fixed.new_zeros(len(fixed)).index_put((entries,), parameters.resonance.repeat(2))
    overlap = fixed.new_ones(len(fixed)).index_put((entries,), parameters.overlap.repeat(2))
    on_sites = torch.stack(parameters[:3], 1)

    rows = [values.new_zeros(0, 3 + DESCRIPTORS + values.shape[2])]
    owners = [sites[:0]]
    for low, high in pairwise(SIZES):
        if not len(group := ((sizes > low) & (sizes <= high)).nonzero()[:, 0]):
            continue
        size = sizes[group, None]
        atoms = torch.arange(int(size.max()), device=sites.device)
        real = atoms < size
        own = (firsts[group, None] + atoms) * real
        matrix = (corners[group, None] + atoms * size)[..., None] + atoms
        matrix = torch.where(real[..., None] & real[:, None], matrix, len(fixed) - 1)
        systems = Systems(
            sizes[group],
            filled[group],
            *_rows(on_sites, own).unbind(-1),
            *(_rows(each, matrix) for each in (*fixed.T, resonance, overlap)),
        )
        found, holes, electrons = _solve(systems, parameters.constants, orbitals, count)
        for_hole, for_electron = _rows(values, own).unbind(2)
        found = torch.cat([found, holes @ for_hole + electrons @ for_electron], -1).flatten(0, 1)
        kept = (found[:, 2] > 1e-4).nonzero()[:, 0]
        rows.append(found.index_select(0, kept))
        owners.append(batch["molecule"][sites[firsts[group]]][kept // holes.shape[1]])
    numbers, descriptors, pooled = torch.cat(rows).split([3, DESCRIPTORS, values.shape[2]], 1)
    energies, dipoles, presence = numbers.T
    return States(
        torch.cat(owners), energies, dipoles, presence.detach(), descriptors.detach(), pooled
    )


def _rows(values: Tensor, indices: Tensor) -> Tensor:
    """`values[indices]`, with a quicker gradient."""
    return values.index_select(0, indices.flatten()).unflatten(0, indices.shape)


def _solve(
    systems: Systems, constants: Tensor, orbitals: int, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each state's energy, dipole, presence and descriptors, then its hole and electron."""
    atoms = torch.arange(systems.energies.shape[1], device=constants.device)
    real = atoms < systems.sizes[:, None]
    radii = COULOMB / 2 / systems.repulsions
    gamma = COULOMB / (systems.distances + radii[..., None] + radii[:, None])  # Mataga's
    gamma = gamma * (real[..., None] & real[:, None])
    on_charge, on_order, on_exchange, on_coulomb, on_attraction = constants
    exchange = (-0.5 * on_exchange * gamma) * (atoms[:, None] != atoms)

    def potential(density: Tensor) -> Tensor:
        return gamma @ (density.diagonal(0, 1, 2) - systems.electrons)[..., None]

    def fock(density: Tensor) -> Tensor:
        """A bond of higher order is shorter, so its β is larger."""
        diagonal = systems.energies + 0.15 * on_charge * potential(density)[..., 0]
        beta = systems.resonance * (1 + 0.35 * on_order * (density - 2 / 3))
        off_diagonal = (beta + exchange * density) * systems.overlap
        return off_diagonal + torch.where(real, diagonal, FAR + atoms).diag_embed()

    # One step towards self-consistency, from Hückel's density.
    occupied = eigh(fock(systems.density), DAMPING)[1] * (atoms < systems.filled[:, None, None])
    density = 2 * occupied @ occupied.mT
    levels, vectors = eigh(fock(density), DAMPING)
    below, filled = _active(levels, vectors.mT, systems, orbitals, -1)
    above, empty = _active(levels, vectors.mT, systems, orbitals, +1)

    # Configuration interaction among single excitations: A = gap + 2 (ia|jb) − (ij|ab).
    shape = (filled.shape[1], empty.shape[1])
    charges = _products(filled, empty)
    coulomb = charges @ (on_coulomb * gamma) @ charges.mT
    attraction = _products(filled, filled) @ (on_attraction * gamma) @ _products(empty, empty).mT
    attraction = attraction.view(-1, shape[0], shape[0], shape[1], shape[1]).transpose(2, 3)
    attraction = attraction.reshape(coulomb.shape)
    gaps = (above[:, None] - below[..., None]).flatten(1)
    energies, mixtures = eigh(1.6 * coulomb - attraction + gaps.diag_embed(), DAMPING)
    last = functional.pad(energies, (0, count + 1), value=FAR)[:, count, None].clamp(max=CEILING)
    presence = ((last - energies).detach() / 0.3).clamp(0, 1)
    kept = max(1, int(presence.any(0).sum()))
    energies, mixtures, presence = energies[:, :kept], mixtures.mT[:, :kept], presence[:, :kept]
    # For charges that sum to zero, |Σ q r|² = −½ Σ q q' d², and a singlet's dipole has a factor √2.
    squares = systems.distances.square()
    dipoles = -_form(mixtures @ charges, squares)

    with torch.no_grad():
        amplitudes = mixtures.unflatten(2, shape)
        alternation = (systems.resonance != 0) * (density - 0.45)
        holes, lost = _particle(amplitudes.mT, filled, alternation)
        electrons, gained = _particle(amplitudes, empty, alternation)
        # Degenerate states mix at random, so each is described by the mean of them all.
        alike = (-((energies[..., None] - energies[:, None]) / DEGENERATE).abs()).softmax(-1)
        presence = presence * holes.sum(-1)
        holes, electrons = alike @ holes, alike @ electrons
        moved, stretch = electrons - holes, alike @ (gained - lost)
        descriptors = [  # each scaled to about 1
            energies / 2 - 2,
            _form(mixtures, attraction) / 2 - 2,
            (_form(moved, -squares / 2).clamp(min=0) + 0.1).sqrt() / 3,  # the change of dipole
            _form(mixtures, coulomb) * 2,
            (dipoles.clamp(min=0) + 0.01).log() / 3,
            (moved @ potential(density))[..., 0],
            _form(holes, gamma) / 2 - 2,
            _form(electrons, gamma) / 2 - 2,
            (energies - energies[:, :1]).clamp(max=2),
            moved.abs().sum(-1),
            3 * stretch.sum(-1),  # the change of bond orders, which sets the vibronic structure
            10 * stretch.norm(dim=-1),
        ]
        described = alike @ torch.stack(descriptors, -1)
    found = torch.cat([torch.stack([energies, dipoles, presence], -1), described], -1)
    return found, holes, electrons


def _active(
    levels: Tensor, vectors: Tensor, systems: Systems, most: int, side: int
) -> tuple[Tensor, Tensor]:
    """The levels and orbitals nearest the gap on one side.

    An orbital fades as its level nears the first one left out, so no degenerate pair is split.
    """
    available = systems.filled if side < 0 else systems.sizes - systems.filled
    steps = torch.arange(min(most, int(available.max())) + 1, device=levels.device)
    real = steps < available[:, None]
    indices = (systems.filled[:, None] + (steps if side > 0 else -1 - steps)) * real
    own = torch.where(real, levels.gather(1, indices), side * FAR)
    presence = (side * (own[:, -1:] - own[:, :-1]).detach() / 0.15).clamp(0, 1)
    chosen = vectors.gather(1, indices[:, :-1, None].expand(-1, -1, vectors.shape[2]))
    return own[:, :-1], chosen * presence[..., None]


def _products(first: Tensor, second: Tensor) -> Tensor:
    return (first[:, :, None] * second[:, None]).flatten(1, 2)


def _form(rows: Tensor, matrix: Tensor) -> Tensor:
    """xᵀ M x of each row x."""
    return (rows @ matrix * rows).sum(-1)


def _particle(amplitudes: Tensor, orbitals: Tensor, bonds: Tensor) -> tuple[Tensor, Tensor]:
    """The density of the hole or the electron at each atom, and its weighted bond orders there."""
    waves, shape = amplitudes.flatten(1, 2) @ orbitals, amplitudes.shape[1:3]
    density, orders = (
        each.unflatten(1, shape).sum(2) for each in (waves**2, waves @ bonds * waves)
    )
    return density, orders
