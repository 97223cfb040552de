"""What the ROC and the precision-recall chart share."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Estimator, Label, PositiveScores, Seed
from sk_evalkit.displays._band import Bands, Bootstrap
from sk_evalkit.displays._scores import RankingDisplay
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import Axes, Line2D, Style, mark
from sk_evalkit.displays._text import capital
from sk_evalkit.displays.base import Group, Look, Names, Numbers, Styles
from sk_evalkit.inference.design import WeightKind


@dataclass(kw_only=True, eq=False, repr=False)
class TradeOffDisplay(RankingDisplay):
    """A chart of two rates that a threshold trades against each other."""

    marked_threshold: Numbers = None
    band: Bands = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        threshold: float | str | None = None,
        confidence: float | None = None,
        n_resamples: int = 1000,
        random_state: Seed = None,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the curve of a fitted classifier."""
        source = Source.of_estimator(
            estimator,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, cls._measure, threshold, bootstrap)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        threshold: float | str | None = None,
        confidence: float | None = None,
        n_resamples: int = 1000,
        random_state: Seed = None,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        positive_scores: PositiveScores = "high",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the curve of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, cls._measure, threshold, bootstrap)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        threshold: float | str | None = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        response_method: ResponseMethod = "auto",
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the curve of each fold, under the mean."""
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        return cls._build(source, look, cls._measure, threshold, Bootstrap())

    @staticmethod
    def _measure(sample: Predictions, threshold: Any, bootstrap: Bootstrap) -> dict[str, Any]:
        """Compute the attributes of one curve."""
        raise NotImplementedError

    def _mark(self, group: Group, line: Line2D, x: list[float], y: list[float], facts: str) -> None:
        """Mark the threshold at the mean of its folds' rates."""
        rule = self._rule(self._given(group.pick(self.marked_threshold)[0]))
        mark(line, np.mean(x), np.mean(y), f"{capital(rule)}: {facts}")
