"""Spectra in panels."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from specml.errors import InputError
from specml.files import PathLike
from specml.plotting import BLUE, GREY, RED, save
from specml.spectra import Spectrum
from specml.spectra.kinds import VIBRATIONAL
from specml.spectra.spectrum import DENSITIES, Z90
from specml.spectra.units import ENERGIES, WAVELENGTHS, convert

_NAMES = {
    "epsilon": "ε (L mol⁻¹ cm⁻¹)",
    "cross_section": "cross section (cm²)",
    "oscillator_strength_density": "oscillator strength",
    "ir_intensity_density": "km/mol",
    "raman_activity_density": "Å⁴/amu",
    "per_bin": "intensity per bin",
    "scaled": "each scaled to a maximum of 1",
    None: "intensity",
}
_COLOURS = (BLUE, "black", "C1", "C2", "C4", "C5", "C6", "C8", "C9")
HEADROOM = 1.25  # the y axis over the highest curve, which leaves room for a usual error band
Limits = tuple[float, float] | None  # of the x axis, in its unit


@dataclass(frozen=True)
class Panel:
    title: str
    spectrum: Spectrum
    std: np.ndarray | None = None
    onset: float = np.nan  # eV
    continuum: float = np.nan  # eV
    warning: str = ""  # why it is out of the model's domain
    label: str = "prediction"
    others: Sequence[tuple[str, Spectrum]] = ()  # by label, in the same unit and quantity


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


def visible(spectrum: Spectrum, limits: Limits) -> np.ndarray:
    """Its values, masked outside the limits."""
    x, (low, high) = spectrum.grid.points, sorted(limits or (-np.inf, np.inf))
    return np.where((low <= x) & (x <= high), spectrum.values, np.nan)


def draw_spectra(
    panels: list[Panel],
    caption: str,
    path: PathLike | None = None,
    limits: Limits = None,
    ax: Axes | None = None,
) -> Figure:
    """With `ax`, the panels' curves are added to whatever it holds."""
    curves = [s for panel in panels for s in (panel.spectrum, *(s for _, s in panel.others))]
    if limits and not np.isfinite(limits).all():
        raise InputError("a plot's range needs two finite numbers")
    if limits and not any(np.isfinite(visible(each, limits)).sum() > 1 for each in curves):
        span = "between {:g} and {:g}".format(*limits)
        raise InputError(f"no spectrum lies {span}: the first has {curves[0].grid}")
    if ax:
        for panel in panels:
            _draw(ax, panel, limits, panel.title or panel.label)
        _legend(ax, [ax], fontsize=9)
        return save(ax.get_figure(root=True), path)  # type: ignore[arg-type]
    columns = 1 if len(panels) == 1 else 2 if len(panels) in (2, 4) else 3
    rows = -(-len(panels) // columns)
    figure = Figure((max(7, 4.4 * columns), 1.2 + 2.8 * rows), layout="constrained")
    for n, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, n)
        _draw(axes, panel, limits, panel.label)
        axes.set_title(textwrap.shorten(panel.title, 200)[:45], fontsize=10, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        if panel.warning:
            note = textwrap.fill(f"out of domain: {panel.warning}", 36, max_lines=6)
            style = {"color": RED, "size": 8, "ha": "right", "va": "top", "parse_math": False}
            axes.text(0.98, 0.98, note, transform=axes.transAxes, **style)  # type: ignore[arg-type]
        if panel.others and not caption:
            _legend(axes, [axes], fontsize=8)
    if caption:  # predictions, which share their labels
        _legend(figure, figure.axes, loc="outside lower center", ncols=4, fontsize=9)
        figure.suptitle(textwrap.fill(caption, 45 * max(2, columns)), fontsize=10, parse_math=False)
    return save(figure, path)


def _draw(axes: Axes, panel: Panel, limits: Limits, label: str) -> None:
    spectrum, grid, drawn = panel.spectrum, panel.spectrum.grid, len(axes.lines)
    if drawn and axes.get_xlabel().rpartition("(")[2][:-1] in {*ENERGIES, *WAVELENGTHS} - {
        grid.unit
    }:
        raise InputError(f"these axes show {axes.get_xlabel()}, but the spectrum is in {grid.unit}")
    earlier = axes.get_xlim() if drawn else ()
    colours = islice(cycle(_COLOURS), drawn, None)
    shown = ~(grid.points_in("eV") < panel.onset)
    x, y, colour = grid.points[shown], spectrum.values[shown], next(colours)
    style, mark = ("--", " (out of domain)") if panel.warning else ("-", "")
    axes.plot(x, y, style, color=colour, label=label + mark)
    if panel.std is not None:
        low, high = (y + side * Z90 * panel.std[shown] for side in (-1, 1))
        axes.fill_between(x, low.clip(0), high, color=colour, alpha=0.2, lw=0, label="90% interval")
    for name, other in panel.others:
        axes.plot(other.grid.points, other.values, color=next(colours), lw=1.2, label=name)
    ends = [*earlier, *_window(spectrum, panel.onset)]
    ends += [end for _, other in panel.others for end in _window(other)]
    left, right = sorted(limits) if limits else (min(ends), max(ends))
    descends = spectrum.kind in VIBRATIONAL and grid.unit == "cm-1"
    axes.set_xlim((right, left) if descends else (left, right))
    if panel.continuum < (highest := grid.points_in("eV").max()):
        span = convert([panel.continuum, highest], "eV", grid.unit)
        axes.axvspan(*span, color=GREY, alpha=0.15, lw=0, label="above the ionisation threshold")
    # Only the curves in view set the y axis. An error band can be many times as high.
    xs, ys = np.concatenate([line.get_xydata() for line in axes.lines]).T
    seen = np.append(ys[(left <= xs) & (xs <= right) & np.isfinite(ys)], 0)
    axes.set_ylim(1.05 * seen.min(), (1.05 if panel.std is None else HEADROOM) * seen.max() or 1)
    xlabel, ylabel = axis_labels(spectrum)
    axes.set(xlabel=xlabel, ylabel=ylabel)


def _window(spectrum: Spectrum, onset: float = np.nan) -> list[float]:
    """The ends of what is known, but only to a little past the onset."""
    if usual := infrared_limits(spectrum):
        return list(usual)
    known = np.isfinite(spectrum.values)
    energies = spectrum.grid.points_in("eV")[known | ~known.any()]
    lowest = np.fmax(energies.min(), min(0.9 * onset, 0.9 * energies.max()))
    return convert([lowest, energies.max()], "eV", spectrum.grid.unit).tolist()


def _legend(owner: Axes | Figure, all_axes: list[Axes], **options: Any) -> None:
    entries = {k: v for a in all_axes for v, k in zip(*a.get_legend_handles_labels(), strict=True)}
    if entries:
        legend = owner.legend(entries.values(), [k[:60] for k in entries], frameon=False, **options)
        for text in legend.get_texts():
            text.set_parse_math(False)
