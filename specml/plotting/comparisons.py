"""Predictions beside their references."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from specml.files import PathLike
from specml.plotting import BLUE, GREY, ORANGE, save
from specml.plotting.spectra import axis_labels, infrared_limits
from specml.spectra import Spectrum


def draw_overlays(rows: Mapping[str, list[tuple[str, Spectrum]]]) -> Figure:
    """Named rows of titled spectra, each with the values [reference, prediction]."""
    columns = max(map(len, rows.values()))
    figure = Figure((3.8 * columns, 2.5 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), columns, sharex=True, squeeze=False)
    for row_axes, (name, row) in zip(grid, rows.items(), strict=True):
        for axes, (title, spectrum) in zip(row_axes, row, strict=False):
            axes.plot(spectrum.grid.points, spectrum.values[0], color=ORANGE, label="reference")
            axes.plot(spectrum.grid.points, spectrum.values[1], color=BLUE, label="prediction")
            axes.set_xlim(infrared_limits(spectrum), auto=None)
            axes.set_title(f"{name}: {title}", fontsize=9, parse_math=False)
    xlabel, ylabel = axis_labels(spectrum)
    figure.supxlabel(xlabel, fontsize=10)
    figure.supylabel(ylabel, fontsize=10)
    grid[0, 0].legend(frameon=False)
    return figure


def draw_match(spectra: Spectrum, names: list[str], path: PathLike | None = None) -> Figure:
    """The first row is the measured spectrum, and the rest are named. All get the same area."""
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.add_subplot(xlabel=axis_labels(spectra)[0], ylabel="relative intensity")
    measured, *others = spectra.values / spectra.values.mean(1, keepdims=True).clip(min=1e-30)
    axes.plot(spectra.grid.points, measured, color="black", lw=2, label="measured")
    for name, values in zip(names, others, strict=True):
        axes.plot(spectra.grid.points, values, lw=1, label=name.replace("$", ""))
    axes.set_xlim(infrared_limits(spectra))
    axes.legend(frameon=False, fontsize=9)
    return save(figure, path)


def draw_parity(pairs: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    """Named (reference, prediction) pairs."""
    columns = min(3, len(pairs))
    rows = -(-len(pairs) // columns)
    figure = Figure((3.8 * columns, 3.5 * rows), layout="constrained")
    for n, (name, (reference, predicted)) in enumerate(pairs.items(), 1):
        axes = figure.add_subplot(rows, columns, n, xlabel="reference", ylabel="prediction")
        axes.scatter(reference, predicted, 8, BLUE, alpha=0.5, lw=0)
        axes.axline((np.nanmean(reference),) * 2, slope=1, color=GREY, lw=1)
        axes.set_title(name, fontsize=10, parse_math=False)
    return figure


def draw_categories(medians: Mapping[str, tuple[float, float]]) -> Figure:
    """Named (present, absent) medians of Pearson's r."""
    figure = Figure((8, 1 + 0.3 * len(medians)), layout="constrained")
    axes = figure.add_subplot(xlabel="median Pearson r")
    present, absent = np.reshape(list(medians.values()), (-1, 2)).T
    axes.hlines(list(medians), present, absent, color=GREY, lw=1, zorder=0)
    axes.scatter(present, list(medians), color=BLUE, label="present")
    axes.scatter(absent, list(medians), color=ORANGE, label="absent")
    axes.invert_yaxis()
    axes.legend(frameon=False)
    return figure
