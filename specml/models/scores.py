"""Predictions against references, beside the baseline of always answering the training mean."""

import logging
from collections.abc import Sequence
from copy import copy
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import torch

from specml.data.dataset import Dataset, split_name
from specml.data.sample import Features, Sample
from specml.errors import InputError, some
from specml.io.reader import read
from specml.models import bootstrap, statistics
from specml.models.bootstrap import Statistic
from specml.models.model import Model, load
from specml.models.references import baselines, check_labelled, references, source_of
from specml.models.statistics import IN_REGIONS, METRICS
from specml.nn.uncertainty import on_scale_of
from specml.progress import progress
from specml.recipes import DISTANCES
from specml.targets import SpectrumTarget, Target

log = logging.getLogger(__name__)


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
        owners, targets = prediction.owners[good], model.targets  # a box has a row for each site
        self.samples = data.take(owners).headers()
        self.seen = model.used(data, "train", "inherited")[owners]
        logged = [
            name for name in model.recipe.training.metrics if name.lower() in DISTANCES.entries
        ]
        self.metrics = list(dict.fromkeys([*METRICS, *IN_REGIONS, *logged, *metrics]))
        rows = [self._reference(sample) for sample in data.take(np.unique(owners))]
        join = np.concatenate if targets.scope == "site" else np.array
        self.reference = {name: _doubles(join([row[name] for row in rows])) for name in rows[0]}
        if len(self.reference["scalars"]) != len(self.samples):
            raise InputError("the targets are not for as many sites as the boxes hold")
        if not (targets.spectra or targets.arrays) and np.isnan(self.reference["scalars"]).all():
            raise InputError(f"the data has no values of {some(targets.scalar_names)} to score on")
        outputs = prediction.arrays | {"relative_uncertainty": prediction.relative_uncertainty}
        # Values that a prediction withholds are scored all the same.
        outputs |= {k: outputs.get(f"network_{k}", outputs[k]) for k in ("scalars", "scalars_std")}
        self.predicted = {name: _doubles(values[good]) for name, values in outputs.items()}
        for name in (each.name for each in targets.spectra):
            arrays = self.predicted[name], self.reference[name], self.reference[f"{name}_has_scale"]
            own, true, has_scale = map(torch.from_numpy, arrays)
            self.reference[name] = on_scale_of(own.nan_to_num(), true, has_scale).numpy()
        self.baseline = self._baseline()

    def _reference(self, sample: Sample) -> Features:
        targets, given = self.model.targets, Features()
        try:
            for head in self.model.heads:
                given |= head.references(sample, {}, targets)
            found = references(targets, sample, given)
            check_labelled(targets, sample, found)
            return found | baselines(targets, sample)
        except InputError as error:
            raise InputError(f"{sample.where}: {error}") from None

    def of(self, target: Target) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Views of a target's predictions, their deviations and its references."""
        own, true, name = self.predicted, self.reference, target.name
        if isinstance(target, SpectrumTarget):
            return own[name], own[f"{name}_std"], true[name]
        n = self.model.targets.scalar_names.index(name)
        return own["scalars"][:, n], own["scalars_std"][:, n], true["scalars"][:, n]

    def without_offsets(self) -> "Comparison":
        """Mask the values from sources that have an offset, since predictions are without one."""
        targets = self.model.targets
        sources = np.array([source_of(targets, sample) or 0 for sample in self.samples])
        for n, source in enumerate(targets.sources):
            for target in (each for each in targets.columns if each.name in source.shifted):
                self.of(target)[2][sources == n] = np.nan
        return self

    def take(self, rows: np.ndarray) -> "Comparison":
        """Only the rows that are marked."""
        part = copy(self)
        part.samples, part.seen = list(compress(self.samples, rows)), self.seen[rows]
        for side in ("reference", "predicted", "baseline"):
            setattr(part, side, {name: array[rows] for name, array in getattr(self, side).items()})
        return part

    def unseen(self) -> "Comparison":
        """The molecules that are new to the model and to any that it builds on, if any are."""
        return self.take(~self.seen) if self.seen.any() and not self.seen.all() else self

    def scores_apart(self) -> dict[str, Any]:
        """Those of the `unseen` molecules, with those of the others under `seen`."""
        unseen = self.unseen()
        return unseen.scores() | ({} if unseen is self else {"seen": self.take(self.seen).scores()})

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
            {name: bootstrap.finite(score(rows)) for name, score in self.statistics(side).items()}
            for side in (False, True)
        )
        seen = int(self.seen.sum())
        counts = {"molecules": len(rows), "failed": len(self.failed), "seen_in_training": seen}
        return counts | own | {"baseline": baseline}

    def intervals(self, baseline: bool = False) -> dict[str, tuple[float, float, float]]:
        """Each score, with its 95% bootstrap interval over rows."""
        count, scores = len(self.samples), self.statistics(baseline).items()
        return {
            name: (score(np.arange(count)), *ends)
            for name, score in progress(scores, "Resampling", len(scores), "scores")
            if (ends := bootstrap.interval(score, count))
        }

    def errors(self) -> dict[str, np.ndarray]:
        """One error for each row: the first spectrum's JSD, by region, or else the scalars' own."""
        for target in self.model.targets.spectra[:1]:
            own, _, true = self.of(target)
            return statistics.in_regions("js", target, own, true) or {"js": self.per_molecule("js")}
        values = {target.name: self.of(target) for target in self.model.targets.scalars}
        return {f"{name}_mae": np.abs(own - true) for name, (own, _, true) in values.items()}

    def per_molecule(self, metric: str = "pearson") -> np.ndarray:
        own, _, true = self.of(self.model.targets.spectra[0])
        return statistics.measure(metric, own, true)

    def statistics(self, baseline: bool = False) -> dict[str, Statistic]:
        """Each score as a function of row indices, so that it can be bootstrapped."""
        predicted, targets = self.baseline if baseline else self.predicted, self.model.targets
        found: dict[str, Statistic] = {}
        for target in targets.spectra:
            found |= statistics.spectrum_statistics(target, predicted, self.reference, self.metrics)
        found |= statistics.scalar_statistics(targets, predicted, self.reference)
        own, true = (
            {k: torch.from_numpy(v) for k, v in x.items()} for x in (predicted, self.reference)
        )
        for head in [] if baseline else self.model.heads:
            found |= {
                k: partial(bootstrap.mean, v.numpy()) for k, v in head.metrics(own, true).items()
            }
        return found

    def _baseline(self) -> Features:
        """The training mean, or for a Δ-model the baseline that it corrects."""
        known, targets, count = self.model.network.statistics, self.model.targets, len(self.samples)
        means = targets.decoded(np.tile(known.of_scalars[0].cpu().numpy(), (count, 1)))[0]
        offsets = self.reference.get("offsets", np.nan)
        predicted = {"scalars": np.where(np.isnan(offsets), means, offsets)}
        for each in targets.spectra:
            mean = np.tile(known.mean_spectra[each.name].cpu().numpy(), (count, 1))
            predicted[each.name] = self.reference["baseline"] if each.baseline else mean
            if each.tensor:
                predicted["tensor"] = predicted[each.name][:, None]
        return predicted


def _doubles(array: np.ndarray) -> np.ndarray:
    return array.astype(float) if array.dtype.kind == "f" else array
