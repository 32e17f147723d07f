"""Unbroadened transitions, and the line shapes that turn them into spectra."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from specml.errors import InputError
from specml.spectra.grid import ELECTRONIC_GRID, VIBRATIONAL_GRID, Grid
from specml.spectra.kinds import ABSORPTION, IR, RAMAN, VIBRATIONAL
from specml.spectra.spectrum import IR_INTENSITY, OSCILLATOR_STRENGTH, RAMAN_ACTIVITY, Spectrum
from specml.spectra.units import ENERGIES, EV_PER_HARTREE, convert, jacobian

FWHM_PER_SIGMA = 2.3548200450309493
COMPONENTS = ("xx", "yy", "zz", "xy", "xz", "yz")  # of a symmetric tensor, in this order
ROWS, COLUMNS = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
SYMMETRIC = [0, 3, 4, 3, 1, 5, 4, 5, 2]  # the components, laid out as a 3 × 3 matrix
NODES_PER_WIDTH = 128  # broadening is then exact to 1e-4 of a line's height
MAX_NODES = 2**24


@dataclass(frozen=True)
class LineShape:
    """A Voigt line of unit area, by its full widths. With one width zero it is the other shape."""

    lorentzian_fwhm: float = 0.0
    gaussian_fwhm: float = 0.0
    unit: str = "eV"

    def __post_init__(self) -> None:
        if self.unit not in ENERGIES:
            raise InputError(f"line widths are in {', '.join(ENERGIES)}, not {self.unit}")
        if min(self.lorentzian_fwhm, self.gaussian_fwhm) < 0 or not self.fwhm > 0:
            raise InputError("a line shape needs a positive lorentzian_fwhm or gaussian_fwhm")

    @property
    def fwhm(self) -> float:
        """Olivero and Longbothum's approximation, good to 0.02%."""
        lorentzian, gaussian = self.lorentzian_fwhm, self.gaussian_fwhm
        return 0.5346 * lorentzian + (0.2166 * lorentzian**2 + gaussian**2) ** 0.5

    def to(self, unit: str) -> "LineShape":
        factor = float(convert(1, self.unit, unit))
        return LineShape(self.lorentzian_fwhm * factor, self.gaussian_fwhm * factor, unit)

    def __call__(self, offsets: np.ndarray) -> np.ndarray:
        from scipy.special import voigt_profile

        return voigt_profile(offsets, self.gaussian_fwhm / FWHM_PER_SIGMA, self.lorentzian_fwhm / 2)


ELECTRONIC_LINE = LineShape(0.3, 0.005 * EV_PER_HARTREE * FWHM_PER_SIGMA, "eV")
VIBRATIONAL_LINE = LineShape(gaussian_fwhm=10.0, unit="cm-1")


@dataclass(frozen=True, eq=False)
class Sticks:
    """Transitions of one of the `KINDS`. Electronic ones are in hartree, with oscillator strengths.
    Vibrations are in cm⁻¹, with infrared intensities in km/mol or Raman activities in Å⁴/amu.
    """

    positions: np.ndarray
    strengths: np.ndarray
    dipoles: np.ndarray | None = None  # [sticks, 3], atomic units
    kind: str = ABSORPTION
    complete_to: float | None = None  # the highest state, if the calculation stopped there
    source: str = ""  # their level of theory, if that is not their sample's

    def __repr__(self) -> str:
        return f"Sticks({self.kind}, {len(self.positions):,} lines in {self.unit})"

    @classmethod
    def from_dipoles(cls, energies: np.ndarray, dipoles: np.ndarray) -> "Sticks":
        return cls(energies, 2 / 3 * energies * (dipoles**2).sum(1), dipoles)

    @property
    def unit(self) -> str:
        return self.default_grid.unit

    @property
    def quantity(self) -> str:
        return {IR: IR_INTENSITY, RAMAN: RAMAN_ACTIVITY}.get(self.kind, OSCILLATOR_STRENGTH)

    @property
    def default_grid(self) -> Grid:
        return VIBRATIONAL_GRID if self.kind in VIBRATIONAL else ELECTRONIC_GRID

    @property
    def default_line(self) -> LineShape:
        return VIBRATIONAL_LINE if self.kind in VIBRATIONAL else ELECTRONIC_LINE

    def broaden(self, grid: Grid | None = None, line: LineShape | None = None) -> Spectrum:
        """The orientation average, per unit of the axis. Sticks beyond the grid add their tails."""
        spectrum = self._broaden(self.strengths[None], grid, line)
        return replace(spectrum, values=np.maximum(spectrum.values[0], 0))

    def broaden_tensor(self, grid: Grid | None = None, line: LineShape | None = None) -> Spectrum:
        """The `COMPONENTS` [6, points] of 2 E μ μᵀ. A third of its trace is the average."""
        if self.dipoles is None:
            raise InputError("tensor components need transition dipoles (columns x, y and z)")
        strengths = 2 * self.positions * self.dipoles.T[ROWS] * self.dipoles.T[COLUMNS]
        return self._broaden(strengths, grid, line)

    def bin(self, grid: Grid) -> Spectrum:
        """Strengths summed in the grid's bins, which are closed on the right."""
        bins = np.searchsorted(grid.edges, convert(self.positions, self.unit, grid.unit))
        sums = np.bincount(bins, self.strengths, len(grid) + 2)[1:-1]
        edges = convert(grid.edges, grid.unit, self.unit)
        sums = self._masked(sums, np.maximum(edges[1:], edges[:-1]))
        return Spectrum(grid, sums, "per_bin", self.kind, self.source)

    def _masked(self, values: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """What was not computed is not darkness."""
        return np.where(reach > (self.complete_to or np.inf), np.nan, values)

    def _broaden(
        self, strengths: np.ndarray, grid: Grid | None, line: LineShape | None
    ) -> Spectrum:
        """Share each stick between two nodes of a fine axis, and convolve once."""
        grid, line = grid or self.default_grid, (line or self.default_line).to(self.unit)
        step = line.fwhm / NODES_PER_WIDTH
        points, place = grid.points_in(self.unit) / step, self.positions.astype(float) / step
        extent = max(points.max(), place.max(initial=0)) + 2
        if extent > MAX_NODES:
            raise InputError("the line is too narrow for the range of the grid and the sticks")
        nodes = 2 ** int(np.ceil(np.log2(extent)))
        below, share = place.astype(int), place % 1
        sticks = [
            np.bincount(below, row * (1 - share), nodes)
            + np.bincount(below + 1, row * share, nodes)
            for row in strengths
        ]
        fine = np.fft.irfft(np.fft.rfft(sticks, 2 * nodes) * _transform(line, step, nodes))
        values = np.array([np.interp(points, np.arange(nodes), row[:nodes]) for row in fine])
        values = self._masked(values, grid.points_in(self.unit) + line.fwhm)
        values = values * jacobian(grid.points, grid.unit, self.unit)
        return Spectrum(grid, values, self.quantity, self.kind, self.source)


@lru_cache(8)
def _transform(line: LineShape, step: float, nodes: int) -> np.ndarray:
    return np.fft.rfft(line(np.fft.fftfreq(2 * nodes, 1 / (2 * nodes)) * step))


def knuth_width(positions: np.ndarray, most: int = 2000) -> float:
    """The bin width of highest posterior: Knuth, "Optimal data-based binning for histograms"."""
    from scipy.special import gammaln

    ordered, count = np.sort(positions), len(positions)

    def log_posterior(bins: int) -> float:
        inner = np.searchsorted(ordered, np.linspace(ordered[0], ordered[-1], bins + 1)[1:-1])
        counts = np.diff(inner, prepend=0, append=count)
        normaliser = gammaln(bins / 2) - bins * gammaln(0.5) - gammaln(count + bins / 2)
        return count * np.log(bins) + normaliser + gammaln(counts + 0.5).sum()

    return float(np.ptp(ordered) / max(range(1, min(most, count) + 1), key=log_posterior))
