"""The data set file: HDF5, with a JSON record per sample and flat arrays that records point into.

docs/structures.md describes the layout.
"""

import io
import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from errno import EACCES, EMFILE, ENOENT
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import h5py
import numpy as np

from specml.data.density import FittedDensity, Volume
from specml.data.sample import Facts, Features, Sample
from specml.data.upgrade import upgrade_record
from specml.errors import InputError
from specml.files import MAX_BYTES, PathLike, atomic
from specml.memory import check_fits
from specml.spectra import Grid, Spectrum, Sticks

FORMAT, VERSION = "specml dataset", 3
_PLAIN = (
    "id",
    "place",
    "error",
    "smiles",
    "charge",
    "solvent",
    "level",
    "split",
    "fold",
    "columns",
)
_ARRAYS = ("numbers", "positions", "cell", "orbital_energies", "pair_energies")
_BUFFER = 2**20  # elements of one array held back before a write
_MOST_OPEN = 32  # files: macOS allows a process 256
_EMPTY = 8192  # bytes, more than a file without samples has


def save(samples: Iterable[Sample], path: PathLike) -> None:
    """Write samples as they come. Those with an error are kept, as the list of rejected ones."""
    with atomic(path) as temporary, _Disk(temporary, "w+") as disk:
        try:
            # In this layout HDF5 checksums its own structure, as fletcher32 does the arrays.
            with h5py.File(disk, "w", libver=("v110", "v110")) as file:
                file.attrs.update(format=np.bytes_(FORMAT), version=VERSION)
                writer = _Writer(file)
                for sample in takewhile(lambda _: not disk.failure, samples):
                    writer.add(sample)
                writer.flush()
        finally:
            if disk.failure:
                raise disk.failure


class _Disk(io.FileIO):
    """A file that records a failed write instead of raising: HDF5 would crash the process."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = error
            return 0


class _Writer:
    def __init__(self, file: h5py.File) -> None:
        self.file = file
        self.lengths: dict[str, int] = {}
        self.waiting: dict[str, list[np.ndarray]] = {}
        self.unwritten = 0
        self.grids: dict[str, tuple[Grid, list[Any]]] = {}  # the last one written, by kind

    def add(self, sample: Sample) -> None:
        record: dict[str, Any] = {name: getattr(sample, name) for name in _PLAIN}
        record["facts"] = sample.facts and asdict(sample.facts)
        record |= {name: self.put(name, getattr(sample, name)) for name in _ARRAYS}
        record["spectra"] = [self.put_spectrum(each) for each in sample.spectra]
        record["baseline"] = sample.baseline and self.put_spectrum(sample.baseline)
        if isinstance(density := sample.density, Volume):
            record["volume"] = {
                "origin": density.origin.tolist(),
                "step": density.step.tolist(),
                "values": self.put("volume", density.load()),
            }
        elif density:
            record["fitted_density"] = self.put("fitted_density", density.coefficients)
        record["sites"] = {name: self.put("sites", values) for name, values in sample.sites.items()}
        record["features"] = {
            key: {name: self.put(f"feature_{name}", array) for name, array in features.items()}
            for key, features in sample.features.items()
        }
        self.append("records", np.frombuffer(f"{json.dumps(record)}\n".encode(), np.uint8))
        if self.unwritten > _BUFFER:
            self.flush()

    def put_spectrum(self, spectrum: Sticks | Spectrum) -> dict[str, Any]:
        record = {"kind": spectrum.kind, "source": spectrum.source}
        if isinstance(spectrum, Sticks):
            # Strengths follow from dipoles, so only one of the two is kept.
            name = "strengths" if spectrum.dipoles is None else "dipoles"
            return record | {
                "complete_to": spectrum.complete_to,
                "positions": self.put("stick_positions", spectrum.positions),
                name: self.put(f"stick_{name}", getattr(spectrum, name)),
            }
        known = self.grids.get(spectrum.kind)
        if not known or known[0] != spectrum.grid:
            self.grids[spectrum.kind] = spectrum.grid, self.put("grid", spectrum.grid.points)
        return record | {
            "grid": self.grids[spectrum.kind][1],
            "unit": spectrum.grid.unit,
            "quantity": spectrum.quantity,
            "values": self.put("spectrum", spectrum.values),
        }

    def put(self, name: str, array: np.ndarray | None) -> Any:
        """Queue an array, and return the pointer [dataset, offset, shape] to it."""
        if array is None:
            return None
        name = f"arrays/{name}.{array.dtype}"
        return [name, self.append(name, array.ravel()), array.shape]

    def append(self, name: str, flat: np.ndarray) -> int:
        offset = self.lengths.get(name, 0)
        self.lengths[name] = offset + len(flat)
        self.waiting.setdefault(name, []).append(flat)
        self.unwritten += len(flat)
        return offset

    def flush(self) -> None:
        for name, arrays in self.waiting.items():
            flat, end = np.concatenate(arrays), self.lengths[name]
            if name not in self.file:
                layout = {"maxshape": (None,), "chunks": (2**15,), "fletcher32": True}
                self.file.create_dataset(
                    name, (0,), flat.dtype, compression="gzip", shuffle=True, **layout
                )
            self.file[name].resize((end,))
            self.file[name][end - len(flat) :] = flat
        self.waiting, self.unwritten = {}, 0


class _StoredFeatures(Mapping[str, Features]):
    """Read anew at each use, so that holding a sample does not hold its voxels."""

    def __init__(self, pointers: dict[str, dict[str, Any]], read: Callable[[Any], Any]) -> None:
        self.pointers, self.read = pointers, read

    def __getitem__(self, key: str) -> Features:
        return {name: self.read(pointer) for name, pointer in self.pointers[key].items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self.pointers)

    def __len__(self) -> int:
        return len(self.pointers)


class StoredSamples(Sequence[Sample]):
    """The samples of a file. Arrays are read only when a sample is asked for."""

    _opened: ClassVar[WeakKeyDictionary["StoredSamples", None]] = WeakKeyDictionary()  # in order

    def __init__(self, path: PathLike) -> None:
        self.path, self._absolute = path, Path(path).absolute()
        self._arrays: dict[str, h5py.Dataset] = {}
        self._last_grids: dict[str, tuple[Any, Grid]] = {}  # by kind
        with self._naming_damage(), h5py.File(path, locking=False) as file:
            self._stamp = _stamp(self._absolute)
            # Earlier formats keep their name in a heap on which HDF5 hangs if it is damaged.
            version = file.attrs.get("version")
            earlier = str(version) in ("1", "2") and "records" in list(file)
            if not earlier and file.attrs.get("format") not in (FORMAT, FORMAT.encode()):
                raise InputError(f"{path} is damaged, or HDF5 but not a specml data set")
            if version > VERSION:
                raise InputError(f"{path} was written by a newer specml: upgrade to read it")
            # Not `get` or `in`, which take a damaged member for a missing one.
            records = _checked(file["records"]) if list(file) else np.zeros(0, np.uint8)
            if records.size > MAX_BYTES:  # as Python objects, they take about eight times as much
                check_fits(8 * records.size, f"the index of {path}", "split the data set")
            self.records = [json.loads(line) for line in records[()].tobytes().splitlines()]
            if not self.records and self._stamp[0] > _EMPTY:
                raise ValueError("its samples are lost")
            if version < VERSION:
                self.records = [upgrade_record(record) for record in self.records]
            self._open()

    def __len__(self) -> int:
        return len(self.records)

    def __reduce__(self) -> tuple[Any, ...]:
        return StoredSamples, (self.path,)

    def header(self, index: int) -> Sample:
        """The sample without its arrays."""
        record = self.records[index]
        facts = record["facts"] and Facts(**record["facts"])
        return Sample(**{name: record[name] for name in _PLAIN}, facts=facts)

    def __getitem__(self, index: int) -> Sample:  # type: ignore[override]
        record = self.records[index]
        found: dict[str, Any] = {name: self._get(record.get(name)) for name in _ARRAYS}
        found["spectra"] = tuple(map(self._spectrum, record["spectra"]))
        found["baseline"] = record.get("baseline") and self._spectrum(record["baseline"])
        found["sites"] = {name: self._get(at) for name, at in record.get("sites", {}).items()}
        if volume := record.get("volume"):
            load = partial(self._get, volume["values"])
            found["density"] = Volume(np.array(volume["origin"]), np.array(volume["step"]), load)
        if pointer := record.get("fitted_density"):
            found["density"] = FittedDensity(self._get(pointer))
        found["features"] = _StoredFeatures(record["features"], self._get)
        return replace(self.header(index), **found)

    def _spectrum(self, record: dict[str, Any]) -> Sticks | Spectrum:
        named = {name: record[name] for name in ("kind", "source", "complete_to") if name in record}
        if "grid" in record:
            key, kind = (record["grid"], record["unit"]), record.get("kind", "")
            known, grid = self._last_grids.get(kind, (None, None))
            if grid is None or known != key:
                grid = Grid(self._get(record["grid"]), record["unit"])
                self._last_grids[kind] = key, grid
            return Spectrum(grid, self._get(record["values"]), record["quantity"], **named)
        positions = self._get(record["positions"])
        if "dipoles" in record:
            return replace(Sticks.from_dipoles(positions, self._get(record["dipoles"])), **named)
        return Sticks(positions, self._get(record["strengths"]), **named)

    def _get(self, pointer: Any) -> Any:
        if pointer is None:
            return None
        name, offset, shape = pointer
        try:
            arrays = self._arrays or self._open()
            return arrays[name][offset : offset + math.prod(shape)].reshape(shape)
        except Exception:
            with self._naming_damage():
                raise

    def _open(self) -> dict[str, h5py.Dataset]:
        """The file stays open while its arrays are held, which only the latest few are."""
        if _stamp(self._absolute) != self._stamp:
            raise InputError(f"{self.path} has changed since it was read: read it again")
        for oldest in list(self._opened)[:-_MOST_OPEN]:
            oldest._arrays = {}
            del self._opened[oldest]
        self._opened[self] = None
        file = h5py.File(self._absolute, locking=False)
        names = [f"arrays/{name}" for name in file["arrays"]] if "arrays" in list(file) else []
        self._arrays = {name: _checked(file[name]) for name in names}
        return self._arrays

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:  # h5py has no error of its own
            if getattr(error, "errno", None) in (ENOENT, EACCES, EMFILE):
                raise InputError(f"{self.path}: {os.strerror(error.args[0])}") from None
            raise InputError(
                f"{self.path} is truncated, damaged or not a data set: {error}"
            ) from None


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _checked(data: h5py.Dataset) -> h5py.Dataset:
    """HDF5 reads a lost chunk as zeros, and before format 3 no checksum covered their list."""
    chunks: list[Any] = []
    data.id.chunk_iter(lambda chunk: chunks.append((*chunk.chunk_offset, chunk.filter_mask)))
    if chunks != [(start, 0) for start in range(0, len(data), data.chunks[0])]:
        raise ValueError(f"parts of {data.name} are lost")
    return data
