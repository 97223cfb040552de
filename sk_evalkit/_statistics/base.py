"""What every statistic offers to metrics, scorers and resampling."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, ClassVar, Literal, Self

import numpy as np
from scipy.sparse import csr_array

from sk_evalkit._typing import Array, Batched, Floats, Ints

type Response = Literal["labels", "scores", "probabilities", "values", "clusters"]

# Numbers per block, so that the temporaries of a formula stay in the processor's cache.
BLOCK_SIZE = 2**15

# BLAS takes a dot product this short without starting threads.
_SHORT = 2**13


class Statistic(ABC):
    """A summary of data and predictions, computed once and shared by many metrics."""

    response: ClassVar[Response]
    """What a scorer must ask of the estimator."""

    options: ClassVar[tuple[str, ...]] = ()
    """The metric options that `read` takes. The others go to the formula."""

    @classmethod
    @abstractmethod
    def read(cls, first: Any, second: Any, sample_weight: Any = None, /) -> Statistic:
        """Validate a metric's two data arguments and its weights, and summarise them."""


class Additive(Statistic):
    """A statistic that depends on its rows only through a vector of weighted totals.

    A resample then needs new totals, not new rows. Formulas keep a trailing batch axis, so one
    call evaluates many resamples.
    """

    lasting: ClassVar[tuple[str, ...]] = ()
    """The attributes that hold for every resample. It gets no others, and so no stale rows."""

    is_exact: bool = True
    """If False, other totals are right only to first order: for a resample, not for a segment."""

    def without_rows(self) -> Self:
        """Start a resample, to which `with_totals` adds the totals."""
        other = object.__new__(type(self))
        vars(other).update({name: getattr(self, name) for name in self.lasting})
        return other

    @abstractmethod
    def contributions(self) -> Any:
        """Return the (counted rows, totals) matrix, dense or sparse, that sums to the totals."""

    @abstractmethod
    def with_totals(self, totals: Batched) -> Self:
        """Return the statistic for other totals, of shape (totals,) or (totals, batch)."""


class RowWeighted(Additive):
    """A statistic whose rows are all distinct, so that its totals are simply their weights.

    A resample reuses what was sorted for the first evaluation.
    """

    n_rows: int
    weights: Floats | None

    def contributions(self) -> Any:
        """Keep every row apart."""
        return one_hot(np.arange(self.n_rows), self.n_rows, self.weights)

    def with_totals(self, totals: Batched) -> Self:
        """Return the same rows with other weights."""
        other = copy(self)
        other.weights = totals
        return other


def one_hot(cells: Ints, n_cells: int, weights: Floats | None) -> Any:
    """Return the contributions of rows that each add their weight to one cell."""
    values = np.ones(len(cells)) if weights is None else weights
    return csr_array((values, cells, np.arange(len(cells) + 1)), shape=(len(cells), n_cells))


def blocks(n_rows: int, width: int = 1) -> list[slice]:
    """Cut rows of `width` numbers into blocks that fit the cache."""
    step = max(BLOCK_SIZE // width, 1)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def dot(first: Array, second: Array) -> Any:
    """Sum products over the first axis, in one thread, as a parallel search needs."""
    if first.ndim > 1 or second.ndim > 1:
        return np.einsum("i...,i...->...", first, second)
    if len(first) <= _SHORT:
        return first.dot(second)
    whole = len(first) - len(first) % _SHORT
    pieces = np.vecdot(first[:whole].reshape(-1, _SHORT), second[:whole].reshape(-1, _SHORT))
    return sum(pieces.tolist(), first[whole:].dot(second[whole:]))
