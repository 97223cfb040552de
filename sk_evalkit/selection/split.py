"""A splitter for judging a clustering on the rows that it was fitted on."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from sk_evalkit._typing import Ints
from sk_evalkit.scoring.adapter import count_rows

type Split = tuple[Ints, Ints]


class WholeDataSplit(BaseCrossValidator):  # type: ignore[misc]
    """One split that trains and tests on all rows.

    Use it with cluster scorers. A supervised model scored this way is rewarded for overfitting.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> list(ek.WholeDataSplit().split([[1], [2], [3]]))
    [(array([0, 1, 2]), array([0, 1, 2]))]
    """

    # Fitted searches are pickled with their splitter, so it goes by its public path.
    __module__ = "sk_evalkit"

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield all rows as the training set and as the test set."""
        rows = np.arange(count_rows(X))
        yield rows, rows.copy()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return 1."""
        return 1


def as_rows(splits: Iterable[Any]) -> list[Split]:
    """List folds as row numbers, whether they come as those or as masks."""

    def rows(part: Any) -> Ints:
        array = np.asarray(part)
        return np.flatnonzero(array) if array.dtype == bool else array

    return [(rows(train), rows(test)) for train, test in splits]


def mean_ratio(splits: list[Split]) -> float:
    """Return the test rows per training row, which measures how much the folds overlap."""
    return sum(len(test) / len(train) for train, test in splits) / len(splits)
