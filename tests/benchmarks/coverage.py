"""Simulate how often default 95% intervals hold the truth, and `compare` rejects a true null.

Run: python -m tests.benchmarks.coverage [--replicates 1000] [--only WORD ...] [--jobs 2]

Metrics that share a statistic share their resamples here, through the same code that
`confidence_interval` and `compare` call for one metric.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from joblib import Parallel, delayed
from scipy import special
from sklearn.metrics import make_scorer

from sk_evalkit._predictions import Predictions
from sk_evalkit.inference.comparisons import comparisons
from sk_evalkit.inference.design import TooLittleData
from sk_evalkit.inference.intervals import intervals
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.scoring.resolve import as_metric
from tests.inference import own

POPULATION = 2_000_000
PRICES = {"tp_value": 4, "fp_value": -1}
OPTIONS = {"profit": PRICES, "max_profit": PRICES, "recall_at_precision": {"precision": 0.5}}

BINARY = (
    "roc_auc", "ks", "average_precision", "lift@10%", "recall_at_fpr", "accuracy", "precision",
    "recall", "f1", "balanced_accuracy", "mcc", "log_loss", "brier",
)  # fmt: skip
MORE_BINARY = (
    "partial_auc", "recall_at_precision", "g_mean", "cohen_kappa", "positive_likelihood_ratio",
    "tp", "profit", "max_profit", "ece",
)  # fmt: skip
MULTICLASS = (
    "roc_auc_ovr", "roc_auc_ovo_weighted", "average_precision", "accuracy", "balanced_accuracy",
    "f1_macro", "mcc", "log_loss",
)  # fmt: skip
AVERAGES = ("precision_macro", "recall_macro", "f1_macro", "f1_micro")
REGRESSION = ("mse", "rmse", "mae", "mean_bias", "wape", "r2", "medae", "normalized_gini")
OWN = {
    "own auc": make_scorer(own.auc, response_method="predict_proba"),
    "own ks": make_scorer(own.ks, response_method="predict_proba"),
    "own ece": make_scorer(
        own.calibration_error, greater_is_better=False, response_method="predict_proba"
    ),
    "own mse": make_scorer(own.mse, greater_is_better=False),
}


def two_noises(rng, *shape):
    """Draw standard normal noise for two equally good models, whose errors correlate."""
    return np.sqrt(0.5) * (rng.normal(size=shape) + rng.normal(size=(2, *shape)))


def group_codes(rng, n, sizes):
    """Cut rows into groups. A population holds many samples' worth of them."""
    return np.arange(len(sizes) * n // sum(sizes)).repeat(np.tile(sizes, n // sum(sizes)))


def classifiers(
    rng, n, share=0.3, auc=0.75, grades=None, sizes=None, kept=1, scatter=0, tally=False
):
    """Draw normal scores. Of the negatives, the share `kept` is sampled and weighted up."""
    shift, groups = np.sqrt(2) * special.ndtri(auc), None
    y, noise = (rng.random(n) < share).astype(int), two_noises(rng, n)
    if sizes is not None:
        # Each model separates the classes better in some groups than in others.
        groups = group_codes(rng, n, sizes)
        noise = 0.95 * noise + 0.3 * (2 * y - 1) * two_noises(rng, groups[-1] + 1)[:, groups]
    scores = shift * (y - 0.5) + noise
    if grades:
        scores = (np.floor(scores).clip(-grades // 2, grades // 2 - 1) + 0.5).astype(float)
    weights = None if kept == 1 else np.where(y, 1, 1 / kept)
    if scatter:
        weights = rng.lognormal(0, scatter, n)
    if tally:
        (y, *scores), weights = np.unique([y, *scores], axis=1, return_counts=True)
    prior = np.log(kept * share / (1 - share))
    return [
        Predictions.read(
            y.astype(int),
            labels=(one > 0).astype(int),
            probabilities=special.expit(1.2 * shift * one + prior),
            sample_weight=weights,
            groups=groups,
        )
        for one in scores
    ]


def many_labels(rng, n, threshold):
    """Draw labels of 3% to 40% of the rows. Under a high threshold, some are seldom predicted."""
    shares = np.geomspace(0.03, 0.4, 5)
    y = rng.random((n, 5)) < shares
    risks = special.expit(1.8 * (1.8 * (y - 0.5) + two_noises(rng, n, 5)) + special.logit(shares))
    return [Predictions.read(y, labels=one > threshold, probabilities=one) for one in risks]


def rare_classes(rng, n):
    """Draw five classes, of which the likeliest is seldom one of the rarer."""
    shares = np.array([0.04, 0.08, 0.18, 0.3, 0.4])
    y = rng.choice(5, n, p=shares)
    margins = 0.8 * (0.8 * np.eye(5)[y] + two_noises(rng, n, 5)) + np.log(shares)
    return [Predictions.read(y, labels=one.argmax(axis=1)) for one in margins]


def many_classes(rng, n, n_classes, shift):
    shares = np.linspace(1, 3, n_classes)
    y = rng.choice(n_classes, n, p=shares / shares.sum())
    margins = shift * np.eye(n_classes)[y] + two_noises(rng, n, n_classes)
    return [
        Predictions.read(
            y,
            labels=one.argmax(axis=1),
            probabilities=special.softmax(shift * one, axis=1),
            classes=list(range(n_classes)),
        )
        for one in margins
    ]


def regressors(rng, n, skewed=False, sizes=None):
    signal, errors, groups = rng.normal(30, 3, n), 0.7 * rng.normal(size=(2, n)), None
    noise = rng.lognormal(size=n) - np.exp(0.5) if skewed else rng.normal(0, 2, n)
    if sizes is not None:
        groups = group_codes(rng, n, sizes)
        errors += 0.7 * rng.normal(size=(2, groups[-1] + 1))[:, groups]
    return [Predictions.read(signal + noise, values=signal + one, groups=groups) for one in errors]


def claims(rng, n):
    """Draw amounts of which nine in ten are zero, and the rest log-normal."""
    risk = rng.normal(size=n)
    y = (rng.random(n) < 0.1 * np.exp(0.6 * risk - 0.18)) * rng.lognormal(size=n)
    seen = 0.8 * risk + 0.6 * rng.normal(size=(2, n))
    return [Predictions.read(y, values=0.165 * np.exp(0.48 * one - 0.115)) for one in seen]


def unlike_tails(rng, n):
    """Draw errors of equal variance, of which the first are Student's with 3 degrees of freedom."""
    y, errors = rng.normal(0, 5, n), [rng.standard_t(3, n), rng.normal(0, np.sqrt(3), n)]
    return [Predictions.read(y, values=y + one) for one in errors]


def predicted_tail(rng, n):
    """Draw log-normal amounts that two models know but for normal errors."""
    y = rng.lognormal(size=n)
    return [Predictions.read(y, values=y + one) for one in two_noises(rng, n)]


@dataclass(frozen=True)
class Scenario:
    name: str
    n: int
    draw: Callable
    names: tuple[str, ...] = BINARY
    weight_kind: str = "sampling"
    known: dict[str, float] = field(default_factory=dict)  # where a population is too noisy
    options: dict = field(default_factory=OPTIONS.copy)
    n_resamples: int = 1000

    @property
    def metrics(self):
        return [as_metric(OWN.get(name, name), **self.options.get(name, {})) for name in self.names]

    def truth(self):
        n = POPULATION // (10 if self.names is MULTICLASS else 1) // self.n * self.n
        draw = partial(self.draw, tally=False) if self.weight_kind == "counts" else self.draw
        population = draw(np.random.default_rng(0), n)[0]
        share = {True: self.n / n, False: 1}  # a total grows with the rows
        return [
            self.known.get(name, metric.measure(population) * share[metric.unit == "total"])
            for name, metric in zip(self.names, self.metrics, strict=True)
        ]


def binary(name, n, names=BINARY, **settings):
    kind = "counts" if settings.get("tally") else "sampling"
    return Scenario(name, n, partial(classifiers, **settings), names, kind)


UNEQUAL = tuple(np.geomspace(5, 200, 20).astype(int))
TABLES = {
    "Common events": [
        binary("500 rows", 500, BINARY + MORE_BINARY),
        binary("5,000 rows, 10% positive", 5000, BINARY + MORE_BINARY, share=0.1),
        binary("4 grades", 500, grades=4),
        binary("Counts of 10,000", 10_000, grades=8, tally=True),
        binary("Undersampled", 1000, kept=1 / 50.5),
        binary("Log-normal weights", 1000, scatter=1),
        binary("Very unequal weights", 4000, share=0.1, scatter=1.5),
    ],
    "Rare events": [
        binary("10 positives", 310, share=10 / 310),
        binary("30 positives", 630, share=30 / 630),
        binary("10 positives, AUC 0.97", 310, share=10 / 310, auc=0.97),
        binary("30 positives, AUC 0.97", 630, share=30 / 630, auc=0.97),
        binary("170 positives, AUC 0.97", 570, auc=0.97),
    ],
    "Groups": [
        binary("10 groups", 500, sizes=(50,) * 10),
        binary("20 unequal groups", sum(UNEQUAL), sizes=UNEQUAL),
        binary("One group of a third", 1500, sizes=(5,) * 200 + (500,)),
        binary("1,000 groups", 3000, sizes=(3,) * 1000),
    ],
    "Several classes": [
        Scenario(name, n, partial(many_classes, n_classes=k, shift=shift), MULTICLASS)
        for name, n, k, shift in [
            ("3 classes, 150 rows", 150, 3, 1.5),
            ("3 classes, 150 rows, AUC 0.99", 150, 3, 3),
            ("8 classes, 400 rows", 400, 8, 1.5),
        ]
    ],
    "Outcomes that a sample may lack": [
        Scenario("5 labels, 300 rows", 300, partial(many_labels, threshold=0.1), AVERAGES),
        Scenario("The same, seldom predicted", 300, partial(many_labels, threshold=0.8), AVERAGES),
        Scenario("5 classes, 300 rows", 300, rare_classes, AVERAGES),
        Scenario(
            "10 positives, costly misses",
            310,
            partial(classifiers, share=10 / 310, auc=0.97),
            ("profit", "max_profit"),
            options={name: {"fn_value": -100, "fp_value": -1} for name in ("profit", "max_profit")},
        ),
    ],
    "Regression": [
        Scenario("Normal, 50 rows", 50, regressors, REGRESSION),
        Scenario("Normal, 500 rows", 500, regressors, REGRESSION),
        Scenario("Log-normal, 500 rows", 500, partial(regressors, skewed=True), REGRESSION),
        Scenario("Log-normal, 5,000 rows", 5000, partial(regressors, skewed=True), REGRESSION),
        Scenario("Claims, 500 rows", 500, claims, REGRESSION),
        Scenario("20 unequal groups", sum(UNEQUAL), partial(regressors, sizes=UNEQUAL), REGRESSION),
        Scenario("t(3) and normal, 200 rows", 200, unlike_tails, ("mse",), known={"mse": 3}),
        Scenario("Long tail in y, 100 rows", 100, predicted_tail, ("wape", "r2")),
    ],
    "Your own functions": [
        Scenario(name, n, draw, names, n_resamples=300)
        for name, n, draw, names in [
            ("500 rows", 500, classifiers, ("own auc", "own ks", "own ece")),
            (
                "20 positives, AUC 0.95",
                500,
                partial(classifiers, share=0.04, auc=0.95),
                ("own auc", "own ks"),
            ),
            ("Normal, 50 rows", 50, regressors, ("own mse",)),
            ("Log-normal, 500 rows", 500, partial(regressors, skewed=True), ("own mse",)),
        ]
    ],
}


def replicate(scenario, seed):
    """Return each metric's estimate, bounds and p-value, with NaN for a refusal."""
    warnings.simplefilter("ignore")
    a, b = scenario.draw(np.random.default_rng([scenario.n, seed, 2]), scenario.n)
    resampling = Resampling(0.95, scenario.n_resamples, seed, None, False, scenario.weight_kind)
    results = np.full((len(scenario.names), 4), np.nan)
    for row, one in zip(results, intervals(scenario.metrics, a, resampling), strict=True):
        if not isinstance(one, TooLittleData):
            row[:3] = one.estimate, one.low, one.high
    # A test takes only a standard error from its resamples, so fewer serve.
    resampling = Resampling(0.95, 200, seed, None, False, scenario.weight_kind)
    for row, one in zip(results, comparisons(scenario.metrics, a, b, resampling), strict=True):
        if not isinstance(one, TooLittleData):
            row[3] = one.pvalue
    return results


def cells(scenario, results):
    """Write coverage, width and rejections for each metric, of the samples that were not refused.

    The width is the median one, over that of the middle 95% of the estimates.
    """
    written = {}
    for name, truth, rows in zip(
        scenario.names, scenario.truth(), np.swapaxes(results, 0, 1), strict=True
    ):
        estimate, low, high, pvalue = rows[~np.isnan(rows[:, 0])].T
        covered = np.mean((low <= truth) & (truth <= high))
        width = np.median(high - low) / np.ptp(np.quantile(estimate, [0.025, 0.975]))
        rejected = np.mean(pvalue[~np.isnan(pvalue)] < 0.05)
        written[name] = f"{100 * covered:.1f} / {width:.2f} / {100 * rejected:.1f}"
    return written


def print_table(title, results):
    """Print a table, given the results of each of its scenarios."""
    scenarios = TABLES[title]
    columns = [cells(*pair) for pair in zip(scenarios, results, strict=True)]
    print(f"\n### {title}\n\n| Metric |", " | ".join(one.name for one in scenarios), "|")
    print("|---|" + "--:|" * len(columns))
    for name in dict.fromkeys(name for one in scenarios for name in one.names):
        print(f"| {name} |", " | ".join(one.get(name, "") for one in columns), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=[""], help="words in the tables' titles")
    arguments = parser.parse_args()
    run, seeds = Parallel(arguments.jobs), range(arguments.replicates)
    for title, scenarios in TABLES.items():
        if any(word.lower() in title.lower() for word in arguments.only):
            results = [run(delayed(replicate)(one, seed) for seed in seeds) for one in scenarios]
            print_table(title, results)


if __name__ == "__main__":
    main()
