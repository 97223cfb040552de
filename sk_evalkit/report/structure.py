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
from sk_evalkit._statistics.clusters.points import as_points
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit.metrics.clustering import silhouette_score
from sk_evalkit.report.baseline import value_of

_MOST_ROWS = 2000


def sizes(rows: Predictions) -> Iterator[str]:
    """Give the number of clusters, their sizes and the share of noise."""
    labels = rows.outputs["clusters"]
    counts, mass = labels.sizes, labels.mass(rows.weights)
    is_noise = labels.noise
    found = sorted(counts[~is_noise], reverse=True)
    noise = f"{percent(mass[is_noise].sum() / mass.sum())} of the rows are noise."
    if not found:
        yield f"There are no clusters: {noise}"
        return
    shown = f"{listed([f'{size:,}' for size in found], 8)} rows"
    if len(found) > 8:
        shown = f"{found[-1]:,} to {found[0]:,} rows, with a median of {np.median(found):,.0f}"
    verb = "is" if len(found) == 1 else "are"
    noise = noise if is_noise.any() else "No row is noise."
    yield f"There {verb} {counted(len(found), 'cluster')}, of {shown}. {noise}"


def structure(rows: Predictions) -> Iterator[str]:
    """Say whether the clusters are more distinct than cuts through one cloud.

    Rings and moons are parted by gaps but not compact, and digits compact but not parted, so
    either will do. The Euclidean silhouette alone is as high for cuts through a flat cloud.
    """
    distance = {"metric": "euclidean", **{k: v for k, v in rows.facts.items() if v is not None}}
    if distance["metric"] == "affinity":
        return
    sample = _sample(rows, is_square=distance["metric"] == "precomputed")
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
    has_cloud = distance["metric"] == "euclidean" and not issparse(sample.points)
    even = _silhouette_of_even_cloud(sample) if has_cloud else np.nan
    are_compact = plain - even > max(0.03, 0.6 * noise)
    values = f"the silhouette is {written(plain, 2)}, and {written(path, 2)} along paths"
    if has_cloud:
        values += f"; cuts through one even cloud reach {written(even, 2)}"
    if len(sample) < len(rows):
        values += f" (on {len(sample):,} of the rows)"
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


def _sample(rows: Predictions, *, is_square: bool) -> Predictions:
    points = as_points(rows.points)
    kept = np.arange(len(rows))[counted_rows(rows.weights)]
    if len(kept) > _MOST_ROWS:
        kept = np.sort(np.random.default_rng(0).choice(kept, _MOST_ROWS, replace=False))
    points = points[kept][:, kept] if is_square else points[kept]
    return replace(replace(rows, points=None, facts={}).take(kept), points=points)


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
