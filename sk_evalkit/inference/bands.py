"""Pointwise bootstrap bands around curves."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Floats
from sk_evalkit.inference.resampling import Resampling, Units
from sk_evalkit.inference.study import MIN_PER_CLASS, MIN_UNITS, TooLittleData, defined

Band = tuple[Floats, Floats]


def _band(
    statistic: Ranking | Lorenz,
    order: Any,
    heights: Callable[[Any], Floats],
    settings: dict[str, Any],
) -> Band:
    """Take percentiles of a curve's heights. `order` gives the rows one order, whatever theirs."""
    resampling = Resampling(**settings)
    by_row = statistic.contributions()
    if by_row.shape[0] < MIN_UNITS:
        raise TooLittleData(f"Too few rows for a band: it takes at least {MIN_UNITS}.")
    if statistic.weights is None and isinstance(statistic, Ranking):
        units = Units.merged(by_row.indices)
    else:
        units = Units.distinct(np.lexsort([by_row.data, *order]).argsort())
    adder = units.table(by_row).T

    def on_counts(counts: Floats) -> Floats:
        return np.transpose([heights(statistic.with_totals(one)) for one in (adder @ counts).T])

    curves = resampling.run(on_counts, units, width=adder.shape[0])
    defined(curves.sum(axis=0), "the curve")
    low, high = np.nanquantile(curves, [resampling.tail, 1 - resampling.tail], axis=1)
    return low, high


def _ranking_band(
    ranking: Ranking, heights: Callable[[Any], Floats], settings: dict[str, Any]
) -> Band:
    positives = np.count_nonzero(ranking.is_positive)
    if min(positives, len(ranking.is_positive) - positives) < MIN_PER_CLASS:
        raise TooLittleData(
            f"Too few positives or negatives for a band: it takes at least {MIN_PER_CLASS} of each."
        )
    return _band(ranking, [ranking.is_positive, ranking.scores], heights, settings)


def gain_band(ranking: Ranking, fractions: Floats, **settings: Any) -> Band:
    """Bound the gain at each fraction. The settings are those of `Resampling`."""
    return _ranking_band(ranking, lambda resample: resample.gain(fractions), settings)


def roc_band(ranking: Ranking, fprs: Floats, **settings: Any) -> Band:
    """Bound the true positive rate at each false positive rate."""
    return _ranking_band(ranking, lambda resample: resample.true_positive_rate(fprs), settings)


def lorenz_band(lorenz: Lorenz, shares: Floats, **settings: Any) -> Band:
    """Bound the share of the amount at each share of the weight."""
    order = [lorenz.amounts, lorenz.predicted]
    return _band(lorenz, order, lambda resample: np.interp(shares, *resample.curve()), settings)
