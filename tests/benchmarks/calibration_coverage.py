"""Print how often calibrated predictions fail the tests, and how often the intervals cover.

python -m tests.benchmarks.calibration_coverage [runs]
"""

import sys
import warnings

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek
from sk_evalkit.calibrating.isotonic import isotonic_band, isotonic_steps
from sk_evalkit.calibrating.outcomes import Bins
from sk_evalkit.calibrating.reading import outcomes_of, read_columns
from tests.calibrating.samples import SCENARIOS


def band_coverage(sample):
    """Return the share of the rows whose true mean lies within the isotonic band."""
    options, kind = sample.options, sample.options["weight_kind"]
    predictions = read_columns(sample.y, sample.mean, pos_label=None, labels=None, **options)
    steps = isotonic_steps(Bins.of_predictions(outcomes_of(predictions, kind == "counts")))
    mean = steps.rows.predicted
    low, high = map(steps.for_rows, isotonic_band(steps, 0.025))
    return np.mean(~((mean < low) | (mean > high)))


def measure(sample):
    result = ek.calibration(sample.y, sample.mean, **sample.options)
    table = result.table.dropna()
    covered = table["expected"].between(table["low"], table["high"]).mean()
    return result.p_value < 0.05, result.low <= 1 <= result.high, covered, band_coverage(sample)


if __name__ == "__main__":
    warnings.simplefilter("ignore", UndefinedMetricWarning)
    n_runs = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| Calibrated data | p < 0.05 | Total covered | Bins covered | Band covers |")
    print("|---|--:|--:|--:|--:|")
    for name, draw in SCENARIOS.items():
        rng = np.random.default_rng(2024)
        shares = np.mean([measure(draw(rng)) for _ in range(n_runs)], axis=0)
        print(f"| {name} |", " | ".join(f"{100 * one:.1f}" for one in shares), "|", flush=True)
