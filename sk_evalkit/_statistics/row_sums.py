"""Weighted sums of a term that is computed row by row."""

import math
from collections.abc import Callable, Hashable
from typing import Any, ClassVar, Self, cast

import numpy as np

from sk_evalkit._statistics.base import Additive, blocks, dot
from sk_evalkit._statistics.terms import Squared, Term, by_value
from sk_evalkit._typing import Array, Batched, Floats
from sk_evalkit._validation.arrays import raise_not_finite


class RowSums(Additive):
    """Columns of rows, with the sum of each term that a formula has asked for.

    The terms asked for so far are also the totals that a resample must provide. A term is any
    function of the columns, and may capture options and facts, but no sum: that would differ
    from one resample to the next.
    """

    lasting: ClassVar[tuple[str, ...]] = ("n_rows", "_facts")

    def __init__(self, weights: Floats | None, **columns: Any) -> None:
        self.columns = columns
        self.weights = weights
        self.n_rows: int = next(iter(columns.values())).shape[0]
        self.weight = cast(Batched, self.n_rows if weights is None else weights.sum())
        width = max(one.size for one in columns.values()) // self.n_rows
        self._blocks = blocks(self.n_rows, max(width, 1))
        self._terms: dict[Hashable, Term] = {}
        self._sums: dict[Hashable, Batched] = {}
        self._facts: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        # Closures do not pickle. Their sums do, and a formula hands the terms in again.
        return {**vars(self), "_terms": {}}

    @property
    def has_rows(self) -> bool:
        """False for a resample."""
        return hasattr(self, "columns")

    def rows(self, rows: slice) -> list[Array]:
        """Return some rows of each column, as the terms take them."""
        return [column[rows] for column in self.columns.values()]

    def fact[Fact](self, find: Callable[[Self], Fact]) -> Fact:
        """Find something out from all rows, once. Resamples keep the answer."""
        key = by_value(find)
        if key not in self._facts:
            self._require_rows()
            self._facts[key] = find(self)
        fact: Fact = self._facts[key]
        return fact

    def sum(self, term: Term) -> Batched:
        """Sum ``term(*columns)`` over the rows, giving one number per column of the term."""
        return self.sums(term)[0]

    def mean(self, term: Term) -> Batched:
        """Average ``term(*columns)`` over the rows."""
        return self.sum(term) / self.weight

    def sums(self, *terms: Term) -> list[Batched]:
        """Sum several terms in one pass over the rows."""
        keys = [by_value(term) for term in terms]
        if self.has_rows:
            self._terms.update(zip(keys, terms, strict=True))
        new = {key: term for key, term in zip(keys, terms, strict=True) if key not in self._sums}
        if new:
            self._sums.update(zip(new, self._sum_over_blocks(list(new.values())), strict=True))
        return [self._sums[key] for key in keys]

    def _sum_over_blocks(self, terms: list[Term]) -> list[Batched]:
        self._require_rows()
        totals: list[Any] = [0.0] * len(terms)
        for rows in self._blocks:
            columns = self.rows(rows)
            weights = None if self.weights is None else self.weights[rows]
            for place, term in enumerate(terms):
                totals[place] += self._add_up(term, columns, weights)
        totals = [np.array(total, ndmin=1) for total in totals]
        for total in totals:
            # A bad row spoils the total, so clean data needs no pass of its own.
            if not all(map(math.isfinite, total.tolist())):
                raise_not_finite(**self.columns)
        return totals

    def _add_up(self, term: Term, columns: list[Array], weights: Floats | None) -> Any:
        if weights is not None:
            return dot(weights, term(*columns))
        if isinstance(term, Squared):
            root = term.root(*columns)
            return dot(root, root)
        return np.einsum("i...->...", term(*columns), dtype=np.float64)

    def _require_rows(self) -> None:
        if not self.has_rows:
            raise RuntimeError(
                "A resample holds only the sums and facts that the formula asked for on the rows. "
                "A term that depends on a sum needs a RowWeighted statistic."
            )

    def contributions(self) -> Any:
        """Give each row's weight, and its weighted terms."""
        sizes = [len(sums) for sums in self._sums.values()]
        # Each total's line is contiguous, since that is how the table is read.
        table = np.empty((1 + sum(sizes), self.n_rows))
        table[0] = 1
        parts = np.split(table, np.cumsum([1, *sizes[:-1]]))[1:]
        with np.errstate(all="ignore"):
            for rows in self._blocks:
                columns = self.rows(rows)
                for part, key in zip(parts, self._sums, strict=False):
                    part[:, rows] = self._terms[key](*columns).T
        if self.weights is not None:
            table *= self.weights
        return table.T

    def with_totals(self, totals: Batched) -> Self:
        """Return the statistic with other sums for the same terms."""
        other = self.without_rows()
        other.weight = totals[0]
        ends = np.cumsum([len(sums) for sums in self._sums.values()])
        other._sums = dict(zip(self._sums, np.split(totals[1:], ends[:-1]), strict=True))
        return other
