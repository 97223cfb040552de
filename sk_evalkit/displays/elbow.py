"""The elbow chart, for choosing the number of clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._registry import METRICS, lookup
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Estimator, Floats, Ints
from sk_evalkit._validation.options import Parameter, choice, flag
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._parameters import Metrics, as_metric_list, metric_list
from sk_evalkit.displays._sources import model_name
from sk_evalkit.displays._style import (
    GUIDE,
    Axes,
    Line2D,
    Style,
    dot,
    in_amounts,
    in_percent,
    merged,
    new_axes,
)
from sk_evalkit.displays._text import number, percent, plain
from sk_evalkit.displays.base import Display
from sk_evalkit.metrics._cluster_parameters import PARAMETERS
from sk_evalkit.scoring.adapter import count_rows
from sk_evalkit.scoring.resolve import as_metric, named_metrics
from sk_evalkit.selection.elbow import DEFAULT_K, as_cluster_counts, strongest_bend
from sk_evalkit.selection.gap import GapResult, gap_statistic
from sk_evalkit.selection.sweeps import Measure, read_sweep, sweep

GAP = "gap"

type Panels = Axes | Sequence[Axes] | None


@dataclass(kw_only=True, eq=False, repr=False)
class ElbowDisplay(
    Display,
    estimator=Parameter("estimator", "A clusterer, or a pipeline that ends in one. It is cloned."),
    k=Parameter(
        "array-like of int",
        "The numbers of clusters. Start at 1, and go a few past the largest plausible number. "
        "Those above the number of rows are left out.",
    ),
    y=Parameter("array-like of shape (n_samples,)", "Known labels, for panels that need them."),
    space=PARAMETERS["space"],
    param=Parameter(
        "str",
        "The clusterer's parameter for their number. By default `n_clusters`, or else "
        "`n_components` or `k`.",
    ),
    metric=choice(
        ("cluster_r2", "inertia"),
        "Draw the share of variance explained, or the inertia. A search must have scored it.",
    ),
    panels=metric_list(
        "What to draw beside the elbow: metrics or scorers such as 'silhouette' and 'neg_bic', "
        "or with an estimator 'gap', for the gap statistic.",
        at_least=0,
    ),
    n_jobs=Parameter("int", "The number of fits to run in parallel, on joblib's current backend."),
    progress=flag("Show a progress bar on a terminal or in a notebook."),
    ax=Parameter(
        "matplotlib Axes or a list of them",
        "Where to draw: one axes for the elbow, and one for each panel.",
    ),
):
    """Variance explained or inertia against the number of clusters, with the elbow if there is one.

    Parameters
    ----------
    k : ndarray of int
        The numbers of clusters, in rising order.
    values : ndarray
        The metric for each.
    metric : {"cluster_r2", "inertia"}, default="cluster_r2"
        What the values are.
    elbow : int, default=None
        The result of `find_elbow`. None is shown as "No clear elbow".
    bend : int, default=None
        Where the curve bends most, which is shown if there is no elbow.
    panel_values : dict of ndarray, default={}
        Further metrics by name, NaN where one is undefined.
    panel_metrics : dict, default={}
        The metric or scorer of each panel whose name is not a metric's.
    gap : GapResult, default=None
        The result behind the panel named "gap".
    name : str, default=None
        The model's name.

    Attributes
    ----------
    ax_, figure_, line_
        The matplotlib objects of the elbow.
    axes_ : list of Axes
        The elbow's axes, then each panel's.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(200, n_features=5, centers=4, random_state=0)
    >>> ek.ElbowDisplay.from_estimator(KMeans(random_state=0), X, panels=["silhouette"]).elbow
    4
    """

    k: Ints
    values: Floats
    metric: Measure = "cluster_r2"
    elbow: int | None = None
    bend: int | None = None
    panel_values: Mapping[str, Floats] = field(default_factory=dict)
    panel_metrics: Mapping[str, Any] = field(default_factory=dict)
    gap: GapResult | None = None
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        k: ArrayLike = DEFAULT_K,
        *,
        y: ArrayLike | None = None,
        param: str | None = None,
        metric: Measure = "cluster_r2",
        panels: Metrics = (),
        space: str | None = None,
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        name: str | None = None,
        ax: Panels = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Fit a clusterer for each number of clusters, and draw how well each fits."""
        counts = np.sort(as_cluster_counts(k, "k", at_least=3))
        counts = counts[counts <= count_rows(X)]
        if len(counts) < 3:
            raise ValueError(f"k needs 3 values that do not exceed the {count_rows(X)} rows of X.")
        metrics = _panel_metrics(panels)
        _check_axes(ax, 1 + len(metrics))
        common: dict[str, Any] = {"param": param, "n_jobs": n_jobs, "progress": progress}
        gap, scored = None, {key: one for key, one in metrics.items() if one is not None}
        if len(scored) < len(metrics):
            if sample_weight is not None:
                raise ValueError("The 'gap' panel takes no sample_weight.")
            gap = gap_statistic(
                estimator, X, counts[counts < count_rows(X)], random_state=0, **common
            )
        values, *rows = sweep(
            estimator, X, y, counts, [lookup(metric), *scored.values()],
            space=space, sample_weight=sample_weight, **common,
        )  # fmt: skip
        found = dict(zip(scored, rows, strict=True))
        if gap is not None:
            found[GAP] = np.r_[gap.gap, np.nan][: len(counts)]
        display = cls._of(counts, metric, values, {key: found[key] for key in metrics}, scored)
        display.gap, display.name = gap, model_name(estimator, name)
        return display.plot(ax, curve_kwargs=curve_kwargs, despine=despine)

    @classmethod
    def from_search(
        cls,
        search: Estimator,
        *,
        param: str | None = None,
        metric: Measure | None = None,
        panels: Metrics = (),
        name: str | None = None,
        ax: Panels = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw a fitted search. Each number of clusters stands for its best candidate."""
        metrics = {key: one for key, one in _panel_metrics(panels).items() if one is not None}
        if len(metrics) < len(as_metric_list(panels)):
            raise ValueError("The 'gap' panel needs the data: use from_estimator.")
        measure, counts, values, found = read_sweep(search, metric, metrics, param)
        display = cls._of(counts, measure, values, found, metrics)
        display.name = model_name(search.estimator, name)
        return display.plot(ax, curve_kwargs=curve_kwargs, despine=despine)

    @classmethod
    def _of(
        cls,
        k: Ints,
        metric: Measure,
        values: Floats,
        panel_values: Mapping[str, Floats],
        panel_metrics: Mapping[str, Metric],
    ) -> Self:
        defined = np.isfinite(values)
        if defined.sum() < 3:
            raise ValueError(f"{metric} is defined for fewer than 3 values of k.")
        bend = strongest_bend(k[defined], values[defined])
        return cls(
            k=k,
            values=values,
            metric=metric,
            elbow=bend.k if bend.is_clear else None,
            bend=bend.k,
            panel_values=panel_values,
            panel_metrics=panel_metrics,
        )

    def plot(
        self,
        ax: Panels = None,
        *,
        name: str | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the stored values."""
        count = 1 + len(self.panel_values)
        axes: Sequence[Axes | None] = _check_axes(ax, count) or [None]
        if len(axes) < count:
            axes = new_axes(count, figsize=(4.2 * count, 3.8), layout="constrained")
        label = entry(plain((self.name if name is None else name) or ""))
        style = merged({"marker": "o", "markersize": 4, "label": label}, curve_kwargs)
        panels = []
        for own, (key, values) in zip(axes[1:], self.panel_values.items(), strict=True):
            panels.append(self._open(own, despine))
            if key == GAP and self.gap is not None:
                self._draw_gap(self.gap, style)
            else:
                self._draw_panel(as_metric(self.panel_metrics.get(key, key)), values, style)
        # The elbow comes last, so that `ax_` ends up as its own.
        self.axes_: list[Axes] = [self._open(axes[0], despine), *panels]
        self._draw_elbow(lookup(self.metric), style)
        return self

    def _draw_elbow(self, metric: Metric, style: Style) -> None:
        (self.line_,) = self.ax_.plot(self.k, self.values, **style)
        is_share = metric.unit == "share"
        self._mark(self.line_, self.elbow, "Elbow", "No clear elbow", is_share)
        if self.elbow is None and self.bend is not None:
            hollow = {"fillstyle": "none", "markeredgecolor": self.line_.get_color()}
            self._mark(self.line_, self.bend, "Strongest bend", "", is_share, **hollow)
        self.ax_.update_datalim([(self.k[0], 0)])
        self._finish(metric.label, is_share)

    def _draw_panel(self, metric: Metric, values: Floats, style: Style) -> None:
        (line,) = self.ax_.plot(self.k, values, **style)
        label, is_share = plain(metric.label), metric.unit == "share"
        if metric.best is not None:
            best = None if np.isnan(values).all() else self.k[first_best(metric.as_score(values))]
            self._mark(line, best, "Best", "Undefined", is_share)
            label += f" ({metric.best}er is better)"
        self._finish(label, is_share)

    def _draw_gap(self, result: GapResult, style: Style) -> None:
        (line,) = self.ax_.plot(result.k, result.gap, **style)
        bars = result.gap - result.standard_error, result.gap + result.standard_error
        self.ax_.vlines(result.k, *bars, color=line.get_color(), linewidth=1)
        self._mark(line, result.best_k, "Chosen", "Still rising", is_share=False)
        self._finish("Gap statistic ± standard error", is_share=False)

    def _mark(
        self, line: Line2D, k: int | None, what: str, otherwise: str, is_share: bool, **style: Any
    ) -> None:
        """Mark a line at one k, or say in the legend why there is none."""
        color = line.get_color()
        if k is None:
            self.ax_.plot([], [], linestyle="none", color=color, label=otherwise)
            return
        value = np.asarray(line.get_ydata())[np.asarray(line.get_xdata()) == k][0]
        label = f"{what} at k = {k}: {percent(value) if is_share else number(value)}"
        dot(self.ax_, k, value, color, markersize=11, label=label, **style)
        self.ax_.axvline(k, color=color, linestyle=":", linewidth=0.9, gid=GUIDE)

    def _finish(self, label: str, is_share: bool) -> None:
        ax = self.ax_
        ax.update_datalim([(self.k[0], 0), (self.k[-1], 0)], updatey=False)
        ax.locator_params(axis="x", integer=True, nbins=12)
        ax.set(xlabel="Number of clusters, k", ylabel=label)
        if is_share:
            in_percent(ax.yaxis, whole=False)
        else:
            in_amounts(ax.yaxis)
        self._close("lower right" if is_share else "upper right")


def _panel_metrics(panels: Metrics) -> dict[str, Metric | None]:
    """Look the panels up, in order. The gap is no metric, and gets None."""
    given = as_metric_list(panels)
    scored = [one for one in given if not (isinstance(one, str) and one == GAP)]
    metrics = list(named_metrics(scored, {}, judging=True).items()) if scored else []
    for _, metric in metrics:
        if not metric.is_foreign and (
            metric.outputs != ("clusters",) or metric.name not in METRICS
        ):
            raise ValueError(f"panels must be cluster scores, but holds {metric.name}.")
    if len(given) > len(scored) + 1:
        raise ValueError("panels names 'gap' more than once.")
    place = given.index(GAP) if len(given) > len(scored) else None
    return dict(metrics if place is None else [*metrics[:place], (GAP, None), *metrics[place:]])


def _check_axes(ax: Panels, n_panels: int) -> list[Axes]:
    axes = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if ax is not None and len(axes) != n_panels:
        raise ValueError(f"ax must hold {n_panels} axes, one for each panel, got {len(axes)}.")
    return axes
