"""Our scorers, run for real in each part of scikit-learn that takes one."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn import config_context, model_selection
from sklearn import metrics as sk
from sklearn.datasets import load_diabetes, make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV, SequentialFeatureSelector
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:sklearn")

X, CODES = make_classification(180, 4, n_redundant=0, weights=[0.65], flip_y=0.2, random_state=0)
Y = np.array(["good", "bad"])[CODES]
WEIGHTS = np.random.default_rng(0).uniform(0.2, 3, len(Y))
MODEL = Pipeline([("scale", StandardScaler()), ("model", LogisticRegression())])
GRID = {"model__C": [0.0001, 0.01, 1]}
RANGE = {"param_name": "model__C", "param_range": [0.01, 1], "cv": 3}
SEEDED = {"cv": 3, "random_state": 0, "error_score": "raise"}


def searched(search):
    return pickle.loads(pickle.dumps(search.fit(X, Y))).cv_results_["mean_test_score"]


CONSUMERS = {
    "GridSearchCV": lambda s: searched(GridSearchCV(MODEL, GRID, scoring=s, cv=3, n_jobs=2)),
    "RandomizedSearchCV": lambda s: searched(
        model_selection.RandomizedSearchCV(MODEL, GRID, n_iter=2, scoring=s, **SEEDED)
    ),
    "HalvingGridSearchCV": lambda s: searched(
        model_selection.HalvingGridSearchCV(MODEL, GRID, scoring=s, **SEEDED)
    ),
    "HalvingRandomSearchCV": lambda s: searched(
        model_selection.HalvingRandomSearchCV(
            MODEL, GRID, n_candidates=3, min_resources=60, scoring=s, **SEEDED
        )
    ),
    "cross_validate": lambda s: cross_validate(
        MODEL, X, Y, scoring={"a": s, "b": "accuracy"}, cv=3, n_jobs=2, params={}
    )["test_a"],
    "cross_val_score": lambda s: model_selection.cross_val_score(
        MODEL, X, Y, scoring=s, cv=3, params={}
    ),
    "learning_curve": lambda s: model_selection.learning_curve(
        MODEL, X, Y, train_sizes=[0.5, 1], scoring=s, cv=3
    )[2],
    "validation_curve": lambda s: model_selection.validation_curve(MODEL, X, Y, scoring=s, **RANGE),
    "ValidationCurveDisplay": lambda s: (
        model_selection.ValidationCurveDisplay.from_estimator(
            MODEL, X, Y, scoring=s, **RANGE
        ).test_scores
    ),
    "permutation_importance": lambda s: (
        permutation_importance(
            LogisticRegression().fit(X, Y),
            X,
            Y,
            scoring={"a": s, "b": "accuracy"},
            n_repeats=2,
            random_state=0,
            sample_weight=WEIGHTS,
        )["a"].importances
    ),
    "RFECV": lambda s: searched(RFECV(LogisticRegression(), scoring=s, cv=3)),
    "SequentialFeatureSelector": lambda s: (
        SequentialFeatureSelector(LogisticRegression(), n_features_to_select=1, scoring=s, cv=3)
        .fit(X, Y)
        .support_
    ),
    "early stopping": lambda s: (
        HistGradientBoostingClassifier(
            max_iter=3, early_stopping=True, scoring=s, validation_fraction=0.3, random_state=0
        )
        .fit(X, Y)
        .validation_score_
    ),
}
THEIRS = {
    "roc_auc": sk.get_scorer("roc_auc"),
    "neg_log_loss": sk.get_scorer("neg_log_loss"),
    "average_precision": sk.make_scorer(
        sk.average_precision_score, response_method="decision_function", pos_label="bad"
    ),
}


@pytest.fixture(params=[False, True], ids=["routing off", "routing on"])
def routing(request):
    with config_context(enable_metadata_routing=request.param):
        yield request.param


@pytest.mark.parametrize("consumer", CONSUMERS)
@pytest.mark.parametrize("name", THEIRS)
def test_same_results_as_scikit_learn(consumer, name):
    THEIRS[name].__name__ = name  # ValidationCurveDisplay wants one
    expected = CONSUMERS[consumer](THEIRS[name])
    scorer = ek.get_scorer(name, pos_label="bad")
    np.testing.assert_allclose(CONSUMERS[consumer](scorer), expected, atol=1e-12, equal_nan=False)
    if consumer != "permutation_importance":  # its other scorer has not asked for the weights
        with config_context(enable_metadata_routing=True):
            np.testing.assert_allclose(CONSUMERS[consumer](scorer), expected, atol=1e-12)


def test_permutation_importance_with_weights(routing):
    model = LogisticRegression().fit(X, Y)
    options = {"n_repeats": 2, "random_state": 0, "sample_weight": WEIGHTS}
    both = permutation_importance(
        model, X, Y, scoring=ek.get_scorers(["gini", "roc_auc"]), **options
    )
    np.testing.assert_allclose(
        both["gini"].importances, 2 * both["roc_auc"].importances, atol=1e-12
    )
    plain = permutation_importance(
        model, X, Y, scoring=ek.get_scorer("gini"), n_repeats=2, random_state=0
    )
    assert not np.allclose(plain.importances, both["gini"].importances)


def test_routed_weights_reach_every_scorer_of_a_search():
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scoring = ek.get_scorers("binary", pos_label="bad")
        options = {"cv": ek.WholeDataSplit(), "refit": ek.refit_best("gini"), "n_jobs": 2}
        search = GridSearchCV(model, {"C": [1]}, scoring=scoring, **options)
        search = pickle.loads(pickle.dumps(search.fit(X, Y, sample_weight=WEIGHTS)))
    for name, scorer in scoring.items():
        expected = scorer(search, X, Y, sample_weight=WEIGHTS)
        assert search.cv_results_[f"mean_test_{name}"][0] == pytest.approx(expected)
        assert expected != scorer(search, X, Y)


def regularisation_scores(scoring, y):
    scores = LogisticRegressionCV(Cs=3, cv=3, scoring=scoring).fit(X, y).scores_
    # Before scikit-learn 1.10, they stand under the greater label.
    return scores[max(y)] if isinstance(scores, dict) else scores


def test_logistic_regression_cv(routing):
    for name in ("roc_auc", "neg_log_loss", "matthews_corrcoef"):
        expected = regularisation_scores(name, 1 - CODES)
        np.testing.assert_allclose(regularisation_scores(ek.get_scorer(name), Y), expected)


@pytest.mark.parametrize(
    "labels", [("bad", "good"), (1, 2), (-1, 0), (-1, 1), (0, 1), (-2, -1)], ids=str
)
@pytest.mark.parametrize("name", ["average_precision", "recall"])
def test_logistic_regression_cv_honours_pos_label_or_says_why_not(name, labels):
    scorer, y = ek.get_scorer(name, pos_label=labels[0]), np.array(labels)[1 - CODES]
    if sklearn.__version__.startswith("1.9."):  # it keeps the labels
        expected = regularisation_scores(name, CODES)
        np.testing.assert_allclose(regularisation_scores(scorer, y), expected)
    else:
        with pytest.raises(ValueError, match="LogisticRegressionCV recode"):
            regularisation_scores(scorer, y)


def test_logistic_regression_cv_with_labels_that_need_no_translation():
    scores = regularisation_scores(ek.get_scorer("recall", pos_label=True), CODES == 1)
    np.testing.assert_allclose(scores, regularisation_scores("recall", CODES))


def test_logistic_regression_cv_does_not_take_a_code_for_one_of_three_labels():
    scorer, y = ek.get_scorer("recall_macro", labels=[1, 2]), 1 + CODES + (X[:, 0] > 0)
    if not sklearn.__version__.startswith("1.9."):
        with pytest.raises(ValueError, match="LogisticRegressionCV recode"):
            regularisation_scores(scorer, y)
    assert 0 < scorer(LogisticRegression().fit(X, y), X, y) < 1


def test_a_model_with_coefficients_set_by_hand_takes_pos_label():
    model = LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = np.ones((1, 4)), np.zeros(1), np.arange(2)
    expected = sk.recall_score(CODES, X.sum(axis=1) > 0, pos_label=0)
    assert ek.get_scorer("recall", pos_label=0)(model, X, CODES) == expected


def test_ridge_cv():
    X, y = load_diabetes(return_X_y=True)
    ours, theirs = (
        RidgeCV(scoring=s).fit(X, y) for s in (ek.get_scorer("neg_mae"), "neg_mean_absolute_error")
    )
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    results = cross_validate(
        Ridge(), X, y, scoring=ek.get_scorers("regression", n_samples=len(y)), error_score="raise"
    )
    assert (results["test_adjusted_r2"] < results["test_r2"]).all()


def tuned(scoring, y=Y, **metadata):
    model = TunedThresholdClassifierCV(
        LogisticRegression(), scoring=scoring, cv=3, thresholds=20, store_cv_results=True
    )
    return pickle.loads(pickle.dumps(model.fit(X, y, **metadata)))


def test_tuned_threshold(routing):
    ours, theirs = (
        tuned(ek.get_scorer("f1", pos_label="bad")),
        tuned(sk.make_scorer(sk.f1_score, pos_label="bad")),
    )
    np.testing.assert_allclose(ours.cv_results_["scores"], theirs.cv_results_["scores"])
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    # Of hard labels, the AUC is the balanced accuracy.
    auc = tuned(ek.get_scorer("roc_auc", pos_label="good"))
    assert auc.best_score_ == pytest.approx(tuned("balanced_accuracy").best_score_)


@pytest.mark.parametrize(
    "name", ["npv", "neg_negative_likelihood_ratio", "positive_likelihood_ratio"]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
def test_an_undefined_threshold_does_not_win(name):
    model = tuned(ek.get_scorer(name, pos_label="bad"))
    assert np.isfinite(model.cv_results_["scores"]).all()
    assert model.best_threshold_ > model.cv_results_["thresholds"][0]


def test_tuned_threshold_with_routed_amounts():
    with config_context(enable_metadata_routing=True):
        routed = tuned(ek.get_scorer("profit", fp_value=-1), CODES, tp_value=np.full(len(Y), 3))
    assert (
        routed.best_score_
        == tuned(ek.get_scorer("profit", fp_value=-1, tp_value=3), CODES).best_score_
    )
