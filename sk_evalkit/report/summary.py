"""The results of a cross-validation or a search as a tidy table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sk_evalkit.selection.results import (
    FoldScores,
    SearchScores,
    results_of,
    warn_if_rule_was_ignored,
)
from sk_evalkit.selection.score_names import ScoreName, score_keys

if TYPE_CHECKING:
    import pandas as pd


def summarize(results: Any, *, scoring: Any = None) -> pd.DataFrame:
    """Tabulate a cross-validation or a search, with losses positive and under their own names.

    Parameters
    ----------
    results : dict or fitted search
        What `cross_validate` returned, a fitted search, or its `cv_results_`. `RFECV` and Optuna's
        `OptunaSearchCV` count as searches.
    scoring : str, scorer or dict, default=None
        The `scoring` that gave a dict of results. It is needed only where the keys do not say
        what was measured: a single scorer's "test_score", or keys of your own.

    Returns
    -------
    DataFrame
        For a cross-validation, one row per metric. For a search, one row per candidate and
        metric, best first, with `candidate`, the parameters, `metric` and `rank`. Then:

        - `mean`, `std`, `min`, `max` over the folds. They are NaN if a fold is. A fold on which the
          metric is undefined whatever the model is left out, and it is an error if none is left.
        - `failed`: the number of folds that are left out or have no finite score.
        - `train_mean`, if training scores were kept.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.summarize({"test_neg_rmse": [-2.0, -4.0], "test_r2": [0.5, 0.7]})
            mean  std  min  max  failed
    metric
    rmse     3.0  1.0  2.0  4.0       0
    r2       0.6  0.1  0.5  0.7       0
    """
    if not isinstance(results, Mapping):
        keys = score_keys(results_of(results))
        warn_if_rule_was_ignored(results, stacklevel=2)
        return _of_search([SearchScores.from_search(results, key) for key in keys])
    if any(key.startswith("mean_test_") for key in results):
        keys = score_keys(results)
        return _of_search([SearchScores(results, key, _name(key, scoring)) for key in keys])
    return _of_cross_validation(results, scoring)


def _of_cross_validation(results: Mapping[str, Any], scoring: Any) -> pd.DataFrame:
    import pandas as pd

    rows = {}
    for key in score_keys(results, "test_"):
        name, test = _name(key, scoring), FoldScores.of(results[f"test_{key}"])
        test.require_some(name)
        train = FoldScores.of(results[f"train_{key}"]) if f"train_{key}" in results else None
        rows[name.name] = {column: one[0] for column, one in _columns(name, test, train).items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")


def _of_search(every: list[SearchScores]) -> pd.DataFrame:
    import pandas as pd

    parameters, tables = every[0].parameters().reset_index(names="candidate"), []
    if "n_resources" in every[0].results:
        parameters["n_resources"] = every[0].results["n_resources"]
    for scores in every:
        order = scores.ranked()
        columns = _columns(scores.name, scores.tested, scores.trained)
        table = parameters.assign(metric=scores.name.name, rank=order.argsort() + 1, **columns)
        tables.append(table.iloc[order])
    return pd.concat(tables, ignore_index=True)


def _name(key: str, scoring: Any) -> ScoreName:
    return ScoreName.of(key, scoring.get(key) if isinstance(scoring, Mapping) else scoring)


def _columns(name: ScoreName, test: FoldScores, train: FoldScores | None) -> dict[str, Any]:
    test = test.restored(name)
    is_empty = ~test.counts.any(axis=1)  # an early round of a halving search can be
    lowest = test.values.min(axis=1, where=test.counts, initial=np.inf)
    highest = test.values.max(axis=1, where=test.counts, initial=-np.inf)
    columns = {
        "mean": test.means,
        "std": test.deviations,
        "min": np.where(is_empty, np.nan, lowest),
        "max": np.where(is_empty, np.nan, highest),
        "failed": test.n_failed,
    }
    if train is not None:
        columns["train_mean"] = train.restored(name).means
    return columns
