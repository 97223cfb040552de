"""Read the results of a search or a cross-validation."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sk_evalkit._typing import Bools, Estimator, Floats, Ints
from sk_evalkit._undefined import is_stand_in
from sk_evalkit._validation.options import is_number
from sk_evalkit.scoring.adapter import scorers_of
from sk_evalkit.selection.score_names import ScoreName, check_is_scored, find_key
from sk_evalkit.selection.score_names import score_keys as score_keys

if TYPE_CHECKING:
    import pandas as pd

# With fewer folds than this, scores that are all 0 may well be earned, as by a profit of costs.
_MANY_FOLDS = 20


@dataclass(frozen=True)
class FoldScores:
    """The scores of candidates on folds, and which of them count."""

    values: Floats
    """Of shape (candidates, folds)."""
    counts: Bools
    """False where a fold is left out."""

    @classmethod
    def of(cls, stored: Any, rounds: Ints | None = None) -> FoldScores:
        """Leave out each fold on which a candidate has a stand-in, for all of its round.

        Candidates are thus always compared on the same folds.
        """
        values = np.atleast_2d(np.asarray(stored, dtype=np.float64))
        rounds = np.zeros(len(values), dtype=np.intp) if rounds is None else rounds
        is_void = is_stand_in(values)
        for one in np.unique(rounds):
            own = rounds == one
            lost, stand_ins = is_void[own].any(axis=0), values[own][is_void[own]]
            # Stand-ins that differ are the formula's own values, which beat having no fold at all.
            is_void[own] = False if lost.all() and np.ptp(stand_ins) else lost
        return cls(values, ~is_void)

    def restored(self, name: ScoreName) -> FoldScores:
        """Give the scores the metric's own sign."""
        return FoldScores(name.restore(self.values), self.counts)

    def require_some(self, name: ScoreName, candidate: int = 0) -> None:
        """Refuse to go on if all folds of a candidate, and so of its round, are left out."""
        if not self.counts[candidate].any():
            raise ValueError(
                f"No fold is left: {name.name} has only a stand-in on each, as where a fold holds "
                "one class or a constant y. Use stratified or larger folds, or evaluate(..., "
                "cv=...), which pools the predictions."
            )

    def row(self, candidate: int) -> Floats:
        """Return a candidate's scores on the folds that count."""
        scores: Floats = self.values[candidate, self.counts[candidate]]
        return scores

    def _average(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            means: Floats = np.where(self.counts, values, 0).sum(axis=1) / self.counts.sum(axis=1)
        return means

    @cached_property
    def means(self) -> Floats:
        """Each candidate's mean, which is NaN if a fold is or none counts."""
        return self._average(self.values)

    @property
    def n_failed(self) -> Ints:
        """Each candidate's number of folds that are left out or have no finite score."""
        failed: Ints = (~(self.counts & np.isfinite(self.values))).sum(axis=1)
        return failed

    @property
    def deviations(self) -> Floats:
        """Each candidate's standard deviation, as a search reports it."""
        with np.errstate(invalid="ignore"):
            return np.sqrt(self._average((self.values - self.means[:, np.newaxis]) ** 2))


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
        results = results_of(search)
        keys = score_keys(results)
        if metric is None and len(keys) > 1:
            refit = search.refit
            metric = refit if isinstance(refit, str) else getattr(refit, "metric", None)
        key = find_key(keys, metric)
        scorer = search.scoring
        if hasattr(search, "scorer_") and not isinstance(scorer, str):
            scorer = scorers_of(search).get(key)
        if key == "score" and metric not in (None, "score"):
            check_is_scored(search, scorer, metric)
        return cls(results, key, ScoreName.of(key, scorer))

    def folds(self, part: str = "test") -> Floats:
        """Return the stored scores as a (candidates, folds) array. A bare mean is one fold."""
        columns: list[Any] = []
        while (key := f"split{len(columns)}_{part}_{self.key}") in self.results:
            columns.append(self.results[key])
        columns = columns or [self.results[f"mean_{part}_{self.key}"]]
        return np.column_stack(columns).astype(np.float64)

    @cached_property
    def tested(self) -> FoldScores:
        """The scores on the test folds, of which the finalists must have some left."""
        scores = FoldScores.of(self.folds(), self._rounds)
        scores.require_some(self.name, self.finalists[0])
        return scores

    @property
    def trained(self) -> FoldScores | None:
        """The scores on the training folds, if the search kept them."""
        if f"mean_train_{self.key}" not in self.results:
            return None
        return FoldScores.of(self.folds("train"), self._rounds)

    @property
    def means(self) -> Floats:
        """Each candidate's mean score over the folds that count."""
        return self.tested.means

    @property
    def _n_candidates(self) -> int:
        return len(self.results[f"mean_test_{self.key}"])

    @property
    def _rounds(self) -> Ints:
        """Each candidate's round in a halving search. Any other search has one."""
        return np.asarray(self.results.get("iter", [0] * self._n_candidates))

    @property
    def finalists(self) -> Ints:
        """The candidates that can be compared: in a halving search, those of the last round."""
        return np.flatnonzero(self._rounds == self._rounds.max())

    @property
    def settings(self) -> list[dict[str, Any]]:
        """Each candidate's parameters. Those of `RFECV` differ in their number of features."""
        if "n_features" in self.results:
            return [{"n_features": int(count)} for count in self.results["n_features"]]
        return list(self.results.get("params", [{}] * self._n_candidates))

    def parameters(self) -> pd.DataFrame:
        """Tabulate the candidates' parameters."""
        import pandas as pd

        candidates = self.settings
        names = dict.fromkeys(name for candidate in candidates for name in candidate)
        # Built column by column, so that None stays None and whole numbers stay whole.
        columns = {
            f"param_{name}": pd.Series([one.get(name, np.nan) for one in candidates], dtype=object)
            for name in names
        }
        table = pd.DataFrame(columns, index=range(len(candidates)))
        numeric = [name for name, column in columns.items() if all(map(is_number, column))]
        return table.assign(**{name: pd.to_numeric(table[name]) for name in numeric})

    def ranked(self) -> Ints:
        """Order the candidates from best to worst, with later rounds first and failures last."""
        means = np.where(np.isfinite(self.means), self.means, -np.inf)
        return np.lexsort([-means, -self._rounds])

    def best(self) -> int:
        """Return the index of the best candidate that has a finite score."""
        best = int(self.ranked()[0])
        if not np.isfinite(self.means[best]):
            what = "score" if self.key == "score" else f"{self.key} score"
            raise ValueError(
                f"No candidate has a finite {what}, so none is best. "
                "Pass error_score='raise' to see a failure's cause, and read the warnings."
            )
        stored = self.tested.values[self.finalists]
        # A loss of 0 is stored as -0, and is a perfect score.
        if (
            len(stored) > 1
            and stored.shape[1] >= _MANY_FOLDS
            and not (stored.any() or np.signbit(stored).any())
        ):
            raise ValueError(
                "Every candidate scores 0 on every fold, so none is best. The folds may be too "
                "small for the metric, as those of LeaveOneOut are for MCC."
            )
        return best


def results_of(search: Estimator) -> Mapping[str, Any]:
    """Return a fitted search's `cv_results_`."""
    results = getattr(search, "cv_results_", None)
    if not isinstance(results, Mapping):
        raise ValueError(
            f"Expected a fitted search with a dict of cv_results_, got {type(search).__name__}."
        )
    if hasattr(search, "trials_"):  # Optuna keeps the parameters apart
        return {**results, "params": [trial.params for trial in search.trials_]}
    return results


def warn_if_rule_was_ignored(search: Estimator, stacklevel: int) -> None:
    """Say that a halving search took no notice of its refit rule."""
    if hasattr(search, "n_resources_") and callable(search.refit):
        warnings.warn(
            f"{type(search).__name__} ignores a callable refit, so it has refitted the best mean "
            "of its last round. The candidate that your rule would choose is "
            "search.refit(search.cv_results_).",
            stacklevel=stacklevel + 1,
        )
