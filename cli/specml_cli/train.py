from pathlib import Path
from typing import Any

import click

import specml
from specml_cli import options


@click.command("train")
@click.argument("data", nargs=-1, required=True)
@click.option("-m", "--model", help="A recipe, by name or file. `specml models` lists the names.")
@click.option("-o", "--output", "out", required=True, type=options.FOLDER, help="The run's folder.")
@click.option("--recipe", type=options.FILE, help="A YAML recipe, or changes to that of --model.")
@click.option("--from", "start_from", metavar="MODEL", help="Fine-tune this model.")
@click.option("--loss", help="Such as kl, js, emd, hellinger, tvd, sid, phi, mae or cosine.")
@options.training
@click.option(
    "--devices",
    default="1",
    show_default=True,
    help="How many GPUs or CPU processes on each node, or auto.",
)
@click.option("--num-nodes", default=1, show_default=True, type=click.IntRange(1))
@click.option("--ensemble", type=click.IntRange(1), help="Train this many networks, as one model.")
@click.option(
    "--num-workers", default=0, type=click.IntRange(0), help="Processes that load batches."
)
@click.option("--pin-memory", is_flag=True, help="For faster copies to a GPU.")
@click.option("--resume", is_flag=True, help="Continue the run from its last epoch.")
@click.option("--overwrite", is_flag=True, help="Replace the run in the folder.")
@options.reading
def command(data: tuple[str, ...], out: Path, loss: str | None, **rest: Any) -> None:
    """Train a model on DATA, and leave it in the run's folder as model.specml."""
    from lightning.pytorch.utilities import rank_zero_only

    from specml_cli.evaluate import score_table

    settings = options.recipe_settings(rest) | ({"loss": loss} if loss else {})
    skip_bad = rest["skip_bad"]
    model = specml.train(
        options.read(data, rest), out=out, settings=settings, skip_bad=skip_bad, **rest
    )
    headings = {"cross_validation": "By cross-validation", "val": "On the validation split"}
    lines = []
    for name in [name for name in headings if name in model.card.scores][:1]:
        scores = model.card.scores[name]
        lines += [f"{headings[name]}:", score_table(scores)]
        if scores["seen_in_training"]:
            lines += ["The model that it builds on was trained on all of these, which flatters it."]
    rank_zero_only(click.echo)("\n".join([*lines, f"Saved {out / 'model.specml'}"]))
