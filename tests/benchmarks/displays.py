"""Each chart, computed and saved as a PNG, against scikit-learn's nearest one or a plain plot."""

from functools import partial
from io import BytesIO

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from sklearn import metrics as sk
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import sk_evalkit as ek
from tests.benchmarks.harness import Case

mpl.use("Agg")
BUDGET = 0.4
ALL_DRAWING = 10_000  # up to this many rows, computing is no part of a chart's time
SIZES = {"200": 200, "10,000": 10_000, "1M": 10**6}


def saved(draw, *args, **options):
    def run():
        draw(*args, **options)
        plt.gcf().savefig(BytesIO(), format="png")
        plt.close("all")

    return run


def case(name, ours, peer_name, peer, *args, target=1, **options):
    return Case(name, saved(ours, *args, **options), {peer_name: saved(peer, *args)}, target, None)


def plain_chart(lines, x, y):
    """The least that a hand-made chart has: lines, axis labels and a legend."""
    _, ax = plt.subplots()
    for label, values in lines.items():
        ax.plot(*values, label=label)
    ax.set(xlabel=x, ylabel=y)
    ax.legend(loc="lower right")


def plain_thresholds(y, score):
    precision, recall, thresholds = sk.precision_recall_curve(y, score)
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
    curves = {"Precision": precision, "Recall": recall, "F1": f1}
    plain_chart({k: (thresholds, v[:-1]) for k, v in curves.items()}, "Threshold", "Value")


def plain_ks(y, score):
    fpr, tpr, thresholds = sk.roc_curve(y, score)
    curves = {f"KS {np.abs(tpr - fpr).max():.3f}": (thresholds, 1 - tpr)}
    plain_chart({**curves, "Negatives": (thresholds, 1 - fpr)}, "Score", "Share")


def plain_running_total(amounts, order_by):
    totals = amounts[np.argsort(order_by)].cumsum()
    plain_chart({"Model": (np.linspace(0, 1, len(totals)), totals)}, "Share of rows", "Total")


def plain_profit(y, score):
    plain_running_total(np.where(y, 9, -3), -score)


def plain_silhouettes(X, labels):
    values, top = sk.silhouette_samples(X, labels), 0
    _, ax = plt.subplots()
    for cluster in np.unique(labels):
        band = np.sort(values[labels == cluster])
        ax.fill_betweenx(top + np.arange(len(band)), band)
        top += len(band)
    ax.axvline(values.mean(), label="Mean")
    ax.set(xlabel="Silhouette", ylabel="Cluster")
    ax.legend(loc="lower right")


def plain_elbow(model, X):
    k = range(1, 11)
    inertias = [model.set_params(n_clusters=count).fit(X).inertia_ for count in k]
    plain_chart({"KMeans": (k, inertias)}, "k", "Inertia")


def plain_scores(search):
    results = search.cv_results_
    depths, means = results["param_max_depth"].data, results["mean_test_score"]
    plain_chart({"Mean": (depths, means)}, "max_depth", "Score")
    plt.fill_between(depths, means - results["std_test_score"], means + results["std_test_score"])


def supervised_cases(size, n):
    rng = np.random.default_rng(n)
    y = (rng.random(n) < 0.3).astype(np.int64)
    score = 1 / (1 + np.exp(0.5 - y - rng.normal(size=n)))
    amounts = rng.lognormal(3, 1, n)
    values = amounts, amounts * rng.lognormal(0, 0.3, n)
    roc = "RocCurveDisplay", partial(sk.RocCurveDisplay.from_predictions, plot_chance_level=True)
    matrix = "ConfusionMatrixDisplay", sk.ConfusionMatrixDisplay.from_predictions
    errors = partial(sk.PredictionErrorDisplay.from_predictions, subsample=None)

    def one(kind, *args, **options):
        draw = getattr(ek, f"{kind}Display").from_predictions
        if n <= ALL_DRAWING:
            options["target"] = 0
        return case(f"{kind} chart, {size} rows", draw, *args, **options)

    yield one("Gain", *roc, y, score, target=3 if n == 10**6 else 1)
    yield one("Lift", *roc, y, score)
    yield one("Roc", *roc, y, score)
    steps = partial(sk.PrecisionRecallDisplay.from_predictions, plot_chance_level=True)
    yield one("PrecisionRecall", "PrecisionRecallDisplay", steps, y, score)
    yield one("KS", "roc_curve, plotted", plain_ks, y, score)
    yield one("Threshold", "precision_recall_curve, plotted", plain_thresholds, y, score)
    yield one("Profit", "NumPy, plotted", plain_profit, y, score, tp_value=9, fp_value=-3)
    yield one("Confusion", *matrix, y, (score > 0.5).astype(np.int64))
    yield one("Residual", "PredictionErrorDisplay", errors, *values)
    yield one("Lorenz", "NumPy, plotted", plain_running_total, *values)
    if n == 200:
        grid = {"max_depth": range(1, 9)}
        search = GridSearchCV(DecisionTreeClassifier(), grid, error_score="raise")
        search.fit(score[:, None], y)
        draw = ek.ScoreDisplay.from_search
        yield case("Score chart, 8 candidates", draw, "plain plot", plain_scores, search, target=0)


def cases():
    for size, n in SIZES.items():
        yield from supervised_cases(size, n)
    # Silhouettes take the square of the rows, and an elbow's time is that of its fits.
    for size, n in list(SIZES.items())[:2]:
        X, labels = make_blobs(n, n_features=8, centers=5, random_state=0)
        draw, peer = ek.SilhouetteDisplay.from_predictions, "silhouette_samples, plotted"
        target = 1 if n > 1000 else 0
        name = f"Silhouette chart, {size} rows"
        yield case(name, draw, peer, plain_silhouettes, X, labels, target=target)
        draw, model = ek.ElbowDisplay.from_estimator, KMeans(random_state=0)
        yield case(
            f"Elbow chart, {size} rows",
            draw,
            "a loop, plotted",
            plain_elbow,
            model,
            X,
            target=0.9 * target,  # the first release's ratio: both sides fit the same models
        )
