"""Join measured spectra to a table of molecules, and put them on one grid."""

import logging
import math
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from specml.data.sample import MEASURED_FILE, Sample, parse_number
from specml.errors import InputError, some
from specml.spectra import Grid

log = logging.getLogger(__name__)
MOST_POINTS = 2000  # of a common grid
_FILE = r"(spectrum|spectra|data)?[\s_]*(file|path)[\s_]*(name)?|spectrum"
_CONCENTRATION, _PATH = r"conc(entration)?\.?|c", r"path[\s_]?length|cuvette|l"
_MOLAR = {
    "": 1,
    "m": 1,
    "mol/l": 1,
    "mm": 1e-3,
    "mmol/l": 1e-3,
    "um": 1e-6,
    "umol/l": 1e-6,
    "nm": 1e-9,
}
_CENTIMETRES = {"": 1, "cm": 1, "mm": 0.1, "um": 1e-4}


def join_curves(rows: list[Sample], curves: list[Sample]) -> list[Sample]:
    """By a file column, or else by a row's name as a file's stem or title. Never by order."""
    if not any(row.facts for row in rows):
        return rows + _on_one_grid(curves)
    by_file, by_title = defaultdict(list), defaultdict(list)
    for curve in curves:
        file = curve.columns[MEASURED_FILE]
        for key in {_key(file), _key(PureWindowsPath(file).stem), _key(curve.id)}:
            by_file[key].append(curve)
        by_title[_key(curve.columns.get("title", ""))].append(curve)
    joined, used = [], set()
    for row in rows:
        if row.error or row.spectrum or row.sticks:
            joined.append(row)
            continue
        files = [
            PureWindowsPath(v).name
            for k, v in row.columns.items()
            if v and re.fullmatch(_FILE, k.lower())
        ]
        names = files or [row.id, *(v for k, v in row.columns.items() if k.lower() == "name")]
        matches = (index[_key(name)] for index in (by_file, by_title) for name in names if name)
        found = next(filter(None, matches), [])
        used.update(found)
        if len(found) == 1:
            joined.append(replace(row, spectra=found[0].spectra, level=found[0].level))
        elif found:
            joined.append(
                row.rejected(f"several spectra match it: {some([c.place for c in found])}")
            )
        else:
            joined.append(
                row.rejected(f"no spectrum file matches {names[0] or 'its blank name'!r}")
            )
    unmatched = [
        curve.rejected("no row names this spectrum") for curve in curves if curve not in used
    ]
    return _on_one_grid(_as_epsilon(joined)) + unmatched


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.strip().casefold())


def _amount(row: Sample, name: str, factors: dict[str, float]) -> float:
    """A column such as `concentration (mM)` in the first of the units, or NaN."""
    for heading, text in row.columns.items():
        if match := re.fullmatch(rf"(?:{name})(?:[\s_/(\[]+(?P<unit>.+?)[)\]]?)?", heading.lower()):
            unit = re.sub("[µμ]", "u", match["unit"] or "").replace("_", "/").replace(" ", "")
            if unit not in factors:
                raise InputError(
                    f"the unit of {heading} is not one of {some(list(factors)[1:], 9)}"
                )
            if (value := parse_number(text, heading) * factors[unit]) <= 0:
                raise InputError(f"{heading} is {text}, but must be positive")
            return value
    return math.nan


def _as_epsilon(rows: list[Sample]) -> list[Sample]:
    """Beer and Lambert's law, if every absorbance has a concentration and a path length."""
    amounts = {}
    for number, row in enumerate(rows):
        if row.spectrum and row.spectrum.quantity == "absorbance":
            try:
                amounts[row] = _amount(row, _CONCENTRATION, _MOLAR) * _amount(
                    row, _PATH, _CENTIMETRES
                )
            except InputError as error:
                rows[number] = row.failed(error)
    if lacking := [row.id for row, amount in amounts.items() if math.isnan(amount)]:
        log.info(
            f"Only shapes can be learned: no concentration and path length for {some(lacking)}"
        )
        return [
            row.with_spectra(replace(row.spectrum, quantity="absorbance")) if row.spectrum else row
            for row in rows
        ]
    return [
        row.with_spectra(
            replace(row.spectrum, values=row.spectrum.values / amounts[row], quantity="epsilon"),
        )
        if row in amounts and row.spectrum
        else row
        for row in rows
    ]


def _on_one_grid(samples: list[Sample]) -> list[Sample]:
    """One that spans them all, at their usual step. What a spectrum does not cover is masked."""
    grids = [sample.spectrum.grid for sample in samples if sample.spectrum and not sample.error]
    if all(grid == grids[0] for grid in grids):
        return samples
    (unit, infrared), _ = Counter((grid.unit, grid.is_infrared) for grid in grids).most_common(1)[0]
    axes = [grid.to(unit).points for grid in grids if grid.is_infrared == infrared]
    low, high = min(axis[0] for axis in axes), max(axis[-1] for axis in axes)
    wanted = max(np.median([np.median(np.diff(axis)) for axis in axes]), (high - low) / MOST_POINTS)
    steps = 10 ** np.floor(np.log10(wanted)) * np.array([1, 2, 5, 10])
    step = steps[np.abs(np.log(steps / wanted)).argmin()]
    first, last = math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6)
    common = Grid.uniform(first * step, step, last - first + 1, unit)
    log.info(f"The spectra's grids differ: resampled to {common}")

    def resampled(sample: Sample) -> Sample:
        if not sample.spectrum or sample.error:
            return sample
        if sample.spectrum.grid.is_infrared != infrared:
            return sample.rejected("infrared and UV spectra cannot share a data set")
        return sample.with_spectra(sample.spectrum.on(common))

    return [resampled(sample) for sample in samples]
