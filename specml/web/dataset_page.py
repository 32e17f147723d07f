"""The explorer's tab for a data set."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import pandas as pd

from specml.analysis.query import query
from specml.data.dataset import Dataset
from specml.data.frames import overview
from specml.data.headings import read_heading
from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.io.reader import read, report_rejected
from specml.spectra import Spectrum
from specml.spectra.spectrum import OSCILLATOR_STRENGTH
from specml.spectra.units import EV_PER_HARTREE, find_unit
from specml.web.figures import figure
from specml.web.jobs import UNITS
from specml.web.messages import collected_warnings
from specml.web.uploads import Control, Upload, Uploads

ROWS, COLUMNS = 200, 30  # that are listed
FILTERS = {
    "where": Control("Conditions", example="200 < optical_gap < 300 nm"),
    "formula": Control("Formula", example="C7H16"),
    "elements": Control("Elements", example="C,H,O"),
    "smarts": Control("SMARTS", example="C=O"),
    "sort": Control("Sort by, or −name", example="heavy_atoms"),
}
Form = Mapping[str, str]


class DatasetPage:
    def __init__(self, given: Dataset | None, warnings: Sequence[str], uploads: Uploads) -> None:
        """`warnings` are those from reading the data set that was `given`."""
        self.given, self.warnings, self.uploads = given, warnings, uploads
        self._opened, self._matching = lru_cache(1)(self._open), lru_cache(4)(_matching)

    def show(self, form: Form) -> dict[str, Any]:
        """What the template of the table needs."""
        upload = self.uploads.chosen(form, "data")
        if not upload and self.given is None:
            return {}
        data, units, warnings = self._opened(upload)
        table = _cells((found := self._found(form))[:ROWS], units)
        if unlisted := list(table.columns[COLUMNS:]):
            warnings = [*warnings, f"Open a row to see these columns too: {some(unlisted)}"]
        return {
            "source": upload.name if upload else "",
            "total": len(data),
            "matches": len(found),
            "table": table.iloc[:, :COLUMNS],
            "warnings": warnings,
        }

    def sample(self, form: Form) -> dict[str, Any]:
        """What the template of one row needs."""
        found, row = self._found(form), form.get("row", "")
        if not (row.isdecimal() and int(row) < len(found)):
            return {}
        sample = found[int(row)]
        units = self._opened(self.uploads.chosen(form, "data"))[1]
        cells = _cells([sample], units).iloc[0].items()
        curves = filter(None, (sample.curve(each.kind) for each in sample.spectra))
        return {
            "sample": sample,
            "text": "\n".join(f"{name}: {cell}" for name, cell in cells if cell),
            "figures": [figure(_displayed(c, form.get("unit", "")), c.kind) for c in curves],
        }

    def _found(self, form: Form) -> Dataset:
        data, units, _ = self._opened(self.uploads.chosen(form, "data"))
        filters = {name: form.get(name, "").strip() for name in FILTERS}
        return self._matching(data, **filters | {"where": _in_ev(filters["where"], units)})

    def _open(self, upload: Upload | None) -> tuple[Dataset, dict[str, str], list[str]]:
        """The data set, its columns' units, and the warnings about it."""
        data = self.given
        with collected_warnings() as warnings:
            if upload:
                with upload.as_file() as path:
                    stored = read(path, skip_bad=True, allow_mixed_levels=True, **upload.options)
                    data = Dataset([*stored, *stored.rejected])
            if data is None:
                raise InputError("choose a data set")
            report_rejected(data, skip_bad=True)
        warnings = warnings if upload else list(dict.fromkeys([*self.warnings, *warnings]))
        return data, _units(overview(data[:ROWS])), warnings


def _matching(
    data: Dataset, where: str, formula: str, elements: str, smarts: str, sort: str
) -> Dataset:
    order: dict[str, Any] = {"sort": sort.lstrip("-−"), "descending": sort.startswith(("-", "−"))}
    return query(data, where, formula=formula, elements=elements, smarts=smarts or (), **order)


def _units(table: pd.DataFrame) -> dict[str, str]:
    """Of the numeric columns whose headings state or imply one."""
    sizes = {name: pd.to_numeric(table[name], errors="coerce").abs().dropna() for name in table}
    units = {name: read_heading(name, s.median())[1] for name, s in sizes.items() if len(s)}
    return {name: unit for name, unit in units.items() if unit}


def _cells(samples: Sequence[Sample], units: Mapping[str, str]) -> pd.DataFrame:
    """As text, with hartree turned into eV and each known unit in its heading."""
    table, columns = overview(samples), {}
    for name in table:
        cells, unit, heading = table[name], units.get(name, ""), name
        if unit == "hartree" or pd.api.types.is_float_dtype(cells):
            numbers = pd.to_numeric(cells, errors="coerce")
            numbers = numbers * EV_PER_HARTREE if unit == "hartree" else numbers
            cells = numbers.map("{:.3f}".format).where(numbers.notna(), cells)
        if unit == "hartree":
            heading = f"{name}, shown in eV" if _states_unit(name) else f"{name} (eV)"
        elif unit and not _states_unit(name):
            heading = f"{name} ({unit})"
        columns[heading] = cells.astype(object).where(cells.notna(), "")
    return pd.DataFrame(columns)


def _states_unit(name: str) -> bool:
    return bool(find_unit(re.split(r"[\s_/(\[,]+", name.strip(")] "))[-1]))


def _in_ev(where: str, units: Mapping[str, str]) -> str:
    """Bare numbers mean what the table shows, which is eV for a column in hartree."""
    converted = {name.lower() for name, unit in units.items() if unit == "hartree"}
    conditions = []
    for condition in re.split(r"(?i)\s+and\s+", where):
        parts = [part.strip() for part in re.split(r"([<>=!]+)", condition)]
        numbers = [n for n, part in enumerate(parts) if re.fullmatch(r"[-+\d.eE]+", part)]
        names = {part.strip("\"'`").lower() for part in parts}
        if names & converted and len(numbers) == len(parts) // 2:
            condition = " ".join(f"{p} eV" if n in numbers else p for n, p in enumerate(parts))
        conditions.append(condition)
    return " and ".join(conditions)


def _displayed(spectrum: Spectrum, unit: str) -> Spectrum:
    """In this unit if it suits the kind of spectrum, and else in the usual one."""
    if spectrum.quantity is None and not unit:
        return spectrum
    unit = unit if unit in UNITS[spectrum.kind] else UNITS[spectrum.kind][0]
    if unit != spectrum.grid.unit:
        spectrum = spectrum.on(spectrum.grid.for_display(unit))
    as_epsilon = spectrum.quantity == OSCILLATOR_STRENGTH and unit == "nm"
    return spectrum.to("epsilon") if as_epsilon else spectrum
