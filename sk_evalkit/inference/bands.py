"""Pointwise bootstrap bands around curves."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._typing import Floats
from sk_evalkit.inference.bootstrap import defined, percentiles, resample_totals
from sk_evalkit.inference.cells import Cells, cells_of, cells_of_curve
from sk_evalkit.inference.design import MIN_PER_CLASS, Design, TooLittleData
from sk_evalkit.inference.resampling import Resampling

type Band = tuple[Floats, Floats]
type Heights = Callable[[Any], Floats]


def _each(rebuild: Callable[[Floats], Any], heights: Heights, totals: Floats) -> Floats:
    return np.transpose([heights(rebuild(one)) for one in totals.T])


def _band(cells: Cells, heights: Heights, design: Design, resampling: Resampling) -> Band:
    design.require({}, "a band")
    # A curve's heights have no batch axis, so each resample is rebuilt on its own.
    measure = partial(_each, cells.rebuild, heights)
    curves = resample_totals(
        [Cells(cells.table, np.asarray, cells.unseen)], measure, design, resampling
    ).with_unseen[:, 0]
    is_defined = np.isfinite(curves.sum(axis=0))
    defined(curves.sum(axis=0), "the curve")
    low, high = percentiles(curves[:, is_defined], resampling.tail)
    return low, high


def ranking_band(ranking: Ranking, heights: Heights, **settings: Any) -> Band:
    """Bound the heights of any curve of a ranking. The settings are those of `Resampling`."""
    resampling = Resampling(**settings)
    design = Design(len(ranking.scores), ranking.weights, None, resampling.weight_kind)
    if (
        min(map(design.effective, (ranking.is_positive, ~ranking.is_positive)))
        < MIN_PER_CLASS - 0.5
    ):
        raise TooLittleData(
            f"Too few positives or negatives for a band: it takes at least {MIN_PER_CLASS} of each."
        )
    return _band(cells_of(ranking, design), heights, design, resampling)


def gain_band(ranking: Ranking, fractions: Floats, **settings: Any) -> Band:
    """Bound the gain at each fraction."""
    return ranking_band(ranking, partial(Ranking.gain, fraction=fractions), **settings)


def roc_band(ranking: Ranking, fprs: Floats, **settings: Any) -> Band:
    """Bound the true positive rate at each false positive rate."""
    return ranking_band(ranking, partial(Ranking.true_positive_rate, fpr=fprs), **settings)


def _lorenz_heights(shares: Floats, lorenz: Lorenz) -> Floats:
    return np.asarray(np.interp(shares, *lorenz.curve()))


def lorenz_band(lorenz: Lorenz, shares: Floats, **settings: Any) -> Band:
    """Bound the share of the amount at each share of the weight."""
    resampling = Resampling(**settings)
    design = Design(lorenz.n_rows, lorenz.weights, None, resampling.weight_kind)
    return _band(
        cells_of_curve(lorenz, design), partial(_lorenz_heights, shares), design, resampling
    )
