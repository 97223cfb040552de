"""Run tasks on joblib's current backend, with a progress bar."""

from __future__ import annotations

from collections.abc import Callable, Sequence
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
) -> list[Result]:
    """Return ``function(task)`` for each task, in order.

    The bar appears after a second, and only on a terminal or in a notebook. It counts the tasks
    that have been handed out, since not every backend can report results as they come.
    """
    from tqdm.auto import tqdm

    disable = None if progress else True
    with tqdm(tasks, description, leave=False, delay=1, disable=disable) as counted:
        results: list[Result] = Parallel(n_jobs)(delayed(function)(task) for task in counted)
    return results
