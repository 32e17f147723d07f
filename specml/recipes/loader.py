"""Recipes from names, files and overrides."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from specml.errors import InputError, unknown
from specml.files import PathLike, lines
from specml.recipes.defaults import DEFAULT_RECIPE
from specml.recipes.registry import ENCODERS
from specml.recipes.schema import Recipe, TrainingSettings

NAMED = Path(__file__).parent / "named"
MAX_BASES, MAX_ALIASES = 10, 20


def recipe_names() -> list[str]:
    return sorted(path.stem for path in NAMED.glob("*.yaml"))


def load_recipe(
    source: Recipe | PathLike = DEFAULT_RECIPE,
    settings: Mapping[str, Any] | None = None,
    file: PathLike | None = None,
) -> Recipe:
    """A named recipe, a YAML file or a registered encoder, then `file` and `settings` on top.

    Settings have dotted keys, as in {"encoder.hidden": 32}. Those of `training` may stand alone.
    """
    tree = source.model_dump() if isinstance(source, Recipe) else _resolve(str(source))
    tree = {"head": {"name": "softmax"}} | tree  # so that its options can be set
    if file:
        tree = _merge(tree, _read(Path(file)))
    for key, value in (settings or {}).items():
        path = ["training", key] if key in TrainingSettings.model_fields else key.split(".")
        for step in reversed(path):
            value = {step: value}
        tree = _merge(tree, value)
    try:
        return Recipe.model_validate(tree)
    except ValidationError as error:
        causes = "; ".join(f"{'.'.join(map(str, e['loc']))}: {_cause(e)}" for e in error.errors())
        raise InputError(f"recipe {file or tree.get('name', source)}: {causes}") from None


def is_whole(file: PathLike) -> bool:
    """Whether a file is a whole recipe, and not only changes to one."""
    parts = map(_read(Path(file)).get, ("encoder", "regressor"))
    return any(isinstance(part, dict) and "name" in part for part in parts)


def _cause(error: Mapping[str, Any]) -> str:
    unknown_key = error["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    return "unknown key" if unknown_key else error["msg"]


def _resolve(name: str, depth: int = 0) -> dict[str, Any]:
    if name.lower() in recipe_names():
        return _read(NAMED / f"{name.lower()}.yaml", depth)
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        return _read(Path(name), depth)
    if name.lower() in ENCODERS.entries:
        representation = {"name": getattr(ENCODERS[name], "representation", "geometry")}
        return {"name": name, "encoder": {"name": name}, "representation": representation}
    raise unknown("recipe", name, recipe_names())


class _Loader(yaml.SafeLoader):
    """PyYAML would keep only the last of two equal keys, and so drop a whole section."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: {name} is given twice")
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        text = "".join(lines(path))
        # Aliases of aliases grow without bound.
        if sum(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)) > MAX_ALIASES:
            raise InputError(f"{path} has more aliases than the limit of {MAX_ALIASES}")
        tree = yaml.load(text, _Loader)
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(tree, dict):
        raise InputError(f"{path}: expected sections such as `encoder:` and `training:`")
    return tree


def _read(path: Path, depth: int = 0) -> dict[str, Any]:
    tree = read_yaml(path)
    if depth > MAX_BASES:
        raise InputError(f"recipe {path}: its `base` leads back to itself")
    tree = {"name": path.stem} | tree
    if not (base := str(tree.pop("base", None) or "")):
        return tree
    beside = path.parent / base
    return _merge(_resolve(str(beside) if beside.is_file() else base, depth + 1), tree)


def _merge(base: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        # A part with another name keeps none of the old part's options.
        if isinstance(old, dict) and isinstance(value, Mapping):
            renamed = value.get("name", old.get("name")) != old.get("name")
            value = value if renamed else _merge(old, value)
        merged[key] = value
    return merged
