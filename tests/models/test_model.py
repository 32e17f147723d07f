import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from ase.build import molecule
from processes import python
from rdkit import Chem
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy import stats

import specml
from specml import InputError
from specml.models.file import SHIPPED
from specml.models.scores import held_out


def test_one_row_per_input_in_order(uv, file):
    inputs = [
        "CC=O",
        "C1",
        molecule("C6H6"),
        file("a.smi", "C[Se]C selenide\nCO methanol"),
        Chem.MolFromSmiles("CC=O"),
    ]
    table = uv.predict(inputs).to_frame()
    assert table.id.tolist() == ["1", "2", "3", "selenide", "methanol", "6"]
    assert table.status.tolist() == ["ok", "error", "ok", "error", "ok", "ok"]
    assert "row 1: the model never saw the element Se" in table.message[3]
    values = table.iloc[:, 5:].to_numpy()
    assert np.isnan(values[[1, 3]]).all() and np.isfinite(values[[0, 2, 4, 5]]).all()
    np.testing.assert_allclose(values[0], values[5], 1e-3)
    assert len(uv.predict([]).to_frame()) == 0 and uv.predict("C1").status == ["error"]


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("C" * 20, "size"),
        ("CC(=O)[O-]", "charge -1"),
        ("C[CH2]", "radical"),
        ("CCCC.C=CC", "mixture"),
    ],
)
def test_out_of_domain_gives_values_and_the_reason(uv, smiles, reason):
    prediction = uv.predict(smiles)
    assert prediction.status == ["out_of_domain"] and reason in prediction.messages[0]
    assert np.isfinite(prediction.spectrum.values).all()


def test_tails_do_not_pass_for_absorption(uv):
    prediction = uv.predict(["CCCCO", "C=CC=C"])
    assert (prediction.spectrum.values[:, 100] > 0).all()  # the model's own grid keeps the curve
    epsilon = prediction.view("nm")
    assert epsilon.quantity == "epsilon" and not epsilon.values[:, epsilon.grid.points > 330].any()
    for peaks, onset in zip(prediction.peaks(), prediction.onset, strict=True):
        assert all(onset < peak.eV < 12.2 for peak in peaks)
    butadiene = prediction.peaks()[1][0]
    assert 200 < butadiene.nm < 245 and butadiene.height > 1e4 and not butadiene.in_continuum


def test_textbook_bands_of_drugs():
    ibuprofen, caffeine = "CC(C)Cc1ccc(cc1)C(C)C(=O)O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C"
    peaks = specml.load("uv-vis").predict([ibuprofen, caffeine]).peaks()
    assert all(peak.nm < 300 for peak in peaks[0]) and 265 < peaks[1][0].nm < 285


def test_the_plot_starts_at_the_onset_and_shades_the_continuum(uv):
    prediction = uv.predict(["C=CC=C"])
    figure = prediction.plot(unit="eV")
    (axes,) = figure.axes
    assert axes.lines[0].get_xdata().min() == pytest.approx(prediction.onset[0], abs=0.02)
    assert axes.patches[0].get_x() == pytest.approx(prediction.continuum[0])
    assert "LDA" in figure.get_suptitle()


def test_scores_equal_an_independent_calculation(trained, tiny):
    scores, predicted = specml.evaluate(trained, tiny), trained.predict(tiny).spectrum.values
    reference = np.array([sample.sticks.broaden().values for sample in tiny])
    assert scores["pearson"] == pytest.approx(
        stats.pearsonr(predicted, reference, axis=1)[0].mean(), 1e-5
    )
    alpha, guess = reference.sum(1), predicted.sum(1)
    assert scores["alpha_r2"] == pytest.approx(
        1 - np.mean((alpha - guess) ** 2) / alpha.var(), 1e-3
    )
    training = reference[trained.used(tiny, "train")]
    mean = (training / training.sum(1, keepdims=True)).mean(0)
    assert scores["baseline"]["pearson"] == pytest.approx(
        stats.pearsonr(mean, reference, axis=1)[0].mean(), 1e-5
    )


def test_by_default_nothing_that_was_learned_is_scored(trained, tiny):
    assert [len(held_out(trained, tiny, split)) for split in (None, "test", "train", "all")] == [
        4,
        4,
        32,
        40,
    ]


def test_damaged_and_foreign_model_files(file, tmp_path):
    whole = (SHIPPED / "uv.specml").read_bytes()
    for size in (0, 100, len(whole) - 4):
        with pytest.raises(InputError, match="truncated"):
            specml.load(file("a.specml", whole[:size]))
    for metadata, cause in [
        (None, "not a specml"),
        ({"specml": json.dumps({"format_version": 99})}, "newer"),
    ]:
        save_file({"a": np.zeros(1)}, tmp_path / "b.specml", metadata)
        with pytest.raises(InputError, match=cause):
            specml.load(tmp_path / "b.specml")
    with pytest.raises(InputError, match="Did you mean 'uv'"):
        specml.load("uvv")


@pytest.mark.parametrize("name", specml.list_models())
def test_shipped_models_are_small_documented_and_import_little(name):
    assert (SHIPPED / f"{name}.specml").stat().st_size < 5e6
    assert {"about", "data", "command"} <= set(specml.list_models()[name]["provenance"])
    code = "import sys, specml; result = specml.load(sys.argv[1]).predict(sys.argv[2])"
    code += "; print(result.status[0], *sys.modules)"
    box = Path(__file__).parents[2] / "examples/water.extxyz"
    status, *modules = python(code, name, str(box) if name == "water-eda" else "CO").split()
    assert status != "error"
    assert not {"lightning", "torch_geometric", "e3nn", "torchmetrics", "sklearn"} & set(modules)


def test_the_first_file_formats_still_give_the_same_results():
    folder = Path(__file__).parent / "format-1"
    data, expected = (
        specml.read(folder / "data.h5"),
        json.loads((folder / "scores.json").read_text()),
    )
    for name, score in expected.items():
        assert specml.evaluate(specml.load(folder / name), data)["rmse"] == pytest.approx(
            score, 1e-3
        )


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parent.glob("format-*/*.specml")),
    ids=lambda p: f"{p.parent.name}-{p.stem}",
)
def test_earlier_formats_give_every_value_that_they_gave(path, tmp_path):
    """`predictions.npz` is from the last release that wrote that format, or a later one."""
    data, expected = specml.read(path.parent / "data.h5"), np.load(path.parent / "predictions.npz")
    inputs = path.parents[3] / "examples/water.extxyz" if path.stem == "water" else data[:4]
    specml.load(path).save(tmp_path / "new.specml")
    for model in (path, tmp_path / "new.specml"):
        found = specml.load(model).predict(inputs)
        table = found.to_frame().select_dtypes("number").to_numpy("f4", na_value=np.nan)[:64]
        np.testing.assert_allclose(table, expected[path.stem], 2e-3, 1e-5)
        if found.spectrum:
            np.testing.assert_allclose(found.spectrum_std, expected[f"{path.stem} std"], 2e-3, 1e-5)


def test_a_data_set_of_the_second_format_is_whole():
    first = specml.read(Path(__file__).parent / "format-2/data.h5")[0]
    assert first.sticks.kind == "absorption" and first.sticks.complete_to and first.baseline


def test_an_absorbance_model_of_the_first_format_is_scored(tmp_path):
    """It has the quantity absorbance, but did not scale its spectra to a maximum of 1."""
    path = Path(__file__).parent / "format-1/fingerprint-mlp.specml"
    with safe_open(path, "numpy") as file:
        card = json.loads(file.metadata()["specml"])
    card["targets"] |= {"quantity": "absorbance", "line": None}
    save_file(load_file(path), tmp_path / "a.specml", {"specml": json.dumps(card)})
    model, data = specml.load(tmp_path / "a.specml"), specml.read(path.parent / "data.h5")
    curves = [replace(s.sticks.broaden(model.targets.grid), quantity="absorbance") for s in data]
    measured = specml.Dataset([s.with_spectra(c) for s, c in zip(data, curves, strict=True)])
    expected = specml.evaluate(specml.load(path), data)["rmse"]
    assert specml.evaluate(model, measured)["rmse"] == pytest.approx(expected, 1e-3)


def test_any_change_to_a_model_file_is_noticed(trained, tmp_path, file):
    trained.save(tmp_path / "a.specml")
    whole = (tmp_path / "a.specml").read_bytes()
    middle, point = len(whole) * 3 // 4, whole.index(b"0.0005,")
    for damaged in (
        whole[:middle] + bytes(4096) + whole[middle + 4096 :],
        whole[:point] + b"0.0004" + whole[point + 6 :],
    ):
        with pytest.raises(InputError, match="damaged"):
            specml.load(file("b.specml", damaged))


def test_fine_tuning_keeps_an_old_force_field():
    from specml.training.fine_tuning import inherit
    from specml.training.plan import spelled_out

    parent = specml.load(Path(__file__).parent / "format-2/force-field.specml")
    model = specml.Model(parent.card.model_copy(update={"recipe": spelled_out(parent.recipe)}))
    assert model.heads[0].units.rim.any()
    inherit(model, parent)
    assert model.heads[0].atom.weight.equal(parent.heads[0].atom.weight)
    assert not model.heads[0].units.rim.any()


def test_a_numerical_failure_is_one_rows_error(trained, monkeypatch):
    forward = trained.network.forward

    def fragile(batch):
        if (batch["numbers"] == 7).any():
            raise torch.linalg.LinAlgError("it did not converge")
        return forward(batch)

    smiles = ["CC", "CN", "CO", "bad(", "CC=O"]
    expected = trained.predict(smiles)
    monkeypatch.setattr(trained.network, "forward", fragile)
    found = trained.predict(smiles)
    assert [status == "error" for status in found.status] == [False, True, False, True, False]
    assert "did not converge" in found.messages[1] and found.owners.tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_allclose(found.spectrum.values[::2], expected.spectrum.values[::2], 1e-4)


def test_a_branched_alkane_does_not_end_a_run():
    result = specml.load("ir-pah").predict(["CC(CC(C)(C)C)CC(C)(C)C", "c1ccc2ccccc2c1"])
    assert result.status[0] != "ok" and result.status[1] == "ok"


@pytest.mark.parametrize("name", specml.list_models())
def test_the_callers_settings_neither_matter_nor_change(name):
    box = Path(__file__).parents[2] / "examples/water.extxyz"
    inputs, threads = box if name == "water-eda" else "CC=O", torch.get_num_threads()
    expected = specml.load(name).predict(inputs).to_frame()
    torch.set_default_dtype(torch.float64)
    try:
        found = specml.load(name).predict(inputs).to_frame()
        assert (torch.get_default_dtype(), torch.get_num_threads()) == (torch.float64, threads)
    finally:
        torch.set_default_dtype(torch.float32)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-2, atol=1e-4)


def test_several_solvents_give_a_row_each(file):
    model, path = (
        specml.load("lambda-max"),
        file("a.csv", "smiles,solvent\nCN(C)c1ccc(cc1)[N+](=O)[O-],\nc1ccccc1,DMSO"),
    )
    table = model.predict(path, solvent=["water", "hexane"]).to_frame()
    assert table.solvent.tolist() == ["water", "hexane", "DMSO"]
    assert table.lambda_max[0] > table.lambda_max[1] + 15  # a charge-transfer band
