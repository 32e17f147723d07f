"""`specml.match`: which of these molecules does a measured spectrum belong to?"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from specml.data.prediction import Prediction
from specml.errors import InputError
from specml.files import PathLike
from specml.io.reader import read
from specml.models.model import Model, load
from specml.nn import distances
from specml.recipes.defaults import model_for
from specml.spectra import Grid, Spectrum
from specml.spectra.spectrum import DENSITIES
from specml.spectra.units import convert

FEWEST = 5  # shared points
SHOWN = 5
STEPS = 21  # shifts that are tried


@dataclass(frozen=True)
class Match:
    table: pd.DataFrame  # the best first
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
    **options: Any,
) -> Match:
    """Rank anything that `predict` takes, by shape, over the range that both spectra cover.

    Predictions move up by `shift`, and each may move a further ± `max_shift` to fit best: in cm⁻¹
    in the infrared, and else in eV. `unit` and `quantity` describe a file that does not say.
    `options`, such as `frequency_scale`, go to `Model.stream`.
    """
    measured = (
        spectrum if isinstance(spectrum, Spectrum) else read_spectrum(spectrum, unit, quantity)
    )
    model = load(model or model_for(measured))
    if not model.targets.grid:
        raise InputError("matching needs a model that predicts a spectrum")
    shifts = shift + (np.linspace(-max_shift, max_shift, STEPS) if max_shift else np.zeros(1))
    sign, frames, best = (-1 if distances.is_similarity(metric) else 1), [], []
    for batch in model.stream(candidates, **options):
        reference, spectra, scores, moved = fit(measured, batch, metric, shifts)
        table = batch.without_spectra().to_frame().drop(columns=list(batch.scalars))
        frames.append(table.assign(**{metric: scores, "shift": moved.round(6)}))
        best += [pair for pair in zip(sign * scores, spectra, strict=True) if np.isfinite(pair[0])]
        best = sorted(best, key=lambda pair: pair[0])[:SHOWN]
    if not best:
        raise InputError(
            "no candidate has a prediction" + "".join(f": {f['message'][0]}" for f in frames[:1])
        )
    table = pd.concat(frames).sort_values(
        metric, ascending=sign > 0, kind="stable", ignore_index=True
    )
    table.insert(0, "rank", np.arange(1, len(table) + 1).astype(str))
    return Match(
        table, replace(reference, values=np.array([reference.values, *(v for _, v in best)]))
    )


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


def read_spectrum(path: PathLike, unit: str | None = None, quantity: str | None = None) -> Spectrum:
    """The one spectrum of an instrument's file, a calculation or a table."""
    if not Path(path).exists():
        raise InputError(f"{path} does not exist")
    data = read(Path(path), unit=unit, quantity=quantity)
    found = data[0].curve()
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
    grid, unit = predicted.grid, "cm-1" if predicted.grid.is_infrared else "eV"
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
    return Spectrum(Grid(grid.points[shared], grid.unit), values[shared], None), tried[..., shared]


def _per_energy(spectrum: Spectrum) -> Spectrum:
    grid, values = spectrum.grid, spectrum.values
    if spectrum.quantity in ("per_bin", *DENSITIES):
        widths = np.abs(np.diff(convert(grid.edges.clip(min=1e-9), grid.unit, "eV")))
        values = values / widths * (1 if spectrum.quantity == "per_bin" else np.diff(grid.edges))
    return Spectrum(grid, values, "absorbance")
