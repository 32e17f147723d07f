"""Use every core for a stream of molecules."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
FEW = 16  # items that are not worth starting workers for
_THREAD_NAME = "specml-worker"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on every core, in order, reading only a little way ahead."""
    items = iter(items)
    yield from map(function, islice(items, FEW))
    with ThreadPoolExecutor(cores(), _THREAD_NAME) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 8 * cores():
                yield running.popleft().result()
        yield from (future.result() for future in running)


def off_thread(function: Callable[..., R], *arguments: Any) -> R:
    """Call a function, in another process if this is a thread of `in_threads`.

    This is for RDKit, which holds the interpreter lock, and which takes over Ctrl-C for good when
    two threads make conformers at once.
    """
    if not threading.current_thread().name.startswith(_THREAD_NAME):
        return function(*arguments)
    from loky import get_reusable_executor

    pool = get_reusable_executor(cores(), initializer=_ignore_interrupts)
    return pool.submit(function, *arguments).result()


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
