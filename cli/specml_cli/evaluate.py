import json
from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options, runtime


def score_table(scores: dict[str, Any]) -> str:
    from tabulate import tabulate

    counts = ("molecules", "failed", "seen_in_training", "baseline", "seen")
    sides, headers = (
        [scores, scores["baseline"]],
        [f"{scores['molecules']:,} molecules", "model", "mean baseline"],
    )
    if seen := scores.get("seen"):
        sides += [seen]
        headers[0] = f"{scores['molecules']:,} new molecules"
        headers += [f"{seen['molecules']:,} seen in pre-training"]
    rows = [(name, *(side.get(name) for side in sides)) for name in scores if name not in counts]
    return tabulate(rows, headers, floatfmt=".4g", numalign="right")


@click.command("evaluate")
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--split",
    help="train, val, test or all. By default, the test split or else everything, "
    "less the molecules that the model learned from.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
@click.option(
    "--report",
    type=options.FILE,
    callback=options.ending_in(".html", ".htm"),
    help="Write an HTML page with intervals and plots.",
)
@options.reading
def command(
    model: str,
    data: tuple[str, ...],
    split: str | None,
    as_json: bool,
    report: Path | None,
    **rest: Any,
) -> None:
    """Score MODEL on DATA, beside the mean-spectrum baseline."""
    from specml.models.scores import held_out

    loaded = runtime.load(model)
    whole = loaded.featuriser.prepared(options.read(data, rest))
    scores = loaded.card.scores.get("cross_validation")
    if scores and not (split or report) and loaded.used(whole, "train", "val").all():
        click.echo("The model learned from all of these: this is its cross-validation.", err=True)
    else:
        chosen = held_out(loaded, whole, split)
        scores = (
            specml.write_report(loaded, chosen, report)
            if report
            else specml.evaluate(loaded, chosen)
        )
    click.echo(json.dumps(scores, indent=2) if as_json else score_table(scores))
    if seen := scores["seen_in_training"]:
        click.echo(
            f"{seen:,} of these were in the training set, which flatters the scores.", err=True
        )
