import shutil
from dataclasses import replace

import ase.io
import numpy as np
import pandas as pd
import pytest
from ase import Atoms
from ase.build import molecule
from ase.neighborlist import neighbor_list
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import specml
from specml.data.periodic import nearest
from specml.data.water import STRONGEST, only_water, strongest

DIMER = [
    [2.45, 3.89, 4],
    [2.07, 4.76, 4],
    [3.4, 4.04, 4],
    [5.35, 4.11, 4],
    [5.68, 3.63, 3.24],
    [5.68, 3.63, 4.76],
]


def box(seed=0, side=3):
    """Waters on a sheared lattice, each turned at random."""
    rng, cell = (
        np.random.default_rng(seed),
        side * np.array([[3, 0, 0], [0.5, 3, 0], [0.4, -0.5, 3]]),
    )
    atoms = Atoms(cell=cell, pbc=True)
    for place in np.ndindex(side, side, side):
        water = molecule("H2O")
        turned = Rotation.random(rng=rng).apply(water.positions - water.positions[0])
        atoms += Atoms("OHH", turned + place @ cell / side + rng.normal(0, 0.06, 3))
    atoms.wrap()
    return atoms


@pytest.fixture(scope="module")
def model():
    return specml.load("water-eda")


def energies(model, atoms, **options):
    return model.predict(atoms, **options).to_frame()[list(STRONGEST)].to_numpy()


@given(st.integers(0, 10**6), st.floats(1.5, 9))
def test_neighbours_agree_with_ase_in_any_cell(seed, size):
    rng = np.random.default_rng(seed)
    cell, points = size * (np.eye(3) + rng.uniform(-0.3, 0.3, (3, 3))), rng.normal(0, 9, (4, 3))
    owners, distances = neighbor_list("id", Atoms("H4", points, cell=cell, pbc=True), 4.0)
    found = nearest(points, points, cell, 9, 4.0).distances[:, 1:]
    for n, row in enumerate(found):
        np.testing.assert_allclose(
            row[np.isfinite(row)], np.sort(distances[owners == n])[:8], atol=1e-9
        )


def test_only_true_waters_are_kept_in_the_order_of_their_oxygens():
    parts = [("H2O", 0), ("CH3OH", 5), ("OH", 10), ("H2O2", 15), ("H2O", 20)]
    atoms = Atoms(cell=[30, 9, 9], pbc=True)
    for name, x in parts:
        atoms += Atoms(molecule(name).numbers, molecule(name).positions + np.array([x, 0, 0]))
    atoms += Atoms(
        "OH3",
        np.array([[0, 0, 0], [1, 0, 0], [-0.4, 0.9, 0], [-0.4, -0.9, 0]]) + np.array([25, 0, 0]),
    )
    atoms += Atoms("Zn", [[20, 0, 2.2]])
    atoms.wrap()
    kept = only_water(specml.read(atoms[::-1])[0])
    assert kept.positions[::3, 0].round().tolist() == [20, 0]
    np.testing.assert_allclose(
        np.linalg.norm(kept.positions[1::3] - kept.positions[::3], axis=1), 0.97, 0.01
    )
    assert "stripped H10C1O5Zn1" in kept.notes[0]


def test_each_pair_keeps_its_stronger_direction():
    found = strongest(np.array([[0, 1, -5.0], [1, 0, -1], [0, 2, -2], [2, 1, -3], [0, 0, -9]]), 3)
    assert [found[name].tolist() for name in STRONGEST] == [
        [-5, 0, -3],
        [-2, 0, 0],
        [0, -5, -2],
        [0, -3, 0],
    ]


def test_the_published_pairs_give_the_published_ranking(shared):
    folder = shared / "data/water-eda"
    data = specml.read(folder / "bulk125.extxyz", targets=folder / "bulk125-pairs.csv.xz")
    expected = pd.read_csv(folder / "bulk125-strongest.csv")
    for name in STRONGEST:
        np.testing.assert_allclose(
            np.concatenate([s.sites[name] for s in data]), expected[name], atol=1e-5
        )
    own = specml.read(shared / "formats/cp2k/bulk125-eda.dat")[0].sites["donor_1"]
    assert np.sqrt(np.mean((own - data[0].sites["donor_1"]) ** 2)) < 0.35


def test_frameworks_hold_no_water(shared, model):
    for name in ("Zn-DOBDC.cif", "Cu-MOF-74.cif"):
        assert "no water" in model.predict(shared / "data/water-eda" / name).messages[0]
    assert len(model.predict(shared / "data/water-eda/cpo27-cu-water.cif")) == 72


def test_the_hydrogen_bond_acceptor_is_the_donor(model):
    table = model.predict(Atoms("OH2OH2", DIMER), cell=[20]).to_frame()
    assert table["donor_1"][1] == table["acceptor_1"][0] < -2
    assert (table["donor_1_partner"][1], table["acceptor_1_partner"][0], table["donor_1"][0]) == (
        1,
        2,
        0,
    )


def test_symmetries_and_supercells(model):
    atoms = box(side=2)  # much smaller than twice the reach
    expected = energies(model, atoms)
    turn = -Rotation.from_rotvec([0.3, -1.1, 0.7]).as_matrix()
    moved = Atoms(atoms.numbers, atoms.positions @ turn + 40, cell=atoms.cell @ turn, pbc=True)
    order = np.argsort(atoms.numbers, kind="stable")
    order[:16] = order[:16][::-1]
    for other in (moved, atoms[order]):
        np.testing.assert_allclose(energies(model, other), expected, 1e-3, 1e-3)
    np.testing.assert_allclose(energies(model, atoms * 9), np.tile(expected, (729, 1)), 1e-3, 1e-3)


def test_every_trajectory_format_gives_the_same_energies(model, tmp_path, file):
    frames = [box(0), box(1)]
    expected = energies(model, frames)
    for name in ("a.extxyz", "a.pdb", "a.cif"):
        ase.io.write(tmp_path / name, frames)
        np.testing.assert_allclose(energies(model, tmp_path / name), expected, 0.02, 0.05)
    rows = [[(s, *r) for s, r in zip(a.symbols, a.positions, strict=True)] for a in frames]
    cp2k = "".join(
        "81\n i = 0, E = -1.0\n" + "".join("{} {} {} {}\n".format(*r) for r in each)
        for each in rows
    )
    found = energies(model, file("pos.xyz", cp2k), cell=frames[0].cell.cellpar())
    np.testing.assert_allclose(found, expected, 1e-3, 1e-3)
    head = "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n81\nITEM: BOX BOUNDS xy xz yz pp pp pp\n"
    head += "0 11.7 1.5\n-1.5 9 1.2\n0 9 -1.5\nITEM: ATOMS id type x y z\n"
    dump = "".join(
        head
        + "".join(f"{n} {1 + (s == 'H')} {x} {y} {z}\n" for n, (s, x, y, z) in enumerate(each, 1))
        for each in rows
    )
    np.testing.assert_allclose(energies(model, file("a.lammpstrj", dump)), expected, 1e-3, 1e-3)


def test_faults_are_named(model, uv):
    atoms = box()
    scaled = [
        Atoms(atoms.numbers, atoms.positions * f, cell=atoms.cell * f, pbc=True)
        for f in (1.89, 0.1)
    ]
    cases = [
        Atoms(atoms.numbers, atoms.positions),
        Atoms("Ar", cell=[5] * 3, pbc=True),
        *scaled,
        "O",
    ]
    table = model.predict([*cases, atoms]).to_frame()
    for message, cause in zip(
        table["message"], ["no cell", "no water", "bohr", "nm", "SMILES"], strict=False
    ):
        assert cause in message
    assert table["molecule"][5:].tolist() == list(range(1, 28))
    assert "periodic" in uv.predict(atoms).messages[0]


@pytest.mark.parametrize(("recipe", "epochs"), [("water-pairs", 30), ("soap-mlp", 2)])
def test_training_from_a_table_of_sites(cli, model, tmp_path, recipe, epochs):
    frames = [box(seed) for seed in range(6)]
    ase.io.write(tmp_path / "a.extxyz", frames)
    labels = model.predict(frames).to_frame()[["molecule", *STRONGEST[::-1]]]
    labels.assign(id=np.repeat(list("abcdef"), 27)).to_csv(tmp_path / "a.csv", index=False)
    for name, atoms in zip("abcdef", frames, strict=True):
        atoms.info["id"] = name
    ase.io.write(tmp_path / "a.extxyz", frames)
    cli("train", "a.extxyz", "--targets", "a.csv", "-m", recipe, "--epochs", epochs, "-o", "run")
    cli("predict", "a.extxyz", "-m", "run", "-o", "out.csv", "--plot", "out.png")
    assert (pd.read_csv(tmp_path / "out.csv")[list(STRONGEST)] <= 0).all().all()
    scores = specml.load(tmp_path / "run").card.scores["val"]
    assert scores["molecules"] == 27
    assert recipe == "soap-mlp" or scores["donor_rmse"] < scores["baseline"]["donor_rmse"] / 2


@pytest.mark.skipif(not shutil.which("cp2k"), reason="needs cp2k on the PATH")
def test_cp2k_labels_a_dimer(tmp_path):
    dimer = specml.read(Atoms("OH2OH2", DIMER, cell=[8] * 3, pbc=True))[0]
    data = specml.label(
        [dimer, replace(dimer, id="bare", cell=None)],
        tmp_path / "a.h5",
        method="almo-eda",
        workers=1,
    )
    assert data[0].sites["donor_1"] == pytest.approx([0, -3.7], abs=0.5)
    assert "no cell" in data.rejected[0].error
