"""Predicted spectra, a panel each."""

import textwrap
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from specml.files import PathLike
from specml.plotting import BLUE, GREY, RED, save
from specml.spectra import Spectrum
from specml.spectra.kinds import VIBRATIONAL
from specml.spectra.spectrum import DENSITIES, Z90
from specml.spectra.units import WAVELENGTHS, convert

_NAMES = {
    "epsilon": "ε (L mol⁻¹ cm⁻¹)",
    "cross_section": "cross section (cm²)",
    "oscillator_strength_density": "oscillator strength",
    "ir_intensity_density": "km/mol",
    "raman_activity_density": "Å⁴/amu",
    "per_bin": "intensity per bin",
    None: "intensity",
}


@dataclass(frozen=True)
class Panel:
    title: str
    spectrum: Spectrum
    std: np.ndarray
    onset: float  # eV, or NaN
    continuum: float  # eV, or NaN
    warning: str = ""


def axis_labels(spectrum: Spectrum) -> tuple[str, str]:
    unit = spectrum.grid.unit
    kind = "wavelength" if unit in WAVELENGTHS else "wavenumber" if unit == "cm-1" else "energy"
    name = _NAMES.get(spectrum.quantity, str(spectrum.quantity))
    return f"{kind} ({unit})", f"{name} per {unit}" if spectrum.quantity in DENSITIES else name


def infrared_limits(spectrum: Spectrum) -> tuple[float, float] | None:
    """Wavenumbers descend, and µm stop where astronomers' bands do."""
    grid = spectrum.grid
    first, last = grid.points[[0, -1]]
    usual = {"cm-1": (min(last, 4000), first), "µm": (max(first, 2.5), min(last, 20))}
    return usual.get(grid.unit) if spectrum.kind in VIBRATIONAL else None


def draw_spectra(panels: list[Panel], caption: str, path: PathLike | None = None) -> Figure:
    columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
    rows = -(-len(panels) // columns)
    figure = Figure((max(7, 4.4 * columns), 1.2 + 2.8 * rows), layout="constrained")
    all_axes = [figure.add_subplot(rows, columns, n + 1) for n in range(len(panels))]
    for axes, panel in zip(all_axes, panels, strict=True):
        _draw(axes, panel)
    entries = {k: v for a in all_axes for v, k in zip(*a.get_legend_handles_labels(), strict=True)}
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=3, frameon=False, fontsize=9
    )
    figure.suptitle(textwrap.fill(caption, 45 * max(2, columns)), fontsize=10, parse_math=False)
    return save(figure, path)


def _draw(axes: Axes, panel: Panel) -> None:
    grid, y = panel.spectrum.grid, panel.spectrum.values
    shown = ~(grid.points_in("eV") < panel.onset)
    x, y, margin = grid.points[shown], y[shown], Z90 * panel.std[shown]
    axes.plot(x, y, color=BLUE, label="prediction")
    axes.fill_between(
        x, np.maximum(y - margin, 0), y + margin, color=BLUE, alpha=0.2, lw=0, label="90% interval"
    )
    # From the window's high-energy edge to a little past the onset.
    energies = grid.points_in("eV")
    lowest = np.fmax(energies.min(), min(0.9 * panel.onset, 0.9 * energies.max()))
    axes.set_xlim(*sorted(convert([lowest, energies.max()], "eV", grid.unit)))
    axes.set_xlim(infrared_limits(panel.spectrum))
    if panel.continuum < energies.max():
        span = convert([max(panel.continuum, lowest), energies.max()], "eV", grid.unit)
        axes.axvspan(*span, color=GREY, alpha=0.15, lw=0, label="above the ionisation threshold")
    axes.set_ylim(bottom=0)
    xlabel, ylabel = axis_labels(panel.spectrum)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.set_title(textwrap.shorten(panel.title, 200)[:45], fontsize=10, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    if panel.warning:
        note = textwrap.fill(f"out of domain: {panel.warning}", 36)
        axes.text(
            0.98,
            0.98,
            note,
            color=RED,
            size=8,
            ha="right",
            va="top",
            transform=axes.transAxes,
            parse_math=False,
        )
