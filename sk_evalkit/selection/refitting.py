"""Fit a clusterer again and again, apart from the transformers of its pipeline."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from sk_evalkit._typing import Estimator
from sk_evalkit.scoring.estimators import Steps, distance_of, unwrap


def prepare(estimator: Estimator, X: Any, seed: int) -> tuple[Steps, Estimator, Any]:
    """Fit a copy of the transformers. Return them, the unfitted clusterer, and what it gets."""
    steps, clusterer = unwrap(estimator)
    if not hasattr(clusterer, "fit_predict") or isinstance(clusterer, type):
        raise ValueError(
            f"estimator must be a clusterer, or a pipeline that ends in one, got {clusterer!r}."
        )
    if not steps:
        return [], clone(clusterer), X
    # The names of nested pipelines' steps may repeat.
    fitted = seeded(Pipeline([(str(place), step) for place, (_, step) in enumerate(steps)]), seed)
    seen = fitted.fit_transform(X)
    steps = [(name, step) for (name, _), (_, step) in zip(steps, fitted.steps, strict=True)]
    return steps, clone(clusterer), seen


def seeded(estimator: Estimator, seed: int) -> Estimator:
    """Return a copy in which every part that takes a seed has one."""
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    ]
    return clone(estimator).set_params(**dict.fromkeys(unseeded, int(seed)))


def takes_matrix(estimator: Estimator) -> bool:
    """Tell whether X is a square matrix of distances or affinities, whose columns are rows."""
    steps, clusterer = unwrap(estimator)
    first = steps[0][1] if steps else clusterer
    is_kernel = getattr(first, "kernel", None) == "precomputed"
    return is_kernel or distance_of(first)["metric"] in ("precomputed", "affinity")
