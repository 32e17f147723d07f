from itertools import chain
from pathlib import Path
from typing import Any

import click

import specml
from specml.suffixes import PLOTS
from specml_cli import options


@click.command("plot")
@click.argument("inputs", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.FILE,
    callback=options.ending_in(*PLOTS),
    help="The picture to write.",
)
@click.option("--overlay", is_flag=True, help="Draw the spectra over one another.")
@options.plot_range
@click.option("--to-unit", help="The axis.  [default: nm, or cm-1 for vibrations]")
@click.option("--to-quantity", help="The intensity, such as epsilon.")
@click.option(
    "--frequency-scale",
    default=1.0,
    type=click.FloatRange(0.5, 1.5),
    help="Multiply computed vibrations' frequencies by this.",
)
@options.boltzmann
@options.reading
def command(
    inputs: tuple[str, ...],
    output: Path,
    overlay: bool,
    limits: tuple[float, float] | None,
    to_unit: str | None,
    to_quantity: str | None,
    frequency_scale: float,
    **rest: Any,
) -> None:
    """Draw measured, computed or predicted spectra."""
    from specml.data.sample import MEASURED_FILE

    options.keep_inputs([output])
    rest |= {"allow_mixed_levels": True, "skip_bad": True}
    # Read together, a measured file would be joined to the molecules of the other files.
    parts = {each: options.read([each], rest | {"targets": ()}) for each in inputs}
    if rest["targets"]:
        joined = [each for each, part in parts.items() if MEASURED_FILE not in part[0].columns]
        parts = {each: part for each, part in parts.items() if each not in joined}
        parts = {"": options.read(joined or inputs, dict(rest))} | (parts if joined else {})
    first, *others = parts.values()
    data = specml.Dataset(list(chain(first, *others))) if others else first
    options.averaged(data, rest).plot(
        output,
        to_unit,
        to_quantity,
        kind=rest["kind"],
        limits=limits,
        overlay=overlay,
        frequency_scale=frequency_scale,
    )
    click.echo(f"Wrote {output}", err=True)
