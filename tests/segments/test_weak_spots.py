"""A segment is named only if it is reliably worse than the rest."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import make_scorer

import sk_evalkit as ek
from sk_evalkit._predictions import Predictions
from sk_evalkit._validation.keys import as_keys
from sk_evalkit.inference.resampling import Resampling
from sk_evalkit.scoring.resolve import as_metric
from sk_evalkit.segments.weak_spots import worse_than_rest
from tests.benchmarks.weak_spots import differs_from_reference, draw, named


@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        ("2% positives", "recall"),
        ("15 to 1,500 rows", "accuracy"),
        ("log-normal errors", "rmse"),
        ("log-normal, unequal", "mean_bias"),
        ("unlike in risk", "roc_auc"),
    ],
)
def test_equal_segments_are_seldom_named(scenario, name):
    assert sum(bool(named(scenario, name, seed, n_resamples=100)) for seed in range(60)) <= 3


@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        ("15 to 1,500 rows", "profit"),
        ("unlike in level", "normalized_gini"),
        ("one narrow in y", "r2"),
    ],
)
def test_size_and_spread_are_no_weakness(scenario, name):
    assert not any(named(scenario, name, seed) for seed in range(3))


def test_a_weak_segment_comes_with_its_value_and_the_rests():
    rows, keys = draw("one is noise", 0)
    (spot,) = named("one is noise", "roc_auc", 0)
    y, proba, own = rows.truth.codes, rows.outputs["probabilities"], keys.codes == 0
    assert (spot.key, spot.n_rows, spot.per_row) == (0, 200, False)
    assert spot.value == pytest.approx(ek.roc_auc_score(y[own], proba[own]))
    assert spot.rest == pytest.approx(ek.roc_auc_score(y[~own], proba[~own]))
    assert spot.p_value < 0.01
    assert [spot.key for spot in named("one has twice the error", "r2", 0)] == [0]


def test_a_bias_counts_by_its_size():
    y = np.random.default_rng(0).normal(size=3000)
    keys = as_keys(pd.Series(np.repeat(list("abc"), 1000), name="shop"), "by")
    rows = Predictions.read(y, values=np.repeat([-0.5, 0.5, 0.5], 1000))
    assert not worse_than_rest(as_metric("mean_bias"), rows, keys, Resampling())
    rows = Predictions.read(y, values=np.repeat([0.1, -1, 0.1], 1000))
    (spot,) = worse_than_rest(as_metric("mean_bias"), rows, keys, Resampling())
    assert spot.name == "shop = b"


def test_a_small_segment_that_missed_the_large_errors_is_no_better_than_a_reference():
    runs = [differs_from_reference("log-normal, unequal", "rmse", seed, 100) for seed in range(6)]
    assert sum(runs) <= 1


def test_one_segment_has_no_rest():
    rows, keys = draw("200 rows each", 0)
    assert not worse_than_rest(as_metric("ks"), rows, as_keys(0 * keys.codes, "by"), Resampling())


def findings_on(y, by, **options):
    report = ek.evaluate_predictions(y, by=by, n_resamples=100, **options)
    return [finding for finding in report.findings if "elsewhere" in finding]


@pytest.mark.parametrize("name", ["profit", "lift@10%", "gain@10%", "selection_rate"])
def test_a_flawless_model_is_nowhere_worse(name):
    rng, by = np.random.default_rng(0), np.arange(3000) % 3
    y = rng.random(3000) < np.array([0.05, 0.3, 0.6])[by]
    prices = {"tp_value": 50 + 50 * by, "fp_value": -30} if name == "profit" else {}
    assert not findings_on(y, by, y_pred=y, y_score=y + rng.random(3000), metrics=[name], **prices)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_total_names_the_segment_that_earns_less_per_row(is_ours):
    y, by = np.tile([1, 0], 1000), np.repeat(["large", "small"], [1600, 400])
    called = np.where(by == "large", np.tile([1, 0, 0, 0], 500), y)
    earned = {"metrics": {"Profit": make_scorer(lambda y, called: 8.0 * (y @ called))}}
    (finding,) = findings_on(
        y, by, y_pred=called, **{"metrics": ["profit"], "tp_value": 8} if is_ours else earned
    )
    assert "in segment large (1,600 rows): Profit per row is 2 there and 4 elsewhere" in finding
