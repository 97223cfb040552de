"""Cluster metrics for each number of clusters, by fitting or from a fitted search."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from sk_evalkit._metric import Metric
from sk_evalkit._parallel import run_tasks
from sk_evalkit._registry import lookup
from sk_evalkit._typing import Estimator, Floats, Ints
from sk_evalkit.scoring.estimators import Steps
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.selection.elbow import best_of_each_k, k_parameter_of
from sk_evalkit.selection.refitting import prepare
from sk_evalkit.selection.results import SearchScores, results_of, score_keys

type Measure = Literal["cluster_r2", "inertia"]


def sweep(
    estimator: Estimator,
    X: Any,
    y: Any,
    k: Ints,
    metrics: Sequence[Metric],
    *,
    param: str | None,
    space: str | None,
    sample_weight: Any,
    n_jobs: int | None,
    progress: bool,
) -> Floats:
    """Fit for each k, and return a (metrics, k) array with NaN where one is undefined."""
    for metric in metrics:
        if y is None and metric.is_foreign and "likelihoods" not in metric.outputs:
            raise ValueError(f"{metric.name} compares clusters with known labels: pass y.")
    steps, clusterer, seen = prepare(estimator, X, seed=0)
    task = partial(
        _measure, steps, clusterer, k_parameter_of(clusterer, param), seen,
        X=X, y=y, metrics=metrics, space=space, weights=sample_weight,
    )  # fmt: skip
    rows = run_tasks(task, k.tolist(), n_jobs=n_jobs, progress=progress, description="Elbow")
    return np.transpose(rows)


def _measure(
    steps: Steps,
    clusterer: Estimator,
    param: str,
    seen: Any,
    k: int,
    *,
    X: Any,
    y: Any,
    metrics: Sequence[Metric],
    space: str | None,
    weights: Any,
) -> list[float]:
    model = clone(clusterer).set_params(**{param: k})
    # Not every clusterer accepts a single cluster, and only a mixture's is of its own kind.
    if k == 1 and not hasattr(model, "score_samples"):
        model = KMeans(1, init="random", n_init=1, random_state=0)
    if hasattr(model, "predict"):  # The fold fits any other itself.
        weighted = weights is not None and has_fit_parameter(model, "sample_weight")
        model.fit(seen, **{"sample_weight": weights} if weighted else {})
    fold = Fold(Pipeline([*steps, ("clusterer", model)]) if steps else model, X, y)
    served = (fold.serve(metric, weights, space) for metric in metrics)
    return [float(one.quietly(one.statistic_of(predictions))) for one, predictions in served]


def read_sweep(
    search: Estimator, measure: Measure | None, metrics: Mapping[str, Metric], param: str | None
) -> tuple[Measure, Ints, Floats, dict[str, Floats]]:
    """Return what the curve measures, each k, the curve, and other metrics at its candidates."""
    measure, curve = _curve_scores(search, measure)
    param, best = best_of_each_k(curve.results["params"], curve.means, param)
    k, chosen = np.array(list(best)), list(best.values())
    found = {}
    for key, metric in metrics.items():
        scores = SearchScores.from_search(search, key)
        values = scores.means[chosen]
        is_void = ~np.isfinite(values)
        if metric.judging:  # It compares clusters, and without two a scorer gives a stand-in.
            is_void |= (k == 1) | (values == min(map(metric.as_score, metric.range)))
        found[key] = np.where(is_void, np.nan, scores.name.sign * values)
    return measure, k, curve.name.sign * curve.means[chosen], found


def _curve_scores(search: Estimator, measure: Measure | None) -> tuple[Measure, SearchScores]:
    """Find the scores of a search that can have an elbow."""
    wanted = get_args(Measure.__value__) if measure is None else (measure,)
    scored = (SearchScores.from_search(search, key) for key in score_keys(results_of(search)))
    stored = {one.name.label: one for one in scored}
    for name in wanted:
        if scores := stored.get(lookup(name).label):
            return name, scores
    raise ValueError(f"search must have scored {' or '.join(wanted)}, but has {list(stored)}.")
