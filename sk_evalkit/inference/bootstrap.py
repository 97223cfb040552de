"""Resample totals, and turn the resamples into intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from sk_evalkit._metric import Metric
from sk_evalkit._typing import Floats, Ints
from sk_evalkit.inference.cells import Cells, side_by_side
from sk_evalkit.inference.closed_forms import critical_value
from sk_evalkit.inference.design import Design, TooLittleData
from sk_evalkit.inference.resampling import Pools, Resampling
from sk_evalkit.inference.unseen import Unseen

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
    doubt: Floats
    """The variance that each model's unseen rows stand for."""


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

    parts = zip(models, np.split(pools.totals, ends[:-1]), strict=True)
    doubt = np.stack([_doubt(*part, measure) for part in parts], axis=1)
    return Replicates(drawn, with_unseen, draw.values(pools.totals[:, None])[..., 0], doubt)


def _doubt(cells: Cells, totals: Floats, measure: Measure) -> Floats:
    """Add up the squares of what it costs if an unseen row fails and does not succeed."""
    fixed = np.tile(totals[:, None], 1 + 2 * len(cells.unseen))
    for place, row in enumerate(cells.unseen):
        fixed[row.bad[len(row.bad) // 2], 1 + 2 * place] += np.ravel(row.weight)
        fixed[row.good, 2 + 2 * place] += np.ravel(row.weight)
    with np.errstate(all="ignore"):
        values = measure(cells.rebuild(fixed))
    swings = np.nan_to_num(values[:, 2::2] - values[:, 1::2])
    return np.asarray(swings**2 @ [row.share for row in cells.unseen])


def measure_batch(metrics: Sequence[Metric], statistic: Any) -> Floats:
    """Evaluate metrics on a batch, of which one that is undefined throughout gives one value."""
    values = np.broadcast_arrays(*(metric.quietly(statistic) for metric in metrics))
    return np.array(values, dtype=np.float64).reshape(len(metrics), -1)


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
