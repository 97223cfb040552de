"""Metrics by segment, beside a hand-written polars query."""

import numpy as np
import polars as pl

import sk_evalkit as ek
from tests.benchmarks.harness import Case

METRICS = ["roc_auc", "ks", "log_loss"]


def scored(n_rows, n_segments):
    rng = np.random.default_rng(0)
    proba = 1 / (1 + np.exp(1.5 - rng.normal(size=n_rows)))
    return (rng.random(n_rows) < proba).astype(int), proba, rng.integers(n_segments, size=n_rows)


def polars_query(frame):
    """One sort and one pass over the groups. Unlike ours, it is right only without ties."""
    y, p = pl.col("y"), pl.col("p")
    positives, negatives = y.sum().cast(float), (1 - y).sum().cast(float)
    tp, fp = y.cum_sum(), (1 - y).cum_sum()
    query = (
        frame.lazy()
        .with_columns(loss=-pl.when(y == 1).then(p).otherwise(1 - p).log())
        .sort("p", descending=True)
        .group_by("by")
        .agg(
            auc=(tp * (1 - y)).sum() / (positives * negatives),
            ks=(tp / positives - fp / negatives).abs().max(),
            log_loss=pl.col("loss").mean(),
        )
        .sort("by")
    )
    return query.collect().drop("by").to_numpy()
