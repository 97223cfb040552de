"""Plain statements about a clustering."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.cluster import KMeans

from sk_evalkit._numbers import counted, listed, percent, written
from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.clusters.points import as_points, distinct_rows
from sk_evalkit._typing import Floats
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit.metrics.clustering import silhouette_samples, silhouette_score
from sk_evalkit.report.baseline import value_of

_MOST_ROWS = 2000
_LEAST_GAP = 0.1


def sizes(rows: Predictions, are_counts: bool) -> Iterator[str]:
    """Give the number of clusters, their sizes and the share of noise."""
    labels = rows.outputs["clusters"]
    mass, is_noise = labels.mass(rows.weights), labels.noise
    found = sorted((mass.astype(np.int64) if are_counts else labels.sizes)[~is_noise], reverse=True)
    unit = "case" if are_counts else "row"
    whole = f"{unit}s are" if are_counts or rows.weights is None else "weight is"
    noise = f"{percent(mass[is_noise].sum() / mass.sum())} of the {whole} noise."
    if not found:
        yield f"There are no clusters: {noise}"
        return
    shown = f"{listed([f'{size:,}' for size in found], 8)} {unit}s"
    if len(found) > 8:
        shown = f"{found[-1]:,} to {found[0]:,} {unit}s, with a median of {np.median(found):,.0f}"
    verb = "is" if len(found) == 1 else "are"
    noise = noise if is_noise.any() else f"No {unit} is noise."
    yield f"There {verb} {counted(len(found), 'cluster')}, of {shown}. {noise}"


def structure(rows: Predictions, are_counts: bool) -> Iterator[str]:
    """Say whether the clusters are more distinct than cuts through one cloud.

    Rings and moons are parted by gaps but not compact, and digits compact but not parted, so
    either will do. The Euclidean silhouette alone is as high for cuts through a flat cloud.
    """
    distance = {"metric": "euclidean", **{k: v for k, v in rows.facts.items() if v is not None}}
    if distance["metric"] == "affinity":
        return
    counts = rows.weights if are_counts else None
    sample = _sample(rows, counts, is_square=distance["metric"] == "precomputed")
    steps = {"metric": distance["metric"], **distance.get("metric_params", {})}
    plain, path = (
        _silhouette(sample, **options)
        for options in (distance, {"metric": "path", "metric_params": steps})
    )
    if np.isnan(plain):
        yield "No cluster structure was found: there are fewer than two clusters of substance."
        return
    # Chance alone leaves gaps among few rows, and large ones on a line.
    noise, width = 1 / np.sqrt(len(sample)), sample.points.shape[1]
    are_parted = path > max(0.6 if width == 1 else 0.15, 3.5 * noise)
    if are_parted:
        # Copies of a few points fill none of the gaps that chance or rounding has left.
        among_distinct = min(3.5 / np.sqrt(len(distinct_rows(sample.points)[0])), 0.75)
        are_parted = path > among_distinct and _far_side(sample, steps) > _LEAST_GAP
    has_cloud = distance["metric"] == "euclidean" and not issparse(sample.points)
    even = _silhouette_of_even_cloud(sample) if has_cloud else np.nan
    are_compact = plain - even > max(0.03, 0.6 * noise)
    values = f"the silhouette is {written(plain, 2)}, and {written(path, 2)} along paths"
    if has_cloud:
        values += f"; cuts through one even cloud reach {written(even, 2)}"
    if len(sample) < (len(rows) if counts is None else counts.sum()):
        values += f" (on {len(sample):,} of the {'rows' if counts is None else 'cases'})"
    if are_parted and are_compact and plain > 0.7:
        yield f"The clusters are well separated: {values}."
    elif are_parted:
        yield f"Gaps part some or all of the clusters: {values}."
    elif are_compact:
        yield f"The clusters are compact, but touch or overlap: {values}."
    elif has_cloud:
        yield f"These clusters show no cluster structure, though others may: {values}."
    else:
        yield f"No clear gaps part the clusters: {values}."


def _sample(rows: Predictions, counts: Floats | None, *, is_square: bool) -> Predictions:
    points = as_points(rows.points)
    kept = np.arange(len(rows))[counted_rows(rows.weights)]
    ends = np.arange(1, len(kept) + 1) if counts is None else counts[kept].cumsum()
    total = int(ends[-1])
    drawn = np.random.default_rng(0).choice(total, min(total, _MOST_ROWS), replace=False)
    kept = kept[ends.searchsorted(np.sort(drawn), side="right")]
    points = points[kept][:, kept] if is_square else points[kept]
    weights = rows.weights if counts is None else None
    return replace(replace(rows, points=None, facts={}, weights=weights).take(kept), points=points)


def _far_side(rows: Predictions, steps: dict[str, Any]) -> float:
    """Return the path silhouette of the rows beyond the cluster that adds most to it.

    The dense core of a skewed cloud is far from its sparse tail, but only a gap keeps the tail far
    from the core too. The other clusters may touch each other, so they are also tried as one.
    """
    labels = rows.outputs["clusters"]
    codes = np.where(labels.noise[labels.codes], -1, labels.codes.astype(np.intp))
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    options: dict[str, Any] = {"metric": "path", "metric_params": steps, "sample_weight": weights}
    widths = silhouette_samples(rows.points, codes, **options)
    leader = np.bincount(labels.codes, widths * weights).argmax()
    is_beyond = (codes >= 0) & (codes != leader)
    as_one = silhouette_samples(rows.points, np.where(codes < 0, -1, is_beyond), **options)
    return float(np.average([widths, as_one], axis=1, weights=weights * is_beyond).max())


def _silhouette(rows: Predictions, **options: Any) -> float:
    return value_of(lookup("silhouette", **options).as_judge(), rows)


def _silhouette_of_even_cloud(rows: Predictions) -> float:
    """Cut a uniform cloud of the same spread into as many clusters."""
    points = rows.points[np.isfinite(rows.points).all(axis=1)]
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    cloud = spreads * np.random.default_rng(0).uniform(-1, 1, (len(points), len(spreads)))
    n_clusters = np.count_nonzero(~rows.outputs["clusters"].noise)
    labels = KMeans(n_clusters, n_init=1, random_state=0).fit_predict(cloud)
    return float(silhouette_score(cloud, labels))
