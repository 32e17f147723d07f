"""The pieces that both of the explorer's tabs are made of."""

import base64
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from dash import dcc, html
from plotly import graph_objects as go

from specml.errors import InputError
from specml.plotting import BLUE, ORANGE
from specml.plotting.molecules import picture
from specml.plotting.spectra import axis_labels, infrared_limits
from specml.spectra import Spectrum
from specml.spectra.spectrum import Z90
from specml.spectra.units import ENERGIES, WAVELENGTHS

MAX_UPLOAD = 20 * 2**20  # bytes


def field(label: str, control: Any, wide: bool = False) -> html.Div:
    return html.Div([html.Span(label), control], className="field wide" if wide else "field")


def text(name: str, example: str) -> dcc.Input:
    return dcc.Input(id=name, type="text", placeholder=example)


def units(name: str) -> dcc.Dropdown:
    return dcc.Dropdown([*WAVELENGTHS, *ENERGIES], id=name, placeholder="usual", searchable=False)


def upload(name: str, label: str) -> html.Div:
    """The browser would drop a file over its limit without a word, so the page checks the size."""
    box = dcc.Upload(html.Span("choose a file", id=f"{name}-name"), id=name, className="upload")
    return field(f"{label}, to {MAX_UPLOAD // 2**20} MB", box)


@contextmanager
def uploaded(contents: str, filename: str) -> Iterator[Path]:
    """An upload as a file. Messages about it do not show where that was."""
    name = PureWindowsPath(filename).name.lstrip(".") or "upload"
    if len(contents) * 3 / 4 > MAX_UPLOAD:
        raise InputError(f"{name} is larger than the limit of {MAX_UPLOAD // 2**20} MB")
    with tempfile.TemporaryDirectory(prefix="specml-") as folder:
        path = Path(folder) / name
        path.write_bytes(base64.b64decode(contents.partition(",")[2]))
        try:
            yield path
        except (InputError, OSError) as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None


def problem(error: object) -> html.P:
    return html.P(str(error), className="error")


def card(title: str, smiles: str, lines: Sequence[Any], graph: Any = None) -> html.Div:
    image = f"data:image/png;base64,{base64.b64encode(picture(smiles)).decode()}"
    left = [html.H3(title), *[html.Img(src=image, alt=smiles)] * bool(smiles), *lines]
    return html.Div([html.Div(left), graph], className="card")


def graph(
    spectrum: Spectrum,
    name: str,
    std: np.ndarray | None = None,
    measured: tuple[str, Spectrum] | None = None,
) -> dcc.Graph:
    """A measured spectrum is scaled to the same maximum over the range that both cover."""
    x, y, figure = spectrum.grid.points, spectrum.values, go.Figure()
    if std is not None:
        figure.add_scatter(x=x, y=(y - Z90 * std).clip(min=0), line_width=0, showlegend=False)
        band = {"fill": "tonexty", "fillcolor": "rgba(31,95,168,0.2)", "line_width": 0}
        figure.add_scatter(x=x, y=y + Z90 * std, name="90% interval", **band)
    figure.add_scatter(x=x, y=y, name=name, line_color=BLUE)
    visible = np.flatnonzero(np.nan_to_num(y) > 1e-3 * np.nanmax(y))
    limits = infrared_limits(spectrum) or [
        x[0],
        x[min(len(x) - 1, visible.max(initial=0) + 30)],
    ]
    if measured:
        points, values = measured[1].grid.points_in(spectrum.grid.unit), measured[1].values
        shared = (points >= x[0]) & (points <= x[-1]) & ~np.isnan(values)
        if not values[shared].any():
            raise InputError(f"{measured[0]} does not overlap the model's range")
        scale = np.nanmax(spectrum.at(points[shared])) / values[shared].max()
        # Plotly reads tags in a name.
        label = f"{escape(measured[0], quote=False)}, scaled"
        figure.add_scatter(x=points, y=values * scale, name=label, line_color=ORANGE)
    xlabel, ylabel = axis_labels(spectrum)
    figure.update_traces(mode="lines").update_layout(
        template="simple_white",
        height=300,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        xaxis={"title": xlabel, "range": limits},
        yaxis={"title": ylabel, "rangemode": "tozero"},
        legend={"orientation": "h", "y": 1.12},
    )
    return dcc.Graph(figure=figure, config={"displaylogo": False})
