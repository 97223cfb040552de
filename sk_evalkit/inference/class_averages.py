"""The error of a ranking metric that is averaged over classes, without resampling each of them."""

from collections.abc import Iterator
from copy import copy
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._statistics.ranking import ClassRankings, LabelRankings, Ranking
from sk_evalkit._typing import Floats
from sk_evalkit.inference.cells import cells_of
from sk_evalkit.inference.closed_forms import has_delong, placement_errors
from sk_evalkit.inference.design import Design


class Linearized(NamedTuple):
    """An average over classes, as a sum over units."""

    residuals: Floats
    """By unit, as from `Design.residuals`."""
    bias: float
    unseen: float
    """The most that one more unit could change it, if the model knew nothing about that unit."""


def is_class_average(metric: Metric, statistic: Any) -> bool:
    """Tell whether the metric averages binary rankings: of classes, or within rows."""
    return metric.option("average") is not None and isinstance(statistic, ClassRankings)


def _is_pairwise(metric: Metric, rankings: ClassRankings) -> bool:
    return metric.option("multi_class") == "ovo" and not isinstance(rankings, LabelRankings)


def _parts(metric: Metric, rankings: ClassRankings) -> Iterator[tuple[Ranking, Any, Any]]:
    """Yield each binary ranking, its rows, and the rows that give it weight in an average."""
    if not _is_pairwise(metric, rankings):
        for ranking in rankings.one_vs_rest:
            yield copy(ranking), slice(None), ranking.is_positive  # a copy lets its sort go
        return
    masks = [ranking.is_positive for ranking in rankings.one_vs_rest]
    for pair in combinations([place for place, mask in enumerate(masks) if mask.any()], 2):
        rows = np.flatnonzero(masks[pair[0]] | masks[pair[1]])
        for ranking in rankings.one_vs_one(*pair):
            yield ranking, rows, np.ones(len(rows), dtype=bool)


def _falls(metric: Metric, ranking: Ranking, are_counts: bool) -> Floats:
    """Return how far a binary metric falls without each row, per unit of the row's weight."""
    if has_delong(metric, ranking):
        return placement_errors(ranking)
    design = Design(
        len(ranking.scores), ranking.weights, None, "counts" if are_counts else "sampling"
    )
    cells = cells_of(ranking, design)
    totals, cell_of_row = cells.table.sum(axis=0), cells.table.indices
    (occupied,) = totals.nonzero()
    sizes = np.bincount(cell_of_row, design.copies)[occupied]
    row_weights = totals[occupied] / sizes
    rests = np.tile(totals[:, None], len(occupied) + 1)
    rests[occupied, np.arange(len(occupied))] -= row_weights
    *values, whole = metric.quietly(cells.rebuild(rests))
    falls = np.zeros(len(totals))
    falls[occupied] = np.nan_to_num(whole - np.array(values)) / row_weights
    return np.asarray(falls.take(cell_of_row))


def linearize(
    metric: Metric, rankings: ClassRankings, estimate: float, design: Design
) -> Linearized:
    """Add up, row by row, how each class's value depends on the row."""
    weights, is_weighted = design.weights, metric.option("average") == "weighted"
    everyone = np.ones(len(weights), dtype=bool)
    if metric.option("average") == "micro":
        falls = _falls(metric, rankings.pooled(), design.are_counts).reshape(-1, len(weights))
        errors, unseen = falls.sum(axis=0) * weights, 1 / float(weights.sum())
    elif isinstance(rankings, LabelRankings) and metric.option("average") == "samples":
        values = np.concatenate([metric.quietly(rows) for rows in rankings.within_rows()])
        unseen = 1 / float(weights.sum())
        errors = np.nan_to_num(values - estimate) * weights * unseen
    else:
        errors, total, unseen = np.zeros(len(weights)), 0.0, 0.0
        repeats = len(rankings.classes) - 1 if _is_pairwise(metric, rankings) else 1
        for ranking, rows, members in _parts(metric, rankings):
            if not ranking.is_positive.any():
                continue
            falls = _falls(metric, ranking, design.are_counts)
            size = float(weights[rows] @ members) if is_weighted else 1.0
            errors[rows] += size * falls
            if is_weighted:  # the row also moves the weight of its class
                errors[rows] += members * (metric.quietly(ranking) - estimate)
            total += size
            unseen = max(unseen, size * repeats / float(ranking.positives))
        errors *= weights / total
        unseen /= total
    bias = -errors.sum()
    residuals = design.residuals(errors + bias * weights / weights.sum(), everyone)
    return Linearized(residuals, float(bias), unseen * design.row_weight(everyone))
