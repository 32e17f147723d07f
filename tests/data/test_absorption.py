import numpy as np
import pytest
from rdkit import Chem

from specml import Grid, Spectrum
from specml.data import absorption
from specml.data.acids import ionisable_group, ionisation_notes

GRID = Grid.uniform(200, 1, 601, "nm")


def curve(*bands):
    """Gaussians in energy, each of a wavelength, an ε and a σ in eV."""
    energies = GRID.points_in("eV")
    values = sum(e * np.exp(-0.5 * ((energies - 1239.84 / nm) / s) ** 2) for nm, e, s in bands)
    return Spectrum(GRID, values, "epsilon")


def rows(*spectra):
    return Spectrum(GRID, np.array([each.values for each in spectra]), "epsilon")


def test_bands_shoulders_and_weak_bands():
    found = absorption.bands(curve((250, 15000, 0.25), (290, 1800, 0.17), (380, 60, 0.15)))
    assert [band.is_shoulder for band in found] == [False, True, False]
    assert [band.nm for band in found] == pytest.approx([250, 286, 380], abs=5)
    assert len(absorption.bands(curve((300, 1e4, 0.3)))) == 1  # a flank is no shoulder
    assert not absorption.bands(curve((170, 1e4, 0.3)))  # and the window's edge is no band


def test_where_absorption_ends():
    ends = absorption.ends(rows(curve((300, 1e4, 0.2)), curve((300, 5, 0.2))))
    expected = 1239.84 / (1239.84 / 300 - 0.2 * np.sqrt(2 * np.log(100)))
    assert ends[0] == pytest.approx(expected, abs=1) and np.isnan(ends[1])


def test_photosafety_follows_the_error_bars():
    spectra = rows(*(curve((350, e, 0.2), (240, 3e4, 0.1)) for e in (400, 1000, 5000)))
    upper = (1000 - 400) / 1.6449  # so that the first 90% interval just reaches the limit
    found = absorption.photosafety(spectra, spectra.values * upper / 400)
    assert found[absorption.HIGHEST] == pytest.approx([400, 1000, 5000], 1e-3)
    assert found[absorption.PROBABILITY][:2] == pytest.approx([0.05, 0.5], abs=0.005)
    assert found[absorption.PROBABILITY][2] > 0.95


@pytest.mark.parametrize(
    ("bands", "colour"),
    [
        ([(300, 2e4, 0.2)], "colourless"),
        ([(420, 2e4, 0.2)], "yellow"),
        ([(490, 2e4, 0.22)], "red"),
        ([(610, 8e4, 0.18)], "blue"),
        ([(430, 6e4, 0.2), (660, 6e4, 0.15)], "green"),  # which neither band is alone
        ([(550, 5, 0.2)], "colourless"),
    ],
)
def test_colours_are_the_complements(bands, colour):
    assert absorption.colours(rows(curve(*bands)))[0] == colour


@pytest.mark.parametrize(
    ("smiles", "group"),
    [
        ("Oc1ccc(cc1)[N+](=O)[O-]", "a phenol"),
        ("[O-]c1ccccc1", "a phenolate"),
        ("Nc1ccccc1", "an aromatic amine"),
        ("c1ccncc1", "a basic ring nitrogen"),
        ("CCC1(CC)C(=O)NC(=O)NC1=O", "an acidic NH"),
        ("CC(=O)Nc1ccccc1", None),
        ("CC(C)Cc1ccc(cc1)C(C)C(=O)O", None),  # ibuprofen's acid is not conjugated
        ("NCCc1ccccc1", None),
    ],
)
def test_only_acids_and_bases_in_a_chromophore_get_a_note(smiles, group):
    notes = ionisation_notes(ionisable_group(Chem.MolFromSmiles(smiles)))
    assert f"with {group}:" in notes[0] if group else not notes
