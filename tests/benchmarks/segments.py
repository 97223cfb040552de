"""Metrics by segment, beside a hand-written polars query."""

import warnings
from functools import partial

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


def cases():
    for n_segments, target in (10, 2), (1000, 2), (50_000, 3):
        y, proba, by = scored(1_000_000, n_segments)
        frame = pl.DataFrame({"y": y, "p": proba, "by": by})
        yield Case(
            f"AUC, KS and log loss, 1M rows in {n_segments:,} segments",
            partial(our_table, y, proba, by),
            {"polars": partial(polars_query, frame)},
            target,
            memory_limit=5 * frame.estimated_size(),
        )
    y, proba, by = scored(1_000_000, 1000)
    frame = pl.DataFrame({"y": y, "p": proba, "by": np.char.add("shop ", by.astype(str))})
    yield Case(
        "AUC, KS and log loss, 1M rows of polars in 1,000 segments of text",
        partial(our_table, *frame.get_columns()),
        {"polars": partial(polars_query, frame)},
    )


def our_table(y, proba, by):
    with warnings.catch_warnings(action="ignore"):  # some small segments hold one class
        return ek.metric_table(METRICS, y, proba, by=by)[METRICS].to_numpy()
