"""`specml.screen`: rank a library by its absorption, or by any predicted value."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from specml.data.absorption import END, HIGHEST, PROBABILITY
from specml.data.prediction import Prediction
from specml.data.sample import Sample
from specml.errors import InputError, some, unknown
from specml.files import PathLike
from specml.models.model import Model, load, molecule_hash
from specml.recipes import defaults
from specml.spectra.kinds import ABSORPTION, parse_kind
from specml.spectra.spectrum import has_epsilon
from specml.spectra.units import convert, find_unit

DYE = 3.0  # log ε from which an absorber counts as a dye
GROUPS = ("ok", "out_of_domain", "error")


@dataclass(frozen=True)
class Screen:
    table: pd.DataFrame  # the best first, then those out of the domain, then the errors
    counts: Counter[str]  # of each status, and of duplicates
    columns: list[str]  # of the values that the score is made from

    def plot(self, path: PathLike | None = None, count: int = 12) -> Any:
        """The structures at the top."""
        from specml.plotting.molecules import draw_structures

        rows = self.table[self.table["status"] != "error"][:count].to_dict("records")
        if not rows:
            raise InputError("no molecule has a score to plot")
        captions = [self._caption(row) for row in rows]
        return draw_structures([row["smiles"] for row in rows], captions, path=path)

    def _caption(self, row: dict[Any, Any]) -> str:
        name = "" if row["id"].isdigit() else f"{row['id'][:30]}: "
        lines = [f"{row['rank']}. {name}score {row['score']:.3g}"]
        for column in self.columns[:1]:
            std = f" ± {row[f'{column}_std']:.2g}" if f"{column}_std" in row else ""
            lines.append(f"{column[:30]} {row[column]:.4g}{std}")
        lines += ["out of domain"] if row["status"] != "ok" else []
        lines += ["in the training data"] if row["in_training"] == "yes" else []
        return "\n".join(lines)


def screen(
    library: Any,
    window: tuple[float, float] | None = None,
    model: Model | PathLike | None = None,
    *,
    unit: str | None = None,
    kind: str | None = None,
    scalar: str | None = None,
    by_spectrum: bool = False,
    top: int = 100_000,
    **options: Any,
) -> Screen:
    """Score anything that `predict` takes, and keep the `top` rows of each status.

    With a `window`, in nm or `unit`, the score is the probability that the model's wavelength or a
    chosen `scalar` lies in it. For a spectrum it is the mean ε or intensity there. Without a window
    it is the `scalar` itself, by default the highest ε from 290 to 700 nm. `kind` chooses emission.
    `options` go to `Model.stream`.
    """
    model = load(model or default_model(window, scalar, by_spectrum))
    if window and not window[0] < window[1]:
        raise InputError(f"the window must run upwards, not from {window[0]:g} to {window[1]:g}")
    trained = {
        h for part, hashes in model.molecules.items() if part != "test" for h in hashes.tolist()
    }
    counts: Counter[str] = Counter()
    seen: set[int] = set()
    kept = pd.DataFrame()
    frames = []
    for batch in model.stream(library, keys=True, **options):
        table = batch.without_spectra().to_frame()
        scores, columns = _scores(
            batch, window, unit, kind and parse_kind(kind), scalar, by_spectrum
        )
        table.insert(4, "score", scores)
        hashes = [molecule_hash(s) if not s.error else None for s in batch.samples]
        table.insert(5, "in_training", ["yes" if h in trained else "no" for h in hashes])
        fresh = [_is_new(sample, seen) for sample in batch.samples]
        counts.update(
            status if new else "duplicate" for status, new in zip(batch.status, fresh, strict=True)
        )
        frames.append(table[fresh])
        if sum(map(len, frames)) > max(top, 10_000):
            kept, frames = _best([kept, *frames], top), []
    if not counts:
        raise InputError("the library is empty")
    table = _best([kept, *frames], top)
    table.insert(0, "rank", np.arange(1, len(table) + 1).astype(str))
    return Screen(table, counts, columns)


def _is_new(sample: Sample, seen: set[int]) -> bool:
    """Stereoisomers count as one, and so do a dye's salts."""
    if sample.error:
        return True
    key = hash((sample.known.skeleton, sample.charge, sample.solvent.lower()))
    return key not in seen and not seen.add(key)  # type: ignore[func-returns-value]


def _best(frames: list[pd.DataFrame], top: int) -> pd.DataFrame:
    table = pd.concat(frames, ignore_index=True).sort_values(
        "score", ascending=False, kind="stable"
    )
    return pd.concat(
        [table[table["status"] == status][:top] for status in GROUPS], ignore_index=True
    )


def default_model(window: Any, scalar: str | None, by_spectrum: bool) -> str:
    """The model of maxima for a window, and else that of whole spectra."""
    whole = by_spectrum or not window or scalar in (HIGHEST, PROBABILITY, END)
    return defaults.DEFAULT_MODEL if whole else defaults.DYE_MODEL


def _scores(
    batch: Prediction,
    window: tuple[float, float] | None,
    unit: str | None,
    kind: str | None,
    scalar: str | None,
    by_spectrum: bool,
) -> tuple[np.ndarray, list[str]]:
    """The scores, and the columns that they are made from."""
    targets, values = batch.targets, batch.scalars
    if targets.scope != "molecule":
        raise InputError("screening needs a model of molecules")
    if scalar and scalar not in values:
        raise unknown("scalar", scalar, [name for name in values if not name.endswith("_std")])
    if not window:
        if not (scalar or HIGHEST in values):
            raise InputError("this model gives no ε from 290 to 700 nm: give --window or --scalar")
        return values[scalar or HIGHEST], [scalar] if scalar else [HIGHEST, PROBABILITY]
    kind = kind or next((each.kind for each in targets.spectra), ABSORPTION)
    if not scalar and (by_spectrum or any(each.kind == kind for each in targets.spectra)):
        return _mean_intensity(
            batch.of_kind(kind), *sorted(convert(window, unit or "nm", "nm"))
        ), []
    maxima, strength = ([scalar], None) if scalar else targets.band(kind)
    if len(maxima) != 1:
        own = some([f"{s.name} ({s.kind}, {s.unit or 'no unit'})" for s in targets.columns])
        raise InputError(
            f"screening needs a spectrum or one wavelength of {kind} in nm, and the model has "
            f"{own}: choose with --scalar"
        )
    own_unit = next((s.unit for s in targets.scalars if s.name == maxima[0]), "")
    if unit and not find_unit(own_unit):
        raise InputError(f"{maxima[0]} has no unit that {unit} converts to: leave the unit out")
    low, high = sorted(convert(window, unit, own_unit)) if unit else window

    def below(name: str, value: float) -> np.ndarray:
        if f"{name}_std" not in values:
            return np.heaviside(value - values[name], 0.5)
        return ndtr((value - values[name].astype(float)) / values[f"{name}_std"])

    strong = 1 - below(strength, DYE) if strength else 1
    scores = (below(maxima[0], high) - below(maxima[0], low)) * strong
    has_no_band = np.isnan(scores) & (np.array(batch.status) != "error")
    return np.where(has_no_band, 0, scores), [*maxima, *filter(None, [strength])]


def _mean_intensity(batch: Prediction, low: float, high: float) -> np.ndarray:
    spectrum = batch.spectrum
    assert spectrum
    if has_epsilon(spectrum.quantity):
        spectrum = batch.without_tails(spectrum.to("epsilon"))
    wavelengths = spectrum.grid.points_in("nm")
    if not (inside := (wavelengths >= low) & (wavelengths <= high)).any():
        raise InputError(f"the window holds no point of the model's grid, {spectrum.grid}")
    return pd.DataFrame(spectrum.values[:, inside]).mean(axis=1).to_numpy()
