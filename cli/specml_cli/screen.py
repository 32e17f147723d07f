import re
from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options, runtime


def _window(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[float, float] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(-?\d+\.?\d*)\s*(?:[-–:,]|to)\s*(-?\d+\.?\d*)", text.strip())):
        raise click.BadParameter("expected LOW-HIGH, as in 550-620")
    return float(match[1]), float(match[2])


@click.command("screen")
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option(
    "--window",
    callback=_window,
    metavar="LOW-HIGH",
    help="In nm, or --unit. Without it, rank by the highest ε from 290 to 700 nm (ICH S10).",
)
@click.option(
    "--scalar", metavar="COLUMN", help="Rank by this value, or by its chance to lie in the window."
)
@click.option("--by-spectrum", is_flag=True, help="Rank by the mean ε in the window, not by λmax.")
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
@click.option("-m", "--model", help="[default: lambda-max for a window, and else uv-vis]")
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
    model: str | None,
    output: Path | None,
    plot: Path | None,
    **rest: Any,
) -> None:
    """Rank molecules by their absorption: from files, a scaffold or a reaction."""
    from specml.analysis import libraries
    from specml.analysis.screen import default_model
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
    model = model or default_model(rest["window"], rest["scalar"], rest["by_spectrum"])
    result = specml.screen(library, model=runtime.load(model), **rest)
    scored = result.counts["ok"] + result.counts["out_of_domain"]
    if output:
        write_table([result.table], output)
        beside = output.with_name(f"{output.name.split('.')[0]}.png")
        plot = plot or (None if beside.exists() else beside)
    if plot and scored:
        result.plot(plot)
    values = [name + ending for name in result.columns for ending in ("", "_std")]
    shown = ["rank", "id", "smiles", "status", "score", *values, "colour", "in_training"]
    options.show(result.table[:10].filter(shown))
    tally = ", ".join(f"{count:,} {status}" for status, count in result.counts.items())
    written = " and ".join(str(path) for path in (output, scored and plot) if path)
    click.echo(f"{tally}.{f' Wrote {written}' if written else ''}", err=True)
    raise SystemExit(0 if not result.counts["error"] else 3 if scored else 1)
