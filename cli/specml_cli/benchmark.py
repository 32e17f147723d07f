from pathlib import Path
from typing import Any

import click

from specml_cli import options

# Of the printed table, for its width. The file has every column.
_SPECTRA = "pearson.*|js.*|kl|phi|alpha_r2"
_COSTS = "parameters|epochs|train_minutes|latency_ms|molecules_per_s|memory_mb"


@click.command("benchmark")
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    required=True,
    help="A recipe, by name or file. Repeatable.",
)
@click.option(
    "--loss", "losses", multiple=True, help="Train every model with this loss. Repeatable."
)
@click.option(
    "--cpu-minutes",
    type=click.FloatRange(0, min_open=True),
    help="Give each run this much CPU time, with a learning rate that anneals within it.",
)
@click.option(
    "--folds",
    type=click.IntRange(2),
    help="Cross-validate, by the data's fold column if it has one.",
)
@click.option("--leave-one-out", is_flag=True, help="Cross-validate with a fold for each molecule.")
@click.option(
    "--learning-curve", "sweep", flag_value="training_size", help="Vary the training size."
)
@click.option("--resolution-curve", "sweep", flag_value="bins", help="Vary the number of bins.")
@click.option("--feature-curve", "sweep", flag_value="features", help="Vary the descriptor count.")
@click.option(
    "--at", "values", callback=options.numbers, metavar="N,N,…", help="The curve's points."
)
@click.option(
    "--against",
    multiple=True,
    metavar="COLUMN",
    help="Test each model against these other predictions, such as TD-DFT's. Repeatable.",
)
@click.option(
    "-o",
    "--output",
    "out",
    type=options.FOLDER,
    help="Keep the runs, tables and plots here. Running again resumes.",
)
@options.training
@options.reading
def command(
    data: tuple[str, ...],
    out: Path | None,
    cpu_minutes: float | None,
    folds: int | None,
    leave_one_out: bool,
    values: list[float] | None,
    against: tuple[str, ...],
    **rest: Any,
) -> None:
    """Train several recipes on the same split of DATA, and compare them on its test part."""
    from specml.analysis.benchmark import compare

    settings: dict[str, Any] = {"cpu_minutes": cpu_minutes, "epochs": 10_000} if cpu_minutes else {}
    settings |= options.recipe_settings(rest)
    if folds or leave_one_out:
        settings |= {"split.method": "kfold", "split.folds": folds or 10**9}
    rest |= {"settings": settings, "values": [int(value) for value in values or ()]}
    skip_bad = rest["skip_bad"]
    runs = compare(options.read(data, rest), out=out, skip_bad=skip_bad, **rest)
    if out:
        runs.write(out, against)
    if runs.seen:
        _show(runs, "On the molecules that are new to every model")
        _show(runs.seen, "On those that a frozen network was trained on, which flatters its model")
    else:
        _show(runs)
    if len(rest["losses"]) > 1 and runs.runs[0].comparison.model.targets.spectra and not runs.sweep:
        options.show(runs.ranks(), "Ranks, by every distance but the run's own loss")
    if (against or len(runs.runs) == 2) and not runs.sweep:
        options.show(runs.paired(against), "Mean errors, and the 95% interval of first − second")


def _show(runs: Any, title: str = "") -> None:
    table = runs.table()
    flattered = not title and table["seen_in_training"].any()
    if "pearson" in table:
        table = table.filter(regex=f"^(model|loss|{runs.sweep}|rows|{_SPECTRA}|{_COSTS})$")
    elif len(scalars := runs.runs[0].comparison.model.targets.scalar_names) == 1:
        table = table.rename(columns=lambda name: name.removeprefix(f"{scalars[0]}_"))
    options.show(table.drop(columns=["cpu_minutes", "seen_in_training"], errors="ignore"), title)
    if flattered:
        click.echo("A frozen network was trained on all of these, which flatters it.", err=True)
