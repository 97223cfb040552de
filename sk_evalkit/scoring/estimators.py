"""Look through pipelines, searches and other wrappers to the estimator that does the work."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, ClusterMixin, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from sk_evalkit._typing import Estimator

type Steps = list[tuple[str, Any]]


def unwrap(estimator: Estimator) -> tuple[Steps, Estimator]:
    """Return the named steps that X passes through, and the estimator that it reaches."""
    steps: Steps = []
    while True:
        if isinstance(estimator, Pipeline):
            steps += estimator.steps[:-1]
            estimator = estimator.steps[-1][1]
        elif isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif isinstance(estimator, TransformedTargetRegressor):
            estimator = getattr(estimator, "regressor_", estimator.regressor)
        elif isinstance(estimator, RFE) and hasattr(estimator, "estimator_"):
            steps.append(("rfe", estimator))
            estimator = estimator.estimator_
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            return steps, estimator


def final_estimator(estimator: Estimator) -> Estimator:
    """Return the estimator inside all wrappers."""
    return unwrap(estimator)[1]


def transform(steps: Steps, X: Any) -> Any:
    """Pass X through fitted steps. "passthrough" and resamplers leave it as it is."""
    for _, step in steps:
        if hasattr(step, "transform"):
            X = step.transform(X)
    return X


def count_features(estimator: Estimator) -> int | None:
    """Count the features that reach the final estimator, or return None if it cannot be told."""
    final = final_estimator(estimator)
    parameters = final.get_params().values() if hasattr(final, "get_params") else ()
    # An ensemble of pipelines knows only its raw inputs, and a kernel's columns are rows.
    hidden = any(
        isinstance(value, Pipeline | RFE) or (isinstance(value, str) and value == "precomputed")
        for value in parameters
    )
    # CatBoost forgets its count when pickled, and then gives 0.
    return None if hidden else int(getattr(final, "n_features_in_", 0) or 0) or None


def distance_of(clusterer: Estimator) -> dict[str, Any]:
    """Return the `metric` and `metric_params` by which a clusterer measures distance."""
    if str(getattr(clusterer, "affinity", "")).startswith("precomputed"):
        return {"metric": "affinity"}
    metric = getattr(clusterer, "metric", None) or "euclidean"
    parameters = dict(getattr(clusterer, "metric_params", None) or {})
    if metric in ("minkowski", "p"):
        metric, parameters = "minkowski", {"p": getattr(clusterer, "p", None) or 2, **parameters}
        if parameters == {"p": 2}:
            metric, parameters = "euclidean", {}
    return {"metric": metric, "metric_params": parameters or None}


def may_have_recoded(estimator: Estimator) -> bool:
    """Tell whether this is a model of `LogisticRegressionCV` whose classes look like its codes.

    It scores models that it fills in without fitting. From scikit-learn 1.10 on, their classes
    are floats from 0, and the user's labels are not kept.
    """
    if type(estimator) is not LogisticRegression or hasattr(estimator, "n_features_in_"):
        return False
    classes = np.asarray(getattr(estimator, "classes_", []))
    n_classes = len(classes)
    return n_classes > 1 and classes.dtype.kind == "f" and np.array_equal(classes, range(n_classes))


def task_of(estimator: Estimator) -> str:
    """Tell "classification", "regression" and "clustering" apart."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise ValueError(f"estimator must be an estimator instance, got {estimator!r}.")
    final = final_estimator(estimator)
    for one in (estimator, final):
        # A mixin that stands after BaseEstimator cannot set the tags.
        kind = str(get_tags(one).estimator_type) if hasattr(one, "__sklearn_tags__") else ""
        if kind == "classifier" or isinstance(one, ClassifierMixin):
            return "classification"
        if kind == "regressor" or isinstance(one, RegressorMixin):
            return "regression"
        # Mixture models cluster, but are tagged as density estimators.
        if kind.lower().startswith(("clusterer", "density")) or isinstance(one, ClusterMixin):
            return "clustering"
    if is_search(final):
        return task_of(final.estimator)
    raise ValueError(
        f"{type(estimator).__name__} is not a classifier, regressor or clusterer: "
        "it has neither scikit-learn's tags nor its mixins."
    )


def is_search(estimator: Estimator) -> bool:
    """Tell whether an estimator tunes another one."""
    return "return_train_score" in getattr(estimator, "__dict__", ())
