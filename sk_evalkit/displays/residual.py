"""Predicted against actual values, or their residuals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._typing import Estimator, Floats
from sk_evalkit._validation.arrays import check_one_column
from sk_evalkit._validation.options import Parameter, choice
from sk_evalkit.displays._density import draw_density
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._parameters import PARAMETERS, Metrics, as_metric_list, metric_list
from sk_evalkit.displays._sources import CVResults, Source
from sk_evalkit.displays._style import Axes, Style, in_amounts, reference, shaded_key
from sk_evalkit.displays._text import decimal, number, percent, plain, titles
from sk_evalkit.displays.base import Display
from sk_evalkit.scoring.resolve import as_metrics

type Kind = Literal["actual_vs_predicted", "residual_vs_predicted"]
type Scale = Literal["auto", "linear", "log"]

DEFAULT_METRICS = ("r2", "rmse", "mae")

# With more rows, points merge into a blot.
MAX_POINTS = 5000


@dataclass(kw_only=True, eq=False, repr=False)
class ResidualDisplay(
    Display,
    metrics=metric_list("The regression metrics to state.", at_least=0),
    kind=choice(
        ("actual_vs_predicted", "residual_vs_predicted"),
        "Draw the actual values, or the residuals: actual minus predicted.",
    ),
    scale=choice(
        ("auto", "linear", "log"),
        "'auto' is 'log' if RMSLE or MSLE is stated. Like them, log axes count a negative "
        "prediction as 0, and their residuals are differences of ``log(1 + y)``.",
    ),
    scatter_kwargs=Parameter(
        "dict", "Passed to matplotlib's `scatter`.", PARAMETERS["chance_level_kw"].accepts
    ),
):
    """Actual values or residuals against the predictions, with regression metrics stated.

    More than 5,000 rows are drawn as a density, in which a lone row is still visible.

    Parameters
    ----------
    y_true, y_pred : ndarray of shape (n_samples,)
        The actual and the predicted values.
    sample_weight : ndarray of shape (n_samples,), default=None
        The weights, which set the areas of the points.
    values : dict of float, default={}
        The metrics to state, under their titles.
    percentages, indices : tuple of str, default=()
        The titles of those that are shares, and of those with no unit, such as R².
    scale : {"linear", "log"}, default="linear"
        The scale of the axes.
    name : str, default=None
        The model's name.

    Attributes
    ----------
    ax_, figure_
        The matplotlib objects.
    scatter_ : PathCollection or QuadMesh
        The points or the density.
    line_ : Line2D
        Where perfect predictions would lie.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.ResidualDisplay.from_predictions([1, 2, 3, 4], [1, 2, 3, 6], metrics="rmse").values
    {'RMSE': 1.0}
    """

    y_true: Floats
    y_pred: Floats
    sample_weight: Floats | None = None
    values: Mapping[str, float] = field(default_factory=dict)
    percentages: tuple[str, ...] = ()
    indices: tuple[str, ...] = ()
    scale: Literal["linear", "log"] = "linear"
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        kind: Kind = "actual_vs_predicted",
        scale: Scale = "auto",
        sample_weight: ArrayLike | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        scatter_kwargs: Style | None = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw the predictions of a fitted regressor."""
        source = Source.of_estimator(estimator, X, y, "values", sample_weight=sample_weight)
        display = cls._of(source, metrics, options, scale, name)
        return display.plot(ax, kind=kind, scatter_kwargs=scatter_kwargs, despine=despine)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        kind: Kind = "actual_vs_predicted",
        scale: Scale = "auto",
        sample_weight: ArrayLike | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        scatter_kwargs: Style | None = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw some predictions."""
        source = Source([Predictions.read(y_true, values=y_pred, sample_weight=sample_weight)])
        display = cls._of(source, metrics, options, scale, name)
        return display.plot(ax, kind=kind, scatter_kwargs=scatter_kwargs, despine=despine)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        metrics: Metrics = DEFAULT_METRICS,
        kind: Kind = "actual_vs_predicted",
        scale: Scale = "auto",
        sample_weight: ArrayLike | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        scatter_kwargs: Style | None = None,
        despine: bool = False,
        **options: Any,
    ) -> Self:
        """Draw all folds' predictions together, and state the metrics of that pool."""
        source = Source.of_folds(cv_results, X, y, "values", sample_weight=sample_weight)
        display = cls._of(source, metrics, options, scale, name)
        return display.plot(ax, kind=kind, scatter_kwargs=scatter_kwargs, despine=despine)

    @classmethod
    def _of(
        cls,
        source: Source,
        metrics: Metrics,
        options: dict[str, Any],
        scale: Scale,
        name: str | None,
    ) -> Self:
        found, predictions = as_metrics(as_metric_list(metrics), options), source.pooled()
        for metric in found:
            if "values" not in metric.outputs:
                raise ValueError(f"metrics must be regression metrics, but holds {metric.name}.")
            metric.complete(predictions).require_one_number()
        residuals = lookup("mse").statistic_of(predictions)
        check_one_column(residuals.true, "y_true")
        lowest = residuals.lowest[0]
        if scale == "auto":
            scale = "log" if any(one.unit == "log" for one in found) and lowest >= 0 else "linear"
        if scale == "log" and lowest < 0:
            raise ValueError(f"scale='log' cannot show y_true, which contains {lowest:g}.")
        named = dict(zip(titles(found), found, strict=True))
        return cls(
            y_true=residuals.true,
            y_pred=residuals.predicted,
            sample_weight=residuals.weights,
            values={title: float(one.measure(predictions)) for title, one in named.items()},
            percentages=tuple(title for title, one in named.items() if one.unit == "share"),
            indices=tuple(title for title, one in named.items() if one.unit == "index"),
            scale=scale,
            name=source.named(name),
        )

    def plot(
        self,
        ax: Axes | None = None,
        *,
        name: str | None = None,
        kind: Kind = "actual_vs_predicted",
        scatter_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the stored values."""
        ax = self._open(ax, despine)
        x, y, is_log = np.asarray(self.y_pred), np.asarray(self.y_true), self.scale == "log"
        shows_actual = kind == "actual_vs_predicted"
        if is_log:
            x = np.maximum(x, 0)
            _log_scale(ax, "xy" if shows_actual else "x", min(x.min(), y.min(), ax.dataLim.x0))
        if not shows_actual:
            y = np.log1p(y) - np.log1p(x) if is_log else y - x

        label = entry(self._label(self.name if name is None else name))
        (key,) = ax.plot([], [], linestyle="none", marker="o", markersize=5, label=label)
        style: dict[str, Any] = (
            {"color": key.get_color()} if "c" not in (scatter_kwargs or {}) else {}
        )
        style |= scatter_kwargs or {}
        key.set_color(style.get("color", key.get_color()))
        self.scatter_: Any
        if len(x) > MAX_POINTS:
            self.scatter_ = draw_density(
                ax, x, y, self.sample_weight, key.get_color(), square=shows_actual
            )
            shaded_key(ax, "Stronger colour: more rows", color=key.get_color())
        else:
            self.scatter_ = ax.scatter(x, y, **self._point_style() | style)

        # The line spans all the models on the axes.
        box = ax.dataLim
        ends = [min(box.min), max(box.max)] if shows_actual else box.intervalx.copy()
        heights = ends if shows_actual else [0, 0]
        self.line_ = reference(ax, "perfect", label="Perfect", alpha=0.7, zorder=3)
        self.line_.set_data(ends, heights)
        ax.update_datalim(np.column_stack([ends, heights]))
        ax.autoscale_view()
        residual = "log(1 + actual) - log(1 + predicted)" if is_log else "actual - predicted"
        ax.set_xlabel("Predicted value")
        ax.set_ylabel(
            "Actual value" if shows_actual else residual.capitalize().replace("-", "\N{MINUS SIGN}")
        )
        in_amounts(ax.xaxis)
        in_amounts(ax.yaxis)
        return self._close("upper left" if shows_actual else "upper right")

    def _label(self, name: str | None) -> str:
        lines = [] if name is None else [plain(name)]
        for title, value in self.values.items():
            write: Any = decimal if title in self.indices else number
            if title in self.percentages:
                write = percent
            lines.append(f"{plain(title, 60)} {write(value)}")
        return "\n".join(lines)

    def _point_style(self) -> dict[str, Any]:
        """Make points smaller and fainter as they grow in number."""
        crowding = np.sqrt(len(self.y_true) / 200)
        area: Any = np.clip(24 / crowding, 7, 30)
        if (weights := self.sample_weight) is not None:
            area = np.clip(area * np.divide(weights, np.mean(weights)), 1, 400)
        return {"s": area, "alpha": np.clip(0.7 / crowding, 0.3, 0.8), "linewidths": 0}


def _log_scale(ax: Axes, axes: str, lowest: float) -> None:
    """Make axes logarithmic, with a linear stretch from 0 to 1 if they must hold a zero."""
    for axis in axes:
        options = (
            {"value": "log"} if lowest > 0 else {"value": "symlog", "linthresh": 1, "linscale": 0.4}
        )
        getattr(ax, f"set_{axis}scale")(**options)
