"""One molecule's ground state, valence density and excitations, with PySCF."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from pyscf import dft, gto
from threadpoolctl import threadpool_limits

from specml.data.density import FittedDensity
from specml.data.elements import SYMBOLS, valence_electrons
from specml.data.sample import Sample
from specml.errors import InputError
from specml.labelling import casida
from specml.labelling.basis_sets import check_basis, core_potential
from specml.labelling.method import MAX_EXCITATION, Method
from specml.spectra import Sticks

MAX_FUNCTIONS = 900  # about 35 heavy atoms and 8 GB at the default level


def check(method: Method) -> None:
    """Refuse a misspelt name once, and not for every molecule."""
    try:
        dft.libxc.parse_xc(method.functional)
    except (KeyError, ValueError, NotImplementedError):
        raise InputError(f"PySCF knows no functional {method.functional!r}") from None
    check_basis(method.basis)
    if method.solvent:
        _ = method.continuum


def calculate(sample: Sample, method: Method) -> Sample:
    """The sample with its labels, or with the reason why it has none."""
    if sample.cell is not None:
        return sample.failed("it is periodic: for a box of water, use --method almo-eda")
    try:
        # NumPy, SciPy and PySCF each bring a thread pool, and together they halve the speed.
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1, "blas"):
            return _calculate(sample.with_geometry(method.conformers), method)
    except (ValueError, ArithmeticError, RuntimeError, MemoryError) as error:
        return sample.failed(str(error).strip() or type(error).__name__)


def ground_state(sample: Sample, method: Method) -> Any:
    """PySCF's converged mean field."""
    numbers, positions = sample.geometry
    if (numbers.sum() - sample.charge) % 2 or (sample.smiles and sample.known.radical):
        raise InputError("it is a radical, and only closed shells are computed")
    atoms = list(zip(numbers.tolist(), positions, strict=True))
    potentials = {SYMBOLS[z]: core_potential(method.basis, z) for z in np.unique(numbers).tolist()}
    ecp = {symbol: potential for symbol, potential in potentials.items() if potential}
    molecule = gto.M(
        atom=atoms, basis=method.basis, ecp=ecp, charge=sample.charge, verbose=0, parse_arg=False
    )
    if molecule.nao > MAX_FUNCTIONS:
        raise InputError(
            f"it needs {molecule.nao} basis functions, and the limit is {MAX_FUNCTIONS}"
        )
    if method.is_fast:
        ground = casida.FastLDA(molecule, method.functional)
    else:
        ground = dft.RKS(molecule, xc=method.functional).density_fit()
        if method.solvent:
            ground = ground.PCM()
            _, ground.with_solvent.eps, ground.with_solvent.eps_optical = method.continuum
    ground.kernel()
    if not ground.converged:
        raise ArithmeticError(f"the ground state did not converge in {ground.max_cycle} cycles")
    return ground


def _calculate(sample: Sample, method: Method) -> Sample:
    ground = ground_state(sample, method)
    occupied = ground.mol.nelectron // 2
    # The core orbitals that no potential has replaced are frozen.
    frozen = occupied - (valence_electrons(sample.geometry[0]).sum() - sample.charge) // 2
    if not frozen < occupied < len(ground.mo_energy):
        raise InputError("it has no valence electrons, or no empty orbitals")
    sticks = None
    if not method.ground_state:
        solve = casida.excitations if method.is_fast else iterative_excitations
        energies, dipoles = solve(ground, frozen, MAX_EXCITATION)
        if not len(energies):
            raise InputError(f"it has no excitation below {MAX_EXCITATION} hartree")
        sticks = Sticks.from_dipoles(energies.astype(np.float32), dipoles.astype(np.float32))
    homo, lumo = ground.mo_energy[occupied - 1 : occupied + 1]
    levels = ground.mo_energy[frozen:]
    return replace(
        sample,
        level=str(method),
        columns=sample.columns | {"homo": f"{homo:.6f}", "lumo": f"{lumo:.6f}"},
        spectra=(sticks,) if sticks else (),
        orbital_energies=levels[levels <= max(homo + MAX_EXCITATION, lumo)].astype(np.float32),
        density=_valence_density(ground, ground.mo_coeff[:, frozen:occupied]),
        features={},
    )


def _valence_density(ground: Any, orbitals: np.ndarray) -> FittedDensity:
    if isinstance(ground, casida.FastLDA):
        three_centre, metric = ground.three_centre, ground.metric
    else:
        three_centre, metric = casida.fitting_integrals(ground.mol)
    coefficients = casida.fit(2 * orbitals @ orbitals.T, three_centre, metric)
    return FittedDensity(coefficients.astype(np.float32))


def iterative_excitations(
    ground: Any, frozen: int, highest: float
) -> tuple[np.ndarray, np.ndarray]:
    """PySCF's own TDDFT, asked for more states until one lies above `highest` hartree."""
    occupied = ground.mol.nelectron // 2
    gaps = ground.mo_energy[None, occupied:] - ground.mo_energy[frozen:occupied, None]
    count = (gaps < highest).sum() + 3
    while True:
        solver = ground.TDDFT()
        solver.frozen, solver.nstates = int(frozen), int(min(count, gaps.size))
        solver.kernel()
        if solver.e.max() > highest or count >= gaps.size:
            break
        count = int(1.3 * count) + 3
    wanted = solver.e <= highest
    if not np.all(np.asarray(solver.converged)[wanted]):
        raise ArithmeticError("the excited states did not converge")
    return solver.e[wanted], solver.transition_dipole()[wanted]
