"""What a model predicts, and the same arrays taken from a sample's raw facts."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from specml.data.dataset import Dataset
from specml.data.elements import valence_electrons
from specml.data.sample import DERIVED_SCALARS, MEASURED, WAVELENGTH_NAME, Features, Sample
from specml.errors import InputError, some, unknown
from specml.nn.heads import LEVELS, Outputs
from specml.recipes import Recipe
from specml.recipes.schema import TargetSettings
from specml.spectra import Grid, LineShape, Spectrum, Sticks
from specml.spectra.spectrum import IR_INTENSITY, OSCILLATOR_STRENGTH
from specml.spectra.sticks import COMPONENTS, ELECTRONIC_LINE, knuth_width
from specml.spectra.units import convert

LOOKED_AT = 200  # samples from which the available scalars are judged
INFRARED_GAP = 2321.0  # cm⁻¹: between the stretches of bonds to hydrogen and everything else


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

    @classmethod
    def choose(cls, recipe: Recipe, data: Dataset) -> "Targets":
        settings, samples = recipe.target, list(data[:: len(data) // LOOKED_AT + 1])
        source = (samples[0].sticks or samples[0].spectrum) if settings.spectrum else None
        scalars = _scalars(recipe, data, samples, bool(source))
        signs = {
            name: -1 if np.nanmedian(_values(name, samples)) < 0 else 1
            for name in scalars
            if name in settings.logarithmic or "all" in settings.logarithmic
        }
        plain = cls(scalars=scalars, signs=signs, baselines=settings.baselines)
        if source is None:
            if not scalars:
                raise InputError("the data has no spectra or numeric columns: give --targets")
            return plain
        line, binned = settings.line_shape, settings.binned or settings.bins or settings.bin_width
        if isinstance(source, Sticks):
            grid, quantity = source.default_grid, "per_bin" if binned else source.quantity
            line = None if binned else line or source.default_line
        else:
            grid, quantity = source.grid, source.quantity  # type: ignore[assignment]
            line = line or (ELECTRONIC_LINE if quantity == OSCILLATOR_STRENGTH else None)
        grid = _binned(settings.grid.build() if settings.grid else grid, settings, data)
        regions = settings.regions
        if regions is None:
            regions = [float(convert(INFRARED_GAP, "cm-1", grid.unit))] if grid.is_infrared else []
        cuts = sorted(set(np.searchsorted(grid.points, regions).tolist()) - {0, len(grid)})
        return cls(
            **plain.model_dump(include={"scalars", "signs", "baselines"}),
            points=grid.points.tolist(),
            unit=grid.unit,
            quantity=quantity,
            line=line,
            component=settings.component,
            tensor=settings.tensor and not binned and any(map(_has_tensor, samples)),
            levels=settings.levels,
            cuts=cuts,
            shape_only=quantity == "absorbance",
            frequency_scale=settings.frequency_scale,
            baseline_spectrum=settings.baseline_spectrum and bool(samples[0].baseline),
        )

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
        if sticks and (sticks.kind == "vibrational") != grid.is_infrared:
            raise InputError(f"its transitions are {sticks.kind}, which does not suit {grid}")
        if sample.level == MEASURED:  # it is observed where the scaled frequencies fall
            grid = grid.scaled(self.frequency_scale)
        if self.tensor or self.row is not None:
            arrays["tensor"] = np.full((6, len(grid)), np.nan)
        if arrays and sticks and _has_tensor(sample):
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


def _scalars(
    recipe: Recipe, data: Dataset, samples: list[Sample], beside_spectrum: bool
) -> list[str]:
    """The scalars that the recipe names, or else those that the data has and are not inputs."""
    settings = recipe.target
    columns = {column for header in data.headers() for column in header.columns}
    columns |= set(samples[0].sites)
    for name in [*(settings.scalars or []), *settings.baselines, *settings.baselines.values()]:
        if name not in DERIVED_SCALARS and name.lower() not in map(str.lower, columns):
            raise unknown("column", name, columns)
    if settings.scalars is not None or settings.baselines:
        return list(dict.fromkeys([*(settings.scalars or []), *settings.baselines]))
    if samples[0].cell is not None:
        return list(samples[0].sites)
    inputs = {name.lower() for name in recipe.representation.options.get("columns", ())}
    inputs |= (
        {"homo", "lumo", "s1", "s2"} if recipe.representation.options.get("quantum") else set()
    )
    names = DERIVED_SCALARS if beside_spectrum else list(samples[0].columns)
    names = [name for name in names if name.lower() not in inputs]
    names = [name for name in names if _is_numeric(name, samples, strict=beside_spectrum)]
    if recipe.selection and len(names) > 1:  # descriptors are selected for one purpose
        maxima = [name for name in names if re.search(WAVELENGTH_NAME, name.lower())]
        if len(maxima) != 1:
            raise InputError(
                f"any of {some(maxima or names)} could be learned: choose with --scalar"
            )
        return maxima
    return names


def _values(name: str, samples: Sequence[Sample]) -> np.ndarray:
    def values(sample: Sample) -> np.ndarray | list[float]:
        try:
            return sample.sites.get(name, [sample.scalar(name)])
        except InputError:
            return []

    return np.concatenate([values(sample) for sample in samples])


def _binned(grid: Grid, settings: TargetSettings, data: Dataset) -> Grid:
    """The grid's range in `bins` bins, or in bins of `bin_width`."""
    (low, high), count, width = grid.edges[[0, -1]], settings.bins, settings.bin_width
    if width == "knuth":
        sticks = [sample.sticks for sample in data if sample.sticks]
        if not sticks:
            raise InputError("Knuth's rule needs unbinned transitions, and this data is on a grid")
        positions = np.concatenate([convert(s.positions, s.unit, grid.unit) for s in sticks])
        width = knuth_width(positions[positions <= high])
    if width and not count:
        count = math.ceil((high - low) / float(width) - 1e-6)
        high = low + count * float(width)
    return Grid.of_bins(low, high, count, grid.unit) if count else grid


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
