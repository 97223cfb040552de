"""Intervals for each bin's true mean, and tests of its predicted one, that hold with few events.

Jeffreys' interval adds half an event to those seen, and Clopper and Pearson's a whole one on the
side where that is cautious. Both carry over to weights and amounts once that event has a size.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from sk_evalkit._typing import Floats
from sk_evalkit.calibrating.noise import Noise, ratio
from sk_evalkit.calibrating.outcomes import Bins

JEFFREYS = 0.5
"""How much of an event to add. Its intervals are right on average over the true values."""
EXACT = 1.0
"""Its intervals are never too short, and its tests never reject too often."""

# A bin's own scale of errors counts for half once it holds this many amounts other than 0.
_AMOUNTS_FOR_A_SCALE = 5


class Limits(ABC):
    """What the rows of each bin say about its true mean."""

    def __init__(self, bins: Bins) -> None:
        self.bins, self.noise = bins, Noise(bins)
        self.freedom = np.full(len(bins), np.inf)

    @abstractmethod
    def _bounds(self, tail: Floats, added: float) -> tuple[Floats, Floats]:
        """Return the lower and upper bounds, if the variances were known."""

    @abstractmethod
    def _tails(self, added: float) -> tuple[Floats, Floats]:
        """Return the `tail` at which the lower, and the upper bound meets the expected mean."""

    def interval(self, tail: float, added: float = JEFFREYS) -> tuple[Floats, Floats]:
        """Return bounds that leave the chance `tail` on each side, or NaN for a single unit."""
        # Few units widen the interval as Student's distribution does the normal one.
        tails = special.ndtr(special.stdtrit(self._freedom(), tail))
        low, high = self._bounds(tails, added)
        observed = np.where(np.isnan(tails), np.nan, self.bins.observed)
        return np.minimum(low, observed), np.maximum(high, observed)

    def one_sided(self, added: float = JEFFREYS) -> tuple[Floats, Floats]:
        """Return the p-values against outcomes above, and below their predictions."""
        z_scores = special.ndtri(np.clip(self._tails(added), 1e-300, 1))
        above, below = special.stdtr(self._freedom(), z_scores)
        return above, below

    def p_values(self, added: float = JEFFREYS) -> Floats:
        """Return the two-sided p-values that go with `interval`."""
        return np.asarray(np.minimum(2 * np.minimum(*self.one_sided(added)), 1))

    def _freedom(self) -> Floats:
        return np.asarray(np.where(self.freedom > 1e-9, np.clip(self.freedom, 1, 1e15), np.nan))


def limits_of(bins: Bins) -> Limits:
    """Choose the method that suits the outcomes."""
    return RateLimits(bins) if bins.rows.are_events else AmountLimits(bins)


class _Count(NamedTuple):
    """The weight of one class in each bin, which varies as a multiple of a Poisson count."""

    total: Floats
    variance: Floats
    unseen: Floats
    """The weight that one more event might have."""

    def gamma(self, added: float, size: Floats) -> tuple[Floats, Floats]:
        """Return the shape and scale of the true weight's distribution."""
        mean = self.total + added * size
        scale = ratio(self.variance + added * size**2, mean, 1)
        return mean / scale, scale


def _weights_by_class(bins: Bins, _: slice) -> list[Floats]:
    """Add up the weights of events and of other rows, and then their squares."""
    rows = bins.rows
    classes = rows.observed, 1 - rows.observed
    return [bins.total(one, by) for by in (rows.weights, rows.square_weights) for one in classes]


class RateLimits(Limits):
    """Beta limits on a rate, which for independent rows of equal weight are the textbook's.

    The weights of events and of other rows are each matched by a gamma distribution, so sampling
    the classes at different rates costs nothing. `credit_spread` narrows the limits where the
    probabilities within a bin differ, which makes its count vary less than a binomial one.
    """

    def __init__(self, bins: Bins, *, credit_spread: bool = False) -> None:
        super().__init__(bins)
        rows = bins.rows
        if rows.sampling_weights is None:
            totals = variances = bins.weight * [bins.observed, 1 - bins.observed]
        else:
            totals, variances = np.split(bins.add_up(_weights_by_class), 2)
        # Unlike the mean outcome, this is exactly 1 in a bin of events alone.
        self._rate = totals[0] / totals.sum(axis=0)

        seen_effect, unseen_effect = np.ones((2, len(bins)))
        if rows.groups is not None:
            self.freedom = self.noise.freedom
            seen_effect, unseen_effect = self._design_effects()
        if rows.sampling_weights is not None:
            seen_effect = seen_effect * self._weighting_effect(variances)
        if credit_spread:
            seen_effect = seen_effect * self._share_left()
        unseen = self._unseen_weights(totals, variances) * unseen_effect
        self._events, self._others = map(
            _Count, totals, variances * seen_effect, unseen, strict=True
        )

    def _unseen_weights(self, totals: Floats, variances: Floats) -> Floats:
        """Tell for each class and bin how heavy a row may be that it lacks by chance.

        That is the most of what the bin's own rows of the class, that class in all bins, and the
        rows of both classes suggest.
        """
        bins = self.bins
        if bins.rows.sampling_weights is None:
            return np.ones_like(totals)
        typical = bins.square_weight / bins.weight
        by_class = np.outer(ratio(variances.sum(axis=1), totals @ typical, 1), typical)

        # The classes may be sampled at different rates, which their usual weights show.
        usual = bins.rows.usual_weights[:, None]
        of_both = usual * (variances / usual**2).sum(axis=0) / (totals / usual).sum(axis=0)
        return np.asarray(np.max([ratio(variances, totals, 0), by_class, of_both], axis=0))

    def _design_effects(self) -> tuple[Floats, Floats]:
        """Tell by how much groups raise the variance in each bin, and might with one more."""
        noise, rate = self.noise, self._rate
        is_mixed = (rate > 0) & (rate < 1)
        by_group, by_row = noise.moments()[1] * is_mixed, noise.row_variance() * is_mixed
        own = np.maximum(ratio(by_group, by_row, 1), 1)
        group_size = noise.row_count / noise.cells.effective_count
        return own, np.maximum(own, ratio(by_group.sum(), by_row.sum(), group_size))

    @cached_property
    def _share_seen(self) -> Floats:
        """The variance of the errors, as a share of that of the outcomes."""
        return ratio(self.noise.mean_square(), self._rate * (1 - self._rate), 1)

    def _weighting_effect(self, variances: Floats) -> Floats:
        """Allow for heavy rows that make the mean prediction uncertain too."""
        binomial = variances[0] * (1 - self._rate) ** 2 + variances[1] * self._rate**2
        return np.maximum(ratio(self.noise.row_variance(), binomial * self._share_seen, 1), 1)

    def _share_left(self) -> Floats:
        """Return the share of the binomial variance left, as predicted or, if more, as seen."""
        bins, rate = self.bins, self.bins.expected
        (squares,) = bins.add_up(
            lambda part, _: [part.total(part.rows.predicted**2, part.rows.weights)]
        )
        claimed = ratio(rate - squares / bins.weight, rate * (1 - rate), 0)
        return np.asarray(np.maximum(claimed, self._share_seen).clip(1 / self.noise.row_count, 1))

    @staticmethod
    def _lower_side(events: _Count, others: _Count, added: float) -> tuple[Floats, Floats, Floats]:
        """Return the shapes of the beta behind a lower bound, and the factor on its odds."""
        seen = np.minimum(ratio(events.variance, events.total, 1), events.total)
        a, scale = events.gamma(1 - added, seen)
        b, other_scale = others.gamma(added, others.unseen)
        return np.where(events.total > 0, a, np.nan), b, scale / other_scale

    def _bounds(self, tail: Floats, added: float) -> tuple[Floats, Floats]:
        def lower(events: _Count, others: _Count) -> Floats:
            a, b, factor = self._lower_side(events, others, added)
            rate = special.betaincinv(a, b, tail)
            return np.where(events.total > 0, _times_odds(rate, factor), 0)

        return lower(self._events, self._others), 1 - lower(self._others, self._events)

    def _tails(self, added: float) -> tuple[Floats, Floats]:
        def lower(events: _Count, others: _Count, rate: Floats) -> Floats:
            a, b, factor = self._lower_side(events, others, added)
            tail = special.betainc(a, b, _times_odds(rate, 1 / factor))
            return np.asarray(np.where(events.total > 0, tail, 1))

        rate = self.bins.expected.clip(0, 1)
        return lower(self._events, self._others, rate), lower(self._others, self._events, 1 - rate)


def _times_odds(rate: Floats, factor: Floats) -> Floats:
    return factor * rate / (factor * rate + (1 - rate))


class AmountLimits(Limits):
    """Limits from a shifted gamma distribution with the variance and skew of the errors.

    The event to add has the size third moment / variance. That is 1 for Poisson counts, which
    gives their textbook limits, and 0 for symmetric errors, which gives Student's.
    """

    def __init__(self, bins: Bins) -> None:
        super().__init__(bins)
        rows = bins.rows
        sizes, self._variance, cubes = self.noise.moments()
        n_amounts = bins.total(
            rows.observed != 0, rows.weights if rows.weights_are_counts else None
        )
        self._floor = 0.0 if rows.observed.min() >= 0 else -np.inf

        # One bin seldom shows its own tail, so all bins lend theirs, each on its own scale.
        overall = ratio(self._variance.sum(), sizes.sum(), 1)
        own_scale = np.where(self._variance > 0, ratio(self._variance, sizes, 1), overall)
        trust = n_amounts / (n_amounts + _AMOUNTS_FOR_A_SCALE)
        scale = own_scale**trust * overall ** (1 - trust)
        heaviness = ratio((cubes / scale**3).sum(), (self._variance / scale**2).sum(), 0).item()
        own, pooled = ratio(cubes, self._variance, 0), scale * heaviness
        # The heavier a tail, the more of it a sample lacks, so its side is stretched once more.
        self._up = np.maximum(own, pooled * max(heaviness, 1))
        if self._floor == 0:
            # Amounts are free to be large, whatever a few heavy rows suggest.
            self._up = self._up.clip(0)
            # A bin that falls short of its prediction may just lack its large amounts, and then
            # understates their size too. That of all rows sets a limit, so counts stay counts.
            shortfall = ratio(bins.expected.clip(0), bins.observed, 1).clip(1, 1e9)
            most = ratio(cubes.sum(), self._variance.sum(), 0) / 2
            self._up = np.maximum(self._up, np.minimum(self._up * shortfall**2, most))
        self._down = np.maximum(-own, -pooled * max(-heaviness, 1))
        # Such a tail also unsettles the variance, and only amounts other than 0 tell of it.
        self.freedom = np.minimum(self.noise.freedom / max(heaviness**2, 1), n_amounts.sum())

    def _side(self, jump: Floats, added: float) -> tuple[Floats, Floats, Floats]:
        """Describe how far the true total may lie beyond ours: ``size * (Gamma(shape) - offset)``.

        `jump` is the size of a typical large error in that direction.
        """
        # A gamma distribution this symmetric is the normal one.
        least = 1e-5 * np.sqrt(self._variance)
        size = np.where(np.abs(jump) > least, jump, least)
        offset = ratio(self._variance, size**2, 1)
        return size, offset + np.where(size > 0, added, 1 - added), offset

    def _bounds(self, tail: Floats, added: float) -> tuple[Floats, Floats]:
        def reach(jump: Floats) -> Floats:
            size, shape, offset = self._side(jump, added)
            far = np.where(
                size > 0, special.gammainccinv(shape, tail), special.gammaincinv(shape, tail)
            )
            return np.asarray(size * (far - offset) / self.bins.weight)

        mean = self.bins.observed
        return np.maximum(mean - reach(self._down), self._floor), mean + reach(self._up)

    def _tails(self, added: float) -> tuple[Floats, Floats]:
        def beyond(distance: Floats, jump: Floats) -> Floats:
            size, shape, offset = self._side(jump, added)
            place = np.maximum(offset + distance / np.where(size, size, 1), 0)
            tail = np.where(
                size > 0, special.gammaincc(shape, place), special.gammainc(shape, place)
            )
            return np.where(size, tail, distance <= 0)

        excess = (self.bins.observed - self.bins.expected) * self.bins.weight
        return beyond(excess, self._down), beyond(-excess, self._up)
