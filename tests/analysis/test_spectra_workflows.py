"""Infrared and extreme-UV models, matching, curves and tuning."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml

import specml
from specml.analysis.libraries import from_scaffold
from specml.errors import InputError

PYRENE, PHENANTHRENE, ANTHRACENE = (
    "c1cc2ccc3cccc4ccc(c1)c2c34",
    "c1ccc2c(c1)ccc1ccccc12",
    "c1ccc2cc3ccccc3cc2c1",
)


@pytest.fixture(scope="module")
def pah():
    return specml.load("ir-pah")


def test_bands_fall_where_they_are_observed(pah):
    observed, harmonic = (pah.predict(PYRENE, frequency_scale=s).spectrum for s in (None, 1))
    assert harmonic.grid.points[:2].tolist() == [9.325, 27.555]
    np.testing.assert_array_equal(observed.values, harmonic.values)
    high = observed.grid.points > 2000
    assert observed.grid.points[high][observed.values[0, high].argmax()] == pytest.approx(
        3055, abs=25
    )
    assert observed.grid.points[~high][observed.values[0, ~high].argmax()] == pytest.approx(
        843, abs=20
    )


def test_ions_and_other_families_are_out_of_domain(pah):
    others = [
        "[CH+]1C=Cc2cccc3cccc1c23",
        "c1ccccc1-c1ccccc1",
        "C1CCC2CCCCC2C1",
        "O=C1c2ccccc2C(=O)c2ccccc12",
        "CCCCCCCCCCCC",
    ]
    assert (
        pah.predict([PYRENE, "[CH]1C=Cc2cccc3cccc1c23", *others]).status
        == ["ok"] * 2 + ["out_of_domain"] * 5
    )


def test_infrared_plots_follow_habit(pah):
    prediction = pah.predict(PYRENE)
    assert prediction.plot().axes[0].xaxis_inverted()
    assert prediction.plot(unit="um").axes[0].get_xlim() == (2.5, 20)
    assert np.nansum(prediction.view("µm").values) == pytest.approx(
        prediction.spectrum.values.sum(), 1e-3
    )


def test_a_real_matrix_spectrum_is_matched_to_its_isomer(shared):
    result = specml.match(
        shared / "formats/pahdb/pahdb-experimental_cutdown.xml", [ANTHRACENE, PHENANTHRENE, PYRENE]
    )
    assert result.table["smiles"][0] == PHENANTHRENE


def test_match_finds_a_shifted_calculation(cli, small, tmp_path):
    sample = next(s for s in small if s.known.heavy_atoms > 3)
    spectrum = sample.sticks.broaden()
    rows = np.column_stack([spectrum.grid.points_in("eV") + 0.3, spectrum.values])[300:800]
    np.savetxt(tmp_path / "a.txt", rows / [1, 10], header="Energy (eV) Abs")
    cli(
        "match",
        "a.txt",
        "CCCC",
        "x(",
        sample.smiles,
        "C=CC=O",
        "--max-shift",
        0.5,
        "-o",
        "a.csv",
        "--plot",
        "a.png",
        status=3,
    )
    table = pd.read_csv(tmp_path / "a.csv")
    assert (table["smiles"][0], table["status"][3]) == (sample.smiles, "error")
    assert table["shift"][0] == pytest.approx(0.3, abs=0.15)
    with pytest.raises(InputError, match="no absorption spectrum, only ir"):
        specml.match(tmp_path / "a.txt", PYRENE, "ir-pah")


def test_xuv_relaxes_with_uff_and_sums_to_one():
    model = specml.load("xuv")
    sample = specml.read("CC(=O)CF")[0]
    typed, placed = (
        model.predict(s).spectrum.values for s in (sample, sample.with_geometry(force_field="uff"))
    )
    np.testing.assert_allclose(typed, placed, 0.02, 1e-5)
    assert typed.sum() == pytest.approx(1, 0.02)


def test_regions_ranks_and_sizes(cli, pah, tmp_path):
    library = from_scaffold("[*:1]c1ccc2ccc([*:2])cc2c1", {1: "H,C,CC,O,c1ccccc1", 2: "C=C,C#C,OC"})
    pah.predict(library).to_frame().to_csv(tmp_path / "a.csv", index=False)
    losses = ["--loss", "jsd", "--loss", "emd", "--loss", "sis"]
    cli(
        "benchmark", "a.csv", "-m", "force-field", *losses, "--folds", 2, "--epochs", 1, "-o", "out"
    )
    table, ranks = (pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("benchmark", "ranks"))
    low = ranks.query("region == 'low'")
    assert low["hellinger"].tolist() == table["hellinger_low"][:3].rank().tolist()
    assert low["js"].isna().tolist() == [True, False, False]
    assert pd.read_csv(tmp_path / "out/by_carbon_count.csv")["molecules"].sum() == 3 * 15


@pytest.mark.parametrize(
    ("flag", "name"), [("--learning-curve", "training_size"), ("--resolution-curve", "bins")]
)
def test_curves(cli, small, tmp_path, flag, name):
    small[:150].save(tmp_path / "a.h5")
    cli("benchmark", "a.h5", "-m", "krr", flag, "--at", "4,100", "-o", "out")
    few, many = pd.read_csv(tmp_path / "out/benchmark.csv")["phi"][:2]
    assert (many > few) == (name == "training_size")
    assert (tmp_path / f"out/{name}.png").exists()


def test_two_workers_share_a_search_which_then_resumes(cli, file, tiny_file, tmp_path):
    file(
        "space.yaml",
        "regressor.regularisation: {low: 1.0e-4, high: 100.0, log: true}\n"
        "representation.radius: [1, 2]",
    )
    search = ["tune", tiny_file, "-m", "krr", "--space", "space.yaml", "-o", "search", "--trials"]
    workers = [
        subprocess.Popen([sys.executable, "-m", "specml_cli", *map(str, search), "6"]) for _ in "ab"
    ]
    assert [worker.wait() for worker in workers] == [0, 0]
    cli(*search, 9, "--sampler", "cma-es")
    trials = pd.read_csv(tmp_path / "search/trials.csv")
    best = yaml.safe_load((tmp_path / "search/best.yaml").read_text())
    assert len(trials) == 9
    assert best["regressor"]["regularisation"] == pytest.approx(
        trials["params_regressor.regularisation"][trials["value"].idxmin()]
    )
    assert "another recipe" in cli(*search, 9, "--metric", "kl", status=1).output


def test_hopeless_trials_are_pruned(tiny, quick, file, tmp_path):
    specml.tune(
        tiny,
        quick,
        tmp_path / "a",
        file("a.yaml", "learning_rate: [0.01]"),
        trials=4,
        settings={"epochs": 6},
    )
    import optuna

    from specml.training.search import Pruning

    storage = optuna.storages.JournalStorage(
        optuna.storages.journal.JournalFileBackend(str(tmp_path / "a/trials.log"))
    )
    trial = optuna.load_study(
        study_name="specml", storage=storage, pruner=optuna.pruners.MedianPruner(4, 3)
    ).ask()
    with pytest.raises(optuna.TrialPruned):
        specml.train(tiny, quick, epochs=6, learning_rate=1e-9, callbacks=[Pruning(trial)])


@pytest.mark.parametrize("name", ["soap-mlp", "schnet", "dimenet++", "mace", "density-cnn-paper"])
def test_shipped_spaces_fit_their_recipes(name):
    from specml.recipes import ENCODERS
    from specml.recipes.search_space import load_space

    ends = {key: c[-1] if isinstance(c, list) else c.high for key, c in load_space(name).items()}
    assert ENCODERS.options(specml.load_recipe(name, ends).encoder)


def test_match_names_its_model_and_ranks_nothing_out_of_its_domain():
    bands = specml.load("ir-pah").predict(PYRENE).spectrum
    measured = replace(bands, values=bands.values[0])
    table = specml.match(measured, ["CCOC(C)=O", PYRENE]).table
    assert table["rank"].tolist() == ["1", ""] and table.smiles[0] == PYRENE
    assert set(table.compared_by) == {"ir-pah"} and np.isnan(table.pearson[1])
    with pytest.raises(InputError, match=r"(?s)no candidate can be ranked.*ir-pah"):
        specml.match(measured, ["CCOC(C)=O", "CCC(=O)OC"])


def test_a_candidate_with_its_own_spectrum_is_compared_by_that():
    def ester(smiles, *wavenumbers):
        modes = specml.Sticks(np.array(wavenumbers, float), np.ones(3), kind="ir")
        return specml.Sample(smiles=smiles, level="B3LYP/6-31G*", spectra=(modes,))

    right, wrong = ester("CCOC(C)=O", 1300, 1820, 3100), ester("CCC(=O)OC", 1200, 1820, 3100)
    observed = replace(right.sticks, positions=0.96 * right.sticks.positions)
    measured = observed.broaden(line=specml.LineShape(20, 0, "cm-1"))
    table = specml.match(measured, [wrong, right, PYRENE]).table
    assert table.smiles.tolist() == [right.smiles, wrong.smiles, PYRENE] and table.pearson[0] > 0.99
    assert table.compared_by[0] == "its own B3LYP/6-31G*, scaled by 0.96"
