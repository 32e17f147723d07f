"""`specml.read`: structures and their targets, joined and checked, as a data set."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from specml.data.dataset import Dataset
from specml.data.sample import MEASURED_FILE, Facts, Sample
from specml.errors import InputError, some
from specml.files import PathLike
from specml.io.options import ReadOptions
from specml.io.sources import (
    file_samples,
    is_dataset_file,
    is_table,
    is_text,
    naming,
    numbered,
    samples_of,
    structures,
)
from specml.parallel import in_processes
from specml.progress import progress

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

    `baseline` is a table of cheaper spectra, for Δ-learning. `unit` is that of bare numbers as
    headers, and `quantity` says what a table's values are. `level` names the level of theory of
    samples that name none. `cell` and `species` are as for `Model.stream`.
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
    samples = list(progress(samples_of(inputs, options), "Reading"))
    curves = [sample for sample in samples if is_curve(sample)]
    samples = _identified([sample for sample in samples if not is_curve(sample)])
    for path in [*tables, *([Path(baseline)] if baseline else [])]:
        from specml.io import join

        if path.is_dir() or not is_table(path):
            found = list(file_samples(path, options))
            curves += [sample for sample in found if is_curve(sample)]
            others = [sample for sample in found if not is_curve(sample)]
            if len(others) < len(found):
                samples += [sample for sample in others if sample.error]
            else:
                samples = join.join(samples, others, path)
            continue
        with naming(path):
            rows = join.read_targets(path, options)
        samples = join.join(samples, join.as_baselines(rows) if path not in tables else rows, path)
    if curves:
        from specml.io.measured import join_curves

        samples = join_curves(samples, curves)
    data = Dataset([_completed(sample, level) for sample in numbered(samples)])
    report_rejected(data, skip_bad)
    if not allow_mixed_levels:
        _check_levels(data)
    return data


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
    levels: dict[str, list[Sample]] = {}
    for sample in data:
        if sample.level and (sample.sticks or sample.spectrum):
            levels.setdefault(sample.level.lower(), []).append(sample)
    if len(levels) > 1:
        found = [f"{s[0].level}: {len(s):,}, such as {s[0].where}" for s in levels.values()]
        raise InputError(
            "\n  ".join(["the levels of theory are mixed:", *found[:10]])
            + "\nKeep one, or give --allow-mixed-levels."
        )


def stream(inputs: Any, charge: int = 0, cell: Sequence[float] | None = None) -> Iterator[Sample]:
    """Identified structures, one at a time. `charge` is for coordinates that state none."""
    from specml.data.chemistry import identify

    for sample in structures(inputs, ReadOptions(targets=False, cell=cell)):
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
