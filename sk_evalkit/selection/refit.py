"""Rules for a search's ``refit=`` that never settle on a candidate without a finite score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sk_evalkit._validation.options import is_number
from sk_evalkit.selection.results import SearchScores

type Simplest = str | Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class refit_best:
    """Choose the candidate with the best mean score, and raise if no score is finite.

    By itself, a search whose every score failed keeps its first candidate. Folds on which
    the metric is undefined whatever the model are left out. The halving searches ignore this rule,
    as they do any callable `refit`.

    Parameters
    ----------
    metric : str, default=None
        The key in the scoring dict. Not needed with a single scorer.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.refit_best("ks")({"mean_test_ks": [float("nan"), 0.4, 0.3]})
    1
    """

    metric: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.metric, str | None):
            raise ValueError(f"metric must be the name of a scorer, got {self.metric!r}.")

    def __call__(self, cv_results: Mapping[str, Any]) -> int:
        """Return the index of the chosen candidate."""
        return SearchScores.from_results(cv_results, self.metric).best()


@dataclass(frozen=True)
class refit_one_se(refit_best):
    """Choose the simplest candidate whose mean score is within one standard error of the best.

    The standard error is that of the best candidate: ``sd of its folds / sqrt(folds)``. Among
    equally simple candidates, the better score wins. Folds are left out as by `refit_best`.

    Parameters
    ----------
    metric : str, default=None
        The key in the scoring dict. Not needed with a single scorer.
    simplest : str or callable
        A parameter whose lowest value is the simplest, such as "max_depth", with None counting as
        unlimited; "-alpha" if the highest is; or a function from a candidate's parameters to its
        complexity.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> results = {
    ...     "params": [{"max_depth": 1}, {"max_depth": 3}, {"max_depth": None}],
    ...     "split0_test_score": [0.5, 0.78, 0.7],
    ...     "split1_test_score": [0.5, 0.78, 0.9],
    ...     "mean_test_score": [0.5, 0.78, 0.8],
    ... }
    >>> ek.refit_one_se(simplest="max_depth")(results)
    1
    """

    simplest: Simplest = field(kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.simplest, str) or callable(self.simplest)):
            raise ValueError(
                f"simplest must be a parameter's name or a function, got {self.simplest!r}."
            )

    def __call__(self, cv_results: Mapping[str, Any]) -> int:
        """Return the index of the chosen candidate."""
        scores = SearchScores.from_results(cv_results, self.metric)
        best, means = scores.best(), scores.means
        folds = scores.tested.row(best)
        if len(folds) < 2:
            raise ValueError("A standard error needs at least two folds with a score, not one.")
        floor = means[best] - folds.std(ddof=1) / np.sqrt(len(folds))
        near = [int(index) for index in scores.finalists if floor <= means[index] < np.inf]
        settings = scores.settings
        return min(near, key=lambda i: (self._complexity(settings[i]), -means[i]))

    def _complexity(self, parameters: dict[str, Any]) -> Any:
        if callable(self.simplest):
            return self.simplest(parameters)
        name = self.simplest.removeprefix("-")
        if name not in parameters:
            raise ValueError(f"simplest={name!r} is not among the parameters {list(parameters)}.")
        value = np.inf if parameters[name] is None else parameters[name]
        if not is_number(value):
            raise ValueError(f"Cannot order {name}={value!r} by size: pass a function as simplest.")
        return value if name == self.simplest else -value


# Fitted searches are pickled with their rule, so it goes by its public path.
refit_best.__module__ = refit_one_se.__module__ = "sk_evalkit"
