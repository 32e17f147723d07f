import json
from pathlib import Path
from typing import Any

import click

import specml
from specml.errors import InputError, some
from specml.suffixes import DATASETS, STRUCTURES, TABLES
from specml_cli import options


@click.group("data")
def command() -> None:
    """Convert, describe, search and download data sets."""


@command.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.FILE,
    callback=options.ending_in(*DATASETS, *TABLES),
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
@options.boltzmann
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
    is_table = output.name.lower().endswith(TABLES)
    if featurize if is_table else to_unit or to_quantity:
        raise click.UsageError(
            "--featurize is for a .h5 output, and --to-unit and --to-quantity for a table"
        )
    _check_free(output, overwrite)
    options.keep_inputs([rejected := output.with_name(f"{output.name}.rejected.csv")])
    data = options.averaged(options.read(inputs, rest), rest)
    if featurize:
        before, data = len(data.rejected), specml.featurize(data, featurize, output)
        if causes := [
            f"{s.where}: {s.error}" for s in data.rejected[: len(data.rejected) - before]
        ]:
            click.echo(f"{len(causes)} samples have no features: {some(causes, 5, '; ')}", err=True)
    else:
        specml.write(data, output, to_unit, to_quantity)
    click.echo(f"Wrote {len(data):,} samples to {output}")
    if data.rejected:
        from specml.io.writer import write_rejected

        write_rejected(data, rejected)
        click.echo(f"Listed the {len(data.rejected):,} that were left out in {rejected}")


@command.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--where", multiple=True, help="Such as '200 < optical_gap < 300 nm'. Repeatable.")
@click.option("--formula", help="Such as C7H16.")
@click.option("--elements", help="Those allowed, such as C,H,O.")
@click.option("--smarts", multiple=True, help="A substructure to have. Repeatable.")
@click.option("--sort", metavar="PROPERTY")
@click.option("--descending", is_flag=True)
@click.option("--limit", type=click.IntRange(1), help="Keep the first so many.")
@options.output_table("Write a table, structures or a data set.", *STRUCTURES, *DATASETS)
@click.option("--overwrite", is_flag=True, help="Replace an existing output.")
@options.reading
def query(data: tuple[str, ...], output: Path | None, overwrite: bool, **rest: Any) -> None:
    """Filter and sort a data set."""
    from specml.data.frames import overview

    _check_free(output, overwrite)
    whole = options.read(data, rest | {"allow_mixed_levels": True})
    asked = ("where", "formula", "elements", "smarts", "sort", "descending", "limit")
    found = specml.query(whole, **{name: rest[name] for name in asked})
    if output and found:
        specml.write(found, output)
    elif found:
        options.show(overview(found[:30]).iloc[:, :12])
    written = f": wrote {output}" if output and found else ""
    click.echo(f"{len(found):,} of {len(whole):,} samples match{written}", err=True)


def _check_free(output: Path | None, overwrite: bool) -> None:
    options.keep_inputs([output])
    if output and output.exists() and not overwrite:
        raise InputError(f"{output} already exists: replace it with --overwrite")


@command.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every rejected sample.")
@options.reading
def info(data: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Say what a data set holds."""
    facts = options.read(data, rest | {"skip_bad": True, "allow_mixed_levels": True}).info()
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


@command.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "-o", "--out", default="data", show_default=True, type=options.FOLDER, help="Write to OUT/NAME."
)
@click.option("--server", metavar="URL", help="A mirror of raw.githubusercontent.com.")
@click.option("--overwrite", is_flag=True, help="Replace a set that is already there.")
def fetch(names: tuple[str, ...], out: Path, server: str | None, overwrite: bool) -> None:
    """Download public data sets from their makers, or with no NAME list them."""
    from specml.io import public

    for name in names:
        public.find_set(name)  # a mistyped name fails before the first download
    for name in dict.fromkeys(names):
        paths = public.fetch(name, out, overwrite, server or public.SERVER)
        click.echo(f"Wrote {', '.join(path.name for path in paths)} to {out / name}")
    if not names:
        sets, unavailable = public.catalogue()
        page = click.HelpFormatter()
        page.write_dl([(name, f"{each.about} ({each.licence})") for name, each in sets.items()])
        with page.section("These cannot be fetched"):
            page.write_dl(list(unavailable.items()))
        click.echo(page.getvalue(), nl=False)
