import json
from pathlib import Path
from typing import Any

import click

import specml
from specml.errors import InputError, some
from specml_cli import options


@click.group("data")
def command() -> None:
    """Convert and describe data sets."""


@command.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.FILE,
    callback=options.ending_in(".h5", ".hdf5", *options.TABLES),
    help="A data set (.h5), or a table with the sticks broadened.",
)
@click.option(
    "--featurize",
    metavar="RECIPE",
    help="Store this recipe's features, so that training needs no chemistry package.",
)
@click.option("--to-unit", help="The axis of an output table.")
@click.option("--to-quantity", help="The intensity of an output table, such as epsilon.")
@click.option("--overwrite", is_flag=True, help="Replace an existing output.")
@options.reading
def convert(
    inputs: tuple[str, ...],
    output: Path,
    featurize: str | None,
    to_unit: str | None,
    to_quantity: str | None,
    overwrite: bool,
    **rest: Any,
) -> None:
    """Join structures and targets into one file."""
    is_table = output.name.lower().endswith(options.TABLES)
    if featurize if is_table else to_unit or to_quantity:
        raise click.UsageError(
            "--featurize is for a .h5 output, and --to-unit and --to-quantity for a table"
        )
    options.keep_inputs([output], [*inputs, *rest["targets"]])
    if output.exists() and not overwrite:
        raise InputError(f"{output} already exists: replace it with --overwrite")
    data = options.read(inputs, rest)
    if featurize:
        before, data = len(data.rejected), specml.featurize(data, featurize, output)
        if causes := [
            f"{s.where}: {s.error}" for s in data.rejected[: len(data.rejected) - before]
        ]:
            click.echo(f"{len(causes)} samples have no features: {some(causes, 5, '; ')}", err=True)
    else:
        specml.write(data, output, to_unit, to_quantity)
    click.echo(f"Wrote {len(data):,} samples to {output}")


@command.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every rejected sample.")
@options.reading
def info(data: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Say what a data set holds."""
    facts = options.read(data, rest | {"skip_bad": True}).info()
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    facts["heavy_atoms"] = "{} to {}".format(*facts["heavy_atoms"])
    facts["elements"] = ", ".join(facts["elements"])
    for name, value in facts.items():
        if isinstance(value, dict):
            value = [f"{key} ({count:,})" for key, count in value.items()]
        if text := some(value, 12, "\n" + " " * 13) if isinstance(value, list) else str(value):
            click.echo(f"{name.replace('_', ' '):<13}{text}")
