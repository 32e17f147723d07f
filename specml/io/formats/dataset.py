"""specml's own data set file."""

from collections.abc import Iterator
from pathlib import Path

from specml.data.dataset import Dataset
from specml.data.sample import Sample
from specml.io.options import ReadOptions
from specml.suffixes import DATASETS

SUFFIXES = DATASETS


def read(path: Path, options: ReadOptions) -> Iterator[Sample]:
    return iter(Dataset.open(path))
