"""The results of a cross-validation or a search as a tidy table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sk_evalkit._typing import Floats
from sk_evalkit.selection.results import ScoreName, SearchScores, mean_and_spread, score_keys

if TYPE_CHECKING:
    import pandas as pd


def summarize(results: Any, *, scoring: Any = None) -> pd.DataFrame:
    """Tabulate a cross-validation or a search, with losses positive and under their own names.

    Parameters
    ----------
    results : dict or fitted search
        What `cross_validate` returned, a fitted search, or its `cv_results_`.
    scoring : str, scorer or dict, default=None
        The `scoring` that gave a dict of results. It is needed only where the keys do not say
        what was measured: a single scorer's "test_score", or keys of your own.

    Returns
    -------
    DataFrame
        For a cross-validation, one row per metric. For a search, one row per candidate and
        metric, best first, with `candidate`, the parameters, `metric` and `rank`. Then:

        - `mean`, `std`, `min`, `max` over the folds. They are NaN if a fold is.
        - `failed`: the number of folds without a finite score.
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
    import pandas as pd

    if isinstance(results, Mapping) and "params" not in results:
        rows = {}
        for key in score_keys(results, "test_"):
            name = _name(key, scoring)
            rows[name.name] = _columns(name, results[f"test_{key}"], results.get(f"train_{key}"))
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")

    if isinstance(results, Mapping):
        every = [SearchScores(results, key, _name(key, scoring)) for key in score_keys(results)]
    elif hasattr(results, "cv_results_"):
        every = [SearchScores.from_search(results, key) for key in score_keys(results.cv_results_)]
    else:
        raise ValueError(
            "results must come from cross_validate or be a fitted search, "
            f"got {type(results).__name__}."
        )
    parameters, tables = every[0].parameters().reset_index(names="candidate"), []
    if "n_resources" in every[0].results:
        parameters["n_resources"] = every[0].results["n_resources"]
    for scores in every:
        train = scores.folds("train") if f"mean_train_{scores.key}" in scores.results else None
        order = scores.ranked()
        columns = _columns(scores.name, scores.folds(), train)
        table = parameters.assign(metric=scores.name.name, rank=order.argsort() + 1, **columns)
        tables.append(table.iloc[order])
    return pd.concat(tables, ignore_index=True)


def _name(key: str, scoring: Any) -> ScoreName:
    scorer = scoring.get(key) if isinstance(scoring, Mapping) else scoring
    if isinstance(scorer, str):
        named = ScoreName.of(scorer)
        return named if key in ("score", scorer) else ScoreName(key, named.label, named.sign)
    return ScoreName.of(key, scorer)


def _columns(name: ScoreName, test: Any, train: Any) -> dict[str, Any]:
    folds: Floats = name.restore(test)
    mean, spread = mean_and_spread(folds)
    columns = {"mean": mean, "std": spread, "min": folds.min(axis=-1), "max": folds.max(axis=-1)}
    columns["failed"] = np.count_nonzero(~np.isfinite(folds), axis=-1)
    if train is not None:
        columns["train_mean"] = mean_and_spread(name.restore(train))[0]
    return columns
