"""Features computed once into a data set file, which every process of a run then reads."""

import atexit
import hashlib
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from specml.data import store
from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.files import PathLike
from specml.models.features import Featuriser
from specml.spectra import Sticks

VARIABLE = "SPECML_FEATURES"  # by which the processes that Lightning starts find the same folder


def stored(data: Dataset, featuriser: Featuriser, folder: PathLike | None = None) -> Dataset:
    """The first process to get here writes the file, and the others wait for it."""
    digest = hashlib.sha256(f"{featuriser.key} {featuriser.conformers}".encode())
    for sample in data:
        digest.update(
            raw_facts(sample) + repr((sample.where, sample.split, sample.columns)).encode()
        )
    path = Path(folder or _temporary_folder()) / f"{digest.hexdigest()[:24]}.h5"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            store.save((replace(s, density=None) for s in featuriser.attached(data)), path)
    return Dataset.open(path)


def raw_facts(sample: Sample) -> bytes:
    """Its structure, conditions and spectra as they were read, the same on any machine."""
    arrays = [sample.numbers, sample.positions, sample.cell, sample.pair_energies]
    arrays += [*sample.sites.values(), getattr(sample.density, "coefficients", None)]
    for each in filter(None, (*sample.spectra, sample.baseline)):
        arrays += (
            [each.positions, each.strengths]
            if isinstance(each, Sticks)
            else [each.grid.points, each.values]
        )
    text = repr((sample.smiles, sample.charge, sample.solvent, sample.level, sample.fold))
    return text.encode() + b"".join(np.asarray(a, "f4").tobytes() for a in arrays if a is not None)


def _temporary_folder() -> str:
    if VARIABLE not in os.environ:
        os.environ[VARIABLE] = tempfile.mkdtemp(prefix="specml-")
        atexit.register(shutil.rmtree, os.environ[VARIABLE], ignore_errors=True)
    return os.environ[VARIABLE]
