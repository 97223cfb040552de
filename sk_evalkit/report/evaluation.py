"""One call that answers "is my model reliable?"."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from sk_evalkit._typing import Estimator, Label
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.report import text
from sk_evalkit.report.assessment import Assessment, cross_validated, held_out, split
from sk_evalkit.report.charts import NothingToDraw, compose
from sk_evalkit.report.findings import findings, lead
from sk_evalkit.report.measuring import no_skill
from sk_evalkit.report.plan import Plan
from sk_evalkit.scoring.adapter import count_rows
from sk_evalkit.scoring.estimators import final_estimator

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_TASKS = {"binary": "binary classification", "multiclass": "multiclass classification"}
_BASELINES = {"regression": "the mean", "clustering": "clusters of the same sizes, drawn at random"}


@dataclass(repr=False, eq=False)
class Evaluation:
    """The result of `evaluate`. Print it, or let a notebook show it.

    Attributes
    ----------
    task : {"binary", "multiclass", "regression", "clustering"}
    findings : list of str
        What the numbers say, each with its rule.
    notes : list of str
        Failed fits, undefined folds, and whatever else limits the numbers.
    fit_time : float
        The seconds spent on splitting rows and fitting, over all folds.
    """

    task: str
    findings: list[str]
    notes: list[str]
    fit_time: float
    _plan: Plan
    _assessments: dict[str, Assessment]
    _side_by_side: bool
    _caption: str
    _legend: str

    @property
    def _names(self) -> list[str]:
        values = [one.columns["value"] for one in self._assessments.values()]
        return [name for name in self._plan.metrics if any(name in one for one in values)]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The results, indexed by metric, with losses positive.

        Held-out data gives `value`, the interval `low` to `high`, and `baseline`. Folds give
        `value` and `std` over the `folds` that define the metric, `pooled` for all out-of-fold
        predictions together, and `baseline`. With a dict of estimators, the columns have a second
        level: ``table["value"]`` sets the models side by side.
        """
        import pandas as pd

        names, models = self._names, self._assessments
        keys = dict.fromkeys(key for one in models.values() for key in one.columns)
        columns = {
            (key, model) if self._side_by_side else key: np.array(
                [
                    one.columns.get(key, {}).get(name, 0 if key == "folds" else np.nan)
                    for name in names
                ]
            )
            for key in keys
            for model, one in models.items()
        }
        return pd.DataFrame(columns, index=pd.Index(names, name="metric"), copy=False)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """Each metric's value in each fold, with NaN where it has none. Empty without `cv`."""
        import pandas as pd

        tables = {model: pd.DataFrame(one.folds) for model, one in self._assessments.items()}
        table = pd.concat(tables, names=["model", "fold"])
        return table if self._side_by_side else table.droplevel("model")

    def plot(self) -> Figure:
        """Draw the displays that suit the task in one figure, and return it."""
        from matplotlib import pyplot

        figure: Figure = compose(self._plan, self._assessments, self._caption, pyplot.figure)
        return figure

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the findings, the table and the charts as one self-contained page."""
        from matplotlib.figure import Figure

        image = BytesIO()
        with suppress(NothingToDraw):  # the page still says why
            figure = compose(self._plan, self._assessments, self._caption, Figure)
            figure.savefig(image, format="png", dpi=130)
        fragment = text.as_html(*self._parts(), png=image.getvalue())
        Path(path).write_text(text.as_page(self._caption, fragment), encoding="utf-8")

    def _parts(self) -> tuple[str, str, text.Grid, dict[str, list[str]]]:
        grid = text.grid(self._names, self._assessments, shared_baseline=self.task != "clustering")
        return self._caption, self._legend, grid, {"Findings": self.findings, "Notes": self.notes}

    def __repr__(self) -> str:
        return text.as_text(*self._parts())

    def _repr_html_(self) -> str:
        return text.as_html(*self._parts())


def evaluate(
    estimator: Estimator | Mapping[str, Estimator],
    X: Any,
    y: ArrayLike | None = None,
    *,
    cv: Any = None,
    metrics: Any = None,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    confidence: float = 0.95,
    n_resamples: int = 1000,
    random_state: Any = 0,
    progress: bool = True,
    **options: Any,
) -> Evaluation:
    """Measure a model against a no-skill baseline, with uncertainty, findings and charts.

    Parameters
    ----------
    estimator : estimator or dict of estimators
        A classifier, regressor or clusterer, or several of one kind by name. Without `cv` it must
        be fitted, and on other rows than these unless it is a clusterer.
    X, y : array-like
        The rows and their true values. A clustering needs no `y`.
    cv : int, splitter or iterable, default=None
        Fit a clone on each of these folds. A number of folds keeps `groups` whole.
    metrics : list or dict, default=None
        Our metrics, as names or as scorers. By default, the task's ready set, less
        what the model cannot serve.
    pos_label : int, bool or str, default=None
        The positive class. Not needed for labels {0, 1}, {-1, 1} and booleans.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights for the metrics and, with `cv`, for fitting a model that takes them.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group are split, and resampled, together.
    n_jobs : int, default=None
        The number of joblib workers.
    confidence, n_resamples, random_state, progress
        As for `confidence_interval`, but seeded by default so that a report repeats.
    **options
        Options of the metrics, such as `beta`, `tp_value` or a clustering's `space`.

    Returns
    -------
    Evaluation
        With `table`, `findings`, `notes`, `plot()` and `to_html(path)`.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> ek.evaluate(LinearRegression(), X, y, cv=5, metrics=["r2", "mae"]).table.round(2)
            value   std  folds  pooled  baseline
    metric
    r2       0.48  0.05      5    0.50      0.00
    mae     44.28  2.10      5   44.27     65.76
    """
    side_by_side = isinstance(estimator, Mapping)
    models = (
        dict(estimator) if side_by_side else {type(final_estimator(estimator)).__name__: estimator}
    )
    if not models:
        raise ValueError("estimator is an empty dict.")
    resampling = Resampling(confidence, n_resamples, random_state, n_jobs, progress)
    fitted = list(models.values())
    plan = Plan.of(fitted, X, y, sample_weight, metrics, pos_label, options, fitted=cv is None)

    n_rows = count_rows(X)
    splits = None if cv is None else split(plan, cv, X, y, groups)
    sizes = [len(test) for _, test in splits] if splits else [n_rows]
    scored_at_once = sum(sizes) if max(sizes) == 1 else np.mean(sizes)
    # Scoring the baseline first finds a bad option or a missing pos_label before any fit.
    baseline = {} if plan.task == "clustering" else no_skill(plan, float(scored_at_once / n_rows))
    if splits:
        results = cross_validated(plan, fitted, X, y, groups, splits, baseline, resampling)
    else:
        for model in fitted:
            check_is_fitted(model, msg="This %(name)s is not fitted: fit it, or pass cv=5.")
        results = [held_out(plan, model, X, baseline, groups, resampling) for model in fitted]
    assessments = dict(zip(models, results, strict=True))

    said, notes = list(lead(plan, assessments, groups, resampling)), []
    for name, one in assessments.items():
        prefix = f"{name}: " * side_by_side
        said += [prefix + finding for finding in findings(plan, one, confidence)]
        notes += [prefix + note for note in one.notes]
    caption, legend = _describe(plan, list(models), n_rows, len(splits or ()), confidence)
    fit_time = sum(one.fit_time for one in results)
    return Evaluation(
        plan.task, said, notes, fit_time, plan, assessments, side_by_side, caption, legend
    )


def _describe(
    plan: Plan, names: list[str], n_rows: int, n_folds: int, confidence: float
) -> tuple[str, str]:
    """Return the report's title, and the line that explains its table."""
    caption = f"{names[0] if len(names) == 1 else f'{len(names)} models'}: "
    caption += f"{_TASKS.get(plan.task, plan.task)}, {n_rows:,} rows"
    caption += f", {n_folds} folds" * bool(n_folds)
    legend = []
    if plan.positive is not None:
        legend.append(f"The positive class is {plan.positive!r}.")
    if plan.task == "clustering":
        legend += ["Values are mean ± sd over folds; charts show the first fold."] * bool(n_folds)
    elif n_folds:
        legend.append("Values are mean ± sd over folds; charts pool the out-of-fold predictions.")
    else:
        legend.append(f"Brackets hold {100 * confidence:g}% intervals.")
    constant = "the majority class, with the class frequencies as probabilities"
    if plan.task != "clustering" or len(names) == 1:
        legend.append(f"The baseline predicts {_BASELINES.get(plan.task, constant)}.")
    return caption, " ".join(legend + ["Rows are weighted."] * (plan.weights is not None))
