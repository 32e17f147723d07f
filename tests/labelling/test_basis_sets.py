import numpy as np
import pytest
from ase.build import molecule
from pyscf import gto
from pyscf.gto.ft_ao import ft_ao

import specml
from specml import InputError
from specml.data.density import FITTING_BASIS
from specml.labelling.basis_sets import check_basis, core_potential
from specml.labelling.calculation import calculate
from specml.labelling.method import Method
from specml.spectra.units import EV_PER_HARTREE


def valence_electrons(sample):
    atoms = list(zip(sample.numbers.tolist(), sample.positions, strict=True))
    integrals = ft_ao(gto.M(atom=atoms, basis=FITTING_BASIS, verbose=0), np.zeros((1, 3)))[0].real
    return integrals @ sample.density.coefficients


@pytest.mark.parametrize(
    ("structure", "basis"),
    [(molecule("H2O"), basis) for basis in ("ccECP_cc-pVDZ", "sbkjc", "bfd-vdz", "crenbl")]
    + [("I", basis) for basis in ("def2-svp", "lanl2dz", "crenbl")],
)
def test_valence_only_sets_agree_with_an_all_electron_one(structure, basis):
    sample = specml.read(structure)[0]
    ours, full = (calculate(sample, Method(basis=b, ground_state=True)) for b in (basis, "dzvp"))
    # Both molecules have four valence orbitals, and a HOMO near −6.6 eV at this level.
    assert ours.orbital_energies[:4] == pytest.approx(full.orbital_energies[:4], abs=0.05)
    assert ours.orbital_energies[3] == pytest.approx(ours.scalar("homo"), abs=1e-5)
    assert ours.scalar("homo") * EV_PER_HARTREE == pytest.approx(-6.6, abs=0.3)
    assert valence_electrons(ours) == pytest.approx(8, abs=0.03)


def test_excitations_with_a_core_potential():
    water = molecule("H2O")
    ours = calculate(specml.read(water)[0], Method(basis="sbkjc")).sticks
    atoms = list(zip(water.numbers, water.positions, strict=True))
    system = gto.M(atom=atoms, basis="sbkjc", ecp={"O": "sbkjc"}, verbose=0)
    theirs = system.RKS(xc="lda,pz").run().TDDFT().run(nstates=3)
    np.testing.assert_allclose(ours.positions[:3], theirs.e, atol=1e-3)


@pytest.mark.parametrize(
    ("basis", "number", "core"),
    [
        ("stuttgart", 8, 2),
        ("ccecp-cc-pvtz@2s2p", 16, 10),
        ("ccecp-he-cc-pvdz", 16, 2),
        ("qavg-vszps", 6, 2),
        ("aug-cc-pvdz-pp", 47, 28),
        ("cc-pwcvtz-pp", 30, 10),
        ("def2-mtzvp", 53, 28),
        ("ma-def2-svp", 53, 28),
        ("lanl08", 17, 10),
    ],
)
def test_published_core_sizes(basis, number, core):
    assert core_potential(basis, number)[0] == core


@pytest.mark.parametrize("basis", ["sto-3g", "6-31g(d,p)", "cc-pcvdz", "lanl2dz", "dyall-v2z"])
def test_all_electron_sets_get_no_potential(basis):
    assert not any(core_potential(basis, number) for number in (3, 6, 9))


@pytest.mark.parametrize(
    ("basis", "number", "cause"),
    [
        ("minao", 53, "core of I"),
        ("cc-pvdz-pp-nr", 47, "core of Ag"),
        ("ano-rcc", 78, "core of Pt"),
        ("cc-pvdz-pp", 1, "no functions for H"),
        ("stuttgart", 30, "valence electrons of Zn"),
    ],
)
def test_an_element_that_the_set_cannot_describe(basis, number, cause):
    with pytest.raises(InputError, match=cause):
        core_potential(basis, number)


@pytest.mark.parametrize("basis", ["gth-dzvp", "DZVP-MOLOPT-GTH", "weigend", "cc-pvdz-ri"])
def test_sets_that_suit_no_molecule(basis):
    with pytest.raises(InputError, match=r"pseudopotentials|density fitting"):
        check_basis(basis)
