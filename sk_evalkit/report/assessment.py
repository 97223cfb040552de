"""One model's column of results, on held-out rows or across folds."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Floats
from sk_evalkit.inference.intervals import Interval, intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report.baseline import Baseline, fair, value_of
from sk_evalkit.report.measuring import measure
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.trials import Trial

_CONVENTIONAL = "The conventional value is used."
_ONE_CONSTANT = (
    "Where a constant that changes with the fold would run against the pooled rows, the baseline "
    "keeps one for all folds."
)


@dataclass
class Assessment:
    """The columns of one model's table, and the predictions behind them."""

    columns: dict[str, dict[str, float]]
    """Each column maps metric names to numbers."""
    notes: list[str]
    pooled: Predictions | None
    """The predictions to describe: held out, pooled over folds, or a clustering's first fold."""
    folds: dict[str, Floats] = field(default_factory=dict)
    """Each metric's value in each fold, with NaN where it has none."""
    arbitrary: Collection[str] = ()
    """The metrics whose value is only a convention, on all rows together."""

    def row(self, name: str) -> dict[str, float]:
        """Return one metric's entry in each column."""
        return {key: column.get(name, np.nan) for key, column in self.columns.items()}

    def has(self, name: str) -> bool:
        """Tell whether a metric has a finite value."""
        return bool(np.isfinite(self.columns["value"].get(name, np.nan)))

    def decides(self, name: str) -> bool:
        """Tell whether a value can judge the model, as that of a MAPE with zeros in y cannot."""
        return self.has(name) and name not in self.arbitrary


def _pooled_baseline(
    baseline: Baseline, name: str, folds: Sequence[int], notes: list[str]
) -> float:
    """Measure a baseline on its joined predictions for some folds, if it has them all."""
    parts = [part for fold in folds if (part := baseline.predictions(name, fold)) is not None]
    if len(parts) < len(folds):
        return np.nan
    metric = baseline.plan.metrics[name]
    chosen = parts if baseline.given else fair(metric, parts)
    if chosen is not parts and _ONE_CONSTANT not in notes:
        notes.append(_ONE_CONSTANT)
    return value_of(metric, Predictions.pool(chosen))


def assess_held_out(
    plan: Plan, trial: Trial, baseline: Baseline, resampling: Resampling
) -> Assessment:
    """Assess one set of predictions, with intervals where the task has them."""
    assert trial.predictions is not None
    values, notes = trial.measured.values, _undefined_notes([trial], in_folds=False)
    if plan.task == "clustering":
        return Assessment({"value": values, "baseline": trial.shuffled}, notes, trial.predictions)
    names = [name for name in values if name not in trial.measured.undefined]
    metrics = [plan.metrics[name].complete(trial.predictions) for name in names]
    found = dict(zip(names, intervals(metrics, trial.predictions, resampling), strict=True))
    refused = defaultdict(list)
    for name, one in found.items():
        if not isinstance(one, Interval):
            refused[str(one)].append(name)
    notes += [f"{', '.join(affected)}: no interval. {why}" for why, affected in refused.items()]
    bounded = {name: one for name, one in found.items() if isinstance(one, Interval)}
    columns = {
        "value": values,
        "low": {name: one.low for name, one in bounded.items()},
        "high": {name: one.high for name, one in bounded.items()},
        "baseline": {name: baseline.value(name, 0) for name in values},
    }
    return Assessment(columns, notes, trial.predictions, arbitrary=trial.measured.arbitrary)


def assess_folds(plan: Plan, trials: list[Trial], baseline: Baseline) -> Assessment:
    """Assess a model over folds, beside the baseline on the very same ones."""
    names = [name for name in plan.metrics if any(name in one.measured.values for one in trials)]
    folds = {
        name: np.array([trial.measured.values.get(name, np.nan) for trial in trials])
        for name in names
    }
    notes = [
        f"The model failed in fold {place} of {len(trials)}, which is left out: {trial.error!r}"
        for place, trial in enumerate(trials, 1)
        if trial.error
    ]
    defining = {name: np.flatnonzero(~np.isnan(values)).tolist() for name, values in folds.items()}
    columns: dict[str, dict[str, float]] = {"value": {}, "std": {}}
    # A mean over the other folds would reward the model for its failure.
    failed = {name for trial in trials for name in trial.measured.failed}
    with np.errstate(invalid="ignore"):
        for name, places in defining.items():
            own = folds[name][places] if places and name not in failed else np.array([np.nan])
            columns["value"][name] = float(own.mean())
            columns["std"][name] = float(own.std()) if len(own) > 1 else np.nan
    columns["folds"] = {name: len(places) for name, places in defining.items()}
    parts = {place: one.predictions for place, one in enumerate(trials) if one.predictions}
    if plan.task == "clustering" or not parts:
        notes += _undefined_notes(trials, in_folds=True)
        return Assessment(columns | {"baseline": trials[0].shuffled}, notes, parts.get(0), folds)

    pooled = Predictions.pool(list(parts.values()))
    has_single_rows = max(map(len, parts.values())) == 1
    together = measure(replace(plan, is_listed=False), pooled)
    columns["pooled"] = together.values
    columns["baseline"] = {}
    only_pooled = [
        name for name in names if has_single_rows or not (defining[name] or name in failed)
    ]
    for name in names:
        if name in only_pooled:
            columns["value"][name] = columns["pooled"].get(name, np.nan)
            columns["std"][name] = np.nan
            chance = _pooled_baseline(baseline, name, list(parts), notes)
        else:
            places = list(parts) if name in failed else defining[name]
            chance = float(np.mean([baseline.value(name, fold) for fold in places]))
        columns["baseline"][name] = chance
    if has_single_rows:
        notes.append(
            "Each fold has one row, so the values are those of the pooled predictions. Leaving a "
            "row out moves the fit away from it, which puts a weak model below its true value."
        )
        return Assessment(columns, notes, pooled, arbitrary=together.arbitrary)
    if valued := [name for name in only_pooled if not np.isnan(columns["value"][name])]:
        notes.append(f"No fold defines {', '.join(valued)}: the value is the pooled one.")
    notes += _undefined_notes(trials, in_folds=True)
    return Assessment(columns, notes, pooled, folds, together.arbitrary)


def _undefined_notes(trials: list[Trial], *, in_folds: bool) -> list[str]:
    """Say once for each cause which metrics it affected, and what became of them."""
    places = defaultdict(list)
    for place, trial in enumerate(trials):
        for name, cause in trial.measured.undefined.items():
            fate = "Left out of the mean."
            if not np.isnan(trial.measured.values[name]):
                fate = _CONVENTIONAL
            elif name in trial.measured.failed:
                fate = "No mean is given, since one over the other folds would flatter the model."
            places[name, cause, fate].append(place)
    names = defaultdict(list)
    for (name, cause, fate), where in places.items():
        names[cause, fate, tuple(where)].append(name)
    notes = []
    for (cause, fate, folds), affected in names.items():
        where_shown = f" in {len(folds)} of {len(trials)} folds" if in_folds else ""
        note = f"{', '.join(affected)}: undefined{where_shown} because {cause}."
        is_said = fate == _CONVENTIONAL or len(folds) < len(trials)
        notes.append(f"{note} {fate}" if is_said else note)
    return notes
