"""Training, validation and test sets that share no molecule."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.errors import InputError

log = logging.getLogger(__name__)
Groups = list[list[int]]


class Split(NamedTuple):
    train: Dataset
    val: Dataset
    test: Dataset


def split(
    data: Dataset,
    method: str = "auto",
    val: float = 0.1,
    test: float = 0.1,
    folds: int = 5,
    fold: int = 0,
    seed: int = 0,
    train_size: int | None = None,
) -> Split:
    """Split by `given`, `random`, `scaffold`, `size` or `kfold`; `auto` is given, else random.

    Samples with one bond graph stay together, whatever their conformer or solvent.
    """
    samples, rng = data.headers(), np.random.default_rng(seed)
    if method == "auto":
        method = "given" if any(sample.split for sample in samples) else "random"
    molecules = _grouped(samples, lambda sample: sample.known.skeleton, rng)
    val_size, test_size = max(val > 0, round(val * len(data))), round(test * len(data))
    validation: Groups = []
    if method == "given":
        training, validation, testing = _given(molecules, [_part(sample) for sample in samples])
    elif method == "kfold":
        training, _, testing = _given(molecules, _fold_parts(samples, molecules, folds, fold))
    elif method == "random":
        testing, training = _first(molecules, test_size)
    elif method == "size":  # the largest are for testing, and the next largest for validation
        molecules.sort(key=lambda group: -samples[group[0]].known.heavy_atoms)
        testing, training = _first(molecules, test_size)
    elif method == "scaffold":
        scaffold = {samples[g[0]].known.skeleton: samples[g[0]].known.scaffold for g in molecules}
        families = _grouped(samples, lambda sample: scaffold[sample.known.skeleton], rng)
        families.sort(key=lambda group: len(group) > max(1, test_size / 2))  # big ones train
        testing, training = _first(families, test_size)
    else:
        raise InputError(f"unknown split method {method!r}")
    if not validation:
        validation, training = _first(training, val_size)
    if train_size:  # the groups are in a fixed random order, so smaller sets nest in larger ones
        training, _ = _first(training, train_size)
    if not training:
        raise InputError(f"a {method} split of these {len(data)} samples leaves none to train on")
    parts = (training, validation, testing)
    return Split(*(data.take(sorted(i for group in part for i in group)) for part in parts))


def fold_numbers(data: Dataset, folds: int | None) -> list[int]:
    """The folds of `kfold`: the data's own, or `folds` of them, or else one for each molecule."""
    samples = data.headers()
    given = sorted({sample.fold for sample in samples if sample.fold is not None})
    molecules = len({sample.known.skeleton for sample in samples})
    return given or list(range(min(folds or molecules, molecules)))


def _grouped(
    samples: Sequence[Sample], key: Callable[[Sample], str], rng: np.random.Generator
) -> Groups:
    groups = defaultdict(list)
    for index, sample in enumerate(samples):
        groups[key(sample)].append(index)
    return [groups[name] for name in rng.permutation(np.array(sorted(groups), object))]


def _first(groups: Groups, size: int) -> tuple[Groups, Groups]:
    """The leading groups that hold `size` samples, and the rest."""
    count = int(np.searchsorted(np.cumsum([0, *map(len, groups)]), size))
    return groups[:count], groups[count:]


def _part(sample: Sample) -> int:
    if sample.split not in Split._fields:
        raise InputError(f"{sample.where}: split is {sample.split!r}, not train, val or test")
    return Split._fields.index(sample.split)


def _fold_parts(samples: Sequence[Sample], molecules: Groups, folds: int, fold: int) -> list[int]:
    numbers = {index: n % folds for n, group in enumerate(molecules) for index in group}
    if any(sample.fold is not None for sample in samples):
        for index, sample in enumerate(samples):
            if sample.fold is None:
                raise InputError(f"{sample.where}: the fold is blank, though other rows have one")
            numbers[index] = sample.fold
    if fold not in numbers.values():
        raise InputError(f"there is no fold {fold}, only {sorted(set(numbers.values()))}")
    return [2 if numbers[index] == fold else 0 for index in range(len(samples))]


def _given(molecules: Groups, parts: list[int]) -> list[Groups]:
    """A molecule that is marked for several sets stays in the last: test, then val, then train."""
    sets: list[Groups] = [[], [], []]
    for group in molecules:
        last = max(parts[index] for index in group)
        sets[last].append([index for index in group if parts[index] == last])
    if dropped := len(parts) - sum(len(group) for groups in sets for group in groups):
        log.warning(f"Left out {dropped} samples whose molecule is also held out.")
    return sets
