"""A number on a chart is the metric function's value."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.cluster import KMeans

import sk_evalkit as ek
from tests.displays.charts import AMOUNTS, PRICES, SCORES, TIED, WEIGHTS, X, Y, text_of

BAD = {"pos_label": "bad"}


def called(scores, threshold):
    return np.where(scores >= threshold, "bad", "good")


def rounded_down(threshold):
    return f"{np.floor(1000 * threshold + 1e-9) / 1000:g}"


def gain(s, **w):
    return ek.GainDisplay.from_predictions(Y, s, fraction=0.2, **BAD, **w), [
        f"Gini {ek.gini_score(Y, s, **BAD, **w):.3f}",
        f"Top 20% holds {ek.gain_score(Y, s, fraction=0.2, **BAD, **w):.1%}",
    ]


def lift(s, **w):
    value = ek.lift_score(Y, s, fraction=0.15, **BAD, **w)
    display = ek.LiftDisplay.from_predictions(Y, s, fraction=0.15, **BAD, **w)
    return display, [f"Lift {value:.2f} at 15%"]


def roc(s, **w):
    labels = called(s, 0.3)
    return ek.RocDisplay.from_predictions(Y, s, threshold=0.3, **BAD, **w), [
        f"AUC {ek.roc_auc_score(Y, s, **BAD, **w):.3f}",
        f"Gini {ek.gini_score(Y, s, **BAD, **w):.3f}",
        f"TPR {ek.recall_score(Y, labels, **BAD, **w):.1%}",
        f"FPR {ek.false_positive_rate(Y, labels, **BAD, **w):.1%}",
    ]


def precision_recall(s, **w):
    labels = called(s, 0.3)
    return ek.PrecisionRecallDisplay.from_predictions(Y, s, threshold=0.3, **BAD, **w), [
        f"AP {ek.average_precision_score(Y, s, **BAD, **w):.3f}",
        f"precision {ek.precision_score(Y, labels, **BAD, **w):.1%}",
        f"recall {ek.recall_score(Y, labels, **BAD, **w):.1%}",
    ]


def ks(s, **w):
    best = ek.best_threshold("youden_j", Y, s, **BAD, **w)
    return ek.KSDisplay.from_predictions(Y, s, **BAD, **w), [
        f"KS {ek.ks_score(Y, s, **BAD, **w):.1%} at score {rounded_down(best.threshold)}"
    ]


def threshold(s, **w):
    best = ek.best_threshold("mcc", Y, s, **BAD, **w)
    labels = called(s, best.threshold)
    return ek.ThresholdDisplay.from_predictions(Y, s, threshold="mcc", **BAD, **w), [
        f"Best MCC at {rounded_down(best.threshold)}",
        f"Precision {ek.precision_score(Y, labels, **BAD, **w):.1%}",
        f"Recall {ek.recall_score(Y, labels, **BAD, **w):.1%}",
        f"F1 {ek.f1_score(Y, labels, **BAD, **w):.1%}",
    ]


def profit(s, **w):
    best = ek.best_threshold("profit", Y, s, **PRICES, **BAD, **w)
    return ek.ProfitDisplay.from_predictions(Y, s, **PRICES, **BAD, **w), [
        f"Best {ek.max_profit_score(Y, s, **PRICES, **BAD, **w):,.0f}",
        f"Top {best.fraction:.1%}, score ≥ {rounded_down(best.threshold)}",
    ]


def confusion(s, **w):
    metrics = {"Recall": "recall", "Specificity": "specificity", "Precision": "precision"}
    labels = called(s, 0.3)

    def value(name):
        return ek.get_metric(name)(Y, labels, **BAD, **w)

    return ek.ConfusionDisplay.from_predictions(Y, labels, **BAD, **w), [
        *(f"{title} {value(name):.1%}" for title, name in {**metrics, "NPV": "npv"}.items()),
        *(f"{name.upper()} {value(name):.0f} |" for name in ("tp", "fp", "fn", "tn")),
        f"Accuracy {ek.accuracy_score(Y, labels, **w):.1%}",
    ]


def residual(s, **w):
    p, metrics = 10 + 40 * s, ["r2", "rmsle", "mape", "medae"]
    return ek.ResidualDisplay.from_predictions(AMOUNTS, p, metrics=metrics, **w), [
        f"R² {ek.r2_score(AMOUNTS, p, **w):.3f}",
        f"RMSLE {ek.root_mean_squared_log_error(AMOUNTS, p, **w):.3f}",
        f"MAPE {ek.mean_absolute_percentage_error(AMOUNTS, p, **w):.1%}",
        f"Median absolute error {ek.median_absolute_error(AMOUNTS, p, **w):.2f}",
    ]


def lorenz(s, **w):
    value = ek.normalized_gini_score(AMOUNTS, s, **w)
    return ek.LorenzDisplay.from_predictions(AMOUNTS, s, **w), [f"Normalised Gini {value:.3f}"]


def inequality(s, **w):
    return ek.LorenzDisplay.from_values(s, **w), [f"Gini {ek.gini_coefficient(s, **w):.3f}"]


def silhouette(s, **w):
    labels = np.digitize(s, [0.05, 0.3, 0.6]) - 1
    return ek.SilhouetteDisplay.from_predictions(X, labels, **w), [
        f"Mean {ek.silhouette_score(X, labels, noise='drop', **w):.3f}",
        f"Score with noise {ek.silhouette_score(X, labels, **w):.3f}",
        f"Noise: {np.average(labels < 0, weights=w['sample_weight']):.1%}",
    ]


def elbow(s, **w):
    points = np.column_stack([X + 20 * np.eye(3)[np.arange(len(X)) % 3], s])
    model = KMeans(3, random_state=0)
    labels = model.fit_predict(points, **w)
    display = ek.ElbowDisplay.from_estimator(model, points, range(1, 6), panels="dunn", **w)
    return display, [
        f"Elbow at k = 3: {ek.cluster_r2_score(points, labels, **w):.1%}",
        f"Best at k = 3: {ek.dunn_score(points, labels, **w):.2f}",
    ]


def score(s, **w):
    folds = [ek.log_loss(Y, np.clip(s, edge, 1 - edge), **BAD, **w) for edge in (0.01, 0.1, 0.3)]
    display = ek.ScoreDisplay.from_cv_results({"test_neg_log_loss": np.negative(folds)})
    return display, [f"{np.mean(folds):.3f} ± {np.std(folds):.3f}", "Log loss (lower"]


def calibration(s, **w):
    p, options = s.clip(0.02, 0.9), {"weight_kind": "counts", **BAD, **w}
    result = ek.calibration(Y, p, **options)
    return ek.CalibrationDisplay.from_predictions(Y, p, **options), [
        f"O/E {result.observed_to_expected:.2f}",
        f"slope {result.slope:.2f}",
    ]


def segment(s, **w):
    options = {"by": X[:, 1] > 0, "metric": "gini", "weight_kind": "counts", **BAD, **w}
    display = ek.SegmentDisplay.from_predictions(Y, s, **options)
    return display, [f"{ek.gini_score(Y, s, **BAD, **w):.3f}"]


CHARTS = [
    gain, lift, roc, ks, threshold, profit, confusion, residual, lorenz, inequality, silhouette,
    elbow, score, precision_recall, calibration, segment,
]  # fmt: skip


@pytest.mark.parametrize("chart", CHARTS)
@pytest.mark.parametrize(
    ("scores", "weights"), [(SCORES, None), (TIED, WEIGHTS)], ids=["plain", "tied and weighted"]
)
def test_the_numbers_on_a_chart_are_those_of_the_metrics(chart, scores, weights):
    display, expected = chart(scores, sample_weight=weights)
    written = text_of(display)
    for text in expected:
        assert text in written


@pytest.mark.parametrize("chart", CHARTS)
def test_the_colours_of_a_style_may_be_arrays(chart):
    with plt.rc_context({"axes.prop_cycle": plt.cycler(color=plt.cm.viridis([0.1, 0.8]))}):
        display, expected = chart(TIED, sample_weight=None)
    assert expected[0] in text_of(display)


def test_every_display_is_covered():
    drawn = {type(chart(TIED, sample_weight=None)[0]).__name__ for chart in CHARTS}
    assert drawn == {name for name in ek.__all__ if name.endswith("Display")}
