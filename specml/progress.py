"""Long loops: progress bars, and threads for work that releases the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def progress(items: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """Show a bar once the loop has run for two seconds."""
    interval = 0.2 if os.isatty(2) else 30  # a log file gets a line now and then
    return tqdm(items, doing, total, leave=False, unit=" molecules", delay=2, mininterval=interval)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on every core, in order, reading only a little way ahead."""
    with ThreadPoolExecutor(cores()) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 4 * cores():
                yield running.popleft().result()
        yield from (future.result() for future in running)
