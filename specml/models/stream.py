"""From any inputs to batches of predictions, in constant memory. No row stops another."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from specml.data.prediction import Prediction
from specml.data.sample import Features, Sample
from specml.data.solvents import find_solvent
from specml.errors import InputError
from specml.io.options import ReadOptions
from specml.io.sources import structures
from specml.models.card import Card
from specml.models.features import NUMERICAL, Admission, Featuriser, Row
from specml.models.labels import with_labels
from specml.models.references import baselines
from specml.models.status import judge
from specml.nn.heads import Head
from specml.parallel import cores, in_threads, on_cluster
from specml.progress import batched, progress
from specml.targets import Targets

log = logging.getLogger(__name__)
MOST_THREADS = 4  # batches that run side by side
ROWS = 1000  # that are handed on at a time


@dataclass(frozen=True)
class Pipeline:
    """The parts of a model that prediction needs."""

    card: Card
    targets: Targets
    featuriser: Featuriser
    admit: Admission
    run: Callable[[Sequence[Features]], Features]
    heads: Sequence[Head]

    def with_scale(self, frequency_scale: float | None) -> "Pipeline":
        if frequency_scale is None:
            return self
        if frequency_scale != 1 and not (self.targets.spectra and 0.5 < frequency_scale < 1.5):
            raise InputError("a frequency scale lies between 0.5 and 1.5, and needs a spectrum")
        change = {"frequency_scale": frequency_scale}
        spectra = [each.model_copy(update=change) for each in self.targets.spectra]
        return replace(self, targets=self.targets.model_copy(update={"spectra": spectra}))

    def stream(
        self,
        inputs: Any,
        solvent: str | Sequence[str] | None = None,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        keys: bool = False,
        **reading: Any,
    ) -> Iterator[Prediction]:
        samples = samples_for(self.featuriser, inputs, solvent, **reading)
        is_box = self.targets.scope == "site"
        samples = iter(progress(samples, "Predicting", unit="frames" if is_box else "molecules"))
        if scheduler:
            tasks = batched(map(self.featuriser.portable, samples), 1 if is_box else 256)
            return _numbered(on_cluster(partial(_on_worker, keys), self, tasks, scheduler))
        return self.locally(samples, keys, workers)

    def locally(
        self, samples: Iterator[Sample], keys: bool, workers: int | None
    ) -> Iterator[Prediction]:
        rows = self.featuriser.each(samples, self.admit, keys, workers)
        batches = batched(
            map(self._with_baselines, rows),
            self.featuriser.representation.atoms_per_batch,
            lambda row: len(row[1]["numbers"]) if row[1] else 1,
        )
        # One batch's operations are too small to share, so batches take the spare cores.
        threads = min(MOST_THREADS, (workers or cores()) // torch.get_num_threads())
        if threads > 1 and self.card.recipe.encoder and torch.get_default_dtype() == torch.float32:
            predictions = in_threads(self.predict, batches, threads)
        else:
            predictions = map(self.predict, batches)
        return map(Prediction.concatenate, batched(_numbered(predictions), ROWS, len))

    def _with_baselines(self, row: Row) -> Row:
        sample, features = row
        try:
            return sample, features and features | baselines(self.targets, sample)
        except InputError as error:
            return sample.failed(error), {}

    def predict(self, rows: list[Row]) -> Prediction:
        """If the batch fails, its halves are tried apart, down to the row that is at fault."""
        try:
            outputs = self.run([features for _, features in rows if features])
        except NUMERICAL as error:
            if len(rows) == 1:
                cause = str(error).strip().partition("\n")[0][:200]
                return self.predict([(rows[0][0].failed(f"the model fails on it: {cause}"), {})])
            half = len(rows) // 2
            return Prediction.concatenate(
                list(_numbered(map(self.predict, (rows[:half], rows[half:]))))
            )
        is_box = self.targets.scope == "site"
        counts = np.array([len(f["numbers"]) if f and is_box else 1 for _, f in rows], int)
        owners = np.repeat(np.arange(len(rows)), counts)
        run = np.array([bool(features) for _, features in rows], bool)[owners]
        arrays, finite = {}, run.copy()
        for name, values in ({"novelty": np.zeros(run.sum())} | outputs).items():
            arrays[name] = np.full((len(owners), *values.shape[1:]), np.nan, np.float32)
            arrays[name][run] = values
            finite[run] &= np.isfinite(values).all(tuple(range(1, values.ndim)))
        failed = np.bincount(owners, ~finite, len(rows)) > 0
        for values in arrays.values():
            values[failed[owners]] = np.nan
        for target in self.targets.spectra:
            for name in (target.name, f"{target.name}_std", *(["tensor"] if target.tensor else [])):
                arrays[name][..., target.unseen] = np.nan
        samples = [
            sample.failed("the model gives no finite values for it") if bad else sample
            for (sample, _), bad in zip(rows, failed, strict=True)
        ]
        representation = self.featuriser.representation
        found = Prediction([samples[n] for n in owners], [], [], owners, self.targets, arrays)
        found = judge(self.card.domain, representation, found, [f for _, f in rows], self.heads)
        return replace(
            with_labels(found, self.heads),
            level=self.card.level,
            solvent=representation.solvent or "",
        )


def samples_for(
    featuriser: Featuriser, inputs: Any, solvent: str | Sequence[str] | None, **reading: Any
) -> Iterator[Sample]:
    """The inputs' structures. One that states no solvent comes once in each that is given."""
    samples = structures(inputs, ReadOptions(targets=False, **reading))
    solvents = list(dict.fromkeys([solvent] if isinstance(solvent, str) else solvent or ()))
    if not any(solvents):
        return samples
    if not featuriser.representation.solvent:
        log.warning(f"This model takes no solvent, so {', '.join(solvents)} has no effect.")
        return samples
    for name in solvents:
        find_solvent(name)
    return (
        sample if sample.solvent else replace(sample, solvent=name, features={})
        for sample in samples
        for name in ([sample.solvent] if sample.solvent else solvents)
    )


def _on_worker(keys: bool, pipeline: Pipeline, samples: list[Sample]) -> Prediction:
    return Prediction.concatenate(list(pipeline.locally(iter(samples), keys, 1)))


def _numbered(batches: Iterator[Prediction]) -> Iterator[Prediction]:
    """With owners counted from the start of the first batch."""
    done = 0
    for batch in batches:
        yield replace(batch, owners=batch.owners + done)
        done += batch.owners[-1] + 1
