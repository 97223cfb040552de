"""Every sentence of a report is true."""

import re

import numpy as np
import pandas as pd
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics as sk
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import load_diabetes, load_digits, load_iris, make_classification, make_moons
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import (
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    QuantileRegressor,
    Ridge,
    RidgeClassifier,
    TweedieRegressor,
)
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_evalkit as ek

X, Y = make_classification(300, 5, weights=[0.7], flip_y=0.1, random_state=0)
RISK = LogisticRegression().fit(X, Y).predict_proba(X)[:, 1]
DIABETES = load_diabetes(return_X_y=True)
BEATS, DOUBT, WORSE = "beats chance", "may be no better than chance", "is worse than chance"


def verdict(report):
    (found,) = {one for one in (BEATS, DOUBT, WORSE) if one in " ".join(report.findings)}
    return found


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_baseline_goes_through_the_same_folds():
    y, cv = np.arange(200) + noise(0, 200), TimeSeriesSplit(5, test_size=4)
    model = DummyRegressor(strategy="constant", constant=160)
    report = ek.evaluate(model, y[:, None], y, cv=cv, metrics=["rmse", "mae"])
    for name, strategy, scoring in [
        ("rmse", "mean", "neg_root_mean_squared_error"),
        ("mae", "median", "neg_mean_absolute_error"),
    ]:
        dummy = cross_val_score(
            DummyRegressor(strategy=strategy), y[:, None], y, cv=cv, scoring=scoring
        )
        assert report.table.loc[name, "baseline"] == approx(-dummy.mean())
    assert "20 rows tested" in repr(report)


def pinball(y_true, y_pred):
    return sk.mean_pinball_loss(y_true, y_pred, alpha=0.83)


def test_the_best_constant_of_a_users_metric_is_found():
    y = np.exp(noise(0, 200))
    scorer = sk.make_scorer(pinball, greater_is_better=False)
    table = ek.evaluate_predictions(y, y_pred=y + 1, metrics=[scorer], n_resamples=40).table
    best = min(pinball(y, np.full(200, value)) for value in y)
    assert table.loc["pinball", "baseline"] == approx(best, rel=1e-6)


@pytest.mark.parametrize(("tp_value", "everyone"), [(100, True), (1, False)])
def test_profit_is_set_against_the_better_of_everyone_and_nobody(tp_value, everyone):
    report = ek.evaluate_predictions(
        Y, y_proba=RISK, metrics=["profit"], tp_value=tp_value, fp_value=-2
    )
    expected = tp_value * Y.sum() - 2 * (1 - Y).sum() if everyone else 0
    assert report.table.loc["profit", "baseline"] == expected


def test_groups_that_differ_in_y():
    groups = np.arange(200) // 10
    feature = noise(0, 20)[groups]
    y = 10 * feature + noise(1, 200)
    report = ek.evaluate(
        LinearRegression(), feature[:, None], y, cv=LeaveOneGroupOut(), groups=groups
    )
    assert report.table.loc["r2", "value"] < 0
    assert verdict(report) == BEATS
    assert "pooled R² is 0.98" in report.findings[0]
    by_loss = ek.evaluate(
        LinearRegression(),
        feature[:, None],
        y,
        cv=LeaveOneGroupOut(),
        groups=groups,
        metrics="rmse",
    )
    assert verdict(by_loss) == BEATS


def test_sorted_rows():
    features, y = (part[DIABETES[1].argsort()] for part in DIABETES)
    report = ek.evaluate(LinearRegression(), features, y, cv=5)
    assert verdict(report) == BEATS
    assert any("folds differ in y" in note and "shuffle" in note for note in report.notes)
    assert "folds differ" not in repr(ek.evaluate(LinearRegression(), *DIABETES, cv=5))


def test_heavy_errors_do_not_hide_skill():
    for seed in range(8):
        signal = noise(seed, 293)
        y = signal + 0.35 * np.random.default_rng(seed + 99).standard_t(3, 293)
        assert verdict(ek.evaluate_predictions(y, y_pred=signal, metrics=["r2"])) == BEATS


@pytest.mark.parametrize("model", [GaussianNB(), LinearRegression()])
def test_noise_is_seldom_called_better_or_worse(model):
    cv, metric = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0), "r2"
    if isinstance(model, GaussianNB):
        metric = "roc_auc"
    said = [
        verdict(
            ek.evaluate(model, noise(seed, 120, 12), np.arange(120) % 2, cv=cv, metrics=[metric])
        )
        for seed in range(30)
    ]
    assert said.count(BEATS) <= 1
    assert said.count(WORSE) <= 1


class Backwards(GaussianNB):
    def fit(self, X, y):
        return super().fit(X, 1 - y)


@pytest.mark.parametrize("metric", ["roc_auc", "ks", "accuracy", "log_loss"])
def test_a_reversed_model_is_worse_than_chance(metric):
    assert verdict(ek.evaluate(Backwards(), X, Y, cv=5, metrics=[metric])) == WORSE
    report = ek.evaluate_predictions(Y, y_proba=1 - RISK, metrics=[metric])
    assert verdict(report) == WORSE
    assert ("positive_scores='low'" in report.findings[0]) == (metric in ("roc_auc", "ks"))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (np.negative, "against the truth"),
        (lambda y: y + 5, "on average"),
        (lambda y: 9 * y, "scale"),
    ],
)
def test_a_spoilt_regression_is_worse_than_chance(spoil, reason):
    y = noise(0, 300)
    y -= y.mean()
    report = ek.evaluate_predictions(y, y_pred=spoil(y))
    assert verdict(report) == WORSE
    assert reason in report.findings[0]


def test_the_first_metric_decides():
    y = np.exp(2 * noise(0, 400))
    models = {"small": np.where(y < 20, y, 20), "large": np.where(y < 20, 3, y)}
    for metrics, winner in [(["rmsle", "r2"], "small"), (["r2", "rmsle"], "large")]:
        report = ek.evaluate_predictions(y, y_pred=models, metrics=metrics)
        assert report.findings[0].startswith(f"{winner} leads")
    same_cut = {"a": RISK, "b": (RISK > 0.5) * 1.0}
    report = ek.evaluate_predictions(Y, y_proba=same_cut, metrics=["profit", "gini"], tp_value=1000)
    assert re.fullmatch(r"a and b tie in Profit, at \d\d,000\.", report.findings[0])


def test_a_metric_that_a_constant_wins_gives_no_verdict():
    report = ek.evaluate_predictions(Y, y_proba=RISK, metrics=["recall", "mcc"])
    assert report.findings[0].startswith("The model beats chance: MCC")
    assert any("Recall cannot tell skill from chance" in note for note in report.notes)


@pytest.mark.parametrize("metric", ["ks", "roc_auc", "accuracy"])
def test_a_dummy_has_no_skill_under_leave_one_out(metric):
    rows = np.r_[np.flatnonzero(Y)[:20], np.flatnonzero(1 - Y)[:20]]
    models = {"dummy": DummyClassifier(), "logistic": LogisticRegression()}
    report = ek.evaluate(models, X[rows], Y[rows], cv=LeaveOneOut(), metrics=[metric])
    assert report.findings[0].startswith("logistic leads dummy")
    assert report.findings[1].startswith(f"dummy: The model {DOUBT}")


def test_a_drifting_rate_is_no_skill_in_ranking():
    y = np.random.default_rng(0).random(900) < np.linspace(0.05, 0.95, 900)
    report = ek.evaluate(DummyClassifier(), noise(0, 900, 1), y, cv=TimeSeriesSplit(5))
    assert report.table.loc["roc_auc", "pooled"] > 0.65
    assert verdict(report) == DOUBT


def test_the_users_own_baseline():
    features, y = DIABETES
    good = LinearRegression().fit(features, y).predict(features)
    report = ek.evaluate_predictions(y, y_pred=np.full(442, 150.5), baseline=good)
    assert report.table.loc["r2", "baseline"] == approx(ek.r2_score(y, good))
    assert "is worse than the baseline" in report.findings[0]
    report = ek.evaluate(LinearRegression(), features, y, cv=3, baseline=Ridge(5))
    expected = cross_val_score(Ridge(5), features, y, cv=3).mean()
    assert report.table.loc["r2", "baseline"] == approx(expected)
    assert "beats the baseline" in report.findings[0]
    report = ek.evaluate(LogisticRegression(), X, Y, cv=KFold(3), baseline=RISK)
    folds = [ek.gini_score(Y[test], RISK[test]) for _, test in KFold(3).split(X)]
    assert report.table.loc["gini", "baseline"] == approx(np.mean(folds))
    assert "may be no better than the baseline" in report.findings[0]


def test_what_limits_the_verdict():
    def notes(*arguments, **options):
        return " ".join(ek.evaluate(*arguments, metrics=["r2"], **options).notes)

    fitted = Ridge().fit(*DIABETES)
    assert "already fitted" in notes(fitted, *DIABETES, cv=3)
    assert not notes(clone(fitted), *DIABETES, cv=3)
    assert "played no part in fitting" in notes(fitted, *DIABETES)
    edge, inner = (GridSearchCV(Ridge(), {"alpha": a}, cv=3) for a in ([1.5, 9, 99], [0, 9, 99]))
    assert "alpha=1.5 in 3 of 3 folds, the smallest" in notes(edge, *DIABETES, cv=3)
    assert "alpha=1.5, the smallest" in notes(edge.fit(*DIABETES), *DIABETES)
    assert "edge" not in notes(inner.fit(*DIABETES), *DIABETES)


@pytest.mark.parametrize(("least", "is_edge"), [(2, False), (3, True)])
def test_two_clusters_are_not_the_edge_of_a_grid(least, is_edge):
    X, grid = load_iris().data, {"n_clusters": range(least, 7)}
    scorer = ek.get_scorer("silhouette")
    search = GridSearchCV(KMeans(random_state=0), grid, scoring=scorer, cv=ek.WholeDataSplit())
    assert search.fit(X).best_params_ == {"n_clusters": least}
    assert ("edge" in " ".join(ek.evaluate(search, X).notes)) == is_edge


def test_poor_recall_and_totals():
    def said(*arguments, **options):
        return " ".join(ek.evaluate_predictions(*arguments, **options).findings)

    found = said(Y, y_proba=RISK / 3)
    assert f"too low: {RISK.sum() / 3:.0f} cases were expected, and {Y.sum()} observed" in found
    assert f"finds 0% of the {Y.sum()} rows of class 1" in found
    assert len(ek.evaluate_predictions(Y, y_proba=RISK).findings) == 1
    y = 10 + noise(0, 3000)
    assert "too high in total" in said(y, y_pred=1.2 * y + noise(1, 3000))
    assert "total" not in said(y, y_pred=1.02 * y + noise(1, 3000))


def test_a_class_with_one_row():
    y = np.append(np.arange(540) % 27, 27)
    proba = np.random.default_rng(0).dirichlet(np.ones(28), 541) + 0.1 * np.eye(28)[y]
    report = ek.evaluate_predictions(y, y_proba=proba / 1.1)
    assert verdict(report) == BEATS
    assert any("Class 27 (1 row)" in note for note in report.notes)


def test_a_weak_segment_is_named():
    rng = np.random.default_rng(0)
    y, region = rng.random(3000) < 0.3, np.array(["east", "north", "west"])[np.arange(3000) % 3]
    score, by = rng.normal(size=3000) + 1.5 * y, pd.Series(region, name="region")
    assert "there and" not in repr(ek.evaluate_predictions(y, y_score=score, by=by))
    score -= 1.2 * y * (region == "north")
    report = ek.evaluate_predictions(y, y_score=score, by=by)
    assert "worse where region = north (1,000 rows)" in report.findings[1]
    expected = ek.metric_table(["gini"], y, score, by=by)["gini"]
    pd.testing.assert_series_equal(report.segments["gini"], expected)
    (printed,) = (line for line in repr(report).splitlines() if line.startswith("north"))
    assert printed.split()[-1] == f"{expected['north']:.3f}"


@pytest.mark.parametrize(
    ("model", "name", "loss"),
    [
        (
            make_pipeline(StandardScaler(), PoissonRegressor()),
            "mean_poisson_deviance",
            sk.mean_poisson_deviance,
        ),
        (
            HistGradientBoostingRegressor(loss="gamma", max_iter=20),
            "mean_gamma_deviance",
            sk.mean_gamma_deviance,
        ),
        (
            HistGradientBoostingRegressor(loss="quantile", quantile=0.83, max_iter=30),
            "mean_pinball_loss",
            pinball,
        ),
    ],
)
def test_a_model_is_judged_by_its_own_loss(model, name, loss):
    report = ek.evaluate(model.fit(*DIABETES), *DIABETES, n_resamples=100)
    assert report.table.index[0] == name
    assert "r2" not in report.table.index
    assert report.table.loc[name, "value"] == approx(loss(DIABETES[1], model.predict(DIABETES[0])))
    assert len(report.findings) == 1
    assert verdict(report) == BEATS


def test_ratings_are_judged_by_their_errors():
    features, y = load_iris(return_X_y=True)
    report = ek.evaluate(GaussianNB(), features[:, :2], y, cv=3, metrics=["mae", "accuracy"])
    expected = cross_val_score(
        GaussianNB(), features[:, :2], y, cv=3, scoring="neg_mean_absolute_error"
    )
    assert report.table.loc["mae", ["value", "baseline"]].tolist() == approx(
        [-expected.mean(), 2 / 3]
    )
    assert verdict(report) == BEATS


def test_adjusted_r2_counts_all_rows():
    table = ek.evaluate(LinearRegression(), *DIABETES, cv=40).table["value"]
    assert table["adjusted_r2"] == approx(1 - (1 - table["r2"]) * 441 / 431)
    assert "adjusted_r2" not in ek.evaluate(Ridge().fit(*DIABETES), *DIABETES).table.index


def test_digits_tell_models_apart():
    y = noise(0, 200)
    models = {
        name: y + size * noise(1, 200) for name, size in {"a": 10, "b": 0.17, "c": 0.1701}.items()
    }
    report = ek.evaluate_predictions(y, y_pred=models, metrics=["r2"])
    row = next(line for line in repr(report).splitlines() if line.startswith("r2"))
    shown = [float(cell) for cell in re.findall(r"(\S+) \(", row)]
    assert shown == approx(report.table["value"].iloc[0].tolist(), rel=1e-3)
    assert shown[1] > shown[2]


def test_cluster_structure():
    def said(model, points):
        return ek.evaluate(model.fit(points), points, metrics=["inertia"]).findings[1]

    moons, digits = make_moons(400, noise=0.06, random_state=0)[0], load_digits().data[:900]
    assert said(DBSCAN(0.2), moons).startswith("Gaps part")
    assert "compact, but touch" in said(KMeans(10, n_init=3, random_state=0), digits)
    assert "no cluster structure" in said(KMeans(2, random_state=0), noise(0, 500, 2) * [5, 1])
    assert "fewer than two" in said(DBSCAN(9), moons)
    assert said(DBSCAN(0.2, metric="manhattan"), moons).startswith("Gaps part")


@pytest.mark.parametrize("n_clusters", [2, 3, 5])
def test_the_core_and_the_tail_of_a_skewed_cloud_have_no_gap_between_them(n_clusters):
    cloud = np.exp(noise(0, 1000, 2) @ [[0.8, 0.7], [0, 0.3]])
    said = ek.evaluate(KMeans(n_clusters, random_state=0).fit(cloud), cloud).findings[1]
    assert not said.startswith(("Gaps part", "The clusters are well separated"))


def test_a_gap_counts_though_the_clusters_beyond_it_touch():
    points = noise(0, 600, 2) * np.repeat([[0.3, 0.3], [1, 4]], 300, axis=0)
    points[:300, 0] -= 12
    model = KMeans(3, n_init=5, random_state=0).fit(points)
    assert ek.evaluate(model, points).findings[1].startswith("The clusters are well separated")


def test_many_clusters_that_are_all_as_far_apart_have_gaps():
    points = noise(0, 600, 1) / 20 + np.arange(600)[:, None] % 20 * 5
    model = KMeans(20, n_init=5, random_state=0).fit(points)
    assert "well separated" in ek.evaluate(model, points).findings[1]


def test_the_steps_of_a_rating_are_no_gaps_but_far_piles_have_them():
    ratings = np.repeat(np.arange(1.0, 7), [700, 350, 300, 250, 250, 150])[:, None]
    model = KMeans(3, init=[[1], [2.5], [5]], n_init=1).fit(ratings)
    said = ek.evaluate(model, ratings).findings[1]
    assert not said.startswith(("Gaps part", "The clusters are well separated"))
    piles = ratings + 20 * (ratings > 3)
    assert "well sep" in ek.evaluate(KMeans(2, random_state=0).fit(piles), piles).findings[1]


def test_counted_points_get_the_findings_of_the_repeated_ones():
    points, counts = noise(0, 40, 2), np.arange(40) % 7 * 25
    repeated = points.repeat(counts, axis=0)
    model = KMeans(3, random_state=0).fit(repeated)
    counted = ek.evaluate(model, points, sample_weight=counts, weight_kind="counts").findings
    assert [one.replace("case", "row") for one in counted] == ek.evaluate(model, repeated).findings


def test_weighted_noise_is_a_share_of_the_weight():
    points, weights = np.array([[0], [0.1], [5], [5.1], [20]]), np.array([2.25] * 4 + [1])
    report = ek.evaluate(DBSCAN(min_samples=2).fit(points), points, sample_weight=weights)
    assert report.findings[0].endswith("10% of the weight is noise.")


def test_no_verdict_where_y_does_not_vary():
    report = ek.evaluate_predictions(np.zeros(300, int), y_proba=RISK)
    assert not any("chance" in one or "majority" in one for one in report.findings)
    assert any("y does not vary" in note for note in report.notes)


def test_r2_is_judged_as_its_loss_is():
    y = np.exp(noise(0, 90))
    models = {"good": y + noise(1, 90), "triple": 3 * y + noise(1, 90)}
    by_r2, by_mse = (
        re.findall(
            r"p [<=] [\d.]+\d",
            " ".join(ek.evaluate_predictions(y, y_pred=models, metrics=[name]).findings),
        )
        for name in ("r2", "mse")
    )
    assert by_r2 == by_mse
    assert max(float(stated.split()[-1]) for stated in by_r2[:2]) < 0.05


def test_a_loss_that_y_or_a_model_cannot_have():
    features = noise(0, 400, 2)
    y = np.random.default_rng(1).poisson(np.exp(0.6 * features[:, 0])) * 1.0
    models = {"glm": PoissonRegressor(alpha=0), "ols": LinearRegression()}
    assert re.match(
        r"glm leads ols in pooled RMSE, [\d.]+ to [\d.]+\. ",
        ek.evaluate(models, features, y, cv=5).findings[0],
    )
    assert ek.evaluate(models["glm"].fit(features, y), features, y - 1).table.index[0] == "r2"


def test_the_power_of_a_tweedie_loss():
    model = TweedieRegressor(power=1.2).fit(*DIABETES)
    expected = sk.mean_tweedie_deviance(DIABETES[1], model.predict(DIABETES[0]), power=1.2)
    assert ek.evaluate(model, *DIABETES).table["value"].iloc[0] == approx(expected)


def test_last_months_value_has_none_at_first():
    y, cv = pd.Series(noise(0, 120).cumsum()), TimeSeriesSplit(3)
    report = ek.evaluate(Ridge(), noise(1, 120, 1), y, cv=cv, baseline=y.shift(), metrics=["mae"])
    assert report.table["baseline"].item() == approx(y.diff()[30:].abs().mean())


def test_a_coin_does_not_beat_a_majority_that_leaving_out_reverses():
    coin = KNeighborsClassifier(1)
    report = ek.evaluate(
        coin, noise(0, 60, 3), np.arange(60) % 2, cv=LeaveOneOut(), metrics=["accuracy"]
    )
    assert verdict(report) == DOUBT


def test_too_few_groups_give_no_verdict_even_if_the_labels_are_constant():
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 20, 3000).clip(max=0.4)
    bad = rng.random(3000) < risk
    report = ek.evaluate_predictions(bad, y_proba=risk, groups=np.arange(3000) % 3)
    assert not any("chance" in finding for finding in report.findings)
    assert any(note.startswith("No verdict on AUC. Too few groups") for note in report.notes)


@pytest.mark.parametrize("cv", [None, 3])
def test_a_percentage_error_of_zeros_passes_the_verdict_on(cv):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 3, (600, 1))
    y = rng.poisson(X[:, 0])
    models = {"line": LinearRegression().fit(X, y), "low": DummyRegressor(strategy="median")}
    models["low"].fit(X, y)
    report = ek.evaluate(models, X, y, cv=cv, metrics=["mape", "r2"])
    assert not any("MAPE" in finding for finding in report.findings)
    assert re.match("line leads low in (pooled )?R²", report.findings[0])
    assert "No verdict on MAPE, which is undefined on these rows." in report.notes


def test_a_note_on_all_models_is_given_once_and_a_lone_models_under_its_name():
    y, note = np.arange(40.0), "mape: undefined because y_true has zeros"
    for models, start in [
        ({"a": y + 1 + y % 3, "b": y + 2 + y % 5}, note),
        ({"a": y + 1 + y % 3}, f"a: {note}"),
    ]:
        notes = ek.evaluate_predictions(y, y_pred=models, task="regression", metrics="mape").notes
        assert [one.startswith(start) for one in notes if note in one] == [True]


def test_a_model_gains_nothing_from_the_folds_that_it_fails():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(0, 0.1, 60), rng.normal(5, 0.1, 60), 2.5][:, None]
    models = {"narrow": DBSCAN(1), "wide": DBSCAN(3, min_samples=2)}
    cv = KFold(4, shuffle=True, random_state=0)
    report = ek.evaluate(models, X, cv=cv, metrics=["silhouette"])
    assert np.isnan(report.table["value"].loc["silhouette"]).tolist() == [False, True]
    assert not any("leads" in finding for finding in report.findings)
    assert any("in 1 of 4 folds" in note and "No mean is given" in note for note in report.notes)
    assert "baseline" not in repr(report)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GridSearchCV(QuantileRegressor(), {"quantile": [0.1], "alpha": [0, 1]}, cv=2), {}),
        (GridSearchCV(make_pipeline(Ridge()), {"ridge": [QuantileRegressor(quantile=0.1)]}), {}),
        (RFE(QuantileRegressor(quantile=0.1)), {}),
        (BaggingRegressor(QuantileRegressor(quantile=0.1), 2), {}),
        (QuantileRegressor(), {"alpha": 0.1}),
    ],
)
def test_a_quantile_is_found_inside_searches_and_wrappers(model, options):
    X, y = (one[:80] for one in load_diabetes(return_X_y=True))
    report = ek.evaluate(model, X[:, :2], y, cv=2, **options)
    assert "Pinball loss (quantile 0.1)" in report.findings[0]


def test_models_of_different_quantiles_have_no_default_metric():
    models = {alpha: QuantileRegressor(quantile=alpha) for alpha in (0.1, 0.9)}
    with pytest.raises(ValueError, match="different quantiles"):
        ek.evaluate(models, *load_diabetes(return_X_y=True), cv=2)


def test_a_reversal_shows_at_any_level_of_y():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=300)
    report = ek.evaluate_predictions(1e4 + signal + rng.normal(size=300), y_pred=1e4 - signal)
    assert report.findings[0].endswith("Its predictions run against the truth.")


def test_a_model_of_several_outputs_is_tested_by_its_own_metric():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(200, 2)) * [1, 100]
    # R² weighs the outputs alike, where the squared error would see only the second.
    ours, theirs = y + rng.normal(size=(2, 200, 2)) * [[[0.1, 50]], [[0.9, 30]]]
    lead = ek.evaluate_predictions(y, y_pred={"a": ours, "b": theirs}).findings[0]
    assert lead.startswith("a leads b in R²")
    assert "The lead is real" in lead

    # Here the other model is clearly better in nothing but the output that is large.
    ours, theirs = y + rng.normal(size=(2, 200, 2)) * [[[0.5, 30]], [[0.3, 50]]]
    lead = ek.evaluate_predictions(y, y_pred={"a": ours, "b": theirs}).findings[0]
    mirrored = ek.evaluate_predictions(
        y * [100, 0.01], y_pred={"a": ours * [100, 0.01], "b": theirs * [100, 0.01]}
    ).findings[0]
    assert "may be luck" in lead
    assert mirrored == lead


def test_a_large_profit_is_written_out():
    y = np.tile([1, 0], 20)
    assert "51,080" in repr(ek.evaluate_predictions(y, y_pred=y, metrics=["profit"], tp_value=2554))


def test_segments_get_intervals_for_the_metric_that_can_decide():
    rng = np.random.default_rng(0)
    mean, by = rng.uniform(0.5, 3, 600), np.arange(600) % 3
    report = ek.evaluate_predictions(
        rng.poisson(mean), y_pred=mean, task="regression", metrics=["mape", "rmse"], by=by
    )
    assert [name for name in report.segments if name.endswith("_low")] == ["rmse_low"]


def test_no_segment_is_worse_for_selecting_more_rows():
    by = np.arange(900) % 3
    y, said = np.random.default_rng(0).random((2, 900)) < [[0.5], [0.2]]
    metrics = ["selection_rate", "accuracy"]
    report = ek.evaluate_predictions(y, y_pred=said | (by == 0), metrics=metrics, by=by)
    assert not any("is worse" in finding for finding in report.findings)


@pytest.mark.parametrize(("combine", "has_line"), [(np.sum, False), (np.mean, True)])
def test_the_segment_chart_marks_all_rows_unless_a_users_metric_is_a_total(combine, has_line):
    y, by = np.random.default_rng(0).normal(size=90), np.arange(90) % 3
    cost = sk.make_scorer(lambda true, said: combine(abs(true - said)), greater_is_better=False)
    report = ek.evaluate_predictions(y, y_pred=y / 2, metrics={"cost": cost}, by=by, n_resamples=50)
    (ax,) = (one for one in report.plot().axes if one.get_title() == "Segments")
    assert ("All rows" in [text.get_text() for text in ax.get_legend().get_texts()]) == has_line


def test_folds_share_a_baseline_only_if_they_hold_the_same_classes():
    y = np.array([*"aaab", *"aaab", *"bbbc", *"aabb", *"aaaa", *"aaaa", *"aaac"])
    X, cv = np.zeros((28, 1)), KFold(7)
    report = ek.evaluate(DummyClassifier(), X, y, cv=cv, metrics=["accuracy"])
    assert report.table.loc["accuracy", "baseline"] == approx(np.mean(y == "a"))


@pytest.mark.parametrize("n_classes", [2, 3, 300])
def test_a_number_of_folds_gives_scikit_learns_own(n_classes):
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(1500) % n_classes)
    X, y = (codes + rng.normal(size=1500))[:, None], codes.astype(str)
    report = ek.evaluate(GaussianNB(), X, y, cv=3, metrics=["accuracy"])
    assert np.ravel(report.folds) == approx(cross_val_score(GaussianNB(), X, y, cv=3))


@pytest.mark.parametrize("model", [GaussianNB(), RidgeClassifier()])
def test_a_class_may_first_appear_in_a_later_fold(model):
    y = np.r_[np.arange(40) % 2, np.arange(80) % 3]
    X = np.random.default_rng(0).normal(size=(120, 2)) + y[:, None]
    report = ek.evaluate(model, X, y, cv=TimeSeriesSplit(5))
    assert report.findings[0].startswith("The model beats chance: AUC")
    assert report.table.loc["roc_auc_ovr", "baseline"] == 0.5


def test_folds_may_number_their_rows_from_the_end():
    X, y = load_diabetes(return_X_y=True)
    reports = [
        repr(ek.evaluate(Ridge(), X, y, cv=[(np.arange(100), np.arange(start, start + 50))] * 2))
        for start in (-50, len(y) - 50)
    ]
    assert reports[0] == reports[1]


def test_only_a_rows_first_fold_counts_in_the_note_on_unlike_folds():
    y, note = np.arange(300.0), "The folds differ in y"
    mixed, ordered = (list(cv.split(y)) for cv in (KFold(shuffle=True, random_state=0), KFold()))
    for cv, is_noted in [(ordered + mixed, True), (mixed + ordered, False)]:
        assert (note in " ".join(ek.evaluate(Ridge(), y[:, None], y, cv=cv).notes)) == is_noted
