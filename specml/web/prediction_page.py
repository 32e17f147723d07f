"""The explorer's tab for predictions."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from dash import Dash, Input, Output, State, dcc, html, no_update

from specml.analysis.match import read_spectrum
from specml.analysis.summary import describe, heading
from specml.data.prediction import MAX_PLOTTED, Prediction
from specml.data.sample import Sample
from specml.data.solvents import SOLVENTS
from specml.errors import InputError
from specml.io.options import ReadOptions
from specml.io.sources import structures
from specml.io.writer import write
from specml.models.model import load
from specml.web import widgets
from specml.web.widgets import field

MOST = 1000  # molecules at a time
EXAMPLE = "CC(=O)c1ccccc1 acetophenone\nO=Cc1ccco1 furfural"


def layout(models: Sequence[str]) -> list[Any]:
    solvents = sorted(solvent.name for solvent in SOLVENTS)
    controls = [
        field("SMILES and name, a line each", dcc.Textarea(EXAMPLE, id="molecules"), wide=True),
        field("Model", dcc.Dropdown(list(models), models[0], id="model", clearable=False)),
        field("Solvent", dcc.Dropdown(solvents, id="solvent", placeholder="none")),
        field("Unit", widgets.units("unit")),
        widgets.upload("structures", "Molecules"),
        widgets.upload("measured", "Spectrum"),
        html.Button("Predict", id="predict", className="action main"),
        html.Button("Download table", id="save", className="action"),
        html.Button("Forget files", id="forget", className="action"),
    ]
    return [
        html.Div(controls, className="controls"),
        dcc.Download("download"),
        dcc.Loading(html.Div(id="results")),
    ]


def connect(app: Dash, models: Sequence[str]) -> None:
    loaded = cache(load)
    choices = [Input(name, "value") for name in ("model", "solvent", "unit")]
    molecules = [
        State("molecules", "value"),
        Input("structures", "contents"),
        State("structures", "filename"),
    ]

    def predicted(model: str, solvent: str, typed: str, contents: str, filename: str) -> Prediction:
        if model not in models:
            raise InputError("choose one of the listed models")
        if contents:
            with widgets.uploaded(contents, filename) as path:
                found = islice(structures(path, ReadOptions(targets=False)), MOST + 1)
                samples = [replace(s, place=s.place.removeprefix(f"{path.parent}/")) for s in found]
                return _predict(loaded(model), samples, solvent)
        # What is typed is a SMILES, and never the name of a file.
        rows = [
            [*line.split(maxsplit=1), ""] for line in (typed or "").splitlines() if line.strip()
        ]
        return _predict(
            loaded(model), [Sample(row[1].strip(), smiles=row[0]) for row in rows], solvent
        )

    @app.callback(
        Output("results", "children"),
        Input("predict", "n_clicks"),
        *choices,
        *molecules,
        Input("measured", "contents"),
        State("measured", "filename"),
    )
    def show(_: Any, model: str, solvent: str, unit: str, *rest: Any) -> Any:
        *source, contents, filename = rest
        try:
            measured = None
            if contents:
                with widgets.uploaded(contents, filename) as path:
                    measured = path.name, read_spectrum(path)
            return _cards(predicted(model, solvent, *source), unit, measured)
        except InputError as error:
            return widgets.problem(error)

    @app.callback(
        Output("download", "data"),
        Input("save", "n_clicks"),
        *(State(each.component_id, each.component_property) for each in [*choices, *molecules]),
        prevent_initial_call=True,
    )
    def download(_: Any, model: str, solvent: str, unit: str, *source: Any) -> Any:
        try:
            prediction = predicted(model, solvent, *source)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "specml.csv"
                write(
                    prediction,
                    path,
                    unit or (prediction.usual_unit if prediction.spectrum else None),
                )
                return dcc.send_file(path)
        except InputError:
            return no_update  # the page already shows it

    @app.callback(
        *(
            Output(name, part)
            for name in ("structures", "measured")
            for part in ("contents", "filename")
        ),
        Input("forget", "n_clicks"),
        prevent_initial_call=True,
    )
    def forget(_: Any) -> list[None]:
        return [None] * 4


def _predict(model: Any, samples: list[Sample], solvent: str | None) -> Prediction:
    if not 0 < len(samples) <= MOST:
        raise InputError(f"give 1 to {MOST:,} molecules: `specml predict` takes any number")
    return model.predict(samples, solvent=solvent)


def _cards(prediction: Prediction, unit: str | None, measured: Any) -> list[Any]:
    shown = prediction if prediction.targets.scope == "site" else prediction[:MAX_PLOTTED]
    more = f" The first {len(shown)} of {len(prediction):,} are shown." * (
        len(shown) < len(prediction)
    )
    cards: list[Any] = [html.P(heading(prediction) + more, className="note")]
    if prediction.targets.scope == "site":
        return [*cards, html.Pre("\n\n".join(describe(prediction)))]
    curves = shown.for_plots(unit) if shown.spectrum else None
    for row, (sample, summary) in enumerate(zip(shown.samples, describe(shown), strict=True)):
        status, graph = shown.status[row], None
        if curves and status != "error":
            mean, std = curves
            graph = widgets.graph(
                replace(mean, values=mean.values[row]), "predicted", std.values[row], measured
            )
        details = "\n".join(line.strip() for line in summary.split("\n")[1:])
        lines = [html.Div(status.replace("_", " "), className=status), html.Pre(details)]
        cards.append(widgets.card(sample.title, sample.smiles * (status != "error"), lines, graph))
    return cards
