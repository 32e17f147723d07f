"""Predictions against references, beside the baseline of always answering the training mean."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from specml.data.dataset import Dataset, split_name
from specml.errors import InputError, some
from specml.io.reading import read
from specml.models.loading import load
from specml.models.model import Model, relative_uncertainty
from specml.nn import distances
from specml.spectra.spectrum import Z90

log = logging.getLogger(__name__)
METRICS = ("pearson", "kl", "js", "mae", "mse", "cosine", "wasserstein")
Statistic = Callable[[np.ndarray], float]  # of the rows with these indices


def evaluate(model: Model | str, data: Any, metrics: Sequence[str] = ()) -> dict[str, Any]:
    """Scores on all of `data`, with those of the mean spectrum under `baseline`."""
    return Comparison(model, data, metrics).scores()


def held_out(model: Model, data: Dataset, split: str | None = None) -> Dataset:
    """The named split, from the data's column or else the model's own; `all` is everything.

    With no name: the test split if there is one, less any molecule that the model learned from.
    """
    names = {header.split for header in data.headers()} - {""}
    if split and split_name(split) == "all":
        return data
    if split:
        chosen = (
            data.subset(split)
            if names
            else data.take(np.flatnonzero(model.used(data, split_name(split))))
        )
    else:
        chosen = data.subset("test") if "test" in names else data
        seen = model.used(chosen, "train", "val", "inherited")
        if seen.any():
            log.warning(f"Left out {seen.sum()} samples that the model was trained or selected on.")
        chosen = chosen.take(np.flatnonzero(~seen))
    if not chosen:
        raise InputError(f"no {split or 'held-out'} samples to score: --split all scores every one")
    return chosen


class Comparison:
    """A model's outputs for a data set, the references, and the statistics that compare them."""

    def __init__(self, model: Model | str, data: Any, metrics: Sequence[str] = ()) -> None:
        self.model = model = model if isinstance(model, Model) else load(model)
        data = read(data)
        references = [model.targets.of(sample) for sample in data]
        prediction = model.predict(data)
        good = np.array(prediction.status) != "error"
        self.failed = [
            f"{prediction.samples[i].id}: {prediction.messages[i]}" for i in np.flatnonzero(~good)
        ]
        if not good.any():
            raise InputError(
                f"no sample could be scored: {some(self.failed, 3, '; ') or 'there are none'}"
            )
        if self.failed:
            log.warning(
                f"{len(self.failed)} samples have no prediction: {some(self.failed, 3, '; ')}"
            )
        self.data = data.take(np.flatnonzero(good))
        self.metrics = list(dict.fromkeys([*METRICS, *model.recipe.training.metrics, *metrics]))
        self.reference = {
            k: np.array([r[k] for r in references], float)[good] for k in references[0]
        }
        self.predicted = {k: v[good].astype(float) for k, v in prediction.scalars.items()}
        spectra = {
            "spectrum": prediction.spectrum.values if prediction.spectrum else None,
            "spectrum_std": prediction.spectrum_std,
            "tensor": prediction.tensor,
        }
        self.predicted |= {k: v[good].astype(float) for k, v in spectra.items() if v is not None}

    def scores(self) -> dict[str, Any]:
        rows = np.arange(len(self.data))
        own, baseline = (
            {name: _finite(statistic(rows)) for name, statistic in self.statistics(side).items()}
            for side in (False, True)
        )
        seen = int(self.model.used(self.data, "train", "inherited").sum())
        counts = {"molecules": len(rows), "failed": len(self.failed), "seen_in_training": seen}
        return counts | own | {"baseline": baseline}

    def per_molecule(self, metric: str = "pearson") -> np.ndarray:
        return _measure(metric, self.predicted["spectrum"], self.reference["spectrum"])

    def scales(self, spectra: np.ndarray) -> np.ndarray:
        """α: the sum of each spectrum over the points that its reference has."""
        return np.where(np.isnan(self.reference["spectrum"]), 0, spectra).sum(1)

    def statistics(self, baseline: bool = False) -> dict[str, Statistic]:
        """Each score as a function of row indices, so that it can be bootstrapped."""
        predicted = self._baseline() if baseline else self.predicted
        found = self._spectrum_statistics(predicted) if self.model.targets.grid else {}
        for name, reference in zip(
            self.model.targets.scalars, self.reference["scalars"].T, strict=True
        ):
            if not np.isnan(reference).all():
                error = np.abs(predicted[name] - reference)
                found[f"{name}_mae"] = partial(_mean, error)
                found[f"{name}_r2"] = partial(_r2, predicted[name], reference)
                if not baseline:
                    found[f"{name}_coverage"] = partial(
                        _mean, _covered(error, predicted[f"{name}_std"])
                    )
        return found

    def _spectrum_statistics(self, predicted: dict[str, np.ndarray]) -> dict[str, Statistic]:
        spectra, reference, grid = (
            predicted["spectrum"],
            self.reference["spectrum"],
            self.model.targets.grid,
        )
        assert grid
        values = {name: _measure(name, spectra, reference) for name in self.metrics}
        near_uv = grid.points_in("nm") >= 200
        if 1 < near_uv.sum() < len(grid):
            values["pearson_above_200nm"] = _measure(
                "pearson", spectra[:, near_uv], reference[:, near_uv]
            )
        if "tensor" in predicted and not np.isnan(self.reference["tensor"]).all():
            values["pearson_xx"] = _measure(
                "pearson", predicted["tensor"][:, 0], self.reference["tensor"][:, 0]
            )
        values["rmse"] = np.sqrt(np.nanmean((spectra - reference) ** 2, 1))
        found: dict[str, Statistic] = {name: partial(_mean, v) for name, v in values.items()}
        found["alpha_r2"] = partial(_r2, self.scales(spectra), self.scales(reference))
        if "spectrum_std" in predicted:
            covered = _covered(np.abs(spectra - reference), predicted["spectrum_std"])
            found["coverage"] = partial(_mean, np.nanmean(covered, 1))
            found["unsure_error_ratio"] = partial(
                _ratio, 1 - values["pearson"], relative_uncertainty(predicted)
            )
        return found

    def _baseline(self) -> dict[str, np.ndarray]:
        network, count = self.model.network, len(self.data)
        means = dict(zip(self.model.targets.scalars, network.mean[1:].tolist(), strict=True))
        predicted = {name: np.full(count, mean) for name, mean in means.items()}
        if self.model.targets.grid:
            predicted["spectrum"] = np.tile(network.mean_spectrum.cpu().numpy(), (count, 1))
        if self.model.targets.tensor:
            predicted["tensor"] = predicted["spectrum"][:, None]
        return predicted


def _measure(metric: str, predicted: np.ndarray, reference: np.ndarray) -> np.ndarray:
    values = distances.compare(
        metric, torch.from_numpy(predicted).nan_to_num(), torch.from_numpy(reference)
    )
    return np.where(np.isnan(reference).all(1), np.nan, values.numpy())


def _covered(error: np.ndarray, std: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(error), np.nan, error <= Z90 * std)


def _mean(values: np.ndarray, rows: np.ndarray) -> float:
    known = values[rows][~np.isnan(values[rows])]
    return float(known.mean()) if len(known) else np.nan


def _r2(predicted: np.ndarray, reference: np.ndarray, rows: np.ndarray) -> float:
    mean = _mean(reference, rows)
    variance = _mean((reference - mean) ** 2, rows)
    constant = not variance > 1e-10 * mean**2  # as α is for normalised spectra
    return np.nan if constant else 1 - _mean((predicted - reference) ** 2, rows) / variance


def _ratio(error: np.ndarray, uncertainty: np.ndarray, rows: np.ndarray) -> float:
    """The error of the least confident tenth, over that of the rest."""
    unsure, rest = np.split(rows[np.argsort(-uncertainty[rows])], [len(rows) // 10])
    return _mean(error, unsure) / (_mean(error, rest) or np.nan)


def _finite(value: float) -> float | None:
    return value if np.isfinite(value) else None
