"""Any mix of SMILES, files, folders and objects, as a stream of samples."""

import os
import pkgutil
import re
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
from specml.io.formats import octopus, smiles, table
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
        yield smiles.from_text(Sample(), source.strip())
    elif is_text(source):
        yield from file_samples(Path(source), options)
    elif hasattr(source, "GetAtoms"):
        yield _formats()[".sdf"].from_rdkit(source)
    elif hasattr(source, "get_atomic_numbers"):
        yield _formats()[".xyz"].from_ase(source, options)
    elif hasattr(source, "columns"):
        yield from table.from_frame(source, options)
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
    for small, paths in groupby(entries(folder), partial(_is_small, options)):
        if small:
            for samples in in_processes(partial(_small_file, options), paths, seconds=_cost):
                yield from samples
        else:
            for path in paths:
                yield from (
                    [octopus.read(path, options)] if path.is_dir() else file_samples(path, options)
                )


def entries(folder: Path) -> Iterator[Path]:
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
        if beside or path.name.startswith((".", "~$")) or path.name.endswith("rejected.csv"):
            continue
        if path.is_dir():
            yield from entries(path)
        elif _format(path):
            yield path


def _is_small(options: ReadOptions, path: Path) -> bool:
    if path.is_dir():
        return False
    if _format(path) is table:
        return not path.exists() or path.stat().st_size < 2**18 or not is_table(path, options)
    return hasattr(_format(path), "ONE_RECORD")


def _cost(path: Path) -> float:
    """Rough seconds to read a file."""
    return 0.01 + (path.stat().st_size / 5e7 if path.exists() else 0)


def _small_file(options: ReadOptions, path: Path) -> list[Sample]:
    """One of many files. If it is unreadable, the rest go on, unless it is a table of molecules.

    Where only structures are wanted, spectra and stray logs are passed over.
    """
    if not options.targets and hasattr(_format(path), "ONLY_SPECTRA"):
        return []
    try:
        return list(file_samples(path, options))
    except InputError as error:
        if is_table(path, options):
            raise
        if not options.targets:
            return []
        cause = str(error).removeprefix(str(path)).lstrip(":, ")
        return [Sample(uncompressed(path).stem, str(path)).rejected(cause)]


def is_table(path: Path, options: ReadOptions) -> bool:
    with suppress(InputError), naming(path):
        return _reader(path) is table and table.is_table(path, options)
    return suffix(path) in (".xlsx", ".parquet")


def is_dataset_file(source: PathLike) -> bool:
    return suffix(source) in DATASETS and Path(source).is_file()


def is_text(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _names_a_file(text: str) -> bool:
    """A mistyped file name is an error of its own, not an invalid SMILES."""
    if not text.strip() or len(text) > 250 or text.startswith("InChI="):
        return False
    return os.path.exists(text) or bool("." in text and _format(text))  # noqa: PTH110 (never raises)


def _reader(path: Path) -> ModuleType | None:
    """The module that reads this file, or None for a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if not path.is_dir() and not _format(path):
        raise InputError(f"{path}: unknown format; specml reads {', '.join(sorted(_formats()))}")
    return None if path.is_dir() else _format(path)


def _format(path: PathLike) -> ModuleType | None:
    """OPUS counts its files: a.0, a.1 and so on."""
    return _formats().get(re.sub(r"^\.\d{1,4}$", ".0", suffix(path)))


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
        raise InputError(f"{path} is not readable text: save it as UTF-8") from None
    except MemoryError:
        raise InputError(f"{path} needs more memory than is free") from None
    except Exception as error:
        raise InputError(f"{path} cannot be read: {error}") from error
