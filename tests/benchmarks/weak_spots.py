"""Simulate how often one of 20 segments is called worse than the rest, or than a reference.

Run: python -m tests.benchmarks.weak_spots [--replicates 400] [--only TEXT]
"""

import argparse
import warnings

import numpy as np
from scipy import special

from sk_evalkit._predictions import Predictions
from sk_evalkit._validation.keys import as_keys
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.scoring.resolve import as_metric
from sk_evalkit.segments.table import segment_table
from sk_evalkit.segments.weak_spots import worse_than_rest

UNEQUAL = np.geomspace(15, 1500, 20).astype(int)


def classifier(rng, codes, *, intercept=-1.0, slope=1.3, apart=0.0, spoiled=False, group=1):
    """True probabilities. Segments may lie `apart` in risk, and the first may get noise instead."""
    n = len(codes)
    signal, luck = (rng.normal(size=n // group + 1).repeat(group)[:n] for _ in range(2))
    offset = intercept + apart * np.linspace(-1, 1, 20)[codes]
    y = special.ndtr(luck) < special.expit(offset + slope * signal)
    if spoiled:
        signal = np.where(codes == 0, rng.normal(size=n), signal)
    groups = np.arange(n) // group if group > 1 else None
    proba = special.expit(offset + slope * signal)
    rows = Predictions.read(y, probabilities=proba, groups=groups)
    return rows.cut(float(special.expit(intercept)))


def regressor(rng, codes, *, skew=0.0, apart=0.0, narrow=False, spoiled=False):
    """The true mean, under normal or log-normal errors. The first segment may vary less in y."""
    mean = rng.normal(size=len(codes)) * np.where(narrow & (codes == 0), 0.5, 2) + apart * codes
    errors = rng.normal(size=len(codes))
    if skew:
        errors = np.exp(skew * errors) - np.exp(skew**2 / 2)
    return Predictions.read(mean + errors * np.where(spoiled & (codes == 0), 2, 1), values=mean)


# Each is the sizes of the segments, the model with its settings, and the metrics to judge by.
SCENARIOS = {
    "200 rows each": (200, classifier, {}, ["roc_auc", "ks", "log_loss", "accuracy", "f1"]),
    "30 rows each": (30, classifier, {}, ["roc_auc", "average_precision", "brier", "recall"]),
    "2% positives": (
        500, classifier, {"intercept": -4.7},
        ["roc_auc", "ks", "average_precision", "log_loss", "recall", "precision", "mcc", "profit"],
    ),
    "15 to 1,500 rows": (
        UNEQUAL, classifier, {},
        ["roc_auc", "ks", "ece", "accuracy", "lift", "profit", "max_profit"]
    ),
    "groups of 5": (200, classifier, {"group": 5}, ["roc_auc", "accuracy"]),
    "unlike in risk": (500, classifier, {"apart": 1.5, "slope": 0.5}, ["roc_auc"]),
    "normal errors": (UNEQUAL, regressor, {}, ["rmse", "r2", "mean_bias", "medae"]),
    "log-normal errors": (
        50, regressor, {"skew": 1.2}, ["rmse", "mae", "r2", "mean_bias", "normalized_gini"]
    ),
    "log-normal, unequal": (UNEQUAL, regressor, {"skew": 1.2}, ["rmse", "r2", "mean_bias"]),
    "unlike in level": (200, regressor, {"apart": 3}, ["r2", "normalized_gini"]),
    "one narrow in y": (200, regressor, {"narrow": True}, ["r2"]),
    "one is noise": (200, classifier, {"spoiled": True}, ["roc_auc", "ks", "log_loss"]),
    "one has twice the error": (100, regressor, {"spoiled": True}, ["rmse", "r2"]),
}  # fmt: skip


def draw(scenario, seed):
    sizes, model, settings, _ = SCENARIOS[scenario]
    codes = np.arange(20).repeat(sizes)
    return model(np.random.default_rng(seed), codes, **settings), as_keys(codes, "by")


def judge(name):
    prices = {"tp_value": 20, "fp_value": -1} if name.endswith("profit") else {}
    return as_metric(name, **prices).as_judge()


def named(scenario, name, seed, n_resamples=1000):
    resampling = Resampling(n_resamples=n_resamples, random_state=seed)
    return worse_than_rest(judge(name), *draw(scenario, seed), resampling)


def differs_from_reference(scenario, name, seed, n_resamples=1000):
    resampling = Resampling(n_resamples=n_resamples, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        table = segment_table({name: judge(name)}, *draw(scenario, seed), resampling, 19)
    return (table[f"{name}_p_value"] < 0.05).any()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=400)
    parser.add_argument("--resamples", type=int, default=1000)
    parser.add_argument("--only", default="")
    parser.add_argument("--reference", action="store_true", help="test against the last segment")
    arguments = parser.parse_args()
    finds = differs_from_reference if arguments.reference else named
    print("| Segments | Share of runs with a finding |\n|---|---|")
    for scenario, (*_, names) in SCENARIOS.items():
        if arguments.only in scenario:
            seeds, cells = range(arguments.replicates), []
            for name in names:
                runs = [bool(finds(scenario, name, seed, arguments.resamples)) for seed in seeds]
                cells.append(f"{name} {np.mean(runs):.1%}")
            print(f"| {scenario} | {', '.join(cells)} |", flush=True)
