"""Scorers, refit rules and the splitter, as release 0.1.0 pickled them, open and work."""

import pickle

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_iris, make_blobs, make_classification
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek

STORED = {
    "ks": b"csk_evalkit\nScorer\n(Vks\n(d(dVsample_weight\nI01\nstR.",
    "lift": b"csk_evalkit\nScorer\n(Vlift@10%\n(dVpos_label\nVbad\ns(dVsample_weight\nI01\nstR.",
    "fbeta": b"csk_evalkit\nScorer\n(Vfbeta_macro\n(dVbeta\nI2\ns(dVsample_weight\nI01\nstR.",
    "log loss": b"csk_evalkit\nScorer\n(Vneg_log_loss\n(d(dVsample_weight\nI01\nstR.",
    "auc": b"csk_evalkit\nScorer\n(Vroc_auc\n(dVundefined\nF-1.0\ns(dVsample_weight\nI01\nstR.",
    "profit": (
        b"csk_evalkit\nScorer\n(Vprofit\n(dVfp_value\nI-1\nsVpos_label\nVbad\n"
        b"s(dVsample_weight\nI00\nsVtp_value\nVamount\nsVfn_value\nI01\nsVtn_value\nI01\nstR."
    ),
    "rmsle": b"csk_evalkit\nScorer\n(Vneg_rmsle\n(d(dVsample_weight\nI01\nstR.",
    "adjusted": b"csk_evalkit\nScorer\n(Vadjusted_r2\n(d(dVsample_weight\nI01\nstR.",
    "adjusted, None": (
        b"csk_evalkit\nScorer\n(Vadjusted_r2\n(dVn_samples\nNs(dVsample_weight\nI01\nstR."
    ),
    "adjusted, 500": (
        b"csk_evalkit\nScorer\n(Vadjusted_r2\n(dVn_samples\nI500\ns(dVsample_weight\nI01\nstR."
    ),
    "silhouette": (
        b"csk_evalkit\nScorer\n(Vsilhouette\n(dVspace\nVinput\nsVmetric\nVcityblock\n"
        b"s(dVsample_weight\nI01\nstR."
    ),
    "cluster r2": b"csk_evalkit\nScorer\n(Vcluster_r2\n(d(dVsample_weight\nI01\nstR.",
    "best": (
        b"ccopy_reg\n_reconstructor\n(csk_evalkit\nrefit_best\nc__builtin__\nobject\n"
        b"NtR(dVmetric\nVks\nsb."
    ),
    "one se": (
        b"ccopy_reg\n_reconstructor\n(csk_evalkit\nrefit_one_se\nc__builtin__\nobject\n"
        b"NtR(dVmetric\nVrmsle\nsVsimplest\nV-alpha\nsb."
    ),
    "elbow": (
        b"cfunctools\npartial\n(csk_evalkit\nrefit_elbow\np0\ntR(g0\n(Nt(dVparam\nVn_clusters\n"
        b"sNtb(tR."
    ),
    "split": (
        b"ccopy_reg\n_reconstructor\n(csk_evalkit\nWholeDataSplit\nc__builtin__\nobject\nNtR."
    ),
}


def opened(key):
    return pickle.loads(STORED[key])


def test_scorers_of_a_classifier():
    X, codes = make_classification(100, 4, flip_y=0.2, random_state=0)
    y = np.array(["bad", "good"])[codes]
    model = LogisticRegression().fit(X, y)
    good, labels = model.predict_proba(X)[:, 1], model.predict(X)
    fpr, tpr, _ = sk.roc_curve(codes, good)
    expected = {
        "ks": (tpr - fpr).max(),
        "lift": np.mean(y[good.argsort()[:10]] == "bad") / np.mean(y == "bad"),
        "fbeta": sk.fbeta_score(y, labels, beta=2, average="macro"),
        "log loss": -sk.log_loss(codes, good),
        "auc": sk.roc_auc_score(codes, good),
    }
    assert {key: opened(key)(model, X, y) for key in expected} == pytest.approx(expected)
    with pytest.warns(UserWarning, match="returns -1"):
        assert opened("auc")(model, X[codes == 1], y[codes == 1]) == -1

    profit = opened("profit")
    requests = profit.get_metadata_routing().score.requests
    assert (requests["sample_weight"], requests["tp_value"]) == (False, "amount")
    earned = np.where(y == "bad", 3, -1)[labels == "bad"].sum()
    assert profit(model, X, y, tp_value=np.full(100, 3)) == earned


@pytest.mark.parametrize(
    ("key", "n_samples"), [("adjusted", 50), ("adjusted, None", 50), ("adjusted, 500", 500)]
)
def test_adjusted_r2_without_n_samples_counts_the_rows_scored(key, n_samples):
    X, y = load_diabetes(return_X_y=True)
    model = Ridge(0.1).fit(X, y)
    expected = 1 - (1 - model.score(X[:50], y[:50])) * (n_samples - 1) / (n_samples - 11)
    scorer = opened(key)
    assert scorer.options == {"n_samples": "scored" if n_samples == 50 else 500}
    copies = [
        pickle.loads(pickle.dumps(scorer)),
        clone(GridSearchCV(model, {}, scoring=scorer)).scoring,
    ]
    for one in (scorer, *copies):
        assert one(model, X[:50], y[:50]) == pytest.approx(expected)


def test_the_scorer_of_a_clusterer():
    X = load_iris().data
    model = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(X)
    expected = sk.silhouette_score(X, model.predict(X), metric="cityblock")
    assert opened("silhouette")(model, X) == pytest.approx(expected)


def test_searches_with_stored_parts():
    assert opened("best") == ek.refit_best("ks")
    X, y = load_diabetes(return_X_y=True)
    parts = {"scoring": opened("rmsle"), "refit": opened("one se"), "error_score": "raise"}
    search = GridSearchCV(Ridge(), {"alpha": [0.001, 0.01, 100]}, **parts).fit(X, y)
    assert search.best_params_ == {"alpha": 0.01}

    blobs, _ = make_blobs(200, n_features=5, centers=4, random_state=0)
    parts = {"scoring": opened("cluster r2"), "refit": opened("elbow"), "cv": opened("split")}
    search = GridSearchCV(KMeans(random_state=0), {"n_clusters": range(1, 9)}, **parts)
    assert search.fit(blobs).best_params_ == {"n_clusters": 4}
