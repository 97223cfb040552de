"""Read the results of a search or a cross-validation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from sk_evalkit._registry import find_metric, suggest
from sk_evalkit._typing import Estimator, Floats, Ints
from sk_evalkit._validation.options import is_number
from sk_evalkit.scoring.adapter import name_and_sign, scorers_of
from sk_evalkit.scoring.scorer import Scorer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class ScoreName:
    """What a column of scores measures."""

    name: str
    """The metric's own name, without "neg_"."""
    label: str
    """Its name on a chart."""
    sign: int
    """Multiplies a score to give the metric's own value."""

    @classmethod
    def of(cls, key: str, scorer: Any = None) -> ScoreName:
        """Describe the scores stored under a key, by their scorer if that is at hand."""
        if isinstance(scorer, Scorer):
            name, metric, sign = scorer.name, scorer.metric, scorer.metric.sign
        else:
            name, sign = name_and_sign(scorer) or (key, -1 if key.startswith("neg_") else 1)
            name = name if key == "score" else key
            found = _find_quietly(name)
            if found is None:
                name = name.removeprefix("neg_") if sign < 0 else name
                return cls(name, name, sign)
            # A loss under its bare name is a scorer's output all the same, and so negated.
            metric, sign = found, found.sign if name_and_sign(scorer) is None else sign
        name = (name if key == "score" else key).removeprefix("neg_")
        if metric.best == "zero":
            return cls(f"abs_{name}", f"|{metric.label}|", sign)
        return cls(name, metric.label, sign)

    def restore(self, scores: Any) -> Floats:
        """Give stored scores the metric's own sign. A loss that was never negated keeps its own."""
        values = np.asarray(scores, dtype=np.float64)
        is_loss = (found := _find_quietly(self.name)) and found.sign < 0
        return values if is_loss and (values > 0).any() else self.sign * values + 0.0


def _find_quietly(name: str) -> Any:
    try:
        return find_metric(name)
    except ValueError:  # a user's own key may hold an "@"
        return None


def _check_is_scored(search: Estimator, scorer: Any, metric: str) -> None:
    """Refuse a metric that a search's default score, or its `make_scorer` object, is not."""
    function, _ = name_and_sign(scorer) or (None, 1)
    if search.scoring is None:
        function = "score"
        if is_classifier(search):
            function = "accuracy_score"
        elif is_regressor(search):
            function = "r2_score"
    wanted = _find_quietly(metric)
    if function is not None and function != (wanted.function.__name__ if wanted else metric):
        raise ValueError(f"{metric!r} is not among the scores: the search used {function}.")


def mean_and_spread(folds: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation over the last axis, as a search reports them."""
    with np.errstate(invalid="ignore"):
        return folds.mean(axis=-1), folds.std(axis=-1)


def score_keys(results: Mapping[str, Any], prefix: str = "mean_test_") -> list[str]:
    """List the scorers' names in `cv_results_` or, with the prefix "test_", a cross-validation."""
    keys = [key.removeprefix(prefix) for key in results if key.startswith(prefix)]
    if not keys:
        raise ValueError(f"The results hold no {prefix}* scores.")
    return keys


def find_key(keys: list[str], metric: str | None) -> str:
    """Match a metric's name, alias or scorer name with one of the stored keys."""
    if metric is None and len(keys) > 1:
        raise ValueError(f"The results hold several metrics: name one of {keys}.")
    if metric is None or keys == ["score"]:
        return keys[0]
    for key in (metric, f"neg_{metric}"):
        if key in keys:
            return key
    if wanted := _find_quietly(metric):
        for key in keys:
            found = _find_quietly(key)
            if found and (found.name, found.options) == (wanted.name, wanted.options):
                return key
    raise ValueError(f"{metric!r} is not among the scores {keys}.{suggest(metric, keys)}")


@dataclass(frozen=True)
class SearchScores:
    """One scorer's results for every candidate of a search. Greater is better."""

    results: Mapping[str, Any]
    key: str
    name: ScoreName

    @classmethod
    def from_results(cls, results: Mapping[str, Any], metric: str | None) -> SearchScores:
        """Read a `cv_results_` dict."""
        key = find_key(score_keys(results), metric)
        return cls(results, key, ScoreName.of(key))

    @classmethod
    def from_search(cls, search: Estimator, metric: str | None = None) -> SearchScores:
        """Read a fitted search. By default, take the metric that it refits by."""
        if not hasattr(search, "cv_results_"):
            raise ValueError(f"search must be a fitted search, got {type(search).__name__}.")
        keys, scorers = score_keys(search.cv_results_), scorers_of(search)
        if metric is None and len(keys) > 1:
            refit = search.refit
            metric = refit if isinstance(refit, str) else getattr(refit, "metric", None)
        key = find_key(keys, metric)
        scorer = scorers.get(key)
        if key == "score":
            scoring = search.scoring if isinstance(search.scoring, str) else key
            stored = scorer.name if isinstance(scorer, Scorer) else scoring
            if stored != "score" and metric != "score":
                find_key([stored], metric)
            elif metric not in (None, "score"):
                _check_is_scored(search, scorer, metric)
            return cls(search.cv_results_, key, ScoreName.of(stored, scorer))
        return cls(search.cv_results_, key, ScoreName.of(key, scorer))

    @property
    def means(self) -> Floats:
        """Each candidate's mean score."""
        return np.asarray(self.results[f"mean_test_{self.key}"], dtype=np.float64)

    def folds(self, part: str = "test") -> Floats:
        """Return the scores as a (candidates, folds) array."""
        columns: list[Any] = []
        while (key := f"split{len(columns)}_{part}_{self.key}") in self.results:
            columns.append(self.results[key])
        return np.column_stack(columns).astype(np.float64)

    @property
    def _rounds(self) -> Ints:
        """Each candidate's round in a halving search. Any other search has one."""
        return np.asarray(self.results.get("iter", [0] * len(self.means)))

    @property
    def finalists(self) -> Ints:
        """The candidates that can be compared: in a halving search, those of the last round."""
        return np.flatnonzero(self._rounds == self._rounds.max())

    def parameters(self) -> pd.DataFrame:
        """Tabulate the candidates' parameters."""
        import pandas as pd

        candidates = self.results["params"]
        names = dict.fromkeys(name for candidate in candidates for name in candidate)
        # Built column by column, so that None stays None and whole numbers stay whole.
        columns = {
            f"param_{name}": pd.Series([one.get(name, np.nan) for one in candidates], dtype=object)
            for name in names
        }
        table = pd.DataFrame(columns, index=range(len(candidates)))
        numeric = [name for name, column in columns.items() if all(map(is_number, column))]
        return table.assign(**{name: pd.to_numeric(table[name]) for name in numeric})

    def summary(self) -> tuple[Floats, Floats]:
        """Return each candidate's mean and standard deviation, in the metric's own sign."""
        return mean_and_spread(self.name.restore(self.folds()))

    def ranked(self) -> Ints:
        """Order the candidates from best to worst, with later rounds first and failures last."""
        means = np.where(np.isfinite(self.means), self.means, -np.inf)
        return np.lexsort([-means, -self._rounds])

    def best(self) -> int:
        """Return the index of the best candidate that has a finite score."""
        finite = self.finalists[np.isfinite(self.means[self.finalists])]
        if not len(finite):
            raise ValueError(
                f"No candidate has a finite {self.key} score, so none is best. "
                "Pass error_score='raise' to see a failure's cause, and read the warnings."
            )
        return int(finite[self.means[finite].argmax()])
