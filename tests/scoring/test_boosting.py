"""Early stopping by our metrics, in XGBoost and LightGBM themselves."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.datasets import make_classification

import sk_evalkit as ek

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid", "ignore:.*'eval_set'")

X, BINARY = make_classification(600, 8, n_informative=5, weights=[0.7], flip_y=0.1, random_state=0)
THREE = BINARY + (X[:, 0] > 0.5)
AMOUNTS = X[:, 1] + 2 * BINARY + np.random.default_rng(0).normal(size=600)
WEIGHTS = np.random.default_rng(1).integers(1, 9, 600) / 4
TRAIN, TEST = slice(400), slice(400, None)
ROUNDS = 12


class XGBoost:
    name = "xgboost"

    def __init__(self):
        self.module = pytest.importorskip(self.name)

    def fit(self, metric, y, patience=ROUNDS, **options):
        kind = self.module.XGBRegressor if y.dtype == float else self.module.XGBClassifier
        options = {"learning_rate": 0.6, "n_estimators": ROUNDS, "n_jobs": 1, **options}
        model = clone(kind(eval_metric=metric, early_stopping_rounds=patience, **options))
        validation = {"eval_set": [(X[TEST], y[TEST])], "sample_weight_eval_set": [WEIGHTS[TEST]]}
        return model.fit(X[TRAIN], y[TRAIN], verbose=False, **validation)

    def history(self, model):
        name, values = list(model.evals_result()["validation_0"].items())[-1]
        return -np.array(values) if name.startswith("neg_") else np.array(values)

    def rounds_kept(self, model):
        return model.best_iteration + 1

    def after(self, n_rounds):
        return {"iteration_range": (0, n_rounds)}


class LightGBM(XGBoost):
    name = "lightgbm"

    def fit(self, metric, y, patience=ROUNDS, **options):
        kind = self.module.LGBMRegressor if y.dtype == float else self.module.LGBMClassifier
        options = {"learning_rate": 0.6, "n_estimators": ROUNDS, "n_jobs": 1, **options}
        model = kind(metric="None", verbose=-1, **options)
        validation = {"eval_set": [(X[TEST], y[TEST])], "eval_sample_weight": [WEIGHTS[TEST]]}
        stop = [self.module.early_stopping(patience, verbose=False)]
        return model.fit(X[TRAIN], y[TRAIN], eval_metric=metric, callbacks=stop, **validation)

    def history(self, model):
        (values,) = model.evals_result_["valid_0"].values()
        return np.array(values)

    def rounds_kept(self, model):
        return model.best_iteration_

    def after(self, n_rounds):
        return {"num_iteration": n_rounds}


@pytest.fixture(params=[XGBoost, LightGBM], ids=lambda kind: kind.name)
def library(request):
    return request.param()


def check(library, metric, y, method, reference, best, **options):
    """The log holds the reference's value of each round, and the best round is kept."""
    model = library.fit(metric, y, **options)
    history, n_kept = library.history(model), library.rounds_kept(model)
    assert len(history) == ROUNDS
    assert history[n_kept - 1] == best(history)
    assert np.ptp(history) > 0
    for n_rounds in range(1, n_kept + 1):
        predicted = getattr(model, method)(X[TEST], **library.after(n_rounds))
        if predicted.shape[1:] == (2,) and method == "predict_proba":
            predicted = predicted[:, 1]
        expected = reference(y[TEST], predicted, sample_weight=WEIGHTS[TEST])
        assert history[n_rounds - 1] == pytest.approx(expected, abs=1e-5)
    return model


def gini(y, risk, sample_weight):
    return 2 * sk.roc_auc_score(y, risk, sample_weight=sample_weight) - 1


def size_of_bias(y, predicted, sample_weight):
    return abs(np.average(predicted - y, weights=sample_weight))


def predicted_cost(y, flag, sample_weight):  # XGBoost would maximise a name that starts with "pre"
    return np.average(np.where(flag == 1, 1, 3 * y), weights=sample_weight)


OVR = partial(sk.roc_auc_score, multi_class="ovr")
KAPPA = partial(sk.cohen_kappa_score, weights="quadratic")
COST = sk.make_scorer(predicted_cost, greater_is_better=False)
CASES = [
    ("gini", {}, BINARY, "predict_proba", gini, max),
    (ek.gini_score, {}, BINARY, "predict_proba", gini, max),
    (ek.get_scorer("neg_log_loss"), {}, BINARY, "predict_proba", sk.log_loss, min),
    ("precision", {}, BINARY, "predict", partial(sk.precision_score, zero_division=0), max),
    ("fbeta", {"beta": 2}, BINARY, "predict", partial(sk.fbeta_score, beta=2), max),
    ("recall", {"pos_label": 0}, BINARY, "predict", partial(sk.recall_score, pos_label=0), max),
    (COST, {}, BINARY, "predict", predicted_cost, min),
    ("roc_auc_ovr", {}, THREE, "predict_proba", OVR, max),
    ("log_loss", {}, THREE, "predict_proba", sk.log_loss, min),
    ("cohen_kappa", {"weights": "quadratic"}, THREE, "predict", KAPPA, max),
    (COST, {}, THREE, "predict", predicted_cost, min),
    ("rmse", {}, AMOUNTS, "predict", sk.root_mean_squared_error, min),
    ("r2", {}, AMOUNTS, "predict", sk.r2_score, max),
    ("mean_bias", {}, AMOUNTS, "predict", size_of_bias, min),
    (sk.make_scorer(sk.r2_score), {}, AMOUNTS, "predict", sk.r2_score, max),
]


@pytest.mark.parametrize(("name", "options", "y", "method", "reference", "best"), CASES)
def test_the_best_round_is_kept(library, name, options, y, method, reference, best):
    check(library, ek.eval_metric(name, library.name, **options), y, method, reference, best)


def test_it_stops_early_and_the_model_pickles(library, tmp_path):
    metric = ek.eval_metric("lift@20%", library.name)
    model = library.fit(metric, BINARY, patience=5, n_estimators=200, learning_rate=0.1)
    assert 1 < library.rounds_kept(model) == len(library.history(model)) - 5 < 100
    opened = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(opened.predict_proba(X), model.predict_proba(X))
    if library.name == "xgboost":
        model.save_model(tmp_path / "model.json")
        assert repr(opened.eval_metric) == "eval_metric('lift@20%', 'xgboost')"


def test_its_pickle_holds_only_public_names_and_all_options():
    options = {"pos_label": "bad", "classes": ["good", "bad", "good"], "margins": True}
    stored = pickle.dumps(ek.eval_metric("recall", "lightgbm", **options))
    assert b"boosting" not in stored
    assert pickle.loads(stored)([0, 0, 1], [-2, 0.2, 3]) == ("recall", 0.5, True)


@pytest.mark.parametrize("labels", [["bad", "good"], [1, 2]])
def test_lightgbm_needs_the_classes_to_find_pos_label(labels):
    with pytest.raises(ValueError, match="Pass classes="):
        ek.eval_metric("average_precision", "lightgbm", pos_label=labels[0])
    metric = ek.eval_metric("average_precision", "lightgbm", pos_label=labels[0], classes=labels)

    def of_first(y, second, sample_weight):
        return sk.average_precision_score(y == labels[0], -second, sample_weight=sample_weight)

    check(LightGBM(), metric, np.array(labels)[1 - BINARY], "predict_proba", of_first, max)


def logistic(y, margin):
    return expit(margin) - y, expit(margin) * expit(-margin)


def test_margins_of_a_custom_objective(library):
    def history(name, **options):
        metric = ek.eval_metric(name, library.name, **options)
        model = library.fit(metric, BINARY, objective=logistic)
        raw = {"output_margin": True} if library.name == "xgboost" else {"raw_score": True}
        margin = model.predict(X[TEST], **raw, **library.after(1))
        return library.history(model)[0], margin

    y, weights = BINARY[TEST], {"sample_weight": WEIGHTS[TEST]}
    first, margin = history("gini")
    assert first == pytest.approx(gini(y, margin, **weights), abs=1e-5)
    first, margin = history("log_loss", margins=True)
    assert first == pytest.approx(sk.log_loss(y, expit(margin), **weights), abs=1e-5)
    first, margin = history("f1", margins=True)
    assert first == pytest.approx(sk.f1_score(y, margin > 0, **weights), abs=1e-5)
    for name in ("log_loss", "f1"):
        with pytest.raises(ValueError, match="pass margins=True"):
            history(name)


def test_margins_of_several_classes():
    margins = np.log([[0.5, 0.25, 0.25], [0.5, 0.25, 0.25]]) + 7
    assert ek.eval_metric("accuracy", "xgboost")([0, 2], margins) == -0.5
    loss = ek.eval_metric("log_loss", "xgboost", margins=True)([0, 2], margins)
    assert loss == pytest.approx(1.5 * np.log(2))


def test_xgboost_with_codes_or_several_targets():
    library, f1 = XGBoost(), partial(sk.f1_score, average="macro")
    metric = ek.eval_metric("f1_macro", "xgboost")
    check(library, metric, THREE, "predict", f1, max, objective="multi:softmax")
    targets = np.column_stack([AMOUNTS, 5 * X[:, 2]])
    check(library, ek.eval_metric("r2", "xgboost"), targets, "predict", sk.r2_score, max)
    with pytest.raises(ValueError, match="one probability per class"):
        library.fit(ek.eval_metric("gini", "xgboost"), THREE, objective="multi:softmax")


@pytest.mark.parametrize("weights", [None, WEIGHTS[TEST]], ids=["unweighted", "weighted"])
def test_the_libraries_own_train(library, weights):
    module, metric = library.module, ek.eval_metric("gini", library.name)
    if library.name == "xgboost":
        test = module.DMatrix(X[TEST], BINARY[TEST], weight=weights)
        model = module.train(
            {"objective": "binary:logistic", "nthread": 1},
            module.DMatrix(X[TRAIN], BINARY[TRAIN]),
            50,
            evals=[(test, "test")],
            custom_metric=metric,
            early_stopping_rounds=5,
            verbose_eval=False,
        )
        n_kept, best = model.best_iteration + 1, -model.best_score
        risk = model.predict(test, **library.after(n_kept))
    else:
        model = module.train(
            {"objective": "binary", "metric": "None", "verbose": -1, "num_threads": 1},
            module.Dataset(X[TRAIN], BINARY[TRAIN]),
            50,
            valid_sets=[module.Dataset(X[TEST], BINARY[TEST], weight=weights)],
            feval=metric,
            callbacks=[module.early_stopping(5, verbose=False)],
        )
        n_kept, best = model.best_iteration, model.best_score["valid_0"]["gini"]
        risk = model.predict(X[TEST])
    assert n_kept > 1
    assert best == pytest.approx(gini(BINARY[TEST], risk, weights), abs=1e-5)


def test_ks_has_the_direction_of_its_scorer():
    y, backwards = [0, 0, 1, 1], [0.9, 0.8, 0.2, 0.1]
    assert ek.eval_metric("ks", "lightgbm")(y, backwards) == ("ks", 0, True)
    assert ek.eval_metric("ks", "lightgbm", alternative="two-sided")(y, backwards)[1] == 1


def test_a_round_without_a_value_loses():
    assert ek.eval_metric("npv", "lightgbm")([0, 1], [0.7, 0.8]) == ("npv", 0, True)
    with pytest.raises(ValueError, match="cannot tell one round from another"):
        ek.eval_metric("gini", "xgboost")([1, 1], [0.7, 0.8])


def test_a_loss_too_small_for_xgboost():
    with pytest.warns(UserWarning, match="six decimals"):
        ek.eval_metric("mse", "xgboost")([0.001, 0.002], [0.002, 0.001])


@pytest.mark.parametrize(
    ("name", "library", "options", "message"),
    [
        ("ks", "catboost", {}, "library must be"),
        ("kss", "xgboost", {}, "Did you mean 'ks'"),
        ("ks", "xgboost", {"beta": 2}, "option 'beta'"),
        ("silhouette", "xgboost", {}, "clustering"),
        ("adjusted_r2", "xgboost", {}, "needs the option n_features"),
        ("recall", "xgboost", {"average": None}, "one number"),
        ("recall", "xgboost", {"pos_label": "bad"}, "Pass classes="),
        (predicted_cost, "xgboost", {}, "make_scorer"),
    ],
)
def test_mistakes_show_before_training(name, library, options, message):
    with pytest.raises(ValueError, match=message):
        ek.eval_metric(name, library, **options)


def test_classes_that_do_not_fit_the_model():
    with pytest.raises(ValueError, match="classes has 3 labels, but the model has 2"):
        ek.eval_metric("gini", "lightgbm", classes=list("abc"))([0, 1], [0.1, 0.9])
    with pytest.raises(ValueError, match="needs a classifier"):
        ek.eval_metric("cohen_kappa", "lightgbm")([0, 1, 2], [0.2, 1.1, 1.7])


def test_kappa_follows_the_order_of_graded_classes():
    y = pd.Categorical.from_codes(THREE, ["low", "medium", "high"], ordered=True)
    by_name = np.argsort(np.argsort(y.categories))  # the codes that LightGBM gives them
    called = np.where(X[:, 2] > 1, 1, THREE)
    metric = ek.eval_metric("cohen_kappa", "lightgbm", weights="quadratic", classes=y)
    value = pickle.loads(pickle.dumps(metric))(by_name[THREE], np.eye(3)[by_name[called]])[1]
    assert value == pytest.approx(sk.cohen_kappa_score(THREE, called, weights="quadratic"))


def test_xgboost_stops_by_a_multilabel_metric():
    y, library = np.column_stack([BINARY, X[:, 0] > 0, X[:, 1] > 1]), XGBoost()
    model = library.fit(ek.eval_metric("f1_macro", "xgboost"), y)
    expected = sk.f1_score(
        y[TEST], model.predict(X[TEST]), average="macro", sample_weight=WEIGHTS[TEST]
    )
    assert library.history(model).max() == pytest.approx(expected, abs=1e-5)


def test_a_classifier_of_ratings_stops_by_the_size_of_its_errors():
    library = XGBoost()
    model = library.fit(ek.eval_metric("mae", "xgboost"), THREE)
    errors = np.abs(model.predict(X[TEST]) - THREE[TEST])
    expected = np.average(errors, weights=WEIGHTS[TEST])
    assert library.history(model).min() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["roc_auc", "log_loss"])
def test_the_codes_of_two_classes_are_no_probabilities(name):
    with pytest.raises(ValueError, match="only classes"):
        ek.eval_metric(name, "xgboost")([0, 1, 1, 0], np.float32([0, 1, 0, 0]))
