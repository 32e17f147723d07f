"""Measured and computed spectra of any units and quantities, apart or over one another."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from specml.errors import InputError
from specml.files import PathLike
from specml.plotting.spectra import Limits, Panel, draw_spectra, visible
from specml.spectra import Grid, Spectrum
from specml.spectra.kinds import ABSORPTION, EMISSION, VIBRATIONAL
from specml.spectra.spectrum import has_epsilon
from specml.spectra.units import ENERGIES, WAVELENGTHS, parse_unit

Named = tuple[str, Spectrum]


def draw_named(
    spectra: Sequence[Named],
    path: PathLike | None = None,
    unit: str | None = None,
    quantity: str | None = None,
    limits: Limits = None,
    overlay: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """A panel each, or overlaid in one for electronic spectra, one for IR and one for Raman."""
    groups: dict[str | int, list[Named]] = {}
    for number, (name, spectrum) in enumerate(spectra):
        family = ABSORPTION if spectrum.kind == EMISSION else spectrum.kind
        shown = _as_usually_drawn(spectrum, unit and parse_unit(unit), quantity)
        groups.setdefault(family if overlay or ax else number, []).append((name, shown))
    if ax and len(groups) > 1:
        raise InputError(f"{' and '.join(map(str, groups))} spectra cannot share one pair of axes")
    panels = []
    for group in groups.values():
        (name, first), *others = _comparable(group, limits) if len(group) > 1 else group
        title = name if not others else first.kind if first.kind in VIBRATIONAL else ""
        panels.append(Panel(title, first, label=name, others=others))
    return draw_spectra(panels, "", path, limits, ax)


def over_prediction(measured: Spectrum, predicted: Spectrum, limits: Limits) -> Named:
    """The measurement on the prediction's axes. One with no scale gets the same maximum."""
    if measured.kind != predicted.kind:
        raise InputError(f"the measured spectrum is {measured.kind}, not {predicted.kind}")
    measured = _in_unit(measured, predicted.grid.unit)
    ours = visible(predicted, limits)
    theirs = measured.at(predicted.grid.points)
    if not (both := np.isfinite(ours + theirs)).any():
        raise InputError(f"the measured spectrum ({measured.grid}) lies outside the plotted range")
    if _is_absolute(measured) and _is_absolute(predicted):
        return "measured", measured.to(str(predicted.quantity))
    return "measured, scaled to fit", measured * (ours[both].max() / (theirs[both].max() or 1) or 1)


def _is_absolute(spectrum: Spectrum) -> bool:
    return has_epsilon(spectrum.quantity) and spectrum.kind != EMISSION


def _in_unit(spectrum: Spectrum, unit: str) -> Spectrum:
    """On a wavelength axis, a strength density becomes ε, which has an absorbance's shape."""
    if unit in WAVELENGTHS and _is_absolute(spectrum) and spectrum.quantity != "cross_section":
        spectrum = spectrum.to("epsilon")
    grid = spectrum.grid.to(unit)
    if unit in WAVELENGTHS and spectrum.grid.unit in ENERGIES and spectrum.kind not in VIBRATIONAL:
        # Towards zero energy the axis has no end, so it stops a little past the last band.
        y, peaks = spectrum.values, spectrum.peaks()
        bands = spectrum.grid.points_in("nm")[peaks[y[peaks] > 1e-4 * np.nanmax(y)]]
        end = max(800, 1.3 * bands.max(initial=0), 2 * grid.points_in("nm")[0])
        grid = Grid(grid.points[grid.points_in("nm") <= end], unit)
    return spectrum.on(grid)


def _as_usually_drawn(spectrum: Spectrum, unit: str | None, quantity: str | None) -> Spectrum:
    usual = "cm-1" if spectrum.kind in VIBRATIONAL else "nm"
    spectrum = _in_unit(spectrum, unit or (usual if spectrum.quantity else spectrum.grid.unit))
    return spectrum.to(quantity) if quantity else spectrum


def _comparable(group: list[Named], limits: Limits) -> list[Named]:
    """In one unit and, unless all have the same kind of scale, each with a maximum of 1."""
    first = group[0][1]
    group = [
        (name, _in_unit(s, first.grid.unit) if s.grid.unit != first.grid.unit else s)
        for name, s in group
    ]
    if all(_is_absolute(s) for _, s in group):
        return [(name, s.to(str(first.quantity))) for name, s in group]
    if len({(s.quantity, s.kind) for _, s in group}) == 1:
        return group
    scaled = []
    for name, spectrum in group:
        top = np.nan_to_num(visible(spectrum, limits)).max() or 1
        scaled.append((name, replace(spectrum / top, quantity="scaled")))
    return scaled
