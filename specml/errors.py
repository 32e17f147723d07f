"""The errors that users are meant to read."""

import difflib
import importlib
from collections.abc import Iterable, Sequence
from types import ModuleType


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
        raise MissingExtra(
            f"this needs {module.split('.')[0]}, which is not installed: "
            f'run pip install "specml[{extra}]"'
        ) from error
