"""Orbitals of a Hamiltonian with a learned potential."""

from typing import NamedTuple

import torch
from torch import Tensor

from specml.nn.electronic.basis import Basis
from specml.nn.layers import eigh

DAMPING = 2e-3  # hartree: closer levels mix as if they were this far apart, in the gradient
RIDGE = 1e-6  # lifts combinations of diffuse functions that are almost zero out of the window
CEILING = 0.8  # hartree
GROUP = 8  # atoms whose probes are worked out at once, which bounds the memory


class Orbitals(NamedTuple):
    """The levels, and the transitions from an occupied to an empty one."""

    energies: Tensor  # [orbitals], ascending
    gaps: Tensor  # [transitions]
    dipoles: Tensor  # [transitions, 3]
    probes: Tensor  # [transitions, atoms × probes]: the matrix element of each


def solve(basis: Basis, depths: Tensor, nonlocal_part: Tensor, occupied: int) -> Orbitals:
    """Solve H c = ε S c for H = T + V + Σ |μ⟩ W_μν ⟨ν|.

    `depths` [atoms, wells] makes V. `nonlocal_part` is W over the inner and outer shells,
    [2, atoms × 4, atoms × 4]. Each term is a true operator, so the nearly dependent diffuse
    functions get no spurious levels, as they would from a matrix that was learned directly.
    """
    overlap = basis.overlap()
    eye = torch.eye(len(overlap), dtype=overlap.dtype, device=overlap.device)
    factor = torch.linalg.cholesky(overlap + RIDGE * eye)
    inverse = torch.linalg.solve_triangular(factor, eye, upper=False)
    local = inverse @ (basis.kinetic() + RIDGE * eye + basis.potential(depths)) @ inverse.T
    # Each shell's functions in the orthonormal basis, with zeros for hydrogen's missing p.
    shells = overlap.new_zeros(3, 4 * len(depths), len(overlap), dtype=torch.float32)
    shells[basis.shell, 4 * basis.atom + basis.axis] = factor.float()
    shells = shells[:2]
    hamiltonian = local.float() + shells.flatten(0, 1).T @ (nonlocal_part @ shells).flatten(0, 1)
    energies, vectors = eigh(hamiltonian, DAMPING)

    # High orbitals hardly respond. They fade out, which keeps the spectrum smooth.
    presence = ((CEILING - energies.detach()) / 0.2).clamp(0, 1)
    vectors = (vectors * presence)[:, : max(occupied + 1, int(presence.count_nonzero()))]
    coefficients = inverse.float().T @ vectors
    filled, empty = coefficients[:, :occupied].T, coefficients[:, occupied:].T

    def between(matrices: Tensor) -> Tensor:
        return empty @ (filled @ matrices.flatten(1)).unflatten(1, matrices.shape[1:])

    groups = (slice(start, start + GROUP) for start in range(0, len(depths), GROUP))
    probes = torch.cat([between(basis.probes(atoms)) for atoms in groups], 2)
    gaps = energies[occupied : occupied + len(empty)] - energies[:occupied, None]
    dipoles = between(basis.position().float().permute(1, 2, 0))
    return Orbitals(
        energies, gaps.flatten().clamp(min=0.01), dipoles.flatten(0, 1), probes.flatten(0, 1)
    )
