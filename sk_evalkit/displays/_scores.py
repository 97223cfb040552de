"""Place and write thresholds as the user holds them: high or low, numbers or grades."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR
from functools import partial
from math import isclose
from typing import Any

import numpy as np

from sk_evalkit._typing import Array, Floats
from sk_evalkit._validation.labels import show_classes
from sk_evalkit._validation.options import is_number
from sk_evalkit._validation.scales import Scale
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._text import plain, score, spread
from sk_evalkit.displays.base import CurveDisplay

MAX_TICKS = 12


def grades_of(scale: Scale | None) -> list[Any]:
    """List the grades in their declared order. Scores that are numbers have none."""
    return list(scale.levels) if scale and scale.is_graded and scale.levels is not None else []


def cut_at(scale: Scale, cuts: Floats, threshold: Any) -> int:
    """Find the one of a ranking's cuts that selects what a user's threshold does."""
    if not (scale.is_graded or is_number(threshold)):
        raise ValueError(f"threshold must be a number, as the scores are, got {threshold!r}.")
    return int(np.count_nonzero(cuts >= scale.from_user_units(threshold))) - 1


@dataclass(kw_only=True, eq=False, repr=False)
class RankingDisplay(CurveDisplay):
    """A chart of rows that are selected in order of their scores."""

    score_scale: Scale | list[Scale] = field(default_factory=Scale)

    @property
    def _scale(self) -> Scale:
        return self.score_scale[0] if isinstance(self.score_scale, list) else self.score_scale

    @property
    def _is_low(self) -> bool:
        return self._scale.positive_scores == "low"

    @property
    def _is_usual(self) -> bool:
        """Whether the scores are numbers that rise with the positive class."""
        return not (self._is_low or self._scale.is_graded)

    @property
    def _noun(self) -> str:
        return "grade" if self._scale.is_graded else "score"

    @property
    def _top(self) -> str:
        """What to call the rows that are selected first."""
        return "lowest" if self._is_low else "top"

    def _places(self, thresholds: Any) -> Floats:
        """Lay thresholds along an axis, on which grades are one apart."""
        if not self._scale.is_graded:
            return np.asarray(thresholds, dtype=np.float64)
        places = self._scale.from_user_units(thresholds)
        return -places if self._is_low else places

    def _over_thresholds(self, thresholds: Array, y: Floats, monotone: bool = False) -> Curve:
        """Lay values along thresholds, which come from the positive end."""
        self._share_axis()
        places = self._places(thresholds)[::-1]
        x = -places if self._is_low else places
        return Curve(x, y[::-1], True, monotone, open_ends=True, mirrored=self._is_low)

    def _share_axis(self) -> None:
        """Refuse to draw along an axis whose places stand for other scores."""
        grades = grades_of(self._scale)
        earlier = vars(self.ax_).get("_grades", grades) if self._overlaid else grades
        if earlier != grades:
            first, second = (show_classes(one) if one else "numbers" for one in (earlier, grades))
            raise ValueError(
                f"The x axis already shows {first}, but these scores are {second}. Give both "
                "samples the same categories, or draw them on separate axes."
            )
        vars(self.ax_)["_grades"] = grades

    def _found(self, marked: Sequence[Any], thresholds: Sequence[Array]) -> str:
        """Write the threshold that each fold's curve has marked among its own."""
        if self._scale.levels is not None:
            return ", ".join(dict.fromkeys(map(plain, marked)))
        if len(marked) > 1:
            return spread(marked, self._rounded)
        # Close scores need more digits, or else the rule as written would select more rows.
        cut = partial(cut_at, self._scale, self._scale.from_user_units(thresholds[0]))
        furthest = cut(marked[0]) + len(thresholds[0]) // 200
        texts = (self._rounded(marked[0], more) for more in range(12))
        fitting = (text for text in texts if cut(float(text.replace(",", ""))) <= furthest)
        return next(fitting, str(marked[0]))

    def _given(self, threshold: Any) -> str:
        """Write a threshold that the user chose."""
        if self._scale.levels is not None:
            return plain(threshold)
        meant = float(f"{float(threshold):.4g}")  # such as 0.1 for 1 - 0.9
        return self._rounded(meant if isclose(meant, threshold, rel_tol=1e-7) else threshold, 3)

    def _rounded(self, threshold: float, more: int = 0) -> str:
        """Write a score, rounded so that the rule as written keeps the rows that tie on it."""
        rounding = ROUND_CEILING if self._is_low else ROUND_FLOOR
        return score(self._scale.dtype(threshold), rounding, more)

    def _rule(self, written: str) -> str:
        return f"{self._noun} {'≤' if self._is_low else '≥'} {written}"

    def _name_rows(self, y: str) -> None:
        """Label a chart whose x is the share of the rows."""
        end = "lowest" if self._is_low else "highest"
        x = f"Share of rows, from the {end} {self._noun}"
        self._name_axes(x, y, mixed_x="Share of rows, in order of score")

    def _name_top_rows(self, y: str) -> None:
        """Label such a chart whose y does not name the positive class."""
        x = "Top share of rows by score for {}"
        low = f"Share of rows selected as {{}}, from the lowest {self._noun}"
        self._name_axes(low if self._is_low else x, y, mixed_x=x)

    def _name_scores(self, x: str, y: str) -> None:
        """Label a chart along thresholds. `x` serves where their rule goes without saying."""
        if not self._is_usual:
            x = f"Threshold t ({self._rule('t')} selects {{}})"
        self._name_axes(x, y, mixed_x="Score")
        if grades := grades_of(self._scale):
            from sk_evalkit.displays._cells import name_ticks

            places = range(0, len(grades), -(-len(grades) // MAX_TICKS))
            name_ticks(self.ax_.xaxis, places, [plain(grades[place], 18) for place in places])
