"""specml's own data set file."""

from collections.abc import Iterator
from pathlib import Path

from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.io.columns import ReadOptions

SUFFIXES = (".h5", ".hdf5")


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    return iter(Dataset.open(path))
