from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import specml
from specml.suffixes import JCAMP
from specml_cli import options, runtime


@click.command("predict")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@options.model("uv-vis")
@options.output_table("Write a table, or JCAMP-DX, in place of the summary.", *JCAMP)
@options.plot("Draw the first 24 molecules, or the distributions over all waters.")
@options.plot_range
@click.option("--measured", metavar="FILE", help="A measured spectrum to draw over the plot.")
@options.unit("The axis of the output. With nm, electronic spectra come as ε.")
@click.option(
    "--quantity",
    help="The intensity of the output: epsilon, cross_section or oscillator_strength_density.",
)
@click.option(
    "--component",
    default="average",
    type=click.Choice(["average", "std", "xx", "yy", "zz", "xy", "xz", "yz"]),
    help="Write the standard deviation or a tensor component in place of the average.",
)
@click.option(
    "--kind", help="Which of the model's spectra, such as emission.  [default: its first]"
)
@options.solvent
@options.columns
@runtime.workers
@options.frequency_scale
@options.boxes
@options.scheduler
def command(
    inputs: tuple[str, ...],
    model: str,
    output: Path | None,
    plot: Path | None,
    limits: tuple[float, float] | None,
    measured: str | None,
    unit: str | None,
    quantity: str | None,
    component: str,
    kind: str | None,
    **rest: Any,
) -> None:
    """Predict spectra. INPUT is a SMILES, a name, a CAS number, a file or a folder.

    The exit status is 0 when every row has values, 3 when some do, and 1 when none does.
    """
    from specml.analysis.summary import describe, heading
    from specml.data.prediction import MAX_PLOTTED, MAX_PLOTTED_SITES, Prediction

    if (limits or measured) and not plot:
        raise click.UsageError("--range and --measured need --plot")
    options.keep_inputs([output, plot], inputs)
    reference = None
    if measured:
        from specml.analysis.match import read_spectrum

        reference = read_spectrum(measured, kind=kind)
    counts: Counter[str] = Counter()
    plotted: list[Prediction] = []
    first_error: list[str] = []

    def batches() -> Iterator[Prediction]:
        for batch in runtime.load(model).stream(inputs, **rest):
            batch = batch.of_kind(kind)
            most = MAX_PLOTTED_SITES if batch.targets.scope == "site" else MAX_PLOTTED
            if plot and counts.total() - counts["error"] < most:
                plotted.append(batch)
            if "error" in batch.status and not first_error:
                first_error.append(batch.messages[batch.status.index("error")])
            counts.update(batch.status)
            yield batch

    if output:
        specml.write(batches(), output, unit, quantity, component)
        tally = ", ".join(f"{count:,} {status}" for status, count in counts.items())
        click.echo("\nThe first error: ".join([f"Wrote {output}: {tally}", *first_error]), err=True)
    else:
        for number, batch in enumerate(batches()):
            click.echo("\n\n".join([heading(batch) if number == 0 else "", *describe(batch)]))
    with_values = counts.total() - counts["error"]
    if plot and with_values:
        Prediction.concatenate(plotted).plot(
            plot, unit, quantity, limits=limits, measured=reference
        )
        drawn = sum(map(len, plotted)) if plotted[0].targets.scope == "site" else MAX_PLOTTED
        click.echo(f"Drew {min(with_values, drawn):,} of {with_values:,} rows in {plot}", err=True)
    raise SystemExit(0 if not counts["error"] else 3 if with_values else 1)
