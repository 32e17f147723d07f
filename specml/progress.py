"""Long loops."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(
    items: Iterable[T], doing: str, total: int | None = None, unit: str = "molecules"
) -> Iterable[T]:
    """Show a bar once the loop has run for two seconds."""
    seconds = 0.2 if os.isatty(2) else 30  # a log file is updated only now and then
    pace = {"delay": 2, "mininterval": seconds, "maxinterval": max(seconds, 10)}
    return tqdm(items, doing, total, leave=False, unit=f" {unit}", **pace)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
