"""Turn bootstrap resamples into intervals that cover as often as they claim."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._typing import Floats
from sk_evalkit._validation.labels import Labels
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.study import OwnMetric, Study, defined, warn_no_spread

Bounds = tuple[float, float]

# The most standard errors by which a bound may lie from its estimate.
_FARTHEST = 12.0


def bootstrap_bounds(study: Study, resampling: Resampling) -> list[Bounds | None]:
    """Bound each metric of a one-model study, with None where no resample changes it."""
    if isinstance(study.statistics[0], RowSums):
        return _studentized(study, resampling)
    replicates = study.replicates(resampling)[:, 0]
    return [
        _percentiles(study, place, defined(values, metric.name), resampling)
        for place, (metric, values) in enumerate(zip(study.metrics, replicates, strict=True))
    ]


def _quantiles(values: Floats, tail: float) -> Floats:
    return np.asarray(np.quantile(values, [tail, 1 - tail], method="weibull"))


def _percentiles(study: Study, place: int, values: Floats, resampling: Resampling) -> Bounds | None:
    """Take percentiles, moved against the bias that the resamples show."""
    metric, estimate = study.metrics[place], study.estimates[place, 0]
    if np.ptp(values) <= 1e-12 * abs(estimate):
        return None
    # Few units make percentiles too narrow, by the factor between Student's t and the normal.
    n = study.deciding_units(metric)
    tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, resampling.tail))
    low, high = _quantiles(values, tail)
    bias = values.mean() - estimate
    if not metric.optimistic:
        # Percentiles show only part of a skew. The allowance for the rest is set by simulation.
        spread = values.std()
        lean = 0.7 * spread * np.clip(np.mean(((values - values.mean()) / spread) ** 3), -1, 1)
        low, high = low - bias + min(lean, 0), high - bias + max(lean, 0)
        if isinstance(metric, OwnMetric):  # only the resamples tell what values it can take
            return max(low, values.min()), min(high, values.max())
        return low, high
    # The resamples of a maximum show about half of its bias, and stand on an estimate that has all
    # of it: three times their bias parts them from the truth.
    low, high = low - 3 * max(bias, 0), high - max(bias, 0)
    if low > metric.range[0] == 0 and _is_noise(study, place, resampling):
        low = 0
    return low, high


def _is_noise(study: Study, place: int, resampling: Resampling) -> bool:
    """Tell whether sampling noise alone could have raised a metric from 0 to its estimate."""
    fewer = max(resampling.n_resamples // 4, int(np.ceil(1 / resampling.tail)))
    noise = study.replicates(replace(resampling, n_resamples=fewer), noise_only=True)[place, 0]
    return bool(np.mean(noise >= study.estimates[place, 0]) >= 2 * resampling.tail)


def _studentized(study: Study, resampling: Resampling) -> list[Bounds | None]:
    """Bound smooth functions of sums by the bootstrap-t, which copes with skewed errors.

    Each metric is linearised into one influence per unit. The interval of their sum is carried
    back by moving all totals in the direction that the influence pulls them.
    """
    (statistic,) = study.statistics
    units = study.units()
    table = units.table(statistic.contributions())
    totals = table.sum(axis=0)
    table -= totals / units.count

    def evaluate(metric: Any, moves: Floats) -> Floats:
        return np.broadcast_to(
            metric.quietly(statistic.with_totals(totals[:, None] + moves)), moves.shape[1]
        )

    steps = 1e-4 * np.linalg.norm(table, axis=0)
    moves = np.diag(steps)
    changes = np.array([evaluate(m, moves) - evaluate(m, -moves) for m in study.metrics])
    influence = np.divide(changes, 2 * steps, np.zeros(changes.shape), where=steps > 0) @ table.T
    errors = np.linalg.norm(influence, axis=1)
    powers = np.concatenate([influence, influence**2])

    def pivots(counts: Floats) -> Floats:
        sums, squares = np.split(np.einsum("ik,kj->ij", powers, counts), 2)
        return np.asarray(sums / np.sqrt(np.maximum(squares - sums**2 / units.count, 0)))

    bounds: list[Bounds | None] = []
    for place, t in enumerate(resampling.run(pivots, units)):
        metric, error = study.metrics[place], errors[place]
        if not error > 1e-10 * abs(study.estimates[place, 0]):
            bounds.append(None)
            continue
        shifts = _shifts(t, float(np.sum((influence[place] / error) ** 3)), resampling.tail)
        ends = evaluate(metric, np.outer(influence[place] @ table, shifts / error))
        low, high = np.where(np.isnan(ends), metric.range, ends)
        bounds.append((low, high))
    return bounds


def _shifts(pivots: Floats, skew: float, tail: float) -> Floats:
    """Return how many standard errors the interval reaches below and above the estimate."""
    shifts = -_quantiles(pivots[~np.isnan(pivots)].clip(-_FARTHEST, _FARTHEST), tail)[::-1]
    long_side = int(skew > 0)
    if abs(shifts[long_side]) == _FARTHEST:
        # A resample that misses the few rows with any error has no spread to divide by. Those
        # rows are about 1 / skew² rare events, and get Poisson's upper limit.
        events = 1 / max(skew**2, 0.01)
        reach = (special.gammaincinv(events + 1, 1 - tail) - events) / np.sqrt(events)
        shifts[long_side] = np.copysign(reach, skew)
    # A skewed sample tends to lack the far end of its long tail, and no resample can show it.
    # The stretch on that side is set by simulation, and fades as 1 / n.
    shifts[long_side] *= 1 + 4 * skew**2
    return np.asarray(shifts.clip(-_FARTHEST, _FARTHEST))


def unseen_error_bounds(study: Study, place: int, tail: float) -> Bounds:
    """Bound a metric that no resample changes, such as the AUC of a flawless ranking.

    Up to -ln(tail) rows unlike any seen may have been missed by chance: the rule of three. They
    are added as rows of a rare class with the other classes' predictions, or extreme ones.
    """
    metric, values = study.metrics[place], [study.estimates[place, 0]]
    if not isinstance(study.truth, Labels):
        warn_no_spread(metric.name)
        return values[0], values[0]
    truth, rows, weights = study.truth, study.rows, study.row_weights
    missed = -np.log(tail) * weights.sum() / study.effective_size()
    predicted = study.predictions[0]
    levels = predicted.codes if isinstance(predicted, Labels) else predicted.astype(np.float64)
    levels = levels[rows].reshape(len(rows), -1)[:, -1]
    for label in study.rarest_classes:
        for like in (~truth.mask(label)[rows], levels == levels.max(), levels == levels.min()):
            codes = np.append(truth.codes[rows], np.full(like.sum(), truth.classes.index(label)))
            added = np.append(weights, weights[like] * missed / weights[like].sum())
            more = study.evaluate(np.append(rows, rows[like]), Labels(truth.classes, codes), added)
            values.append(more[place, 0])
    return np.nanmin(values), np.nanmax(values)
