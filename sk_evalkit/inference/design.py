"""How rows were sampled: what the independent units are, and how many of them really count."""

from functools import cached_property
from typing import Any, Literal

import numpy as np

from sk_evalkit._statistics.base import blocks, dot
from sk_evalkit._typing import Bools, Floats, Ints
from sk_evalkit._validation.options import choice

type WeightKind = Literal["counts", "sampling"] | None

WEIGHT_KIND = choice(("counts", "sampling", None), "What the weights stand for.")

MIN_UNITS = 10
MIN_PER_CLASS = 5
FEW = 30
"""With fewer units in a class, the normal distribution does not serve."""


class TooLittleData(ValueError):
    """The data cannot support an interval or a test."""


def settle_weight_kind(
    weights: Floats | None, weight_kind: WeightKind
) -> Literal["counts", "sampling"]:
    """Tell whether checked weights are counts or sampling weights, and ask if both could be."""
    WEIGHT_KIND.check("weight_kind", weight_kind)
    if weights is None or weight_kind == "sampling":
        return "sampling"
    are_whole = all(
        np.array_equal(weights[rows], weights[rows].round()) for rows in blocks(len(weights))
    )
    if weight_kind == "counts":
        if not are_whole:
            raise ValueError(
                "weight_kind='counts' needs whole numbers, but sample_weight contains "
                f"{weights[weights != weights.round()][0]:g}."
            )
        return "counts"
    if are_whole and weights.max() > 1:
        raise ValueError(
            "sample_weight holds whole numbers, which can mean two things. Pass "
            "weight_kind='counts' if a row stands for that many identical observations, or "
            "weight_kind='sampling' if it is one observation that weighs more."
        )
    return "sampling"


class Design:
    """The rows that count, and the independent units that they form.

    A unit is a group if there are groups, and otherwise an observation. A row is one observation
    or, if the weights are counts, several. An array "by unit" has an entry for each group or row.
    """

    def __init__(
        self, n_rows: int, weights: Floats | None, groups: Ints | None, weight_kind: WeightKind
    ) -> None:
        self.are_counts = settle_weight_kind(weights, weight_kind) == "counts"
        self.rows: Any = slice(None)
        """The rows that count. Statistics, and all arrays here, hold only these."""
        if weights is not None and not weights.all():
            self.rows = np.flatnonzero(weights)
        self.is_weighted = weights is not None
        self.weights: Floats = np.ones(n_rows) if weights is None else weights[self.rows]
        self.groups: Ints | None = None
        if groups is not None:
            # Some rows of a table may lack some of its groups.
            occurs = np.bincount(groups[self.rows]) > 0
            self.groups = groups[self.rows]
            if not occurs.all():
                self.groups = (occurs.cumsum() - 1).take(self.groups)
        self.copies = self.weights if self.are_counts and groups is None else None
        """How many units each row stands for, unless it is one."""

    @cached_property
    def n_units(self) -> int:
        """The number of independent units."""
        if self.groups is not None:
            return int(self.groups.max()) + 1
        return int(self.weights.sum()) if self.are_counts else len(self.weights)

    @cached_property
    def is_plain(self) -> bool:
        """Whether all observations are independent and weigh the same."""
        if self.groups is not None:
            return False
        return self.are_counts or not self.is_weighted or not np.ptp(self.weights)

    def by_unit(self, weighted: Any) -> Floats:
        """Turn what each row adds to a weighted total into what one unit adds."""
        if self.groups is not None:
            return np.bincount(self.groups, weighted).astype(np.float64, copy=False)
        return np.asarray(weighted if self.copies is None else weighted / self.copies)

    def add(self, by_unit: Any, times: Any = None) -> float:
        """Sum values, or their products with others, over all units."""
        if self.copies is not None:
            by_unit = by_unit * self.copies
        return float(by_unit.sum() if times is None else dot(by_unit, times))

    def count(self, members: Bools) -> float:
        """Count the observations among some rows."""
        return float(dot(self.weights, members) if self.are_counts else np.count_nonzero(members))

    def effective(self, members: Bools | None = None) -> float:
        """Count the units among some rows, less where a few hold most of the weight (Kish)."""
        if self.is_plain:
            return self.n_units if members is None else self.count(members)
        return self._n_effective if members is None else self._kish(self.weights * members)

    @cached_property
    def _n_effective(self) -> float:
        return self._kish(self.weights)

    def _kish(self, weights: Floats) -> float:
        sizes = self.by_unit(weights)
        return self.add(sizes) ** 2 / self.add(sizes, sizes) if sizes.any() else 0.0

    def effective_for_variance(self, members: Bools) -> float:
        """Count the same for a variance, which rests even more on heavy rows (Satterthwaite)."""
        if self.is_plain:
            return self.count(members)
        return self._kish(np.square(self.weights / self.weights.max()) * members)

    def freedom(self, members: Bools | None = None) -> float:
        """Return the degrees of freedom of groups. Rows get the normal distribution."""
        return np.inf if self.groups is None else max(self.effective(members) - 1, 1)

    def row_weight(self, members: Bools) -> float:
        """Return the weight of a typical observation among some rows: the size-biased mean."""
        if self.are_counts or not self.is_weighted or not members.any():
            return 1.0
        weights = self.weights.compress(members)
        return float(dot(weights, weights) / weights.sum())

    def residuals(self, errors: Floats, members: Bools) -> Floats:
        """Return how a mean over some rows would fall if each unit were left out.

        `errors` are the rows' shares of its error. The squares of the residuals sum to the
        jackknife variance, which unlike the plain one holds when one unit is very large.
        """
        weights = self.weights * members
        sizes = self.by_unit(weights)
        total, n_units = weights.sum(), self.add(sizes > 0)
        if n_units < 2:
            return 0 * sizes
        residuals = self.by_unit(errors * members) / (total - sizes).clip(1e-9 * total)
        residuals *= total * np.sqrt(1 - 1 / n_units)
        return residuals

    def clump(self, members: Bools, flags: Bools) -> float:
        """Return how much weight, among some rows, gets or lacks a flag as if it were one row."""
        if self.groups is None:
            return self.row_weight(members)
        total, flagged = dot(self.weights, members), dot(self.weights, members & flags)
        if not (members & flags).any() or not (members & ~flags).any():
            return float(total / self.effective(members))  # nothing shows that groups vary inside
        rate = flagged / total
        errors = self.by_unit(self.weights * members * (flags - rate))
        return max(float(dot(errors, errors) / (flagged * (1 - rate))), self.row_weight(members))

    def require(self, classes: dict[Any, float], purpose: str = "an interval or a test") -> None:
        """Refuse too few units, in all or in one of some classes with their effective sizes."""
        unit = "rows" if self.groups is None else "groups"
        needs: list[tuple[str, float, int]] = [(unit, self.n_units, MIN_UNITS)]
        if not self.is_plain:
            # Student's t copes with one very large group, but not with one that is nearly all.
            needs.append((unit, self.effective(), MIN_PER_CLASS if self.groups is None else 2))
        for label, size in classes.items():
            needs.append((f"{unit} of class {label!r}", size, MIN_PER_CLASS))
        for what, size, minimum in needs:
            if round(size) < minimum:
                counted = ""
                if not self.is_plain and size != self.n_units:
                    unequal = "weights" if self.groups is None else "sizes"
                    counted = f", allowing for their unequal {unequal}"
                verb = "is" if round(size) == 1 else "are"
                raise TooLittleData(
                    f"Too few {what} for {purpose}: there {verb} {size:.0f}{counted}, "
                    f"and it takes at least {minimum}."
                )

    def size_of_class(self, members: Bools) -> float:
        """Count a class's units for `require`: groups as they are, rows by their weights."""
        if self.groups is None:
            return self.effective(members)
        return float(np.count_nonzero(self.by_unit(members)))
