"""Choosing, scoring and fine-tuning with few rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import specml
from specml import InputError

DYES = [f"{a}{'C=C' * n}{b}" for n in range(1, 7) for a in ("N", "O", "C") for b in ("C=O", "C#N")]


def table(file, **columns):
    return file("a.csv", pd.DataFrame({"smiles": DYES} | columns).to_csv(index=False))


def test_a_row_number_is_not_learned_and_other_columns_are_asked_about(file):
    peaks = [200 + 10 * len(smiles) for smiles in DYES]
    model = specml.train(table(file, Compound=range(1, 37), peak=peaks), "krr")
    assert model.targets.scalar_names == ["peak"]
    with pytest.raises(InputError, match="any of peak, year could be learned"):
        specml.train(table(file, **{"No.": range(0, 72, 2)}, peak=peaks, year=2000))


def test_cross_validation_chooses_the_recipe(file, monkeypatch, cli):
    """A sum over atoms is easy for descriptors, and hard for a Tanimoto kernel."""
    monkeypatch.setattr(specml.recipes.defaults, "CANDIDATES", ("krr", "gpr"))
    mass = [26 * s.count("C=C") + {"N": 16, "O": 17, "C": 15}[s[0]] for s in DYES]
    output = cli("train", table(file, mass=mass), "-o", "run").output
    assert specml.load("run").recipe.name == "gpr" and "krr 0." in output


def test_molecules_that_a_frozen_network_learned_are_scored_apart(file, cli, tmp_path):
    path = table(file, peak=[200 + 10 * len(smiles) for smiles in DYES])
    small = {"encoder.hidden": 8, "encoder.steps": 1, "split.method": "random", "split.test": 0}
    specml.train(specml.read(path)[:24], "pi-network", settings=small, epochs=1, out="first")
    recipe = file(
        "r.yaml",
        "base: krr\npretrained: first\nrepresentation: {name: bond-graph+ecfp, huckel: true}",
    )
    assert "24 seen in pre-training" in cli("train", path, "-m", recipe, "-o", "run").output
    scores = specml.load("run").card.scores["cross_validation"]
    assert (scores["molecules"], scores["seen_in_training"], scores["seen"]["molecules"]) == (
        12,
        0,
        24,
    )
    cli("benchmark", path, "-m", recipe, "-m", "krr", "--folds", 2, "-o", "both")
    assert pd.read_csv("both/benchmark.csv").rows[:2].tolist() == [12, 12]
    assert pd.read_csv("both/seen.csv").rows[:2].tolist() == [24, 24]


def test_fine_tuning_on_few_values_is_as_good_as_a_line_and_keeps_the_elements(uv, small, cli):
    def energies(samples):
        return 0.5 + 1.2 * uv.predict(samples).scalars["lowest_excitation"]

    few = [s for s in small[:60] if 16 not in s.known.elements][:16]
    rows = zip(few, energies(few) + np.resize([0.05, -0.05], 16), strict=True)
    specml.Dataset([replace(s, spectra=(), columns={"S1 (eV)": str(e)}) for s, e in rows]).save(
        "a.h5"
    )
    words = ["train", "a.h5", "--from", "uv", "--epochs", 1, "-o", "run"]
    assert "the line is kept" in cli(*words).output
    cli(*words, "--resume")
    model, new = specml.load("run"), ["CSC", "C=CC=O", "CCN"]
    found = model.predict(new)
    assert "error" not in found.status
    assert found.scalars["S1 (eV)"] == pytest.approx(energies(new), abs=0.1)
    assert found.scalars["S1 (eV)_std"] == pytest.approx(0.05, abs=0.03)
    assert model.card.scores["cross_validation"]["S1 (eV)_coverage"] >= 0.9


def test_measured_spectra_start_from_the_shipped_model(cli):
    grid, parent = specml.Grid.uniform(220, 2, 120, "nm"), specml.load("uv-vis")
    curves = parent.predict(DYES[:8]).spectrum.on(grid)
    samples = [
        specml.Sample(smiles=smiles, spectra=(replace(curves, values=row, quantity="absorbance"),))
        for smiles, row in zip(DYES, curves.values, strict=False)
    ]
    specml.read(samples).save("a.h5")
    # With next to no learning, the parent's own spectra must come back on the new grid.
    settings = ["--set", "split.folds=2", "--set", "training.learning_rate=1.0e-6"]
    output = cli("train", "a.h5", "--epochs", 1, *settings, "-o", "run").output
    model = specml.load("run")
    assert "Starting from the shipped model uv-vis" in output and model.targets.grid == grid
    assert model.card.scores["cross_validation"]["pearson"] > 0.99
    assert model.predict("Clc1ccccc1").status != ["error"]  # the elements stay
    cli("train", "a.h5", "--resume", "-o", "run")
