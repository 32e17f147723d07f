"""From a recipe's `target` section and the data, to what exactly a model will predict."""

import math
import re
from collections.abc import Sequence

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import DERIVED_SCALARS, WAVELENGTH_NAME, Sample, plain
from specml.errors import InputError, some, unknown
from specml.models.targets import Targets, has_tensor
from specml.recipes import ENCODERS, Recipe
from specml.recipes.schema import TargetSettings
from specml.spectra import Grid, Sticks
from specml.spectra.spectrum import OSCILLATOR_STRENGTH
from specml.spectra.sticks import ELECTRONIC_LINE, knuth_width
from specml.spectra.units import convert

LOOKED_AT = 200  # samples from which the available scalars are judged
INFRARED_GAP = 2321.0  # cm⁻¹: between the stretches of bonds to hydrogen and everything else


def choose_targets(recipe: Recipe, data: Dataset) -> Targets:
    settings, samples = recipe.target, list(data[:: len(data) // LOOKED_AT + 1])
    source = (samples[0].sticks or samples[0].spectrum) if settings.spectrum else None
    scalars = _scalars(recipe, data, samples, bool(source))
    signs = {
        name: -1 if np.nanmedian(_values(name, samples)) < 0 else 1
        for name in scalars
        if name in settings.logarithmic or "all" in settings.logarithmic
    }
    basic = Targets(scalars=scalars, signs=signs, baselines=settings.baselines)
    if source is None:
        if not scalars:
            raise InputError("the data has no spectra or numeric columns: give --targets")
        return basic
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
    return Targets(
        **basic.model_dump(include={"scalars", "signs", "baselines"}),
        points=grid.points.tolist(),
        unit=grid.unit,
        quantity=quantity,
        line=line,
        component=settings.component,
        tensor=settings.tensor and not binned and any(map(has_tensor, samples)),
        levels=settings.levels,
        cuts=cuts,
        shape_only=quantity == "absorbance",
        frequency_scale=settings.frequency_scale,
        baseline_spectrum=settings.baseline_spectrum and bool(samples[0].baseline),
    )


def _scalars(
    recipe: Recipe, data: Dataset, samples: list[Sample], beside_spectrum: bool
) -> list[str]:
    """The scalars that the recipe names, or else those that the data has and are not inputs."""
    settings = recipe.target
    columns = {column for header in data.headers() for column in header.columns}
    columns |= set(samples[0].sites)
    for name in [*(settings.scalars or []), *settings.baselines, *settings.baselines.values()]:
        if name not in DERIVED_SCALARS and plain(name) not in map(plain, columns):
            raise unknown("column", name, columns)
    encoder = recipe.encoder.name.lower() if recipe.encoder else ""
    if ranks := list(getattr(ENCODERS.entries.get(encoder), "ranks", ())):
        if settings.scalars not in (None, ranks) or settings.logarithmic:
            raise InputError(f"{encoder} learns {some(ranks)} as they are: use another recipe")
        return ranks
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


def _is_numeric(name: str, samples: Sequence[Sample], strict: bool) -> bool:
    """Whether most filled cells are numbers. The others are reported, by row, when it trains."""
    votes = []
    for sample in samples:
        try:
            votes += [] if math.isnan(sample.scalar(name)) else [True]
        except InputError:
            votes.append(False)
    return bool(votes) and (all(votes) if strict else 2 * sum(votes) > len(votes))
