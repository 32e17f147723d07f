"""`specml explore`: a page on this machine alone, which needs no network.

The page sends a form as JSON, and shows the HTML that comes back.
"""

import base64
import logging
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from specml.data.dataset import Dataset
from specml.data.solvents import SOLVENTS
from specml.errors import InputError, require

HOST = "127.0.0.1"
# The browser itself keeps the page from reaching any other address. Plotly writes inline styles.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'"
)


def make_server(
    data: Dataset | None = None,
    models: Sequence[str] = (),
    port: int = 8050,
    warnings: Sequence[str] = (),
) -> Any:
    """A server that is bound, and waits for `serve_forever`.

    `models` join the shipped ones, and `warnings` are shown above the `data`.
    """
    require("flask", "explore")
    require("plotly", "explore")
    from werkzeug import serving

    app = _application(data, models, warnings)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    try:
        return serving.make_server(HOST, port, app, threaded=True)
    except SystemExit:  # how Werkzeug reports it
        raise InputError(f"port {port} is not free: choose another with --port") from None


def _application(data: Dataset | None, models: Sequence[str], warnings: Sequence[str]) -> Any:
    from flask import Flask, Response, render_template, request, send_file

    from specml.plotting.molecules import picture
    from specml.web import dataset_page, jobs, messages, prediction_page, uploads

    offered, held = jobs.list_jobs(models), uploads.Uploads()
    predictions = prediction_page.PredictionPage(offered, held)
    dataset = dataset_page.DatasetPage(data, warnings, held)
    views = {"prediction": predictions.show, "dataset": dataset.show, "sample": dataset.sample}
    app = Flask(__name__)
    # Naming the hosts, and taking only JSON or PUT, keeps other sites' pages out.
    app.config.update(MAX_CONTENT_LENGTH=uploads.MAX_UPLOAD, TRUSTED_HOSTS=[HOST, "localhost"])
    app.jinja_env.globals["uploads"] = uploads
    app.jinja_env.filters["reworded"] = messages.reworded
    app.jinja_env.filters["picture"] = lambda smiles: base64.b64encode(picture(smiles)).decode()

    @app.get("/")
    def page() -> Response:
        text = render_template(
            "page.html",
            jobs=offered,
            titles=jobs.titles(offered),
            solvents=sorted((solvent.name for solvent in SOLVENTS), key=str.lower),
            filters=dataset_page.FILTERS,
            first_tab="predict" if data is None else "data",
        )
        return Response(text, headers={"Content-Security-Policy": POLICY})

    @app.get("/plotly.js")
    def plotly() -> Response:
        return send_file(str(files("plotly") / "package_data/plotly.min.js"))

    @app.put("/upload")
    def upload() -> str:
        return held.add(request.get_data())

    @app.post(f"/<any({','.join(views)}):view>")
    def show(view: str) -> str:
        return render_template(f"{view}.html", **views[view](request.get_json()))

    @app.post("/table")
    def table() -> Response:
        return Response(predictions.table(request.get_json()), mimetype="text/csv")

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Response:
        return Response(messages.reworded(error), 422, mimetype="text/plain")

    return app
