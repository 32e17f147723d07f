"""Find the rows that must not be trained on, and say which they are."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import WAVELENGTH_NAME, Sample
from specml.errors import InputError, some
from specml.io.reader import report_rejected
from specml.models.features import Featuriser
from specml.models.target_choice import choose_targets
from specml.models.targets import Targets
from specml.recipes import REGRESSORS, Recipe

log = logging.getLogger(__name__)
POSSIBLE = (100, 3000)  # nm, for an absorption maximum
CONFLICT = 0.2  # of a column's standard deviation


def usable(data: Dataset, recipe: Recipe, skip_bad: bool = False) -> Dataset:
    """The data, prepared and featurised. Rows that cannot be learned from become `rejected`.

    A bad row is an error unless `skip_bad`. Duplicates that disagree are listed and left out.
    Rows that are marked for testing are never judged.
    """
    featuriser = Featuriser(recipe)
    if recipe.regressor:
        taken = recipe.split.train_size or len(data) * (1 - recipe.split.test - recipe.split.val)
        width = featuriser.representation.widths.get(featuriser.representation.vector, 0)
        REGRESSORS.build(recipe.regressor).check(int(min(taken, len(data))), width)
    prepared = featuriser.prepared(data)
    samples = [] if prepared is data else prepared.rejected
    if prepared:
        targets = choose_targets(recipe, prepared)
        samples = samples + [_checked(s, targets) for s in featuriser.cached(prepared)]
        labelled = [s for s in samples if s.error or targets.grid or _has_label(s, targets)]
        if blank := len(samples) - len(labelled):
            log.info(f"Left out {blank:,} rows with no value of {some(targets.scalars, 3)}")
        conflicts = dict(_conflicts(labelled, targets, recipe))
        samples = [s.rejected(conflicts[s]) if s in conflicts else s for s in labelled]
    result = Dataset(samples)
    report_rejected(result, skip_bad)
    result.rejected = data.rejected + result.rejected
    return result


def _has_label(sample: Sample, targets: Targets) -> bool:
    return sample.split == "test" or not np.isnan(targets.of(sample)["scalars"]).all()


def _checked(sample: Sample, targets: Targets) -> Sample:
    if sample.split == "test" or sample.cell is not None:
        return sample
    try:
        targets.given(sample)
        for name in targets.scalars:
            value = sample.scalar(name)
            in_nm = re.search(WAVELENGTH_NAME, name.lower()) and not 0 < value < 20  # eV or µm
            if in_nm and (value < POSSIBLE[0] or value > POSSIBLE[1]):
                raise InputError(f"{name} is {value:g} nm, which is impossible")
    except InputError as error:
        return sample.failed(error)
    return sample


def _conflicts(
    samples: list[Sample], targets: Targets, recipe: Recipe
) -> Iterator[tuple[Sample, str]]:
    """Rows of one molecule, in one solvent and with the same inputs, whose labels differ."""
    typed = [s for s in samples if s.positions is None and not (s.error or s.split == "test")]
    inputs = [*recipe.representation.options.get("columns", ()), *targets.baselines.values()]
    alike = defaultdict(list)
    for sample in typed:
        alike[sample.known.skeleton, sample.charge, *map(sample.scalar, inputs)].append(sample)
    groups = defaultdict(list)
    for key, members in alike.items():
        for sample in members if len(members) > 1 else ():
            groups[key, *_identity(sample)].append(sample)
    for name in targets.scalars if groups else ():
        tolerance = CONFLICT * np.nanstd([sample.scalar(name) for sample in typed])
        for members in groups.values():
            values = {s: value for s in members if not math.isnan(value := s.scalar(name))}
            if values and np.ptp(list(values.values())) > tolerance:
                listed = some(
                    [f"{v:g} in {s.place.split(', ')[-1] or s.id}" for s, v in values.items()]
                )
                cause = f"conflicting duplicates: {name} is {listed}"
                yield from ((sample, cause) for sample in values if sample.split != "val")


def _identity(sample: Sample) -> tuple[str, str]:
    from rdkit import Chem

    from specml.data.solvents import find_solvent

    try:
        solvent = sample.solvent and find_solvent(sample.solvent).name
    except InputError:
        solvent = sample.solvent.lower()
    return Chem.CanonSmiles(sample.smiles), solvent
