"""Draw bootstrap resamples as weights of units, in batches of bounded size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array
from sklearn.utils import check_random_state

from sk_evalkit._parallel import run_tasks
from sk_evalkit._statistics.sorting import SortedScores, ends_of_runs, group_bounds
from sk_evalkit._typing import Array, Floats, Ints
from sk_evalkit._validation.options import share, whole_number
from sk_evalkit.inference.design import WEIGHT_KIND, Design, WeightKind, settle_weight_kind

_BATCH_NUMBERS = 2**17

# More kinds of unit than this are dealt into pools. With 500 pools a standard error is off by
# about 3%, much as it is with 1,000 resamples.
_MOST_KINDS = 800
_N_POOLS = 500
_MOST_UNITS_TO_DEAL = 10**7

type Draw = Callable[[np.random.Generator, int], Floats]
"""Takes a generator and a number of resamples, and gives results with the resamples last."""


@dataclass(frozen=True)
class Resampling:
    """The settings of an interval or a test."""

    confidence: float = 0.95
    n_resamples: int = 1000
    random_state: Any = None
    n_jobs: int | None = None
    progress: bool = True
    weight_kind: WeightKind = None

    def __post_init__(self) -> None:
        share("", one=False).check("confidence", self.confidence)
        whole_number(1, "").check("n_resamples", self.n_resamples)
        WEIGHT_KIND.check("weight_kind", self.weight_kind)

    @property
    def tail(self) -> float:
        """The chance left on each side of the interval."""
        return (1 - self.confidence) / 2

    def for_weights(self, weights: Floats | None) -> Resampling:
        """Settle `weight_kind` on a whole table, since a part of it may look ambiguous."""
        return replace(self, weight_kind=settle_weight_kind(weights, self.weight_kind))

    def seed(self) -> np.random.SeedSequence:
        """Start the random numbers of one bootstrap."""
        if self.n_resamples * self.tail < 1 - 1e-9:
            raise ValueError(
                f"n_resamples={self.n_resamples} is too few for confidence={self.confidence}: "
                f"use at least {np.ceil(1 / self.tail - 1e-9):.0f}."
            )
        entropy = check_random_state(self.random_state).randint(2**31, size=4)
        return np.random.SeedSequence(entropy.tolist())

    def run(
        self, draw: Draw, seed: np.random.SeedSequence, width: int, per_task: int = 250
    ) -> Floats:
        """Make all resamples. `width` is how many numbers one of them holds at once.

        Each task has its own seed and a size that `n_jobs` does not change, so neither does the
        result.
        """
        starts = range(0, self.n_resamples, per_task)
        sizes = [min(per_task, self.n_resamples - start) for start in starts]
        results = run_tasks(
            partial(_run_task, draw, max(_BATCH_NUMBERS // width, 1)),
            list(zip(seed.spawn(len(sizes)), sizes, strict=True)),
            n_jobs=self.n_jobs,
            progress=self.progress,
            description="Resampling",
        )
        return np.concatenate(results, axis=-1)


def _run_task(draw: Draw, batch: int, task: tuple[Any, int]) -> Floats:
    # Once it has freed a large block, glibc keeps the batches' memory instead of returning it to
    # the system and faulting it in again, which would double the time.
    np.empty(16 * _BATCH_NUMBERS)
    seed, size = task
    rng = np.random.default_rng(seed)
    with np.errstate(all="ignore"):
        parts = [draw(rng, min(batch, size - start)) for start in range(0, size, batch)]
    return np.concatenate(parts, axis=-1)


@dataclass(frozen=True)
class Kinds:
    """Units, with interchangeable ones merged, in an order that owes nothing to that of the rows.

    That is why one seed gives one result for shuffled rows, and for counts as for repeated rows.
    """

    members: Ints
    """One row or group of each kind."""
    copies: Floats
    """How many units there are of each kind."""

    @classmethod
    def of_lines(cls, table: Any, design: Design) -> Kinds:
        """Merge the units that have the same line in a sparse table."""
        if (np.diff(table.indptr) == 1).all() and not np.ptp(table.data):
            copies = np.bincount(table.indices, design.copies).astype(np.float64)
            members = np.empty(len(copies), dtype=np.intp)
            members[table.indices] = np.arange(table.shape[0])
            return cls(members[copies > 0], copies[copies > 0])
        # Along an arbitrary direction, only equal lines fall on one point.
        points = table @ np.random.default_rng(0).uniform(1, 2, table.shape[1])
        ordered = SortedScores(points)
        is_last = ordered.is_last
        if design.copies is not None:  # dividing by the copies has rounded equal lines apart
            points = points.take(ordered.order)
            is_last = np.append(~np.isclose(points[1:], points[:-1], 1e-14, 0), True)
        return cls._of_runs(ordered.order, is_last, design)

    @classmethod
    def of_columns(cls, columns: Sequence[Array], design: Design) -> Kinds:
        """Merge the units that agree in every column."""
        order = np.lexsort(columns)
        is_last = np.any([ends_of_runs(column[order]) for column in columns], axis=0)
        return cls._of_runs(order, is_last, design)

    @classmethod
    def _of_runs(cls, order: Ints, is_last: Any, design: Design) -> Kinds:
        bounds = group_bounds(is_last)
        if design.copies is None:
            return cls(order.take(bounds[:-1]), np.diff(bounds).astype(np.float64))
        return cls(order.take(bounds[:-1]), np.add.reduceat(design.copies[order], bounds[:-1]))


def draw_counts(copies: Floats, rng: np.random.Generator, size: int) -> Ints:
    """Draw as many units as there are, and count those of each kind: shape (size, kinds)."""
    return rng.multinomial(int(copies.sum()), copies / copies.sum(), size)


@dataclass(frozen=True)
class Pools:
    """What a Bayesian bootstrap (Rubin, 1981) reweights: kinds of unit, or random pools of many.

    Pools of independent units are independent units themselves, which is the method of random
    groups (Wolter, 2007). So the cost of resampling does not grow with the rows.
    """

    lines: Any
    """What one copy of each pool adds to the totals: shape (totals, pools)."""
    copies: Floats
    sizes: Floats
    """The units in one copy of each pool."""

    @classmethod
    def of(cls, table: Any, design: Design, seed: np.random.SeedSequence) -> Pools:
        """Pool the units, given what each row adds to the totals."""
        table, rng, n_units = csr_array(table), np.random.default_rng(seed), design.n_units
        if design.groups is not None:
            is_few = n_units <= _MOST_KINDS
            pools = np.arange(n_units) if is_few else rng.integers(_N_POOLS, size=n_units)
            return cls._dealt(table, pools.take(design.groups), pools)
        if design.copies is not None:
            per_copy = table.data / design.copies.repeat(np.diff(table.indptr))
            table = csr_array((per_copy, table.indices, table.indptr), table.shape)
        kinds = Kinds.of_lines(table, design)
        n_kinds = len(kinds.copies)
        if n_kinds <= _MOST_KINDS or n_units > max(_MOST_UNITS_TO_DEAL, 10 * n_kinds):
            return cls(table[kinds.members].T, kinds.copies, np.ones(n_kinds))
        pools = rng.integers(_N_POOLS, size=n_units)
        return cls._dealt(table[kinds.members.repeat(kinds.copies.astype(np.intp))], pools, pools)

    @classmethod
    def _dealt(cls, table: Any, pool_of_line: Ints, pool_of_unit: Ints) -> Pools:
        sizes = np.bincount(pool_of_unit).astype(np.float64)
        places = table.indices, pool_of_line.repeat(np.diff(table.indptr))
        lines = coo_array((table.data, places), shape=(table.shape[1], len(sizes)))
        # BLAS multiplies a dense matrix some twenty times as fast, entry for entry.
        is_dense = 20 * lines.nnz > lines.shape[0] * lines.shape[1]
        return cls(lines.toarray() if is_dense else lines.tocsr(), np.ones(len(sizes)), sizes)

    @property
    def totals(self) -> Floats:
        """The totals of the sample itself."""
        return np.asarray(self.lines @ self.copies)

    def draw(self, rng: np.random.Generator, size: int) -> tuple[Floats, Floats]:
        """Return totals of shape (totals, size), and how many units each resample holds."""
        weights = rng.standard_exponential((len(self.copies), size))
        (several,) = (self.copies > 1).nonzero()
        weights[several] = rng.standard_gamma(self.copies[several, None], (len(several), size))
        return self.lines @ weights, self.sizes @ weights
