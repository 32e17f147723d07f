"""Spectra as Plotly figures."""

from dataclasses import replace
from html import escape
from typing import Any, NamedTuple

import numpy as np
from plotly.io.json import to_json_plotly

from specml.plotting import BLUE, ORANGE
from specml.plotting.spectra import axis_labels, infrared_limits
from specml.spectra import Spectrum
from specml.spectra.kinds import ABSORPTION
from specml.spectra.spectrum import Z90, has_epsilon

VISIBLE = 1e-3  # of the highest value
FAINT = 0.05  # of the highest prediction: an overlay scaled to less could not be read
LEAST_EPSILON = 100  # at the top of an axis, so that a transparent molecule looks so
MARGIN = 30  # points beyond the visible ones


class Overlay(NamedTuple):
    name: str
    spectrum: Spectrum
    note: str  # how it was scaled and cut


def overlay(name: str, measured: Spectrum, predicted: Spectrum) -> Overlay:
    """The part of a spectrum that the model covers, on the prediction's axes."""
    unit = predicted.grid.unit
    measured = measured.on(measured.grid.to(unit))
    absolute = has_epsilon(measured.quantity) and has_epsilon(predicted.quantity)
    if absolute:
        measured = measured.to(str(predicted.quantity))
    x, beside = measured.grid.points, predicted.at(measured.grid.points)
    known = ~np.isnan(measured.values)
    shared = known & ~np.isnan(beside)
    values, notes = np.where(shared, measured.values, np.nan), []
    if not absolute:
        height, top = beside[shared].max(initial=0), np.nanmax(predicted.values)
        if height > FAINT * top:
            notes.append(f"{name} is scaled to the prediction's maximum in the range of both.")
        else:
            height = top or 1
            notes.append(
                f"Next to nothing is predicted where {name} lies, so it is scaled to fill the plot."
            )
        values, name = values * height / (values[shared].max(initial=0) or 1), f"{name}, scaled"
    if shared.any() and (shared != known).any():
        notes.append(
            f"It runs from {_span(x[known])} {unit}, but only {_span(x[shared])} {unit}, which the "
            "model covers, is drawn and scored."
        )
    return Overlay(name, replace(measured, values=values), " ".join(notes))


def _span(points: np.ndarray) -> str:
    return " to ".join(f"{float(f'{end:.4g}'):g}" for end in points[[0, -1]])


def figure(
    spectrum: Spectrum, name: str, std: np.ndarray | None = None, over: Overlay | None = None
) -> str:
    """As JSON. The curves set the axes, and the error band does not."""
    x, y = spectrum.grid.points, spectrum.values
    traces, top = [], np.nan_to_num(y).max()
    if spectrum.quantity == "epsilon" and spectrum.kind == ABSORPTION:
        top = max(top, LEAST_EPSILON)
    if std is not None:
        edge = {"line": {"width": 0}, "hoverinfo": "skip"}
        fill = {"fill": "tonexty", "fillcolor": f"{BLUE}33"}
        traces.append(_line(x, (y - Z90 * std).clip(min=0), showlegend=False, **edge))
        traces.append(_line(x, y + Z90 * std, name="90% interval", **edge, **fill))
    traces.append(_line(x, y, name=name, line={"color": BLUE}))
    visible = np.flatnonzero(y > VISIBLE * top)
    visible = visible if len(visible) else np.arange(len(x))
    ends = np.clip([visible[0] - MARGIN, visible[-1] + MARGIN], 0, len(x) - 1)
    limits = list(infrared_limits(spectrum) or x[ends])
    if over:
        points, values = over.spectrum.grid.points, over.spectrum.values
        label = escape(over.name, quote=False)  # Plotly reads tags in a name
        traces.append(_line(points, values, name=label, line={"color": ORANGE}))
        covered = np.append(points[~np.isnan(values)], limits)
        limits = sorted([covered.min(), covered.max()], reverse=bool(limits[0] > limits[1]))
        top = max(top, np.nan_to_num(values).max())
    xaxis, yaxis = (
        {
            "title": {"text": label, "standoff": 10},
            "range": span,
            "showline": True,
            "ticks": "outside",
        }
        | {"showgrid": False, "zeroline": False, "automargin": True, "exponentformat": "power"}
        for label, span in zip(axis_labels(spectrum), (limits, [0, 1.25 * top or 1]), strict=True)
    )
    layout = {
        "xaxis": xaxis,
        "yaxis": yaxis | {"tickformat": ",~r" if top > 1 else ""},
        "margin": {"l": 10, "r": 20, "t": 30, "b": 10},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
    }
    return str(to_json_plotly({"data": traces, "layout": layout}))


def _line(x: np.ndarray, y: np.ndarray, **style: Any) -> dict[str, Any]:
    return {"x": x.tolist(), "y": y.tolist(), "mode": "lines", **style}
