"""Run tasks on joblib's current backend, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any

from sklearn.utils.parallel import Parallel, delayed


def run_tasks[Result](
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
