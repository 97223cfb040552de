"""Distances between rows, one tile at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.utils.extmath import safe_sparse_dot

from sk_evalkit._statistics.clusters.points import (
    CANCELLATION,
    Points,
    middle,
    squared_gaps,
    squared_norms,
    take,
)
from sk_evalkit._statistics.threads import Map, product, threaded_map
from sk_evalkit._typing import Floats, Ints

type Rows = Ints | slice
type Measure = Callable[[Rows], Floats]
type Distance = str | Callable[..., float]

# Beyond this many features the matrix product is nearly all the work, and BLAS threads it itself.
WIDE = 128

ALIASES = {
    "l1": "cityblock",
    "l2": "euclidean",
    "manhattan": "cityblock",
    "nan_euclidean": "euclidean",
    "infinity": "chebyshev",
    "p": "minkowski",
}
BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
NAMES = frozenset({
    *ALIASES, *ALIASES.values(), *BOOLEAN, "braycurtis", "canberra", "correlation", "cosine",
    "hamming", "haversine", "jensenshannon", "mahalanobis", "path", "precomputed",
    "seuclidean", "sqeuclidean",
})  # fmt: skip


class Space(ABC):
    """Rows under a distance.

    Tiles hold raw values, which are ordered as the distances are but may be cheaper. A search for
    an extreme finishes only the winner.
    """

    gains_from_threads = True
    raw_power = 1
    """Raw values are proportional to this power of the distance."""

    def threaded_map(self, n_pairs: float) -> AbstractContextManager[Map]:
        """Provide a `map` for jobs that measure about this many pairs in all."""
        return threaded_map(n_pairs if self.gains_from_threads else 0)

    @abstractmethod
    def measure_from(self, rows: Rows) -> Measure:
        """Return a function from other rows to the tile of raw values, which is the caller's.

        Given the very object `rows`, it returns a tile with an exact zero diagonal.
        """

    def finish(self, raw: Floats) -> Floats:
        """Turn raw values into distances, in place."""
        return raw

    def raw(self, distance: Any) -> Any:
        """Undo `finish`."""
        return distance

    def refine(self, raw: float, row: int, other: int) -> float:
        """Give the raw value of one pair in full precision."""
        return raw

    def pairs(self, rows: Ints, others: Ints) -> Floats:
        """Return the raw values of some pairs, in full precision."""
        parts = (slice(start, start + 32) for start in range(0, len(rows), 32))
        diagonals = (self.measure_from(rows[part])(others[part]).diagonal() for part in parts)
        return np.fromiter(chain.from_iterable(diagonals), np.float64, len(rows))


class Euclidean(Space):
    """Squared distances as one matrix product, with close pairs computed again directly.

    The distance is the root of the square or, if `square_times` is given, that multiple of it.
    A square below `blur` is rounding in the points themselves, and counts as 0.
    """

    def __init__(self, points: Points, square_times: float | None = None, blur: float = 0) -> None:
        self.points, self.square_times, self.blur = points, square_times, blur
        self.raw_power = 1 if square_times else 2
        if issparse(points):
            self.norms = squared_norms(points)
            return
        self.gains_from_threads = points.shape[1] <= WIDE
        # The rows [x, 1, |x|²] times the rows [-2y, |y|², 1] are |x - y|².
        self.extended = np.empty((len(points), points.shape[1] + 2))
        self.coordinates = np.subtract(points, middle(points), out=self.extended[:, :-2])
        self.norms = squared_norms(self.coordinates)
        self.extended[:, -2] = 1
        self.extended[:, -1] = self.norms

    def measure_from(self, rows: Rows) -> Measure:
        expand = self._expand_sparse(rows) if issparse(self.points) else self._expand(rows)
        # A pair can cancel only if its two norms are alike, so those of `rows` decide.
        limits = 2 * CANCELLATION * self.norms[rows] + self.blur
        limit = limits.max()

        def measure(others: Rows) -> Floats:
            tile = expand(others)
            if others is rows:
                np.fill_diagonal(tile, np.inf)
            if tile.min() < limit:
                at, other_at = np.divmod(np.flatnonzero(tile < limits[:, None]), tile.shape[1])
                tile[at, other_at] = self.pairs(pick(rows, at), pick(others, other_at))
            if others is rows:
                np.fill_diagonal(tile, 0)
            return tile

        return measure

    def pairs(self, rows: Ints, others: Ints) -> Floats:
        squares = squared_gaps(self.points, rows, self.points, others)
        squares[squares < self.blur] = 0
        return squares

    def _expand(self, rows: Rows) -> Measure:
        left = -2 * take(self.extended, rows)
        left[:, -2] = self.norms[rows]
        left[:, -1] = 1
        if self.gains_from_threads:
            return lambda others: product(left, take(self.extended, others))
        return lambda others: left @ take(self.extended, others).T

    def _expand_sparse(self, rows: Rows) -> Measure:
        right = csr_array(-2 * self.points[rows].T)

        def expand(others: Rows) -> Floats:
            tile: Floats = safe_sparse_dot(self.points[others], right, dense_output=True).T
            tile += self.norms[rows, None]
            tile += self.norms[others]
            return tile

        return expand

    def finish(self, raw: Floats) -> Floats:
        if self.square_times:
            return np.multiply(raw, self.square_times, out=raw)
        return np.sqrt(raw, out=raw)

    def raw(self, distance: Any) -> Any:
        return distance / self.square_times if self.square_times else distance**2

    def refine(self, raw: float, row: int, other: int) -> float:
        return float(self.pairs(np.array([row]), np.array([other]))[0])


class Tabulated(Space):
    """Distances that a function of two sets of rows supplies."""

    def __init__(self, tabulate: Callable[[Rows, Rows], Floats], in_python: bool = False) -> None:
        # Python code holds the interpreter's lock, and hears Ctrl-C only in the main thread.
        self.tabulate, self.gains_from_threads = tabulate, not in_python

    def measure_from(self, rows: Rows) -> Measure:
        def measure(others: Rows) -> Floats:
            tile = self.tabulate(rows, others)
            if others is rows:
                np.fill_diagonal(tile, 0)
            if not np.isfinite(tile.max()):
                raise ValueError(
                    "metric gives NaN or infinity for some rows of X, "
                    "as 'correlation' does for a constant row."
                )
            return tile

        return measure


def pick(rows: Rows, positions: Any) -> Any:
    """Return the row numbers at some positions of a selection."""
    return positions + rows.start if isinstance(rows, slice) else rows[positions]


def make_space(points: Points, metric: Distance, params: Mapping[str, Any]) -> Space:
    """Choose how to compute a distance that `settle_metric` has named."""
    if metric == "euclidean" and not params:
        return Euclidean(points)
    if metric == "sqeuclidean" and not params:
        return Euclidean(points, square_times=1)
    if metric == "cosine" and not params and (norms := squared_norms(points)).all():
        # Between unit vectors, the cosine distance is half the squared Euclidean one.
        units = points / np.sqrt(norms)[:, None]
        units = csr_array(units) if issparse(units) else units
        return Euclidean(units, square_times=0.5, blur=1e-26)

    function: Callable[..., Floats] = _dense_distances
    takes_sparse = metric == "cityblock" or callable(metric)
    if (metric in ("cosine", "haversine") and not params) or (takes_sparse and issparse(points)):
        function = pairwise_distances
    if issparse(points):
        # A sparse matrix, unlike a sparse array, narrows its indices to what scikit-learn takes.
        points = csr_matrix((points.data, points.indices, points.indptr), shape=points.shape)
    if metric in BOOLEAN:
        points = points.astype(bool)
    # SciPy takes a function that is named like one of its distances for that one. A partial has
    # no name, and keeps the function's parameters apart from SciPy's own.
    options = {"metric": metric, **params}
    if callable(metric):
        options = {"metric": partial(metric, **params)}
    try:
        function(points[:1], points[:1], **options)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"metric={metric!r} fails on X with metric_params named {list(params)}: "
            + str(error).partition("\n")[0]
        ) from error
    return Tabulated(
        lambda rows, others: function(points[rows], points[others], **options), callable(metric)
    )


def _dense_distances(left: Points, right: Points, **options: Any) -> Floats:
    """Call SciPy, which takes only dense rows, on a few sparse rows at a time."""
    if not issparse(left):
        return np.asarray(cdist(left, right, **options))
    step = max(2**20 // left.shape[1], 1)

    def pieces(points: Points) -> Any:
        return (points[start : start + step].toarray() for start in range(0, points.shape[0], step))

    return np.block([[cdist(a, b, **options) for b in pieces(right)] for a in pieces(left)])


def settle_metric(
    metric: Distance,
    params: Mapping[str, Any] | None,
    X: Points,
    rows: Rows,
    weights: Floats | None,
) -> tuple[Distance, dict[str, Any]]:
    """Resolve aliases, and estimate from all rows what SciPy would estimate from each tile."""
    # scikit-learn takes these two among a distance's parameters; they never change a value.
    params = {k: v for k, v in (params or {}).items() if k not in ("n_jobs", "working_memory")}
    if callable(metric):
        return metric, params
    metric = ALIASES.get(metric, metric)
    if metric == "minkowski" and params.keys() <= {"p"} and params.get("p", 2) in (1, 2):
        return "cityblock" if params.get("p") == 1 else "euclidean", {}
    needed = {"seuclidean": "V", "mahalanobis": "VI"}.get(metric)
    if needed and needed not in params:
        params[needed] = _estimate_scale(metric, needed, X[rows], weights)
    return metric, params


def _estimate_scale(metric: str, needed: str, points: Points, weights: Floats | None) -> Floats:
    """Return the features' variances, "V", or their inverse covariance matrix, "VI"."""
    problem = f"metric={metric!r} needs metric_params={{{needed!r}: ...}} when X"
    if issparse(points):
        raise ValueError(f"{problem} is sparse.")
    centred = points - middle(points)
    centred -= np.average(centred, axis=0, weights=weights)
    variances = np.average(centred**2, axis=0, weights=weights)
    if not variances.all():
        raise ValueError(f"{problem} has a constant feature.")
    count = len(points) if weights is None else np.maximum(weights, 1).sum()
    variances *= count / (count - 1)
    if needed == "V":
        return np.asarray(variances)
    scales = np.sqrt(np.outer(variances, variances))
    covariance = np.cov(centred, rowvar=False, aweights=weights, ddof=0) * count / (count - 1)
    correlation = covariance / scales
    if np.linalg.matrix_rank(correlation) < len(correlation):
        raise ValueError(f"{problem} has linearly dependent features.")
    return np.asarray(np.linalg.inv(correlation) / scales)
