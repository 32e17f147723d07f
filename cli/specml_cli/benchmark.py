from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options

_LEFT_OUT = ("mse", "cosine", "rmse", "cpu_minutes", "_r2")  # of the printed table, for its width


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
@click.option(
    "-o",
    "--output",
    "out",
    type=options.FOLDER,
    help="Keep the runs and benchmark.csv here. Running again resumes.",
)
@options.training
@options.reading
def command(
    data: tuple[str, ...],
    out: Path | None,
    settings: dict[str, Any],
    epochs: int | None,
    cpu_minutes: float | None,
    folds: int | None,
    **rest: Any,
) -> None:
    """Train several recipes on the same split of DATA, and compare them on its test part."""
    from specml.files import write_text

    if cpu_minutes:
        settings |= {"cpu_minutes": cpu_minutes, "epochs": 10_000}
    if epochs:
        settings["epochs"] = epochs
    if folds:
        settings |= {"split.method": "kfold", "split.folds": folds}
    table = specml.benchmark(options.read(data, rest), settings=settings, out=out, **rest)
    if out:
        write_text(out / "benchmark.csv", table.to_csv(index=False))
    if "pearson" in table:
        table = table.drop(
            columns=[c for c in table if c != "alpha_r2" and c.endswith((*_LEFT_OUT, "_mae"))]
        )
    formats = [",.0f" if name in ("parameters", "molecules_per_s") else ".4g" for name in table]
    click.echo(
        table.astype(object).where(table.notna(), None).to_markdown(index=False, floatfmt=formats)
    )
