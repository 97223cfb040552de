"""Which candidates of a search are really worse than the best."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from sk_evalkit._typing import Estimator, Floats
from sk_evalkit._validation.options import Parameter, is_number, share
from sk_evalkit.inference.closed_forms import holm
from sk_evalkit.selection.results import SearchScores, warn_if_rule_was_ignored
from sk_evalkit.selection.split import as_rows, mean_ratio

if TYPE_CHECKING:
    import pandas as pd

_RATIO = Parameter("a positive number", "", lambda value: is_number(value) and 0 < value < np.inf)


def compare_candidates(
    search: Estimator,
    metric: str | None = None,
    *,
    confidence: float = 0.95,
    test_train_ratio: float | None = None,
) -> pd.DataFrame:
    """Test each candidate of a fitted search against the best one.

    Folds share training rows, so a plain t-test finds differences that are not there. The
    corrected resampled t-test of Nadeau and Bengio (2003) uses, for J folds with differences d,
    ``t = mean(d) / sqrt((1 / J + test rows / training rows) * var(d))``.

    Parameters
    ----------
    search : fitted search
        Such as a `GridSearchCV`. Of a halving search, the last round is compared.
    metric : str, default=None
        The key in the scoring dict. By default, the only metric, or the one used to refit.
    confidence : float in (0, 1), default=0.95
        The level of each interval.
    test_train_ratio : float, default=None
        Test rows per training row. By default, it is read from the search's `cv`.

    Returns
    -------
    DataFrame
        Best first, indexed by candidate, with one column per parameter and then:

        - `mean`, `std`: the metric over the folds. A loss is positive.
        - `difference`, `low`, `high`: the candidate minus the best, and its interval.
        - `statistic`, `pvalue`: the two-sided test.
        - `pvalue_holm`: adjusted for testing many candidates (Holm, 1979). Read this one.
        - `failed`, only if folds are left out: the number of those and of folds without a finite
          score. A fold is left out if the metric is undefined on it whatever the model.

        A candidate without a finite score comes last and is not tested.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]})
    >>> table = ek.compare_candidates(search.fit(*load_iris(return_X_y=True)))
    >>> table[["param_max_depth", "difference", "pvalue_holm"]].round(3)
       param_max_depth  difference  pvalue_holm
    1                3       0.000          1.0
    0                1      -0.293          0.0
    """
    share("", one=False).check("confidence", confidence)
    scores = SearchScores.from_search(search, metric)
    warn_if_rule_was_ignored(search, stacklevel=2)
    best, candidates = scores.best(), scores.finalists
    tested = scores.tested.restored(scores.name)
    counts = tested.counts[best]
    folds, n_folds = tested.values[:, counts], np.count_nonzero(counts)
    if n_folds < 2:
        raise ValueError("Comparing candidates needs at least two folds with a score, not one.")
    ratio = _ratio_of(search.cv, len(counts)) if test_train_ratio is None else test_train_ratio
    _RATIO.check("test_train_ratio", ratio)

    difference, error, statistic, pvalue = corrected_t_test(folds[candidates], folds[best], ratio)
    half = special.stdtrit(n_folds - 1, (1 + confidence) / 2) * error
    rivals = (candidates != best) & ~np.isnan(pvalue)
    adjusted = pvalue.copy()
    adjusted[rivals] = holm(pvalue[rivals])

    table = scores.parameters().iloc[candidates]
    table = table.assign(
        mean=tested.means[candidates],
        std=tested.deviations[candidates],
        difference=difference,
        low=difference - half,
        high=difference + half,
        statistic=statistic,
        pvalue=pvalue,
        pvalue_holm=adjusted,
    )
    if not counts.all():
        table["failed"] = tested.n_failed[candidates]
    return table.loc[[index for index in scores.ranked() if index in candidates]]


def corrected_t_test(folds: Floats, reference: Floats, ratio: float) -> tuple[Any, Any, Any, Any]:
    """Return the mean difference over the last axis, its standard error, t and the p-value."""
    n_folds = len(reference)
    with np.errstate(invalid="ignore", divide="ignore"):
        differences = folds - reference
        difference = differences.mean(axis=-1)
        error = np.sqrt((1 / n_folds + ratio) * differences.var(axis=-1, ddof=1))
        same = np.abs(difference) <= 1e-13 * np.abs(reference).max()
        statistic = np.where(same, 0.0, difference / error)
    return difference, error, statistic, 2 * special.stdtr(n_folds - 1, -np.abs(statistic))


def _ratio_of(cv: Any, n_splits: int) -> float:
    """Work out test rows per training row from the kind of splitter."""
    kind = type(cv).__name__
    if isinstance(cv, list | tuple) or kind == "PredefinedSplit":
        return mean_ratio(as_rows(cv.split() if kind == "PredefinedSplit" else cv))
    if "Shuffle" in kind:
        # scikit-learn's defaults: a tenth of the rows, or a fifth of the groups.
        test, train = cv.test_size, cv.train_size
        test = (0.2 if "Group" in kind else 0.1) if test is None and train is None else test
        if all(isinstance(size, float | None) for size in (test, train)):
            return float((test or 1 - train) / (train or 1 - test))
        if all(isinstance(size, int) for size in (test, train)):
            return float(test / train)
    elif kind == "TimeSeriesSplit":
        if not (cv.test_size or cv.max_train_size):
            return float(np.mean(1 / np.arange(1, n_splits + 1)))
    elif cv is None or is_number(cv) or kind.endswith("KFold") or kind.startswith("LeaveOne"):
        return float(1 / (n_splits / getattr(cv, "n_repeats", 1) - 1))
    raise ValueError(f"Cannot tell the size of the folds of cv={cv!r}: pass test_train_ratio.")
