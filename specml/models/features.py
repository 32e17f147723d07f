"""From a sample as it was read to a recipe's features of it: stored ones, or else computed."""

import json
import threading
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, tee

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.errors import InputError, MissingExtra, require
from specml.files import PathLike
from specml.labelling.method import Method
from specml.parallel import in_processes, in_threads
from specml.progress import progress
from specml.recipes import REPRESENTATIONS, Recipe, load_recipe
from specml.representations.base import Representation

_ONE_CALCULATION = threading.Lock()  # PySCF uses every core by itself
Admission = Callable[[Sample], Sample]  # fails a sample about which a model can say nothing
Row = tuple[Sample, Features]
NUMERICAL = (ArithmeticError, IndexError, RuntimeError, ValueError)  # how one molecule can fail


class Featuriser:
    def __init__(self, recipe: Recipe, only: Sequence[str] = ()) -> None:
        """`only` narrows named descriptors to those that a model selected."""
        part, self.conformers = recipe.representation, recipe.conformer_share > 0
        self.representation: Representation = REPRESENTATIONS.build(part)
        self.key = f"{part.name} {json.dumps(REPRESENTATIONS.options(part))}"
        if only:
            self.key, self.representation.only = f"{self.key} {only}", tuple(only)
        self.conformer_key = f"{self.key} from SMILES"

    def __call__(self, sample: Sample) -> Features:
        stored = sample.features.get(self.key)
        if stored and stored.keys() >= self.representation.arrays.keys():  # older files lack some
            return stored
        if self.representation.needs_density and sample.density is None:
            require("pyscf", "label")
            from specml.labelling.calculation import calculate

            self.representation.check(sample)
            with _ONE_CALCULATION:
                sample = calculate(sample, Method(ground_state=True))
            if sample.error:
                raise InputError(sample.error)
        return self.representation(sample)

    def prepare(self, sample: Sample, keys: bool = True) -> Sample:
        """The identified part of the sample that the representation looks at."""
        if not (sample.error or self.key in sample.features):  # those were of the prepared sample
            sample = self.representation.prepare(sample)
        if sample.error or (sample.facts and (sample.facts.skeleton or not keys)):
            return sample
        from specml.data.chemistry import identify

        return identify(sample, keys)

    def prepared(self, data: Dataset) -> Dataset:
        """The data with every sample prepared. Those that cannot be are `rejected`."""
        needed = any(map(self.representation.changes, data.headers()))
        return Dataset([self.prepare(sample) for sample in data]) if needed else data

    def each(
        self,
        samples: Iterable[Sample],
        admit: Admission | None = None,
        keys: bool = False,
        workers: int | None = None,
    ) -> Iterator[Row]:
        """On every core. A sample that fails comes back with its error and no features."""
        if self.representation.scope == "site":  # a box is one large array already
            return map(partial(self._row, admit, keys), samples)
        share = partial(in_processes, workers=workers, seconds=self._seconds)
        if not self.representation.needs_density:
            return share(partial(self._row, admit, keys), map(self.portable, samples))
        # Volumes stay in this process. RDKit, which threads would upset, works outside it.
        own, sent, typed = tee(samples, 3)
        placed = share(partial(self._placed, admit, keys), map(self.portable, sent))
        whole = (
            old if old.density and new.notes else replace(new, density=old.density)  # not stripped
            for old, new in zip(own, placed, strict=True)
        )
        return map(
            _with_typed_smiles, in_threads(partial(self._row, admit, keys), whole, workers), typed
        )

    def _seconds(self, sample: Sample) -> float:
        return 0 if sample.error or sample.features else self.representation.seconds(sample)

    def portable(self, sample: Sample) -> Sample:
        """Without its ties to an open file."""
        if not (sample.features or sample.density) and isinstance(sample.features, dict):
            return sample
        stored = sample.features.get(self.key)
        return replace(sample, density=None, features={self.key: stored} if stored else {})

    def _placed(self, admit: Admission | None, keys: bool, sample: Sample) -> Sample:
        sample = self.prepare(sample, keys)
        sample = admit(sample) if admit else sample
        try:
            return sample if sample.error or sample.features else sample.with_geometry()
        except InputError as error:
            return sample.failed(error)

    def _row(self, admit: Admission | None, keys: bool, typed: Sample) -> Row:
        sample = self.prepare(typed, keys)
        sample = admit(sample) if admit else sample
        try:
            features = {} if sample.error else self(sample)
        except NUMERICAL as error:
            if isinstance(error, MissingExtra) and not self.representation.needs_density:
                raise  # no other row would fare better
            sample, features = sample.failed(error), {}
        return _with_typed_smiles((sample, features), typed)

    def generated_conformers(
        self, samples: Iterable[Sample], workers: int | None = None
    ) -> Iterator[Features]:
        """For each sample with coordinates, the features that its SMILES alone gives, if any."""

        def source(sample: Sample) -> Sample:
            if (stored := sample.features.get(self.conformer_key)) is not None:
                return replace(sample, features={self.key: stored}, error="" if stored else "none")
            if sample.generated:  # its own targets are exact
                return replace(
                    sample, features={self.key: self(sample) | {"generated": np.array(True)}}
                )
            applies = sample.smiles and sample.positions is not None
            return sample.as_typed() if applies else sample.failed("none")

        return (features for _, features in self.each(map(source, samples), workers=workers))

    def has_features(self, data: Dataset) -> bool:
        wanted = {self.key, self.conformer_key} if self.conformers else {self.key}
        return all(wanted <= set(sample.features) for sample in data)

    def attached(self, data: Dataset, workers: int | None = None) -> Iterator[Sample]:
        """The samples, prepared and with their features, or else with their errors."""
        rows = progress(self.each(data, workers=workers), "Featurising", len(data))
        conformers = self.generated_conformers(data, workers)
        for sample, (seen, found) in zip(data, rows, strict=True):
            features = {self.key: found}
            if self.conformers:
                features[self.conformer_key] = next(conformers)
            sample = self.prepare(sample) if self.representation.changes(sample) else sample
            yield _with(replace(sample, error=seen.error), features)


def _with_typed_smiles(row: Row, typed: Sample) -> Row:
    return (replace(row[0], smiles=typed.smiles), row[1]) if row[0].notes and typed.smiles else row


def _with(sample: Sample, features: dict[str, Features]) -> Sample:
    """Stored features stay in their file until they are asked for."""
    return replace(sample, features=ChainMap(features, sample.features))  # type: ignore[arg-type]


def featurize(data: Dataset, recipe: Recipe | PathLike, path: PathLike) -> Dataset:
    """Save the data with a recipe's features, so that training needs no chemistry package."""
    from specml.data import store

    samples = Featuriser(adapted(load_recipe(recipe), data)).attached(data)
    store.save(chain(samples, data.rejected), path)
    return Dataset.open(path)


def adapted(recipe: Recipe, data: Dataset) -> Recipe:
    """The recipe with those options of its representation that depend on the data filled in."""
    options = Featuriser(recipe).representation.options_for(data)
    return load_recipe(recipe, {"representation": options})
