from pathlib import Path
from typing import Any

import click

import specml
from specml.suffixes import DATASETS
from specml_cli import options


@click.command("label")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.FILE,
    callback=options.ending_in(*DATASETS),
    help="The data set to write.",
)
@click.option(
    "--method",
    type=click.Choice(["tddft", "almo-eda"]),
    default="tddft",
    show_default=True,
    help="Excitations with PySCF, or delocalisation energies of water with CP2K.",
)
@options.columns
@options.cell
@click.option("--ground-state", is_flag=True, help="Stop before the excitations.")
@click.option("--functional", default="lda,pz", show_default=True, help="Any that PySCF knows.")
@click.option("--basis", help="[default: 6-31++g*, or TZVP-GTH for almo-eda]")
@click.option(
    "--solvent", default="", help="A name or dielectric constant, for an implicit solvent."
)
@click.option("--charge", type=int, help="For coordinates that state none.")
@click.option(
    "--conformers",
    type=click.IntRange(1),
    help="For a SMILES, compute the lowest of this many.  [default: 8]",
)
@click.option("--workers", type=click.IntRange(1), help="Local processes.  [default: one per core]")
@options.scheduler
@click.option("--overwrite", is_flag=True, help="Replace an existing output.")
def command(inputs: tuple[str, ...], output: Path, **rest: Any) -> None:
    """Compute reference data. Running again resumes.

    The exit status is 0 when every molecule succeeds, 3 when some do, and 1 when none does.
    """
    options.keep_inputs([output], inputs)
    data = specml.label(inputs, output, **rest)
    click.echo(f"Wrote {output}: {len(data):,} labelled, {len(data.rejected):,} failed")
    raise SystemExit(0 if not data.rejected else 3 if data else 1)
