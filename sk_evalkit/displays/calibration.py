"""Outcomes against the probabilities or amounts that were predicted."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Output, Predictions
from sk_evalkit._typing import Estimator, Floats, Label
from sk_evalkit._validation.labels import in_order
from sk_evalkit._validation.options import Parameter, bin_count, choice, flag, share
from sk_evalkit.calibrating.curves import Kind, Points
from sk_evalkit.calibrating.reading import TASK, Task, read_columns
from sk_evalkit.displays._band import Band, draw_bands
from sk_evalkit.displays._calibration_axes import (
    MISSING,
    is_same,
    label_ticks,
    mark_zeros,
    name_ticks,
    places_of,
    stretch_diagonal,
    suits_log,
    view,
)
from sk_evalkit.displays._calibration_recipe import Recipe
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._sources import CVResults, Source
from sk_evalkit.displays._style import Axes, Line2D, Style, ink, key, merged, next_dash, reference
from sk_evalkit.displays._text import capital, given_percent, plain, stated, times
from sk_evalkit.displays.base import (
    FAINT,
    CurveDisplay,
    Curves,
    Group,
    Look,
    Names,
    Numbers,
    Styles,
    check_one_label,
)
from sk_evalkit.inference.design import WeightKind
from sk_evalkit.scoring.estimators import task_of

type Scale = Literal["auto", "linear", "log"]

DOTS: Style = {"marker": "o", "markersize": 4}

_OBSERVED = "observed"
_MAX_CLASSES = 100
_WIDEST_RATIO = 1e4


@dataclass(kw_only=True, eq=False, repr=False)
class CalibrationDisplay(
    CurveDisplay,
    y_pred=Parameter(
        "array-like of shape (n_samples,) or (n_samples, n_classes)",
        "Probabilities of the positive class or of each class, or predicted amounts.",
    ),
    kind=choice(("bins", "isotonic"), "Draw bins of equal weight, or the best rising curve."),
    by=Parameter(
        "array-like or DataFrame",
        "Draw the observed and the expected along this column, binned as in `calibration`.",
    ),
    n_bins=bin_count(1, "The number of bins, which ties can lower."),
    confidence=Parameter(
        "float in (0, 1) or None",
        "The level of the intervals or the band. None leaves them out.",
        lambda value: value is None or share("", one=False).accepts(value),
    ),
    scale=choice(
        ("auto", "linear", "log"),
        "'auto' takes logarithmic axes for rare events and for very skewed predictions.",
    ),
    task=TASK,
    groups=Parameter("array-like of shape (n_samples,)", "Marks rows that are not independent."),
    plot_chance_level=flag("Draw the diagonal of perfect calibration."),
):
    """Mean outcomes against predicted probabilities or amounts, or both along another column.

    With several classes, each value is a list with one entry per curve. Folds are pooled.

    Parameters
    ----------
    expected, observed : ndarray
        The mean prediction and outcome of each bin, or the points of the isotonic curve.
    low, high : ndarray, default=None
        Bounds on the true mean behind `observed`, at the level `confidence`.
    observed_to_expected, slope : float, default=None
        The numbers for the legend, as in `calibration`. It calls the first "O/E".
    mean_observed : float, default=None
        The mean outcome of all rows, by which "auto" knows rare events.
    segments : tuple of str, default=None
        The names of the bins, if they lie along a column, whose name is `by_name`.
    folds : tuple, default=None
        The expected and observed values of each fold.
    are_rates : bool, default=True
        Whether the values are probabilities, and not amounts.
    kind, scale, name, pos_label, n_left_out
        The form of the chart, the model's name, the positive class, and how many curves had no
        rows.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_, chance_level_
        The matplotlib objects. With folds, `line_` lists theirs and `mean_lines_` the pooled ones.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> display = ek.CalibrationDisplay.from_predictions([0, 0, 0, 1, 1, 1], [0.25] * 4 + [0.5] * 2)
    >>> display.expected.tolist(), display.observed.tolist()
    ([0.25, 0.5], [0.25, 1.0])
    """

    expected: Curves
    observed: Curves
    low: Curves | None = None
    high: Curves | None = None
    confidence: float | None = None
    observed_to_expected: Numbers = None
    slope: Numbers = None
    mean_observed: Numbers = None
    segments: Any = None
    by_name: Any = None
    folds: Any = None
    are_rates: bool = True
    kind: Kind = "bins"
    scale: Scale = "auto"

    _undefined = "no rows that count"
    _legend_place = "upper left"

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        kind: Kind = "bins",
        by: Any = None,
        n_bins: int = 10,
        confidence: float | None = 0.95,
        scale: Scale = "auto",
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        groups: Any = None,
        pos_label: Label | None = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the calibration of a fitted classifier or regressor."""
        source = Source.of_estimator(
            estimator, X, y, _output_of(estimator), pos_label=pos_label, sample_weight=sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        recipe = Recipe(kind, by, n_bins, confidence, weight_kind, groups)
        return cls._pool_and_build(source, look, recipe, scale)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        kind: Kind = "bins",
        by: Any = None,
        n_bins: int = 10,
        confidence: float | None = 0.95,
        scale: Scale = "auto",
        task: Task = None,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        groups: Any = None,
        pos_label: Label | None = None,
        labels: ArrayLike | None = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the calibration of some probabilities or predicted amounts."""
        predictions = read_columns(
            y_true, y_pred, task, pos_label, labels, sample_weight, weight_kind
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        recipe = Recipe(kind, by, n_bins, confidence, weight_kind, groups)
        return cls._pool_and_build(Source([predictions]), look, recipe, scale)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        kind: Kind = "bins",
        by: Any = None,
        n_bins: int = 10,
        confidence: float | None = 0.95,
        scale: Scale = "auto",
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        groups: Any = None,
        pos_label: Label | None = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the calibration of all test rows together, over that of each fold."""
        models = cv_results.get("estimator", []) if isinstance(cv_results, Mapping) else []
        output = _output_of(next(iter(models), None))
        source = Source.of_folds(
            cv_results, X, y, output, pos_label=pos_label, sample_weight=sample_weight
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        recipe = Recipe(kind, by, n_bins, confidence, weight_kind, groups)
        return cls._pool_and_build(source, look, recipe, scale)

    @classmethod
    def _samples(cls, predictions: Predictions) -> list[tuple[Any, Predictions | None]]:
        # Unlike a ranking, calibration can be judged on rows of one class.
        check_one_label(predictions)
        if predictions.task == "regression":
            return [(None, predictions)]
        if predictions.task == "binary":
            return [(predictions.positive.require(), predictions)]
        labels: list[Any] = [predictions.pos_label]
        if predictions.pos_label is None:
            labels = in_order(predictions.classes, predictions.truth.order)
        if len(labels) > _MAX_CLASSES:
            raise ValueError(
                f"y_true has {len(labels):,} classes, too many curves for one chart: pass "
                "pos_label to draw one against the rest."
            )
        return [(label, predictions.against_rest(label)) for label in labels]

    @classmethod
    def _pool_and_build(cls, source: Source, look: Look, recipe: Recipe, scale: Scale) -> Self:
        pool, sizes = recipe.grouped(source.pooled()), [len(part) for part in source.parts]
        folds: Any = None
        if recipe.shows_folds(len(sizes)):
            samples = cls._samples(Predictions.concat(source.parts))
            folds = [recipe.fold_curves(one, sizes) for _, one in samples if one is not None]
            folds = folds if len(folds) > 1 else folds[0]
        return cls._build(
            Source([pool], source.model),
            look,
            recipe.measure,
            folds=folds,
            confidence=recipe.confidence,
            are_rates=pool.task != "regression",
            kind=recipe.kind,
            scale=scale,
        )

    def _draw(self, group: Group) -> None:
        if not self._lines:
            self._set_scale()
        for curve in zip(*map(group.pick, self._per_curve()), strict=True):
            expected, observed, low, high, segments, folds, ratio, slope = curve
            if not isinstance(expected, np.ndarray):
                raise ValueError(
                    "A curve's values must be an ndarray, or a list with one per curve."
                )
            points = Points(expected, observed, low, high)
            facts = stated("O/E", [ratio], times), stated("slope", [slope], times)
            title = group.name
            if segments is not None:
                title = f"{title}, expected" if title else "Expected"
            label = entry(group._replace(name=title).label(", ".join(filter(None, facts))))
            if segments is None:
                self._draw_curve(points, label, group.style, folds or ())
            else:
                self._draw_segments(points, label, group, segments)

    def _per_curve(self) -> list[Any]:
        numbers = self.observed_to_expected, self.slope
        return [
            self.expected,
            self.observed,
            self.low,
            self.high,
            self.segments,
            self.folds,
            *numbers,
        ]

    def _set_scale(self) -> None:
        """Choose the scale, which under "auto" is the first model's on shared axes."""
        ax, scale = self.ax_, self.scale
        self._earlier_view = ax.get_ylim() if self._overlaid else None
        if scale == "auto" and self._overlaid:
            return
        if scale == "auto":
            rate = None
            if self.are_rates and self.mean_observed is not None:
                rate = float(np.max(self.mean_observed))
            is_log = suits_log(_joined(self.expected), rate, self.segments is not None)
            scale = "log" if is_log else "linear"
        if scale != ax.get_yscale():
            self._earlier_view = None
            if scale == "log":
                ax.set_ylim(1e-3, 1)  # keeps matplotlib from scaling to data that may all be 0
            ax.set_yscale(scale)
            if self.segments is None:
                ax.set(xlim=ax.get_ylim(), xscale=scale)

    def _draw_curve(self, points: Points, label: str, chosen: Style | None, folds: Any) -> None:
        ax, are_bins = self.ax_, self.kind == "bins"
        defaults = {"label": label, **(DOTS if are_bins else {})}
        line = self._plot(points.expected, points.observed, merged(defaults, chosen))
        color = line.get_color()
        if are_bins:
            self._draw_intervals(points.expected, points, color)
        elif points.low is not None and points.high is not None:
            band = Band(points.expected, points.low, points.high, self.confidence or 0.95)
            draw_bands(line, [band])
        if not folds:
            self._lines.append(line)
            return
        self.mean_lines_.append(line)
        faint = {**FAINT, "color": color, "label": "_fold"}
        self._lines += [self._plot(x, y, faint) for x, y in folds]
        key(ax, "folds", color, label="Single folds", linestyle="-", **FAINT)

    def _draw_segments(self, points: Points, label: str, group: Group, names: Any) -> None:
        ax, x = self.ax_, places_of(self.ax_, names)
        style = merged({"label": label, "marker": "_", "markersize": 9}, group.style)
        # The missing values continue no trend, nor does a segment that earlier models lacked.
        gap = np.flatnonzero((np.diff(x) < 0) | (np.array(names[1:]) == MISSING)) + 1
        line = self._plot(np.insert(x, gap, np.nan), np.insert(points.expected, gap, np.nan), style)
        self._lines.append(line)

        # Models on the same rows share their observed values, which are drawn once, in ink.
        y, color = self._visible(points.observed), line.get_color()
        drawn = [dots for dots in ax.lines if dots.get_gid() == _OBSERVED]
        if not any(is_same(dots, x, y) for dots in drawn):
            shade = ink() if self._alone and not drawn else color
            ax.plot(x, y, color=shade, linestyle="none", gid=_OBSERVED, zorder=3, **DOTS)
            key(ax, _OBSERVED, shade, label="Observed", linestyle="none", alpha=1, **DOTS)
            if self.are_rates:
                self._draw_intervals(x, points, shade)
        if not self.are_rates:
            # These come from each model's own errors, so they stand side by side.
            self._draw_intervals(x + 0.08 * (len(ax.collections) % 6), points, color)

    def _plot(self, x: Floats, y: Floats, style: Style) -> Line2D:
        x = x if self.segments is not None else self._visible(x)
        (line,) = self.ax_.plot(x, self._visible(y), **style)
        if not style.keys() & {"linestyle", "color", "dashes"}:
            next_dash(line)
        return line

    def _visible(self, values: Floats) -> Floats:
        """Break a line of bins at a 0 on a logarithmic axis, where it would run off the chart."""
        is_hidden = self.kind == "bins" and self.ax_.get_yscale() == "log"
        return np.where(values > 0, values, np.nan) if is_hidden else values

    def _draw_intervals(self, x: Floats, points: Points, color: Any) -> None:
        ax = self.ax_
        if ax.get_yscale() == "log":
            mark_zeros(ax, x, points.observed, color)
        if points.low is not None and points.high is not None:
            ax.vlines(x, points.low, points.high, color=color, linewidth=1.1, alpha=0.6)
            level = "" if self.confidence is None else f"{given_percent(self.confidence)} "
            style: Style = {"linestyle": "none", "marker": "|", "markersize": 10}
            key(ax, f"{level}interval", color, label=capital(f"{level}interval"), **style)

    def _draw_chance(self, style: Style | None) -> Line2D | None:
        if self.segments is not None:
            return None
        return reference(self.ax_, "chance", style, (0, 1), (0, 1), label="Calibrated")

    def _finish(self) -> None:
        ax = self.ax_
        values = np.concatenate([_joined(self.expected), _joined(self.observed)])
        if self.kind == "bins" and self.low is not None:
            values = np.concatenate([values, _joined(self.low), _joined(self.high)])
        elif self.kind == "isotonic" and ax.get_yscale() == "log":
            # The curve starts at the one lowest prediction, however far that lies from the rest.
            values = np.maximum(values, values.max() / _WIDEST_RATIO, where=values > 0, out=values)
        limits = view(ax, values, self._earlier_view, are_rates=self.are_rates)
        ax.set_ylim(limits)
        label_ticks(ax.yaxis, are_rates=self.are_rates)
        if self.segments is None:
            ax.set_xlim(limits)
            label_ticks(ax.xaxis, are_rates=self.are_rates)
            stretch_diagonal(ax)
            if self.are_rates:
                self._name_axes("Predicted probability of {}", "Observed share of {}")
            else:
                ax.set(xlabel="Mean prediction", ylabel="Mean outcome")
            return
        self._name_axes("", "Share of {}" if self.are_rates else "Mean amount")
        column = self.by_name[0] if isinstance(self.by_name, list) else self.by_name
        ax.set_xlabel("Segment" if column is None else plain(column, 40))
        name_ticks(ax, self._owns_figure)


def _output_of(estimator: Estimator) -> Output:
    is_regressor = estimator is not None and task_of(estimator) == "regression"
    return "values" if is_regressor else "probabilities"


def _joined(curves: Any) -> Floats:
    return np.concatenate(curves if isinstance(curves, list) else [curves])
