"""Tell what the scores under a key of scikit-learn's results measure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from sk_evalkit._metric import Metric, suggest
from sk_evalkit._registry import find_metric
from sk_evalkit._typing import Estimator, Floats
from sk_evalkit.scoring.adapter import parts_of
from sk_evalkit.scoring.scorer import Scorer


@dataclass(frozen=True)
class ScoreName:
    """What a column of scores measures."""

    name: str
    """The metric's own name, without "neg_"."""
    label: str
    """Its name on a chart."""
    sign: int
    """1 for a score and -1 for a loss."""
    is_size: bool = False
    """Whether it is a loss that is never negative, which may have been stored with either sign."""

    @classmethod
    def of(cls, key: str, scorer: Any = None) -> ScoreName:
        """Describe the scores under a key, by their scorer or its name if that is at hand."""
        if isinstance(scorer, Scorer):
            return cls._declared(scorer.name if key == "score" else key, scorer.metric)
        if parts_of(scorer):
            function, sign, _, _ = parts_of(scorer)
            name = getattr(function, "__name__", key) if key == "score" else key
            metric = find_metric(function) or _find_quietly(name)
            name = name.removeprefix("neg_") if sign < 0 else name
            return cls(name, metric.label if metric else name, sign)

        # Only a name is left to go by.
        told = scorer if isinstance(scorer, str) else key
        name, is_negated = told if key == "score" else key, told.startswith("neg_")
        metric = _find_quietly(told)
        if metric is None:
            sign = -1 if is_negated else 1
            return cls(name.removeprefix("neg_"), told.removeprefix("neg_"), sign)
        return cls._declared(name, metric)

    @classmethod
    def _declared(cls, name: str, metric: Metric) -> ScoreName:
        name = name.removeprefix("neg_")
        if metric.best == "zero":
            return cls(f"abs_{name}", f"|{metric.label}|", -1, is_size=True)
        is_size = metric.best == "low" and metric.range[0] >= 0
        return cls(name, metric.label, metric.sign, is_size)

    def restore(self, scores: Any) -> Floats:
        """Give stored scores the metric's own sign."""
        values = np.asarray(scores, dtype=np.float64)
        return np.abs(values) if self.is_size else self.sign * values + 0.0


def _find_quietly(name: str) -> Metric | None:
    try:
        return find_metric(name)
    except ValueError:  # a user's own key may hold an "@"
        return None


def score_keys(results: Mapping[str, Any], prefix: str = "mean_test_") -> list[str]:
    """List the scorers' names in `cv_results_` or, with the prefix "test_", a cross-validation."""
    keys = [key.removeprefix(prefix) for key in results if key.startswith(prefix)]
    if not keys:
        raise ValueError(f"The results hold no {prefix}* scores, only {list(results)}.")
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


def check_is_scored(search: Estimator, scorer: Any, metric: str) -> None:
    """Refuse a metric that a search's only scorer is known not to be."""
    if isinstance(scorer, str | Scorer):
        find_key([scorer if isinstance(scorer, str) else scorer.name], metric)
        return
    if parts_of(scorer):
        used = getattr(parts_of(scorer)[0], "__name__", "score")
    elif search.scoring is not None:
        return  # a plain function may compute anything
    elif is_classifier(search):
        used = "accuracy_score"
    else:
        used = "r2_score" if is_regressor(search) else "score"
    wanted = _find_quietly(metric)
    if used != (wanted.function.__name__ if wanted else metric):
        raise ValueError(f"{metric!r} is not among the scores: the search used {used}.")
