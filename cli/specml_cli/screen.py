import re
from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options, runtime


def _window(context: click.Context, parameter: click.Parameter, text: str) -> tuple[float, float]:
    if not (match := re.fullmatch(r"(\d+\.?\d*)\s*(?:[-–:,]|to)\s*(\d+\.?\d*)", text.strip())):
        raise click.BadParameter("expected LOW-HIGH, as in 550-620")
    return float(match[1]), float(match[2])


@click.command("screen")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option(
    "--window", required=True, callback=_window, metavar="LOW-HIGH", help="In nm, or --unit."
)
@options.unit("Of the window.")
@click.option("--scaffold", metavar="SMILES", help="With places [*:1], [*:2] and so on.")
@click.option(
    "--groups",
    multiple=True,
    metavar="FILE|SMILES,…",
    help="The R-groups of each place, in order. Given once, they serve every place.",
)
@click.option("--reaction", metavar="SMARTS", help="Or azo-coupling, of amines with couplers.")
@click.option("--reactants", multiple=True, metavar="FILE|SMILES,…", help="Once for each reactant.")
@options.model("lambda-max")
@click.option("--kind", help="absorption or emission.  [default: the model's first]")
@options.solvent
@options.columns
@runtime.workers
@click.option(
    "--top", default=100_000, show_default=True, type=click.IntRange(1), help="Rows to keep."
)
@options.output_table("Write the ranked table.")
@options.plot("Draw the top structures.  [default: beside the table]")
@options.scheduler
def command(
    inputs: tuple[str, ...],
    scaffold: str | None,
    groups: tuple[str, ...],
    reaction: str | None,
    reactants: tuple[str, ...],
    unit: str | None,
    output: Path | None,
    plot: Path | None,
    **rest: Any,
) -> None:
    """Rank molecules by absorption in a window: from files, a scaffold or a reaction."""
    from specml.analysis import libraries
    from specml.io.formats.table.writer import write_table

    if sum(map(bool, (inputs, scaffold, reaction))) != 1:
        raise click.UsageError(
            "give INPUT, or --scaffold with --groups, or --reaction with --reactants"
        )
    options.keep_inputs([output, plot], [*inputs, *groups, *reactants])
    library: Any = inputs
    if scaffold:
        places = sorted({int(n) for n in re.findall(r"\[\*:(\d+)]", scaffold)})
        each = groups * len(places) if len(groups) == 1 else groups
        numbers = places if len(places) == len(each) else range(1, len(each) + 1)
        library = libraries.from_scaffold(scaffold, dict(zip(numbers, each, strict=True)))
    elif reaction:
        library = libraries.from_reaction(reaction, reactants)
    result = specml.screen(
        library, unit=unit or "nm", model=runtime.load(rest.pop("model")), **rest
    )
    scored = result.counts["ok"] + result.counts["out_of_domain"]
    if output:
        write_table([result.table], output)
        beside = output.with_name(f"{output.name.split('.')[0]}.png")
        plot = plot or (None if beside.exists() else beside)
    if plot and scored:
        result.plot(plot)
    options.show(
        result.table[:10].filter(
            regex="^(rank|smiles|status|score|in_training|.*(max|epsilon)|colour)$"
        )
    )
    tally = ", ".join(f"{count:,} {status}" for status, count in result.counts.items())
    written = " and ".join(str(path) for path in (output, scored and plot) if path)
    click.echo(f"{tally}.{f' Wrote {written}' if written else ''}", err=True)
    raise SystemExit(0 if not result.counts["error"] else 3 if scored else 1)
