"""Get scorers by name."""

from collections.abc import Iterable
from typing import Any

from sklearn import get_config, metrics

from sk_evalkit._metric import suggest
from sk_evalkit._registry import METRICS, refuse_unused
from sk_evalkit._statistics.payoffs import PRICES, require_values
from sk_evalkit.scoring.resolve import BIC, find_any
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
    "multilabel": (
        "f1_micro", "f1_macro", "precision_micro", "recall_micro", "jaccard_micro",
        "neg_hamming_loss", "accuracy", "roc_auc", "average_precision",
    ),
    "regression": ("r2", "adjusted_r2", "neg_rmse", "neg_mae", "neg_median_absolute_error"),
    "clustering": (
        "silhouette", "dunn", "calinski_harabasz", "neg_davies_bouldin", "neg_inertia",
        "cluster_r2",
    ),
}  # fmt: skip


def get_scorer_names() -> list[str]:
    """List the names of the scorers, which include all of scikit-learn's.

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
    ours = {metric.scorer_name(name) for name, metric in {**METRICS, BIC.name: BIC}.items()}
    return sorted(ours.union(metrics.get_scorer_names()))


def open_options(name: str) -> set[str]:
    """Return the options that a scorer takes and its name leaves open. Refuse an unknown name."""
    if not isinstance(name, str):
        raise ValueError(f"A scorer's name must be a string, got {name!r}.")
    metric = find_any(name)
    if metric is None or (metric.best == "high") == name.startswith("neg_"):
        raise ValueError(
            f"{name!r} is not a scorer.{suggest(name, get_scorer_names())} "
            "get_scorer_names() lists them."
        )
    return set(scorer_options(metric.as_judge())).difference(metric.options)


def get_scorer(scoring: Any, **options: Any) -> Any:
    """Build a fresh scorer for ``scoring=``.

    Parameters
    ----------
    scoring : str, callable or None
        One of `get_scorer_names`. "lift@10%" is short for ``fraction=0.1``. As in scikit-learn, a
        scorer or None is returned as it is.
    **options
        The metric function's options, such as `pos_label`, and the scorer's own:

        - `undefined`: the score where the metric has no value, in place of the stand-in.
        - `space`: for a cluster metric, measure in the "input" or after the named pipeline step.
        - `min_cluster_size`: for a cluster metric, the least rows of a cluster that counts.
        - `n_samples`: adjusted R² needs it. ``len(y)``, or "scored" for the rows of each fold.
        - `by`: score each segment on its own. A column of X by name or position, or the name of
          routed metadata.
        - `across`: "mean" weights the segments by their rows or weight; "worst" takes the worst.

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
    if (scoring is None or callable(scoring)) and not options:
        return metrics.get_scorer(scoring)
    taken = open_options(scoring)
    if "n_samples" in taken and options.get("n_samples") is None:
        raise ValueError(
            f"A scorer cannot see the size of the data, which {scoring} depends on: pass "
            "n_samples=len(y), or n_samples='scored' for the rows of each fold."
        )
    scorer = Scorer(scoring, options)
    if taken.issuperset(PRICES) and not get_config()["enable_metadata_routing"]:
        require_values(options)
    return scorer


def get_scorers(names: Iterable[str] | str, /, **options: Any) -> dict[str, Any]:
    """Build a dict of scorers that predict, sort and count only once per fold.

    Parameters
    ----------
    names : list of str, or {"binary", "multiclass", "multilabel", "regression", "clustering"}
        Scorer names, or the name of a ready set. "regression" holds adjusted R² if `n_samples` is
        given.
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
        names = [
            name
            for name in SETS[names]
            if "n_samples" in options or "n_samples" not in open_options(name)
        ]
    taken = {name: open_options(name) for name in names}
    if not taken:
        raise ValueError("names is empty.")
    refuse_unused(options, set().union(*taken.values()), f"None of {list(taken)} takes")
    return {
        name: get_scorer(name, **{key: value for key, value in options.items() if key in keys})
        for name, keys in taken.items()
    }
