"""Resample the rows themselves, for a function of which nothing else is known."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions, decoded
from sk_evalkit._typing import Array, Floats, Ints
from sk_evalkit._validation.labels import Labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit.inference.bootstrap import percentiles
from sk_evalkit.inference.closed_forms import Bounds, critical_value
from sk_evalkit.inference.design import Design, TooLittleData
from sk_evalkit.inference.resampling import Kinds, Resampling, draw_counts


@dataclass(frozen=True)
class _Rows:
    """Draws units with replacement, and evaluates a metric afresh on their rows."""

    metric: Metric
    models: list[Predictions]
    design: Design
    kinds: Kinds

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        metric, values = self.metric, np.full((len(self.models), size), np.nan)
        for resample, times in enumerate(draw_counts(self.kinds.copies, rng, size)):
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
    if design.groups is not None:
        kinds = Kinds(np.arange(design.n_units), np.ones(design.n_units))
    else:
        columns = [column[design.rows] for column in columns_of(metric, models)]
        kinds = Kinds.of_columns([*columns, design.by_unit(design.weights)], design)
    draw = _Rows(metric, models, design, kinds)
    return resampling.run(draw, resampling.seed(), len(kinds.copies), per_task=25)


def columns_of(metric: Metric, models: list[Predictions]) -> list[Array]:
    """List all that a metric reads of each row, with the predictions last."""
    tables = [models[0].truth, *metric.per_row_options(models[0]).values()]
    tables += [output for one in models for output in one.outputs.values()]
    return [column for table in tables for column in _columns(table)]


def _columns(table: Any) -> list[Array]:
    """Return the columns of labels, indicators or an array, in a form that sorts."""
    if isinstance(table, Labels | Indicators):
        table = table.codes if isinstance(table, Labels) else table.dense()
    array = np.asarray(table)
    array = array.astype(str) if array.dtype == object else array
    return list(array.reshape(len(array), -1).T)


def expanded_bounds(values: Floats, estimate: float, freedom: float, tail: float) -> Bounds:
    """Bound a function of which only resampled rows tell anything.

    These are Hesterberg's (2015) expanded percentiles, less the bias. Percentiles show only part
    of a skew, and the allowance for the rest is set by simulation.
    """
    expanded = special.ndtr(-np.sqrt(1 + 1 / freedom) * critical_value(freedom, tail))
    low, high = percentiles(values, expanded) - (values.mean() - estimate)
    spread = values.std()
    lean = 0.7 * spread * np.clip(np.mean(((values - values.mean()) / spread) ** 3), -1, 1)
    return max(low + min(lean, 0), values.min()), min(high + max(lean, 0), values.max())


def effects_of_a_mistake(
    metric: Metric, rows: Predictions, truth: Labels, design: Design
) -> Iterator[float]:
    """Tell for each of two classes what one more row does that is predicted like the other's.

    Only labels are tried: a wrong probability of 0 could cost any amount.
    """
    predicted = _columns(rows.outputs[rows.first_of(metric.outputs) or "values"])
    if len(np.unique(predicted[0][design.rows])) > 2:
        return
    counted, estimate = np.arange(len(rows))[design.rows], metric.quietly(metric.statistic_of(rows))
    order = np.lexsort([column[counted] for column in columns_of(metric, [rows])])
    for code in (0, 1):
        is_own = truth.codes[counted] == code
        others = order[~is_own[order]]
        running = design.weights[others].cumsum()
        middle = others[running.searchsorted(running[-1] * 0.5001)]
        more = rows.take(np.append(counted, counted[middle]))
        labels = replace(truth, codes=np.append(truth.codes[counted], [code]))
        more = replace(more, truth=labels if isinstance(rows.truth, Labels) else decoded(labels))
        if design.is_weighted:
            more = replace(more, weights=np.append(design.weights, design.row_weight(is_own)))
        yield float(np.nan_to_num(metric.quietly(metric.statistic_of(more)) - estimate))
