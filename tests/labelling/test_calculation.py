import numpy as np
import pytest
from ase.build import molecule
from pyscf import dft, gto

import specml
from specml import InputError, Sticks
from specml.labelling.calculation import calculate, check
from specml.labelling.method import Method


def correlation(a, b):
    return np.corrcoef(a.broaden().values, b.broaden().values)[0, 1]


def pyscf_molecule(atoms, basis):
    return gto.M(
        atom=list(zip(atoms.numbers, atoms.positions, strict=True)), basis=basis, verbose=0
    )


def test_the_fast_solver_equals_pyscfs_full_matrices():
    atoms = molecule("H2CO")
    ours = calculate(specml.read(atoms)[0], Method())
    ground = dft.RKS(pyscf_molecule(atoms, "6-31++g*"), xc="lda,pz").run()
    a, b = (m.reshape(m.shape[0] * m.shape[1], -1) for m in ground.TDDFT().get_ab())
    root = np.sqrt(np.diag(a - b))
    squares, vectors = np.linalg.eigh(root[:, None] * (a + b) * root)
    pairs = (
        ground.mo_coeff[:, :8].T @ ground.mol.intor("int1e_r") @ ground.mo_coeff[:, 8:]
    ).reshape(3, -1)
    kept = squares <= 0.25
    theirs = Sticks.from_dipoles(
        squares[kept] ** 0.5,
        ((pairs * root) @ vectors[:, kept] * np.sqrt(2 / squares[kept] ** 0.5)).T,
    )
    assert correlation(ours.sticks, theirs) > 0.995
    assert ours.sticks.broaden().values.sum() == pytest.approx(theirs.broaden().values.sum(), 0.06)
    np.testing.assert_allclose(ours.sticks.positions[:8], theirs.positions[:8], atol=2e-3)
    np.testing.assert_allclose(ours.orbital_energies[:8], ground.mo_energy[2:10], atol=1e-3)
    assert ours.scalar("homo") == pytest.approx(ground.mo_energy[7], abs=1e-3)


def test_it_reproduces_the_reference_data(shared):
    import pandas as pd

    from specml.io.reader import stream

    states = pd.read_parquet(shared / "data/qm7-lda/states.parquet")
    for number, sample in zip(
        range(12), stream(shared / "data/qm7-lda/structures.extxyz.xz"), strict=False
    ):
        if number % 4 == 2:
            own = states[states.id == sample.id]
            reference = Sticks.from_dipoles(own.energy.to_numpy(), own[["x", "y", "z"]].to_numpy())
            assert correlation(calculate(sample, Method()).sticks, reference) >= 0.998


def test_other_levels_go_through_pyscf():
    atoms = molecule("H2O")
    ours = calculate(specml.read(atoms)[0], Method("pbe0", "sto-3g"))
    theirs = dft.RKS(pyscf_molecule(atoms, "sto-3g"), xc="pbe0").run().TDDFT().run(nstates=3)
    assert ours.level == "TD-PBE0/STO-3G in vacuum"
    np.testing.assert_allclose(ours.sticks.positions, theirs.e[theirs.e < 0.5], atol=1e-3)
    np.testing.assert_allclose(
        ours.sticks.strengths, theirs.oscillator_strength()[theirs.e < 0.5], atol=1e-3
    )


def test_water_binds_an_anions_electrons():
    hydroxide = specml.read("[OH-]")[0]
    gas, solution = (
        calculate(hydroxide, Method("pbe", "6-31g", solvent)) for solvent in ("", "Water")
    )
    assert solution.scalar("homo") < gas.scalar("homo") - 0.1 and len(solution.sticks.positions)


def test_excitations_feel_the_solvents_own_refractive_index():
    atoms = molecule("H2O")
    ours = calculate(specml.read(atoms)[0], Method("pbe", "sto-3g", "Carbon disulfide"))
    ground = dft.RKS(pyscf_molecule(atoms, "sto-3g"), xc="pbe").density_fit().PCM()
    ground.with_solvent.solvent = "carbon disulfide"
    theirs = ground.run().TDDFT().run(nstates=3)
    np.testing.assert_allclose(ours.sticks.positions, theirs.e[theirs.e < 0.5], atol=3e-5)
    assert Method(solvent="CS2").continuum[1:] == pytest.approx((2.61, 1.632**2), 0.02)


def test_the_level_names_the_solvent_that_was_used():
    names = [Method(solvent=text).continuum.name for text in ("c1ccccc1", "C1CCCCC1", "PBS", "2.4")]
    assert names == ["benzene", "cyclohexane", "water", "2.4"]
    assert str(Method(solvent="H2O")) == str(Method(solvent="Water"))
    with pytest.raises(InputError, match="unknown solvent"):
        check(Method(solvent="BOP"))  # it would parse as a SMILES


def test_failures_are_reasons():
    assert "radical" in calculate(specml.read("[CH3]")[0], Method()).error
    assert "asis" in calculate(specml.read("CI")[0], Method()).error


@pytest.mark.parametrize("method", [Method("b3lpy"), Method(basis="6-99q"), Method(solvent="watr")])
def test_misspelt_names(method):
    with pytest.raises(InputError, match=r"knows no|Did you mean 'water'"):
        check(method)
