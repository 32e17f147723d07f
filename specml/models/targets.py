"""What a model predicts, and the same arrays taken from a sample's raw facts."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from specml.data.elements import valence_electrons
from specml.data.sample import MEASURED, Features, Sample
from specml.errors import InputError
from specml.nn.heads import LEVELS, Outputs
from specml.spectra import Grid, LineShape, Spectrum
from specml.spectra.spectrum import IR_INTENSITY, OSCILLATOR_STRENGTH
from specml.spectra.sticks import COMPONENTS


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
    cuts: list[int] = []  # the points at which a new region starts
    frequency_scale: float = 1.0
    signs: dict[str, int] = {}  # of the scalars whose logarithm is learned
    baselines: dict[str, str] = {}  # for a scalar, the column that it is learned as a change to
    baseline_spectrum: bool = False
    shape_only: bool = False  # absorbance has no scale of its own, so its maximum is made 1

    @cached_property
    def grid(self) -> Grid | None:
        return Grid(self.points, self.unit) if self.points else None

    @property
    def outputs(self) -> Outputs:
        spectrum = self.line, self.quantity, self.row, tuple(self.cuts), self.baseline_spectrum
        return Outputs(self.grid, self.scalars, self.tensor, *spectrum)

    @property
    def regions(self) -> list[str]:
        """Their names, in the grid's order."""
        if len(self.cuts) == 1:
            return ["high", "low"] if self.unit in ("nm", "µm") else ["low", "high"]
        return [f"region{n + 1}" for n in range(len(self.cuts) + 1)] if self.cuts else []

    @property
    def row(self) -> int | None:
        """The tensor's row that serves as the spectrum, if the average does not."""
        return None if self.component == "average" else COMPONENTS.index(self.component)

    def of(self, sample: Sample) -> Features:
        """`scalars`, and as needed `spectrum` [points] and `tensor` [6, points]. NaN is a mask.

        A periodic box gives `scalars` [sites, scalars].
        """
        if sample.cell is not None:
            if missing := [name for name in self.scalars if name not in sample.sites]:
                raise InputError(f"it has no values of {missing[0]}")
            return {
                "scalars": np.column_stack([sample.sites[n] for n in self.scalars]).astype("f4")
            }
        arrays = {"scalars": np.array([sample.scalar(name) for name in self.scalars])}
        if self.grid:
            arrays |= self._spectra(sample, self.grid)
        if self.levels:
            arrays["levels"] = _levels(sample)
        return {name: array.astype(np.float32) for name, array in arrays.items()}

    def given(self, sample: Sample) -> Features:
        """The baselines that a Δ-model needs, in prediction as in training."""
        arrays = {}
        if self.baselines:
            columns = [self.baselines.get(name) for name in self.scalars]
            arrays["offsets"] = np.array([sample.scalar(c) if c else np.nan for c in columns], "f4")
            for column, value in zip(columns, arrays["offsets"], strict=True):
                if column and np.isnan(value):
                    raise InputError(f"the model corrects the column {column}, which is blank")
        if self.baseline_spectrum and self.grid:
            if not sample.baseline:
                raise InputError("the model corrects a baseline spectrum: give --baseline")
            values = self._converted(sample.baseline.on(self.grid))
            arrays["baseline"] = np.nan_to_num(values).clip(min=0).astype("f4")
        return arrays

    def encoded(self, scalars: np.ndarray, offsets: np.ndarray | None) -> np.ndarray:
        """Scalars [..., scalars] as they are learned: as logarithms, and less their baselines."""
        signs = self._signs
        with np.errstate(all="ignore"):
            values = np.where(signs, np.log(signs * scalars), scalars)
        values[np.isinf(values)] = np.nan
        return values if offsets is None else values - np.nan_to_num(self.encoded(offsets, None))

    def decoded(
        self, values: np.ndarray, stds: np.ndarray, offsets: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        signs = self._signs
        if offsets is not None:
            values = values + np.nan_to_num(self.encoded(offsets, None))
        sizes = np.exp(values * np.abs(signs))
        return np.where(signs, signs * sizes, values), stds * sizes

    @property
    def _signs(self) -> np.ndarray:
        return np.array([self.signs.get(name, 0) for name in self.scalars], np.float32)

    def _spectra(self, sample: Sample, grid: Grid) -> Features:
        sticks, arrays = sample.sticks, {}
        if sticks and (sticks.kind == "ir") != grid.is_infrared:
            raise InputError(f"its transitions are {sticks.kind}, which does not suit {grid}")
        if sample.level == MEASURED:  # it is observed where the scaled frequencies fall
            grid = grid.scaled(self.frequency_scale)
        if self.tensor or self.row is not None:
            arrays["tensor"] = np.full((6, len(grid)), np.nan)
        if arrays and sticks and has_tensor(sample):
            tensor = arrays["tensor"] = sticks.broaden_tensor(grid, self.line).values
            values = tensor[:3].mean(0) if self.row is None else tensor[self.row]
        elif self.row is not None:
            raise InputError(f"the {self.component} component needs dipoles and coordinates")
        elif sticks:
            binned = self.quantity == "per_bin" or (self.quantity is None and not self.line)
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
        return arrays | {"spectrum": values / np.nanmax(values) if self.shape_only else values}

    def _converted(self, spectrum: Spectrum) -> np.ndarray:
        both_known = self.quantity and spectrum.quantity and not self.shape_only
        if spectrum.quantity == "absorbance" and both_known:  # its shape can still be compared
            spectrum = replace(spectrum, quantity="epsilon")
        if self.quantity == "per_bin" and spectrum.quantity != "per_bin" and both_known:
            per_unit = spectrum.to(
                IR_INTENSITY if spectrum.grid.is_infrared else OSCILLATOR_STRENGTH
            )
            return per_unit.values * np.diff(spectrum.grid.edges)
        return (spectrum.to(str(self.quantity)) if both_known else spectrum).values


def has_tensor(sample: Sample) -> bool:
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
