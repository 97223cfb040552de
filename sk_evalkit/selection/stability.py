"""Whether the clusters come back when the rows are drawn again."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state, indexable
from sklearn.utils.validation import check_is_fitted

from sk_evalkit._parallel import run_tasks
from sk_evalkit._predictions import decoded
from sk_evalkit._typing import Estimator, Floats, Ints, Seed
from sk_evalkit._undefined import warn_undefined
from sk_evalkit._validation.options import flag, whole_number
from sk_evalkit.scoring.adapter import take_rows
from sk_evalkit.scoring.estimators import final_estimator
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.selection.refitting import prepare, seeded, takes_matrix

# Hennig's readings of a mean Jaccard recovery.
STABLE = 0.75
DISSOLVED = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class ClusterStability:
    """How well each cluster is recovered on resamples.

    Attributes
    ----------
    clusters, sizes : ndarray of int
        Each cluster's label and number of rows. Noise is not a cluster.
    jaccard : ndarray
        Each cluster's mean recovery, from 0 to 1. NaN if no resample held any of its rows.
    score : float
        The mean of `jaccard`, in which small clusters count as much as large ones.
    labels : ndarray of int
        Each row's cluster.
    """

    clusters: Ints
    sizes: Ints
    jaccard: Floats
    score: float
    labels: Ints

    def __repr__(self) -> str:
        rows = (
            f"{cluster:>7} {size:>9,} {value:>8.3f}  {_reading(value)}"
            for cluster, size, value in zip(self.clusters, self.sizes, self.jaccard, strict=True)
        )
        head = [f"Cluster stability: {self.score:.3f}", "cluster      rows  Jaccard"]
        return "\n".join([*head, *rows])


def _reading(jaccard: float) -> str:
    if np.isnan(jaccard):
        return "never drawn"
    if jaccard <= DISSOLVED:
        return "dissolved"
    return "stable" if jaccard >= STABLE else "doubtful"


def cluster_stability(
    estimator: Estimator,
    X: ArrayLike,
    *,
    n_resamples: int = 50,
    n_jobs: int | None = None,
    random_state: Seed = None,
    progress: bool = True,
) -> ClusterStability:
    """Refit a clusterer on bootstrap resamples, and measure how well each cluster comes back.

    Each refit is on the distinct rows of a resample, about 63% of all. Over those, a cluster's
    recovery is its greatest Jaccard similarity to a cluster of the refit: the rows in both over the
    rows in either. A mean of 0.75 or more marks a stable cluster, and 0.5 or less a dissolved one.
    Stable does not mean separated: k-means halves a long, even cloud in the same place every time.

    Parameters
    ----------
    estimator : clusterer, pipeline or fitted search
        If it is fitted, its own clusters of X are the ones judged: those of `predict`, or else of
        a copy that is fitted to X. Copies are refitted, with all steps of a pipeline.
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows to cluster, or the precomputed matrix that the clusterer takes.
    n_resamples : int, default=50
        How many times to refit.
    n_jobs : int, optional
        How many fits to run at once. The result does not depend on it.
    random_state : int or RandomState instance, optional
        Seeds the resamples, and each step that has no seed.
    progress : bool, default=True
        Whether to show a progress bar on a terminal.

    Returns
    -------
    ClusterStability
        With the arrays `clusters`, `sizes` and `jaccard`, each row's `labels`, and the mean over
        the clusters, `score`: from 0 to 1, and NaN for fewer than two clusters.

    References
    ----------
    C. Hennig (2007). Cluster-wise assessment of cluster stability. Computational Statistics &
    Data Analysis 52, 258-271.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.cluster import KMeans
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(200, n_features=5, centers=3, random_state=0)
    >>> ek.cluster_stability(KMeans(3), X, n_resamples=10, random_state=0).score
    1.0
    """
    whole_number(1, "").check("n_resamples", n_resamples)
    flag("").check("progress", progress)
    (X,) = indexable(X)
    first, *seeds = check_random_state(random_state).randint(2**31 - 1, size=1 + n_resamples)
    labels = _own_labels(estimator, X, first)
    clusters, sizes = np.unique(labels[labels >= 0], return_counts=True)
    task = partial(_recovery, estimator, X, labels, clusters)
    recoveries = run_tasks(task, seeds, n_jobs=n_jobs, progress=progress, description="Stability")
    jaccard = np.ma.masked_invalid(recoveries).mean(axis=0).filled(np.nan)
    score = np.nan
    if len(clusters) > 1:
        score = float(np.nanmean(jaccard))
    else:
        warn_undefined("Cluster stability", "there are fewer than two clusters", stacklevel=2)
    return ClusterStability(clusters, sizes, jaccard, score, labels)


def _own_labels(estimator: Estimator, X: Any, seed: int) -> Ints:
    try:
        check_is_fitted(final_estimator(estimator))
    except NotFittedError:
        return _fit_labels(estimator, X, seed)
    fold = Fold(estimator, X)
    found = fold.predictions("clusters")
    fold.warn_of_other_clusters(found)
    return np.asarray(decoded(found.outputs["clusters"]))


def _fit_labels(estimator: Estimator, X: Any, seed: int, rows: Ints | None = None) -> Ints:
    _, clusterer, seen = prepare(estimator, X, seed)
    links = getattr(clusterer, "connectivity", None)
    if rows is not None and links is not None and not callable(links):
        clusterer.set_params(connectivity=csr_array(links)[rows][:, rows])
    return np.asarray(seeded(clusterer, seed).fit_predict(seen))


def _recovery(estimator: Estimator, X: Any, labels: Ints, clusters: Ints, seed: int) -> Floats:
    """Return each cluster's best Jaccard similarity on one resample, or NaN if none is drawn."""
    # A row counts once, or a clusterer that goes by density would take its copies for a cluster.
    drawn = np.unique(np.random.default_rng(seed).integers(len(labels), size=len(labels)))
    sample = take_rows(X, drawn)
    if takes_matrix(estimator):
        sample = take_rows(sample, drawn, axis=1)
    before, after = labels[drawn], _fit_labels(estimator, sample, seed, drawn)
    is_shared = (before >= 0) & (after >= 0)
    (old, new), shared = np.unique(
        [before[is_shared], after[is_shared]], axis=1, return_counts=True
    )
    old, sizes = clusters.searchsorted(old), np.zeros(len(clusters))
    np.add.at(sizes, clusters.searchsorted(before[before >= 0]), 1)
    best = np.zeros(len(clusters))
    np.maximum.at(best, old, shared / (sizes[old] + np.bincount(after[after >= 0])[new] - shared))
    return np.where(sizes > 0, best, np.nan)
