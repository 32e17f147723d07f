import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import constants

from specml import Grid, InputError, Spectrum
from specml.spectra.grid import ELECTRONIC_GRID, parse_label
from specml.spectra.units import convert

UNITS = st.sampled_from(["hartree", "eV", "cm-1", "nm", "µm"])
BAND = Grid(np.linspace(3, 7, 2001), "eV")
GAUSSIAN = np.exp(-0.5 * ((BAND.points - 5) / 0.2) ** 2)


def test_units_agree_with_scipy():
    joule = constants.value("Hartree energy")
    assert convert(1, "hartree", "eV") == pytest.approx(joule / constants.e, 1e-9)
    assert convert(1, "hartree", "nm") == pytest.approx(
        constants.h * constants.c / joule * 1e9, 1e-9
    )
    assert convert(10, "µm", "cm-1") == pytest.approx(1000)


@given(st.floats(1e-3, 1e4), UNITS, UNITS)
def test_conversions_invert(value, a, b):
    assert convert(convert(value, a, b), b, a) == pytest.approx(value)


@given(st.floats(0, 1e5), UNITS)
def test_labels_parse_back(start, unit):
    grid = Grid.uniform(start, 0.5, 2, unit)
    assert parse_label(grid.labels[1]) == (pytest.approx(grid.points[1]), unit)


def test_default_grid():
    assert (len(ELECTRONIC_GRID), ELECTRONIC_GRID.labels[501]) == (900, "0.2505 hartree")
    assert ELECTRONIC_GRID.for_display("nm").labels[::698] == ["102 nm", "800 nm"]


@pytest.mark.parametrize("points", [[], [1, 1], [2, 1], [-1, 0], [1, np.inf]])
def test_bad_grids(points):
    with pytest.raises(InputError, match="grid"):
        Grid(points, "nm")


@given(UNITS)
def test_a_density_keeps_its_area(unit):
    moved = Spectrum(BAND, GAUSSIAN, "density").on(BAND.to(unit))
    assert np.trapezoid(moved.values, moved.grid.points) == pytest.approx(
        0.2 * np.sqrt(2 * np.pi), 1e-4
    )


@given(st.integers(3, 300))
def test_rebinning_keeps_the_total(count):
    moved = Spectrum(BAND, GAUSSIAN, "per_bin").on(Grid(np.linspace(170, 420, count), "nm"))
    assert np.nansum(moved.values) == pytest.approx(GAUSSIAN.sum())


def test_epsilon_is_only_resampled():
    moved = Spectrum(BAND, GAUSSIAN, "epsilon").on(Grid([100, 1239.84198 / 5], "nm"))
    np.testing.assert_allclose(moved.values, [np.nan, 1], 1e-6)


def test_epsilon_follows_the_textbook_integral():
    """f = 4.319e-9 ∫ ε dν, and σ = 3.8235e-21 ε."""
    spectrum = Spectrum(
        BAND, GAUSSIAN / np.trapezoid(GAUSSIAN, BAND.points), "oscillator_strength_density"
    )
    epsilon = spectrum.to("epsilon").values
    assert 4.319e-9 * np.trapezoid(epsilon, BAND.points_in("cm-1")) == pytest.approx(1, 1e-4)
    np.testing.assert_allclose(spectrum.to("cross_section").values, 3.8235e-21 * epsilon, 1e-4)


def test_masks_spread_no_further_than_they_must():
    grid, values = Grid([1, 2, 3, 4], "eV"), np.array([1, np.nan, 3, 5])
    resampled = Spectrum(grid, values, "absorbance").on(Grid([1, 1.5, 3, 3.5], "eV"))
    np.testing.assert_array_equal(resampled.values, [1, np.nan, 3, 4])
    rebinned = Spectrum(grid, values, "per_bin").on(Grid([1.5, 3.5], "eV"))
    np.testing.assert_array_equal(rebinned.values, [np.nan, 8])


def test_converting_needs_the_quantity():
    assert Spectrum(BAND, GAUSSIAN).on(BAND).values is GAUSSIAN
    with pytest.raises(InputError, match="--quantity"):
        Spectrum(BAND, GAUSSIAN).on(BAND.to("nm"))


def test_edges_and_ripples_are_not_peaks():
    values = np.array([9, 1, 5, 1, 6, 5.99, 7, np.nan, 2, 8])
    assert Spectrum(Grid(range(10), "eV"), values).peaks().tolist() == [2]
