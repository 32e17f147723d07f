import sys
from typing import Any

import click

from specml_cli import options


@click.command("explore")
@click.argument("data", nargs=-1)
@click.option("-m", "--model", "models", multiple=True, help="Also offer this model. Repeatable.")
@click.option("--port", default=8050, show_default=True, type=click.IntRange(0, 65535))
@options.reading
def command(data: tuple[str, ...], models: tuple[str, ...], port: int, **rest: Any) -> None:
    """Predict, and browse DATA, in a web page that only this machine can open."""
    from specml.web.app import HOST, make_server
    from specml.web.messages import collected_warnings

    with collected_warnings() as warnings:
        opened = options.read(data, rest | {"allow_mixed_levels": True}) if data else None
    server = make_server(opened, models, port, warnings)
    click.echo(f"Open {(address := f'http://{HOST}:{server.port}')}, and stop with Ctrl-C")
    if sys.stdout.isatty():
        click.launch(address)
    server.serve_forever()
