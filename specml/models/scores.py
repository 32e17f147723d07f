"""Predictions against references, beside the baseline of always answering the training mean."""

import logging
from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import torch

from specml.data.dataset import Dataset, split_name
from specml.data.sample import Features, Sample
from specml.errors import InputError, some
from specml.io.reader import read
from specml.models import stats
from specml.models.file import load
from specml.models.model import Model
from specml.models.stats import Statistic
from specml.models.stream import relative_uncertainty
from specml.nn import distances
from specml.progress import progress
from specml.spectra.spectrum import Z90, Z95

log = logging.getLogger(__name__)
METRICS = ("pearson", "kl", "js", "mae", "mse", "cosine", "wasserstein", "phi")
IN_REGIONS = ("js", "wasserstein", "hellinger", "tvd", "sid", "sis", "cosine")


def evaluate(model: Model | str, data: Any, metrics: Sequence[str] = ()) -> dict[str, Any]:
    """Scores on all of `data`, with those of the mean spectrum under `baseline`."""
    return Comparison(model, data, metrics).scores()


def held_out(model: Model, data: Dataset, split: str | None = None) -> Dataset:
    """The named split, from the data's column or else the model's own; `all` is everything.

    With no name: the test split if there is one, less any molecule that the model learned from.
    """
    data = model.featuriser.prepared(data)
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
        self.model = model = load(model)
        data = model.featuriser.prepared(given := read(data))
        if data is not given and data.rejected:
            raise InputError(f"{data.rejected[0].where}: {data.rejected[0].error}")
        prediction = model.predict(data, frequency_scale=1)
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
        # Rows are molecules, or the sites of boxes.
        owners = np.cumsum(~(prediction.labels.get("molecule", np.ones(len(good))) > 1)) - 1
        self.samples = data.take(owners[good]).headers()
        self.seen = model.used(data, "train", "inherited")[owners[good]]
        self.metrics = list(
            dict.fromkeys([*METRICS, *IN_REGIONS, *model.recipe.training.metrics, *metrics])
        )
        references = [self._reference(sample) for sample in data.take(np.unique(owners[good]))]
        join = np.concatenate if prediction.per_site else np.array
        self.reference = {k: join([r[k] for r in references]).astype(float) for k in references[0]}
        if len(self.reference["scalars"]) != len(self.samples):
            raise InputError("the targets are not for as many waters as the boxes hold")
        if not model.targets.grid and np.isnan(self.reference["scalars"]).all():
            raise InputError(f"the data has no values of {some(model.targets.scalars)} to score on")
        self.predicted = {k: v[good].astype(float) for k, v in prediction.scalars.items()}
        spectra = {
            "spectrum": prediction.spectrum.values if prediction.spectrum else None,
            "spectrum_std": prediction.spectrum_std,
            "tensor": prediction.tensor,
            "novelty": prediction.novelty,
        }
        self.predicted |= {k: v[good].astype(float) for k, v in spectra.items() if v is not None}
        self.baseline = self._baseline()

    def _reference(self, sample: Sample) -> Features:
        try:
            return self.model.targets.of(sample) | self.model.targets.given(sample)
        except InputError as error:
            raise InputError(f"{sample.where}: {error}") from None

    @classmethod
    def pooled(cls, parts: Sequence["Comparison"]) -> "Comparison":
        """The folds of a cross-validation as one."""
        whole = copy(parts[0])
        whole.samples = [sample for part in parts for sample in part.samples]
        whole.failed = [cause for part in parts for cause in part.failed]
        whole.seen = np.concatenate([part.seen for part in parts])
        for side in ("reference", "predicted", "baseline"):
            arrays = [getattr(part, side) for part in parts]
            setattr(whole, side, {k: np.concatenate([a[k] for a in arrays]) for k in arrays[0]})
        return whole

    def scores(self) -> dict[str, Any]:
        rows = np.arange(len(self.samples))
        own, baseline = (
            {
                name: stats.finite(statistic(rows))
                for name, statistic in self.statistics(side).items()
            }
            for side in (False, True)
        )
        seen = int(self.seen.sum())
        counts = {"molecules": len(rows), "failed": len(self.failed), "seen_in_training": seen}
        return counts | own | {"baseline": baseline}

    def intervals(self, baseline: bool = False) -> dict[str, tuple[float, float, float]]:
        """Each score, with its 95% bootstrap interval over rows."""
        count, statistics = len(self.samples), self.statistics(baseline).items()
        return {
            name: (statistic(np.arange(count)), *ends)
            for name, statistic in progress(statistics, "Resampling", len(statistics), "scores")
            if (ends := stats.interval(statistic, count))
        }

    def errors(self) -> dict[str, np.ndarray]:
        """One error for each row: JSD, by region if there are any, or else the scalars' own."""
        if self.model.targets.grid:
            whole = {"js": self.per_molecule("js")}
            return self._in_regions("js", self.predicted["spectrum"]) or whole
        pairs = zip(self.model.targets.scalars, self.reference["scalars"].T, strict=True)
        return {f"{name}_mae": np.abs(self.predicted[name] - values) for name, values in pairs}

    def per_molecule(self, metric: str = "pearson") -> np.ndarray:
        return _measure(metric, self.predicted["spectrum"], self.reference["spectrum"])

    def scales(self, spectra: np.ndarray) -> np.ndarray:
        """α: the sum of each spectrum over the points that its reference has."""
        return np.where(np.isnan(self.reference["spectrum"]), 0, spectra).sum(1)

    def statistics(self, baseline: bool = False) -> dict[str, Statistic]:
        """Each score as a function of row indices, so that it can be bootstrapped."""
        predicted, targets = self.baseline if baseline else self.predicted, self.model.targets
        found = self._spectrum_statistics(predicted) if targets.grid else {}
        squares = {}
        for name, reference in zip(targets.scalars, self.reference["scalars"].T, strict=True):
            if np.isnan(reference).all():
                continue
            error = np.abs(predicted[name] - reference)
            squares[name] = error**2
            found[f"{name}_mae"] = partial(stats.mean, error)
            found[f"{name}_r2"] = partial(stats.r2, predicted[name], reference)
            if not targets.grid:
                found[f"{name}_rmse"] = partial(stats.root_mean, error**2)
                if not (reference <= 0).any():
                    found[f"{name}_relative_error"] = partial(stats.mean, error / reference)
            for ending, z in (("", Z90), ("_95", Z95))[: 0 if baseline else 2 - bool(targets.grid)]:
                covered = stats.covered(error, z * predicted[f"{name}_std"])
                found[f"{name}_coverage{ending}"] = partial(stats.mean, covered)
        for role in ("donor", "acceptor"):
            if {f"{role}_1", f"{role}_2"} <= squares.keys():
                both = (squares[f"{role}_1"] + squares[f"{role}_2"]) / 2
                found[f"{role}_rmse"] = partial(stats.root_mean, both)
        return found

    def _in_regions(self, metric: str, spectra: np.ndarray) -> dict[str, np.ndarray]:
        targets, pair = self.model.targets, (np.nan_to_num(spectra), self.reference["spectrum"])
        measure = partial(distances.compare, metric)
        own, reference = map(torch.from_numpy, pair)
        values, present = distances.in_regions(measure, own, reference, targets.cuts)
        rows = torch.where(present, values, torch.nan).numpy()
        return {f"{metric}_{name}": row for name, row in zip(targets.regions, rows, strict=False)}

    def _spectrum_statistics(self, predicted: dict[str, np.ndarray]) -> dict[str, Statistic]:
        spectra, reference, grid = (
            predicted["spectrum"],
            self.reference["spectrum"],
            self.model.targets.grid,
        )
        assert grid
        values = {name: _measure(name, spectra, reference) for name in self.metrics}
        for name in IN_REGIONS if self.model.targets.cuts else ():
            values |= self._in_regions(name, spectra)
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
        found: dict[str, Statistic] = {name: partial(stats.mean, v) for name, v in values.items()}
        found["alpha_r2"] = partial(stats.r2, self.scales(spectra), self.scales(reference))
        if "spectrum_std" in predicted:
            covered = stats.covered(np.abs(spectra - reference), Z90 * predicted["spectrum_std"])
            found["coverage"] = partial(stats.mean, np.nanmean(covered, 1))
            found["unsure_error_ratio"] = partial(
                stats.unsure_ratio, 1 - values["pearson"], relative_uncertainty(predicted)
            )
        return found

    def _baseline(self) -> dict[str, np.ndarray]:
        """The training mean, or for a Δ-model the baseline that it corrects."""
        network, targets, count = self.model.network, self.model.targets, len(self.samples)
        means = np.tile(network.mean[1:].cpu().numpy(), (count, 1))
        means = targets.decoded(means, means, None)[0]
        offsets = self.reference.get("offsets", np.nan)
        columns = np.where(np.isnan(offsets), means, offsets).T
        predicted = dict(zip(targets.scalars, columns, strict=True))
        if targets.grid:
            mean = np.tile(network.mean_spectrum.cpu().numpy(), (count, 1))
            predicted["spectrum"] = self.reference.get("baseline", mean)
        if targets.tensor:
            predicted["tensor"] = predicted["spectrum"][:, None]
        return predicted


def _measure(metric: str, predicted: np.ndarray, reference: np.ndarray) -> np.ndarray:
    values = distances.compare(
        metric, torch.from_numpy(predicted).nan_to_num(), torch.from_numpy(reference)
    )
    return np.where(np.isnan(reference).all(1), np.nan, values.numpy())
