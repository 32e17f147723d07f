"""Use every core, or a Dask cluster, for a stream of molecules."""

import logging
import os
import pickle
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import chain, islice
from multiprocessing import parent_process
from typing import Any, TypeVar

from specml.errors import InputError, require
from specml.progress import batched

T = TypeVar("T")
R = TypeVar("R")
TASK, MOST_ITEMS = 0.1, 512  # the seconds of work in one task, and the most items
START_UP = 0.6  # seconds of work below which workers take longer to start than they save


@cache
def cores() -> int:
    """Those that this process may use, within a container's quota."""
    from loky import cpu_count

    return int(cpu_count())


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


def in_threads(
    function: Callable[[T], R], items: Iterable[T], workers: int | None = None
) -> Iterator[R]:
    """`map` on every core, for work that releases the interpreter lock."""
    workers = workers or cores()
    with ThreadPoolExecutor(workers) as pool:
        yield from in_order(lambda item: pool.submit(function, item), items, 2 * workers)


def in_processes(
    function: Callable[[T], R],
    items: Iterable[T],
    workers: int | None = None,
    seconds: Callable[[T], float] = lambda item: 1e-3,
) -> Iterator[R]:
    """`map` in `workers` processes. `seconds` is a rough cost of an item, which sizes the tasks.

    By default there is a worker on every core, or none if there is little to do.
    """
    tasks = batched(items, TASK, lambda item: max(seconds(item), TASK / MOST_ITEMS))
    first = list(islice(tasks, round(START_UP / TASK) + 1))
    little = not workers and sum(map(seconds, chain.from_iterable(first))) < START_UP
    workers = 1 if little else workers or cores()
    if workers == 1 or parent_process():
        yield from map(function, chain.from_iterable(chain(first, tasks)))
        return
    from loky import get_reusable_executor

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    pool = get_reusable_executor(
        workers, initializer=_follow, initargs=(os.getpid(),), env=one_thread
    )
    results = in_order(partial(pool.submit, _each, function), chain(first, tasks), 3 * workers)
    yield from chain.from_iterable(results)


def _each(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]


def _follow(parent: int) -> None:
    """A worker leaves interrupts to its parent, and ends when the parent does, however it ends."""
    import time

    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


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
