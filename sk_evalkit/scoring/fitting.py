"""Fit a clone on some rows, with the weights and groups that it can use."""

from typing import Any

from sklearn import get_config
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from sk_evalkit._typing import Estimator, Floats, Ints
from sk_evalkit.scoring.estimators import is_search


def fit_clone(
    estimator: Estimator, X: Any, y: Any, weights: Floats | None, groups: Ints | None
) -> Estimator:
    """Fit a copy of an estimator."""
    model = clone(estimator)
    metadata: dict[str, Any] = {}
    if weights is not None and (argument := weight_argument(model)):
        metadata[argument] = weights
    if groups is not None:
        # Not every estimator with folds of its own can pass groups on, but all take the folds.
        splitters = _grouped_splitters(model)
        model.set_params(**{key: list(cv.split(X, y, groups)) for key, cv in splitters.items()})
        if _routes(model, "groups"):
            metadata["groups"] = groups
    try:
        model.fit(X, y, **metadata)
    except ValueError as error:
        if groups is None or "'groups' parameter should not be None" not in str(error):
            raise
        raise ValueError(
            "groups did not reach a grouped splitter that gets only some of the model's rows. "
            "For one inside another's folds, call sklearn.set_config(enable_metadata_routing=True)."
        ) from error
    return model


def _routes(estimator: Estimator, name: str) -> bool:
    is_on = get_config()["enable_metadata_routing"]
    return bool(is_on and get_routing_for_object(estimator).consumes("fit", [name]))


def _grouped_splitters(estimator: Estimator) -> dict[str, Any]:
    """Find the splitters that need groups and get the same rows as the estimator."""
    found: dict[str, Any] = {}
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            if hasattr(step, "fit_resample"):
                break
            if hasattr(step, "get_params"):
                found |= {f"{name}__{key}": cv for key, cv in _grouped_splitters(step).items()}
    elif isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        inner = _grouped_splitters(estimator.regressor)
        found = {f"regressor__{key}": cv for key, cv in inner.items()}
    elif get_routing_for_object(getattr(estimator, "cv", None)).consumes("split", ["groups"]):
        found["cv"] = estimator.cv
    return found


def weight_argument(estimator: Estimator) -> str | None:
    """Name the argument by which `fit` takes weights, or return None if it takes none."""
    if isinstance(estimator, Pipeline) and any(
        hasattr(step, "fit_resample") for _, step in estimator.steps
    ):
        return None  # the resampled rows have no weights
    if get_config()["enable_metadata_routing"]:
        request = get_routing_for_object(estimator)
        if isinstance(request, MetadataRequest):
            is_declined = request.fit.requests.get("sample_weight") is False
            is_taken = has_fit_parameter(estimator, "sample_weight") and not is_declined
        else:
            is_taken = _routes(estimator, "sample_weight")
        return "sample_weight" if is_taken else None
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = weight_argument(last)
        return inner and f"{name}__{inner}"
    if isinstance(estimator, TransformedTargetRegressor):
        inner = estimator.regressor
        return "sample_weight" if inner is None else weight_argument(inner)
    if is_search(estimator) or type(estimator) is RFE:
        return weight_argument(estimator.estimator)
    if hasattr(estimator, "named_estimators"):  # voting and stacking
        members = [one for _, one in estimator.estimators if not isinstance(one, str)]
        return "sample_weight" if {*map(weight_argument, members)} == {"sample_weight"} else None
    return None
