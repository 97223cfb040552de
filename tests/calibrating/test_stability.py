from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek

psi = ek.population_stability_index

RNG = np.random.default_rng(0)
OLD, NEW = RNG.normal(size=1000), RNG.normal(0.3, 1, 700)
GRADED = np.repeat([0.02, 0.05, 0.11, 0.35, 0.7], 200)


def index_of(old, new):
    old, new = np.divide(old, np.sum(old)), np.divide(new, np.sum(new))
    return (new - old) @ np.log(new / old)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
@pytest.mark.parametrize(
    "values",
    [GRADED, OLD, 1 + 1e-9 * OLD**2 + (OLD > 0), np.repeat([0.1, 0.3, 0.1 + 0.2], 9)],
    ids=["grades", "continuous", "crowded", "nearly tied"],
)
@pytest.mark.parametrize("edges", [None, [0.05, 0.11, 0.3, 0.35, 0.7]])
def test_a_narrower_copy_has_not_drifted(values, dtype, edges):
    assert psi(values, values.astype(dtype), edges=edges) == 0
    assert psi(values.astype(dtype), values, edges=edges) == 0


def test_cuts_lie_between_values():
    for copy in (GRADED.astype("f4").tolist(), GRADED - 1e-4, GRADED + 1e-4):
        assert psi(GRADED, copy) == psi(copy, GRADED.round(2)) == 0
    assert_allclose(ek.stability_table(GRADED, GRADED).index.left[1:], [0.035, 0.08, 0.23, 0.525])
    neighbours = np.array([1, np.nextafter(1, 2)])
    assert_allclose(psi(neighbours, neighbours[[0, 1, 1]]), index_of([1, 1], [1, 2]))


def test_table():
    table = ek.stability_table(OLD, NEW, confidence=0.99)
    assert_allclose(table["reference"], 0.1)
    assert_allclose(table["current"], pd.cut(NEW, table.index).value_counts() / 700)
    assert_allclose(table["psi"].sum(), [psi(OLD, NEW), index_of([1] * 10, table["current"])])
    assert_allclose(table["noise_psi"], stats.chi2.ppf(0.99, 9) * (1 / 1000 + 1 / 700))


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, pa.array, pd.array, pd.Categorical])
@pytest.mark.parametrize("pair", [("a", "b"), (False, True), (1, 2), (0.5, 1.5)])
def test_categories_and_missing_values(wrap, pair):
    old, new = (
        wrap([pair[0]] * a + [pair[1]] * b + [None] * c) for a, b, c in [(5, 4, 1), (2, 3, 4)]
    )
    table = ek.stability_table(old, new)
    assert_allclose(table["current"], [2 / 9, 3 / 9, 4 / 9])
    assert table.index.isna().tolist() == [False, False, True]
    assert_allclose(psi(old, new), index_of([5, 4, 1], [2, 3, 4]))


def test_new_categories_and_new_gaps():
    grades = pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)
    table = ek.stability_table(grades, ["high", "new"])
    assert table.index.tolist() == ["low", "high", "new"]
    assert_allclose(table["psi"], np.array([1, 0, 1]) * 0.4999 * np.log(5000))
    gaps = ek.stability_table([Decimal(1), Decimal(2)], [np.nan, np.nan])
    assert gaps["current"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("old", [np.where(OLD > 1, np.nan, OLD), OLD.round().astype(str)])
def test_counts_repeat_rows(old):
    counts, new = RNG.integers(3, size=1000), old[:300]
    pd.testing.assert_frame_equal(
        ek.stability_table(old, new, reference_weight=counts, weight_kind="counts"),
        ek.stability_table(old.repeat(counts), new),
    )
    with pytest.raises(ValueError, match="weight_kind"):
        ek.stability_table(old, new, reference_weight=counts)


@pytest.mark.parametrize(("n", "spread"), [(40, 0), (600, 0), (2000, 1)])
def test_noise_stays_below_its_limit(n, spread):
    rng = np.random.default_rng(1)

    def draw():
        return rng.normal(size=1000), rng.normal(size=n), rng.gamma(2, size=n) ** spread

    old, new, weights = draw()
    limit = ek.stability_table(old, new, current_weight=weights)["noise_psi"].iloc[0]
    values = [psi(old, new, actual_weight=w) for old, new, w in (draw() for _ in range(500))]
    assert 0.02 <= np.mean(np.greater(values, limit)) <= 0.08


def test_constant_reference():
    with pytest.warns(UndefinedMetricWarning, match="constant"):
        assert ek.stability_table([1, 1], [1, 2, None])["psi"].isna().all()
    assert psi(["a", "a"], ["a"]) == 0
    assert_allclose(psi([1, None], [1, 1, None]), index_of([1, 1], [2, 1]))


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ([1, 2], ["1", "2"], {}, "both to numbers"),
        (["a"], ["a"], {"edges": [1]}, "reference holds categories"),
        ([1, 2], [1, np.inf], {}, "current contains infinity"),
        (np.arange(2000).astype(str), ["a"], {}, "row ids"),
        (np.eye(2), np.eye(2), {}, "one column"),
        ([], [1], {}, "reference is empty"),
        ([1, 2], [1, 2], {"current_weight": [1]}, "current_weight has 1"),
    ],
)
def test_bad_input(old, new, options, message):
    with pytest.raises(ValueError, match=message):
        ek.stability_table(old, new, **options)


def test_points_on_an_edge_keep_the_side_that_they_have_in_the_gains_table():
    old, new, low = [600, 600, 620, 640], [600, 620, 620, 640], {"positive_scores": "low"}
    table = ek.stability_table(old, new, edges=[600], **low)
    assert table["current"].tolist() == [0.25, 0.75]
    assert table.loc[600, "reference"] == 0.5
    assert ek.gains_table([1, 0, 1, 0], old, edges=[600], **low)["count"].tolist() == [2, 2]
    assert psi(old, new, edges=[600], **low) == pytest.approx(0.25 * np.log(3))
