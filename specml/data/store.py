"""The data set file: HDF5, with a JSON record per sample and flat arrays that records point into.

docs/data.md describes the layout.
"""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial
from itertools import takewhile
from typing import Any

import h5py
import numpy as np

from specml.data.density import FittedDensity, Volume
from specml.data.sample import Facts, Features, Sample
from specml.errors import InputError
from specml.files import MAX_BYTES, PathLike, atomic
from specml.memory import check_fits
from specml.spectra import Grid, Spectrum, Sticks
from specml.upgrade import upgrade_record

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


def save(samples: Iterable[Sample], path: PathLike) -> None:
    """Write samples as they come. Those with an error are kept, as the list of rejected ones."""
    with atomic(path) as temporary, _Disk(temporary, "w+") as disk:
        try:
            with h5py.File(disk, "w") as file:
                file.attrs.update(format=FORMAT, version=VERSION)
                writer = _Writer(file)
                for sample in takewhile(lambda _: not disk.failure, samples):
                    writer.add(sample)
                writer.flush()
        finally:
            if disk.failure:
                raise disk.failure


class _Disk(io.FileIO):
    """It keeps a failed write to itself, because HDF5 crashes the process on one."""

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

    def __init__(self, path: PathLike) -> None:
        self.path = path
        try:
            file = h5py.File(path, locking=False)
            if file.attrs.get("format") != FORMAT:
                raise InputError(f"{path} is an HDF5 file, but not a specml data set")
            if file.attrs["version"] > VERSION:
                raise InputError(f"{path} was written by a newer specml: upgrade to read it")
            records = file.get("records", np.zeros(0, np.uint8))
            if records.size > MAX_BYTES:  # as Python objects, they take about eight times as much
                check_fits(8 * records.size, f"the index of {path}", "split the data set")
            text = records[()].tobytes()
            self.records = [json.loads(line) for line in text.splitlines()]
            if file.attrs["version"] < VERSION:
                self.records = [upgrade_record(record) for record in self.records]
            self.arrays = {f"arrays/{name}": data for name, data in file.get("arrays", {}).items()}
        except OSError as error:
            raise InputError(f"{path} is truncated, damaged or not a data set: {error}") from None
        self._grid = lru_cache(8)(self._read_grid)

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
            grid = self._grid(json.dumps(record["grid"]), record["unit"])
            return Spectrum(grid, self._get(record["values"]), record["quantity"], **named)
        positions = self._get(record["positions"])
        if "dipoles" in record:
            return replace(Sticks.from_dipoles(positions, self._get(record["dipoles"])), **named)
        return Sticks(positions, self._get(record["strengths"]), **named)

    def _read_grid(self, pointer: str, unit: str) -> Grid:
        return Grid(self._get(json.loads(pointer)), unit)

    def _get(self, pointer: Any) -> Any:
        if pointer is None:
            return None
        name, offset, shape = pointer
        try:
            return self.arrays[name][offset : offset + int(np.prod(shape))].reshape(shape)
        except OSError as error:
            raise InputError(f"{self.path} is damaged: {error}") from None
