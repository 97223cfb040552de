"""Options and inputs that reach a chart by a route of their own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics as sk
from sklearn.datasets import make_blobs, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import GaussianNB

import sk_evalkit as ek

X, Y = make_classification(60, 4, random_state=0)


def test_a_users_metric_is_swept_along_probabilities():
    model = GaussianNB().fit(X, Y)
    ours, theirs = (
        ek.ThresholdDisplay.from_estimator(model, X, Y, metrics={"hits": metric}).ax_.lines[0]
        for metric in ("accuracy", sk.make_scorer(sk.accuracy_score))
    )
    assert_allclose(theirs.get_xydata(), ours.get_xydata())


def test_an_elbow_is_weighted_even_if_the_clusterer_takes_no_weights():
    points, weights = make_blobs(90, random_state=0)[0], np.arange(1.0, 91)
    model = GaussianMixture(random_state=0)
    display = ek.ElbowDisplay.from_estimator(model, points, range(1, 5), sample_weight=weights)
    labels = model.set_params(n_components=3).fit_predict(points)
    expected = ek.cluster_r2_score(points, labels, sample_weight=weights)
    assert display.values[2] == pytest.approx(expected)


def test_a_binned_variable_names_the_axis_of_a_calibration():
    age = pd.Series(X[:, 0], name="age")
    display = ek.CalibrationDisplay.from_predictions(Y, np.linspace(0.1, 0.9, 60), by=age)
    assert display.ax_.get_xlabel() == "age"


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
def test_a_report_marks_the_better_model_as_the_best(metric):
    models = {"dummy": DummyClassifier(), "bayes": GaussianNB(var_smoothing=0.1)}
    figure = ek.evaluate(models, X, Y, cv=3, metrics=[metric]).plot()
    (ax,) = (one for one in figure.axes if one.get_title() == "Spread over folds")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["bayes", "dummy"]


def test_a_report_has_no_panel_for_segments_without_a_value():
    risk = np.linspace(0.1, 0.9, 60)
    plain, split = (ek.evaluate_predictions(Y, y_proba=risk, by=by).plot() for by in (None, Y))
    assert len(split.axes) == len(plain.axes)


def test_many_classes_get_larger_panels():
    def panel_size(n_classes):
        y = np.arange(20 * n_classes) % n_classes
        figure = ek.evaluate_predictions(y, y_pred=np.sort(y), task="classification").plot()
        return figure.get_figwidth() / figure.axes[0].get_gridspec().ncols

    assert panel_size(25) == 1.5 * panel_size(3)
