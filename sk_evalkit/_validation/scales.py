"""Turn scores of any kind into floats that rise with the positive class, and cut-offs back."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from sk_evalkit._typing import Array, Bools, Floats, PositiveScores
from sk_evalkit._validation.arrays import as_array, as_numbers
from sk_evalkit._validation.categories import ordered_categories
from sk_evalkit._validation.labels import show_classes
from sk_evalkit._validation.options import POSITIVE_SCORES

# From here up, float64 skips whole numbers.
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True, eq=False)
class Scale:
    """How the floats that we rank relate to the scores that the user holds."""

    positive_scores: PositiveScores = "high"
    dtype: Any = np.float64
    """The type of float in which NumPy would compare the user's scores with a cut-off."""
    levels: Array | None = None
    """For scores that are ranked by their place in a list, that list, as objects."""
    is_graded: bool = False
    """Whether the levels are grades, which have an order but no values between them."""

    def in_user_units(self, thresholds: Any) -> Array:
        """Give the user's score for each of ours. Infinities and NaN stay, beside grades too."""
        values = self._flip(np.asarray(thresholds, dtype=np.float64))
        if self.levels is None:
            return values
        is_level = np.isfinite(values)
        scores = values.astype(object)
        scores[is_level] = self.levels[values[is_level].astype(np.intp)]
        return scores

    def from_user_units(self, cut_offs: Any, name: str = "threshold") -> Floats:
        """Give the t for which our ``score >= t`` selects what the user's cut-off does."""
        if self.levels is not None:
            find_places = np.vectorize(lambda one: self._place(one, name), otypes=[np.float64])
            return self._flip(find_places(np.asarray(cut_offs, dtype=object)))
        numbers = as_numbers(np.ravel(cut_offs), name).reshape(np.shape(cut_offs))
        if np.isnan(numbers).any():
            raise ValueError(f"{name} contains NaN or a missing value.")
        with np.errstate(over="ignore"):
            return self._flip(numbers.astype(self.dtype).astype(np.float64))

    def _flip(self, values: Floats) -> Floats:
        # Subtraction, unlike negation, leaves no -0 to be printed.
        return np.asarray(0.0 - values) if self.positive_scores == "low" else values

    def _place(self, cut_off: Any, name: str) -> float:
        assert self.levels is not None
        if cut_off in (-np.inf, np.inf):
            return float(cut_off)
        if self.is_graded:
            grades = self.levels.tolist()
            if cut_off not in grades:
                raise ValueError(
                    f"{name} must be among the grades {show_classes(grades)}, got {cut_off!r}."
                )
            return float(grades.index(cut_off))
        if not isinstance(cut_off, Real | Decimal) or cut_off != cut_off:
            raise ValueError(f"{name} must be a number, got {cut_off!r}.")
        if self.positive_scores == "low":
            return bisect_right(self.levels, cut_off) - 1
        return bisect_left(self.levels, cut_off)


_PLAIN = Scale()


@dataclass(frozen=True, eq=False)
class Scores:
    """A column or matrix of scores, as floats that are higher for the positive class."""

    values: Floats
    scale: Scale

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> Scores:
        """Keep some rows."""
        return Scores(self.values[rows], self.scale)

    def selected(self, threshold: Any) -> Bools:
        """Flag the rows at a user's threshold or on its positive side."""
        return np.asarray(self.values >= self.scale.from_user_units(threshold))


def as_scores(values: Any, name: str, positive_scores: PositiveScores = "high") -> Scores:
    """Read numbers or ordered grades, keeping every two distinct scores apart.

    `Scores` stand for the column that they were read from. NaN is left to the caller.
    """
    scores = values if isinstance(values, Scores) else _read(values, name)
    if isinstance(positive_scores, str) and positive_scores == scores.scale.positive_scores:
        return scores
    POSITIVE_SCORES.check("positive_scores", positive_scores)
    return Scores(0.0 - scores.values, replace(scores.scale, positive_scores=positive_scores))


def _read(values: Any, name: str) -> Scores:
    if graded := ordered_categories(values, name):
        grades, codes = graded
        # Numbers in their natural order are plain scores, with room for cut-offs between them.
        if not all(isinstance(grade, Real) for grade in grades) or grades != sorted(grades):
            scale = Scale(levels=np.fromiter(grades, object), is_graded=True)
            return Scores(codes.astype(np.float64), scale)
    array = as_array(values, name)
    if array.dtype == np.float64:
        return Scores(array, _PLAIN)
    numbers = as_numbers(array, name)
    floats = numbers.astype(np.float64, copy=False)
    if _has_huge_integers(array, floats):
        levels, places = np.unique(array, return_inverse=True)
        scale = Scale(levels=levels.astype(object))
        return Scores(places.reshape(array.shape).astype(np.float64), scale)
    is_narrow = numbers.dtype.kind == "f" and numbers.itemsize < 8
    return Scores(floats, Scale(dtype=numbers.dtype.type if is_narrow else np.float64))


def _has_huge_integers(array: Array, floats: Floats) -> bool:
    if array.dtype.kind not in "iuO" or not _EXACT_INTEGERS <= np.abs(floats).max() < np.inf:
        return False
    return array.dtype != object or any(isinstance(one, Integral | Decimal) for one in array.flat)
