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
@click.option(
    "--scalar", "scalars", multiple=True, metavar="COLUMN", help="Learn this column. Repeatable."
)
@click.option("--loss", help="kl, js, mae, mse, cosine, pearson or wasserstein.")
@options.training
@click.option(
    "--devices",
    default="1",
    show_default=True,
    help="How many GPUs or CPU processes on each node, or auto.",
)
@click.option("--num-nodes", default=1, show_default=True, type=click.IntRange(1))
@click.option("--resume", is_flag=True, help="Continue the run from its last epoch.")
@click.option("--overwrite", is_flag=True, help="Replace the run in the folder.")
@options.reading
def command(
    data: tuple[str, ...],
    out: Path,
    settings: dict[str, Any],
    scalars: tuple[str, ...],
    **rest: Any,
) -> None:
    """Train a model on DATA, and leave it in the run's folder as model.specml."""
    from lightning.pytorch.utilities import rank_zero_only

    from specml_cli.evaluate import score_table

    given = {
        "epochs": rest.pop("epochs"),
        "loss": rest.pop("loss"),
        "target.scalars": list(scalars),
    }
    settings |= {key: value for key, value in given.items() if value}
    model = specml.train(options.read(data, rest), out=out, settings=settings, **rest)
    table = score_table(model.card.scores["val"])
    rank_zero_only(click.echo)(f"On the validation split:\n{table}\nSaved {out / 'model.specml'}")
