"""Any mix of SMILES, files, folders and objects, as samples."""

import logging
import os
import pkgutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.errors import InputError, some
from specml.files import PathLike, suffix
from specml.io import formats
from specml.io.columns import ReadOptions
from specml.progress import progress

log = logging.getLogger(__name__)


def read(
    *inputs: Any,
    targets: PathLike | Iterable[PathLike] = (),
    unit: str | None = None,
    quantity: str | None = None,
    level: str = "",
    skip_bad: bool = False,
) -> Dataset:
    """A data set from structures and, optionally, tables of targets to join to them.

    `unit` is that of bare numbers as headers, and `quantity` says what a table's values are.
    `level` names the level of theory of samples that name none.
    A bad row is an error, unless `skip_bad` moves it to the data set's `rejected` list.
    """
    tables = [Path(t) for t in ([targets] if _is_text(targets) else targets or ())]  # type: ignore[arg-type, union-attr]
    if len(inputs) == 1 and not (tables or level):
        if isinstance(inputs[0], Dataset):
            return inputs[0]
        if _is_text(inputs[0]) and _is_dataset_file(inputs[0]):
            return Dataset.open(inputs[0])
    options = ReadOptions(unit, quantity)
    samples = list(progress(_identified(inputs, options), "Reading"))
    for path in tables:
        from specml.io.joining import join, read_targets

        with _naming(path):
            rows = read_targets(path, options)
        samples = join(samples, rows, path)
    data = Dataset([replace(s, level=s.level or level) for s in _numbered(samples)])
    if data.rejected:
        causes = some([f"{s.where}: {s.error}" for s in data.rejected], 10, "\n  ")
        count = f"{len(data.rejected)} of {len(samples)} samples"
        if not (skip_bad and data):
            advice = "\nFix them, or leave them out with --skip-bad." if data else ""
            raise InputError(f"{count} cannot be used:\n  {causes}{advice}")
        log.warning(f"Left out {count}:\n  {causes}")
    return data


def stream(inputs: Any, charge: int = 0) -> Iterator[Sample]:
    """Structures one at a time, in order. A bad one comes as a sample with its error.

    `charge` is for coordinates that state none.
    """
    for source in inputs if isinstance(inputs, list | tuple) else ():
        if isinstance(source, str) and _names_a_file(source):
            _reader(Path(source))  # a mistyped name fails now, not after the files before it
    return _numbered(_identified(inputs, ReadOptions(targets=False), charge))


def _identified(inputs: Any, options: ReadOptions, charge: int = 0) -> Iterator[Sample]:
    for sample in _samples(inputs, options):
        if not (sample.facts or sample.error):
            from specml.data.chemistry import identify

            sample = identify(
                sample if sample.smiles else replace(sample, charge=sample.charge or charge)
            )
        yield sample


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
        yield _formats()[".xyz"].from_ase(source)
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
    from specml.io import octopus

    if octopus.holds_molecule(folder):
        yield octopus.read(folder, options)
        return
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and (path.is_dir() or suffix(path) in _formats()):
            yield from (
                _folder_samples(path, options) if path.is_dir() else _file_samples(path, options)
            )


def _is_dataset_file(source: PathLike) -> bool:
    return suffix(source) in _formats()[".h5"].SUFFIXES and Path(source).is_file()


def _is_text(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _names_a_file(text: str) -> bool:
    """A mistyped file name is an error of its own, not an invalid SMILES."""
    if not text.strip() or len(text) > 250:
        return False
    return os.path.exists(text) or suffix(text) in _formats()  # noqa: PTH110 (never raises)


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
