"""The ROC curve."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._typing import Estimator, Label, PositiveScores
from sk_evalkit.decisions.curves import ranking_of, share_of
from sk_evalkit.displays._band import Bands, Bootstrap, Seed, WeightKind, draw_bands
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._scores import RankingDisplay, cut_at
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import Axes, Style, in_percent, mark
from sk_evalkit.displays._text import capital, percent, stated
from sk_evalkit.displays.base import (
    Curves,
    Group,
    Look,
    Names,
    Numbers,
    Styles,
)
from sk_evalkit.inference.bands import roc_band


@dataclass(kw_only=True, eq=False, repr=False)
class RocDisplay(RankingDisplay):
    """The true positive rate against the false positive rate, with AUC and Gini.

    With several classes or folds, each value is a list with one entry per curve.

    Parameters
    ----------
    fpr, tpr : ndarray
        The two rates at every distinct score, from the positive end.
    roc_auc, gini : float, default=None
        The numbers for the legend.
    marked_threshold, marked_fpr, marked_tpr : float, default=None
        The operating point to mark.
    band : Band, default=None
        Confidence bounds, with the fields `x`, `low`, `high` and `confidence`.
    score_scale : Scale, optional
        How the scores read: its `positive_scores`, and for grades its `levels`.
    name, pos_label, n_left_out
        The model's name, the positive class, and how many curves had only one class.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_, chance_level_
        The matplotlib objects. `line_` is a list if there are several curves.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> display = ek.RocDisplay.from_predictions([1, 0, 1, 0], [4, 3, 2, 1], threshold=2)
    >>> display.roc_auc, display.marked_fpr, display.marked_tpr
    (0.75, 0.5, 1.0)
    """

    fpr: Curves
    tpr: Curves
    roc_auc: Numbers = None
    gini: Numbers = None
    marked_threshold: Numbers = None
    marked_fpr: Numbers = None
    marked_tpr: Numbers = None
    band: Bands = None

    _directed = False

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
        """Draw the ROC curve of a fitted classifier."""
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
        return cls._build(source, look, _measure, threshold, bootstrap)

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
        """Draw the ROC curve of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, _measure, threshold, bootstrap)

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
        """Draw the ROC curve of each fold, under the mean."""
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        return cls._build(source, look, _measure, threshold, Bootstrap())

    def _draw(self, group: Group) -> None:
        curves = group.each(Curve, self.fpr, self.tpr, monotone=True)
        facts = stated("AUC", group.pick(self.roc_auc)), stated("Gini", group.pick(self.gini))
        line = self._trace(group, curves, group.label(", ".join(filter(None, facts))))
        draw_bands(line, group.pick(self.band))
        if self.marked_threshold is not None:
            fpr, tpr = group.pick(self.marked_fpr), group.pick(self.marked_tpr)
            rule = capital(self._rule(self._given(group.pick(self.marked_threshold)[0])))
            label = f"{rule}: {stated('TPR', tpr, percent)}, {stated('FPR', fpr, percent)}"
            mark(line, np.mean(fpr), np.mean(tpr), label)

    def _finish(self) -> None:
        in_percent(self.ax_.xaxis)
        in_percent(self.ax_.yaxis)
        self._name_axes("False positive rate", "True positive rate for {}")


def _measure(sample: Predictions, threshold: Any, bootstrap: Bootstrap) -> dict[str, Any]:
    ranking = ranking_of(sample)
    fpr, tpr = share_of(ranking.cuts.fp, "negatives"), share_of(ranking.cuts.tp, "positives")
    values = {
        "fpr": fpr,
        "tpr": tpr,
        "roc_auc": lookup("roc_auc").value(ranking),
        "gini": lookup("gini").value(ranking),
        "marked_threshold": threshold,
        "score_scale": ranking.scale,
    }
    if threshold is not None:
        cut = cut_at(ranking.scale, ranking.cuts.thresholds, threshold)
        values |= {"marked_fpr": float(fpr[cut]), "marked_tpr": float(tpr[cut])}
    return values | {"band": bootstrap.band(roc_band, ranking)}
