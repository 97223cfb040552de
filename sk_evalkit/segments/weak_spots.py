"""Find the segments in which a model is reliably worse than elsewhere."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._typing import Floats
from sk_evalkit._validation.keys import Keys
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.metrics._by_segment import Split
from sk_evalkit.metrics.regression import mean_squared_error
from sk_evalkit.segments.estimates import TEST_CONFIDENCE, bounds_of, unpaired_p_value
from sk_evalkit.segments.shuffles import checked_by_shuffling, per_size
from sk_evalkit.segments.table import no_undefined_warnings

MAX_NAMED = 5
# Only the most suspect segments are tested. The adjustment still counts them all.
MAX_TESTED = 30


@dataclass(frozen=True)
class WeakSpot:
    """A segment that is worse than the other rows. With `per_row`, values are totals per row."""

    key: Any
    name: str
    n_rows: int
    value: float
    rest: float
    p_value: float
    per_row: bool


def worse_than_rest(
    metric: Metric, predictions: Predictions, keys: Keys, resampling: Resampling
) -> list[WeakSpot]:
    """Name a few segments, the clearest first. Among equals, any is named at most 1 - confidence.

    The p-values are two-sided, with Bonferroni's adjustment for the number of segments.
    """
    if metric.best is None:
        return []
    split = Split(predictions, keys.codes)
    testing = replace(resampling.for_weights(predictions.weights), confidence=TEST_CONFIDENCE)
    found = []
    with no_undefined_warnings():
        metric = metric.complete(predictions).with_unit(predictions)
        contest = _Contest(metric, split, testing)
        errors = _errors_behind(contest)
        for segment in contest.suspects()[:MAX_TESTED]:
            rest, p_value = contest.test(segment, 1 - resampling.confidence)
            value = contest.values[segment]
            if errors and p_value < 1 and value >= (metric.no_skill or 0):
                p_value = max(p_value, errors.test(segment, 1 - resampling.confidence)[1])
            if p_value < 1 - resampling.confidence:
                code, n_rows = int(split.present[segment]), int(split.sizes[segment])
                facts = float(value), rest, p_value, metric.unit == "total"
                found.append(WeakSpot(keys.index[code], keys.describe(code), n_rows, *facts))
            if len(found) == MAX_NAMED:
                break
    return sorted(found, key=lambda spot: spot.p_value)


def _errors_behind(contest: _Contest) -> _Contest | None:
    """For a share of the variance explained, set up the contest of the errors themselves.

    Such a share is low wherever y varies little, which is no weakness of the model.
    """
    errors = lookup(mean_squared_error)
    if contest.metric.needs != "variety" or contest.metric.statistic is not errors.statistic:
        return None
    return _Contest(errors, contest.split, contest.resampling)


class _Contest:
    """Each segment against the others, by one metric. Totals are taken per unit of weight."""

    def __init__(self, metric: Metric, split: Split, resampling: Resampling) -> None:
        self.metric, self.split, self.resampling = metric, split, resampling
        self.values = per_size(metric, split)
        is_defined = np.isfinite(self.values)
        self.n_tests = int(is_defined.sum())
        weights = np.where(is_defined, split.total(), 0)
        # Biases of opposite signs must not cancel.
        sizes = np.abs(self.values) if metric.best == "zero" else self.values
        sums = np.where(is_defined, sizes, 0) * weights
        with np.errstate(divide="ignore", invalid="ignore"):
            self.others = (sums.sum() - sums) / (weights.sum() - weights)
            """For each segment, the weighted mean of the others' values."""
            self.shortfalls = metric.as_score(self.others) - metric.as_score(self.values)
            self._suspicion = self.shortfalls / np.sqrt(1 / weights + 1 / (weights.sum() - weights))

    def suspects(self) -> list[int]:
        """List the segments that look worse than the others, by how much and on how many rows."""
        segments = np.flatnonzero(self._suspicion > 0)
        return list(segments[np.argsort(-self._suspicion[segments], kind="stable")])

    def test(self, segment: int, level: float) -> tuple[float, float]:
        """Return the other rows' value and the adjusted p-value, or NaN and 1 above the level."""
        value, others = self.values[segment], self.others[segment]
        if not self.shortfalls[segment] > 0:
            return np.nan, 1.0
        own = self.split.part(segment)
        bounds = self._bounds(own)
        # The rest's uncertainty can only raise the p-value, and takes far more rows to find.
        if not self._p_value(value, bounds, others, np.zeros(2)) < level:
            return np.nan, 1.0
        rows = self.split.predictions.take(np.flatnonzero(self.split.codes != segment))
        rest = self._value(rows)
        # Pooled rows gain from what tells their segments apart, so that every segment's AUC or R²
        # can lie below the rest's. A segment must fall short of the others' own values as well.
        bar = min(rest, others, rest + self._handicap(own, rows), key=self.metric.as_score)
        if not self.metric.as_score(bar) > self.metric.as_score(value):
            return np.nan, 1.0
        p_value = self._p_value(value, bounds, bar, self._bounds(rows) - rest)
        if p_value < level:
            pool = self.split.predictions, self.split.codes == segment
            p_value = self.n_tests * checked_by_shuffling(
                p_value / self.n_tests, self.metric, *pool, self.resampling, self.n_tests
            )
        return (float(rest), p_value) if p_value < level else (np.nan, 1.0)

    def _handicap(self, own: Predictions, rest: Predictions) -> float:
        """Return how a flawless model's value would differ: profit and lift follow the classes."""
        output = own.first_of(self.metric.outputs)
        assert output is not None
        if not own.classes:
            return 0.0
        try:
            there, elsewhere = (self._value(rows.flawless(output)) for rows in (own, rest))
        except ValueError, ZeroDivisionError:  # a user's function may refuse certainty
            return 0.0
        return there - elsewhere if np.isfinite([there, elsewhere]).all() else 0.0

    def _value(self, rows: Predictions) -> float:
        return float(self.metric.quietly(self.metric.statistic_of(rows))) / self._size(rows)

    def _size(self, rows: Predictions) -> float:
        if self.metric.unit != "total":
            return 1
        return len(rows) if rows.weights is None else float(rows.weights.sum())

    def _bounds(self, rows: Predictions) -> Floats:
        return bounds_of([self.metric], self.resampling, rows)[:, 0] / self._size(rows)

    def _p_value(self, value: float, bounds: Floats, bar: float, margins: Floats) -> float:
        if self.metric.best == "zero" and bar * value < 0:  # only the size of a bias counts
            bar, margins = -bar, -margins[::-1]
        return float(self.n_tests * unpaired_p_value(value, bounds, bar, bar + margins))
