"""Use every core, or a Dask cluster, for a stream of molecules."""

import logging
import os
import pickle
import signal
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from specml.errors import InputError, require
from specml.progress import batched

T = TypeVar("T")
R = TypeVar("R")
PATIENCE = 0.4  # seconds of work that are done in place, which is about what workers take to start
CHEAP = 1.5e-4  # seconds: an item that takes less is not worth sending to another process
TASK = 0.1  # seconds of work in one task


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(submit: Callable[[T], Any], items: Iterable[T], ahead: int) -> Iterator[Any]:
    """The results of the futures that `submit` makes, reading only a little way ahead."""
    running: deque[Any] = deque()
    try:
        for item in items:
            running.append(submit(item))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def in_threads(function: Callable[[T], R], items: Iterable[T], threads: int = 0) -> Iterator[R]:
    """`map` on every core, for work that releases the interpreter lock."""
    threads = threads or cores()
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(lambda item: pool.submit(function, item), items, 2 * threads)


def in_processes(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, which moves to a process on every core once the work has proved to be worth it."""
    items, spent, done = iter(items), 0.0, 0
    for number, item in enumerate(items):
        start = time.perf_counter()
        result = function(item)
        if number:  # the first also pays for imports
            spent, done = spent + time.perf_counter() - start, done + 1
        yield result
        if spent > max(PATIENCE, CHEAP * done) and cores() > 1 and not _is_worker():
            break
    tasks = batched(items, 1 + int(TASK * done / (spent or 1)))
    if first := list(islice(tasks, 1)):
        from loky import get_reusable_executor

        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        pool = get_reusable_executor(cores(), initializer=_ignore_interrupts, env=one_thread)
        results = in_order(partial(pool.submit, _each, function), chain(first, tasks), 3 * cores())
        yield from chain.from_iterable(results)


def _each(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]


def _is_worker() -> bool:
    from multiprocessing import parent_process

    return parent_process() is not None


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def dask_client(scheduler: str | None, workers: int = 1) -> Iterator[Any]:
    """A client of the cluster at this address, or else of new local workers."""
    distributed = require("distributed", "label")
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            distributed.LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(distributed.Client(cluster, timeout=15))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
        yield client


def on_cluster(
    function: Callable[[Any, T], R], shared: Any, items: Iterable[T], scheduler: str
) -> Iterator[R]:
    """`function(shared, item)` for each item, in order. `shared` travels to each worker once."""
    with dask_client(scheduler) as client, warnings.catch_warnings():
        import cloudpickle

        warnings.filterwarnings("ignore", "Sending large graph")
        # Unlike scattered data, a task's result outlives a worker, and can wait for the first.
        held = client.submit(pickle.loads, cloudpickle.dumps(shared), pure=False)
        ahead = 4 * max(1, sum(client.nthreads().values()))
        yield from in_order(partial(client.submit, function, held, pure=False), items, ahead)
