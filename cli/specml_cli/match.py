from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options


@click.command("match")
@click.argument("spectrum")
@click.argument("candidates", nargs=-1, required=True)
@click.option("-m", "--model", help="[default: the shipped model that covers the spectrum]")
@click.option("--metric", default="pearson", show_default=True, help="Any loss or metric.")
@click.option("--shift", default=0.0, help="Move predictions up: by cm-1 in the infrared, else eV.")
@click.option(
    "--max-shift", default=0.0, type=click.FloatRange(0), help="Let each move ± this to fit."
)
@options.frequency_scale
@options.solvent
@options.columns
@options.unit("Of the spectrum, if its file names none.")
@click.option("--quantity", help="Of the spectrum, if its file names none.")
@options.kind
@options.output_table("Write the ranked table.")
@options.plot("Draw the best five over the spectrum.")
def command(
    spectrum: str, candidates: tuple[str, ...], output: Path | None, plot: Path | None, **rest: Any
) -> None:
    """Rank CANDIDATES, as SMILES or files, against a measured SPECTRUM."""
    from specml.io.formats.table.writer import write_table

    options.keep_inputs([output, plot], [spectrum, *candidates])
    result = specml.match(spectrum, candidates, **rest)
    if output:
        write_table([result.table], output)
    if plot:
        result.plot(plot)
    click.echo(f"Compared over {result.spectra.grid}", err=True)
    table = result.table[:20]
    options.show(table[["rank", "id", "smiles", "status", rest["metric"], "shift", "compared_by"]])
    for row in table[table["rank"] == ""].itertuples():
        click.echo(f"{row.id} is not ranked: {row.message}", err=True)
    raise SystemExit(3 if (result.table["status"] == "error").any() else 0)
