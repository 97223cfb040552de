import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import UndefinedMetricWarning

import sk_evalkit as ek

RNG = np.random.default_rng(0)
POINTS = RNG.integers(50, 70, 300) * 10
BAD = RNG.random(300) < (720 - POINTS) / 400
AMOUNTS = RNG.gamma(0.5, POINTS) * (RNG.random(300) < 0.6)
GRADES = ["AAA", "AA", "A", "BBB", "BB"]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("wrap", [np.asarray, pd.Series])
@pytest.mark.parametrize("y", [[1, 0] * 4, np.arange(8) / 3], ids=["classes", "amounts"])
def test_edges_select_what_numpy_does(dtype, wrap, y):
    score = np.array([0.7, 0.7, 0.1, 0.1, 0.3, 0.9, 0.05, 0.35], dtype)
    edges = [0.7, 0.35, 0.3, 0.1]
    table = ek.gains_table(y, wrap(score), edges=edges[::-1])
    assert table["count"].cumsum().tolist() == [3, 4, 5, 7, 8]
    assert table["cut_off"].tolist() == [*edges, -np.inf]
    low = ek.gains_table(y, wrap(score), edges=edges, positive_scores="low")
    assert low["count"].cumsum().tolist() == [3, 4, 5, 7, 8]
    assert low["cut_off"].tolist() == [*edges[::-1], np.inf]


def test_float32_columns_of_other_libraries():
    score = [0.7, 0.7, 0.1, 0.1]
    for column in (pl.Series(score, dtype=pl.Float32), pd.array(score, dtype="Float32")):
        assert ek.gains_table([1, 1, 0, 0], column, edges=[0.7])["count"].tolist() == [2, 2]


def test_low_points_keep_the_side_of_an_edge():
    table = ek.gains_table(BAD, POINTS, edges=[650, 550, 600], positive_scores="low")
    selected = [edge >= POINTS for edge in table["cut_off"]]
    assert table["cut_off"].tolist() == [550, 600, 650, np.inf]
    assert table["positives"].cumsum().tolist() == [BAD[rows].sum() for rows in selected]
    assert table["min_score"].tolist() == [500, 560, 610, 660]
    assert table["max_score"].tolist() == [550, 600, 650, 690]


@pytest.mark.parametrize("side", ["high", "low"])
@pytest.mark.parametrize("kind", ["points", "grades", "huge"])
def test_cut_offs_rebuild_their_table(side, kind):
    score = {
        "points": POINTS,
        "grades": pd.Categorical.from_codes((690 - POINTS) // 40, GRADES, ordered=True),
        "huge": POINTS + 2**62,
    }[kind]
    table = ek.gains_table(BAD, score, 4, ties="keep", positive_scores=side)
    cuts = table["cut_off"][:-1]
    counts = [(score >= cut if side == "high" else score <= cut).sum() for cut in cuts]
    assert table["count"].cumsum().tolist() == [*counts, 300]
    again = ek.gains_table(BAD, score, edges=table["cut_off"][::-1], positive_scores=side)
    pd.testing.assert_frame_equal(again, table)


def test_grades_come_in_their_declared_order():
    grades = pd.Categorical.from_codes((690 - POINTS) // 40, GRADES, ordered=True)
    table = ek.gains_table(BAD, grades, edges=["AA", "BBB"])
    assert table[["min_score", "max_score"]].to_numpy().tolist() == [
        ["BBB", "BB"],
        ["AA", "A"],
        ["AAA", "AAA"],
    ]
    with pytest.raises(ValueError, match="among the grades"):
        ek.gains_table(BAD, grades, edges=["C"])


def test_amounts():
    weights = RNG.integers(3, size=300)
    table = ek.gains_table(AMOUNTS, POINTS, 5, ties="keep", sample_weight=weights)
    totals = [(AMOUNTS * weights)[cut <= POINTS].sum() for cut in table["cut_off"]]
    assert_allclose(table["amount"].cumsum(), totals)
    assert_allclose(table["gain"], np.divide(totals, totals[-1]))
    assert_allclose(table["bin_lift"], table["rate"] / np.average(AMOUNTS, weights=weights))
    assert "ks" not in table
    pd.testing.assert_frame_equal(
        ek.gains_table(AMOUNTS, POINTS, sample_weight=weights),
        ek.gains_table(AMOUNTS.repeat(weights), POINTS.repeat(weights)),
    )
    halves = ek.gains_table(BAD / 2, POINTS)
    assert_allclose(halves["lift"], ek.gains_table(BAD, POINTS)["lift"])
    with pytest.warns(UndefinedMetricWarning, match="not above 0"):
        assert ek.gains_table(-AMOUNTS, POINTS)["gain"].isna().all()


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, 2, 1], {}, "pass pos_label"),
        ([1, 2, 3], {"pos_label": 3}, "3 classes"),
        (pd.Categorical([1, 2, 3]), {}, "3 classes"),
        (["a", "b", "c"], {}, "3 classes"),
        ([0.5, np.nan, 2], {}, "NaN"),
        ([0, 1, 1], {"edges": 2}, "edges must be a list"),
        ([0, 1, 1], {"edges": [np.nan]}, "edges contains NaN"),
    ],
)
def test_bad_input(y, options, message):
    with pytest.raises(ValueError, match=message):
        ek.gains_table(y, [1, 2, 3], **options)
