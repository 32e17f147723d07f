"""A recipe's features of a sample: stored ones, or else computed with whatever they need."""

import json
import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.errors import InputError, require
from specml.files import PathLike
from specml.labeling.method import Method
from specml.progress import in_threads, progress
from specml.recipes import REPRESENTATIONS, Recipe, load_recipe
from specml.representations.base import Representation

_ONE_CALCULATION = threading.Lock()  # PySCF uses every core by itself


class Featurizer:
    def __init__(self, recipe: Recipe) -> None:
        part = recipe.representation
        self.representation: Representation = REPRESENTATIONS.build(part)
        self.key = f"{part.name} {json.dumps(REPRESENTATIONS.options(part))}"

    def __call__(self, sample: Sample) -> Features:
        if self.key in sample.features:
            return sample.features[self.key]
        if self.representation.needs_density and sample.density is None:
            require("pyscf", "label")
            from specml.labeling.calculation import calculate

            with _ONE_CALCULATION:
                sample = calculate(sample, Method(ground_state=True))
            if sample.error:
                raise InputError(sample.error)
        return self.representation(sample)

    def each(self, samples: Iterable[Sample]) -> Iterator[tuple[Sample, Features]]:
        """On every core. A sample that fails comes back with its error and no features."""

        def attempt(sample: Sample) -> tuple[Sample, Features]:
            try:
                return sample, {} if sample.error else self(sample)
            except InputError as error:
                return sample.failed(error), {}

        return in_threads(attempt, samples)


def featurize(data: Dataset, recipe: Recipe | PathLike, path: PathLike) -> Dataset:
    """Save the data with a recipe's features, so that training needs no chemistry package."""
    from specml.data import store

    featurizer = Featurizer(load_recipe(recipe))
    samples = (
        replace(sample, features=sample.features | {featurizer.key: features})
        for sample, features in progress(featurizer.each(data), "Featurising", len(data))
    )
    store.save(chain(samples, data.rejected), path)
    return Dataset.open(path)
