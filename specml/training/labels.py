"""Find the rows that must not be trained on, and say which they are."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.files import PathLike
from specml.io.reader import report_rejected
from specml.models.features import Featuriser
from specml.models.references import baselines, check_labelled, references, source_of
from specml.models.target_choice import choose_targets
from specml.recipes import HEADS, REGRESSORS, Recipe
from specml.targets import SCALAR, Targets
from specml.training.feature_store import stored

log = logging.getLogger(__name__)
POSSIBLE = (100, 3000)  # nm, for an absorption maximum
CONFLICT = 0.2  # of a column's standard deviation


def usable(
    data: Dataset,
    recipe: Recipe,
    skip_bad: bool = False,
    folder: PathLike | None = None,
    shared: bool = False,
) -> Dataset:
    """The data, prepared and featurised. Rows that cannot be learned from become `rejected`.

    A bad row is an error unless `skip_bad`. Duplicates that disagree are listed and left out.
    Rows that are marked for testing are never judged. Features that are too large for memory, or
    `shared` among processes, are stored in `folder`.
    """
    featuriser = Featuriser(recipe)
    if recipe.regressor:
        taken = recipe.split.train_size or len(data) * (1 - recipe.split.test - recipe.split.val)
        width = featuriser.representation.widths.get(featuriser.representation.vector, 0)
        REGRESSORS.build(recipe.regressor).check(int(min(taken, len(data))), width)
    prepared = featuriser.prepared(data)
    samples = [] if prepared is data else prepared.rejected
    if prepared:
        targets, featurised = choose_targets(recipe, prepared), list(prepared)
        if not featuriser.has_features(prepared):
            if shared or featuriser.representation.needs_density:
                kept = stored(prepared, featuriser, folder)
                featurised = [*kept, *kept.rejected]
            else:
                featurised = list(featuriser.attached(prepared))
        labelled = samples + [s for each in featurised if (s := _checked(each, targets, recipe))]
        if blank := len(samples) + len(featurised) - len(labelled):
            log.info(f"Left out {blank:,} rows with no value of {some(targets.scalar_names, 3)}")
        conflicts = dict(_conflicts(labelled, targets, recipe))
        samples = [s.rejected(conflicts[s]) if s in conflicts else s for s in labelled]
    result = Dataset(samples)
    report_rejected(result, skip_bad)
    result.rejected = data.rejected + result.rejected
    return result


def _checked(sample: Sample, targets: Targets, recipe: Recipe) -> Sample | None:
    """The sample, failed if a label is bad, or None if it has none."""
    if sample.error or sample.split == "test" or targets.scope == "site":
        return sample
    try:
        baselines(targets, sample)
        given = HEADS[recipe.head.name].references(sample, {}, targets)
        found = references(targets, sample, given)
        for target, value in zip(targets.scalars, found["scalars"], strict=True):
            is_wavelength = target.unit == "nm" and target.kind != SCALAR
            if is_wavelength and (value < POSSIBLE[0] or value > POSSIBLE[1]):
                raise InputError(f"{target.name} is {value:g} nm, which is impossible")
        return sample if check_labelled(targets, sample, found) else None
    except InputError as error:
        return sample.failed(error)


def _conflicts(
    samples: list[Sample], targets: Targets, recipe: Recipe
) -> Iterator[tuple[Sample, str]]:
    """Rows of one molecule, in one solvent and with the same inputs, whose labels differ."""
    typed = [s for s in samples if s.positions is None and not (s.error or s.split == "test")]
    inputs = [*recipe.representation.options.get("columns", ()), *recipe.target.baselines.values()]
    alike = defaultdict(list)
    for sample in typed:
        alike[
            sample.known.skeleton,
            sample.charge,
            source_of(targets, sample),
            *map(sample.scalar, inputs),
        ].append(sample)
    groups = defaultdict(list)
    for key, members in alike.items():
        for sample in members if len(members) > 1 else ():
            groups[key, *_identity(sample)].append(sample)
    for name in targets.scalar_names if groups else ():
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
