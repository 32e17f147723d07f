import lzma
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from ase.build import molecule
from processes import python
from pyscf import dft, gto

import specml
from specml import InputError
from specml.data.density import Volume
from specml.labelling.calculation import calculate
from specml.labelling.method import Method
from specml.representations.density import Density

BOHR = 0.529177210544
WATER = molecule("H2O")


def cube_text(values, origin, step, angstrom=False, atoms=WATER, count=None):
    """Lengths come in Å, and are written in bohr unless asked otherwise."""
    unit, sign = (1, -1) if angstrom else (BOHR, 1)
    rows = [[count or len(atoms), *(origin / unit)]]
    rows += [[sign * n, *axis] for n, axis in zip(values.shape, np.diag(step) / unit, strict=True)]
    rows += [
        [z, float(z), *(p / unit)] for z, p in zip(atoms.numbers, atoms.positions, strict=True)
    ]
    header = "\n".join(" ".join(map(str, row)) for row in rows)
    return f"title\n\n{header}\n" + "\n".join(f"{value:.5E}" for value in values.ravel()) + "\n"


@pytest.fixture(scope="module")
def water():
    """PySCF's own orbitals on a box: [x, y, z, orbitals], its origin and its step."""
    origin, step = np.array([-3.03, -3.5, -3.27]), np.array([0.12, 0.14, 0.13])
    mole = gto.M(
        atom=list(zip(WATER.numbers, WATER.positions, strict=True)), basis="6-31++g*", verbose=0
    )
    points = origin + step * np.indices((51, 51, 51)).reshape(3, -1).T
    orbitals = (
        mole.eval_gto("GTOval", points / BOHR) @ dft.RKS(mole, xc="lda,pz").run().mo_coeff[:, :5]
    )
    return orbitals.reshape(51, 51, 51, 5), origin, step


def valence(orbitals):
    return 2 * (orbitals[..., 1:] ** 2).sum(-1)


def electrons(density, spacing=0.5):
    return density.sum() * (spacing / BOHR) ** 3


def test_a_cube_in_either_unit_equals_the_fitted_density(water, file):
    orbitals, origin, step = water
    fitted = Density()(calculate(specml.read(WATER)[0], Method(ground_state=True)))["density"]
    assert electrons(fitted) == pytest.approx(8, abs=0.02)
    packed = lzma.compress(
        cube_text(valence(orbitals), origin, step, angstrom=True).encode(), preset=0
    )
    mirrored = cube_text(valence(orbitals)[::-1], origin + step * [50, 0, 0], step * [-1, 1, 1])
    per_cubic_angstrom = cube_text(valence(orbitals) / BOHR**3, origin, step)
    for path in (
        file("a.cube.xz", packed),
        file("b.cube", mirrored),
        file("c.cube", per_cubic_angstrom),
    ):
        sample = specml.read(path)[0]
        assert sample.smiles == "O"
        np.testing.assert_allclose(Density()(sample)["density"], fitted, atol=0.025 * fitted.max())


def as_sample(values, origin, step):
    return replace(specml.read(WATER)[0], density=Volume(origin, step, lambda: values))


@pytest.mark.parametrize(("spacing", "smoothing"), [(0.15, 0), (0.4, 0.3), (0.7, 0.1)])
def test_resampling_keeps_the_electrons(water, spacing, smoothing):
    orbitals, origin, step = water
    found = Density((56, 54, 52), spacing, smoothing, round=False)(
        as_sample(valence(orbitals), origin, step)
    )
    assert electrons(found["density"], spacing) == pytest.approx(8, 1e-3)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda orbitals: 2 * (orbitals**2).sum(-1), "all-electron"),
        (lambda orbitals: orbitals[..., 4], "an orbital"),
        (lambda orbitals: orbitals[..., 4] ** 2, "one orbital"),
        (lambda orbitals: valence(orbitals)[:25], "box too small"),
    ],
)
def test_other_cubes_are_recognised(water, values, cause):
    with pytest.raises(InputError, match=cause):
        Density()(as_sample(values(water[0]), *water[1:]))


def test_what_does_not_fit_is_never_cropped(water, tiny):
    for sample in (tiny[0], as_sample(valence(water[0]), *water[1:])):
        with pytest.raises(InputError, match="does not fit"):
            Density(shape=(6, 6, 6))(sample)


def test_damaged_cubes(file):
    text = cube_text(np.ones((3, 3, 3)), np.zeros(3), np.full(3, 0.2))
    with pytest.raises(InputError, match="25 finite values for 27"):
        Density()(specml.read(file("a.cube", text[:-24]))[0])
    with pytest.raises(InputError, match="header"):
        specml.read(file("b.cube", text[:40]))
    with pytest.raises(InputError, match="orbital cube"):
        specml.read(
            file("c.cube", cube_text(np.ones((3, 3, 3)), np.zeros(3), np.ones(3), count=-3))
        )


def test_a_folder_per_molecule(water, file, tmp_path):
    sticks = specml.Sticks.from_dipoles(np.array([0.25, 0.4]), np.array([[1.0, 0, 0], [0, 1, 1]]))
    cube = cube_text(valence(water[0]), *water[1:])
    table = np.column_stack([[1, 2], sticks.positions, sticks.dipoles, sticks.strengths])
    energies = 0.0005 * np.arange(2000)
    lorentzians = sticks.broaden(specml.Grid(energies, "hartree"), specml.LineShape(0.3)).values
    for name in ("1", "2"):
        file(f"{name}/density_M{name}.cube", cube)
        np.savetxt(
            tmp_path / f"{name}/tddft_spectrum_gamma_150meV_M{name}.dat",
            np.column_stack([energies, *[lorentzians] * 4]),
        )
    np.savetxt(
        tmp_path / "1/tddft_spectrum_list_1.dat",
        table,
        header="  E [H] <x> <y> <z> <f>",
        comments="",
    )
    first, second = specml.read(tmp_path)
    assert (first.id, second.id) == ("1", "2")
    np.testing.assert_allclose(first.sticks.dipoles, sticks.dipoles, 1e-5)
    np.testing.assert_allclose(second.spectrum.values, sticks.broaden().values, atol=0.01)
    assert electrons(Density()(second)["density"]) == pytest.approx(8, 0.02)


def test_real_cubes(shared):
    small = specml.read(shared / "formats/cube/cubegen_h2o_5points.cube")[0]
    assert small.density.load().shape == (5, 5, 5)
    np.testing.assert_allclose(small.density.step / BOHR, 2.485368)
    with pytest.raises(InputError, match=r"holds 10\.0 electrons.*all-electron"):
        Density()(specml.read(shared / "formats/cube/psi4_nh3.cube.xz")[0])


@pytest.mark.parametrize("cores", [0, 2])
def test_the_shipped_model_reads_a_coarse_cube_without_pyscf(file, cores):
    """A voxel lies right on the oxygen, where the valence density has a cusp."""
    atoms = molecule("H2CO")
    mole = gto.M(
        atom=list(zip(atoms.numbers, atoms.positions, strict=True)), basis="6-31++g*", verbose=0
    )
    origin, step = atoms.positions[0] - 4.4, np.full(3, 0.2)
    points = origin + step * np.indices((44, 44, 44)).reshape(3, -1).T
    orbitals = dft.RKS(mole, xc="lda,pz").run().mo_coeff[:, cores:8]
    values = 2 * ((mole.eval_gto("GTOval", points / BOHR) @ orbitals) ** 2).sum(1)
    path = file("a.cube", cube_text(values.reshape(44, 44, 44), origin, step, atoms=atoms))
    code = "import sys; sys.modules['pyscf'] = None; import specml;"
    code += "specml.write(specml.load('uv-density').predict(sys.argv[1]), sys.argv[2])"
    python(code, path, path.with_suffix(".csv"))
    row = pd.read_csv(path.with_suffix(".csv")).iloc[0]
    if cores:
        expected = specml.load("uv-density").predict(atoms).spectrum.values[0]
        np.testing.assert_allclose(
            row.iloc[-900:].astype(float), expected, atol=0.08 * expected.max()
        )
    else:
        assert "all-electron" in row.message
