"""Gaussian cube files: a structure with its density. The voxels are read only when needed."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from specml.data.density import Volume
from specml.data.sample import Sample
from specml.errors import InputError
from specml.files import lines, uncompressed
from specml.io.formats.xyz import from_fortran
from specml.io.options import ReadOptions
from specml.spectra.units import ANGSTROM_PER_BOHR

SUFFIXES = (".cube", ".cub")
MAX_VOXELS = 400**3


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    sample = Sample(uncompressed(path).stem, str(path))
    try:
        yield _header(path, sample)
    except InputError as error:
        yield sample.failed(error)
    except (ValueError, IndexError, StopIteration):
        yield sample.failed("the header of the cube file is cut short or malformed")


def _header(path: Path, sample: Sample) -> Sample:
    rows = (from_fortran(line).split() for line in islice(lines(path), 2, None))
    first = next(rows)
    count, axes = int(first[0]), np.array([next(rows) for _ in range(3)], float)
    if count < 0:
        raise InputError("this is an orbital cube, not an electron density")
    if len(first) > 4 and int(first[4]) != 1:
        raise InputError(f"the cube has {first[4]} values per voxel, but a density has one")
    atoms = np.array([next(rows) for _ in range(count)], float)
    length = 1.0 if axes[0, 0] < 0 else ANGSTROM_PER_BOHR  # a negative count means Å
    shape, vectors = np.abs(axes[:, 0]).astype(int), axes[:, 1:] * length
    if np.prod(shape, dtype=float) > MAX_VOXELS:
        raise InputError(f"the cube has more voxels than the limit of {MAX_VOXELS:,}")
    order = np.abs(vectors).argmax(0)  # the file's axis along each of x, y and z
    step = vectors[order, range(3)]
    if not np.allclose(vectors[order], np.diag(step), atol=1e-6) or not step.all():
        raise InputError("the cube's axes must run along x, y and z")
    load = partial(_voxels, path, 6 + count, tuple(shape), tuple(order))
    return Sample(
        sample.id,
        sample.place,
        numbers=atoms[:, 0].astype(int),
        positions=atoms[:, 2:5] * length,
        density=Volume(np.array(first[1:4], float) * length, step, load),
    )


def _voxels(path: Path, skip: int, shape: tuple[int, ...], order: tuple[int, ...]) -> np.ndarray:
    try:
        text = "".join(islice(lines(path), skip, skip + 2 * int(np.prod(shape))))
        values = np.fromstring(from_fortran(text), np.float32, sep=" ")
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"the voxels of {path.name} cannot be read: {error}") from None
    if len(values) != np.prod(shape) or not np.isfinite(values).all():
        found = np.isfinite(values).sum()
        raise InputError(f"{path.name} holds {found:,} finite values for {np.prod(shape):,} voxels")
    return values.reshape(shape).transpose(order)
