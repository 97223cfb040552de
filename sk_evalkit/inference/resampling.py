"""Draw bootstrap resamples as counts, in batches of bounded size."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from sk_evalkit._parallel import run_tasks
from sk_evalkit._statistics.base import blocks, one_hot
from sk_evalkit._typing import Floats, Ints
from sk_evalkit._validation.labels import as_labels
from sk_evalkit._validation.options import share, whole_number

_BATCH_NUMBERS = 2**17
_RESAMPLES_PER_TASK = 100


@dataclass(frozen=True)
class Units:
    """What a resample draws, rows or groups, with interchangeable ones merged into kinds."""

    of_row: Ints
    """The kind that each row belongs to."""
    copies: Ints
    """How many units there are of each kind."""

    @classmethod
    def distinct(cls, of_row: Ints) -> Units:
        """Take each number in `of_row`, from 0 up, as one unit."""
        return cls(of_row, np.ones(of_row.max() + 1, dtype=np.intp))

    @classmethod
    def merged(cls, codes: Ints) -> Units:
        """Take each row as one unit, and rows with the same code as one kind."""
        kinds = as_labels(codes, "codes").codes.astype(np.intp)
        return cls(kinds, np.bincount(kinds))

    @cached_property
    def count(self) -> int:
        """The number of units."""
        return int(self.copies.sum())

    def table(self, by_row: Any) -> Any:
        """Turn a matrix with one line per row into one with a line for one unit of each kind."""
        return one_hot(self.of_row, len(self.copies), 1 / self.copies[self.of_row]).T @ by_row

    @cached_property
    def _kind_of_unit(self) -> Ints:
        return np.repeat(np.arange(len(self.copies)), self.copies)

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Return how often each kind is drawn, with shape (kinds, size)."""
        n_kinds = len(self.copies)
        if 15 * n_kinds < self.count:  # a binomial costs about 15 times a uniform draw
            return rng.multinomial(self.count, self.copies / self.count, size).T.astype(np.float64)
        counts = np.empty((size, n_kinds))
        for rows in blocks(size, self.count):
            drawn = rng.integers(self.count, size=(len(counts[rows]), self.count))
            if n_kinds < self.count:
                drawn = self._kind_of_unit.take(drawn)
            drawn[1:] += n_kinds * np.arange(1, len(drawn))[:, None]
            counts[rows].reshape(-1)[:] = np.bincount(drawn.ravel(), minlength=counts[rows].size)
        return counts.T


@dataclass(frozen=True)
class Resampling:
    """The settings of a bootstrap."""

    confidence: float = 0.95
    n_resamples: int = 1000
    random_state: Any = None
    n_jobs: int | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        share("", one=False).check("confidence", self.confidence)
        whole_number(1, "").check("n_resamples", self.n_resamples)

    @property
    def tail(self) -> float:
        """The chance left on each side of the interval."""
        return (1 - self.confidence) / 2

    def run(self, function: Callable[[Floats], Floats], units: Units, width: int = 1) -> Floats:
        """Apply a function to batches of counts, and join its results along their last axis.

        Each task has its own seed and a size that `n_jobs` does not change, so neither does the
        result. `width` is how many numbers the function holds at once for one resample.
        """
        if self.n_resamples * self.tail < 1 - 1e-9:
            raise ValueError(
                f"n_resamples={self.n_resamples} is too few for confidence={self.confidence}: "
                f"use at least {np.ceil(1 / self.tail - 1e-9):.0f}."
            )
        starts = range(0, self.n_resamples, _RESAMPLES_PER_TASK)
        entropy = check_random_state(self.random_state).randint(2**31, size=4)
        seeds = np.random.SeedSequence(entropy.tolist()).spawn(len(starts))
        sizes = [min(_RESAMPLES_PER_TASK, self.n_resamples - start) for start in starts]
        batch = max(_BATCH_NUMBERS // max(len(units.copies), width), 1)
        results = run_tasks(
            partial(_run_task, function, units, batch),
            list(zip(seeds, sizes, strict=True)),
            n_jobs=self.n_jobs,
            progress=self.progress,
            description="Resampling",
        )
        return np.concatenate(list(results), axis=-1)


def _run_task(
    function: Callable[[Floats], Floats], units: Units, batch: int, task: tuple[Any, int]
) -> Floats:
    # Once it has freed a large block, glibc keeps the batches' memory instead of returning it to
    # the system and faulting it in again, which would double the time.
    np.empty(16 * _BATCH_NUMBERS)
    seed, size = task
    rng = np.random.default_rng(seed)
    sizes = [min(batch, size - start) for start in range(0, size, batch)]
    with np.errstate(all="ignore"):
        return np.concatenate([function(units.draw(rng, size)) for size in sizes], axis=-1)
