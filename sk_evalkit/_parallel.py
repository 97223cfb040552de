"""Run tasks on joblib's current backend, with a progress bar."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed

Result = TypeVar("Result")


def run_tasks(
    function: Callable[[Any], Result],
    tasks: Sequence[Any],
    *,
    n_jobs: int | None,
    progress: bool,
    description: str,
) -> Iterator[Result]:
    """Yield ``function(task)`` for each task, in order.

    The bar appears after a second, and only on a terminal or in a notebook.
    """
    from tqdm.auto import tqdm

    results = Parallel(n_jobs, return_as="generator")(delayed(function)(task) for task in tasks)
    disable = None if progress else True
    yield from tqdm(results, description, len(tasks), leave=False, delay=1, disable=disable)
