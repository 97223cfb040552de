"""Labels as people hold them: ordered grades, Enum members and Arrow columns."""

from decimal import Decimal
from enum import Enum, IntEnum, StrEnum

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.neighbors import KNeighborsClassifier

import sk_evalkit as ek
from sk_evalkit._registry import METRICS
from tests.samples import ORDERED, names_where, over, sample_for

ORDER = ["low", "mid", "high"]
TRUE, PREDICTED = ["low", "mid", "high", "low", "high"], ["mid", "mid", "mid", "low", "high"]


@pytest.mark.parametrize("kind", ORDERED)
def test_ordered_categories_keep_their_order(kind):
    true, predicted = ORDERED[kind](TRUE, ORDER), ORDERED[kind](PREDICTED, ORDER)
    for data in ((true, predicted), (true, PREDICTED), (TRUE, predicted)):
        assert ek.cohen_kappa_score(*data, weights="quadratic") == approx(2 / 3)
        assert ek.confusion_matrix(*data).tolist() == [[1, 1, 0], [0, 1, 0], [0, 1, 1]]
        recalls = ek.recall_score(*data, average=None, sample_weight=[1, 1, 0, 1, 1])
        assert recalls.tolist() == [0.5, 1, 1]


def test_an_order_changes_neither_the_columns_nor_the_positive_class():
    true = pd.Categorical(ORDER, ORDER, ordered=True)
    by_sorted_class = np.eye(3)[[1, 2, 0]]
    assert ek.roc_auc_score(true, by_sorted_class, multi_class="ovr") == 1
    flags = pd.Categorical([1, 1, 0], [1, 0], ordered=True)
    assert ek.recall_score(flags, [1, 0, 0]) == 0.5
    assert ek.roc_auc_score(flags, [3, 2, 1]) == 1


def test_grades_that_no_row_has_still_set_the_distances():
    true, predicted, grades = [1, 2, 5, 5, 2], [1, 5, 2, 5, 2], [1, 2, 3, 4, 5]
    expected = sk.cohen_kappa_score(true, predicted, labels=grades, weights="quadratic")
    ordered = pd.Categorical(true, grades, ordered=True)
    assert ek.cohen_kappa_score(ordered, predicted, weights="quadratic") == approx(expected)
    model = KNeighborsClassifier(1).fit(np.c_[grades], grades)
    scorer = ek.get_scorer("cohen_kappa", weights="quadratic")
    assert scorer(model, np.c_[predicted], true) == approx(expected)
    with pytest.raises(ValueError, match="class 9 is not among the ordered categories"):
        ek.cohen_kappa_score(ordered, [9, *predicted[1:]], weights="linear")


@pytest.mark.parametrize("name", ["mcc", "cohen_kappa"])
def test_one_true_class_is_the_datas_doing(name):
    with pytest.warns(UndefinedMetricWarning, match="only one class"):
        assert ek.get_metric(name)([1, 1, 1], [0, 1, 1]) == 0
    assert ek.get_metric(name)([0, 1, 1], [1, 1, 1]) == 0  # the model's doing, and no warning


@pytest.mark.parametrize(
    "wrap",
    [
        lambda column: column,
        lambda column: pa.chunked_array([column]),
        lambda column: pa.table({"y": column}),
        lambda column: pd.Series(pd.arrays.ArrowExtensionArray(column)),
    ],
)
def test_nulls_in_an_arrow_dictionary(wrap):
    text, numbers = (wrap(pa.array([*one, None]).dictionary_encode()) for one in ("ab", [0, 1]))
    with pytest.raises(ValueError, match=r"y_true.*missing"):
        ek.accuracy_score(text, ["a", "b", "b"])
    with pytest.raises(ValueError, match=r"y_score.*missing"):
        ek.roc_auc_score([0, 1, 1], numbers)
    with pytest.raises(ValueError, match=r"sample_weight.*missing"):
        ek.mean_squared_error([0, 1, 1], [0, 1, 1], sample_weight=numbers)


@pytest.mark.parametrize(
    "kind",
    [
        Enum("Risk", {"BAD": "bad", "GOOD": "good"}, type=str),
        StrEnum("Risk", ["BAD", "GOOD"]),
        IntEnum("Risk", ["BAD", "GOOD"]),
    ],
)
@pytest.mark.parametrize("convert", [list, tuple, pd.Series, lambda rows: [[one] for one in rows]])
def test_enum_members_are_their_values(kind, convert):
    true = convert([kind.BAD, kind.GOOD, kind.BAD])
    assert ek.accuracy_score(true, convert([kind.GOOD, kind.BAD, kind.GOOD])) == 0
    assert ek.recall_score(true, [kind.BAD.value] * 3, pos_label=kind.BAD) == 1


@pytest.mark.parametrize("mixed", [[1, 2, "other"], (True, "no", "no"), [[1], [1], ["1"]]])
def test_a_list_may_not_mix_text_and_numbers(mixed):
    with pytest.raises(ValueError, match="y_true mix text and numbers"):
        ek.accuracy_score(mixed, mixed)


@over(
    names_where(
        lambda metric: (
            "pos_label" in metric.defaults
            and (metric.statistic.response != "labels" or metric.option("average") == "macro")
        )
    )
)
def test_three_classes_have_no_positive_one(name):
    sample = sample_for(name)
    second = [1, 2, 3] if sample.response == "labels" else np.eye(3)
    with pytest.raises(ValueError, match="3 classes"):
        sample([1, 2, 3], second, pos_label=3)


def test_prices_may_be_decimals():
    y, prices = [1, 0, 1], {"tp_value": Decimal("9.5"), "fp_value": [Decimal("-0.25")] * 3}
    assert ek.profit_score(y, [1, 1, 0], **prices) == 9.25
    assert ek.max_profit_score(y, [3, 2, 1], **prices) == 18.75
    with pytest.raises(ValueError, match="tp_value must be"):
        ek.profit_score(y, y, tp_value=Decimal("NaN"))


@pytest.mark.parametrize("scale", [1, 1e-3])
def test_half_a_false_positive_is_on_the_scale_of_the_weights(scale):
    X, y = np.c_[[0, 0, 0, 1]], [0, 0, 0, 1]
    model, scorer = KNeighborsClassifier(1).fit(X, y), ek.get_scorer("positive_likelihood_ratio")
    with pytest.warns(UndefinedMetricWarning, match="no false positives"):
        assert scorer(model, X, y, sample_weight=np.full(4, scale)) == approx(6)


def test_a_class_that_a_resample_lost_adds_no_true_negatives():
    metric, y, predicted = METRICS["specificity_micro"], [0, 1, 1, 2], [1, 1, 0, 2]
    confusion = metric.read(y, predicted)
    resample = confusion.with_totals(confusion.contributions().T @ [1, 1, 1, 0])
    assert metric.apply(resample) == approx(1 / 3)
