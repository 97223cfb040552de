"""Get scorers by name."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sklearn import get_config, metrics

from sk_evalkit._registry import METRICS, find_metric, refuse_unused, suggest
from sk_evalkit._statistics.payoffs import VALUES, require_values
from sk_evalkit.scoring.adapter import foreign_options, foreign_scorer
from sk_evalkit.scoring.scorer import Scorer, scorer_options

SETS = {
    "binary": (
        "roc_auc", "gini", "ks", "average_precision", "lift@10%", "neg_log_loss", "neg_brier_score",
        "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "mcc",
    ),
    "multiclass": (
        "accuracy", "balanced_accuracy", "precision_macro", "recall_macro", "f1_macro", "mcc",
        "cohen_kappa", "roc_auc_ovr", "neg_log_loss",
    ),
    "regression": ("r2", "adjusted_r2", "neg_rmse", "neg_mae", "neg_median_absolute_error"),
    "clustering": (
        "silhouette", "dunn", "calinski_harabasz", "neg_davies_bouldin", "neg_inertia",
        "cluster_r2",
    ),
}  # fmt: skip


def get_scorer_names() -> list[str]:
    """List the names of our scorers.

    Returns
    -------
    list of str
        Sorted names and aliases. A loss is named ``neg_<name>``.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> {"ks", "dunn", "neg_rmsle"} <= set(ek.get_scorer_names())
    True
    """
    return sorted(metric.scorer_name(name) for name, metric in METRICS.items())


def open_options(name: str) -> set[str]:
    """Return the options that a scorer takes and its name leaves open. Refuse an unknown name."""
    if not isinstance(name, str):
        raise ValueError(f"A scorer's name must be a string, got {name!r}.")
    metric = find_metric(name)
    if metric is None and name in metrics.get_scorer_names():
        return foreign_options(name)
    if metric is None or (metric.best != "high" and not name.startswith("neg_")):
        known = sorted({*get_scorer_names(), *metrics.get_scorer_names()})
        raise ValueError(
            f"{name!r} is not a scorer.{suggest(name, known)} get_scorer_names() lists them."
        )
    return set(scorer_options(metric)).difference(metric.options)


def get_scorer(name: str, /, **options: Any) -> Any:
    """Build a fresh scorer for ``scoring=``.

    Parameters
    ----------
    name : str
        One of `get_scorer_names`, or a name that only scikit-learn knows. "lift@10%" is short for
        ``fraction=0.1``.
    **options
        The metric function's options, such as `pos_label`, and the scorer's own:

        - `undefined`: the score where the metric has no value, in place of the stand-in.
        - `space`: for a cluster metric, measure in the "input" or after the named pipeline step.

    Returns
    -------
    scorer
        A `make_scorer` object, called as ``scorer(estimator, X, y)``. Greater is better.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = [[0], [1], [2], [3]], ["good", "good", "bad", "bad"]
    >>> ek.get_scorer("lift@50%", pos_label="bad")(LogisticRegression().fit(X, y), X, y)
    2.0
    """
    taken = open_options(name)
    if find_metric(name) is None:
        refuse_unused(options, taken, f"scikit-learn's {name!r} scorer does not take")
        return foreign_scorer(name, options)
    scorer = Scorer(name, options)
    if taken.issuperset(VALUES) and not get_config()["enable_metadata_routing"]:
        require_values(options)
    return scorer


def get_scorers(names: Iterable[str] | str, /, **options: Any) -> dict[str, Any]:
    """Build a dict of scorers that predict, sort and count only once per fold.

    Parameters
    ----------
    names : list of str, or {"binary", "multiclass", "regression", "clustering"}
        Scorer names, or the name of a ready set.
    **options
        Each goes to the scorers that take it. One that none takes is an error.

    Returns
    -------
    dict
        The scorers, keyed by the names as given.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.get_scorers(["gini", "gain"], fraction=0.2)
    {'gini': get_scorer('gini'), 'gain': get_scorer('gain', fraction=0.2)}
    """
    if isinstance(names, str):
        if names not in SETS:
            raise ValueError(
                f"names must be a list of scorer names or one of {list(SETS)}, got {names!r}."
            )
        names = SETS[names]
    taken = {name: open_options(name) for name in names}
    if not taken:
        raise ValueError("names is empty.")
    refuse_unused(options, set().union(*taken.values()), f"None of {list(taken)} takes")
    return {
        name: get_scorer(name, **{key: value for key, value in options.items() if key in keys})
        for name, keys in taken.items()
    }
