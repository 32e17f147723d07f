from dataclasses import replace

import h5py
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import specml
from specml import Dataset, Grid, InputError, Spectrum, Sticks
from specml.data.density import Volume
from specml.data.splits import split

METHODS = ["random", "scaffold", "size", "kfold"]


def skeletons(part):
    return {sample.known.skeleton for sample in part.headers()}


def test_everything_survives_the_file(tiny, tmp_path):
    voxels = np.arange(24, dtype="f4").reshape(2, 3, 4)
    other = replace(
        tiny[1],
        id='naïve\n"name"',
        fold=0,
        solvent="water",
        spectra=(
            Sticks(np.array([1e3]), np.array([5.0]), kind="ir"),
            Spectrum(Grid([1, 2], "nm"), np.array([np.nan, 1]), "epsilon"),
        ),
        density=Volume(np.ones(3), np.full(3, 0.2), lambda: voxels),
    )
    Dataset([tiny[0], other.failed("why"), other]).save(tmp_path / "a.h5")
    data = specml.read(tmp_path / "a.h5")
    assert [sample.error for sample in data.rejected] == ["why"]
    np.testing.assert_array_equal(data[0].sticks.dipoles, tiny[0].sticks.dipoles)
    np.testing.assert_array_equal(data[0].density.coefficients, tiny[0].density.coefficients)
    back = data[1]
    assert (back.id, back.fold, back.solvent, back.facts) == (other.id, 0, "water", other.facts)
    assert (back.sticks.kind, back.spectrum.grid) == ("ir", other.spectrum.grid)
    np.testing.assert_array_equal(back.spectrum.values, [np.nan, 1])
    np.testing.assert_array_equal(back.density.load(), voxels)


def test_damaged_foreign_and_newer_files(tiny_file, file):
    with pytest.raises(InputError, match="truncated"):
        specml.read(file("cut.h5", tiny_file.read_bytes()[:5000]))
    for attributes, cause in [({"version": 99}, "newer specml"), ({"format": "x"}, "not a specml")]:
        path = file(f"{cause}.h5", tiny_file.read_bytes())
        with h5py.File(path, "r+") as opened:
            opened.attrs.update(attributes)
        with pytest.raises(InputError, match=cause):
            specml.read(path)


@pytest.fixture(scope="module")
def intact(tiny, tmp_path_factory):
    path = tmp_path_factory.mktemp("damage") / "a.h5"
    tiny[:2].save(path)
    return path


@given(st.floats(0, 1, exclude_max=True), st.integers(0, 8))
def test_damage_is_named_or_harmless(intact, place, bit):
    def contents(path):
        return [
            (s.id, s.positions.tolist(), s.sticks.strengths.tolist()) for s in Dataset.open(path)
        ]

    raw = bytearray(intact.read_bytes())
    at = int(place * len(raw))
    if bit < 8:
        raw[at] ^= 1 << bit
    else:
        raw[at : at + 512] = bytes(len(raw[at : at + 512]))
    (path := intact.with_name(f"{at}-{bit}.h5")).write_bytes(raw)
    try:
        assert contents(path) == contents(intact)
    except InputError as error:
        assert "damaged" in str(error)


def test_real_damaged_files_of_format_2(shared):
    for name in ("flipped-bit.h5", "zeroed-sector.h5"):
        with pytest.raises(InputError, match="damaged"):
            specml.read(shared / "faults/damaged" / name)


def test_many_data_sets_hold_few_files(tiny, intact, file):
    before = len(psutil.Process().open_files())
    paths = [file(f"{n}.h5", intact.read_bytes()) for n in range(100)]
    sets = [Dataset.open(path) for path in paths]
    assert all((data[1].positions == tiny[1].positions).all() for data in sets)
    assert len(psutil.Process().open_files()) < before + 40
    tiny[5:9].save(paths[0])
    with pytest.raises(InputError, match="has changed"):
        sets[0][0]
    del sets
    assert len(psutil.Process().open_files()) <= before + 1


def test_a_failed_write_keeps_the_old_file(tiny, tmp_path):
    path = tmp_path / "a.h5"
    tiny[:2].save(path)
    broken = replace(tiny[0], density=Volume(np.ones(3), np.ones(3), lambda: 1 / 0))
    with pytest.raises(ZeroDivisionError):
        Dataset([broken]).save(path)
    assert len(specml.read(path)) == 2 and list(tmp_path.iterdir()) == [path]


def test_derived_scalars(tiny):
    sticks = Sticks(np.array([0.2, 0.1]), np.array([0.5, 0.001]))
    sample = replace(tiny[0], spectra=(sticks,), columns={"HOMO": "-0.25", "lumo": "-0.05"})
    names = ("lowest_excitation", "optical_gap", "homo_lumo_gap", "ionisation_threshold")
    assert [sample.scalar(name) / 27.211386 for name in names] == pytest.approx(
        [0.1, 0.2, 0.2, 0.25]
    )


@pytest.fixture(scope="module")
def repeated(small):
    samples = small.headers()
    return Dataset(samples + samples[::3] + samples[::7])


@given(st.sampled_from(METHODS), st.integers(0, 1000))
def test_no_molecule_is_on_two_sides(repeated, method, seed):
    parts = split(repeated, method, seed=seed)
    assert all(parts) and sum(map(len, parts)) == len(repeated)
    assert sum(len(skeletons(part)) for part in parts) == len(skeletons(repeated))


def test_scaffolds_stay_together(repeated):
    train, _, test = split(repeated, "scaffold")
    assert not {s.known.scaffold for s in train} & {s.known.scaffold for s in test}


def test_size_holds_out_the_largest(repeated):
    train, _, test = split(repeated, "size")
    assert max(s.known.heavy_atoms for s in train) <= min(s.known.heavy_atoms for s in test)


def test_folds_test_each_sample_once(small):
    ids = [s.id for fold in range(5) for s in split(small, "kfold", fold=fold).test.headers()]
    assert sorted(ids) == sorted(s.id for s in small.headers())


def test_given_folds_and_splits_are_kept_but_do_not_leak(file):
    rows = "C,Train,0\nCC,train,1\nOCC,train,1\nCCO,TEST,2\nCN,validation,0\nCO,train,1"
    data = specml.read(file("a.csv", f"smiles,split,fold\n{rows}"))
    assert [[s.smiles for s in part] for part in split(data)] == [
        ["C", "CC", "CO"],
        ["CN"],
        ["CCO"],
    ]
    assert [s.smiles for s in split(data, "kfold", fold=0).test] == ["C", "CN"]
