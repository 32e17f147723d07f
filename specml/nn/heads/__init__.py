"""Heads: from an encoding to predictions. A new file here registers itself.

A spectrum head is built as `Head(encoder, outputs, **options)`. Called with an encoding and the
batch, it returns `spectrum` [molecules, points], of any scale, and if asked for, `tensor`
[molecules, 6, points] on the same scale.
"""

from dataclasses import dataclass

from specml.spectra import Grid, LineShape

LEVELS = 24  # orbital energies to each side of the gap that a head may be trained on


@dataclass(frozen=True)
class Outputs:
    """What a network predicts."""

    grid: Grid | None
    scalars: list[str]
    tensor: bool = False
    line: LineShape | None = None
    quantity: str | None = None
    component: int | None = None  # the row of the tensor that the spectrum is, if not the average
    cuts: tuple[int, ...] = ()  # the points at which a new region starts
    baseline: bool = False  # whether a batch brings a `baseline` spectrum to correct
