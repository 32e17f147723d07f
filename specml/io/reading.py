"""Any mix of SMILES, files, folders and objects, as samples."""

import logging
import os
import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any

from specml.data.dataset import Dataset
from specml.data.sample import MEASURED_FILE, Facts, Sample
from specml.errors import InputError, some
from specml.files import PathLike, suffix, uncompressed
from specml.io import formats, octopus
from specml.io.columns import ReadOptions
from specml.parallel import in_processes
from specml.progress import progress

log = logging.getLogger(__name__)
OUTPUTS = (".out", ".log")


def read(
    *inputs: Any,
    targets: PathLike | Iterable[PathLike] = (),
    baseline: PathLike | None = None,
    unit: str | None = None,
    quantity: str | None = None,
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
    tables = [Path(t) for t in ([targets] if _is_text(targets) else targets or ())]  # type: ignore[arg-type, union-attr]
    if len(inputs) == 1 and not (tables or level or baseline):
        if isinstance(inputs[0], Dataset):
            return inputs[0]
        if _is_text(inputs[0]) and _is_dataset_file(inputs[0]):
            return Dataset.open(inputs[0])
    options = ReadOptions(unit, quantity, True, cell, species)
    samples = list(progress(_samples(inputs, options), "Reading"))
    curves = [sample for sample in samples if is_curve(sample)]
    samples = _identified([sample for sample in samples if not is_curve(sample)])
    for path in [*tables, *([Path(baseline)] if baseline else [])]:
        from specml.io import joining

        if path.is_dir() or not _is_table(path):
            found = list(_file_samples(path, options))
            curves += [sample for sample in found if is_curve(sample)]
            others = [sample for sample in found if not is_curve(sample)]
            if len(others) < len(found):
                samples += [sample for sample in others if sample.error]
            else:
                samples = joining.join(samples, others, path)
            continue
        with _naming(path):
            rows = joining.read_targets(path, options)
        samples = joining.join(
            samples, joining.as_baselines(rows) if path not in tables else rows, path
        )
    if curves:
        from specml.io.measured import join_curves

        samples = join_curves(samples, curves)
    data = Dataset([_completed(sample, level) for sample in _numbered(samples)])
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


def structures(inputs: Any, options: ReadOptions) -> Iterator[Sample]:
    """Samples one at a time, in order, not yet identified. A bad one comes with its error."""
    for source in inputs if isinstance(inputs, list | tuple) else ():
        if isinstance(source, str) and _names_a_file(source):
            _reader(Path(source))  # a mistyped name fails now, not after the files before it
    return _numbered(_samples(inputs, options))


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


def _numbered(samples: Iterable[Sample]) -> Iterator[Sample]:
    for number, sample in enumerate(samples, 1):
        yield sample if sample.id else replace(sample, id=str(number))


def _samples(source: Any, options: ReadOptions) -> Iterator[Sample]:
    if isinstance(source, Sample):
        yield source
    elif isinstance(source, str) and not _names_a_file(source):
        yield Sample(smiles=source.strip())
    elif _is_text(source):
        yield from _file_samples(Path(source), options)
    elif hasattr(source, "GetAtoms"):
        yield _formats()[".sdf"].from_rdkit(source)
    elif hasattr(source, "get_atomic_numbers"):
        yield _formats()[".xyz"].from_ase(source, options)
    elif hasattr(source, "columns"):
        yield from _formats()[".csv"].from_frame(source, options)
    elif isinstance(source, Iterable):
        for item in source:
            yield from _samples(item, options)
    else:  # RDKit gives None for what it cannot parse, and pandas NaN for a blank
        yield Sample(error=f"{source!r} is not a molecule")


def _file_samples(path: Path, options: ReadOptions) -> Iterator[Sample]:
    reader, empty = _reader(path), True
    with _naming(path):
        for sample in reader.read(path, options) if reader else _folder_samples(path, options):
            empty = False
            yield sample
    if empty:
        raise InputError(f"{path} holds no molecules")


def _folder_samples(folder: Path, options: ReadOptions) -> Iterator[Sample]:
    for small, paths in groupby(_entries(folder), _is_one_record):
        if small:
            for samples in in_processes(partial(_record, options), paths):
                yield from samples
        else:
            for path in paths:
                yield from (
                    [octopus.read(path, options)] if path.is_dir() else _file_samples(path, options)
                )


def _entries(folder: Path) -> Iterator[Path]:
    """The files of known formats, and the folders that hold one molecule, by name."""
    if octopus.holds_molecule(folder):
        yield folder
        return
    paths = sorted(folder.iterdir())
    # ORCA leaves geometries and tables beside its output.
    jobs = {uncompressed(path).stem for path in paths if suffix(path) == ".out"}
    for path in paths:
        stem = uncompressed(path).stem.removesuffix("_trj").removesuffix(".property")
        beside = stem in jobs and suffix(path) in (".xyz", ".txt")
        if not (beside or path.name.startswith((".", "~$")) or path.name.endswith("rejected.csv")):
            yield from _entries(path) if path.is_dir() else [path] * (suffix(path) in _formats())


def _is_one_record(path: Path) -> bool:
    if path.is_dir():
        return False
    with suppress(OSError, InputError, EOFError):
        return getattr(_reader(path), "ONE_RECORD", False) or _formats()[".csv"].is_export(path)
    return False


def _record(options: ReadOptions, path: Path) -> list[Sample]:
    """One of many small files. If it is unreadable, the rest go on.

    Where only structures are wanted, spectra and stray logs are passed over.
    """
    try:
        return (
            list(_file_samples(path, options)) if options.targets or suffix(path) in OUTPUTS else []
        )
    except InputError as error:
        if not options.targets:
            return []
        cause = str(error).removeprefix(str(path)).lstrip(":, ")
        return [Sample(uncompressed(path).stem, str(path)).rejected(cause)]


def _is_table(path: Path) -> bool:
    tables = _formats()[".csv"]
    return _reader(path) is tables and not tables.is_export(path)


def _is_dataset_file(source: PathLike) -> bool:
    return suffix(source) in _formats()[".h5"].SUFFIXES and Path(source).is_file()


def _is_text(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _names_a_file(text: str) -> bool:
    """A mistyped file name is an error of its own, not an invalid SMILES."""
    if not text.strip() or len(text) > 250:
        return False
    return os.path.exists(text) or ("." in text and suffix(text) in _formats())  # noqa: PTH110 (never raises)


def _reader(path: Path) -> ModuleType | None:
    """The module that reads this file, or None for a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() and suffix(path) not in _formats():
        raise InputError(f"{path}: unknown format; specml reads {', '.join(sorted(_formats()))}")
    return None if path.is_dir() else _formats()[suffix(path)]


@cache
def _formats() -> dict[str, ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(formats.__path__))
    modules = (import_module(f"{formats.__name__}.{name}") for name in names)
    return {ending: module for module in modules for ending in module.SUFFIXES}


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Each library fails in its own way on a damaged file; users get one kind of message."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with that encoding") from None
    except Exception as error:
        raise InputError(f"{path} cannot be read: {error}") from error
