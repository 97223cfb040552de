"""The gap statistic, which compares a clustering with those of data that has no clusters."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils import check_random_state

from sk_evalkit._parallel import run_tasks
from sk_evalkit._statistics.clusters.points import as_points, find_missing
from sk_evalkit._typing import Estimator, Floats, Ints, Seed
from sk_evalkit._validation.options import choice, flag, whole_number
from sk_evalkit.metrics.clustering import inertia
from sk_evalkit.selection.elbow import DEFAULT_K, as_cluster_counts, k_parameter_of
from sk_evalkit.selection.refitting import prepare, seeded, takes_matrix

type Extent = tuple[Floats, Floats, Floats | None]


@dataclass(frozen=True, eq=False, repr=False)
class GapResult:
    """The gap statistic for each number of clusters, and the number that it chooses.

    Attributes
    ----------
    k : ndarray of int
        The numbers of clusters, in rising order.
    gap : ndarray
        The mean log inertia of the reference data minus the log inertia of the data.
    standard_error : ndarray
        The standard deviation of the references' log inertia, times sqrt(1 + 1 / n_references).
    inertia : ndarray
        The inertia of the data.
    """

    k: Ints
    gap: Floats
    standard_error: Floats
    inertia: Floats

    @property
    def first_k(self) -> int | None:
        """The published rule: the smallest k whose gap is at most a standard error below the next.

        None if the gap is still rising at the largest k.
        """
        return self._smallest_k(margin=None)

    @property
    def best_k(self) -> int | None:
        """The same, passing over any k that a later one beats by four standard errors.

        The published rule can stop at a level step far below the peak: two clusters fit three
        equidistant blobs no better than they fit uniform data.
        """
        return self._smallest_k(margin=4)

    def _smallest_k(self, margin: float | None) -> int | None:
        gap, error = self.gap, self.standard_error
        for at in np.flatnonzero(gap[:-1] >= gap[1:] - error[1:]):
            if margin is None or gap[at] >= (gap - margin * error)[at:].max():
                return int(self.k[at])
        return None

    def __repr__(self) -> str:
        best = self.best_k
        verdict = f"still rising at k = {self.k[-1]}" if best is None else f"best k = {best}"
        rows = (
            f"{k:>4} {gap:>8.3f} {error:>11.3f}" + ("  <-" if k == best else "")
            for k, gap, error in zip(self.k, self.gap, self.standard_error, strict=True)
        )
        return "\n".join([f"Gap statistic: {verdict}", "   k      gap  std. error", *rows])


def gap_statistic(
    estimator: Estimator,
    X: ArrayLike,
    k: ArrayLike = DEFAULT_K,
    *,
    param: str | None = None,
    n_references: int = 20,
    reference: Literal["pca", "box"] = "pca",
    n_jobs: int | None = None,
    random_state: Seed = None,
    progress: bool = True,
) -> GapResult:
    """Choose the number of clusters, which may be one, by the gap statistic.

    The gap (Tibshirani, Walther and Hastie, 2001) is how far the log inertia lies below its mean
    over uniform data of the same extent, clustered in the same way.

    Parameters
    ----------
    estimator : clusterer or pipeline
        It is cloned. A pipeline's transformers are fitted once, and the reference data is drawn
        in the space that they produce, which must be dense.
    X : array-like of shape (n_samples, n_features)
        The rows to cluster.
    k : array-like of int, default=range(1, 11)
        Two or more numbers of clusters. The largest only serves to judge the one before it.
        The default stops below the number of rows.
    param : str, optional
        The clusterer's parameter for the number of clusters. By default `n_clusters`, or else
        `n_components` or `k`.
    n_references : int, default=20
        How many uniform data sets to cluster.
    reference : {"pca", "box"}, default="pca"
        Whether the box that holds them follows the principal axes of the data, or its features.
        With "box", one elongated cluster can pass for several.
    n_jobs : int, optional
        How many data sets to cluster at once. The result does not depend on it.
    random_state : int or RandomState instance, optional
        Seeds the reference data, and the clusterer unless it has a seed.
    progress : bool, default=True
        Whether to show a progress bar on a terminal.

    Returns
    -------
    GapResult
        With the choice, `best_k`; that of the published rule, `first_k`; and the arrays `k`,
        `gap`, `standard_error` and `inertia`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(200, n_features=5, centers=3, random_state=0)
    >>> ek.gap_statistic(KMeans(), X, range(1, 6), random_state=0).best_k
    3
    """
    counts = np.sort(as_cluster_counts(k, "k", at_least=2))
    whole_number(2, "").check("n_references", n_references)
    choice(("pca", "box"), "").check("reference", reference)
    flag("").check("progress", progress)
    seeds = check_random_state(random_state).randint(2**31 - 1, size=1 + n_references).tolist()

    _, clusterer, seen = prepare(estimator, X, seeds[0])
    if takes_matrix(clusterer):
        raise ValueError("estimator takes a precomputed matrix, but the gap needs coordinates.")
    param, points = k_parameter_of(clusterer, param), _check_points(seen)
    if k is DEFAULT_K:
        counts = counts[: max(len(points) - 1, 2)]
    if counts[-1] >= len(points):
        raise ValueError(f"k must stay below the {len(points)} rows of X, got {counts[-1]}.")

    extent = _extent(points, reference)
    observed, *references = run_tasks(
        partial(_inertias, clusterer, param, counts, points),
        [(extent if index else None, seed) for index, seed in enumerate(seeds)],
        n_jobs=n_jobs,
        progress=progress,
        description="Gap statistic",
    )
    with np.errstate(divide="ignore"):  # A perfect fit has an infinite gap.
        logs = np.log(references)
        gap = logs.mean(axis=0) - np.log(observed)
    return GapResult(counts, gap, logs.std(axis=0) * np.sqrt(1 + 1 / n_references), observed)


def _check_points(X: Any) -> Floats:
    if issparse(X):
        raise ValueError(
            "X reaches the clusterer sparse, but the reference data would be dense. "
            "Add a step such as TruncatedSVD."
        )
    points: Floats = as_points(X)
    find_missing(points)
    if not np.ptp(points, axis=0).any():
        raise ValueError("All rows of X are equal, which leaves nothing to cluster.")
    return points


def _extent(points: Floats, reference: str) -> Extent:
    """Return two corners of the box around the centred rows, and its axes if it is rotated."""
    centred, axes = points - points.mean(axis=0), None
    if reference == "pca":
        axes = np.linalg.svd(centred, full_matrices=False).Vh
        centred = centred @ axes.T
    return centred.min(axis=0), centred.max(axis=0), axes


def _inertias(
    clusterer: Estimator,
    param: str,
    counts: Ints,
    points: Floats,
    task: tuple[Extent | None, int],
) -> Floats:
    """Cluster the points or, given an extent, as many uniform ones, for each k."""
    extent, seed = task
    if extent is not None:
        low, high, axes = extent
        uniform = np.random.default_rng(seed).uniform(low, high, (len(points), len(low)))
        points = points.mean(axis=0) + (uniform if axes is None else uniform @ axes)
    clusterer = seeded(clusterer, seed)

    def labels(k: int) -> Any:
        # Not every clusterer accepts a single cluster.
        if k == 1:
            return np.zeros(len(points), dtype=np.intp)
        return clone(clusterer).set_params(**{param: k}).fit_predict(points)

    return np.array([inertia(points, labels(k)) for k in counts.tolist()])
