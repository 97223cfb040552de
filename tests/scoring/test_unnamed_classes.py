"""A user's own classifier may lack `classes_`."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate

import sk_evalkit as ek

X, CODES = load_iris(return_X_y=True)
X = X[:, :2]


class Unnamed(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)

    def predict_proba(self, X):
        return self.model_.predict_proba(X)


@pytest.mark.parametrize("y", [CODES, CODES // 2, np.take(list("cab"), CODES)], ids=["3", "2", "t"])
def test_its_folds_pool_as_those_of_any_other(y):
    options = {"cv": 3, "metrics": ["log_loss", "roc_auc_ovr", "accuracy"]}
    own, named = (
        ek.evaluate(model, X, y, **options) for model in (Unnamed(), LogisticRegression())
    )
    assert_frame_equal(own.table, named.table)
    assert own.findings == named.findings


def test_so_do_those_of_a_chart():
    def lines(model):
        y = CODES // 2
        folds = cross_validate(model, X, y, return_estimator=True, return_indices=True)
        return ek.CalibrationDisplay.from_cv_results(folds, X, y).ax_.lines

    for own, named in zip(lines(Unnamed()), lines(LogisticRegression()), strict=True):
        assert own.get_xydata() == pytest.approx(named.get_xydata())


@pytest.mark.parametrize(("trained", "scored"), [(CODES < 2, CODES < 3), (CODES < 3, CODES > 0)])
def test_columns_that_do_not_match_the_classes_are_refused(trained, scored):
    model = Unnamed().fit(X[trained], CODES[trained])
    with pytest.raises(ValueError, match="Unnamed has no classes_"):
        ek.get_scorer("neg_log_loss")(model, X[scored], CODES[scored])
    assert ek.get_scorer("accuracy")(model, X[scored], CODES[scored]) > 0.5
