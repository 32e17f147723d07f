from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options


@click.command("explain")
@click.argument("model")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o", "--output", "out", required=True, type=options.FOLDER, help="A folder for the plots."
)
@click.option("--scalar", help="What to explain.  [default: the model's first]")
@options.solvent
@options.columns
def command(model: str, inputs: tuple[str, ...], out: Path, **rest: Any) -> None:
    """Show which descriptors or atoms MODEL's predictions for INPUT rest on."""
    options.keep_inputs([out / "contributions.csv"], inputs)
    table = specml.explain(model, inputs, out, **rest)
    if "atom" not in table:
        sizes = table.iloc[:, 4:].abs().mean().nlargest(10)
        options.show(sizes.rename_axis("descriptor").reset_index(name="mean |SHAP|"))
    click.echo(f"Wrote contributions.csv and plots in {out}", err=True)
