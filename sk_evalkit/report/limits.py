"""Notes on what limits a verdict."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special
from sklearn.frozen import FrozenEstimator

from sk_evalkit._numbers import apart, counted, listed, percent
from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Estimator
from sk_evalkit._validation.labels import Labels
from sk_evalkit.inference.design import MIN_PER_CLASS
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.trials import Trial
from sk_evalkit.scoring.fitting import weight_argument
from sk_evalkit.scoring.training import is_fitted, is_tuned_afresh
from sk_evalkit.selection.split import Split

UNSEEN = "These results hold only if the rows played no part in fitting or choosing the model."


def of_estimator(plan: Plan, estimator: Estimator) -> Iterator[str]:
    """Say what cross-validation cannot undo or pass on."""
    if isinstance(estimator, FrozenEstimator):
        yield f"The model is frozen, so it was not fitted anew in each fold. {UNSEEN}"
        return
    if plan.task != "clustering" and is_fitted(estimator) and not is_tuned_afresh(estimator):
        yield (
            "The model was already fitted, and was fitted anew in each fold. If its settings were "
            "chosen on these rows, the results are optimistic: pass the whole search instead."
        )
    if plan.known.weights is not None and weight_argument(estimator) is None:
        yield "The model takes no weights or does not ask for them: only its scores are weighted."


def of_search(trials: list[Trial]) -> Iterator[str]:
    """Point out best values at the edge of a grid, in all or most folds."""
    edges = Counter(edge for trial in trials for edge in trial.grid_edges)
    for (name, value, end), times in edges.items():
        if 2 * times > len(trials):
            where = f" in {times} of {len(trials)} folds" if len(trials) > 1 else ""
            yield (
                f"The search chose {name}={value:g}{where}, the {end} value that it tried. A "
                "better one may lie beyond the edge of its grid."
            )


def of_classes(rows: Predictions) -> Iterator[str]:
    """Name the classes that are too rare to be judged."""
    if not isinstance(rows.truth, Labels) or not rows.classes or rows.weights is not None:
        return
    sizes = dict(zip(rows.truth.classes, rows.truth.sizes, strict=True))
    rare = sorted(
        (label for label in rows.classes if sizes.get(label, 0) < MIN_PER_CLASS),
        key=lambda label: sizes.get(label, 0),
    )
    if rare:
        named = listed([f"{label!r} ({counted(sizes.get(label, 0), 'row')})" for label in rare])
        subject, pronoun = ("Class", "it") if len(rare) == 1 else ("Classes", "them")
        yield f"{subject} {named}: too few rows to tell how well the model finds {pronoun}."


def of_folds(plan: Plan, splits: list[Split]) -> Iterator[str]:
    """Say if rows were tested more than once, and if the folds differ in y beyond chance."""
    is_new, parts = np.ones(plan.n_rows, dtype=bool), []
    for _, test in splits:
        parts.append(test.compress(is_new[test]))
        is_new[test] = False
    if sum(len(test) for _, test in splits) > np.count_nonzero(~is_new):
        yield (
            "Rows were tested repeatedly. Pooled values, tests and charts count each row once, "
            "by its first prediction."
        )
    rows, truth = np.concatenate(parts), plan.known.truth
    sizes = np.array([len(part) for part in parts if len(part)])
    if len(sizes) < 2 or sizes.mean() < 2 or plan.task == "multilabel":
        return
    columns: dict[Any, Any] = {
        None: truth if plan.known.classes else truth.reshape(len(truth), -1)[:, 0]
    }
    if plan.known.classes:
        common = np.argsort(-truth.sizes, kind="stable")[:10]
        labels = (
            [plan.known.positive.label]
            if plan.task == "binary"
            else [truth.classes[c] for c in common]
        )
        columns = {label: truth.mask(label) for label in labels}
    found = []
    for label, column in columns.items():
        values = column[rows].astype(np.float64)
        means = np.add.reduceat(values, sizes.cumsum() - sizes) / sizes
        if total := len(values) * values.var():
            found.append((sizes @ (means - values.mean()) ** 2 / total, label, means))
    if not found:
        return
    share, label, means = max(found, key=lambda one: one[0])
    # The share of the variance that lies between random folds follows a beta distribution.
    chance = special.betainc((len(rows) - len(sizes)) / 2, (len(sizes) - 1) / 2, max(1 - share, 0))
    if share > 0.02 and chance * len(columns) < 0.001:
        spread = "mean runs from {} to {}".format(*apart(means.min(), means.max()))
        if plan.known.classes:
            ends = percent(means.min()), percent(means.max())
            spread = f"share of class {label!r} runs from {ends[0]} to {ends[1]}"
        note = f"The folds differ in y: its {spread}. Values within a fold can then mislead."
        is_ordered = all(np.ptp(test) + 1 == len(test) for _, test in splits)
        if (
            is_ordered
            and plan.known.groups is None
            and len(splits[0][0]) + len(splits[0][1]) == plan.n_rows
        ):
            note += " If the rows are merely sorted, shuffle them: cv=KFold(shuffle=True)."
        yield note
