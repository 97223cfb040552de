"""Place and write thresholds as the user holds them: high or low, numbers or grades."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

import numpy as np

from sk_evalkit._typing import Array, Floats
from sk_evalkit._validation.options import is_number
from sk_evalkit._validation.scales import Scale
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._text import number, plain, score, spread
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
        places = self._places(thresholds)[::-1]
        x = -places if self._is_low else places
        return Curve(x, y[::-1], True, monotone, open_ends=True, mirrored=self._is_low)

    def _found(self, thresholds: Sequence[Any]) -> str:
        """Write scores, rounded so that the rule as written keeps the rows that tie on them."""
        if self._scale.levels is not None:
            return ", ".join(dict.fromkeys(map(plain, thresholds)))
        rounding = ROUND_CEILING if self._is_low else ROUND_FLOOR
        return spread(thresholds, lambda value: score(self._scale.dtype(value), rounding))

    def _given(self, threshold: Any) -> str:
        """Write a threshold that the user chose."""
        if self._scale.levels is not None:
            return plain(threshold)
        return f"{float(threshold):g}" if abs(threshold) < 1e6 else number(float(threshold))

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
