"""`specml.screen`: rank a library by how likely each molecule is to absorb in a window."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from specml.data.prediction import Prediction
from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.files import PathLike
from specml.models.model import Model, load, molecule_hash
from specml.recipes import defaults
from specml.spectra.kinds import ABSORPTION, parse_kind
from specml.spectra.spectrum import has_epsilon
from specml.spectra.units import convert

DYE = 3.0  # log ε from which an absorber counts as a dye
GROUPS = ("ok", "out_of_domain", "error")


@dataclass(frozen=True)
class Screen:
    table: pd.DataFrame  # the best first, then those out of the domain, then the errors
    counts: Counter[str]  # of each status, and of duplicates

    def plot(self, path: PathLike | None = None, count: int = 12) -> Any:
        """The structures at the top."""
        from specml.plotting.molecules import draw_structures

        rows = self.table[self.table["status"] != "error"][:count].to_dict("records")
        if not rows:
            raise InputError("no molecule has a score to plot")
        captions = [
            f"{row['rank']}. {'' if row['id'].isdigit() else row['id'][:30] + ': '}"
            + f"score {row['score']:.3g}"
            + (
                f", {row['lambda_max']:.0f} ± {row['lambda_max_std']:.0f} nm"
                if "lambda_max" in row
                else ""
            )
            + "\nout of domain" * (row["status"] != "ok")
            + "\nin the training data" * (row["in_training"] == "yes")
            for row in rows
        ]
        return draw_structures([row["smiles"] for row in rows], captions, path=path)


def screen(
    library: Any,
    window: tuple[float, float],
    model: Model | PathLike = defaults.DYE_MODEL,
    *,
    unit: str = "nm",
    kind: str | None = None,
    top: int = 100_000,
    **options: Any,
) -> Screen:
    """Score anything that `predict` takes, and keep the `top` rows of each status.

    For a λmax model the score is the probability that it lies in the window, times that of a log ε
    of at least 3 if the model gives one. For a spectrum it is the mean ε in the window, or without
    an absolute scale the mean intensity. `kind` chooses emission, in a model that has it.
    `options` go to `Model.stream`.
    """
    model = load(model)
    if not 0 <= window[0] < window[1]:
        raise InputError(f"the window must run upwards, not from {window[0]:g} to {window[1]:g}")
    low, high = sorted(convert(window, unit, "nm"))
    trained = {
        h for part, hashes in model.molecules.items() if part != "test" for h in hashes.tolist()
    }
    counts: Counter[str] = Counter()
    seen: set[int] = set()
    kept = pd.DataFrame()
    frames = []
    for batch in model.stream(library, keys=True, **options):
        table = batch.without_spectra().to_frame()
        table.insert(4, "score", _scores(batch, kind and parse_kind(kind), low, high))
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
    return Screen(table, counts)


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


def _scores(batch: Prediction, kind: str | None, low: float, high: float) -> np.ndarray:
    targets = batch.targets
    kinds = [each.kind for each in targets.spectra] or [ABSORPTION]
    kind = kind or kinds[0]
    if kind in kinds and (
        spectrum := (batch := batch.of_kind(kind if targets.spectra else None)).spectrum
    ):
        spectrum = (
            batch.without_tails(spectrum.to("epsilon"))
            if has_epsilon(spectrum.quantity)
            else spectrum
        )
        wavelengths = spectrum.grid.points_in("nm")
        if not (inside := (wavelengths >= low) & (wavelengths <= high)).any():
            raise InputError(f"the window holds no point of the model's grid, {spectrum.grid}")
        return pd.DataFrame(spectrum.values[:, inside]).mean(axis=1).to_numpy()
    maxima, strength = targets.band(kind)
    if len(maxima) != 1:
        own = some(
            [f"{each.name} ({each.kind}, {each.unit or 'no unit'})" for each in targets.columns]
        )
        raise InputError(
            f"screening needs a spectrum or one wavelength of {kind} in nm, and the model has {own}"
        )

    def below(name: str, value: float) -> np.ndarray:
        return ndtr((value - batch.scalars[name].astype(float)) / batch.scalars[f"{name}_std"])

    strong = 1 - below(strength, DYE) if strength else 1
    return (below(maxima[0], high) - below(maxima[0], low)) * strong
