"""Metrics on the predictions of one or two models, with the work that they can share."""

import sys
import traceback
import warnings
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import takewhile
from typing import Any

import numpy as np

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import Predictions
from sk_evalkit._statistics.base import Additive
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._typing import Bools, Floats
from sk_evalkit._validation.labels import Labels, as_labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit.inference.bootstrap import (
    Replicates,
    measure_batch,
    resample_totals,
)
from sk_evalkit.inference.cells import Cells, cells_of
from sk_evalkit.inference.closed_forms import delong_error
from sk_evalkit.inference.design import Design, TooLittleData
from sk_evalkit.inference.jackknife import Sums
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.row_bounds import is_extreme, likely_ends
from sk_evalkit.inference.rows import resample_rows
from sk_evalkit.inference.unseen import rarest


class Sample:
    """What intervals and tests work on. A metric is addressed by its place in the list."""

    def __init__(
        self,
        metrics: Sequence[Metric],
        models: list[Predictions],
        resampling: Resampling,
        *,
        warn: bool = False,
    ) -> None:
        first = models[0]
        self.models, self.resampling = models, resampling
        self.design = Design(len(first), first.weights, first.groups, resampling.weight_kind)
        if self.design.are_counts:
            metrics = [one.given(n_samples=int(self.design.weights.sum())) for one in metrics]
        self.metrics = [[one.complete(model) for model in models] for one in metrics]
        """Each metric, completed with what each model knows of itself."""
        self.statistics = [
            list(map(Metric.statistic_of, one, models, strict=True)) for one in self.metrics
        ]
        self.estimates = [np.empty(len(models)) for _ in metrics]
        for place, model in np.ndindex(len(metrics), len(models)):
            metric, statistic = self.metrics[place][model], self.statistics[place][model]
            if isinstance(statistic, Ranking):
                statistic.by_score  # noqa: B018 - needed later, and spares the estimate another sort
            value = metric.value(statistic, stacklevel=4) if warn else metric.quietly(statistic)
            self.estimates[place][model] = value
        self._shared: dict[Hashable, Any] = {}

    def each[Result](self, compute: Callable[[int], Result]) -> list[Result | TooLittleData]:
        """Compute something for every metric, or say why the data do not allow it."""
        results: list[Result | TooLittleData] = []
        for place in range(len(self.metrics)):
            try:
                results.append(compute(place))
            except TooLittleData as refusal:
                results.append(refusal.with_traceback(None))
        return results

    def _once[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._shared:
            self._shared[key] = compute()
        result: Result = self._shared[key]
        return result

    @cached_property
    def truth(self) -> Labels | Indicators | None:
        """The true classes, also if a user's function is given what looks like two of them."""
        truth = self.models[0].truth
        if isinstance(truth, Labels | Indicators):
            return truth
        if any(metrics[0].is_foreign for metrics in self.metrics):
            with suppress(ValueError):
                labels = as_labels(truth, "y_true")
                return labels if len(labels.classes) == 2 else None
        return None

    @cached_property
    def _rarest_classes(self) -> dict[Any, Bools]:
        """The two classes with the fewest observations, and the rows of each."""
        truth, design = self.truth, self.design
        if truth is None:
            return {}
        counts = design.weights if design.are_counts else np.ones(len(design.weights))
        if isinstance(truth, Indicators):
            truth = truth.take(design.rows)
            sizes = counts @ truth.matrix
        else:
            sizes = np.bincount(truth.codes[design.rows], counts if design.are_counts else None)
        codes = rarest(sizes)
        if isinstance(truth, Indicators):
            return {code: truth.column(code) for code in codes}
        return {truth.classes[code]: truth.codes[design.rows] == code for code in codes}

    def _deciding_classes(self, place: int) -> dict[Any, Bools]:
        """Return the rarest classes if the metric hangs on them, as it does with only two."""
        metric = self.metrics[place][0]
        if metric.outputs == ("values",):
            return {}
        is_binary = isinstance(self.truth, Labels) and len(self.truth.classes) == 2
        hangs = is_binary or metric.balanced or metric.option("average") == "macro"
        return self._rarest_classes if hangs else {}

    def deciding_units(self, place: int) -> float:
        """Count the effective units of the rarest class that the metric hangs on, or of all."""
        classes = self._deciding_classes(place)
        return self._once(
            ("units", *classes),
            lambda: min(map(self.design.effective, [None, *classes.values()])),
        )

    def freedom(self, place: int) -> float:
        """Return the degrees of freedom that go with `deciding_units`."""
        return max(self.deciding_units(place) - 1, 1)

    @cached_property
    def units_for_variance(self) -> float:
        """The effective rows of the class that shows the least of its variance."""
        return min(map(self.design.effective_for_variance, self._rarest_classes.values()))

    def require_enough(self, place: int) -> None:
        """Refuse data on which an interval or a test would be confident and wrong."""
        metric, classes = self.metrics[place][0], self._deciding_classes(place)
        if isinstance(self.truth, Labels) and len(self._rarest_classes) == 1:
            raise TooLittleData("Too few classes for an interval or a test: y_true has one.")
        sizes = self._once(
            ("sizes", *classes),
            lambda: {label: self.design.size_of_class(rows) for label, rows in classes.items()},
        )
        self.design.require(sizes)
        if np.isnan(self.estimates[place]).any():
            raise TooLittleData(
                f"{metric.name} is undefined on these rows, so it has no interval or test."
            )
        if metric.closed_form == "none":
            _refuse_extreme(metric)

    def is_sums(self, place: int) -> bool:
        """Tell whether the metric is a smooth function of a few sums over rows."""
        statistic = self.statistics[place][0]
        return isinstance(statistic, RowSums | Lorenz) and not isinstance(statistic, LabelSets)

    def is_totals(self, place: int) -> bool:
        """Tell whether a resample needs new totals only, and no rows."""
        return isinstance(self.statistics[place][0], Additive | Lorenz)

    def sums(self, place: int) -> list[Sums]:
        """Return each model's statistic, ready for the jackknife."""
        return self._once(
            ("sums", self._key(place)),
            lambda: [
                Sums(cells_of(one, self.design), self.design) for one in self.statistics[place]
            ],
        )

    def delong_error(self, place: int) -> float:
        """Return DeLong's standard error on the metric's own scale."""
        rankings, (low, high) = self.statistics[place], self.metrics[place][0].range
        error = self._once(("delong", id(rankings[0])), lambda: delong_error(rankings, self.design))
        return error * (high - low)

    def _focus(self, place: int) -> tuple[float | None, ...]:
        """A recall at a precision jumps from step to step, so the steps near it must stay apart."""
        jumps = self.metrics[place][0].option("precision") is not None
        return tuple(float(one) if jumps else None for one in self.estimates[place])

    def _key(self, place: int) -> Hashable:
        return id(self.statistics[place][0]), self._focus(place)

    def _sharing(self, place: int) -> list[int]:
        return [one for one in range(len(self.metrics)) if self._key(one) == self._key(place)]

    def cells(self, place: int) -> list[Cells]:
        """Return each model's statistic, ready for resampling."""
        pairs = zip(self.statistics[place], self._focus(place), strict=True)
        return self._once(
            ("cells", self._key(place)),
            lambda: [cells_of(statistic, self.design, focus) for statistic, focus in pairs],
        )

    def replicates(self, place: int) -> Replicates:
        """Resample a metric's totals, together with those of all that share its statistic."""
        is_apart = self._needs_more_unseen(place)
        sharing = [one for one in self._sharing(place) if self._needs_more_unseen(one) == is_apart]
        cells = [
            replace(one, unseen=[row for row in one.unseen if is_apart or not row.is_for_precision])
            for one in self.cells(place)
        ]
        measure = partial(measure_batch, [self.metrics[one][0] for one in sharing])
        replicates = self._once(
            ("totals", self._key(place), is_apart),
            lambda: resample_totals(cells, measure, self.design, self.resampling),
        )
        return Replicates(*(part[sharing.index(place)] for part in replicates))

    def _needs_more_unseen(self, place: int) -> bool:
        """Tell whether the metric averages precisions of which some rest on few rows."""
        metric = self.metrics[place][0]
        if metric.rate_of != ("tp", "fp") or metric.option("average") not in ("macro", "weighted"):
            return False
        return any(row.is_for_precision for one in self.cells(place) for row in one.unseen)

    def row_replicates(self, place: int) -> Floats:
        """Evaluate a metric on resampled rows, giving shape (models, resamples)."""
        metric = self.metrics[place][0]
        values = resample_rows(metric, self.models, self.design, self.resampling)
        for own, estimate in zip(values, self.estimates[place], strict=True):
            # A share at the end of its range can only fall short too.
            if is_extreme(own, estimate) and estimate not in self.ends(place):
                _refuse_extreme(metric)
        return values

    def ends(self, place: int) -> list[float]:
        """List the values at which the range of a user's function may end."""
        return likely_ends(self.metrics[place][0], self.statistics[place][0])

    def chance_of_noise(self, place: int, model: int = 0) -> float:
        """Return how often noise alone would push a maximum as high as a model's."""
        metric, cells = self.metrics[place][model], self.cells(place)[model]
        drawn, _, centre, _ = (part[model] for part in self.replicates(place))
        assert cells.without_signal is not None
        level = metric.quietly(cells.rebuild(cells.without_signal(cells.table.sum(axis=0))))
        if centre - level > 4 * np.nanstd(drawn) + 2 * abs(np.nanmean(drawn) - centre):
            return 0.0  # out of the reach of noise, which spares the resampling
        measure = partial(measure_batch, [metric])
        noise = resample_totals([cells], measure, self.design, self.resampling, noise_only=True)
        return float(np.mean(noise.drawn >= centre - 1e-12 * abs(centre)))


def _refuse_extreme(metric: Metric) -> None:
    raise TooLittleData(
        f"{metric.name} has no interval or test: no sample shows how far the worst row of all "
        "lies beyond its own."
    )


def warn_no_spread(name: str) -> None:
    """Say that a result of zero width understates the uncertainty."""
    message = (
        f"{name} shows no sampling variation in these rows, which are too few to tell how "
        "uncertain it is: the interval has zero width and is too narrow."
    )
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    ours = takewhile(
        lambda frame: frame.f_globals.get("__name__", "").startswith("sk_evalkit."), frames
    )
    warnings.warn(message, UserWarning, stacklevel=1 + len(list(ours)))
