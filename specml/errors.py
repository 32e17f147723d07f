"""The errors that users are meant to read."""

import difflib
import importlib
import sys
from collections.abc import Iterable, Sequence
from types import ModuleType

_NOT_ON_WINDOWS = ("pyscf", "qmllib")  # as the markers in pyproject.toml say


class InputError(ValueError):
    """Something is wrong with what the user gave. The message names the place and the cause."""


class MissingExtra(InputError):
    """An optional dependency is not installed."""


def unknown(kind: str, name: str, known: Iterable[str], listed: bool = True) -> InputError:
    """The error for a name that is not among `known`, with the closest one as a hint."""
    known = sorted(known)
    spellings = {each.lower(): each for each in known}
    closest = difflib.get_close_matches(name.lower(), spellings, 1, 0.6 if listed else 0)
    hint = "".join(f" Did you mean {spellings[match]!r}?" for match in closest)
    choices = f" Choose from: {some(known, 30) or 'none'}" if listed else ""
    return InputError(f"unknown {kind} {name!r}.{hint}{choices}")


def some(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """The first few items, and a count of the rest."""
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.split(".")[0]
        advice = f'is not installed: run pip install "specml[{extra}]"'
        if sys.platform == "win32" and package in _NOT_ON_WINDOWS:
            advice = "has no build for Windows: use WSL, Linux or macOS"
        raise MissingExtra(f"this needs {package}, which {advice}") from error
