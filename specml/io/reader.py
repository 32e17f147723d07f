"""`specml.read`: structures and their targets, joined and checked, as a data set."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from specml.data.dataset import Dataset
from specml.data.sample import MEASURED_FILE, Facts, Sample
from specml.errors import InputError, some
from specml.files import PathLike, suffix
from specml.io import join
from specml.io.formats import table
from specml.io.formats.smiles import BY_NAME
from specml.io.options import ReadOptions
from specml.io.sources import (
    file_samples,
    is_dataset_file,
    is_text,
    naming,
    numbered,
    samples_of,
    structures,
)
from specml.parallel import in_processes
from specml.progress import progress
from specml.spectra import Sticks
from specml.spectra.kinds import IR
from specml.spectra.spectrum import IR_INTENSITY

log = logging.getLogger(__name__)


def read(
    *inputs: Any,
    targets: PathLike | Iterable[PathLike] = (),
    baseline: PathLike | None = None,
    unit: str | None = None,
    quantity: str | None = None,
    kind: str | None = None,
    smiles_column: str | None = None,
    solvent_column: str | None = None,
    sheet: str | None = None,
    level: str = "",
    cell: Sequence[float] | None = None,
    species: Sequence[str] = (),
    allow_mixed_levels: bool = False,
    skip_bad: bool = False,
) -> Dataset:
    """A data set from structures and, optionally, tables or folders of targets to join to them.

    `baseline` is a table of cheaper spectra, for Δ-learning. `unit`, `quantity` and `kind` overrule
    an instrument's file, and fill in what a table leaves open. `level` names the level of theory of
    samples that name none. `smiles_column`, `solvent_column` and `sheet` choose parts of a table.
    `cell` and `species` are as for `Model.stream`.
    A bad row is an error, unless `skip_bad` moves it to the data set's `rejected` list.
    """
    tables = [Path(t) for t in ([targets] if is_text(targets) else targets or ())]  # type: ignore[arg-type, union-attr]
    if len(inputs) == 1 and not (tables or level or baseline):
        if isinstance(inputs[0], Dataset):
            return inputs[0]
        if is_text(inputs[0]) and is_dataset_file(inputs[0]):
            return Dataset.open(inputs[0])
    options = ReadOptions(
        unit, quantity, True, cell, species, kind, smiles_column, solvent_column, sheet
    )
    samples = []
    for source in inputs:
        samples += join.merge_kinds(list(progress(samples_of(source, options), "Reading")))
    curves = [sample for sample in samples if is_curve(sample)]
    _report_notes([s for s in samples if MEASURED_FILE in s.columns or BY_NAME in str(s.notes)])
    kind = options.kind or (IR if quantity == IR_INTENSITY else None)
    samples = _identified([_chosen(sample, kind) for sample in samples if not is_curve(sample)])
    samples, more_curves = _with_targets(samples, tables, options)
    if baseline:
        rows = join.as_baselines(_targets(Path(baseline), options))
        samples = [
            s if s.baseline else s.failed(f"its id matches no row of {baseline}")
            for s in join.join(samples, rows, Path(baseline))
        ]
    if curves or more_curves:
        from specml.io.measured.join import join_curves

        samples = join_curves(samples, curves + more_curves)
    if solvent_column and not any(sample.solvent for sample in samples):
        raise InputError(f"no table has solvents in a column named {solvent_column}")
    data = Dataset([_completed(sample, level) for sample in numbered(samples)])
    report_rejected(data, skip_bad)
    if not allow_mixed_levels:
        _check_levels(data)
    return data


def _targets(path: Path, options: ReadOptions) -> list[Sample]:
    if suffix(path) not in table.SUFFIXES or not path.is_file():
        return list(file_samples(path, options))
    with naming(path):
        return list(table.read(path, options, joined=True))


def _with_targets(
    samples: list[Sample], paths: list[Path], options: ReadOptions
) -> tuple[list[Sample], list[Sample]]:
    """The samples, of which each needs a row in one of the tables, and any measured curves."""
    curves, strays, joined = [], [], []
    matched: set[int] = set()
    givers: dict[tuple[str, str], Path] = {}
    for path in paths:
        found = _targets(path, options)
        curves += [sample for sample in found if is_curve(sample)]
        rows = join.merge_kinds([sample for sample in found if not is_curve(sample)])
        if any(map(is_curve, found)) or all(row.set_aside for row in rows):
            strays += [row for row in rows if row.error]
            continue
        for key in ((row.id, each.kind) for row in rows for each in row.spectra):
            if givers.setdefault(key, path) != path:
                raise InputError(
                    f"both {givers[key]} and {path} give {key[0] or 'the molecules'} a spectrum of "
                    f"the kind {key[1]}: keep one, or add a kind column"
                )
        before, samples = samples, join.join(samples, rows, path)
        matched |= {n for n, sample in enumerate(samples) if sample is not before[n]}
        joined.append(str(path))
    _report_notes(curves)
    if joined:
        cause = f"its id matches no row of {' or '.join(joined)}"
        samples = [s if n in matched else s.failed(cause) for n, s in enumerate(samples)]
    return samples + strays, curves


def _report_notes(curves: list[Sample]) -> None:
    """One line for each thing that was done, with the files that it was done to."""
    places: dict[str, list[str]] = {}
    for curve in curves:
        for note in curve.notes:
            action, bracket, detail = note.partition(" (")
            places.setdefault(action, []).append(f"{curve.place or curve.id}{bracket}{detail}")
    for action, where in places.items():
        log.warning(f"{action}: {some(where, 5, '; ')}")


def _chosen(sample: Sample, kind: str | None) -> Sample:
    """With only this kind of a calculation's results, if it has it."""
    own = kind and sample.of_kind(kind)
    return replace(sample, spectra=(own,)) if isinstance(own, Sticks) else sample


def _completed(sample: Sample, level: str) -> Sample:
    """Targets without a structure can still be converted, though not learned from."""
    facts = sample.facts or (None if sample.error else Facts(sample.place, "", [], 0, 0, 0, False))
    return replace(sample, level=sample.level or level, facts=facts)


def report_rejected(data: Dataset, skip_bad: bool) -> None:
    """List the samples that cannot be used, as an error unless all of them may be left out."""
    if data.rejected:
        worst_first = sorted(data.rejected, key=lambda sample: sample.set_aside)
        causes = some([f"{s.where}: {s.error}" for s in worst_first], 25, "\n  ")
        count = f"{len(data.rejected):,} of {len(data) + len(data.rejected):,} samples"
        if not (data and (skip_bad or worst_first[0].set_aside)):
            advice = "\nFix them, or leave them out with --skip-bad." if data else ""
            raise InputError(f"{count} cannot be used:\n  {causes}{advice}")
        log.warning(f"Left out {count}:\n  {causes}")


def _check_levels(data: Dataset) -> None:
    """The spectra of each kind must share a level."""
    groups: dict[str, dict[str, list[Sample]]] = {}
    for sample in data:
        for each in sample.spectra:
            if level := each.source or sample.level:
                levels = groups.setdefault(each.kind, {})
                levels.setdefault(level.lower(), []).append(replace(sample, level=level))
    for levels in groups.values():
        if len(levels) > 1:
            found = [f"{s[0].level}: {len(s):,}, such as {s[0].where}" for s in levels.values()]
            raise InputError(
                "\n  ".join(["the levels of theory are mixed:", *found[:10]])
                + "\nKeep one, or give --allow-mixed-levels."
            )


def stream(
    inputs: Any, charge: int = 0, cell: Sequence[float] | None = None, **options: Any
) -> Iterator[Sample]:
    """Identified structures, one at a time. `charge` is for coordinates that state none.

    `options` are further fields of `ReadOptions`.
    """
    from specml.data.chemistry import identify

    for sample in structures(inputs, ReadOptions(targets=False, cell=cell, **options)):
        kept = sample.smiles or sample.facts
        yield identify(sample if kept else replace(sample, charge=sample.charge or charge))


def is_curve(sample: Sample) -> bool:
    """Whether it comes from an instrument's file, and so knows nothing of its molecule."""
    return MEASURED_FILE in sample.columns and not (sample.smiles or sample.facts)


def _identified(samples: list[Sample]) -> list[Sample]:
    def done(sample: Sample) -> bool:
        no_structure = sample.pair_energies is not None and sample.positions is None
        return bool(sample.error or no_structure or (sample.facts and sample.facts.skeleton))

    todo = [n for n, sample in enumerate(samples) if not done(sample)]
    if todo:
        from specml.data.chemistry import identify

        bare = (replace(samples[n], density=None, features={}) for n in todo)
        found = progress(in_processes(identify, bare), "Identifying", len(todo))
        for n, sample in zip(todo, found, strict=True):
            samples[n] = replace(sample, density=samples[n].density, features=samples[n].features)
    return samples
