"""LDA ground state and every excitation in one diagonalisation, on PySCF's integrals.

For a pure functional Casida's matrix is symmetric, Ω = D² + 4 D^½ K D^½, with D the orbital gaps.
Everything here is in atomic units.
"""

from typing import Any

import numpy as np
from pyscf import df, dft, gto, lib
from scipy import linalg

from specml.data.density import FITTING_BASIS

GRID_LEVEL = 1  # finer grids have negative weights, whose square roots would be needed
PAIR_CUTOFF = 0.62  # occupied–empty pairs with a wider gap are dropped, and screen the rest
SCREENING_ENERGY = 0.35  # the frequency at which the dropped pairs respond
SCREENING_WEIGHT = 0.7  # scales their response, to make up for their missing ALDA kernel
BLOCK = 4096  # grid points at a time


def fitting_integrals(molecule: gto.Mole) -> tuple[np.ndarray, np.ndarray]:
    """(P|μν) for μ ≥ ν, and the Cholesky factor of (P|Q)."""
    fitting = df.addons.make_auxmol(molecule, FITTING_BASIS)
    three_centre = df.incore.aux_e2(molecule, fitting, aosym="s2ij").T
    return three_centre, linalg.cholesky(fitting.intor("int2c2e"), lower=True)


def fit(dm: np.ndarray, three_centre: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """A density matrix's coefficients in the fitting basis."""
    packed = lib.pack_tril(2 * dm - np.diag(np.diag(dm)))
    return linalg.cho_solve((metric, True), three_centre @ packed)


class FastLDA(dft.rks.RKS):
    """Density-fitted LDA that evaluates its basis on the grid once, in float32."""

    _keys = frozenset({"three_centre", "metric", "basis_on_grid"})

    def __init__(self, molecule: gto.Mole, xc: str) -> None:
        super().__init__(molecule, xc=xc)
        self.conv_tol, self.conv_tol_grad, self.conv_check, self.chkfile = 1e-4, 1e-3, False, None
        self.grids.level = GRID_LEVEL
        self.grids.build(sort_grids=False)
        self.three_centre, self.metric = fitting_integrals(molecule)
        blocks = np.array_split(self.grids.coords, len(self.grids.coords) // BLOCK + 1)
        self.basis_on_grid = np.vstack([_float32(molecule.eval_gto("GTOval", b)) for b in blocks])

    def get_veff(self, mol: Any = None, dm: Any = None, *_: Any, **__: Any) -> np.ndarray:
        """The Hartree and exchange-correlation potentials, tagged with their energies."""
        hartree = lib.unpack_tril(fit(dm, self.three_centre, self.metric) @ self.three_centre)
        density = self.density_on_grid(dm)
        energy, (potential, *_rest) = dft.libxc.eval_xc(self.xc, density)[:2]
        weighted = self.basis_on_grid * _float32_sqrt(-self.grids.weights * potential)[:, None]
        return lib.tag_array(
            hartree - weighted.T @ weighted,
            ecoul=np.vdot(hartree, dm) / 2,
            exc=self.grids.weights @ (density * energy),
        )

    def density_on_grid(self, dm: np.ndarray) -> np.ndarray:
        occupation, orbitals = linalg.eigh(dm)
        filled = occupation > 1e-8
        values = self.basis_on_grid @ (orbitals[:, filled] * occupation[filled] ** 0.5).astype("f4")
        return np.einsum("gi,gi->g", values, values).astype(float)


def excitations(ground: FastLDA, frozen: int, highest: float) -> tuple[np.ndarray, np.ndarray]:
    """Singlet energies [states] up to `highest`, and their transition dipoles [states, 3]."""
    filled = ground.mol.nelectron // 2
    occupied, empty = ground.mo_coeff[:, frozen:filled], ground.mo_coeff[:, filled:]
    gaps = ground.mo_energy[None, filled:] - ground.mo_energy[frozen:filled, None]
    kept = gaps < max(PAIR_CUTOFF, highest + 0.12)
    dipoles = (occupied.T @ ground.mol.intor("int1e_r") @ empty).transpose(1, 2, 0)
    factors = _coulomb_factors(ground, occupied, empty)

    # Schur complement of the dropped pairs: they screen the Coulomb kernel and the dipoles.
    dropped = gaps[~kept]
    response = 4 * dropped * SCREENING_WEIGHT / (dropped**2 - SCREENING_ENERGY**2)
    screening = factors[:, ~kept] * np.sqrt(response, dtype=np.float32)
    dielectric = linalg.cholesky(np.eye(len(factors)) + screening @ screening.T, lower=True)
    screened = linalg.solve_triangular(dielectric, factors[:, kept], lower=True).astype(np.float32)
    induced = screening @ (np.sqrt(response)[:, None] * dipoles[~kept]).astype(np.float32)
    dipoles = dipoles[kept] - screened.T @ linalg.solve_triangular(dielectric, induced, lower=True)

    root = np.sqrt(gaps[kept], dtype=np.float32)
    omega = screened.T @ screened + _xc_kernel(ground, occupied, empty, kept)
    omega *= 4 * np.outer(root, root)
    omega[np.diag_indices_from(omega)] += gaps[kept] ** 2
    squares, vectors = linalg.eigh(omega.T, driver="evd", overwrite_a=True, check_finite=False)
    if squares[0] <= 0:
        raise ArithmeticError("the ground state is unstable: an excitation energy is imaginary")
    energies = np.sqrt(squares[squares <= highest**2]).astype(float)
    moments = vectors[:, : len(energies)].T @ (root[:, None] * dipoles).astype(np.float32)
    return energies, moments * np.sqrt(2 / energies)[:, None]


def _coulomb_factors(ground: FastLDA, occupied: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """B [fitting functions, occupied, empty], such that (ia|jb) = Σ_P B_Pia B_Pjb."""
    left, right = occupied.T.astype(np.float32), empty.astype(np.float32)
    pairs = np.stack(
        [left @ lib.unpack_tril(row).astype(np.float32) @ right for row in ground.three_centre]
    )
    metric = ground.metric.astype(np.float32)
    flat = linalg.solve_triangular(metric, pairs.reshape(len(pairs), -1), lower=True)
    return flat.reshape(pairs.shape)


def _xc_kernel(
    ground: FastLDA, occupied: np.ndarray, empty: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """(ia|f_xc|jb) over the kept pairs. f_xc is negative, so this has the form −A Aᵀ."""
    f_xc = dft.libxc.eval_xc(ground.xc, ground.density_on_grid(ground.make_rdm1()), deriv=2)[2][0]
    weights = _float32_sqrt(-f_xc * ground.grids.weights)
    i, a = np.nonzero(kept)
    left, right = _float32(occupied.T), _float32(empty[:, : a.max() + 1].T)
    kernel = np.zeros((len(i), len(i)), np.float32)
    for start, stop in lib.prange(0, len(weights), BLOCK):
        basis = ground.basis_on_grid[start:stop].T
        products = _float32(left @ basis * weights[start:stop])[i]
        products *= _float32(right @ basis)[a]
        kernel -= products @ products.T
    return kernel


def _float32(values: np.ndarray) -> np.ndarray:
    """float32 without tiny values, whose subnormal products are many times slower."""
    values = values.astype(np.float32)
    values *= np.abs(values) > 1e-9
    return values


def _float32_sqrt(weights: np.ndarray) -> np.ndarray:
    return _float32(np.sqrt(np.maximum(weights, 0)))
