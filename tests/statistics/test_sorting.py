import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import sk_evalkit as ek
from sk_evalkit._statistics.condensing import condense, merge_ties
from sk_evalkit._statistics.quantiles import largest
from sk_evalkit._statistics.sorting import SortedScores, even_cuts, sort_keys
from tests.samples import at_scale

N = 70_000  # several blocks, and enough to be condensed
SCORES = {
    "normal": lambda rng: rng.normal(size=N),
    "sorted": lambda rng: np.sort(rng.random(N)),
    "rounded": lambda rng: rng.random(N).round(3),
    "ties and a tail": lambda rng: np.maximum(rng.integers(9, size=N), rng.random(N)),
    "few values": lambda rng: rng.integers(-2, 3, N) * rng.choice([-1.0, 1.0], N),
    "float32": lambda rng: rng.random(N).astype(np.float32).astype(float),
    "offset": lambda rng: 1e9 + rng.random(N),
    "neighbours": lambda rng: np.append(1 + rng.integers(5000, size=N - 1) * 2.0**-52, -3),
    "outliers": lambda rng: rng.standard_cauchy(N) ** 3,
    "extremes": lambda rng: rng.normal(size=N) * 10.0 ** rng.integers(-320, 300, N),
}


@pytest.fixture(params=SCORES)
def rows(request):
    rng = np.random.default_rng(0)
    score = SCORES[request.param](rng)
    return rng.random(N) < stats.rankdata(score) / N / 2, score, rng.uniform(0.1, 2, N)


def test_order_and_ties_are_exact(rows):
    _, score, _ = rows
    ordered, expected = SortedScores(score), np.sort(score)[::-1]
    np.testing.assert_array_equal(score[ordered.order], expected)
    np.testing.assert_array_equal(np.sort(ordered.order), np.arange(N))
    np.testing.assert_array_equal(ordered.is_last[:-1], expected[1:] != expected[:-1])


@pytest.mark.parametrize("weighted", [False, True])
def test_large_rankings(rows, weighted):
    y, score, weights = rows
    options = {"sample_weight": weights if weighted else None}
    fpr, tpr, _ = sk.roc_curve(y, stats.rankdata(score), drop_intermediate=False, **options)
    assert ek.roc_auc_score(y, score, **options) == pytest.approx(sk.auc(fpr, tpr), rel=1e-11)
    assert ek.ks_score(y, score, **options) == pytest.approx(abs(tpr - fpr).max(), rel=1e-11)
    curve = ek.gain_curve(y, score, **options)
    np.testing.assert_allclose(curve.gain, tpr, rtol=1e-11)
    np.testing.assert_array_equal(curve.thresholds[1:], np.unique(score)[::-1])
    for fraction in (1e-6, 0.003, 0.1, 0.5, 0.999, 1):
        gain = np.interp(fraction, curve.fraction, curve.gain)
        assert ek.gain_score(y, score, fraction=fraction, **options) == pytest.approx(
            gain, rel=1e-9, abs=1e-13
        )


@pytest.mark.parametrize("ties", ["split", "keep"])
@pytest.mark.parametrize("weighted", [False, True])
def test_condensing_changes_no_table(rows, ties, weighted, monkeypatch):
    y, score, weights = rows
    options = {"ties": ties, "sample_weight": weights if weighted else None}
    condensed = ek.gains_table(y, score, **options)
    monkeypatch.setattr("sk_evalkit._statistics.ranking.condense", lambda *_: None)
    pd.testing.assert_frame_equal(
        condensed, ek.gains_table(y, score, **options), rtol=1e-10, atol=1e-12
    )


def test_condensing_keeps_few_rows_and_all_weight():
    rng = np.random.default_rng(0)
    y = rng.random(N) < 0.3
    is_positive, scores, weights = condense(y, rng.normal(size=N), None, 0.1)
    assert len(scores) < N / 20
    assert (weights.sum(), weights @ is_positive) == (N, y.sum())


def test_merging_ties_keeps_few_rows_and_all_weight():
    rng = np.random.default_rng(0)
    y, score = rng.random(N) < 0.3, rng.random(N).round(2)
    is_positive, scores, weights = merge_ties(y, score, None)
    assert len(scores) < N / 20
    assert (weights.sum(), weights @ is_positive) == (N, y.sum())
    assert merge_ties(y, rng.random(N), None) is None


def test_two_threads_sort_as_one():
    keys = np.random.default_rng(0).integers(1000, size=501)
    expected = np.sort(keys)
    with at_scale():
        sort_keys(keys)
    np.testing.assert_array_equal(keys, expected)


@pytest.mark.parametrize("weight", [0.1, 1e6 / 3, 1e9 / 7])
def test_rounding_does_not_decide_between_two_equally_even_cuts(weight):
    below = np.append(0, np.full(105, weight).cumsum())
    np.testing.assert_array_equal(even_cuts(below, 10), even_cuts(np.arange(106.0), 10))


@pytest.mark.parametrize("count", [1, 7, 300])
@pytest.mark.parametrize("n", [300, 20_000])
def test_the_largest_values(n, count):
    rng = np.random.default_rng(0)
    for values in (rng.normal(size=n), rng.integers(3, size=n) * 1.0, np.arange(n) % 32 * -1.0):
        np.testing.assert_array_equal(largest(values, count), np.sort(values)[::-1][:count])
