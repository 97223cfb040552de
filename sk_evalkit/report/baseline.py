"""What a model must beat: the user's own baseline, or the best constant for each metric."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from inspect import signature
from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from sk_evalkit._metric import Metric
from sk_evalkit._predictions import BY_CLASS, Output, Predictions, decoded
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._typing import Floats
from sk_evalkit._validation.labels import Labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit.report.measuring import Measured
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.trials import Trial
from sk_evalkit.selection.split import Split

type Constant = tuple[Output, Any]

# The most classes to try as the one that is always predicted, from the most frequent down.
_MOST_CLASSES = 10

_signature = cache(signature)


class Baseline:
    """A baseline's predictions and values, for each metric in each fold."""

    def __init__(self, plan: Plan, splits: list[Split] | None, given: list[Trial] | None) -> None:
        self.plan, self.given = plan, given
        self._splits = splits

    @cached_property
    def _folds(self) -> list[tuple[Predictions, Predictions]]:
        """The rows that choose a constant, and those that score it. Held out, they are the same."""
        known = self.plan.known
        if self._splits is None:
            return [(known, known)]
        return [_of_fold(known.take(train), known.take(test)) for train, test in self._splits]

    def predictions(self, name: str, fold: int) -> Predictions | None:
        """Return what the baseline predicts for a metric's sake, if it can serve it."""
        if self.given is not None:
            trial = self.given[fold]
            return trial.predictions if name in trial.measured.values else None
        constant = self._constant(name, fold)
        return constant and predicting(self._folds[fold][1], constant)

    def _constant(self, name: str, fold: int) -> Constant | None:
        if fold in self._weightless:
            return None
        metric = self.plan.metrics[name]
        return best_constant(metric, self._alike(metric, self._folds[fold][0]))

    @cached_property
    def _weightless(self) -> set[int]:
        return {
            fold
            for fold, sides in enumerate(self._folds)
            if any(rows.weights is not None and not rows.weights.any() for rows in sides)
        }

    def _alike(self, metric: Metric, rows: Predictions) -> Predictions:
        """Let folds with the same classes in the same numbers, as stratified ones have, be one."""
        few = _condensed(metric, rows)
        if few is rows or few.weights is None:
            return rows
        key = tuple(few.classes), tuple(few.truth.classes), few.weights.tobytes()
        return self.plan.known.once(key, lambda: few)

    def value(self, name: str, fold: int) -> float:
        """Return the baseline's value of a metric in a fold."""
        if self.given is not None:
            return self.given[fold].measured.values.get(name, np.nan)
        metric, constant = self.plan.metrics[name], self._constant(name, fold)
        if constant is None:
            return np.nan
        return value_of_constant(metric, self._alike(metric, self._folds[fold][1]), constant)


def _of_fold(train: Predictions, test: Predictions) -> tuple[Predictions, Predictions]:
    """Mark the classes that neither side of a fold holds, as they are in a model's predictions."""
    if train.task != "multiclass":
        return train, test
    present = {*train.truth.classes, *test.truth.classes}
    absent = [label for label in train.classes if label not in present]
    if not absent or len(present) == 1:
        return train, test
    return replace(train, absent=absent), replace(test, absent=absent)


def fair(metric: Metric, chance: list[Predictions]) -> list[Predictions]:
    """Use one constant for all folds, where changing it between them could only do harm.

    Leaving rows out makes their class the minority, so that the majority is wrong for them.
    """
    if len(chance) == 1 or "probabilities" in chance[0].outputs or heeds_level(metric, chance[0]):
        return chance
    rows = Predictions.pool(chance)
    single = value_of_constant(metric, rows, best_constant(metric, rows))
    is_better = metric.as_score(single) > metric.as_score(value_of(metric, rows))
    return one_constant(metric, chance) if is_better or metric.statistic is Lorenz else chance


def heeds_level(metric: Metric, rows: Predictions) -> bool:
    """Tell whether a metric judges the size of a forecast, and not only its order or its label."""
    if metric.statistic is Lorenz or "scores" in metric.outputs:
        return False
    return metric.statistic.response != "scores" and rows.first_of(metric.outputs) != "labels"


def one_constant(metric: Metric, parts: Sequence[Predictions]) -> list[Predictions]:
    """Predict in every fold the constant that is best for all of them together."""
    constant = best_constant(metric, Predictions.pool(parts))
    return [predicting(part, constant) for part in parts]


def value_of_constant(metric: Metric, rows: Predictions, constant: Constant) -> float:
    """Evaluate a metric on some rows that all get the same prediction."""
    same = predicting(_condensed(metric, rows), constant)
    return same.once(metric, lambda: value_of(metric, same))


def value_of(metric: Metric, predictions: Predictions | None) -> float:
    """Evaluate a metric as a report does, with NaN where it has no value."""
    measured = Measured()
    if predictions is not None:
        measured.add("", metric, predictions)
    return measured.values.get("", np.nan)


def predicting(rows: Predictions, constant: Constant) -> Predictions:
    """Give every row the same prediction. Metrics with the same constant share the result."""
    output, value = constant

    def build() -> Predictions:
        column: Any
        if output != "labels":
            column = np.broadcast_to(value, (len(rows), *np.shape(value)))
        elif rows.task == "multilabel":
            column = Indicators(np.tile(value, (len(rows), 1)))
        else:
            column = Labels([value], np.zeros(len(rows), dtype=np.int8))
        outputs: dict[Output, Any] = {output: column}
        if output == "scores":
            outputs["probabilities"] = column
        return replace(rows, outputs=outputs, unseen=(), scale=None, facts={"n_features": 0})

    return rows.once((output, repr(np.asarray(value).tolist())), build)


def best_constant(metric: Metric, rows: Predictions) -> Constant:
    """Find the prediction that serves a metric best if it must be the same for all rows."""
    return rows.once(("constant", metric), lambda: _best_constant(metric, rows))


def _best_constant(metric: Metric, rows: Predictions) -> Constant:
    reads = metric.outputs
    if not rows.classes or reads[0] == "values":
        return "values", _best_value(metric, rows)
    if reads[0] not in BY_CLASS:
        return "labels", _best_label(metric, rows)
    if "scores" in reads or metric.statistic.response == "scores":
        # Unlike the prior, this does not differ between folds, and so ranks nothing when pooled.
        return "scores", np.full(len(rows.classes), 1 / len(rows.classes))
    return "probabilities", _prior(rows)


def _prior(rows: Predictions) -> Floats:
    def count() -> Floats:
        truth = rows.truth
        if isinstance(truth, Indicators):
            return np.asarray(np.average(truth.dense(), axis=0, weights=rows.weights))
        mass = truth.mass(rows.weights)
        prior = np.bincount(truth.positions_in(rows.classes), mass / mass.sum(), len(rows.classes))
        return prior.astype(np.float64, copy=False)

    return rows.once("prior", count)


def _best_of(metric: Metric, rows: Predictions, output: Output, candidates: list[Any]) -> Any:
    """Pick the candidate with the best score, and among equals the first."""
    values = [value_of_constant(metric, rows, (output, one)) for one in candidates]
    return candidates[int(np.fmax(metric.as_score(np.array(values)), -np.inf).argmax())]


def _best_label(metric: Metric, rows: Predictions) -> Any:
    prior = _prior(rows)
    if rows.task == "multilabel":
        candidates = [prior > 0.5, prior >= 0, prior == prior.max()]
        return _best_of(metric, rows, "labels", candidates)
    # Only a user's own costs can favour a class that is not among the two most frequent.
    order = np.argsort(-prior, kind="stable")[: _MOST_CLASSES if metric.is_foreign else 2]
    candidates = [rows.classes[place] for place in order]
    return _best_of(metric, rows, "labels", candidates)


def _condensed(metric: Metric, rows: Predictions) -> Predictions:
    """Keep one weighted row per class, where that says all that a constant can be judged by."""
    truth = rows.truth
    if not isinstance(truth, Labels) or metric.is_foreign or "values" in metric.outputs:
        return rows
    # Rows that are condensed already stay the same object, with what is known of them.
    if len(rows) == len(truth.classes) or metric.per_row_options(rows):
        return rows

    def build() -> Predictions:
        weights = truth.mass(rows.weights)
        classes = replace(truth, codes=np.arange(len(weights)))
        return Predictions(classes, {}, rows.classes, pos_label=rows.pos_label, weights=weights)

    return rows.once("by class", build)


def _best_value(metric: Metric, rows: Predictions) -> Any:
    if isinstance(rows.truth, Labels):  # ratings
        rows = rows.once("values", lambda: replace(rows, truth=decoded(rows.truth), classes=[]))
    if metric.constant is None:
        return _search_value(metric, rows)
    find: Callable[..., Any] = metric.constant
    options = {
        name: metric.option(name) for name in _signature(find).parameters if name in metric.defaults
    }
    return rows.once((find, repr(options)), lambda: find(rows.truth, rows.weights, **options))


def _search_value(metric: Metric, rows: Predictions) -> Any:
    """Try the mean and some quantiles, and then look between the best one's neighbours."""
    mean = np.average(rows.truth, axis=0, weights=rows.weights)
    if rows.truth.ndim > 1:
        return _best_of(metric, rows, "values", [mean, np.median(rows.truth, axis=0)])

    def loss(value: float) -> float:
        constant = predicting(replace(rows), ("values", value))
        try:
            return float(np.nan_to_num(-metric.as_score(value_of(metric, constant)), nan=np.inf))
        except ValueError:  # such as 0 under a logarithm
            return np.inf

    grid = np.unique([mean, *np.quantile(rows.truth, np.linspace(0, 1, 11))])
    losses = np.array([loss(value) for value in grid])
    if (losses == losses[0]).all():
        return mean
    best = int(losses.argmin())
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    options = {"xatol": 1e-6 * (bounds[1] - bounds[0])}
    with np.errstate(all="ignore"):
        found = minimize_scalar(loss, bounds=bounds, method="bounded", options=options)
    return found.x if found.fun < losses[best] else grid[best]
