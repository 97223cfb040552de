"""The cumulative gain chart."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.ranked_rows import Steps
from sk_evalkit._statistics.sorting import ends_of_runs
from sk_evalkit._typing import Estimator, Floats, Label, PositiveScores, Seed
from sk_evalkit.decisions.curves import ranking_of, share_of
from sk_evalkit.displays._band import Bands, Bootstrap, draw_bands
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._scores import RankingDisplay
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import Axes, Style, in_percent, mark, perfect_model
from sk_evalkit.displays._text import capital, given_percent, percent, spread, stated
from sk_evalkit.displays.base import Curves, Group, Look, Names, Numbers, Styles
from sk_evalkit.inference.bands import gain_band
from sk_evalkit.inference.design import WeightKind


@dataclass(kw_only=True, eq=False, repr=False)
class GainDisplay(RankingDisplay):
    """The share of the positives that is found by going down the scores.

    A group of tied scores is one straight segment. With several classes or folds, each value is a
    list with one entry per curve.

    Parameters
    ----------
    fractions, gain : ndarray
        The shares of rows and of positives selected: the points of `gain_curve`, without those
        inside a level stretch.
    gini : float, default=None
        The Gini, for the legend.
    prevalence : float, default=None
        The share of positives, which sets the curve of a perfect model.
    marked_fraction, marked_gain : float, default=None
        The point to mark.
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
    perfect_level_ : Line2D or None
        The perfect model's curve, unless the curves differ in their share of positives.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> display = ek.GainDisplay.from_predictions([1, 0, 1, 0], [4, 3, 2, 1], fraction=0.25)
    >>> display.gini, display.marked_gain
    (0.5, 0.5)
    """

    fractions: Curves
    gain: Curves
    gini: Numbers = None
    prevalence: Numbers = None
    marked_fraction: Numbers = None
    marked_gain: Numbers = None
    band: Bands = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        fraction: float | None = None,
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
        """Draw the gain of a fitted classifier."""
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
        return cls._build(source, look, _measure, fraction, bootstrap)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        fraction: float | None = None,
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
        """Draw the gain of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, _measure, fraction, bootstrap)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        fraction: float | None = None,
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
        """Draw the gain of each fold, under the mean."""
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        return cls._build(source, look, _measure, fraction, Bootstrap())

    def _draw(self, group: Group) -> None:
        curves = group.each(Curve, self.fractions, self.gain, monotone=True)
        line = self._trace(group, curves, group.label(stated("Gini", group.pick(self.gini))))
        draw_bands(line, group.pick(self.band))
        if self.marked_gain is not None:
            x, gains = group.pick(self.marked_fraction)[0], group.pick(self.marked_gain)
            label = f"{capital(self._top)} {given_percent(x)} holds {spread(gains, percent)}"
            mark(line, x, np.mean(gains), label)

    def _finish(self) -> None:
        perfect = None
        if self.prevalence is not None and not isinstance(self.pos_label, list):
            perfect = Curve(np.array([0, np.mean(self.prevalence), 1]), np.array([0.0, 1, 1]))
        self.perfect_level_ = perfect_model(self.ax_, perfect)
        in_percent(self.ax_.xaxis)
        in_percent(self.ax_.yaxis)
        self._name_rows("Share of {} found")


def _measure(sample: Predictions, fraction: float | None, bootstrap: Bootstrap) -> dict[str, Any]:
    ranking = ranking_of(sample)
    fractions, gain = _corners(ranking.steps)
    return {
        "fractions": fractions,
        "gain": gain,
        "gini": lookup("gini").value(ranking),
        "prevalence": float(ranking.positives / (ranking.positives + ranking.negatives)),
        "marked_fraction": fraction,
        "marked_gain": fraction and lookup("gain", fraction=fraction).value(ranking),
        "band": bootstrap.band(gain_band, ranking),
        "score_scale": ranking.scale,
    }


def _corners(steps: Steps) -> tuple[Floats, Floats]:
    """Trace the curve through the foot and the top of each step, which the Gini needs anyway."""
    found = np.r_[0, steps.tp].repeat(2)[:-1]
    selected = found.copy()
    selected[1::2] += steps.fp_above
    selected[2::2] += steps.fp
    distinct = ends_of_runs(selected)
    return share_of(selected.compress(distinct), "rows"), share_of(
        found.compress(distinct), "positives"
    )
