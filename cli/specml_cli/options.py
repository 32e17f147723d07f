"""Options and checks that several commands share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from specml.suffixes import PLOTS, TABLES

Decorator = Callable[[Any], Any]
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
# The parameters that name what a command reads, and the files that it replaces in its folder.
_READ = (
    "inputs",
    "data",
    "targets",
    "baseline",
    "recipe",
    "model",
    "models",
    "start_from",
    "featurize",
    "space",
    "measured",
)
_WRITTEN: dict[str | None, tuple[str, ...]] = {
    "train": ("model.specml", "recipe.yaml", "rejected.csv"),
    "tune": ("best.yaml", "trials.csv"),
    "benchmark": (
        "benchmark.csv",
        "by_carbon_count.csv",
        "intervals.csv",
        "paired.csv",
        "ranks.csv",
    ),
}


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


def numbers(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
    try:
        return [float(part) for part in text.replace(",", " ").split()] if text else None
    except ValueError:
        raise click.BadParameter("expected numbers with commas between them") from None


def output_table(help: str, *endings: str, required: bool = False) -> Decorator:
    check = ending_in(*TABLES, *endings)
    return click.option("-o", "--output", type=FILE, callback=check, required=required, help=help)


def model(default: str) -> Decorator:
    help = "A shipped model, a model file or a run folder."
    return click.option("-m", "--model", default=default, show_default=True, help=help)


def show(table: Any, title: str = "") -> None:
    """Print a data frame."""
    whole = ("parameters", "molecules_per_s", "training_size", "rows")
    formats = [",.0f" if name in whole else ".4g" for name in table]
    cells = table.astype(object).where(table.notna(), None)
    if title:
        click.echo(f"\n{title}")
    click.echo(cells.to_markdown(index=False, floatfmt=formats))


def plot(help: str) -> Decorator:
    return click.option("--plot", type=FILE, callback=ending_in(*PLOTS), help=help)


def recipe_settings(options: dict[str, Any]) -> dict[str, Any]:
    """The settings that the `training` options describe. They are removed from `options`."""
    keys = {"epochs": "epochs", "scalars": "target.scalars", "features": "representation.columns"}
    given = {key: options.pop(name) for name, key in keys.items()}
    given["target.baselines"] = dict(options.pop("delta"))
    return options.pop("settings") | {key: value for key, value in given.items() if value}


def keep_inputs(outputs: Iterable[Path | None], inputs: Iterable[str] = ()) -> None:
    """Refuse to replace any of `inputs`, or anything else that the running command reads."""
    import os

    existing = [output for output in outputs if output and output.exists()]
    given = click.get_current_context().params
    values = [*inputs, *(given.get(name) for name in _READ)] if existing else []
    for value in values:
        for source in value if isinstance(value, tuple | list) else [value]:
            if not (source and os.path.exists(source)):  # noqa: PTH110 (never raises)
                continue
            files: Iterable[Path] = [Path(source)]
            if Path(source).is_dir():
                from specml.io.sources import entries

                is_run = source in (given.get("model"), given.get("start_from"))
                files = Path(source).glob("model.specml") if is_run else entries(Path(source))
            for file in files:
                for part in file.rglob("*") if file.is_dir() else [file]:
                    if lost := [out for out in existing if part.exists() and out.samefile(part)]:
                        raise click.UsageError(f"{lost[0]} is also an input, and would be lost")


def read(inputs: Sequence[str], options: dict[str, Any]) -> Any:
    """The data set that the `reading` options describe. They are removed from `options`."""
    import specml

    context = click.get_current_context()
    if folder := context.params.get("out"):
        written = () if context.params.get("resume") else _WRITTEN.get(context.command.name, ())
        keep_inputs(folder / name for name in written)
    keep_inputs([context.params.get("report")])
    names = (
        *("targets", "baseline", "unit", "quantity", "kind", "level", "cell", "species"),
        *("smiles_column", "solvent_column", "sheet", "allow_mixed_levels", "skip_bad"),
    )
    chosen = {name: options.pop(name) for name in names}
    return specml.read(*inputs, **chosen)


def averaged(data: Any, options: dict[str, Any]) -> Any:
    """The data set, with its conformers averaged if the `boltzmann` options ask for it."""
    temperature = options["temperature"]
    if temperature and not options["boltzmann"]:
        raise click.UsageError("--temperature needs --boltzmann")
    if not options["boltzmann"]:
        return data
    return data.boltzmann_average(temperature) if temperature else data.boltzmann_average()


boltzmann = stacked(
    click.option("--boltzmann", is_flag=True, help="Average conformers by their free energies."),
    click.option(
        "--temperature",
        type=click.FloatRange(0, min_open=True),
        help="Of that average, in kelvin.  [default: 298.15]",
    ),
)
plot_range = click.option(
    "--range", "limits", nargs=2, type=float, metavar="FROM TO", help="Of the plot, in its unit."
)
frequency_scale = click.option(
    "--frequency-scale",
    type=click.FloatRange(0.5, 1.5, min_open=True, max_open=True),
    help="Multiply frequencies by this.  [default: the model's own factor]",
)
solvent = click.option(
    "--solvent",
    multiple=True,
    help="A name, abbreviation or SMILES, for rows that give none. Repeat it for a row in each.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
cell = click.option(
    "--cell",
    callback=numbers,
    metavar="A,B,C[,α,β,γ]",
    help="The periodic cell in Å and degrees, for coordinates that state none.",
)
boxes = stacked(
    cell,
    click.option(
        "--species",
        callback=lambda context, parameter, text: text.replace(",", " ").split() if text else (),
        metavar="O,H",
        help="The element of each atom type in a LAMMPS dump.",
    ),
)
kind = click.option("--kind", metavar="absorption|emission|ir|raman", help="What the spectra show.")
columns = stacked(
    click.option("--smiles-column", metavar="NAME", help="The column that holds the molecules."),
    click.option("--solvent-column", metavar="NAME", help="The column that holds the solvents."),
    click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook."),
)
reading = stacked(
    click.option(
        "--targets",
        multiple=True,
        metavar="FILE",
        help="A table of targets, or a folder of spectra or outputs, to join. Repeatable.",
    ),
    click.option("--baseline", metavar="FILE", help="Cheaper spectra to join, for Δ-learning."),
    unit("Of a measured spectrum's axis, of bare numbers as headers, or of stick positions."),
    click.option("--quantity", help="What the spectra's values are, such as epsilon."),
    kind,
    columns,
    click.option("--level", default="", help="The level of theory, where the data names none."),
    click.option("--allow-mixed-levels", is_flag=True, help="Accept several levels of theory."),
    boxes,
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
    click.option(
        "--scalar",
        "scalars",
        multiple=True,
        metavar="COLUMN",
        help="Learn this column. Repeatable.",
    ),
    click.option(
        "--feature",
        "features",
        multiple=True,
        metavar="COLUMN",
        help="Use this column as a descriptor. Repeatable.",
    ),
    click.option(
        "--delta",
        multiple=True,
        nargs=2,
        metavar="COLUMN BASELINE",
        help="Learn a column as a correction to another. Repeatable.",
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
