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
from sk_evalkit.inference.study import Study, defined, warn_no_spread

Bounds = tuple[float, float]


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
    n = study.n_units
    tail = special.ndtr(np.sqrt(n / (n - 1)) * special.stdtrit(n - 1, resampling.tail))
    low, high = _quantiles(values, tail)
    bias = values.mean() - estimate
    if not metric.optimistic:
        # Percentiles show only part of a skew. The allowance for the rest is set by simulation.
        spread = values.std()
        lean = 0.7 * spread * np.clip(np.mean(((values - values.mean()) / spread) ** 3), -1, 1)
        return low - bias + min(lean, 0), high - bias + max(lean, 0)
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
        t = np.clip(t[~np.isnan(t)], -1e6, 1e6)
        shifts = -_quantiles(t, resampling.tail)[::-1]
        # A skewed sample tends to lack the far end of its long tail, and no resample can show it.
        # The stretch on that side is set by simulation, and fades as 1 / n.
        skew = np.sum((influence[place] / error) ** 3)
        shifts[int(skew > 0)] *= 1 + 4 * skew**2
        ends = evaluate(metric, np.outer(influence[place] @ table, shifts / error))
        low, high = np.where(np.isnan(ends), metric.range, ends)
        bounds.append((low, high))
    return bounds


def unseen_error_bounds(study: Study, place: int, tail: float) -> Bounds:
    """Bound a metric that no resample changes, such as the AUC of a flawless ranking.

    Up to -ln(tail) rows unlike any seen may have been missed by chance: the rule of three. They
    are added as rows of one class with the predictions of the others.
    """
    metric, values = study.metrics[place], [study.estimates[place, 0]]
    if not isinstance(study.truth, Labels):
        warn_no_spread(metric.name)
        return values[0], values[0]
    truth, rows, weights = study.truth, study.rows, study.row_weights
    missed = -np.log(tail) * weights.sum() / study.effective_size()
    for label in study.rarest_classes:
        others = ~truth.mask(label)[rows]
        codes = np.append(truth.codes[rows], np.full(others.sum(), truth.classes.index(label)))
        added = weights[others] * missed / weights[others].sum()
        data = (
            np.append(rows, rows[others]),
            Labels(truth.classes, codes),
            np.append(weights, added),
        )
        values.append(study.evaluate(*data)[place, 0])
    return np.nanmin(values), np.nanmax(values)
