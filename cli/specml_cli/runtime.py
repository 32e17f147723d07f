"""Changes to the whole process, which the library leaves to its caller."""

import runpy
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from specml import Model


def _run_plugins(
    context: click.Context, parameter: click.Parameter, paths: tuple[str, ...]
) -> None:
    for path in paths:
        try:
            runpy.run_path(path, run_name="specml_plugin")
        except Exception as error:
            raise click.BadParameter(f"{path} fails: {type(error).__name__}: {error}") from None


plugins = click.option(
    "--plugin",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False),
    callback=_run_plugins,
    expose_value=False,
    help="Run this Python file first, to register parts of your own. Repeatable.",
)
workers = click.option(
    "--workers", type=click.IntRange(1), help="Processes that featurise.  [default: one per core]"
)


def reuse_freed_blocks() -> None:
    """glibc hands every block over 128 kB back to the system, until it has seen a larger one freed.

    Mapping each batch's tensors anew can take as long as computing them. See mallopt(3).
    """
    bytes(30 * 2**20)  # untouched, and just under the 32 MB up to which it adapts


def load(source: str) -> "Model":
    """The model, with torch's threads set so that a network's batches can run side by side."""
    import torch

    import specml
    from specml.models.stream import MOST_THREADS
    from specml.parallel import cores

    model = specml.load(source)
    if model.recipe.encoder and model.targets.scope == "molecule":
        torch.set_num_threads(max(1, min(cores(), torch.get_num_threads()) // MOST_THREADS))
    return model
