"""Names for the parts of a model."""

import inspect
import pkgutil
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib import import_module
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from specml.errors import InputError, unknown
from specml.recipes.schema import Part

T = TypeVar("T")


class Registry:
    """Classes or functions by name. Those under `home` enter by themselves on first use."""

    def __init__(self, kind: str, home: str) -> None:
        self.kind, self.home = kind, home
        self._entries: dict[str, Any] = {}

    def register(self, name: str) -> Callable[[T], T]:
        def add(entry: T) -> T:
            self._entries[name.lower()] = entry
            return entry

        return add

    @cached_property
    def entries(self) -> dict[str, Any]:
        own, self._entries = self._entries, {}
        for module in pkgutil.iter_modules(getattr(import_module(self.home), "__path__", [])):
            import_module(f"{self.home}.{module.name}")
        self._entries |= own  # what the user registered earlier wins
        return self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __getitem__(self, name: str) -> Any:
        if name.lower() not in self.entries:
            raise unknown(self.kind, name, self.entries)
        return self.entries[name.lower()]

    def options(self, part: Part) -> dict[str, Any]:
        """A part's options with defaults filled in, checked against its keyword arguments."""
        constructor = self[part.name].__init__
        types = get_type_hints(constructor, include_extras=True)
        options = {
            name: parameter.default
            for name, parameter in inspect.signature(constructor).parameters.items()
            if parameter.default is not parameter.empty
        }
        for name, value in part.options.items():
            if name not in options:
                raise unknown(f"option of {self.kind} {part.name}", name, options)
            try:
                options[name] = TypeAdapter(types.get(name, Any)).validate_python(value)
            except ValidationError as error:
                raise InputError(f"{self.kind}.{name}: {error.errors()[0]['msg']}") from None
        return options

    def build(self, part: Part, *arguments: Any) -> Any:
        return self[part.name](*arguments, **self.options(part))


REPRESENTATIONS = Registry("representation", "specml.representations")
ENCODERS = Registry("encoder", "specml.nn.encoders")
HEADS = Registry("head", "specml.nn.heads")
REGRESSORS = Registry("regressor", "specml.models.regressors")
DATAMODULES = Registry("data module", "specml.training.datamodules")
DISTANCES = Registry("loss or metric", "specml.nn.distances")
