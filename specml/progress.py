"""Long loops."""

import os
from collections.abc import Callable, Iterable, Iterator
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


def batched(
    items: Iterable[T], size: float, weight: Callable[[T], float] = lambda item: 1
) -> Iterator[list[T]]:
    """Lists of `size` items, or of as many as weigh that much."""
    batch, total = list[T](), 0.0
    for item in items:
        batch.append(item)
        if (total := total + weight(item)) >= size:
            yield batch
            batch, total = [], 0.0
    if batch:
        yield batch
