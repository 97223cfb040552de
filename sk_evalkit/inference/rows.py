"""Resample the rows themselves, for a function of which nothing else is known."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._parallel import run_tasks
from sk_evalkit._predictions import Predictions, decoded
from sk_evalkit._typing import Array, Floats, Ints
from sk_evalkit._validation.labels import Labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit.inference.design import MIN_UNITS, Design, TooLittleData
from sk_evalkit.inference.resampling import Kinds, Resampling, draw_counts
from sk_evalkit.inference.spread import MEAN_OR_RATIO, Spread

_MOST_POOLS = 200


@dataclass(frozen=True)
class _Rows:
    """Draws units with replacement, and evaluates a metric afresh on their rows."""

    metric: Metric
    models: list[Predictions]
    design: Design
    kinds: Kinds

    @classmethod
    def of(cls, metric: Metric, models: list[Predictions], design: Design) -> _Rows:
        if design.groups is not None:
            kinds = Kinds(np.arange(design.n_units), np.ones(design.n_units))
        else:
            columns = [column[design.rows] for column in columns_of(metric, models)]
            kinds = Kinds.of_columns([*columns, design.by_unit(design.weights)], design)
        return cls(metric, models, design, kinds)

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        return self._values(draw_counts(self.kinds.copies, rng, size))

    def without(self, pools: Ints, n_pools: int) -> Floats:
        """Deal the units into pools in turn, and leave out each of some pools."""
        bounds = np.append(0, self.kinds.copies.cumsum()).astype(np.int64)
        dealt = (np.diff((bounds - pool - 1) // n_pools) for pool in pools)
        return np.hstack([self._values([np.diff(bounds) - counts]) for counts in dealt])

    def _values(self, counts: Any) -> Floats:
        metric, values = self.metric, np.full((len(self.models), len(counts)), np.nan)
        for resample, times in enumerate(counts):
            for model, predictions in enumerate(self.models):
                drawn = self._take(predictions, times)
                # A function may refuse a resample that lost a class. Many such are reported later.
                with suppress(ValueError):
                    values[model, resample] = metric.quietly(metric.statistic_of(drawn))
        return values

    def _take(self, predictions: Predictions, times: Ints) -> Predictions:
        design, members = self.design, self.kinds.members
        counted = np.arange(len(predictions))[design.rows]
        if design.groups is not None:
            return predictions.take(counted.repeat(times[design.groups]))
        if design.copies is None:
            return predictions.take(counted[members].repeat(times))
        drawn = predictions.take(counted[members[times > 0]])
        return replace(drawn, weights=times[times > 0].astype(np.float64))


def resample_rows(
    metric: Metric, models: list[Predictions], design: Design, resampling: Resampling
) -> Floats:
    """Run Efron's bootstrap, for what is not made of totals: shape (models, resamples)."""
    longer = models[0].take(np.r_[0, : len(models[0])])
    try:
        metric.quietly(metric.statistic_of(longer))
    except (ValueError, IndexError) as error:
        raise TooLittleData(
            f"{metric.name} fails on one more row, so its rows cannot be resampled. If it reads a "
            "column of its own, or a partial binds one, pass that column to this call by keyword."
        ) from error
    draw = _Rows.of(metric, models, design)
    return resampling.run(draw, resampling.seed(), len(draw.kinds.copies), per_task=25)


def columns_of(metric: Metric, models: list[Predictions]) -> list[Array]:
    """List all that a metric reads of each row, with the predictions last."""
    tables = [models[0].truth, *metric.per_row_options(models[0]).values()]
    tables += [output for one in models for output in one.outputs.values()]
    return [column for table in tables for column in sortable_columns(table)]


def sortable_columns(table: Any) -> list[Array]:
    """Return the columns of labels, indicators or an array, in a form that sorts."""
    if isinstance(table, Labels | Indicators):
        table = table.codes if isinstance(table, Labels) else table.dense()
    array = np.asarray(table)
    array = array.astype(str) if array.dtype == object else array
    return list(array.reshape(len(array), -1).T)


def effects_of_a_missed_row(
    metric: Metric, rows: Predictions, design: Design, n_jobs: int | None
) -> list[float]:
    """Tell what a row beyond either tail would add, from the jackknife of pools of units."""
    n_pools = min(design.n_units, _MOST_POOLS)
    task = partial(_Rows.of(metric, [rows], design).without, n_pools=n_pools)
    batches = np.array_split(np.arange(n_pools), 8)
    (values,) = np.hstack(run_tasks(task, batches, n_jobs=n_jobs, progress=False, description=""))
    falls = -values[np.isfinite(values)]
    if len(falls) < MIN_UNITS or not np.ptp(falls):
        return []
    spread = Spread(falls, Design(len(falls), None, None, None), MEAN_OR_RATIO)
    return [side * spread.unseen(side) * spread.error for side in (-1, 1)]


def effects_of_a_mistake(
    metric: Metric, rows: Predictions, truth: Labels, design: Design
) -> Iterator[float]:
    """Tell for each of two classes what one more row does that is predicted like the other's.

    Each predicted label is tried. Of scores the median is, at two thirds of its effect, since a row
    is seldom that far off.
    """
    counted, estimate = np.arange(len(rows))[design.rows], metric.quietly(metric.statistic_of(rows))
    predicted = sortable_columns(rows.outputs[rows.first_of(metric.outputs) or "values"])[0][
        counted
    ]
    are_labels = len(np.unique(predicted)) <= 2
    order = np.lexsort([column[counted] for column in columns_of(metric, [rows])])
    for code, is_first in product((0, 1), (True, False)):
        is_own = truth.codes[counted] == code
        is_like = ((predicted == predicted[0]) | (not are_labels)) == is_first
        if not len(others := order[(is_like & ~is_own)[order]]):
            continue
        running = design.weights[others].cumsum()
        middle = others[running.searchsorted(running[-1] * 0.5001)]
        more = rows.take(np.append(counted, counted[middle]))
        labels = replace(truth, codes=np.append(truth.codes[counted], [code]))
        more = replace(more, truth=labels if isinstance(rows.truth, Labels) else decoded(labels))
        if design.is_weighted:
            more = replace(more, weights=np.append(design.weights, design.row_weight(is_own)))
        effect = metric.quietly(metric.statistic_of(more)) - estimate
        if np.isfinite(effect):
            yield float(effect if are_labels else effect * 2 / 3)
