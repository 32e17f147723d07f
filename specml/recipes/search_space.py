"""Search spaces: for each dotted setting of a recipe, its choices or its range."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from specml.errors import InputError, unknown
from specml.files import PathLike
from specml.recipes.loader import read_yaml
from specml.recipes.schema import Section

SPACES = Path(__file__).parent / "spaces"


class Range(Section):
    """Of whole numbers if both ends are."""

    low: int | float
    high: int | float
    log: bool = False
    step: int | None = None


Space = dict[str, Range | list[Any]]


def load_space(source: PathLike) -> Space:
    """A YAML file, or a shipped space by name."""
    shipped = {path.stem: path for path in SPACES.glob("*.yaml")}
    if not (path := shipped.get(str(source), Path(source))).is_file():
        raise unknown("search space (give one with --space)", str(source), shipped)
    try:
        space = TypeAdapter(Space).validate_python(read_yaml(path))
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        raise InputError(f"{path}: {key} needs a list of choices, or low and high") from None
    for key, choices in space.items():
        if not choices or (
            isinstance(choices, Range)
            and not (choices.high >= choices.low and (choices.low > 0 or not choices.log))
        ):
            raise InputError(f"{path}: {key} is empty, or its log range does not start above zero")
    return space


def suggest(trial: Any, key: str, choices: Range | list[Any]) -> Any:
    """The value for an Optuna trial."""
    if isinstance(choices, list):  # as text, because a choice may be a list
        texts = [str(choice) for choice in choices]
        return choices[texts.index(trial.suggest_categorical(key, texts))]
    if isinstance(choices.low, int) and isinstance(choices.high, int):
        return trial.suggest_int(
            key, choices.low, choices.high, step=choices.step or 1, log=choices.log
        )
    return trial.suggest_float(key, choices.low, choices.high, log=choices.log)
