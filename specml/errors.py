"""The errors that users are meant to read."""

import difflib
import importlib
from collections.abc import Iterable, Sequence
from types import ModuleType


class InputError(ValueError):
    """Something is wrong with what the user gave. The message names the place and the cause."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the closest one as a hint."""
    known = sorted(known)
    hint = "".join(
        f" Did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1)
    )
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {some(known, 20) or 'none'}")


def some(items: Sequence[str], most: int = 5, separator: str = ", ") -> str:
    """The first few items, and a count of the rest."""
    rest = [f"and {len(items) - most} more"] if len(items) > most else []
    return separator.join([*items[:most], *rest])


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs {module}, which is not installed: in the specml folder, "
            f'run pip install ".[{extra}]"'
        ) from error
