"""`specml explore`: a page on this machine alone, which needs no network."""

import logging
from collections.abc import Sequence
from typing import Any

from specml.data.dataset import Dataset
from specml.errors import InputError, require
from specml.models.file import list_models, locate

HOST = "127.0.0.1"


def make_server(data: Dataset | None = None, models: Sequence[str] = (), port: int = 8050) -> Any:
    """A server that is bound, and waits for `serve_forever`. `models` join the shipped ones."""
    dash = require("dash", "explore")
    from werkzeug import serving

    from specml.web import dataset_page, prediction_page, widgets

    for model in models:
        locate(model)
    models = list(dict.fromkeys([*models, "uv", *list_models()]))
    app = dash.Dash(__name__, title="specml", update_title=None, suppress_callback_exceptions=True)
    # A request carries at most two files, in base64. Naming the hosts keeps other sites' pages out.
    app.server.config.update(
        MAX_CONTENT_LENGTH=3 * widgets.MAX_UPLOAD, TRUSTED_HOSTS=[HOST, "localhost"]
    )
    tabs = [
        dash.dcc.Tab(prediction_page.layout(models), label="Predict", value="predict"),
        dash.dcc.Tab(dataset_page.layout(), label="Data set", value="data"),
    ]
    app.layout = [dash.html.H1("specml"), dash.dcc.Tabs(tabs, value="data" if data else "predict")]
    prediction_page.connect(app, models)
    dataset_page.connect(app, data)
    for name in ("structures", "measured", "data"):
        app.clientside_callback(
            f"""(name, contents) => !name ? "choose a file"
                : contents.length * 0.75 > {widgets.MAX_UPLOAD} ? name + " is too large" : name""",
            dash.Output(f"{name}-name", "children"),
            dash.Input(name, "filename"),
            dash.Input(name, "contents"),
        )
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    try:
        return serving.make_server(HOST, port, app.server, threaded=True)
    except SystemExit:  # how Werkzeug reports it
        raise InputError(f"port {port} is not free: choose another with --port") from None
