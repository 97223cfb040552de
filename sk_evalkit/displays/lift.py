"""The cumulative lift chart."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._typing import Estimator, Floats, Label, PositiveScores, Seed
from sk_evalkit._validation.options import bin_count
from sk_evalkit.decisions.curves import fractions_of, ranking_of, share_of
from sk_evalkit.displays._band import GRID, Bands, Bootstrap, draw_bands
from sk_evalkit.displays._curve import COLUMNS, Curve
from sk_evalkit.displays._scores import RankingDisplay
from sk_evalkit.displays._sources import SCORES, CVResults, ResponseMethod, Source
from sk_evalkit.displays._style import Axes, Line2D, Style, in_percent, mark, reference, shaded_key
from sk_evalkit.displays._text import given_percent, stated, times
from sk_evalkit.displays.base import Curves, Group, Look, Names, Numbers, Styles
from sk_evalkit.inference.bands import gain_band
from sk_evalkit.inference.design import WeightKind

# Above this share, lift rests on a handful of rows, and its swings would dwarf the rest.
FIRST_FRACTION = 0.01

BINS = "lift-bins"


@dataclass(kw_only=True, eq=False, repr=False)
class LiftDisplay(
    RankingDisplay,
    n_bins=bin_count(
        1, "Add bars with the lift of this many equal bins, which show reversals.", 200
    ),
):
    """How many times richer in positives the top-scored rows are than all rows.

    The curve starts at 1% of the rows, or at a smaller marked fraction. Across tied scores the gain
    is straight, so the lift is a hyperbola. With several classes or folds, each value is a list
    with one entry per curve.

    Parameters
    ----------
    fractions, lift : ndarray
        The share of rows selected and their lift, as `lift_curve` returns them.
    bin_lift : ndarray, default=None
        The lift of each of some equal bins, as in `gains_table`.
    marked_fraction, marked_lift : float, default=None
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

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> y_true, y_score = [1, 0, 1, 0], [4, 3, 2, 1]
    >>> display = ek.LiftDisplay.from_predictions(y_true, y_score, fraction=0.25, n_bins=4)
    >>> display.marked_lift, display.bin_lift.tolist()
    (2.0, [2.0, 0.0, 2.0, 0.0])
    """

    fractions: Curves
    lift: Curves
    bin_lift: Curves | None = None
    marked_fraction: Numbers = None
    marked_lift: Numbers = None
    band: Bands = None

    _legend_place = "upper right"

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        fraction: float | None = 0.1,
        n_bins: int | None = None,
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
        """Draw the lift of a fitted classifier."""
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
        return cls._build(source, look, _measure, fraction, n_bins, bootstrap)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_score: ArrayLike,
        *,
        fraction: float | None = 0.1,
        n_bins: int | None = None,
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
        """Draw the lift of some scores."""
        source = Source.of_scores(
            y_true, y_score, labels, pos_label, positive_scores, sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, _measure, fraction, n_bins, bootstrap)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        fraction: float | None = 0.1,
        n_bins: int | None = None,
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
        """Draw the lift of each fold, under the mean."""
        source = Source.of_folds(
            cv_results,
            X,
            y,
            SCORES[response_method],
            pos_label=pos_label,
            sample_weight=sample_weight,
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        return cls._build(source, look, _measure, fraction, n_bins, Bootstrap())

    def _draw(self, group: Group) -> None:
        marked = group.pick(self.marked_fraction)[0]
        start = min(FIRST_FRACTION, marked or 1)
        curves = group.each(_lift_between_cuts, self.fractions, self.lift, start=start)
        lifts = group.pick(self.marked_lift)
        facts = stated("lift", lifts, times) + f" at {given_percent(marked)}" if marked else ""
        line = self._trace(group, curves, group.label(facts) or "Cumulative lift")
        draw_bands(line, group.pick(self.band))
        if marked:
            mark(line, marked, np.mean(lifts))
        if self.bin_lift is not None:
            self._draw_bins(np.mean(group.pick(self.bin_lift), axis=0), line.get_color())

    def _draw_bins(self, heights: Floats, color: Any) -> None:
        """Add bars, and stand them beside those of earlier models, not on top of them."""
        ax, width = self.ax_, 1 / len(heights)
        starts = width * np.arange(len(heights))
        ax.bar(starts, heights, color=color, alpha=0.35, linewidth=0, gid=BINS, zorder=1)
        models = [bars for bars in ax.containers if bars[0].get_gid() == BINS]
        for place, bars in enumerate(models):
            for index, bar in enumerate(bars):
                share = 0.9 / len(models)
                bar.set(x=(index + 0.05 + place * share) / len(bars), width=share / len(bars))
        shaded_key(ax, f"Lift of each {100 * width:.3g}%", alpha=0.35, color=color)

    def _draw_chance(self, style: Style | None) -> Line2D:
        return reference(self.ax_, "chance", style, (0, 1), (1, 1), label="Random")

    def _finish(self) -> None:
        in_percent(self.ax_.xaxis)
        self.ax_.yaxis.set_major_formatter("{x:g}\N{MULTIPLICATION SIGN}")
        self.ax_.update_datalim([(0, 0)])
        self._lines[0].sticky_edges.y.append(0)
        self._name_rows("Lift for {}")


def _measure(
    sample: Predictions, fraction: float | None, n_bins: int | None, bootstrap: Bootstrap
) -> dict[str, Any]:
    ranking = ranking_of(sample)
    fractions, gain = fractions_of(ranking), share_of(ranking.cuts.tp, "positives")
    bin_lift = None
    if n_bins is not None:
        bin_lift = n_bins * np.diff(np.interp(np.linspace(0, 1, n_bins + 1), fractions, gain))
    if band := bootstrap.band(gain_band, ranking, GRID[GRID >= FIRST_FRACTION]):
        band = band._replace(low=band.low / band.x, high=band.high / band.x)
    return {
        "fractions": fractions[1:],
        "lift": gain[1:] / fractions[1:],
        "bin_lift": bin_lift,
        "marked_fraction": fraction,
        "marked_lift": fraction and lookup("lift", fraction=fraction).value(ranking),
        "band": band,
        "score_scale": ranking.scale,
    }


def _lift_between_cuts(fractions: Floats, lift: Floats, start: float) -> Curve:
    """Follow the straight gain between the cuts, closely enough for its lift to look smooth."""
    gain = Curve(np.r_[0, fractions], np.r_[0, fractions * lift], monotone=True)
    knots = Curve(fractions, lift).thinned().x
    x = np.union1d(np.geomspace(start, 1, COLUMNS // 4), knots[knots > start])
    return Curve(x, gain.at(x) / x)
