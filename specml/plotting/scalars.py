"""Figures of values that are not spectra."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from specml.files import PathLike
from specml.plotting import BLUE, ORANGE, RED, save
from specml.spectra.spectrum import Z95

Values = Mapping[str, np.ndarray]


def draw_scalars(
    titles: Sequence[str],
    values: Values,
    outside: np.ndarray,
    path: PathLike | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Each molecule's values with their 95% intervals, or on `ax` only the first of them."""
    names = [name for name in values if f"{name}_std" in values][:6]
    if ax:
        panels = [ax]
    else:
        figure = Figure((3 + 3.2 * len(names), 1.5 + 0.3 * len(titles)), layout="constrained")
        panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=False):
        x, margin = values[name], Z95 * values[f"{name}_std"]
        for rows, colour, face in ((~outside, BLUE, BLUE), (outside, RED, "white")):
            y = np.flatnonzero(rows)
            marks = axes.errorbar(x[y], y, None, margin[y], "o", c=colour, mfc=face)
        axes.set_xlabel(f"{name}, with its 95% interval", parse_math=False)
    if outside.any():
        marks.set_label("out of domain")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    panels[0].set_yticks(range(len(titles)), [title[:40] for title in titles], parse_math=False)
    panels[0].set_ylim(len(titles) - 0.5, -0.5)
    return save(axes.get_figure(root=True), path)  # type: ignore[arg-type]


def draw_site_energies(systems: Mapping[str, Values], path: PathLike | None = None) -> Figure:
    """For each named system, the two strongest energies in each role, and their asymmetry."""
    figure = Figure((12, 3.2 * len(systems)), layout="constrained")
    rows = figure.subplots(len(systems), 3, sharex="col", squeeze=False)
    for (system, values), panels in zip(systems.items(), rows, strict=True):
        for axes, role, colour in zip(panels, ("donor", "acceptor"), (BLUE, ORANGE), strict=False):
            if f"{role}_2" not in values:
                continue
            first, second = (values[f"{role}_{n}"] for n in (1, 2))
            for energies, name, alpha in ((first, "strongest", 0.8), (second, "second", 0.35)):
                axes.hist(energies, np.linspace(-22, 0, 67), color=colour, alpha=alpha, label=name)
            axes.set(xlabel=f"{role} energy (mHartree)", ylabel="waters")
            axes.legend(frameon=False)
            bonded = first < 0
            shares = 1 - second[bonded] / first[bonded]
            panels[2].hist(shares, np.linspace(0, 1, 21), histtype="step", color=colour, label=role)
        panels[0].set_title(system, loc="left", parse_math=False)
        panels[2].set(xlabel="asymmetry, 1 − second / strongest", ylabel="waters")
        panels[2].legend(frameon=False, loc="upper left")
    return save(figure, path)


def draw_curves(
    curves: Mapping[str, Mapping[str, tuple[np.ndarray, np.ndarray]]],
    xlabel: str,
    logarithmic: bool = False,
    path: PathLike | None = None,
) -> Figure:
    """A panel for each error, with a line of (x, y) for each model."""
    figure = Figure((1.5 + 4.5 * len(curves), 4), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (error, lines) in zip(panels, curves.items(), strict=True):
        for name, (x, y) in lines.items():
            axes.plot(x, np.where(y > 0, y, np.nan), "o-", ms=4, label=name.replace("$", ""))
        if logarithmic:
            axes.set(xscale="log", yscale="log")
            axes.set_xticks(x, [f"{value:g}" for value in x])
            axes.set_xticks([], minor=True)
            for set_format in (axes.yaxis.set_major_formatter, axes.yaxis.set_minor_formatter):
                set_format("{x:.3g}")
        axes.set_xlabel(xlabel)
        axes.set_ylabel(error, parse_math=False)
    panels[0].legend(frameon=False)
    return save(figure, path)
