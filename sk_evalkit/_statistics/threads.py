"""Spread blocks of work over the threads that the process is allowed."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeAlias

from threadpoolctl import ThreadpoolController

Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

# Below this many numbers, starting threads costs more than they save.
THREADED_SIZE = 2**21

_controller = cache(ThreadpoolController)


def thread_budget() -> int:
    """Return the threads that BLAS and OpenMP may use, which joblib lowers in its workers.

    Any thread but the main one is some pool's worker already, and gets no more. So only one
    thread ever changes the process-wide BLAS limit, and always restores the right one.
    """
    if threading.current_thread() is not threading.main_thread():
        return 1
    return int(min((library["num_threads"] for library in _controller().info()), default=1))


@contextmanager
def threaded_map(size: float) -> Iterator[Map]:
    """Provide a lazy, ordered `map` for work on about `size` numbers."""
    n_threads = thread_budget() if size >= THREADED_SIZE else 1
    if n_threads == 1:
        yield map
        return
    # BLAS has one limit for the process, OpenMP one for each thread.
    hold_openmp = partial(_controller().select(user_api="openmp").limit, limits=1)
    with _controller().limit(limits=1), ThreadPoolExecutor(n_threads, "", hold_openmp) as pool:
        yield partial(_map_ahead, pool, 2 * n_threads)


def _map_ahead(
    pool: ThreadPoolExecutor, ahead: int, function: Callable[[Any], Any], jobs: Iterable[Any]
) -> Iterator[Any]:
    """Run only a few jobs ahead, so that results do not pile up and can prune later jobs."""
    pending: deque[Future[Any]] = deque()
    for job in jobs:
        pending.append(pool.submit(function, job))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
