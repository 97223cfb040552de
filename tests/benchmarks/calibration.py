"""Calibration beside model-diagnostics, and the tables that go with it."""

from functools import partial

import matplotlib as mpl
import numpy as np
from model_diagnostics.calibration import plot_reliability_diagram
from model_diagnostics.scoring import SquaredError, decompose

import sk_evalkit as ek
from tests.benchmarks.harness import Case

PARTS = ["miscalibration", "discrimination", "uncertainty"]


def sample(n, kind):
    rng = np.random.default_rng(0)
    mean = rng.beta(1, 6, n)
    if kind == "amounts":
        return rng.gamma(2, 500 * mean), 1000 * mean, None
    mean = mean.round(2) if kind == "tied probabilities" else mean
    weights = rng.random(n) if kind == "weighted probabilities" else None
    return (rng.random(n) < mean).astype(int), mean, weights


def ours(y, mean, weights):
    result = ek.calibration(y, mean, sample_weight=weights)
    return [getattr(result, part) for part in PARTS]


def theirs(y, mean, weights):
    return decompose(y, mean, weights, scoring_function=SquaredError()).select(PARTS).row(0)


def drawn(draw, *data, **options):
    import matplotlib.pyplot as plt

    figure, ax = plt.subplots()
    draw(*data, ax=ax, **options)
    figure.canvas.draw()
    plt.close(figure)


def cases():
    mpl.use("Agg")
    for kind in ("probabilities", "amounts", "tied probabilities", "weighted probabilities"):
        data = sample(10**6, kind)
        yield Case(
            f"calibration, {kind}, 1M rows",
            partial(ours, *data),
            {"model-diagnostics": partial(theirs, *data)},
            2,
            rtol=1e-6,
            memory_limit=5 * sum(column.nbytes for column in data if column is not None),
        )
    y, mean, _ = sample(10**5, "probabilities")
    yield Case(
        "Isotonic calibration chart with a band, 100,000 rows",
        partial(drawn, ek.CalibrationDisplay.from_predictions, y, mean, kind="isotonic"),
        {"model-diagnostics": partial(drawn, plot_reliability_diagram, y, mean, n_bootstrap=100)},
        10,
        rtol=None,
    )
