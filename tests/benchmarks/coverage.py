"""Simulate how often default 95% intervals hold the truth, and `compare` rejects a true null.

Run: python -m tests.benchmarks.coverage [--replicates 1000] [--rows 500 5000] [--jobs 2]

Metrics that share a statistic share their resamples here, through the same code that
`confidence_interval` and `compare` call for one metric.
"""

import argparse
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy import special

from sk_evalkit._registry import lookup
from sk_evalkit.inference.comparisons import comparisons
from sk_evalkit.inference.intervals import intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.inference.study import Study

SHIFT = np.sqrt(2) * special.ndtri(0.75)  # between the classes' normal scores, for an AUC of 0.75
POPULATION = 5_000_000
TOTALS = ("tp", "profit", "max_profit")  # grow with the number of rows
SLOW = ("max_profit", "median_absolute_error", "normalized_gini")  # compared on few rows only
PRICES = {"tp_value": 4, "fp_value": -1}


def named(*names, **options):
    return [lookup(name, **options) for name in names]


def classifiers(rng, n, share):
    """Draw labels, and the outputs of two equally good models whose errors correlate."""
    y = (rng.random(n) < share).astype(int)
    scores = SHIFT * y + np.sqrt(0.5) * (rng.normal(size=n) + rng.normal(size=(2, n)))
    log_odds = SHIFT * (scores - SHIFT / 2)
    return y, {
        "scores": scores,
        "labels": (log_odds > 0).astype(int),
        "probabilities": special.expit(log_odds + np.log(share / (1 - share))),
        "overconfident": special.expit(1.6 * log_odds + np.log(share / (1 - share)) + 0.3),
    }


def regressors(rng, n, skewed):
    signal = rng.normal(30, 3, n)
    noise = rng.lognormal(size=n) - np.exp(0.5) if skewed else rng.normal(0, 2, n)
    return signal + noise, {"values": signal + rng.normal(0, 0.7, (2, n))}


def classifier_metrics(share):
    rates = ("accuracy", "precision", "recall", "specificity", "npv")
    others = ("f1", "balanced_accuracy", "mcc", "cohen_kappa", "g_mean", "tp")
    ratios = ("positive_likelihood_ratio", "negative_likelihood_ratio")
    ranks = ("roc_auc", "ks", "average_precision", "lift", "precision_at_fraction", "partial_auc")
    floor = named("recall_at_precision", precision=0.7 if share == 0.5 else 0.2)
    return [
        ("scores", "", [*named(*ranks, "recall_at_fpr"), *floor]),
        ("labels", "", named(*rates, *others, *ratios)),
        ("labels", "", named("profit", **PRICES)),
        ("scores", "", named("max_profit", **PRICES)),
        ("probabilities", "", named("log_loss", "brier")),
        ("probabilities", ", calibrated", named("ece")),
        ("overconfident", ", overconfident", named("ece")),
    ]


def regressor_metrics(_):
    sums = named("mse", "rmse", "mae", "rmsle", "mape", "wape", "smape", "mean_bias", "r2")
    return [("values", "", group) for group in (sums, named("medae"), named("normalized_gini"))]


SCENARIOS = {
    "balanced": (classifiers, classifier_metrics, 0.5),
    "10% positive": (classifiers, classifier_metrics, 0.1),
    "normal": (regressors, regressor_metrics, False),
    "log-normal": (regressors, regressor_metrics, True),
}


def true_values(scenario, n):
    draw, groups, setting = SCENARIOS[scenario]
    y, outputs = draw(np.random.default_rng(0), POPULATION, setting)
    truth = {}
    for output, note, metrics in groups(setting):
        values = Study(metrics, y, {"a": outputs[output][0]}).estimates[:, 0]
        for metric, value in zip(metrics, values, strict=True):
            scale = n / POPULATION if metric.name in TOTALS else note != ", calibrated"
            truth[metric.name + note] = value * scale
    return truth


def replicate(scenario, n, seed, truth):
    """Return, per metric, whether the interval covers and whether the test rejects."""
    warnings.simplefilter("ignore")
    draw, groups, setting = SCENARIOS[scenario]
    y, outputs = draw(np.random.default_rng([n, seed, 1]), n, setting)
    resampling = Resampling(random_state=seed, progress=False)
    covered, rejected = [], []
    for output, note, metrics in groups(setting):
        a, b = outputs[output]
        for interval in intervals(Study(metrics, y, {"a": a}), resampling):
            covered.append(interval.low <= truth[interval.metric + note] <= interval.high)
        if n > 1000 and metrics[0].name in SLOW:
            rejected.append(np.nan)
            continue
        tests = comparisons(Study(metrics, y, {"a": a, "b": b}), resampling)
        rejected += [test.pvalue < 0.05 for test in tests]
    return covered, rejected


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only", choices=["classifiers", "regressors"])
    arguments = parser.parse_args()
    for kind in [arguments.only] if arguments.only else ["classifiers", "regressors"]:
        columns = {}
        for scenario in (name for name, (draw, *_) in SCENARIOS.items() if draw.__name__ == kind):
            for n in arguments.rows:
                truth = true_values(scenario, n)
                results = Parallel(arguments.jobs)(
                    delayed(replicate)(scenario, n, seed, truth)
                    for seed in range(arguments.replicates)
                )
                columns[f"{scenario}, {n:,} rows"] = 100 * np.mean(results, axis=0).T
        print("\n| Metric |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
        for place, name in enumerate(truth):
            cells = ["{:.1f} / {:.1f}".format(*column[place]) for column in columns.values()]
            print(f"| {name} |", " | ".join(cells).replace("nan", "not run"), "|", flush=True)


if __name__ == "__main__":
    main()
