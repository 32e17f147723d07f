"""The explorer's tab for a data set."""

from functools import lru_cache
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html

from specml.analysis.query import query
from specml.data.dataset import Dataset
from specml.errors import InputError
from specml.io.reader import read
from specml.io.writer import overview
from specml.web import widgets
from specml.web.widgets import field

ROWS, COLUMNS = 200, 9  # that are listed
FILTERS = {
    "where": ("Conditions", "200 < optical_gap < 300 nm"),
    "formula": ("Formula", "C7H16"),
    "elements": ("Elements", "C,H,O"),
    "smarts": ("SMARTS", "C=O"),
    "sort": ("Sort by, or −name", "heavy_atoms"),
}


def layout() -> list[Any]:
    controls = [
        widgets.upload("data", "Data set"),
        *(
            field(label, widgets.text(n, hint), n == "where")
            for n, (label, hint) in FILTERS.items()
        ),
        field("Unit", widgets.units("data-unit")),
        html.Button("Filter", id="filter", className="action main"),
    ]
    results = [dcc.Store("applied"), dcc.Loading(html.Div(id="table")), html.Div(id="sample")]
    return [html.Div(controls, className="controls"), *results]


def connect(app: Dash, given: Dataset | None) -> None:
    @lru_cache(1)
    def opened(contents: str | None, filename: str) -> Dataset:
        if contents:
            with widgets.uploaded(contents, filename) as path:
                return Dataset(list(read(path, skip_bad=True, allow_mixed_levels=True)))
        if given is None:
            raise InputError("Choose a data set, or start with `specml explore DATA`.")
        return given

    @lru_cache(4)
    def matching(data: Dataset, *texts: str | None) -> Dataset:
        where, formula, elements, smarts, sort = (text.strip() if text else None for text in texts)
        order: dict[str, Any] = (
            {"sort": sort.lstrip("-−"), "descending": sort[0] in "-−"} if sort else {}
        )
        return query(
            data, where or (), formula=formula, elements=elements, smarts=smarts or (), **order
        )

    @app.callback(
        Output("table", "children"),
        Output("applied", "data"),
        Input("filter", "n_clicks"),
        Input("data", "contents"),
        State("data", "filename"),
        *(State(name, "value") for name in FILTERS),
    )
    def search(_: Any, contents: str, filename: str, *texts: str) -> Any:
        try:
            data = opened(contents, filename)
            found = matching(data, *texts)
        except InputError as error:
            return widgets.problem(error), None
        table = overview(found[:ROWS]).iloc[:, :COLUMNS]
        rows = [
            html.Tr([html.Td(_cell(value)) for value in cells], id={"row": row})
            for row, cells in enumerate(table.itertuples(index=False))
        ]
        head = html.Thead(html.Tr([html.Th(name) for name in table]))
        count = (
            f"{len(found):,} of {len(data):,} samples match. Click one of the first {len(rows)}."
        )
        listing = html.Div(html.Table([head, html.Tbody(rows)]), className="rows")
        return [html.P(count, className="note"), listing], texts

    @app.callback(
        Output("sample", "children"),
        Input({"row": ALL}, "n_clicks"),
        State("data-unit", "value"),
        State("applied", "data"),
        State("data", "contents"),
        State("data", "filename"),
        prevent_initial_call=True,
    )
    def show(clicks: list[Any], unit: str, texts: list[str], contents: str, filename: str) -> Any:
        if not any(clicks):
            return None
        sample = matching(opened(contents, filename), *texts)[ctx.triggered_id["row"]]
        spectrum = sample.curve()
        try:
            if spectrum and unit:
                spectrum = spectrum.on(spectrum.grid.for_display(unit))
        except InputError as error:
            return widgets.problem(error)
        details = "\n".join(f"{name}: {value}" for name, value in sample.own_columns().items())
        graph = spectrum and widgets.graph(spectrum, "reference")
        return widgets.card(sample.title, sample.smiles, [html.Pre(details)], graph)


def _cell(value: Any) -> str:
    return value[:50] if isinstance(value, str) else f"{value:.4g}".replace("nan", "")
