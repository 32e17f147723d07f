"""A recipe's features of a sample: stored ones, or else computed with whatever they need."""

import json
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Features, Sample
from specml.errors import InputError, require
from specml.files import PathLike
from specml.labeling.method import Method
from specml.parallel import in_threads, off_thread
from specml.progress import progress
from specml.recipes import REPRESENTATIONS, Recipe, load_recipe
from specml.representations.base import Representation

_ONE_CALCULATION = threading.Lock()  # PySCF uses every core by itself


class Featurizer:
    def __init__(self, recipe: Recipe) -> None:
        part = recipe.representation
        self.representation: Representation = REPRESENTATIONS.build(part)
        self.key = f"{part.name} {json.dumps(REPRESENTATIONS.options(part))}"
        self.stand_in_key = f"{self.key} from SMILES"

    def __call__(self, sample: Sample) -> Features:
        if stored := sample.features.get(self.key):
            return stored
        if self.representation.needs_density and sample.density is None:
            require("pyscf", "label")
            from specml.labeling.calculation import calculate

            sample = sample if sample.positions is not None else off_thread(sample.with_geometry)
            self.representation.check(sample)
            with _ONE_CALCULATION:
                sample = calculate(sample, Method(ground_state=True))
            if sample.error:
                raise InputError(sample.error)
        if sample.positions is None:
            typed = Sample(smiles=sample.smiles, charge=sample.charge)
            return off_thread(self.representation, typed)
        return self.representation(sample)

    def each(self, samples: Iterable[Sample]) -> Iterator[tuple[Sample, Features]]:
        """On every core. A sample that fails comes back with its error and no features."""

        def attempt(sample: Sample) -> tuple[Sample, Features]:
            try:
                return sample, {} if sample.error else self(sample)
            except InputError as error:
                return sample.failed(error), {}

        return in_threads(attempt, samples)

    def stand_in(self, sample: Sample) -> Features:
        """For a sample with coordinates, the features that its SMILES alone gives, if any."""
        if (stored := sample.features.get(self.stand_in_key)) is not None:
            return stored
        with suppress(InputError):
            if sample.generated:  # its own targets are exact
                return self(sample) | {"generated": np.array(True)}
            if sample.smiles and sample.positions is not None:
                return self(sample.as_typed())
        return {}


def featurize(data: Dataset, recipe: Recipe | PathLike, path: PathLike) -> Dataset:
    """Save the data with a recipe's features, so that training needs no chemistry package."""
    from specml.data import store

    plan = load_recipe(recipe)
    featurizer = Featurizer(plan)

    def with_features(row: tuple[Sample, Features]) -> Sample:
        sample, features = row[0], {featurizer.key: row[1]}
        if plan.stand_in_share:
            features[featurizer.stand_in_key] = featurizer.stand_in(sample)
        return replace(sample, features={**sample.features, **features})

    samples = progress(in_threads(with_features, featurizer.each(data)), "Featurising", len(data))
    store.save(chain(samples, data.rejected), path)
    return Dataset.open(path)
