"""The supervised families of metrics, and what each of their parameters means."""

from typing import Any

import numpy as np

from sk_evalkit._registry import Family
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.probability import Probability
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.residuals import Residuals
from sk_evalkit._validation.arrays import as_weights
from sk_evalkit._validation.options import (
    POS_LABEL,
    POSITIVE_SCORES,
    SAMPLE_WEIGHT,
    Y_TRUE_LABELS,
    Parameter,
    bin_count,
    choice,
    class_list,
    flag,
    is_number,
    share,
)

_COLUMN = "array-like of shape (n_samples,)"
_CLASSIFICATION = {"y_true": Y_TRUE_LABELS, "pos_label": POS_LABEL, "sample_weight": SAMPLE_WEIGHT}
_COLUMN_LABELS = class_list("The class of each column. By default, the sorted classes of `y_true`.")


def _is_zero_division(value: Any) -> bool:
    return (value in (0, 1) or np.isnan(value)) if is_number(value) else str(value) == "warn"


def _is_multioutput(value: Any) -> bool:
    if isinstance(value, str):
        return value in ("raw_values", "uniform_average")
    return np.ndim(value) == 1 and as_weights(value, len(value), "multioutput") is not None


LABELS = Family(
    Confusion,
    {
        **_CLASSIFICATION,
        "y_pred": Parameter(_COLUMN, "Predicted labels."),
        "labels": class_list("The classes to include, in order. By default, all that occur."),
        "average": choice(
            ("binary", "micro", "macro", "weighted", "samples", None),
            "Score the positive class alone, pool the counts of all classes, average over the "
            "classes equally or by their weight in `y_true`, or return one value per class. "
            "'samples' averages over the rows of multilabel input, each scored on its own labels.",
        ),
        "zero_division": Parameter(
            "{'warn', 0, 1, np.nan}",
            "The value of 0 / 0. 'warn' is 0 with a warning; NaN is left out of averages.",
            _is_zero_division,
        ),
        "beta": Parameter(
            "float >= 0",
            "How many times more recall matters than precision.",
            lambda value: is_number(value) and value >= 0,
        ),
    },
)

_MATRIX = f"{_COLUMN} or (n_samples, n_labels)"
LABELS_OR_INDICATORS = Parameter(
    _MATRIX,
    "True labels: whole numbers, booleans or text. For multilabel input, a dense or sparse matrix "
    "of 0 and 1, whose labels are the numbers of its columns.",
)
MULTILABEL = LABELS.adapted(
    y_true=LABELS_OR_INDICATORS, y_pred=Parameter(_MATRIX, "Predicted labels, in the same form.")
)

RANKING = Family(
    Ranking,
    {
        **_CLASSIFICATION,
        "y_score": Parameter(
            f"{_COLUMN} or (n_samples, n_classes)",
            "Scores or ordered grades, or one column per class. Without `pos_label`, a bare "
            "column belongs to the greater label.",
        ),
        "positive_scores": POSITIVE_SCORES,
        "labels": _COLUMN_LABELS,
        "average": choice(
            ("micro", "macro", "weighted", "samples", None),
            "With three or more classes, or multilabel input: pool them, average them equally or "
            "by their weight, or return one value per class. 'samples' averages over the rows of "
            "multilabel input, each ranking its own labels.",
        ),
        "multi_class": choice(
            ("raise", "ovr", "ovo"),
            "With three or more classes: refuse, score each against the rest, or each pair.",
        ),
        "alternative": choice(
            ("two-sided", "greater", "less"),
            "Take the largest gap either way, or only where the positives lead (``TPR - FPR``), "
            "or only where they trail.",
        ),
        "fraction": share("The share of rows, or of weight, taken from the highest score down."),
        "max_fpr": share("Use the ROC curve only up to this false positive rate."),
        "fpr": share("The false positive rate to allow.", zero=True),
        "precision": share("The lowest precision to allow.", zero=True),
    },
)

PROBABILITY = Family(
    Probability,
    {
        **_CLASSIFICATION,
        "y_true": Parameter(
            f"{_COLUMN} or (n_samples, n_classes)",
            "True labels: whole numbers, booleans or text, or one-hot rows.",
        ),
        "y_proba": Parameter(
            f"{_COLUMN} or (n_samples, n_classes)",
            "The probability of the positive class, or one column per class. Without "
            "`pos_label`, a bare column belongs to the greater label.",
        ),
        "labels": _COLUMN_LABELS,
        "normalize": flag("Return the mean. If False, return the sum."),
        "scale_by_half": Parameter(
            "bool or 'auto'",
            "Halve the score, so that it lies in [0, 1]. 'auto' does so for two classes.",
            lambda value: isinstance(value, bool) or str(value) == "auto",
        ),
        "n_bins": bin_count(1, "The number of bins."),
        "strategy": choice(
            ("uniform", "quantile"),
            "Bins of equal width, closed on the right, or of equal weight, with ties kept whole. "
            "With rare positives, equal widths leave nearly all rows in one bin.",
        ),
    },
)

REGRESSION = Family(
    Residuals,
    {
        "y_true": Parameter(f"{_COLUMN} or (n_samples, n_outputs)", "True values."),
        "y_pred": Parameter("array-like of the same shape", "Predicted values."),
        "sample_weight": SAMPLE_WEIGHT,
        "multioutput": Parameter(
            "{'raw_values', 'uniform_average'} or array-like of weights",
            "Return one value per output, their mean, or their weighted mean.",
            _is_multioutput,
        ),
    },
)
