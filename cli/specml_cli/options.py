"""Options and checks that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def stacked(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def ending_in(*endings: str) -> Callable[..., Path | None]:
    def check(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and not path.name.lower().endswith(endings):
            raise click.BadParameter(f"the name must end in {', '.join(endings)}")
        return path

    return check


def _unit(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    from specml.spectra.units import parse_unit

    try:
        return text and parse_unit(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def unit(help: str) -> Decorator:
    return click.option("--unit", callback=_unit, metavar="hartree|eV|nm|cm-1|µm", help=help)


def _settings(
    context: click.Context, parameter: click.Parameter, pairs: Sequence[str]
) -> dict[str, Any]:
    import yaml

    try:
        return {
            key.strip(): yaml.safe_load(value) for key, value in (p.split("=", 1) for p in pairs)
        }
    except (ValueError, yaml.YAMLError):
        raise click.BadParameter("expected KEY=VALUE, as in encoder.hidden=32") from None


def keep_inputs(outputs: Iterable[Path | None], inputs: Iterable[str]) -> None:
    import os

    sources = [Path(text) for text in inputs if os.path.exists(text)]  # noqa: PTH110 (never raises)
    for output in outputs:
        if output and output.exists() and any(output.samefile(source) for source in sources):
            raise click.UsageError(f"{output} is also an input, and would be lost")


def read(inputs: Sequence[str], options: dict[str, Any]) -> Any:
    """The data set that the `reading` options describe. They are removed from `options`."""
    import specml

    names = ("targets", "unit", "quantity", "level", "skip_bad")
    return specml.read(*inputs, **{name: options.pop(name) for name in names})


TABLES = (".csv", ".tsv", ".csv.gz", ".parquet", ".xlsx")
reading = stacked(
    click.option(
        "--targets",
        multiple=True,
        metavar="FILE",
        help="A table of spectra, sticks, scalars or densities to join. Repeatable.",
    ),
    unit("The unit of bare numbers as headers, or of stick positions."),
    click.option("--quantity", help="What a spectrum table's values are, such as epsilon."),
    click.option("--level", default="", help="The level of theory, where the data names none."),
    click.option("--skip-bad", is_flag=True, help="List unusable rows and go on without them."),
)
training = stacked(
    click.option(
        "--set",
        "settings",
        multiple=True,
        callback=_settings,
        metavar="KEY=VALUE",
        help="Change the recipe, as in encoder.hidden=32. Repeatable.",
    ),
    click.option("--epochs", type=click.IntRange(1), help="At most this many epochs."),
    click.option("--accelerator", default="auto", show_default=True, help="cpu, gpu or auto."),
    click.option(
        "--precision",
        default="32-true",
        show_default=True,
        type=click.Choice(["32-true", "32", "bf16-mixed", "16-mixed"]),
    ),
)
