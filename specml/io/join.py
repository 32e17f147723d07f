"""Attach a table of targets to structures."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from specml.data.sample import Sample
from specml.errors import InputError, some

log = logging.getLogger(__name__)


def merge_kinds(samples: list[Sample]) -> list[Sample]:
    """Rows that give one molecule spectra of different kinds become one sample."""
    merged: list[Sample] = []
    places: dict[tuple[object, ...], list[int]] = {}
    if len({each.kind for sample in samples for each in sample.spectra}) < 2:
        return samples
    for s in samples:
        if s.spectra and (s.id or s.smiles) and s.positions is None and not s.error:
            key = s.id, s.smiles, s.solvent, s.charge, s.split, s.fold, s.columns.get("source")
            rows = places.setdefault(key, [])
            free = (n for n in rows if not any(merged[n].of_kind(e.kind) for e in s.spectra))
            if (n := next(free, None)) is not None:
                filled = {name: text for name, text in merged[n].columns.items() if text}
                merged[n] = replace(_with_spectra(merged[n], s), columns=s.columns | filled)
                continue
            rows.append(len(merged))
        merged.append(s)
    return merged


def _with_spectra(sample: Sample, other: Sample) -> Sample:
    """With the other's spectra too. Each keeps its level of theory."""
    if all(other.of_kind(each.kind) for each in sample.spectra) or other.level == sample.level:
        return replace(sample.with_spectra(*other.spectra), level=other.level or sample.level)
    spectra = (replace(each, source=each.source or other.level) for each in other.spectra)
    return replace(sample.with_spectra(*spectra), level=sample.level or other.level)


def as_baselines(targets: list[Sample]) -> list[Sample]:
    """Their spectra as baselines, and nothing else of them."""
    curves = [target.curve() for target in targets]
    return [
        Sample(t.id, t.place, t.error or ("" if curve else "it has no spectrum"), baseline=curve)
        for t, curve in zip(targets, curves, strict=True)
    ]


def join(structures: list[Sample], targets: list[Sample], path: Path) -> list[Sample]:
    """By id, or by order where neither side has ids. A structure with no row is unchanged."""
    if len(structures) == len(targets) == 1 and structures[0].cell is not None:
        return [_merged(structures[0], targets[0])]
    named = [any(sample.id for sample in side) for side in (structures, targets)]
    if not any(named):
        if len(structures) != len(targets):
            raise InputError(
                f"{path} has {len(targets)} rows for {len(structures)} structures: without ids "
                "they are joined by order, so the counts must agree"
            )
        return [_merged(*pair) for pair in zip(structures, targets, strict=True)]
    if not all(named):
        side = (
            f"the structures have ids, but {path} has"
            if named[0]
            else f"{path} has ids, but the structures have"
        )
        raise InputError(f"{side} none: give both an id or name, or neither to join by order")
    for side_samples in (structures, targets):
        counts = Counter(sample.id for sample in side_samples)
        if twice := [s for s in side_samples if s.id and counts[s.id] > 1]:
            places = some([s.place for s in twice if s.id == twice[0].id], separator=" and ")
            raise InputError(f"id {twice[0].id!r} is used more than once: {places}")
    by_id, own = {t.id: t for t in targets if t.id}, {sample.id for sample in structures}
    unused = [target.id or target.place for target in targets if target.id not in own]
    if len(unused) == len(targets):
        raise InputError(
            f"no ids match: the structures have {some(sorted(own), 3)}, "
            f"but {path} has {some(unused, 3)}"
        )
    if unused:
        log.warning(f"{len(unused)} ids in {path} match no structure: {some(unused)}")
    return [_merged(s, by_id[s.id]) if s.id in by_id else s for s in structures]


def _merged(structure: Sample, target: Sample) -> Sample:
    if target.error:
        return replace(structure, place=target.place, set_aside=target.set_aside).failed(
            target.error
        )
    if target.smiles and structure.facts:
        from specml.data.chemistry import identify

        facts = identify(target).facts
        if facts and not structure.facts.radical and facts.skeleton != structure.facts.skeleton:
            return structure.failed(f"{target.place} is for another molecule, {target.smiles}")
    if target.charge not in (0, structure.charge):
        return structure.failed(f"{target.place} gives it another charge, {target.charge}")
    if target.density and structure.positions is None:
        return structure.failed("a density needs the coordinates that it was computed for")
    given = ("split", "solvent", "baseline", "sites", "density")
    if target.pair_energies is not None:
        structure = _with_pairs(structure, target.pair_energies)
    return replace(
        _with_spectra(structure, target),
        **{name: value for name in given if (value := getattr(target, name))},
        fold=structure.fold if target.fold is None else target.fold,
        columns=structure.columns | target.columns,
    )


def _with_pairs(box: Sample, pairs: np.ndarray) -> Sample:
    from specml.data.water import only_water, strongest

    try:
        count = len(only_water(box).geometry[0]) // 3
    except InputError as error:
        return box.failed(error)
    if pairs[:, :2].max() >= count:
        return box.failed(f"it holds {count} waters, but a pair names {pairs[:, :2].max() + 1:g}")
    return replace(box, pair_energies=pairs, sites=box.sites or strongest(pairs, count))
