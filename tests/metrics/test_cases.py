"""Small inputs that are easy to get wrong, with their right values."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy import sparse
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek


def test_textbook_confusion():
    y, p = np.repeat([[1, 0, 1, 0], [1, 0, 0, 1]], [100, 50, 5, 10], axis=1)
    expected = {
        "accuracy": 0.9091,
        "precision": 0.9091,
        "recall": 0.9524,
        "specificity": 0.8333,
        "f1": 0.9302,
    }
    assert {name: ek.get_metric(name)(y, p) for name in expected} == approx(expected, abs=5e-5)


@pytest.mark.parametrize("shift", range(10))
def test_equal_scores_have_no_skill(shift):
    y, score = np.roll([1, 1] + [0] * 8, shift), [0.5] * 10
    assert ek.lift_score(y, score, fraction=0.1) == approx(1)
    assert ek.gain_score(y, score, fraction=0.2) == approx(0.2)
    assert ek.ks_score(y, score) == ek.gini_score(y, score) == 0


@pytest.mark.parametrize(
    ("name", "first", "second", "options", "expected"),
    [
        ("log_loss", [1], [0.9], {}, 0.10536),
        ("log_loss", ["b", "a"], [[0.9, 0.1], [0.1, 0.9]], {"labels": ["b", "a"]}, 0.10536),
        ("log_loss", ["a"], [0.9], {"pos_label": "a"}, 0.10536),
        ("log_loss", [1, 1], [0.1, 0.1], {"pos_label": 2}, 0.10536),
        ("log_loss", [1], np.float32([0]), {}, 36.04365),
        ("gain@25%", [1, 0, 1, 0], [4, 3, 2, 1], {}, 0.5),
        ("lift@25%", [1, 0, 1, 0], [4, 3, 2, 1], {}, 2),
        ("precision@50%", [1, 0, 1, 0], [4, 3, 2, 1], {}, 0.5),
        ("ks", [0, 0, 1, 1], [1, 2, 3, 4], {}, 1),
        ("ks", [0, 0, 1, 1], [4, 3, 2, 1], {}, 1),
        ("roc_auc", [0, 0, 1, 1], [4, 3, 2, 1], {}, 0),
        ("gini", [0, 0, 1, 1], [4, 3, 2, 1], {}, -1),
        ("recall_at_fpr", [0] * 29 + [1] + [0] * 71, range(101, 0, -1), {"fpr": 0.29}, 1),
        ("specificity", [0, 0, 1], [0, 1, 1], {"sample_weight": [3, 1, 4]}, 0.75),
        ("specificity", [0, 0, 0, 1], [0, 0, 1, 1], {}, 2 / 3),
        ("npv", [0, 0, 0, 1], [0, 0, 1, 1], {}, 1),
        ("precision", [True, False], [1, 1], {}, 0.5),
        ("precision", [-1, 1, 5], [1, 1, 1], {"sample_weight": [1, 1, 0]}, 0.5),
        ("tn", [0, 0, 0], [0, 0, 0], {}, 3),
        ("tp", [0, 0, 0], [0, 0, 0], {}, 0),
        ("mcc", [0, 1, 2], [1, 1, 1], {"sample_weight": [0.1, 0.2, 0.7]}, 0),
        ("adjusted_r2", [1, 2, 3, 4, 5], [1, 2, 3, 4, 6], {"n_features": 2}, 0.8),
        ("r2", 1e9 + np.arange(1, 6), 1e9 + np.array([1, 2, 3, 4, 6]), {}, 0.9),
        ("r2", [0.1] * 3, [0.2] * 3, {"force_finite": True}, 0),
        ("mse", np.uint8([0, 200]), np.uint8([200, 0]), {}, 40_000),
        ("recall", [Decimal(1), Decimal(0), Decimal("1.0")], [1, 1, 0], {}, 0.5),
        ("rmsle", [-0.5, 1], [-0.5, 1], {}, 0),
        ("msle", [-0.5, 1], [-0.25, 1], {}, np.log(1.5) ** 2 / 2),
        ("top_k_accuracy", [0, 1, 2], np.ones((3, 3)), {}, 2 / 3),
        ("top_k_accuracy", [0, 1, 1], [0.4, 0.6, 0.3], {"k": 1}, 2 / 3),
        ("top_k_accuracy", [0, 1, 1], [-2, 0.4, 0.3], {"k": 1}, 1),
        ("top_k_accuracy", [0, 1, 1], [0.6, 0.4, 0.3], {"k": 1, "positive_scores": "low"}, 1),
        ("f1_macro", [0, 1, 2], [0, 1, 2], {"pos_label": 1}, 1),
        ("mae", [Decimal("1.5")], [1], {}, 0.5),
        ("max_profit", [0, 1, 0], [3, 2, 1], {"tp_value": 1, "fp_value": -5}, 0),
    ],
)
def test_value(name, first, second, options, expected):
    assert ek.get_metric(name)(first, second, **options) == approx(expected, abs=5e-6)


def test_one_class_still_gives_four_cells():
    assert ek.confusion_matrix([0, 0, 0], [0, 0, 0]).tolist() == [[3, 0], [0, 0]]
    assert ek.confusion_matrix([True], [True]).tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("name", "first", "second", "options", "cause"),
    [
        ("roc_auc", [1, 1], [0.2, 0.7], {}, "only one class"),
        ("r2", [0.1] * 3, [0.2] * 3, {}, "constant"),
        ("r2", [0.1] * 7, [0.2] * 7, {"sample_weight": np.arange(1, 8) / 3}, "constant"),
        ("adjusted_r2", [1, 2, 3, 4, 5], [1, 2, 3, 4, 6], {"n_features": 4}, "degrees of freedom"),
        ("npv_macro", [0, 1, 2], [1, 1, 1], {"sample_weight": [0.1, 0.2, 0.7]}, "every row"),
        ("wape", [0, 0], [1, 2], {}, "all zero"),
    ],
)
def test_undefined(name, first, second, options, cause):
    with pytest.warns(UndefinedMetricWarning, match=cause) as caught:
        assert np.isnan(ek.get_metric(name)(first, second, **options))
    assert [warning.filename for warning in caught] == [__file__]


def test_negative_predictions_on_a_log_scale():
    with pytest.warns(UserWarning, match="1 negative value") as caught:
        assert ek.root_mean_squared_log_error([1, 2], [-2, 2]) == approx(0.4901, abs=5e-5)
    assert [warning.filename for warning in caught] == [__file__]


def test_the_floor_of_a_prediction_is_at_most_its_true_value():
    with pytest.warns(UserWarning, match="1 negative value, scored as 0, or as the true value"):
        assert ek.root_mean_squared_log_error([-0.5, -0.5], [-3, -0.5]) == 0


@pytest.mark.parametrize("function", [ek.log_loss, ek.d2_log_loss_score])
def test_probabilities_go_by_two_names(function):
    assert function([0, 1], y_pred=[0.2, 0.7]) == function([0, 1], y_proba=[0.2, 0.7])
    with pytest.raises(ValueError, match="only one"):
        function([0, 1], [0.2, 0.7], y_pred=[0.2, 0.7])
    with pytest.raises(TypeError, match="y_proba is missing"):
        function([0, 1])
    with pytest.raises(TypeError, match="'eps'"):
        function([0, 1], [0.2, 0.7], eps=1e-7)


@pytest.mark.parametrize("last", [0.49, 0.51])
def test_probabilities_that_do_not_sum_to_one_warn(last):
    with pytest.warns(UserWarning, match="not to 1") as caught:
        ek.log_loss([0, 1], [[0.5, 0.5], [0.5, last]])
    assert [warning.filename for warning in caught] == [__file__]


def test_top_k_of_all_classes_warns():
    with pytest.warns(UndefinedMetricWarning, match="all 2 classes"):
        assert ek.top_k_accuracy_score([0, 1], [0.9, 0.1]) == 1


def test_percentage_error_of_zero_warns():
    with pytest.warns(UndefinedMetricWarning, match="y_true has zeros"):
        assert ek.mean_absolute_percentage_error([0, 1], [1, 1]) == 2.0**51


@pytest.mark.parametrize(
    ("name", "first", "second", "options", "message"),
    [
        ("mse", [0, 0], [1, 3], {"sample_weight": [2, -1]}, "sample_weight contains a negative"),
        ("mse", [1e200], [-1e200], {}, "too large"),
        ("mse", [1, 2], [[1, 2], [3, 4]], {}, "different numbers of outputs"),
        ("mse", ["a", "b"], [1, 2], {}, "y_true must hold numbers"),
        ("mse", [1, 2], [1j, 2], {}, "y_pred must hold real numbers"),
        ("mse", np.ma.masked_equal([1, 2], 2), [1, 2], {}, "masked"),
        ("rmsle", [1, 2], [-2, 2], {"clip": False}, "y_pred contains -2"),
        ("rmsle", [-1, 2], [1, 2], {}, "y_true contains -1"),
        ("log_loss", [0, 1], [0.5, 1.2], {}, r"y_proba must hold probabilities in \[0, 1\]"),
        ("log_loss", ["a"], [0.9], {}, "pos_label"),
        ("log_loss", [0, 1], [[0.2, 0.3, 0.5]] * 2, {}, "Pass labels="),
        ("log_loss", [0, 3], [[0.5, 0.5]] * 2, {"labels": [0, 1]}, "not in labels"),
        ("ks", [0, 1, 2], [1, 2, 3], {}, "3 classes"),
        ("gini", [0, 1, 2], np.eye(3), {}, "binary.*3 classes"),
        ("roc_auc", [0, 1, 2], np.eye(3), {}, "multi_class"),
        ("lift", [0, 1], [1, 2], {"fraction": 10}, "fraction must be"),
        ("f1", [0, 1], [0, 2], {}, "3 classes.*average"),
        ("f1", [1, 2], [1, 2], {}, r"pos_label, one of \[1, 2\]"),
        ("f1", ["a", "b"], ["a", "b"], {"pos_label": "A"}, "pos_label='A'"),
        ("f1", ["a", "a"], ["a", "a"], {"pos_label": 1}, "pos_label=1"),
        ("accuracy", ["0", "1"], [0, 1], {}, "mix text and numbers"),
        ("accuracy", [0, 1], [0.2, 0.9], {}, "y_pred holds continuous"),
        ("accuracy", ["a", np.nan], ["a", "a"], {}, "y_true contains nan"),
        ("accuracy", pl.Series(["a", None]), ["a", "a"], {}, "y_true contains None"),
        ("accuracy", pd.Categorical(["a", None]), ["a", "a"], {}, "y_true contains nan"),
        ("accuracy", [[0, 1], [2]], [0, 1], {}, "Multilabel"),
        ("accuracy", pd.Series([[0, 1], [2]]), [0, 1], {}, "Multilabel"),
        ("accuracy", sparse.eye(2), [0, 1], {}, "they have 2 and 1"),
        ("accuracy", {0, 1}, [0, 1], {}, "y_true must be a dense"),
        ("profit", [0, 1], [0, 1], {}, "tp_value"),
        ("profit", [0, 1], [0, 1], {"tp_value": [1, 2, 3]}, "tp_value has 3 rows"),
    ],
)
def test_error(name, first, second, options, message):
    with pytest.raises(ValueError, match=message):
        ek.get_metric(name)(first, second, **options)


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        lambda text: np.array(text, dtype=object),
        lambda text: np.array(text, dtype="S"),
        lambda text: np.array(text, dtype=np.dtypes.StringDType()),
        lambda text: pd.Series(text, dtype="string[pyarrow]"),
        lambda text: pd.Categorical(text, categories=["z", "nan", "b", "a"]),
        pl.Series,
        lambda text: pl.Series(text, dtype=pl.Categorical),
    ],
)
def test_text_containers(convert):
    assert ek.recall_score(convert(["b", "a", "b"]), ["b", "a", "a"], pos_label="b") == 0.5
    assert ek.confusion_matrix(convert(["nan", "b", "a"]), ["a", "b", "a"])[:, 0].tolist() == [
        1,
        0,
        1,
    ]


def test_many_classes_need_no_square_table():
    y = np.arange(100_000).repeat(3)
    p = np.where(np.arange(len(y)) % 3, y, 0)
    assert ek.accuracy_score(y, p) == approx(2 / 3, abs=1e-5)
    with pytest.raises(ValueError, match="100,000 classes"):
        ek.confusion_matrix(y, p)


@pytest.mark.parametrize("classes", [["a", "b", "c", "d"], [-(2**62), 0, 5, 2**62], [0, 1, 2, 3]])
def test_a_rare_class_is_found_anywhere(classes):
    codes = np.arange(100_001) % 2
    codes[[77, 99_999]] = 2, 3
    y = np.array(classes)[codes]
    assert ek.confusion_matrix(y, y).diagonal().tolist() == np.bincount(codes).tolist()
