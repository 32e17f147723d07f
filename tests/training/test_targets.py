"""Several targets, several sources and several networks in one model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import specml
from specml import Dataset, InputError, Sticks
from specml.data.headings import read_heading
from specml.training import SpectraDataModule

SMALL = {"encoder.hidden": 16, "encoder.steps": 1, "readout": [16], "split.method": "random"}


@pytest.mark.parametrize(
    ("heading", "size", "expected"),
    [
        ("lambda_max", 450, ("absorption", "nm")),
        ("λmax", 2.5, ("absorption", "")),
        ("Absorption max (nm)", 450, ("absorption", "nm")),
        ("Emission max (nm)", 500, ("emission", "nm")),
        ("λem", 500, ("emission", "nm")),
        ("lambda_emission", 500, ("emission", "nm")),
        ("Stokes shift (nm)", 50, ("scalar", "nm")),
        ("abs FWHM (cm-1)", 3000, ("scalar", "cm-1")),
        ("S1 (eV)", 4, ("scalar", "eV")),
        ("homo_lumo_gap", 5, ("scalar", "eV")),
        ("homo_lumo_gap", 0.25, ("scalar", "")),
        ("temperature", 300, ("scalar", "")),
    ],
)
def test_headings(heading, size, expected):
    assert read_heading(heading, size) == expected


def test_one_model_of_two_kinds_of_spectrum_with_rows_that_lack_one(tiny, quick, tmp_path):
    def both(n, sample):
        modes = Sticks(np.array([1000.0, 3000]), np.array([1.0, sample.known.atoms]), kind="ir")
        return replace(sample, spectra=[(modes,), sample.spectra, (*sample.spectra, modes)][n % 3])

    data = Dataset([both(*pair) for pair in enumerate(tiny)])
    specml.train(data, quick, out=tmp_path)
    model = specml.load(tmp_path)
    assert [(t.kind, t.unit) for t in model.targets.spectra] == [
        ("absorption", "hartree"),
        ("ir", "cm-1"),
    ]
    result = model.predict("CCO")
    infrared = result.of_kind("ir").spectrum
    assert (
        result.spectrum.kind == "absorption"
        and infrared.grid.points[infrared.values.argmax()] == 3000
    )
    scores = specml.evaluate(model, data)
    assert scores["ir_pearson"] > 0.95 and scores["pearson"] > 0.8 and "ir_js_high" in scores
    assert "val_ir_pearson" in pd.read_csv(tmp_path / "logs/version_0/metrics.csv")


def test_a_shape_without_a_scale_does_not_teach_one(tiny, quick):
    def shape(sample):
        curve = sample.curve()
        return sample.with_spectra(replace(curve, values=1e4 * curve.values, quantity="absorbance"))

    data = Dataset(
        [shape(s) if n % 2 else s.with_spectra(s.curve().to("epsilon")) for n, s in enumerate(tiny)]
    )
    found = specml.train(data, quick).predict(tiny).spectrum
    truth = np.mean([sample.curve().to("epsilon").values.sum() for sample in tiny])
    assert found.quantity == "epsilon" and found.values.sum(1).mean() == pytest.approx(truth, 0.2)


def alkanes(file, rows):
    smiles = ["C" * n + end for n in range(1, 21) for end in ("", "O", "N")]
    lines = [line for s in smiles for line in rows(s, len(s))]
    return file("a.csv", "\n".join(["smiles,y,source", *lines]))


def test_each_source_has_its_own_offset_weight_and_share(file):
    path = alkanes(
        file, lambda s, n: [f"{s},{n},true", f"{s},{n + 8},biased", f"{s},{-50 * n},wrong"]
    )
    sources = {"true": {"rows": 20}, "biased": 1, "wrong": {"weight": 0, "rows": 5}}
    settings = SMALL | {"target.sources": sources, "target.scalars": ["y"]}
    recipe = specml.load_recipe("pi-network", settings | {"batch_size": 1000})
    (batch,) = SpectraDataModule(specml.read(path), recipe).train_dataloader()
    assert batch["source"].bincount().tolist() == [20, 48, 5]

    path = alkanes(
        file, lambda s, n: [f"{s},{n},true", f"{s},{n + 8},biased", f"{s},{21 - n},wrong"]
    )
    model = specml.train(
        path,
        "pi-network",
        settings=settings,
        epochs=40,
        batch_size=16,
        learning_rate=0.02,
        average=0.8,
    )
    assert model.predict(["CCCC", "C" * 15]).scalars["y"] == pytest.approx([4, 15], abs=2)
    assert model.card.scores["val"]["y_mae"] < 2  # of the first source alone
    with pytest.raises(InputError, match=r"row 4.*one of true, biased"):
        specml.train(
            path, "pi-network", settings=settings | {"target.sources": {"true": 1, "biased": 1}}
        )


def test_emission_is_not_screened_as_absorption(file):
    rows = [f"{'C=C' * n}{end},{200 + 30 * n},{400 + 30 * n}" for n in range(1, 9) for end in "CNO"]
    path = file("a.csv", "\n".join(["smiles,Absorption (nm),Emission (nm)", *rows]))
    names, library = ["Absorption (nm)", "Emission (nm)"], ["C=CN", "C=C" * 8 + "N"]
    both, emission = (
        specml.train(path, "krr", settings={"target.scalars": each}) for each in (names, names[1:])
    )
    assert specml.screen(library, (400, 480), both).table.smiles[0] == library[1]
    assert specml.screen(library, (400, 480), both, kind="emission").table.smiles[0] == library[0]
    assert "colour" not in emission.predict("C=CN").labels
    with pytest.raises(InputError, match="wavelength of absorption"):
        specml.screen(library, (400, 480), emission)


def test_an_ensemble_is_one_model_whose_spread_widens_the_error_bars(tiny_file, cli):
    small = ["--set", "encoder.hidden=16", "--set", "encoder.interactions=1", "--epochs", 2]
    cli("train", tiny_file, "-m", "schnet", *small, "--ensemble", 3, "-o", "run")
    model = specml.load("run")
    features = [model.featuriser(sample) for sample in specml.read("CCO", "C=CC#N")]
    batch = {
        k: torch.tensor(v) for k, v in model.featuriser.representation.collate(features).items()
    }
    with torch.no_grad():
        members = [network(batch) for network in model.network.networks]
    values, stds = (np.array([m[key] for m in members]) for key in ("spectrum", "spectrum_std"))
    found = model.run(features)
    assert len(members) == 3 and values.std(0).max() > 1e-3
    np.testing.assert_allclose(found["spectrum"], values.mean(0), 1e-4)
    mixture = np.sqrt((stds**2).mean(0) + values.var(0)) * model.network.calibration[0].item()
    np.testing.assert_allclose(found["spectrum_std"], mixture, 1e-3)
    assert specml.train(tiny_file, start_from=model, epochs=1).recipe.ensemble == 3
