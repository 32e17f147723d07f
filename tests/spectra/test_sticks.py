import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from specml import Grid, InputError, LineShape, Sticks

STICKS = st.lists(st.tuples(st.floats(0.05, 0.6), st.floats(0.01, 2)), min_size=1, max_size=20)


@given(STICKS)
def test_default_line_is_the_stated_voigt(pairs):
    energies, strengths = np.array(pairs).T
    offsets = 0.0005 * np.arange(900)[:, None] - energies
    expected = special.voigt_profile(offsets, 0.005, 0.15 / 27.211386) @ strengths
    np.testing.assert_allclose(Sticks(energies, strengths).broaden().values, expected, 5e-4)


@pytest.mark.parametrize(
    ("line", "truth"),
    [
        (LineShape(lorentzian_fwhm=0.4), stats.cauchy(5, 0.2)),
        (LineShape(gaussian_fwhm=0.4), stats.norm(5, 0.4 / np.sqrt(8 * np.log(2)))),
    ],
)
def test_pure_lines_are_their_distributions(line, truth):
    grid = Grid.uniform(3, 0.01, 400, "eV")
    values = Sticks(np.array([5 / 27.211386245981]), np.ones(1)).broaden(grid, line).values
    np.testing.assert_allclose(values, truth.pdf(grid.points), atol=5e-4)


def test_voigt_width():
    line = LineShape(0.3, 0.32)
    assert line(np.array(line.fwhm / 2)) == pytest.approx(line(np.array(0.0)) / 2, 1e-3)


def test_vibrations_are_gaussians_of_ten_wavenumbers():
    spectrum = Sticks(np.array([1000.0]), np.array([7.0]), kind="ir").broaden()
    assert spectrum.values.max() == pytest.approx(7 * stats.norm.pdf(0, 0, 10 / 2.35482), 1e-3)


def test_tensor_components():
    sticks = Sticks.from_dipoles(np.array([0.3]), np.array([[1.0, -2.0, 0.0]]))
    tensor, average = sticks.broaden_tensor().values, sticks.broaden().values
    np.testing.assert_allclose(tensor, np.outer([1, 4, 0, -2, 0, 0], average * 3 / 5), atol=1e-9)


def test_bins_are_closed_on_the_right():
    sticks = Sticks(np.array([0.5, 1.5, 1.6, 9.0]), np.array([1.0, 2, 4, 8]), kind="ir")
    assert sticks.bin(Grid([1, 2], "cm-1")).values.tolist() == [2, 4]


def test_a_line_needs_a_width():
    with pytest.raises(InputError, match="positive"):
        LineShape()


def test_knuths_rule_finds_the_steps_of_a_density():
    from specml.spectra.sticks import knuth_width

    rng = np.random.default_rng(0)
    steps = rng.choice(8, 20_000, p=np.array([1, 5, 2, 8, 1, 6, 3, 4]) / 30)
    assert knuth_width(steps + rng.random(len(steps))) == pytest.approx(1, 1e-2)
