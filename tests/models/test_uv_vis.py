"""The shipped models of spectra in solution, against textbook values."""

from functools import cache

import numpy as np
import pytest

import specml

CAROTENE = "CC1=C(C(C)(C)CCC1)C=CC(C)=CC=CC(C)=CC=CC=C(C)C=CC=C(C)C=CC1=C(C)CCCC1(C)C"
ZINC_PORPHINE = "C1=Cc2cc3ccc(cc4nc(cc5ccc(cc1n2)[n-]5)C=C4)[n-]3.[Zn+2]"
load = cache(specml.load)


@pytest.mark.parametrize(
    ("smiles", "past", "maximum", "epsilon"),
    [
        ("c1ccccc1", 235, 255, 210),
        ("CC(C)=O", 240, 272, 16),
        ("Cn1cnc2c1c(=O)n(C)c(=O)n2C", 245, 273, 9700),  # caffeine
        ("CC(=O)Nc1ccc(O)cc1", 225, 249, 13_600),  # paracetamol
        ("CC12CCC3C(CCC4=CC(=O)CCC34C)C1CCC2O", 220, 241, 16_000),  # testosterone
        (CAROTENE, 300, 452, 140_000),
        (ZINC_PORPHINE, 300, 398, 400_000),
    ],
)
def test_textbook_bands(smiles, past, maximum, epsilon):
    result = load("uv-vis").predict(smiles)
    nm = result.spectrum.grid.points
    values = result.spectrum.values[0] * (nm >= past)
    assert result.status == ["ok"]
    assert nm[values.argmax()] == pytest.approx(maximum, rel=0.03)
    assert 0.5 < values.max() / epsilon < 2


def test_solvents_and_sugars_are_transparent():
    result = load("uv-vis").predict(["CCCCCC", "CCO", "CCOCC", "OCC1OC(O)C(O)C(O)C1O"])
    assert set(result.status) == {"ok"} and result.spectrum.values.max() < 1
    assert np.isnan(result.scalars["quantum_yield"]).all()


@pytest.mark.parametrize("name", ["uv-vis", "lambda-max"])
def test_each_vinylene_moves_a_cyanine_by_100_nm(name):
    dyes = [f"CCN1c2ccccc2SC1=C{'C=C' * n}c1sc2ccccc2[n+]1CC" for n in (1, 2, 3)]
    found = load(name).predict(dyes, solvent="ethanol").scalars
    np.testing.assert_allclose(found["lambda_max"], [557, 655, 763], atol=20)
    assert (found["stokes_shift"] > 0).all()
    np.testing.assert_allclose(
        found["stokes_shift"], found["lambda_emission"] - found["lambda_max"], atol=1
    )


def test_a_polar_solvent_moves_a_push_pull_dye_s_emission_to_the_red():
    coumarin_153 = "O=c1cc(C(F)(F)F)c2cc3c4c(c2o1)CCCN4CCC3"
    result = load("uv-vis").predict(coumarin_153, solvent=["hexane", "methanol"])
    maxima, emission = result.scalars["lambda_emission"], result.of_kind("emission").spectrum
    assert maxima[1] - maxima[0] > 40
    peaks = emission.grid.points[np.nanargmax(emission.values, 1)]
    np.testing.assert_allclose(peaks, maxima, atol=10)
