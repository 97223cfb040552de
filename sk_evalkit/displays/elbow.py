"""The elbow chart, for choosing the number of clusters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from sk_evalkit._parallel import run_tasks
from sk_evalkit._registry import Metric, find_metric, lookup
from sk_evalkit._statistics.sorting import first_best
from sk_evalkit._typing import Estimator, Floats, Ints
from sk_evalkit._validation.options import Parameter, choice, flag
from sk_evalkit.displays._candidates import Candidates
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._parameters import Metrics, as_metric_list, metric_list
from sk_evalkit.displays._sources import default_name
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
from sk_evalkit.displays.base import Arguments, Display
from sk_evalkit.scoring.adapter import count_rows
from sk_evalkit.scoring.estimators import final_estimator, unwrap
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.selection.elbow import as_cluster_counts, find_elbow, find_k_parameter
from sk_evalkit.selection.results import SearchScores, score_keys

Measure: TypeAlias = Literal["cluster_r2", "inertia"]
Panels: TypeAlias = Axes | Sequence[Axes] | None


@dataclass(kw_only=True, eq=False, repr=False)
class ElbowDisplay(
    Display,
    estimator=Parameter("estimator", "A clusterer, or a pipeline that ends in one. It is cloned."),
    k=Parameter(
        "array-like of int",
        "The numbers of clusters. Start at 1, and go a few past the largest plausible number.",
    ),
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
        "Cluster metrics to draw beside the elbow, such as 'silhouette' and 'dunn'.", at_least=0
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
    panel_values : dict of ndarray, default={}
        Further metrics by name, NaN where one is undefined.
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
    panel_values: Mapping[str, Floats] = field(default_factory=dict)
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        k: ArrayLike = range(1, 11),
        *,
        param: str | None = None,
        metric: Measure = "cluster_r2",
        panels: Metrics = (),
        sample_weight: ArrayLike | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        name: str | None = None,
        ax: Panels = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Fit a clusterer for each number of clusters, and draw how well each fits."""
        arguments = dict(locals())
        cls._check(cls.from_estimator, arguments)
        counts = np.sort(as_cluster_counts(k, "k", at_least=3))
        metrics = [lookup(metric), *_cluster_metrics(panels)]
        _check_axes(ax, len(metrics))
        own_name = param and param.rpartition("__")[2]
        param = find_k_parameter(final_estimator(estimator).get_params(deep=False), own_name)
        task = partial(_score_k, estimator, X, sample_weight, param, metrics)
        rows = run_tasks(
            task, counts.tolist(), n_jobs=n_jobs, progress=progress, description="Elbow"
        )
        return cls._of(arguments, counts, metrics, np.transpose(list(rows)))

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
        arguments = dict(locals())
        cls._check(cls.from_search, arguments)
        main = _curve_scores(search, metric)
        params = main.results["params"]
        param = find_k_parameter(set().union(*params), param)
        best = Candidates(list(main.folds()), params, 1).best_per_setting([param])
        best = [index for index in best if params[index].get(param) is not None]
        best.sort(key=lambda index: params[index][param])
        counts = as_cluster_counts([params[index][param] for index in best], param, at_least=3)
        metrics = [lookup(main.name.name), *_cluster_metrics(panels)]
        scores = [main, *(SearchScores.from_search(search, one.name) for one in metrics[1:])]
        values = np.array([one.name.sign * one.means[best] for one in scores])
        # With one cluster, a scorer's stand-in is not a value of the metric.
        for one, row in zip(metrics[1:], values[1:], strict=True):
            row[~np.isfinite(row) | ((counts == 1) & (one.name not in get_args(Measure)))] = np.nan
        return cls._of({**arguments, "estimator": search.estimator}, counts, metrics, values)

    @classmethod
    def _of(cls, arguments: Arguments, k: Ints, metrics: list[Metric], values: Floats) -> Self:
        defined = np.isfinite(values[0])
        if defined.sum() < 3:
            raise ValueError(f"{metrics[0].name} is defined for fewer than 3 values of k.")
        return cls._show(
            arguments,
            k=k,
            values=values[0],
            metric=metrics[0].name,
            elbow=find_elbow(k[defined], values[0][defined]),
            panel_values={one.name: row for one, row in zip(metrics[1:], values[1:], strict=True)},
            name=default_name(arguments),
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
        self._check(self.plot, locals())
        curves = [(self.metric, self.values), *self.panel_values.items()]
        axes: Sequence[Axes | None] = _check_axes(ax, len(curves)) or [None]
        if len(axes) < len(curves):
            axes = new_axes(len(curves), figsize=(4.2 * len(curves), 3.8), layout="constrained")
        name = self.name if name is None else name
        self.axes_: list[Axes] = []
        # The elbow comes last, so that `ax_` and `line_` end up as its own.
        for place, (metric, values) in reversed(list(enumerate(curves))):
            self.axes_.insert(0, self._open(axes[place], despine))
            self.line_ = self._draw(lookup(metric), values, not place, name, curve_kwargs)
        return self

    def _draw(
        self, metric: Metric, values: Floats, is_elbow: bool, name: str | None, style: Style | None
    ) -> Line2D:
        ax, k = self.ax_, np.asarray(self.k)
        write: Any = percent if metric.name == "cluster_r2" else number
        marked, verdict = self.elbow, "No clear elbow"
        if not is_elbow:
            marked, verdict = None, "Undefined"
            if not np.isnan(values).all():
                marked = k[first_best(metric.as_score(values))]
        defaults = {"marker": "o", "markersize": 4, "label": entry(plain(name or ""))}
        (line,) = ax.plot(k, values, **merged(defaults, style))
        color = line.get_color()
        if marked is None:
            ax.plot([], [], linestyle="none", color=color, label=verdict)
        else:
            value = values[k == marked][0]
            label = f"{'Elbow' if is_elbow else 'Best'} at k = {marked}: {write(value)}"
            dot(ax, marked, value, color, markersize=11, label=label)
            ax.axvline(marked, color=color, linestyle=":", linewidth=0.9, gid=GUIDE)
        ax.update_datalim([(k[0], 0), (k[-1], 0)], updatey=is_elbow)
        ax.locator_params(axis="x", integer=True, nbins=12)
        direction = "" if is_elbow else f" ({metric.best}er is better)"
        ax.set(xlabel="Number of clusters, k", ylabel=metric.label + direction)
        if write is percent:
            in_percent(ax.yaxis, whole=False)
        else:
            in_amounts(ax.yaxis)
        self._close("lower right" if write is percent else "upper right")
        return line


def _cluster_metrics(panels: Metrics) -> list[Metric]:
    metrics = [lookup(one) for one in as_metric_list(panels)]
    for metric in metrics:
        if metric.statistic.response != "clusters" or find_metric(metric.name) is None:
            raise ValueError(f"panels must be cluster scores, but holds {metric.name}.")
    if len({metric.name for metric in metrics}) < len(metrics):
        raise ValueError("panels names a metric more than once.")
    return metrics


def _check_axes(ax: Panels, n_panels: int) -> list[Axes]:
    axes = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if ax is not None and len(axes) != n_panels:
        raise ValueError(f"ax must hold {n_panels} axes, one for each panel, got {len(axes)}.")
    return axes


def _curve_scores(search: Estimator, metric: Measure | None) -> SearchScores:
    """Find the scores of a search that can have an elbow."""
    wanted = get_args(Measure) if metric is None else (metric,)
    keys = score_keys(search.cv_results_) if hasattr(search, "cv_results_") else ["score"]
    stored = {one.name.label: one for one in map(partial(SearchScores.from_search, search), keys)}
    for name in wanted:
        if scores := stored.get(lookup(name).label):
            return replace(scores, name=replace(scores.name, name=name))
    raise ValueError(f"search must have scored {' or '.join(wanted)}, but has {list(stored)}.")


def _score_k(
    estimator: Estimator, X: Any, weights: Any, param: str, metrics: list[Metric], k: int
) -> list[float]:
    """Cluster the rows into k groups, and compute the metrics in the space of the clusterer."""
    model = clone(estimator)
    steps, clusterer = unwrap(model)
    points = Pipeline(steps).fit_transform(X) if steps else X
    # Not every clusterer accepts a single cluster.
    labels = np.zeros(count_rows(points), dtype=np.intp)
    if k > 1:
        weighted = weights is not None and has_fit_parameter(clusterer, "sample_weight")
        options = {"sample_weight": weights} if weighted else {}
        labels = clusterer.set_params(**{param: k}).fit_predict(points, **options)
    metrics = [Fold(model, X).complete(metric) for metric in metrics]
    return [float(metric.quietly(metric.read(points, labels, weights))) for metric in metrics]
