"""Any mix of SMILES, files, folders and objects, as a stream of samples."""

import os
import pkgutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from itertools import groupby
from pathlib import Path
from types import ModuleType
from typing import Any

from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import PathLike, suffix, uncompressed
from specml.io import formats
from specml.io.formats import octopus
from specml.io.options import ReadOptions
from specml.parallel import in_processes
from specml.suffixes import DATASETS


def structures(inputs: Any, options: ReadOptions) -> Iterator[Sample]:
    """Samples one at a time, in order, not yet identified. A bad one comes with its error."""
    for source in inputs if isinstance(inputs, list | tuple) else ():
        if isinstance(source, str) and _names_a_file(source):
            _reader(Path(source))  # a mistyped name fails now, not after the files before it
    return numbered(samples_of(inputs, options))


def numbered(samples: Iterable[Sample]) -> Iterator[Sample]:
    for number, sample in enumerate(samples, 1):
        yield sample if sample.id else replace(sample, id=str(number))


def samples_of(source: Any, options: ReadOptions) -> Iterator[Sample]:
    if isinstance(source, Sample):
        yield source
    elif isinstance(source, str) and not _names_a_file(source):
        yield Sample(smiles=source.strip())
    elif is_text(source):
        yield from file_samples(Path(source), options)
    elif hasattr(source, "GetAtoms"):
        yield _formats()[".sdf"].from_rdkit(source)
    elif hasattr(source, "get_atomic_numbers"):
        yield _formats()[".xyz"].from_ase(source, options)
    elif hasattr(source, "columns"):
        yield from _formats()[".csv"].from_frame(source, options)
    elif isinstance(source, Iterable):
        for item in source:
            yield from samples_of(item, options)
    else:  # RDKit gives None for what it cannot parse, and pandas NaN for a blank
        yield Sample(error=f"{source!r} is not a molecule")


def file_samples(path: Path, options: ReadOptions) -> Iterator[Sample]:
    reader, empty = _reader(path), True
    with naming(path):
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
                    [octopus.read(path, options)] if path.is_dir() else file_samples(path, options)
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
    reader = _reader(path)
    if not options.targets and (reader is _formats()[".csv"] or hasattr(reader, "ONLY_SPECTRA")):
        return []
    try:
        return list(file_samples(path, options))
    except InputError as error:
        if not options.targets:
            return []
        cause = str(error).removeprefix(str(path)).lstrip(":, ")
        return [Sample(uncompressed(path).stem, str(path)).rejected(cause)]


def is_table(path: Path) -> bool:
    tables = _formats()[".csv"]
    return _reader(path) is tables and not tables.is_export(path)


def is_dataset_file(source: PathLike) -> bool:
    return suffix(source) in DATASETS and Path(source).is_file()


def is_text(source: Any) -> bool:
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
def naming(path: Path) -> Iterator[None]:
    """Each library fails in its own way on a damaged file; users get one kind of message."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with that encoding") from None
    except MemoryError:
        raise InputError(f"{path} needs more memory than is free") from None
    except Exception as error:
        raise InputError(f"{path} cannot be read: {error}") from error
