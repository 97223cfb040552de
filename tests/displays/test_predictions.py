"""The confusion matrix and the residual chart."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection, QuadMesh
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict

import sk_evalkit as ek
from tests.displays.charts import (
    AMOUNTS,
    CLASSIFIER,
    FOLDS,
    REGRESSOR,
    THREE,
    WEIGHTS,
    X,
    Y,
    folds_of,
    text_of,
)  # fmt: skip

Confusion, Residual = ek.ConfusionDisplay, ek.ResidualDisplay
GUESSES = np.roll(THREE, 1)


def cells_of(display):
    return [[text.get_text().replace("\n", " ") for text in row] for row in display.text_]


def test_binary_cells_are_named_after_the_positive_class():
    y, p = [0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1]
    assert cells_of(Confusion.from_predictions(y, p)) == [["TN 3", "FP 1"], ["FN 0", "TP 2"]]
    flipped = Confusion.from_predictions(y, p, pos_label=0, labels=[1, 0], normalize="true")
    assert cells_of(flipped) == [["TN 100.0%", "FP 0.0%"], ["FN 25.0%", "TP 75.0%"]]


def test_cells_are_shaded_by_their_share_of_the_true_class():
    y, p = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], [90, 10, 1, 9], axis=1)
    colors = Confusion.from_predictions(y, p).im_.get_array().reshape(2, 2, 3)
    assert_allclose([colors[0, 0], colors[0, 1]], [colors[1, 1], colors[1, 0]])


def test_the_area_of_a_point_is_its_weight():
    areas = Residual.from_predictions(
        [1, 2, 3], [1, 3, 2], sample_weight=[1, 2, 4]
    ).scatter_.get_sizes()
    assert_allclose(areas / areas[0], [1, 2, 4])


def test_no_positive_class_is_guessed():
    written = text_of(Confusion.from_estimator(CLASSIFIER, X, Y))
    assert "TP" not in written
    assert written.count("Recall") == written.count("Precision") == 2


@pytest.mark.parametrize(("label", "pos_label"), [(0, None), ("good", "bad")])
def test_an_absent_class_keeps_its_cells_and_has_no_rates(label, pos_label):
    display = Confusion.from_predictions([label] * 3, [label] * 3, pos_label=pos_label)
    assert cells_of(display) == [["TN 3", "FP 0"], ["FN 0", "TP 0"]]
    assert "Recall n/a" in text_of(display)


def test_the_margins_of_several_classes():
    options = {"labels": ["c", "a", "b"], "sample_weight": WEIGHTS}
    display = Confusion.from_predictions(THREE, GUESSES, **options)
    assert_array_equal(display.confusion_matrix, ek.confusion_matrix(THREE, GUESSES, **options))
    for name in ("recall", "specificity", "precision", "npv"):
        expected = ek.get_metric(name)(THREE, GUESSES, average=None, **options)
        assert_allclose(getattr(display, name), expected)
        assert all(f"{value:.1%}" in text_of(display) for value in expected)


@pytest.mark.parametrize("label", ["a", "z", 2])
def test_one_class_against_the_rest(label):
    y = np.array([label, *(["b", "c"] if isinstance(label, str) else [0, 1])])[np.arange(30) % 3]
    p = np.sort(y)
    display = Confusion.from_predictions(y, p, pos_label=label)
    assert cells_of(display) == cells_of(Confusion.from_predictions(y == label, p == label))


def test_ordered_classes_keep_their_order():
    order = ["c", "a", "b"]
    y = pd.Series(pd.Categorical(THREE, order, ordered=True))
    results = folds_of(CLASSIFIER, y)
    display = Confusion.from_predictions(y, GUESSES)
    assert_array_equal(display.confusion_matrix, ek.confusion_matrix(THREE, GUESSES, labels=order))
    assert display.labels == Confusion.from_cv_results(results, X, y).labels == order

    curves, plain = (ek.RocDisplay.from_cv_results(results, X, one) for one in (y, THREE))
    assert curves.pos_label == 3 * order
    assert curves.roc_auc[:3] == [plain.roc_auc[place] for place in (2, 0, 1)]


def test_folds_are_pooled():
    pooled = cross_val_predict(CLASSIFIER, X, Y, cv=3)
    matrix = Confusion.from_cv_results(FOLDS, X, Y, sample_weight=WEIGHTS).confusion_matrix
    assert_array_equal(matrix, ek.confusion_matrix(Y, pooled, sample_weight=WEIGHTS))
    results = folds_of(REGRESSOR, AMOUNTS)
    display = Residual.from_cv_results(results, X, AMOUNTS, metrics="adjusted_r2")
    expected = ek.adjusted_r2_score(
        AMOUNTS, cross_val_predict(REGRESSOR, X, AMOUNTS, cv=3), n_features=3
    )
    assert display.values == {"Adjusted R²": pytest.approx(expected)}


def test_repeated_folds_count_each_row_once():
    results = folds_of(CLASSIFIER, Y, RepeatedKFold(n_splits=2, n_repeats=3, random_state=0))
    matrix = Confusion.from_cv_results(results, X, Y, sample_weight=WEIGHTS).confusion_matrix
    assert_allclose(matrix.sum(axis=1), np.bincount(Y == "good", WEIGHTS))


def test_any_regression_metric_can_be_stated():
    def worst(y_true, y_pred, volume):
        return np.max(volume * np.abs(y_true - y_pred))

    pooled = cross_val_predict(REGRESSOR, X, AMOUNTS, cv=3)
    results = folds_of(REGRESSOR, AMOUNTS, list(KFold(3).split(X))[::-1])
    metrics = ["neg_mean_absolute_error", ek.get_scorer("r2"), make_scorer(worst, volume=WEIGHTS)]
    display = Residual.from_cv_results(results, X, AMOUNTS, metrics=metrics)
    assert display.values == pytest.approx(
        {
            "MAE": ek.mean_absolute_error(AMOUNTS, pooled),
            "R²": ek.r2_score(AMOUNTS, pooled),
            "worst": worst(AMOUNTS, pooled, WEIGHTS),
        }
    )


def test_twenty_classes_are_readable():
    y = np.arange(4000) % 20
    display = Confusion.from_predictions(y, np.where(np.arange(4000) % 7, y, (y + 1) % 20))
    display.figure_.canvas.draw()
    texts = [*display.ax_.texts, *display.ax_.get_xticklabels(), *display.ax_.get_yticklabels()]
    assert len(texts) == 40 + 4 * 20 + 2 * 22
    assert all(text.get_visible() and text.get_fontsize() >= 8 for text in texts)
    boxes = [text.get_window_extent() for text in texts if not text.get_rotation()]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_hundreds_of_classes_are_only_shaded():
    display = Confusion.from_predictions(np.arange(300), np.arange(300))
    assert not display.ax_.texts
    assert len(display.ax_.get_xticks()) < 200


def test_residuals_are_actual_minus_predicted():
    display = Residual.from_predictions([1, 5], [2, 3], kind="residual_vs_predicted")
    assert isinstance(display.scatter_, PathCollection)
    assert_array_equal(display.scatter_.get_offsets(), [[2, -1], [3, 2]])
    assert_array_equal(display.line_.get_ydata(), [0, 0])


def test_rmsle_gets_log_axes_that_show_its_residuals():
    display = Residual.from_predictions(AMOUNTS, AMOUNTS[::-1], metrics="rmsle")
    assert display.ax_.get_xscale() == display.ax_.get_yscale() == "log"
    with pytest.warns(UserWarning, match="negative"):
        display = Residual.from_predictions([0, 9], [-2, 4], metrics="rmsle")
    residuals = display.plot(kind="residual_vs_predicted").scatter_.get_offsets()[:, 1]
    assert np.sqrt(np.mean(residuals**2)) == pytest.approx(display.values["RMSLE"])
    assert display.ax_.get_xlim()[0] <= 0


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize("slope", [1, 0])
def test_many_rows_become_a_density_of_all_their_weight(scale, slope):
    actual, weights = np.random.default_rng(0).lognormal(size=(2, 6000))
    display = Residual.from_predictions(
        actual, 1 + slope * actual, scale=scale, sample_weight=weights
    )
    assert isinstance(display.scatter_, QuadMesh)
    assert display.scatter_.get_array().sum() == pytest.approx(weights.sum())


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 2], {"metrics": "f1"}, "regression metrics"),
        ([1, -2], {"scale": "log"}, "scale='log' cannot show"),
        ([1, np.nan], {"metrics": []}, "y_true contains NaN"),
        ([1, 2], {"multioutput": "raw_values"}, "one number"),
        ([1, 2], {"kind": "qq"}, "kind must be"),
        ([1, 2], {"n_feature": 1}, "n_feature"),
        ([[1, 2], [3, 4]], {}, "one column"),
    ],
)
def test_bad_residual_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        Residual.from_predictions(y, y, **options)
