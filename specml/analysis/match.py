"""`specml.match`: which of these molecules does a measured spectrum belong to?"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from specml.data.chemistry import identify
from specml.data.prediction import Prediction
from specml.data.sample import MEASURED, Sample
from specml.errors import InputError
from specml.files import PathLike
from specml.io.options import ReadOptions
from specml.io.reader import is_curve, read
from specml.io.sources import structures
from specml.models.model import Model, load
from specml.nn import distances
from specml.recipes.defaults import model_for
from specml.spectra import Grid, LineShape, Spectrum
from specml.spectra.kinds import VIBRATIONAL, parse_kind
from specml.spectra.spectrum import DENSITIES
from specml.spectra.units import convert
from specml.targets import SpectrumTarget, Targets

FEWEST = 5  # shared points
SHOWN = 5
STEPS = 21  # shifts that are tried
SCALES = np.linspace(0.89, 1, 23).round(3).tolist()  # of harmonic frequencies
LINE = LineShape(lorentzian_fwhm=24, unit="cm-1")  # about as wide as harmonic frequencies are wrong
READING = {"cell", "species", "smiles_column", "solvent_column", "sheet"}


@dataclass(frozen=True)
class Match:
    table: pd.DataFrame  # the best first, and then those that are not ranked
    spectra: Spectrum  # the measured one and then the best few, as they were compared

    def plot(self, path: PathLike | None = None) -> Any:
        from specml.plotting.comparisons import draw_match

        rows = self.table[: len(self.spectra.values) - 1].to_dict("records")
        names = [f"{r['rank']}. {r['smiles'] if r['id'].isdigit() else r['id']}"[:40] for r in rows]
        return draw_match(self.spectra, names, path)


def match(
    spectrum: Spectrum | PathLike,
    candidates: Any,
    model: Model | PathLike | None = None,
    *,
    metric: str = "pearson",
    shift: float = 0.0,
    max_shift: float = 0.0,
    unit: str | None = None,
    quantity: str | None = None,
    kind: str | None = None,
    **options: Any,
) -> Match:
    """Rank anything that `predict` takes, by shape, over the range that both spectra cover.

    A candidate with a spectrum of its own is compared by that. One that is out of the model's
    domain is not ranked. Spectra move up by `shift`, and each may move a further ± `max_shift` to
    fit best: in cm⁻¹ for vibrations, and else in eV. `unit`, `quantity` and `kind` describe a file
    that does not say. `options`, such as `frequency_scale`, go to `Model.stream`.
    """
    measured = (
        spectrum
        if isinstance(spectrum, Spectrum)
        else read_spectrum(spectrum, unit, quantity, kind)
    )
    shifts = shift + (np.linspace(-max_shift, max_shift, STEPS) if max_shift else np.zeros(1))
    sign, frames, best = (-1 if distances.is_similarity(metric) else 1), [], list[Any]()

    def add(batch: Prediction, found: Fit, compared_by: str) -> None:
        scores = np.where(np.array(batch.status) == "ok", found.scores, np.nan)
        table = batch.without_spectra().to_frame().drop(columns=[*batch.scalars, *batch.labels])
        moved = np.where(np.isnan(scores), np.nan, found.shifts.round(6))
        frames.append(table.assign(**{metric: scores, "shift": moved, "compared_by": compared_by}))
        rows = zip(sign * scores, found.spectra, strict=True)
        best.extend((key, found.reference, values) for key, values in rows if np.isfinite(key))
        best[:] = sorted(best, key=lambda each: each[0])[:SHOWN]

    def to_predict() -> Iterator[Sample]:
        reading = {name: options.pop(name) for name in READING & options.keys()}
        for sample in _candidates(candidates, reading):
            if sample.error or not sample.of_kind(measured.kind):
                yield sample
            else:
                add(*_own(measured, sample, metric, shifts, options.get("frequency_scale")))

    waiting = to_predict()
    if first := list(islice(waiting, 1)):
        chosen = model or model_for(measured)
        name = chosen.recipe.name if isinstance(chosen, Model) else str(chosen)
        loaded = load(chosen)
        loaded.targets.spectrum(measured.kind)
        for batch in loaded.stream(chain(first, waiting), **options):
            batch = batch.of_kind(measured.kind)
            add(batch, fit(measured, batch, metric, shifts), name)
    if not best:
        rows = pd.concat(frames)[:5].itertuples() if frames else ()
        causes = "".join(f"\n  {row.id} ({row.compared_by}): {row.message}" for row in rows)
        raise InputError(
            f"no candidate can be ranked, as each is out of the domain or an error:{causes}"
        )
    table = pd.concat(frames).sort_values(
        metric, ascending=sign > 0, kind="stable", ignore_index=True
    )
    table.insert(
        0, "rank", np.where(table[metric].isna(), "", np.arange(1, len(table) + 1).astype(str))
    )
    reference = best[0][1]
    shown = [
        replace(own, values=values, quantity="absorbance").on(reference.grid).values
        for _, own, values in best
    ]
    return Match(table, replace(reference, values=np.array([reference.values, *shown])))


def _candidates(inputs: Any, reading: dict[str, Any]) -> Iterator[Sample]:
    """With their spectra, if they have any. A job that has none still gives its structure."""
    for sample in structures(inputs, ReadOptions(**reading)):
        if sample.set_aside and Path(sample.place).is_file():
            with suppress(InputError):
                sample = next(structures(Path(sample.place), ReadOptions(targets=False, **reading)))
        if not is_curve(sample):
            yield sample


def _own(
    measured: Spectrum, sample: Sample, metric: str, shifts: np.ndarray, scale: float | None
) -> tuple[Prediction, "Fit", str]:
    """A candidate against its own spectrum. Harmonic frequencies take the scale that fits best."""
    own = sample.of_kind(measured.kind)
    assert own
    source = own.source or sample.level
    harmonic = own.kind in VIBRATIONAL and source != MEASURED
    curve = own if isinstance(own, Spectrum) else own.broaden(line=LINE if harmonic else None)
    tried = []
    for factor in [scale] if scale else SCALES if harmonic else [1]:
        grid, values = curve.grid, curve.values[None]
        target = SpectrumTarget(
            kind=own.kind,
            unit=grid.unit,
            points=grid.points.tolist(),
            quantity=curve.quantity,
            frequency_scale=factor,
        )
        arrays = {"spectrum": values, "spectrum_std": 0 * values}
        batch = Prediction(
            [identify(sample, keys=False)],
            ["ok"],
            [""],
            np.zeros(1, int),
            Targets(spectra=[target]),
            arrays,
        )
        scaled = f", scaled by {factor:g}" if factor != 1 else ""
        try:
            tried.append(
                (
                    batch,
                    fit(measured, batch, metric, shifts),
                    f"its own {source or own.kind}{scaled}",
                )
            )
        except InputError as error:
            blank = np.full(1, np.nan)
            return (
                replace(batch, status=["error"], messages=[str(error)]),
                Fit(measured, values, blank, blank),
                "its own",
            )
    choose = max if distances.is_similarity(metric) else min
    return choose(tried, key=lambda each: each[1].scores[0])


class Fit(NamedTuple):
    reference: Spectrum
    spectra: np.ndarray  # [rows, points], each at its best shift
    scores: np.ndarray
    shifts: np.ndarray


def fit(
    measured: Spectrum, batch: Prediction, metric: str = "pearson", shifts: ArrayLike = (0,)
) -> Fit:
    reference, tried = _compared(measured, batch, shifts := np.array(shifts, float))
    references = torch.tensor(reference.values).expand(tried.shape)
    scores = distances.compare(metric, torch.tensor(tried).nan_to_num(), references).numpy()
    scores[:, np.array(batch.status) == "error"] = np.nan
    choice = scores.argmax(0) if distances.is_similarity(metric) else scores.argmin(0)
    rows = np.arange(len(batch))
    return Fit(reference, tried[choice, rows], scores[choice, rows], shifts[choice])


def read_spectrum(
    path: PathLike, unit: str | None = None, quantity: str | None = None, kind: str | None = None
) -> Spectrum:
    """The one spectrum of an instrument's file, a calculation or a table."""
    if not Path(path).exists():
        raise InputError(f"{path} does not exist")
    data = read(Path(path), unit=unit, quantity=quantity, kind=kind)
    found = data[0].curve(kind and parse_kind(kind))
    if len(data) > 1 or not found:
        raise InputError(f"{path} holds {len(data) if found else 'no'} spectra, and one is needed")
    return found


def _compared(
    measured: Spectrum, batch: Prediction, shifts: np.ndarray
) -> tuple[Spectrum, np.ndarray]:
    """The measured spectrum at the model's resolution, and predictions [shifts, rows, points].

    Both become proportional to absorbance, and are kept only where both are known.
    """
    assert batch.spectrum
    predicted = _per_energy(
        batch.spectrum if measured.quantity in DENSITIES else batch.without_tails(batch.spectrum)
    )
    grid, unit = predicted.grid, "cm-1" if predicted.kind in VIBRATIONAL else "eV"
    reference = _per_energy(measured)
    # Where the measurement is finer, each of the model's bins takes the mean of its points.
    known = ~np.isnan(reference.values)
    bins = np.searchsorted(grid.edges, reference.grid.points_in(grid.unit)[known])
    sums, counts = (
        np.bincount(bins, w, len(grid) + 2)[1:-1] for w in (reference.values[known], None)
    )
    values = np.where(counts > 1, sums / counts.clip(min=1), reference.on(grid).values)
    energies = grid.points_in(unit)
    tried = np.array(
        [
            predicted.at(convert((energies - s).clip(min=1e-9), unit, grid.unit))
            if s
            else predicted.values
            for s in shifts
        ]
    )
    good = np.array(batch.status) != "error"
    shared = ~np.isnan(values) & ~np.isnan(tried[:, good]).any((0, 1))
    if shared.sum() < FEWEST or not values[shared].any():
        raise InputError(f"the spectrum, {measured.grid}, hardly overlaps the model's {grid}")
    return Spectrum(
        Grid(grid.points[shared], grid.unit), values[shared], None, measured.kind
    ), tried[..., shared]


def _per_energy(spectrum: Spectrum) -> Spectrum:
    grid, values = spectrum.grid, spectrum.values
    if spectrum.quantity in ("per_bin", *DENSITIES):
        widths = np.abs(np.diff(convert(grid.edges.clip(min=1e-9), grid.unit, "eV")))
        values = values / widths * (1 if spectrum.quantity == "per_bin" else np.diff(grid.edges))
    return replace(spectrum, values=values, quantity="absorbance")
