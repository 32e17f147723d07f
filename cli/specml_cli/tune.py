from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options


@click.command("tune")
@click.argument("data", nargs=-1, required=True)
@click.option("-m", "--model", required=True, help="The recipe to start from, by name or file.")
@click.option(
    "-o", "--output", "out", required=True, type=options.FOLDER, help="The search's folder."
)
@click.option("--space", help="A YAML file, or a shipped space.  [default: that of the recipe]")
@click.option("--trials", default=50, show_default=True, type=click.IntRange(1), help="In all.")
@click.option("--sampler", type=click.Choice(["tpe", "cma-es"]), default="tpe", show_default=True)
@click.option("--metric", help="The validation score to go by, as `evaluate` names it.")
@click.option("--storage", metavar="URL", help="A database for the trials, in place of the folder.")
@options.training
@options.reading
def command(data: tuple[str, ...], out: Path, **rest: Any) -> None:
    """Search a recipe's settings. Running again resumes, and running twice at once
    shares the work.
    """
    settings, skip_bad = options.recipe_settings(rest), rest["skip_bad"]
    specml.tune(options.read(data, rest), out=out, settings=settings, skip_bad=skip_bad, **rest)
    click.echo(f"Wrote {out / 'best.yaml'}: train it with --model {out / 'best.yaml'}")
