"""The space in which a clustering is measured."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import ClusterMixin
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer

from sk_evalkit.scoring.adapter import take_rows
from sk_evalkit.scoring.estimators import Steps, transform


def in_space(steps: Steps, X: Any, space: str | None) -> Any:
    """Return X as it leaves the named step, or by default as it enters the first projection.

    The fewer dimensions are kept, the more distinct any clusters look. So candidates that project
    differently can only be compared in the space that they start from.
    """
    if space is None:
        place = first_projection(steps)
        X = transform(steps[:place], X)
        return X if place is None else _before_projection(steps[place][1], X)
    names = ["input", *(name for name, _ in steps)]
    if space not in names:
        raise ValueError(f"space must be one of {names} for this estimator, got {space!r}.")
    return transform(steps[: names.index(space)], X)


def first_projection(steps: Steps) -> int | None:
    """Find the first step that drops dimensions.

    A selector that is followed by scaling or imputing does not count: X needs those to be measured.
    """
    for place, (_, step) in enumerate(steps):
        if _projects(step):
            only_selects = not any(map(_mixes, _all_within(step)))
            if not only_selects or all(map(_mixes, _first_changes(steps[place + 1 :]))):
                return place
    return None


def _projects(step: Any) -> bool:
    """Tell whether a fitted step, or one inside it, is of a kind that drops dimensions."""
    if isinstance(step, Pipeline):
        return first_projection(step.steps) is not None
    return isinstance(step, SelectorMixin) or _mixes(step) or any(map(_projects, _parts(step)))


def _mixes(step: Any) -> bool:
    """Tell whether a step itself makes a few new dimensions out of many."""
    size = getattr(step, "n_components", 0)
    # A kernel map has components too, but more than it is given.
    widens = isinstance(size, int) and size > getattr(step, "n_features_in_", np.inf)
    return (hasattr(step, "n_components") and not widens) or isinstance(step, ClusterMixin)


def _parts(step: Any) -> list[Any]:
    if isinstance(step, FrozenEstimator):
        return [step.estimator]
    if isinstance(step, Pipeline):
        return [inner for _, inner in step.steps]
    if isinstance(step, ColumnTransformer | FeatureUnion):
        return [inner for _, inner, *_ in _inner(step)]
    return []


def _all_within(step: Any) -> list[Any]:
    return [step, *(one for part in _parts(step) for one in _all_within(part))]


def _first_changes(steps: Steps) -> list[Any]:
    """List the first step that changes values, or one for each branch. A selector changes none."""
    for name, step in steps:
        if isinstance(step, Pipeline):
            found = _first_changes(step.steps)
        elif parts := _parts(step):
            found = [one for part in parts for one in _first_changes([(name, part)])]
        else:
            passes = isinstance(step, FunctionTransformer) and step.func is None
            keeps = passes or isinstance(step, SelectorMixin) or not hasattr(step, "transform")
            found = [] if keeps else [step]
        if found:
            return found
    return []


def _inner(step: Any) -> list[Any]:
    return list(step.transformer_list if isinstance(step, FeatureUnion) else step.transformers_)


def _before_projection(step: Any, X: Any) -> Any:
    if isinstance(step, FrozenEstimator):
        return _before_projection(step.estimator, X)
    if isinstance(step, Pipeline):
        return in_space(step.steps, X, None)
    if not isinstance(step, ColumnTransformer | FeatureUnion):
        return X
    blocks = []
    for name, inner, *columns in _inner(step):
        if not (isinstance(inner, str) and inner == "drop"):
            own = take_rows(X, columns[0], axis=1) if columns else X
            if np.size(own):
                block = in_space([(name, inner)], own, None)
                weight = (step.transformer_weights or {}).get(name, 1)
                blocks.append(weight * (block if sparse.issparse(block) else np.asarray(block)))
    return sparse.hstack(blocks) if any(map(sparse.issparse, blocks)) else np.hstack(blocks)
