"""Choose the number of clusters at the elbow of the inertia curve, if it has one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from sk_evalkit._typing import Estimator, Floats, Ints
from sk_evalkit._validation.arrays import as_column, check_lengths
from sk_evalkit.selection.results import SearchScores, score_keys

# An elbow's drop in log inertia is at least SHARPNESS times the sum of two things: the drop that
# the slope over the next LOOK_AHEAD points would give, and what a lucky fit can gain on another.
SHARPNESS = 1.5
LOOK_AHEAD = 3
LUCK = 0.04
MOST_RISE = 0.25

# One stretched Gaussian bends at k = 2 as well. But in any Gaussian, three clusters explain at
# least 1.27 times what two do, the ratio on a line. Below that, a milder bend will do.
GAUSSIAN_GAIN = 1.25
SHARPNESS_AT_TWO = 1.1

DEFAULT_K = range(1, 11)

CURVE_SCORERS = ("cluster_r2", "neg_inertia")
K_PARAMETERS = ("n_clusters", "n_components", "k")


def find_elbow(k: ArrayLike, values: ArrayLike) -> int | None:
    """Find the number of clusters after which more clusters stop paying off.

    On data without clusters, inertia falls as a power of k: a straight line on log-log axes,
    though it looks bent on plain ones. The elbow is the k at which the log-log slope flattens
    most, provided that the slope before it is clearly steeper than the slope after it. A bend
    at k = 2 counts only if a third cluster adds less than it would to any single Gaussian.

    Parameters
    ----------
    k : array-like of shape (n_values,)
        Three or more distinct numbers of clusters, in any order. The smallest and the largest
        cannot be the elbow, so start at 1 and go a few past the largest plausible number.
    values : array-like of shape (n_values,)
        For each k, the inertia, its negative, or the share of variance explained.

    Returns
    -------
    int or None
        The elbow's k, or None if the curve has no clear elbow.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.find_elbow([1, 2, 3, 4, 5, 6], [100, 50, 10, 9, 8, 7])
    3
    >>> print(ek.find_elbow([1, 2, 3, 4, 5, 6], [100, 50, 33, 25, 20, 17]))
    None
    """
    bend = strongest_bend(k, values)
    return bend.k if bend.is_clear else None


class Bend(NamedTuple):
    """Where a curve bends most, if anywhere, and whether that makes an elbow."""

    k: int | None
    is_clear: bool


def strongest_bend(k: ArrayLike, values: ArrayLike) -> Bend:
    """Find the k that comes nearest to being an elbow, or is the clearest one."""
    counts, curve = as_cluster_counts(k, "k", at_least=3), as_column(values, "values")
    check_lengths(k=counts, values=curve)
    order = counts.argsort()
    counts, inertia = counts[order], _as_inertia(curve[order])
    if inertia[0] == 0:
        return Bend(None, False)
    fitted = (inertia / inertia[0]).clip(min=1e-12)  # The floor stands in for zero.
    # The best inertia never rises with k, and falls less and less. Anything else is a poor fit.
    falling = np.minimum.accumulate(fitted)
    steps = np.diff(counts)
    corners = isotonic_regression(np.diff(falling) / steps, weights=steps).blocks
    best = np.interp(counts, counts[corners], falling[corners])
    sharpness = _sharpness(np.log(counts), np.log(best), np.log(fitted / falling))
    clearness = sharpness / SHARPNESS
    if counts[2] == 3:
        is_gaussian = 1 - best[2] >= GAUSSIAN_GAIN * (1 - best[1])
        clearness[0] = min(clearness[0], 0.99) if is_gaussian else sharpness[0] / SHARPNESS_AT_TWO
    at = int(clearness.argmax())
    return Bend(int(counts[1 + at]) if clearness[at] > 0 else None, bool(clearness[at] >= 1))


def _sharpness(x: Floats, y: Floats, rises: Floats) -> Floats:
    """Divide the drop to each inner point by what the slope after it, and luck, would give."""
    at = np.arange(1, len(x) - 1)
    ahead = np.minimum(at + LOOK_AHEAD, len(x) - 1)
    slope_after = (y[at] - y[ahead]) / (x[ahead] - x[at])
    # Poor fits just after a point flatten its slope, and show how large luck is there. Near the
    # end, fewer points are left to show it.
    seen = [rises[i : j + 1].max() for i, j in zip(at, ahead, strict=True)]
    luck = LUCK * LOOK_AHEAD / (ahead - at) + np.minimum(seen, MOST_RISE)
    return np.asarray((y[at - 1] - y[at]) / (slope_after * (x[at] - x[at - 1]) + luck))


def as_cluster_counts(k: Any, name: str, *, at_least: int) -> Ints:
    """Check a list of distinct numbers of clusters."""
    counts = as_column(k, name)
    if counts.min() < 1 or (counts % 1).any():
        raise ValueError(f"{name} must hold numbers of clusters: whole numbers from 1 upward.")
    if len(np.unique(counts)) < len(counts):
        raise ValueError(f"{name} holds a number of clusters more than once.")
    if len(counts) < at_least:
        raise ValueError(f"{name} needs at least {at_least} values, got {len(counts)}.")
    return counts.astype(np.intp)


def _as_inertia(values: Floats) -> Floats:
    """Turn a curve that is ordered by k into a multiple of the inertia."""
    rounding = 1e-9
    if values.max() <= 0:
        return -values
    is_share = values[-1] > values[0]
    if values.min() < -rounding or (is_share and values.max() > 1 + rounding):
        raise ValueError(
            "values must be inertias, which fall as k grows, their negatives, or shares of "
            f"variance between 0 and 1. These run from {values[0]:g} to {values[-1]:g}."
        )
    return 1 - values if is_share else values


def k_parameter_of(clusterer: Estimator, param: str | None) -> str:
    """Name a clusterer's own parameter for the number of clusters, dropping a pipeline prefix."""
    return find_k_parameter(clusterer.get_params(deep=False), param and param.rpartition("__")[2])


def find_k_parameter(names: Iterable[str], param: str | None = None) -> str:
    """Pick the parameter that sets the number of clusters, with any pipeline prefix."""
    names = sorted(names)
    if param is not None:
        if param not in names:
            raise ValueError(f"param={param!r} is not one of the parameters {names}.")
        return param
    for wanted in K_PARAMETERS:
        if found := [name for name in names if name.rpartition("__")[2] == wanted]:
            break
    if len(found) != 1:
        raise ValueError(
            f"Cannot tell which of {found or names} is the number of clusters: pass param."
        )
    return found[0]


def best_of_each_k(
    candidates: Sequence[Mapping[str, Any]], scores: Floats, param: str | None
) -> tuple[str, dict[int, int]]:
    """Return the parameter for k, and for each k in rising order its best candidate."""
    param = find_k_parameter(set().union(*candidates), param)
    # In order of rising score, each k ends up with its best candidate, the first among equals.
    best = {
        candidates[index][param]: int(index)
        for index in np.argsort(-scores, kind="stable")[::-1]
        if np.isfinite(scores[index]) and candidates[index].get(param) is not None
    }
    if len(best) < 3:
        raise ValueError(
            f"An elbow needs finite scores for at least 3 values of {param}, got {len(best)}."
        )
    return param, dict(sorted(best.items()))


@dataclass(frozen=True, repr=False)
class _RefitElbow:
    metric: str | None
    param: str | None

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(refit_elbow, self.metric, param=self.param), ()

    def __repr__(self) -> str:
        options = (f"{name}={value!r}" for name, value in vars(self).items() if value is not None)
        return f"refit_elbow({', '.join(options)})"

    def __call__(self, cv_results: Mapping[str, Any]) -> int:
        scores = self._scores(cv_results)
        param, best = best_of_each_k(cv_results["params"], scores, self.param)
        k = list(best)
        curve = scores[list(best.values())]
        if curve[-1] < curve[0] or curve.max() > 1 + 1e-9 or curve.min() < -1e-9 < 0 < curve.max():
            raise ValueError(
                f"refit_elbow needs a search scored by {' or '.join(CURVE_SCORERS)}, but the "
                f"scores run from {curve[0]:g} to {curve[-1]:g} as {param} grows."
            )
        bend = strongest_bend(k, curve)
        if bend.k is None or not bend.is_clear:
            hint = "" if bend.k is None else f" The strongest bend is at {bend.k}."
            raise ValueError(
                f"There is no clear elbow for {param} from {k[0]} to {k[-1]}.{hint} Widen the "
                "range, choose by silhouette, or ask gap_statistic whether there are any clusters."
            )
        return best[bend.k]

    def _scores(self, cv_results: Mapping[str, Any]) -> Floats:
        scored = score_keys(cv_results)
        wanted = CURVE_SCORERS if self.metric is None else (self.metric,)
        for name in (*wanted, "score"):
            if name in scored:
                return SearchScores.from_results(cv_results, name).means
        raise ValueError(
            f"refit_elbow looks for the metric {' or '.join(map(repr, wanted))}, but the search "
            f"scored {scored}. Pass as metric the key of its inertia or cluster R² scorer."
        )


def refit_elbow(metric: str | None = None, *, param: str | None = None) -> _RefitElbow:
    """Make a search refit the candidate at the elbow, as `find_elbow` locates it.

    Where other parameters vary too, each number of clusters stands for its best candidate.
    Candidates without a finite score are left out.

    Parameters
    ----------
    metric : str, optional
        In a search with several scorers, the key of the one that gives the cluster R² or the
        negative inertia. By default "cluster_r2", or else "neg_inertia". A search with a single
        scorer must use one of these two.
    param : str, optional
        The searched parameter that is the number of clusters. By default `n_clusters`, or else
        `n_components` or `k`, of the estimator or of any step of a pipeline.

    Returns
    -------
    callable
        The value for a search's `refit`. It raises a ValueError if there is no elbow.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.model_selection import GridSearchCV
    >>> X, _ = make_blobs(200, n_features=5, centers=4, random_state=0)
    >>> search = GridSearchCV(
    ...     KMeans(random_state=0),
    ...     {"n_clusters": range(1, 9)},
    ...     scoring=ek.get_scorer("cluster_r2"),
    ...     cv=ek.WholeDataSplit(),
    ...     refit=ek.refit_elbow(),
    ...     error_score="raise",
    ... )
    >>> search.fit(X).best_params_
    {'n_clusters': 4}
    """
    for name, value in (("metric", metric), ("param", param)):
        if not isinstance(value, str | None):
            raise ValueError(f"{name} must be a name or None, got {type(value).__name__}.")
    return _RefitElbow(metric, param)


# Fitted searches are pickled with their rule, so it goes by its public path.
refit_elbow.__module__ = "sk_evalkit"
