"""Join measured spectra to a table of molecules, and put those of each kind on one grid."""

import logging
import math
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import PureWindowsPath

from specml.data.sample import MEASURED_FILE, Sample, parse_number
from specml.errors import InputError, some
from specml.io.measured.curves import ARBITRARY
from specml.spectra import Grid, Spectrum

log = logging.getLogger(__name__)
_WORD = r"(abs(orbance|orption)?|%t|transmittance|uv(.?vis)?|(ft)?ir|raman|emission|fluorescence)"
_FILE = rf"{_WORD}?[\s_]*((spectrum|spectra|data)?[\s_]*(file|path)[\s_]*(name)?|spectrum)"
_CONCENTRATION, _PATH = r"conc(entration)?\.?|c", r"path[\s_]?length|cuvette|l"
_MOLAR = {"": 1, "m": 1, "mm": 1e-3, "um": 1e-6, "nm": 1e-9}
_MOLAR |= {"mol/l": 1, "mmol/l": 1e-3, "umol/l": 1e-6}
_CENTIMETRES = {"": 1, "cm": 1, "mm": 0.1, "um": 1e-4}


def join_curves(rows: list[Sample], curves: list[Sample]) -> list[Sample]:
    """By a file column, or else by a row's name as a file's stem or title. Never by order."""
    spectra = _on_common_grids(curves)
    if not any(row.facts for row in rows):
        return rows + [curve.with_spectra(spectra[curve]) for curve in curves]
    indices: list[dict[str, list[Sample]]] = [defaultdict(list) for _ in range(3)]
    for curve in curves:
        file, title = curve.columns[MEASURED_FILE], curve.columns.get("title", "")
        plain = re.sub(rf"^{_WORD}\W+|\W+{_WORD}\W*$", "", _key(curve.id))  # phenol_raman
        names = {file, PureWindowsPath(file).stem, curve.id}, {plain}, {title}
        for index, own in zip(indices, names, strict=True):
            for key in set(map(_key, own)):
                index[key].append(curve)
    joined, used, owners = [], set(), {}
    for number, row in enumerate(rows):
        files = [
            PureWindowsPath(text).name
            for heading, text in row.columns.items()
            if text and re.fullmatch(_FILE, heading.lower())
        ]
        own_names = [row.id, *(v for k, v in row.columns.items() if k.lower() == "name")]
        by_kind: dict[str, list[Sample]] = {}
        for index in indices if not row.error else ():
            for name in filter(None, files or own_names):
                found = index.get(_key(name), [])
                if files:  # one file may hold the spectra of many rows
                    found = [c for c in found if _key(c.id) in map(_key, own_names)] or found
                for kind in dict.fromkeys(spectra[curve].kind for curve in found):
                    if not row.of_kind(kind):
                        by_kind.setdefault(kind, [c for c in found if spectra[c].kind == kind])
        for found in by_kind.values():
            used.update(found)
            if len(found) > 1:
                row = row.rejected(f"several spectra match it: {some([c.place for c in found])}")
            owners[number, found[0]] = spectra[found[0]]
        if not (by_kind or row.spectra or row.error):
            wanted = (files or own_names)[0] or "its blank name"
            row = row.rejected(f"no spectrum file matches {wanted!r}")
        joined.append(row)
    for (number, curve), spectrum in _as_epsilon(joined, owners).items():
        row = joined[number]
        joined[number] = (
            row.with_spectra(replace(spectrum, source=curve.level))
            if row.spectra and row.level != curve.level
            else replace(row.with_spectra(spectrum), level=curve.level)
        )
    return joined + [c.rejected("no row names this spectrum") for c in curves if c not in used]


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


def _as_epsilon(
    rows: list[Sample], spectra: dict[tuple[int, Sample], Spectrum]
) -> dict[tuple[int, Sample], Spectrum]:
    """Beer and Lambert's law, if every absorbance of a kind has a concentration and a path length.

    `spectra` are keyed by their row's number and their curve. A row with a bad amount is failed.
    """
    converted, lacking = {}, defaultdict(list)
    for (number, curve), spectrum in spectra.items():
        if spectrum.quantity == "absorbance" and not (row := rows[number]).error:
            try:
                amount = _amount(row, _CONCENTRATION, _MOLAR) * _amount(row, _PATH, _CENTIMETRES)
            except InputError as error:
                rows[number] = row.failed(error)
                continue
            if math.isnan(amount) or ARBITRARY in curve.notes:
                lacking[spectrum.kind].append(row.id)
            spectrum = replace(spectrum, values=spectrum.values / amount, quantity="epsilon")
        converted[number, curve] = spectrum
    for kind, names in lacking.items():
        log.info(
            f"Only the shapes of the {kind} spectra can be learned: {some(names)} "
            "lack a concentration, a path length or true absorbance"
        )
    return {
        key: replace(spectra[key], quantity="absorbance") if each.kind in lacking else each
        for key, each in converted.items()
    }


def _on_common_grids(curves: list[Sample]) -> dict[Sample, Spectrum]:
    """What a spectrum does not cover of its kind's grid is masked."""
    spectra = {curve: curve.spectrum for curve in curves if curve.spectrum}
    grids = defaultdict(list)
    for spectrum in spectra.values():
        grids[spectrum.kind].append(spectrum.grid)
    common = {kind: Grid.spanning(own) for kind, own in grids.items()}
    for kind, grid in common.items():
        if any(own != grid for own in grids[kind]):
            log.warning(f"The grids of the {kind} spectra differ: resampled to {grid}")
    return {curve: spectrum.on(common[spectrum.kind]) for curve, spectrum in spectra.items()}
