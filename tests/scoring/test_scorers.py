"""What a scorer returns, shares, refuses and stores."""

import gc
import pickle
import pickletools
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import config_context
from sklearn import metrics as sk
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import (
    load_diabetes,
    load_iris,
    make_classification,
    make_multilabel_classification,
)
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

import sk_evalkit as ek
from sk_evalkit._registry import METRICS
from sk_evalkit._statistics.sorting import SortedFlags
from tests.samples import NAMES, SUPERVISED, is_multiclass, needed_options, over

X_TOY, Y_TOY = np.arange(8.0)[:, None], np.array([0, 0, 0, 1, 0, 1, 1, 1])
TOY = LogisticRegression().fit(X_TOY, Y_TOY)


def fitted_for(metric):
    response = metric.statistic.response
    if response == "values":
        X, y = load_diabetes(return_X_y=True)
        return LinearRegression().fit(X, y), X, y
    if metric.option("average") == "samples":
        X, y = make_multilabel_classification(90, allow_unlabeled=False, random_state=0)
        return KNeighborsClassifier(1).fit(X[::2], y[::2]), X, y
    X, y = load_iris(return_X_y=True)
    if response == "clusters":
        return KMeans(3, random_state=0).fit(X), X, None
    X, y = X[:, :2], y if is_multiclass(metric) else y // 2
    return GaussianNB().fit(X, y), X, y


@over(NAMES)
def test_scorer_equals_function(name):
    metric, options = METRICS[name], needed_options(name)
    model, X, y = fitted_for(metric)
    response, weights = metric.statistic.response, np.arange(len(X)) % 4
    output = model.predict(X)
    if response in ("scores", "probabilities"):
        output = model.predict_proba(X) if is_multiclass(metric) else model.predict_proba(X)[:, 1]
    value = ek.get_metric(name)(X if y is None else y, output, sample_weight=weights, **options)
    scorer = ek.get_scorer(metric.scorer_name(name), **options)
    assert isinstance(scorer, type(sk.make_scorer(sk.f1_score)))
    scorer = pickle.loads(pickle.dumps(scorer))
    assert scorer(model, X, y, sample_weight=weights) == approx(metric.as_score(value))


@over(SUPERVISED)
def test_function_works_in_make_scorer(name):
    metric, options = METRICS[name], needed_options(name)
    model, X, y = fitted_for(metric)
    method = "predict" if metric.statistic.response in ("labels", "values") else "predict_proba"
    own = sk.make_scorer(metric.function, response_method=method, **metric.options, **options)
    ours = ek.get_scorer(metric.scorer_name(name), **options)
    assert metric.as_score(own(model, X, y)) == approx(ours(model, X, y))


@over([name for name in sk.get_scorer_names() if not name.endswith("_samples")])
def test_same_name_same_value(name):
    X, y = load_iris(return_X_y=True)
    is_multi = name.endswith(("macro", "micro", "weighted", "_ovr", "_ovo", "top_k_accuracy"))
    X, y = X[:, :2], y + 1 if is_multi else y // 2
    model = GaussianNB().fit(X, y)
    if sk.get_scorer(name)._score_func.__module__.endswith("regression"):
        model, X, y = fitted_for(METRICS["r2"])
    assert ek.get_scorer(name)(model, X, y) == approx(sk.get_scorer(name)(model, X, y))


def test_a_dict_does_not_mix_up_the_classes():
    scorers = {
        "ap0": ek.get_scorer("average_precision", pos_label=0),
        "auc": ek.get_scorer("roc_auc"),
        "loss": ek.get_scorer("neg_log_loss"),
        "their auc": sk.get_scorer("roc_auc"),
        "their loss": sk.get_scorer("neg_log_loss"),
    }
    alone = {name: scorer(TOY, X_TOY, Y_TOY) for name, scorer in scorers.items()}
    assert alone["auc"] == 0.9375
    for order in permutations(scorers):
        together = sk.check_scoring(TOY, {name: scorers[name] for name in order})
        assert together(TOY, X_TOY, Y_TOY) == alone


def test_a_dict_predicts_and_sorts_once_and_keeps_nothing(monkeypatch):
    calls = []

    class Counting(GaussianNB):
        def predict_proba(self, X):
            calls.append("predict_proba")
            return super().predict_proba(X)

        def predict(self, X):
            calls.append("predict")
            return super().predict(X)

    sort = SortedFlags.__init__
    monkeypatch.setattr(SortedFlags, "__init__", lambda *a: calls.append("sort") or sort(*a))
    model = Counting().fit(X_TOY, Y_TOY)
    sk.check_scoring(model, ek.get_scorers("binary"))(model, X_TOY, Y_TOY)
    assert sorted(calls) == ["predict", "predict_proba", "sort"]
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


def test_no_stale_values_after_a_change_in_place_or_across_threads():
    scorer = sk.check_scoring(TOY, ek.get_scorers(["roc_auc", "ks", "accuracy"]))
    X = X_TOY.copy()
    assert scorer(TOY, X, Y_TOY)["roc_auc"] == 0.9375
    X[:] = X_TOY[::-1]
    assert scorer(TOY, X, Y_TOY)["roc_auc"] == 0.0625
    targets = [np.random.default_rng(seed).permutation(Y_TOY) for seed in range(100)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda y: scorer(TOY, X_TOY, y), targets))
    assert results == [scorer(TOY, X_TOY, y) for y in targets]


@pytest.mark.parametrize("model", [LogisticRegression(), GaussianNB()])
def test_text_labels(model):
    y = np.array(["good", "bad"])[Y_TOY]
    model.fit(X_TOY, y)
    assert ek.get_scorer("f1_macro")(model, X_TOY, y) == 0.75
    for pos_label in ("good", "bad", None):
        assert ek.get_scorer("gini", pos_label=pos_label)(model, X_TOY, y) == 0.875
    assert sk.make_scorer(ek.gini_score, response_method="predict_proba")(model, X_TOY, y) == 0.875
    with pytest.raises(ValueError, match=r"pos_label, one of \['bad', 'good'\]"):
        ek.get_scorer("lift")(model, X_TOY, y)
    with pytest.raises(ValueError, match="pos_label='Bad'"):
        ek.get_scorer("recall", pos_label="Bad")(model, X_TOY[:2], y[:2])


def test_classes_come_from_the_estimator():
    prior = DummyClassifier().fit(X_TOY[:6], [0, 0, 1, 1, 2, 2])
    assert ek.get_scorer("neg_log_loss")(prior, X_TOY[:4], [0, 0, 1, 1]) == approx(-np.log(3))
    unseen = ek.get_scorer("neg_brier_score")(prior, X_TOY[:1], [3])
    assert unseen == approx(-(1 + 3 / 9))
    with pytest.raises(ValueError, match="3 classes"):
        ek.get_scorer("f1")(prior, X_TOY[:4], [0, 0, 1, 1])
    ones = DummyClassifier().fit(X_TOY[:3], [1, 1, 2])
    with pytest.raises(ValueError, match="pos_label"):
        ek.get_scorer("recall")(ones, X_TOY[:2], [1, 1])
    only_zeros = DummyClassifier().fit(X_TOY[:2], [0, 0])
    assert ek.get_scorer("neg_brier_score")(only_zeros, X_TOY, Y_TOY) == -0.5


def test_multiclass_auc_on_a_fold_that_lacks_a_class():
    X, y = load_iris(return_X_y=True)
    model = GaussianNB().fit(X[:, :2], y)
    proba, present = model.predict_proba(X[50:, :2]), y[50:]
    expected = np.mean([sk.roc_auc_score(present == k, proba[:, k]) for k in (1, 2)])
    assert ek.get_scorer("roc_auc_ovr_weighted")(model, X[50:, :2], present) == approx(expected)
    with pytest.warns(UndefinedMetricWarning, match=r"no row of the classes \[0\]"):
        assert ek.get_scorer("roc_auc_ovr")(model, X[50:, :2], present) == approx(expected)
    with pytest.raises(ValueError, match="decision_function_shape"):
        ek.get_scorer("average_precision")(SVC(decision_function_shape="ovo").fit(X, y), X, y)


@pytest.mark.parametrize(
    ("name", "y", "expected"),
    [
        ("roc_auc", [1] * 8, 0.5),
        ("gain@25%", [0] * 8, 0.25),
        ("lift", [0] * 8, 1),
        ("neg_fpr", [1] * 8, -0.5),
        ("npv", Y_TOY, 0),
        ("neg_negative_likelihood_ratio", Y_TOY, -np.inf),
        ("r2", [3] * 8, 0),
    ],
)
def test_stand_ins(name, y, expected):
    always = DummyClassifier(strategy="constant", constant=1).fit(X_TOY, Y_TOY)
    with pytest.warns(UndefinedMetricWarning, match="The scorer returns"):
        assert ek.get_scorer(name)(always, X_TOY, y) == expected
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(ek.get_scorer(name, undefined=np.nan)(always, X_TOY, y))


@pytest.mark.parametrize(
    ("label", "pos_label"),
    [(0, None), (1, None), (-1, None), (False, None), (0, 0), (1, 0), ("good", "bad"), (2, 2)],
)
@pytest.mark.parametrize("name", ["neg_log_loss", "neg_brier", "neg_ece"])
def test_a_model_of_one_class_is_flawless_on_rows_of_that_class(name, label, pos_label):
    X, y = np.zeros((10, 1)), np.full(10, label)
    scorer = ek.get_scorer(name, pos_label=pos_label)
    assert scorer(DummyClassifier().fit(X, y), X, y) == approx(0)


def test_a_one_class_fold_does_not_decide_a_search():
    X, y = make_classification(100, random_state=0)
    y[:20] = 1
    splits = [(np.setdiff1d(np.arange(100), test), test) for test in np.split(np.arange(100), 5)]
    model = make_pipeline(PCA(), GaussianNB())
    grid, scoring = {"pca__n_components": [10, 1]}, ek.get_scorer("roc_auc")
    with pytest.warns(UndefinedMetricWarning, match="pulled toward"):
        search = GridSearchCV(model, grid, scoring=scoring, cv=splits).fit(X, y)
    others = GridSearchCV(model, grid, scoring="roc_auc", cv=splits[1:]).fit(X, y)
    assert search.best_index_ == others.best_index_ == 1


def test_adjusted_r2_counts_the_features_that_reach_the_model():
    X, y = load_diabetes(return_X_y=True)
    scorer = ek.get_scorer("adjusted_r2", n_samples="scored")
    pipeline = make_pipeline(PCA(3), PolynomialFeatures(include_bias=False), LinearRegression())
    for model, n_features in [
        (pipeline, 9),
        (TransformedTargetRegressor(pipeline, func=np.log, inverse_func=np.exp), 9),
        (GridSearchCV(pipeline, {"pca__n_components": [2]}), 5),
        (RFE(LinearRegression(), n_features_to_select=4), 4),
    ]:
        expected = ek.adjusted_r2_score(y, model.fit(X, y).predict(X), n_features=n_features)
        assert scorer(model, X, y) == approx(expected)
    with pytest.raises(ValueError, match="n_features"):
        scorer(VotingRegressor([("one", pipeline)]).fit(X, y), X, y)


def test_adjusted_r2_on_a_tiny_fold():
    model = LinearRegression().fit(np.eye(5), [1, 2, 3, 4, 6])
    with pytest.warns(UndefinedMetricWarning, match="degrees of freedom"):
        assert ek.get_scorer("adjusted_r2", n_samples=5)(
            model, np.eye(5), [1, 2, 3, 4, 5]
        ) == approx(0.6)


def test_routing():
    always = DummyClassifier(strategy="constant", constant=1)
    weights, amounts = np.array([1, 1, 1, 9, 1, 1, 1, 1]), np.arange(8.0)
    with config_context(enable_metadata_routing=True):
        scoring = ek.get_scorers(["accuracy", "profit", "jaccard"], fp_value=-1)
        scoring["plain"] = ek.get_scorer("accuracy").set_score_request(sample_weight=False)
        scoring["alias"] = ek.get_scorer("accuracy").set_score_request(sample_weight="other")
        results = cross_validate(
            always.set_fit_request(sample_weight=False),
            X_TOY,
            Y_TOY,
            scoring=pickle.loads(pickle.dumps(scoring)),
            cv=ek.WholeDataSplit(),
            params={"sample_weight": weights, "tp_value": amounts, "other": Y_TOY},
            error_score="raise",
        )
    scores = {name: results[f"test_{name}"][0] for name in scoring}
    assert scores == {
        "accuracy": 0.75,
        "profit": 27 + 18 - 4,
        "jaccard": 0.75,
        "plain": 0.5,
        "alias": 1,
    }


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("rmsle", {}, "Did you mean 'neg_rmsle'"),
        ("neg_ks", {}, "Did you mean 'ks'"),
        ("sillouette", {}, "'silhouette'"),
        ("ks", {"pos_lable": 1}, "Did you mean 'pos_label'"),
        ("ks@10%", {}, "ks takes no percentage"),
        ("lift@10", {}, "percentage"),
        ("lift@150%", {}, "fraction must be"),
        ("lift@10%", {"fraction": 0.2}, "contradicts"),
        ("fbeta", {}, "needs the option beta"),
        ("f1", {"average": None}, "one number"),
        ("f1", {"sample_weight": [1]}, "no option 'sample_weight'"),
        ("r2", {"multioutput": "raw_values"}, "one number"),
        ("r2", {"space": "input"}, "no option 'space'"),
        ("r2", {"undefined": "skip"}, "undefined must be"),
        ("roc_auc_ovo", {"average": "micro"}, "'macro' or 'weighted'"),
        ("neg_log_loss", {"labels": [0, 1]}, "classes_"),
        ("dunn", {"metric": "eucledian"}, "metric must be"),
        ("profit", {}, "tp_value"),
        ("profit", {"tp_value": [1, 2]}, "metadata routing"),
        ("jaccard", {"fraction": 0.1}, "no option 'fraction'"),
        ("jaccard_macro", {"average": "micro"}, "contradicts"),
        ("adjusted_r2", {}, r"n_samples=len\(y\)"),
    ],
)
def test_a_bad_scorer_fails_when_built(name, options, message):
    with pytest.raises(ValueError, match=message):
        ek.get_scorer(name, **options)


def test_get_scorers():
    scorers = ek.get_scorers(["lift@5%", "gain", "mcc", "jaccard"], fraction=0.2, pos_label=0)
    assert type(scorers) is dict
    assert [scorer.options for scorer in list(scorers.values())[:3]] == [
        {"pos_label": 0},
        {"fraction": 0.2, "pos_label": 0},
        {},
    ]
    assert scorers["jaccard"](TOY, X_TOY[:5], Y_TOY[:5]) == sk.jaccard_score(
        Y_TOY[:5], TOY.predict(X_TOY[:5]), pos_label=0
    )
    assert ek.get_scorer("ks") is not ek.get_scorer("ks")
    with pytest.raises(ValueError, match="takes the option 'beta'"):
        ek.get_scorers("regression", beta=2)
    with pytest.raises(ValueError, match="list of scorer names"):
        ek.get_scorers("ks")


def test_a_pickle_holds_only_public_names():
    scorer = ek.get_scorer("lift@5%", pos_label="bad")
    words = {
        word for _, word, _ in pickletools.genops(pickle.dumps(scorer)) if isinstance(word, str)
    }
    assert words == {"sk_evalkit", "Scorer", "lift@5%", "pos_label", "bad", "sample_weight"}


def test_stored_pickles_open():
    stored = b"csk_evalkit\nScorer\n(Vlift@25%\n(dVpos_label\nI1\ns(dVsample_weight\nVw\nstR."
    scorer = pickle.loads(stored)
    assert scorer(TOY, X_TOY, Y_TOY) == 2
    assert scorer.get_metadata_routing().score.requests == {"sample_weight": "w"}
    rule = pickle.loads(b"\x80\x02csk_evalkit\nrefit_best\n)\x81}Vmetric\nVks\nsb.")
    assert rule == ek.refit_best("ks")


@pytest.mark.parametrize("name", ["f1", "average_precision"])
def test_a_positive_class_that_the_model_lacks_is_named(name):
    features, y = np.arange(8.0)[:, None], np.arange(8) % 2
    with pytest.raises(ValueError, match="not one of the estimator's classes"):
        ek.get_scorer(name, pos_label=7)(LogisticRegression().fit(features, y), features, y)
