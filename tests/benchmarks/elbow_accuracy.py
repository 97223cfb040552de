"""How often the elbow rule and kneed are right: python -m tests.benchmarks.elbow_accuracy."""

import argparse
import warnings

import numpy as np
from joblib import Parallel, delayed
from kneed import KneeLocator
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.preprocessing import scale

import sk_evalkit as ek

# The rule's constants were chosen on seeds below 150.
FIRST_SEED = 10_000
RANGES = [range(1, 12), range(2, 16), range(1, 26)]


def blobs(rng, n, spread=1.0):
    centres, features, seed = rng.integers(3, 9), rng.integers(5, 21), rng.integers(2**31)
    X, _ = make_blobs(n, features, centers=centres, cluster_std=spread, random_state=seed)
    return X, centres


def stretched(rng, n):
    features = rng.integers(2, 9)
    return scale(rng.normal(size=(n, features)) @ rng.normal(size=(features, features))), None


DATA = {
    "3 to 8 blobs, 5 to 20 features": blobs,
    "The same, 4 times as wide": lambda rng, n: blobs(rng, n, spread=4),
    "One Gaussian, 2 to 20 features": lambda rng, n: (
        rng.normal(size=(n, rng.integers(2, 21))),
        None,
    ),
    "One correlated Gaussian, 2 to 8 features": stretched,
    "Uniform, 1 to 5 features": lambda rng, n: (rng.random((n, rng.integers(1, 6))), None),
}


def kneed_elbow(k, inertias):
    with warnings.catch_warnings(action="ignore"):
        return KneeLocator(k, inertias, curve="convex", direction="decreasing").elbow


def hits(make, seed):
    """Tell, for each rule and range, whether it gives the true k, or None where there is none."""
    rng = np.random.default_rng(seed)
    X, truth = make(rng, rng.integers(500, 1001))
    inertia = {k: KMeans(k, random_state=seed).fit(X).inertia_ for k in range(1, 26)}
    return [
        [rule(k, [inertia[count] for count in k]) == truth for k in RANGES]
        for rule in (ek.find_elbow, kneed_elbow)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-sets", type=int, default=100, help="of each kind")
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().data_sets)
    print("| Data | Rule |", " | ".join(f"k = {k[0]} to {k[-1]}" for k in RANGES), "|")
    print("|---|---|" + "--:|" * len(RANGES))
    for name, make in DATA.items():
        rates = np.mean(Parallel(-1)(delayed(hits)(make, seed) for seed in seeds), axis=0)
        for rule, row in zip(("`find_elbow`", "kneed"), rates, strict=True):
            print(f"| {name} | {rule} |", " | ".join(f"{rate:.1%}" for rate in row), "|")


if __name__ == "__main__":
    main()
