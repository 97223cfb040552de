"""What a report should know about the way that a model was trained."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import ParameterGrid
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sk_evalkit._typing import Estimator
from sk_evalkit._validation.options import is_number
from sk_evalkit.scoring.estimators import is_search

type Loss = tuple[str, float]
"""("tweedie", power) or ("quantile", alpha)."""

# Where scikit-learn, LightGBM, XGBoost and CatBoost keep a loss's name and its parameter.
_LOSS_NAMES = ("loss", "criterion", "objective", "loss_function")
_POWERS = ("variance_power", "tweedie_variance_power", "power")
_QUANTILES = ("quantile", "quantile_alpha", "alpha")


def _layers(estimator: Estimator) -> list[Estimator]:
    """List an estimator and those inside it that predict for it, whether fitted or not."""
    from sklearn.ensemble import BaggingRegressor  # slow to import, and only a report needs it

    inner = None
    if isinstance(estimator, Pipeline):
        inner = estimator.steps[-1][1]
    elif isinstance(estimator, TransformedTargetRegressor):
        inner = estimator.regressor
    elif isinstance(estimator, RFE | BaggingRegressor | MultiOutputRegressor):
        inner = estimator.estimator
    elif is_search(estimator) or isinstance(estimator, FrozenEstimator):
        inner = vars(estimator).get("best_estimator_", estimator.estimator)
    return [estimator] if inner is None else [estimator, *_layers(inner)]


def loss_of(estimator: Estimator) -> Loss | None:
    """Return the loss of a regressor that does not aim at squared error, if it is a known one."""
    layers = _layers(estimator)
    search = next((one for one in layers if is_search(one) and not is_fitted(one)), None)
    losses = set(map(loss_of, _variants(search))) if search else {_own_loss(layers[-1])}
    loss = losses.pop() if len(losses) == 1 else None
    # A quantile survives a transformation of the target. A deviance does not.
    is_transformed = any(isinstance(layer, TransformedTargetRegressor) for layer in layers)
    return None if loss and loss[0] != "quantile" and is_transformed else loss


def _variants(search: Estimator) -> Iterator[Estimator]:
    """Give a search's estimator each of the listed settings that could bear on its loss."""
    grids = vars(search).get("param_grid", vars(search).get("param_distributions", {}))
    for grid in grids if isinstance(grids, list | tuple) else [grids]:
        bearing = {
            key: values
            for key, values in grid.items()
            if isinstance(values, Sequence | np.ndarray)
            and (
                key.rpartition("__")[2] in (*_LOSS_NAMES, *_POWERS, *_QUANTILES)
                or any(hasattr(value, "predict") for value in values)
            )
        }
        for settings in ParameterGrid(bearing):
            yield clone(search.estimator).set_params(**clone(settings, safe=False))


def _own_loss(final: Estimator) -> Loss | None:
    settings = {
        key: value for key, value in final.get_params(deep=False).items() if value is not None
    }
    named = [settings[key] for key in _LOSS_NAMES if isinstance(settings.get(key), str)]
    text = " ".join([type(final).__name__, *named]).lower()
    for pair in text.replace(":", " ").replace(";", " ").split():  # "Quantile:alpha=0.9"
        key, _, value = pair.partition("=")
        if value and key in (*_POWERS, *_QUANTILES):
            settings[key] = float(value)

    def first(keys: tuple[str, ...], default: float) -> Any:
        return next((settings[key] for key in keys if key in settings), default)

    if "quantile" in text:
        alpha = first(_QUANTILES, 0.9 if "objective" in settings else 0.5)
        return ("quantile", float(np.ravel(alpha)[0])) if np.size(alpha) == 1 else None
    for word, power in (("poisson", 1), ("gamma", 2), ("tweedie", first(_POWERS, 1.5))):
        if word in text and power:
            return "tweedie", power
    return None


def is_fitted(estimator: Estimator) -> bool:
    """Tell whether an estimator has been fitted."""
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def is_tuned_afresh(estimator: Estimator) -> bool:
    """Tell whether a clone would search for its settings again."""
    return any(map(is_search, _layers(estimator))) and not isinstance(estimator, FrozenEstimator)


def own_cut(estimator: Estimator) -> float | None:
    """Return the threshold that a classifier was given or has tuned, if any."""
    settings = vars(_layers(estimator)[-1])
    cut = settings.get("best_threshold_", settings.get("threshold"))
    return float(cut) if cut is not None and is_number(cut) else None


def grid_edges(estimator: Estimator) -> list[tuple[str, Any, str]]:
    """List the parameters whose best value is the "smallest" or "largest" that a search tried."""
    edges = []
    for search in _layers(estimator):
        results = vars(search).get("cv_results_", {})
        for name, best in vars(search).get("best_params_", {}).items():
            tried = [one[name] for one in results.get("params", ()) if name in one]
            if not all(map(is_number, tried)) or len(set(tried)) < 3:
                continue
            # Nothing lies below 0, the least count allowed, nor above a share of 1.
            least = 2 if name.endswith(("n_clusters", "min_samples_split")) else 1
            is_floor = best == 0 or (1 <= best <= least and all(one % 1 == 0 for one in tried))
            is_share = name.endswith(("ratio", "subsample", "fraction", "max_features", "samples"))
            if best == min(tried) and not is_floor:
                edges.append((name, best, "smallest"))
            elif best == max(tried) and not (best == 1 and is_share):
                edges.append((name, best, "largest"))
    return edges
