"""Spread blocks of work over the threads that the process is allowed."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sk_evalkit._typing import Floats

type Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

# Below this many numbers, starting threads costs more than they save.
THREADED_SIZE = 2**21

# BLAS takes a matrix product of this many multiplications without starting threads.
_SMALL_PRODUCT = 2**18

_controller = cache(ThreadpoolController)


def thread_budget() -> int:
    """Return the threads that BLAS and OpenMP may use, which joblib lowers in its workers.

    Any thread but the main one is some pool's worker already, and gets no more.
    """
    if threading.current_thread() is not threading.main_thread():
        return 1
    return int(min((library["num_threads"] for library in _controller().info()), default=1))


@contextmanager
def threaded_map(size: float) -> Iterator[Map]:
    """Provide a lazy, ordered `map` for work on about `size` numbers.

    BLAS has one limit for the whole process. Whoever reads it while it is lowered, as `KMeans.fit`
    may in another thread, restores the wrong one. So it is left alone, and jobs use `product`.
    """
    n_threads = thread_budget() if size > THREADED_SIZE else 1
    if n_threads == 1:
        yield map
        return
    # OpenMP has a limit for each thread.
    hold_openmp = partial(_controller().select(user_api="openmp").limit, limits=1)
    pool = ThreadPoolExecutor(n_threads, initializer=hold_openmp)
    try:
        yield partial(_map_ahead, pool, 2 * n_threads)
    except BaseException:  # An error or Ctrl-C need not wait for the jobs in hand.
        pool.shutdown(wait=False, cancel_futures=True)
        raise
    pool.shutdown()


def product(left: Floats, right: Floats) -> Floats:
    """Return ``left @ right.T``, in pieces so small that BLAS stays in the calling thread."""
    height, depth = max(_SMALL_PRODUCT // right.size, 16), left.shape[1]
    if left.size * len(right) <= _SMALL_PRODUCT:
        return np.asarray(left @ right.T)
    result, whole = np.empty((len(left), len(right))), len(left) - len(left) % height
    # One call takes a stack of pieces, each `height` rows by `width` columns.
    stacked = result[:whole].reshape(-1, height, len(right))
    width = max(_SMALL_PRODUCT // (height * depth), 1)
    for start in range(0, len(right), width):
        columns = slice(start, start + width)
        piece = right[columns].T.copy()
        np.matmul(left[:whole].reshape(-1, height, depth), piece, out=stacked[:, :, columns])
        np.matmul(left[whole:], piece, out=result[whole:, columns])
    return result


def _map_ahead(
    pool: ThreadPoolExecutor, ahead: int, function: Callable[[Any], Any], jobs: Iterable[Any]
) -> Iterator[Any]:
    """Run only a few jobs ahead, so that results do not pile up and can prune later jobs."""
    pending: deque[Future[Any]] = deque()
    for job in jobs:
        # The context holds NumPy's rules for floating-point errors.
        pending.append(pool.submit(copy_context().run, function, job))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
