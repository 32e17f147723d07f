"""From a recipe's `target` section and the data, to what exactly a model will predict."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from specml.data.dataset import Dataset
from specml.data.headings import read_heading
from specml.data.sample import DERIVED_SCALARS, Sample, plain
from specml.errors import InputError, some, unknown
from specml.models.references import has_tensor, source_of
from specml.recipes import HEADS, Recipe
from specml.recipes.schema import SpectrumSettings
from specml.spectra import Grid, Spectrum, Sticks
from specml.spectra.kinds import ABSORPTION, IR, KINDS
from specml.spectra.spectrum import OSCILLATOR_STRENGTH, RELATIVE
from specml.spectra.sticks import ELECTRONIC_LINE, knuth_width
from specml.spectra.units import convert
from specml.targets import SPECTRUM, ScalarTarget, Source, SpectrumTarget, Targets

LOOKED_AT = 200  # samples from which a column is judged
INFRARED_GAP = 2321.0  # cm⁻¹: between the stretches of bonds to hydrogen and everything else


def choose_targets(recipe: Recipe, data: Dataset) -> Targets:
    settings, headers = recipe.target, data.headers()
    # An even spread of the rows, with the first from each file or source, however few those are.
    origins = {(h.place.split(",")[0], h.level): n for n, h in reversed(list(enumerate(headers)))}
    rows = {*range(0, len(data), len(data) // LOOKED_AT + 1), *list(origins.values())[-LOOKED_AT:]}
    samples = list(data.take(sorted(rows)))
    if settings.sources:  # a target's level is that of the first source that has it
        ranked = Targets(sources=[Source(name=name) for name in settings.sources])
        for each in (samples, headers := list(headers)):
            each.sort(key=lambda sample: source_of(ranked, sample) or 0)
    kinds = settings.kinds or [kind for kind in KINDS if any(s.of_kind(kind) for s in samples)]
    spectra = [
        _spectrum(
            kind,
            settings.by_kind.get(kind, SpectrumSettings() if n else settings),
            not n,
            data,
            samples,
        )
        for n, kind in enumerate(kinds if settings.spectrum else [])
    ]
    arrays = HEADS[recipe.head.name].outputs(settings) if recipe.encoder else []
    covered = HEADS[recipe.head.name].covers(spectra) if recipe.encoder else []
    arrays = [each for each in arrays if covered or not each.with_spectrum]
    names = _scalar_names(recipe, headers, samples, bool(spectra), bool(arrays))
    scalars = [_scalar(name, recipe, headers, samples) for name in names]
    if not (spectra or scalars or arrays):
        raise InputError("the data has no spectra or numeric columns: give --targets")
    sources = [Source(name=name) for name in settings.sources]
    return Targets(spectra=spectra, scalars=scalars, arrays=arrays, sources=sources)


def _spectrum(
    kind: str, settings: SpectrumSettings, first: bool, data: Dataset, samples: list[Sample]
) -> SpectrumTarget:
    having = [s for s in samples if s.of_kind(kind)] or [s for s in data if s.of_kind(kind)]
    if not having:
        raise InputError(f"the recipe learns {kind} spectra, and the data has none")
    found = [each for sample in having if (each := sample.of_kind(kind))]
    # One with an absolute scale sets the quantity. Those without can still teach the shape.
    example = min(found, key=lambda each: each.quantity in RELATIVE)
    line, binned = settings.line_shape, settings.binned or settings.bins or settings.bin_width
    quantity = settings.quantity or example.quantity
    if isinstance(example, Spectrum):
        grid, line = (
            example.grid,
            line or (ELECTRONIC_LINE if quantity == OSCILLATOR_STRENGTH else None),
        )
    elif binned:
        grid, line, quantity = example.default_grid, None, "per_bin"
    else:
        grid, line = example.default_grid, line or example.default_line
    grid = _binned(settings.grid.build() if settings.grid else grid, settings, kind, data)
    regions = settings.regions
    if regions is None:
        regions = [float(convert(INFRARED_GAP, "cm-1", grid.unit))] if kind == IR else []
    return SpectrumTarget(
        name=SPECTRUM if first else kind,
        kind=kind,
        unit=grid.unit,
        source=example.source or having[found.index(example)].level,
        points=grid.points.tolist(),
        quantity=quantity,
        line=line,
        component=settings.component,
        tensor=settings.tensor
        and kind == ABSORPTION
        and not binned
        and any(map(has_tensor, having)),
        cuts=sorted(set(np.searchsorted(grid.points, regions).tolist()) - {0, len(grid)}),
        shape_only=quantity in RELATIVE,
        frequency_scale=settings.frequency_scale,
        baseline=first and settings.baseline_spectrum and bool(having[0].baseline),
    )


def _scalar_names(
    recipe: Recipe, headers: list[Sample], samples: list[Sample], spectra: bool, arrays: bool
) -> list[str]:
    """Those that the recipe names, or else those that the data has and that are not inputs."""
    settings, options = recipe.target, recipe.representation.options
    columns = dict.fromkeys(column for header in headers for column in header.columns)
    known = {*map(plain, [*columns, *samples[0].sites]), *DERIVED_SCALARS}
    for name in [*(settings.scalars or []), *settings.baselines, *settings.baselines.values()]:
        if plain(name) not in known:
            raise unknown("column", name, [*columns, *samples[0].sites])
    if settings.scalars is not None or settings.baselines:
        return list(dict.fromkeys([*(settings.scalars or []), *settings.baselines]))
    if given := [name for name in HEADS[recipe.head.name].scalars if name in known]:
        return given
    if samples[0].sites or (arrays and not spectra):
        return list(samples[0].sites)
    if spectra:
        return [name for name in DERIVED_SCALARS if _is_numeric(name, samples, strict=True)]
    inputs = {name.lower() for name in options.get("columns", ())}
    inputs |= {"homo", "lumo", "s1", "s2"} if options.get("quantum") else set()
    names = [n for n in columns if n.lower() not in inputs and _is_numeric(n, _having(n, headers))]
    names = [name for name in names if not _counts_rows(name, headers)] or names
    if len(names) <= 1:
        return names
    maxima = [name for name in names if read_heading(name) == (ABSORPTION, "nm")]
    if recipe.selection and len(maxima) == 1:  # descriptors are selected for one purpose
        return maxima
    raise InputError(f"any of {some(names, 10)} could be learned: name one or more with --scalar")


def _counts_rows(name: str, headers: list[Sample]) -> bool:
    """Whether a column only numbers the rows: by its heading, or by rising as they do."""
    if re.fullmatch(r"#|n[or°]\.?|num(ber)?|row|index|entry|serial|unnamed.*", name.lower()):
        return True
    cells = [(header.columns.get(name, ""), header.place.rpartition(" ")[2]) for header in headers]
    gaps = {
        int(row) - int(cell) if (cell + row).isdigit() and cell and row else None
        for cell, row in cells
    }
    return len(cells) > 4 and len(gaps) == 1 and None not in gaps


def _having(name: str, headers: list[Sample]) -> list[Sample]:
    """An even spread of the rows in which this column is filled."""
    filled = [header for header in headers if header.columns.get(name)]
    return filled[:: len(filled) // LOOKED_AT + 1]


def _scalar(
    name: str, recipe: Recipe, headers: list[Sample], samples: list[Sample]
) -> ScalarTarget:
    settings, values = recipe.target, list[float]()
    for sample in _having(name, headers) or samples:
        with suppress(InputError):
            values.extend(sample.sites.get(name, [sample.scalar(name)]))
    values = [value for value in values if not math.isnan(value)]
    median = float(np.median(values or [1]))
    kind, unit = read_heading(name, abs(median))
    logarithmic = name in settings.logarithmic or "all" in settings.logarithmic
    return ScalarTarget(
        name=name,
        kind=settings.scalar_kinds.get(name, kind),
        unit=settings.units.get(name, unit),
        scope="site" if name in samples[0].sites else "molecule",
        source=(_having(name, headers) or samples)[0].level,
        sign=(-1 if median < 0 else 1) if logarithmic else 0,
        baseline=settings.baselines.get(name, ""),
    )


def _binned(grid: Grid, settings: SpectrumSettings, kind: str, data: Dataset) -> Grid:
    """The grid's range in `bins` bins, or in bins of `bin_width`."""
    (low, high), count, width = grid.edges[[0, -1]], settings.bins, settings.bin_width
    if width == "knuth":
        sticks = [each for sample in data if isinstance(each := sample.of_kind(kind), Sticks)]
        if not sticks:
            raise InputError("Knuth's rule needs unbinned transitions, and this data is on a grid")
        positions = np.concatenate([convert(s.positions, s.unit, grid.unit) for s in sticks])
        width = knuth_width(positions[positions <= high])
    if width and not count:
        count = math.ceil((high - low) / float(width) - 1e-6)
        high = low + count * float(width)
    return Grid.of_bins(low, high, count, grid.unit) if count else grid


def _is_numeric(name: str, samples: Sequence[Sample], strict: bool = False) -> bool:
    """Whether most filled cells are numbers. The others are reported, by row, when it trains."""
    votes = []
    for sample in samples:
        try:
            votes += [] if math.isnan(sample.scalar(name)) else [True]
        except InputError:
            votes.append(False)
    return bool(votes) and (all(votes) if strict else 2 * sum(votes) > len(votes))
