"""Weighted sums of a term that is computed row by row."""

from __future__ import annotations

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sk_evalkit._statistics.base import Additive, blocks, dot
from sk_evalkit._typing import Array, Floats, Value
from sk_evalkit._validation.arrays import raise_not_finite

Term = Callable[..., Array]


@dataclass(frozen=True, eq=False)
class Squared:
    """The square of a term, which can be summed without a pass to square it."""

    root: Term

    def __call__(self, *columns: Array) -> Array:
        """Give the square for each row."""
        return np.square(self.root(*columns))


class RowSums(Additive):
    """Columns of rows, with the sum of each term that a formula has asked for.

    The terms asked for so far are also the totals that a resample must provide.
    """

    def __init__(self, weights: Floats | None, **columns: Array) -> None:
        self.columns = columns
        self.weights = weights
        self.n_rows = len(next(iter(columns.values())))
        self.weight: Value = self.n_rows if weights is None else weights.sum()
        self._blocks = blocks(self.n_rows, max(one.size for one in columns.values()) // self.n_rows)
        self._sums: dict[Term, Floats] = {}

    def _rows(self, rows: slice) -> list[Array]:
        """Return some rows of each column, as the terms take them."""
        return [column[rows] for column in self.columns.values()]

    def sum(self, term: Term) -> Floats:
        """Sum ``term(*columns)`` over the rows, giving one number per column of the term."""
        if term not in self._sums:
            total: Any = 0.0
            for rows in self._blocks:
                if self.weights is not None:
                    total += dot(self.weights[rows], term(*self._rows(rows)))
                elif isinstance(term, Squared):
                    root = term.root(*self._rows(rows))
                    total += dot(root, root)
                else:
                    total += np.einsum("i...->...", term(*self._rows(rows)))
            total = np.array(total, ndmin=1)
            # A bad row spoils the total, so clean data needs no pass of its own.
            if not all(map(math.isfinite, total.tolist())):
                raise_not_finite(**self.columns)
            self._sums[term] = total
        return self._sums[term]

    def has_summed(self, term: Term) -> bool:
        """Tell whether a formula has already asked for the term."""
        return term in self._sums

    def mean(self, term: Term) -> Floats:
        """Average ``term(*columns)`` over the rows."""
        mean: Floats = self.sum(term) / self.weight
        return mean

    def contributions(self) -> Any:
        """Give each row's weight, and its weighted terms."""
        with np.errstate(all="ignore"):
            terms = [term(*self._rows(slice(None))) for term in self._sums]
        table = np.column_stack([np.ones(self.n_rows), *terms])
        return table if self.weights is None else table * self.weights[:, None]

    def with_totals(self, totals: Floats) -> Self:
        """Return the statistic with other sums for the same terms."""
        other = copy(self)
        other.weight = totals[0]
        ends = np.cumsum([len(sums) for sums in self._sums.values()])
        other._sums = dict(zip(self._sums, np.split(totals[1:], ends[:-1]), strict=True))
        return other
