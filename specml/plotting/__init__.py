"""Figures from spectra and tables. They use no pyplot, so no window and no global state."""

import io
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from specml.errors import InputError
from specml.files import PathLike, atomic
from specml.suffixes import PLOTS

BLUE, ORANGE, GREY, RED = "#1f5fa8", "#e08214", "#777777", "#b2182b"


def save(figure: Figure, path: PathLike | None) -> Figure:
    """Save it if there is a path, and return it."""
    # Without pyplot, a notebook would show only the figure's size.
    figure._repr_png_ = partial(_png, figure)  # type: ignore[attr-defined]
    if not path:
        return figure
    ending = Path(path).suffix.lower()
    if ending not in PLOTS:
        raise InputError(f"cannot write {path}: a plot's name must end in {', '.join(PLOTS)}")
    with atomic(path) as temporary:
        figure.savefig(temporary, format=ending[1:], dpi=130)
    return figure


def _png(figure: Figure) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png")
    return content.getvalue()
