import datetime as dt
import enum
import pickle
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from sk_evalkit._validation.keys import as_keys, as_segments

CODES = [2, 0, 1, 0, 2, 2]
GRADES = ["low", "mid", "high"]
DAYS = [dt.date(2024, month, 1) for month in (1, 2, 11)]
ZONED = list(pd.DatetimeIndex(DAYS, tz="Europe/Paris"))
Size = enum.Enum("Size", {"SMALL": "s", "MEDIUM": "m", "LARGE": "l"})

PLAIN = {
    "text": ["a", "b", "nan"],
    "small": [-1, 0, 2],
    "huge": [2**60, 2**60 + 1, 2**62],
    "halves": [0.5, 1.0, 1.5],
    "bytes": [b"a", b"b", b"\xff"],
    "times": [dt.datetime(2024, 1, 1, hour) for hour in (1, 2, 11)],
    "zoned": ZONED,
    "decimals": [Decimal("1.5"), Decimal("2.5"), Decimal("10.5")],
}
OBJECTS = {
    "dates": DAYS,
    "uuids": [uuid.UUID(int=number) for number in (1, 5, 2**100)],
    "tuples": [("a", 2), ("a", 10), ("b", 1)],
    "tuples_with_gaps": [("a", 1), ("a", None), ("b", 1)],
    "periods": list(pd.period_range("2024-09", periods=3, freq="M")),
    "intervals": list(pd.IntervalIndex.from_breaks([0, 5, 10, 100])),
    "enums": list(Size),
}
HOLDERS = {
    "list": list,
    "objects": lambda rows: pd.Series(rows, dtype=object),
    "polars": pl.Series,
    "arrow": pa.array,
    "chunks": lambda rows: pa.chunked_array([pa.array(rows)[:2], pa.array(rows)[2:]]),
    "arrow_in_pandas": lambda rows: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(rows))),
}


def check(holder, values):
    rows = [values[code] for code in CODES]
    keys = pickle.loads(pickle.dumps(as_keys(holder(rows), "by")))
    assert_array_equal(keys.codes, CODES)
    assert keys.index.tolist() == values

    keys = as_keys(holder([None, *rows]), "by", missing="keep")
    assert_array_equal(keys.codes, [3, *CODES])
    assert keys.index[:3].tolist() == values
    assert keys.index.isna().tolist() == [False, False, False, True]
    with pytest.raises(ValueError, match="groups contains missing values, first at row 6"):
        as_keys(holder([*rows, None]), "groups")


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("kind", PLAIN)
def test_every_library_gives_the_same_keys(holder, kind):
    check(HOLDERS[holder], PLAIN[kind])


@pytest.mark.parametrize("holder", [list, pd.Series])
@pytest.mark.parametrize("kind", OBJECTS)
def test_objects_are_keys(holder, kind):
    check(holder, OBJECTS[kind])


@pytest.mark.parametrize("dtype", ["U3", "S3", "i1", "u8", "f2", "f4", "M8[D]", "m8[s]"])
def test_numpy_columns(dtype):
    assert_array_equal(as_keys((np.array(CODES) + 100).astype(dtype), "by").codes, CODES)


@pytest.mark.parametrize(
    "holder",
    [
        lambda rows: pd.Series(pd.Categorical(rows, ["unused", *GRADES])),
        lambda rows: pl.Series(rows, dtype=pl.Enum(["unused", *GRADES])),
        lambda rows: pa.array(pd.Categorical(rows, GRADES, ordered=True)),
    ],
)
def test_categories_keep_their_order(holder):
    check(holder, GRADES)


@pytest.mark.parametrize(
    "holder",
    [
        lambda rows: pl.Series(rows, dtype=pl.Categorical),
        lambda rows: pa.array(rows).dictionary_encode(),
        lambda rows: pd.arrays.ArrowExtensionArray(pa.array(rows).dictionary_encode()),
    ],
)
def test_a_dictionary_in_the_order_of_the_rows_is_sorted(holder):
    check(holder, ["a", "b", "c"])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_several_columns(frame):
    columns = {"region": ["s", "n", "s", None, "s"], "year": [2, 2, 1, 1, 2]}
    keys = as_keys(frame(columns), "by", missing="keep")
    assert_array_equal(keys.codes, [2, 0, 1, 3, 2])
    assert keys.index.names == ["region", "year"]
    assert keys.index[:3].tolist() == [("n", 2), ("s", 1), ("s", 2)]
    some = keys.take(np.array([0, 1]))
    assert_array_equal(some.codes, [1, 0])
    assert some.index.tolist() == [("n", 2), ("s", 2)]


def test_a_list_of_columns_a_matrix_and_a_mask():
    table = pd.DataFrame({"a": [1, 1, 0], "b": [5, 4, 9]})
    for by in [table.a, table.b], table.to_numpy(), table.to_numpy().tolist():
        assert_array_equal(as_keys(by, "by").codes, [2, 1, 0])
    masked = np.ma.array([1, 2, 3], mask=[True, False, False])
    assert_array_equal(as_keys(masked, "by", missing="keep").codes, [2, 0, 1])


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("region", "one entry per row"),
        ([], "empty"),
        ([1, "1"] * 50, "mixes text and numbers"),
        (np.linspace(0, 1, 100), "continuous values"),
        (pd.date_range("2024", periods=100, freq="s"), "most segments would be one row"),
        ([1, 2], "inconsistent lengths"),
        (pd.Series([[1], [2]]), "one key per row"),
    ],
)
def test_mistakes_are_named(by, message):
    with pytest.raises(ValueError, match=message):
        as_segments(by, 100)
