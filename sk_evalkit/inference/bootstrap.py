"""Resample totals or rows, and turn the resamples into intervals."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Array, Floats, Ints
from sk_evalkit._validation.labels import Labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit.inference.cells import Cells, Unseen, side_by_side
from sk_evalkit.inference.closed_forms import Bounds, critical_value
from sk_evalkit.inference.design import Design, TooLittleData
from sk_evalkit.inference.resampling import Kinds, Pools, Resampling, draw_counts

type Measure = Callable[[Any], Floats]
"""Takes a statistic with a batch axis, and gives values of shape (values, batch)."""


class Replicates(NamedTuple):
    """Some values on resamples. Each array's first axes are (values, models)."""

    drawn: Floats
    """With the resamples last. A lone model's are of use only to show its bias, if it has one."""
    with_unseen: Floats
    """The same resamples with the unseen rows, which only a lone model gets."""
    centre: Floats
    """On the sample itself, which coarse totals can move a little from the estimate."""
    swings: Floats
    """With the first model's unseen rows last: what it costs if one fails and does not succeed."""


@dataclass(frozen=True)
class _Totals:
    """Draws the totals of one or two models together, and measures them."""

    pools: Pools
    models: list[Cells]
    ends: Ints
    measure: Measure
    unseen: Sequence[Unseen] = ()
    noise_only: bool = False

    def __call__(self, rng: np.random.Generator, size: int) -> Floats:
        totals, n_drawn = self.pools.draw(rng, size)
        n_units = self.pools.sizes @ self.pools.copies
        plain = totals * (n_units / n_drawn)
        if not self.unseen:
            return np.stack([self.values(plain)] * 2)
        resamples = np.arange(size)
        fails = resamples % 2 == rng.integers(2)
        for row in self.unseen:
            amounts = rng.standard_exponential(size)
            totals[rng.choice(row.bad, size).T, resamples] += row.weight * amounts * fails
            totals[row.good] += row.weight * amounts * ~fails
            n_drawn += amounts
        values = self.values(totals * (n_units / n_drawn))
        return np.stack([self.values(plain) if self.models[0].is_biased else values, values])

    def values(self, totals: Floats) -> Floats:
        """Measure totals of shape (totals, batch), giving shape (values, models, batch)."""
        if self.noise_only:
            # The deviation of a resample, laid over totals without signal.
            level, own = self.models[0].without_signal, self.pools.totals[:, None]
            assert level is not None
            totals = level(own) + (totals - level(totals)) - (own - level(own))
        parts = zip(self.models, np.split(totals, self.ends[:-1]), strict=True)
        with np.errstate(all="ignore"):
            return np.stack([self.measure(cells.rebuild(part)) for cells, part in parts], axis=1)


def resample_totals(
    models: list[Cells],
    measure: Measure,
    design: Design,
    resampling: Resampling,
    *,
    noise_only: bool = False,
) -> Replicates:
    """Reweight the units at random. A lone model's resamples also get its unseen rows."""
    seed = resampling.seed()
    pools = Pools.of(side_by_side([cells.table for cells in models]), design, seed)
    ends = np.cumsum([cells.table.shape[1] for cells in models])
    unseen = models[0].unseen
    rowless = [replace(cells, table=None) for cells in models]
    is_alone = len(models) == 1 and not noise_only
    draw = _Totals(pools, rowless, ends, measure, unseen if is_alone else (), noise_only)
    drawn, with_unseen = resampling.run(draw, seed, max(pools.lines.shape))

    fixed = np.tile(pools.totals[:, None], 1 + 2 * len(unseen))
    for place, row in enumerate(unseen):
        fixed[row.bad[len(row.bad) // 2], 1 + 2 * place] += row.weight
        fixed[row.good, 2 + 2 * place] += row.weight
    values = draw.values(fixed)
    return Replicates(drawn, with_unseen, values[..., 0], values[..., 2::2] - values[..., 1::2])


def measure_batch(metrics: Sequence[Metric], statistic: Any) -> Floats:
    """Evaluate metrics on a batch, of which one that is undefined throughout gives one value."""
    values = np.broadcast_arrays(*(metric.quietly(statistic) for metric in metrics))
    return np.array(values, dtype=np.float64).reshape(len(metrics), -1)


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
    if design.groups is not None:
        kinds = Kinds(np.arange(design.n_units), np.ones(design.n_units))
    else:
        tables = [models[0].truth, *metric.per_row_options(models[0]).values()]
        tables += [output for one in models for output in one.outputs.values()]
        columns = [column[design.rows] for table in tables for column in _columns(table)]
        kinds = Kinds.of_columns([*columns, design.by_unit(design.weights)], design)
    draw = _Rows(metric, models, design, kinds)
    return resampling.run(draw, resampling.seed(), len(kinds.copies), per_task=25)


def _columns(table: Any) -> list[Array]:
    """Return the columns of labels, indicators or an array, in a form that sorts."""
    if isinstance(table, Labels | Indicators):
        table = table.codes if isinstance(table, Labels) else table.dense()
    array = np.asarray(table)
    array = array.astype(str) if array.dtype == object else array
    return list(array.reshape(len(array), -1).T)


def defined(replicates: Floats, name: str) -> Floats:
    """Drop the few resamples in which the metric has no value."""
    kept = replicates[np.isfinite(replicates)]
    if len(kept) < 0.95 * len(replicates):
        raise TooLittleData(
            f"Too few rows or positives for an interval or a test: {name} is undefined in "
            f"{1 - len(kept) / len(replicates):.0%} of the resamples."
        )
    return kept


def percentiles(values: Floats, tail: float) -> Floats:
    """Return the two percentiles, over the last axis, that leave `tail` on each side."""
    return np.asarray(np.quantile(values, [tail, 1 - tail], axis=-1, method="weibull"))


def widening(freedom: float, tail: float) -> float:
    """Return the factor by which a Bayesian bootstrap of few groups is too narrow."""
    return float(np.sqrt(1 + 2 / freedom) * critical_value(freedom, tail) / -special.ndtri(tail))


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
