"""Paired tests on the predictions of held-out rows or of folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from sk_evalkit._metric import DECLARED, Metric
from sk_evalkit._predictions import BY_CLASS, Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.sorting import SortedScores, group_bounds
from sk_evalkit._typing import Array, Floats
from sk_evalkit.inference.candidates import corrected_t_test
from sk_evalkit.inference.comparisons import Comparison, comparisons
from sk_evalkit.inference.design import TooLittleData
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report.baseline import best_constant, predicting, value_of
from sk_evalkit.selection.split import Split, mean_ratio

type Parts = Sequence[Predictions]


class Outcome(NamedTuple):
    """Two models' values of a metric, and the paired test of their difference."""

    values: tuple[float, float]
    lead: float
    """Positive if the test favours the first model, and negative if the second."""
    pvalue: float
    is_pooled: bool
    """Whether the values are of pooled folds, and so not those of the table's first column."""


@dataclass(frozen=True)
class Evidence:
    """Tests that allow for the way in which the rows were split."""

    resampling: Resampling
    splits: list[Split] | None

    @property
    def level(self) -> float:
        """The p-value below which a difference counts as real."""
        return 2 * self.resampling.tail

    @cached_property
    def is_mutual(self) -> bool:
        """Whether folds are tested by models that were trained on each other's rows."""
        if not self.splits or len(self.splits) == 1:
            return False
        (train, _), (_, test) = self.splits[:2]
        return bool(np.isin(test, train).any())

    def value(self, metric: Metric, parts: Parts) -> float:
        """Return what a test is about: a ranking's mean over folds, or else the pooled value."""
        if not _ranks_within_folds(metric, parts):
            return value_of(metric, Predictions.pool(parts))
        folds = np.array([value_of(metric, part) for part in parts])
        return float(folds[~np.isnan(folds)].mean()) if not np.isnan(folds).all() else np.nan

    def test(self, metric: Metric, first: Parts, second: Parts) -> Outcome:
        """Compare two models in the same folds. Raise `TooLittleData` if that cannot be done."""
        by_fold = _ranks_within_folds(metric, first)
        if by_fold:
            values = self.value(metric, first), self.value(metric, second)
            # Each fit has its own scale, and pooling would rank the fits in place of the rows.
            a, b = (_pooled_ranks(metric, parts) for parts in (first, second))
            metric = metric.but(sources=("scores",))
        else:
            a, b = Predictions.pool(first), Predictions.pool(second)
            values = value_of(metric, a), value_of(metric, b)
        if np.isnan(values).any():
            raise TooLittleData(f"{metric.label} is undefined on these rows.")
        lead, pvalue = metric.as_score(values[0]) - metric.as_score(values[1]), 1.0
        for form in _forms(metric, a):
            (found,) = comparisons([form], a, b, self.resampling)
            if not isinstance(found, Comparison):
                raise found
            if metric.sign * form.sign * found.difference * (values[0] - values[1]) > 0:
                pvalue = min(pvalue, self._widened(found.pvalue))
            if pvalue < self.level:
                break
        return Outcome(values, lead, pvalue, len(first) > 1 and not by_fold)

    def _widened(self, pvalue: float) -> float:
        # Where each of two rows helps to predict the other, their chance agreement counts twice,
        # which can double the variance of a model that fits noise.
        if not self.is_mutual:
            return pvalue
        return float(2 * special.ndtr(special.ndtri(pvalue / 2) / np.sqrt(2)))

    def departure(self, metric: Metric, model: Parts, baseline: Parts) -> str | None:
        """Tell how predictions clearly differ from noise: "reversed", "biased" or "related".

        Noise does worse than the best constant too, so a loss against it is no sign of a fault.
        """
        if model[0].task == "multilabel":
            return None
        probe, first, second = _probe(metric, model, baseline)
        # The three tests share the chance of one false alarm, and the first gets most of it.
        strict = self.level / 10
        try:
            outcome = self.test(probe, first, second)
            if outcome.lead < 0 and outcome.pvalue < self.level / 2:
                return "reversed" if self._holds_in_folds(probe, first, second) else None
            if not model[0].classes and self._is_biased(model, baseline, strict):
                return "biased"
        except TooLittleData:
            return None
        return "related" if outcome.lead > 0 and outcome.pvalue < strict else None

    def is_reversed_by_folds(self, metric: Metric, model: Parts, baseline: Parts) -> bool:
        """Tell whether pooled predictions run against the truth, though not fold by fold."""
        if not self.is_mutual or model[0].task == "multilabel":
            return False
        probe, first, second = _probe(metric, model, baseline)
        try:
            outcome = self.test(probe, first, second)
        except TooLittleData:
            return False
        is_reversed = outcome.lead < 0 and outcome.pvalue < self.level
        return is_reversed and not self._holds_in_folds(probe, first, second)

    def _holds_in_folds(self, probe: Metric, first: Parts, second: Parts) -> bool:
        """Confirm a reversal fold by fold: cross-validation alone reverses a model of noise."""
        if not self.is_mutual or not self.splits:
            return True
        seen, gaps = np.zeros(first[0].n_source_rows, dtype=bool), []
        for a, b in zip(first, second, strict=True):
            if not seen[a.rows].all() and a.truth_varies():  # a repeat is no new evidence
                gaps.append(value_of(probe, a) - value_of(probe, b))
            seen[a.rows] = True
        folds = np.array(gaps)[np.isfinite(gaps)] if gaps else np.empty(0)
        if len(folds) < 2:
            return False
        difference, _, _, pvalue = corrected_t_test(folds, 0 * folds, mean_ratio(self.splits))
        # A slope near 0 takes the sign that opposes each fold left out. However many the folds,
        # their gaps are then half-normal, with a mean of this many standard deviations.
        flipped = np.sqrt(2 / (np.pi - 2))
        return bool(difference < -flipped * folds.std() and pvalue < self.level)

    def _is_biased(self, model: Parts, baseline: Parts, level: float) -> bool:
        """Tell whether the predictions are off on average, and by more than the baseline's."""
        bias = lookup("mean_bias")
        exact = [replace(part, outputs={"values": part.truth}) for part in model]
        outcome = self.test(bias, model, exact)
        return outcome.pvalue < level and abs(outcome.values[0]) > abs(
            value_of(bias, Predictions.pool(baseline))
        )


def _forms(metric: Metric, rows: Predictions) -> list[Metric]:
    """List a metric's loss and the share of it that is explained, or else just the metric.

    Between equally good models the two tests are one. Between unequal ones, the loss is noisy
    where y is spread unevenly, and the share where a few errors are large.
    """
    if metric.is_foreign or metric.best == "zero" or not (rows.classes or rows.truth.ndim == 1):
        return [metric]
    loss = lookup(metric.scales) if metric.scales else metric
    for share in DECLARED.values():
        is_twin = share.scales and lookup(share.scales).function is loss.function
        if is_twin and share.needs == "variety" and rows.truth_varies():
            options = {key: one for key, one in metric.options.items() if key != "multioutput"}
            return [form.as_judge().given(**options) for form in (loss, share)]
    return [metric]


def _ranks_within_folds(metric: Metric, parts: Parts) -> bool:
    ranks = metric.statistic.response == "scores" or (
        metric.is_foreign and "scores" in metric.outputs
    )
    if len(parts) == 1 or not ranks:
        return False
    return 2 * sum(len(one) for one in parts if one.truth_varies()) > sum(map(len, parts))


def _pooled_ranks(metric: Metric, parts: Parts) -> Predictions:
    # An early fold may know only two of several classes.
    is_binary = len({label for part in parts for label in part.classes}) <= 2
    return Predictions.pool(
        [_as_ranks(metric, part, is_binary) for part in parts if part.truth_varies()]
    )


def _as_ranks(metric: Metric, part: Predictions, is_binary: bool) -> Predictions:
    """Replace each score by the share of its fold that lies below it."""
    output = part.first_of(metric.outputs)
    assert output in BY_CLASS
    scores = part.column(output) if is_binary else part.outputs[output]
    ranks = (
        _mid_ranks(scores) if scores.ndim == 1 else np.column_stack([*map(_mid_ranks, scores.T)])
    )
    return replace(part, outputs={"scores": ranks}, scale=None)


def _mid_ranks(scores: Array) -> Floats:
    ordered, ranks = SortedScores(scores.astype(np.float64, copy=False)), np.empty(len(scores))
    bounds = group_bounds(ordered.is_last)
    ranks[ordered.order] = (1 - (bounds[1:] + bounds[:-1]) / (2 * len(scores))).repeat(
        np.diff(bounds)
    )
    return ranks


def _probe(metric: Metric, model: Parts, baseline: Parts) -> tuple[Metric, Parts, Parts]:
    """Return a measure of whether predictions go with the truth, and both sides of its test."""
    output = model[0].first_of(metric.outputs)
    if output == "values":
        products = list(map(_products, model, baseline, strict=True))
        zeros = [replace(part, outputs={"values": part.truth}) for part in products]
        return lookup("mean_bias").but(best="high"), products, zeros
    probe = lookup("mcc")
    if output in BY_CLASS:
        name = "roc_auc" if model[0].task == "binary" else "roc_auc_ovr_weighted"
        probe = lookup(name).but(sources=(output, "scores"))
    # Any one class will do, but scores need a column for each class of their own fold.
    return (
        probe,
        model,
        [
            predicting(part, best_constant(probe, part if output in BY_CLASS else model[0]))
            for part in model
        ],
    )


def _products(model: Predictions, baseline: Predictions) -> Predictions:
    """Make the covariance of prediction and truth, about the baseline, the bias against 0."""
    truth, predicted, _ = model.arguments("values", None)
    constant = baseline.outputs["values"]
    products = ((predicted - constant) * (truth - constant)).reshape(len(model), -1).sum(axis=1)
    return replace(model, truth=np.zeros(len(model)), outputs={"values": products}, classes=[])
