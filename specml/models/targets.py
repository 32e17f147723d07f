"""What a model predicts, and the same arrays taken from a sample's raw facts."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from specml.data.dataset import Dataset
from specml.data.elements import valence_electrons
from specml.data.sample import DERIVED_SCALARS, Features, Sample
from specml.errors import InputError, unknown
from specml.nn.heads import LEVELS, Outputs
from specml.recipes.schema import TargetSettings
from specml.spectra import Grid, LineShape, Spectrum, Sticks
from specml.spectra.spectrum import OSCILLATOR_STRENGTH
from specml.spectra.sticks import COMPONENTS, ELECTRONIC_LINE

LOOKED_AT = 200  # samples from which the available scalars are judged


class Targets(BaseModel):
    """A recipe's `target` section with nothing left open."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    points: list[float] = []
    unit: str = ""
    quantity: str | None = None
    line: LineShape | None = None
    component: str = "average"
    tensor: bool = False
    levels: bool = False
    scalars: list[str] = []
    unseen: list[int] = []  # points that every training spectrum masks, and so predictions do too

    @classmethod
    def choose(cls, settings: TargetSettings, data: Dataset) -> "Targets":
        samples = list(data[:: len(data) // LOOKED_AT + 1])
        first = samples[0]
        source = (first.sticks or first.spectrum) if settings.spectrum else None
        scalars = settings.scalars
        if scalars is None:
            names = DERIVED_SCALARS if source else list(first.columns)
            scalars = [name for name in names if _is_numeric(name, samples, strict=bool(source))]
        columns = {column for header in data.headers() for column in header.columns}
        for name in scalars:
            if name not in DERIVED_SCALARS and name.lower() not in map(str.lower, columns):
                raise unknown("column", name, columns)
        if source is None:
            if not scalars:
                raise InputError("the data has no spectra or numeric columns: give --targets")
            return cls(scalars=scalars)
        line = settings.line_shape
        if isinstance(source, Sticks):
            grid, quantity = source.default_grid, "per_bin" if settings.binned else source.quantity
            line = None if settings.binned else line or source.default_line
        else:
            grid, quantity = source.grid, source.quantity  # type: ignore[assignment]
            line = line or (ELECTRONIC_LINE if quantity == OSCILLATOR_STRENGTH else None)
        grid = settings.grid.build() if settings.grid else grid
        tensor = settings.tensor and not settings.binned and any(map(_has_tensor, samples))
        return cls(
            points=grid.points.tolist(),
            unit=grid.unit,
            quantity=quantity,
            line=line,
            component=settings.component,
            tensor=tensor,
            levels=settings.levels,
            scalars=scalars,
        )

    @cached_property
    def grid(self) -> Grid | None:
        return Grid(self.points, self.unit) if self.points else None

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.grid, self.scalars, self.tensor, self.line, self.quantity, self.row)

    @property
    def row(self) -> int | None:
        """The tensor's row that serves as the spectrum, if the average does not."""
        return None if self.component == "average" else COMPONENTS.index(self.component)

    def of(self, sample: Sample) -> Features:
        """`scalars`, and as needed `spectrum` [points] and `tensor` [6, points]. NaN is a mask."""
        try:
            arrays = {"scalars": np.array([sample.scalar(name) for name in self.scalars])}
            if self.grid:
                arrays |= self._spectra(sample, self.grid)
            if self.levels:
                arrays["levels"] = _levels(sample)
        except InputError as error:
            raise InputError(f"{sample.where}: {error}") from None
        return {name: array.astype(np.float32) for name, array in arrays.items()}

    def _spectra(self, sample: Sample, grid: Grid) -> Features:
        sticks, arrays = sample.sticks, {}
        if self.tensor or self.row is not None:
            arrays["tensor"] = np.full((6, len(grid)), np.nan)
        if arrays and sticks and _has_tensor(sample):
            tensor = arrays["tensor"] = sticks.broaden_tensor(grid, self.line).values
            values = tensor[:3].mean(0) if self.row is None else tensor[self.row]
        elif self.row is not None:
            raise InputError(f"the {self.component} component needs dipoles and coordinates")
        elif sticks:
            binned = self.quantity == "per_bin"
            values = self._converted(
                sticks.bin(grid) if binned else sticks.broaden(grid, self.line)
            )
        elif sample.spectrum:
            values = self._converted(sample.spectrum.on(grid))
        else:
            raise InputError("it has no spectrum")
        values = np.maximum(values, 0)  # baseline noise
        values[self.unseen] = np.nan
        if not np.nansum(values) > 0:
            raise InputError(f"the spectrum is all zero on the grid of {grid}")
        return arrays | {"spectrum": values}

    def _converted(self, spectrum: Spectrum) -> np.ndarray:
        both_known = self.quantity and spectrum.quantity
        return (spectrum.to(str(self.quantity)) if both_known else spectrum).values


def _has_tensor(sample: Sample) -> bool:
    """Dipoles mean something only beside the coordinates that they were computed for."""
    return bool(
        sample.sticks and sample.sticks.dipoles is not None and sample.positions is not None
    )


def _levels(sample: Sample) -> np.ndarray:
    """Orbital energies in hartree, with the gap in the middle: all that are known, or the two."""
    levels = np.full(2 * LEVELS, np.nan)
    if sample.orbital_energies is not None and sample.numbers is not None:
        occupied = (valence_electrons(sample.numbers).sum() - sample.charge) // 2
        padded = np.pad(sample.orbital_energies, LEVELS, constant_values=np.nan)
        levels = padded[occupied : occupied + 2 * LEVELS]
    elif abs(homo := sample.scalar("homo")) < 2:
        levels[LEVELS - 1 : LEVELS + 1] = homo, sample.scalar("lumo")
    return levels


def _is_numeric(name: str, samples: Sequence[Sample], strict: bool) -> bool:
    """Whether most filled cells are numbers. The others are reported, by row, when it trains."""
    votes = []
    for sample in samples:
        try:
            votes += [] if math.isnan(sample.scalar(name)) else [True]
        except InputError:
            votes.append(False)
    return bool(votes) and (all(votes) if strict else 2 * sum(votes) > len(votes))
