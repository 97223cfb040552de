"""Encode the keys that put rows into segments or groups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from numbers import Number
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from sk_evalkit._typing import Array, Ints

if TYPE_CHECKING:
    import pandas as pd

# Fractions can be keys, as half stars are. This many distinct ones are measurements.
MAX_FRACTIONS = 500
# Up to this many keys make a table that can be read, however few rows each has.
FEW_KEYS = 30


@dataclass(frozen=True, eq=False)
class Level:
    """One column of keys: its distinct values in order, and each key's place among them.

    The place after the last value stands for a missing one.
    """

    name: Any
    values: Any
    places: Ints

    def take(self, keys: Array) -> Level:
        """Keep some keys."""
        return replace(self, places=self.places[keys])

    def index(self) -> pd.Index[Any]:
        """List this column's value for each key."""
        import pandas as pd

        values = pd.Index(self.values, name=self.name, tupleize_cols=False).infer_objects()
        is_missing = self.places == len(values)
        if not is_missing.any():
            return cast("pd.Index[Any]", values.take(self.places))
        if values.dtype.kind in "biu":  # as floats, large ids would lose digits
            values = pd.Index(pd.array(values.to_numpy()), name=self.name)
        filled = values.array.take(np.where(is_missing, -1, self.places), allow_fill=True)
        return cast("pd.Index[Any]", pd.Index(filled, name=self.name, tupleize_cols=False))


@dataclass(frozen=True, eq=False)
class Keys:
    """Each row's key, as a code from 0 to `n_keys` - 1. Every code occurs.

    Codes follow the keys' own order, with missing keys last, whatever the order of the rows.
    """

    codes: Ints
    levels: tuple[Level, ...]

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_keys(self) -> int:
        """The number of distinct keys."""
        return len(self.levels[0].places)

    @cached_property
    def index(self) -> pd.Index[Any]:
        """The key of each code, with a level for each column if there are several."""
        import pandas as pd

        columns = [level.index() for level in self.levels]
        return columns[0] if len(columns) == 1 else pd.MultiIndex.from_arrays(columns)

    def label(self, code: int) -> str:
        """Write a key for a reader."""
        key = self.index[code]
        return " / ".join(map(write_key, key)) if len(self.levels) > 1 else write_key(key)

    def describe(self, code: int) -> str:
        """Write a key with the names of its columns, as in "region = north, year = 2024"."""
        parts = self.index[code] if len(self.levels) > 1 else [self.index[code]]
        return ", ".join(
            write_key(part) if level.name is None else f"{level.name} = {write_key(part)}"
            for level, part in zip(self.levels, parts, strict=True)
        )

    def take(self, rows: Array | slice) -> Keys:
        """Keep some rows, and only the keys that they hold."""
        present, codes = renumber(self.codes[rows], self.n_keys)
        return Keys(codes, tuple(level.take(present) for level in self.levels))


def as_keys(values: Any, name: str, *, missing: Literal["error", "keep"] = "error") -> Keys:
    """Encode a column, or several, of any type that can name a group of rows."""
    if isinstance(values, Keys):
        return values
    first, *others = (_encode(column, title, name) for title, column in _columns(values, name))
    for other in others:
        if len(other) != len(first):
            raise ValueError(
                f"The columns of {name} have inconsistent lengths: {len(first)} and {len(other)}."
            )
        first = _cross(first, other)
    if missing == "error":
        for level in first.levels:
            if (is_missing := level.places == len(level.values)).any():
                row = is_missing[first.codes].argmax()
                raise ValueError(f"{name} contains missing values, first at row {row}.")
    return first


def as_segments(by: Any, n_rows: int) -> Keys:
    """Encode `by`, in which missing keys form a segment and row ids are a mistake."""
    keys = as_keys(by, "by", missing="keep")
    if len(keys) != n_rows:
        raise ValueError(
            f"Inputs have inconsistent lengths: by has {len(keys)} rows, the data has {n_rows}."
        )
    if keys.n_keys > max(FEW_KEYS, 0.9 * n_rows):
        raise ValueError(
            f"by has {keys.n_keys:,} distinct values in {n_rows:,} rows, so most segments would "
            "be one row. Bin amounts with pandas.qcut, and times with .dt.to_period('M')."
        )
    return keys


def write_key(key: Any) -> str:
    """Write one column's key, without the zeros that its type would add."""
    import pandas as pd

    if pd.api.types.is_scalar(key) and pd.isna(key):
        return "(missing)"
    if isinstance(key, pd.Timestamp) and key == key.normalize():
        return str(key.date())
    if isinstance(key, pd.Interval):
        return f"{str(key)[0]}{write_key(key.left)}, {write_key(key.right)}{str(key)[-1]}"
    return str(key).removesuffix(".0") if isinstance(key, float) else str(key)


def renumber(codes: Array, size: int) -> tuple[Ints, Ints]:
    """Close the gaps in codes below `size`. Return those that occur, and the new codes."""
    if size > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    codes = codes.astype(np.intp, copy=False)
    occurs = np.zeros(size, dtype=bool)
    occurs[codes] = True
    return np.flatnonzero(occurs), codes if occurs.all() else (occurs.cumsum() - 1).take(codes)


def _cross(first: Keys, second: Keys) -> Keys:
    pairs = first.codes * second.n_keys + second.codes
    present, codes = renumber(pairs, first.n_keys * second.n_keys)
    in_first, in_second = np.divmod(present, second.n_keys)
    levels = [level.take(in_first) for level in first.levels]
    return Keys(codes, (*levels, *(level.take(in_second) for level in second.levels)))


def _library(values: Any) -> str:
    return type(values).__module__.partition(".")[0]


def _columns(values: Any, name: str) -> list[tuple[Any, Any]]:
    """Split a frame, a matrix, or a list or dict of columns into its titled columns."""
    columns: list[tuple[Any, Any]]
    if isinstance(values, (str, bytes, set)) or not hasattr(values, "__len__"):
        raise ValueError(
            f"{name} must be a column with one entry per row, or a frame of such columns, "
            f"got {values!r:.60}."
        )
    if hasattr(values, "column_names"):  # Arrow
        columns = list(zip(values.column_names, values.columns, strict=True))
    elif hasattr(values, "get_columns"):  # polars
        columns = [(column.name, column) for column in values.get_columns()]
    elif isinstance(values, Mapping) or hasattr(values, "columns"):
        columns = list(values.items())
    elif hasattr(values, "nlevels"):  # a pandas index
        columns = [(title, values.get_level_values(i)) for i, title in enumerate(values.names)]
    elif isinstance(values, (list, tuple)) and values and isinstance(values[0], list):
        return _columns(np.array(values, dtype=object), name)
    elif isinstance(values, (list, tuple)) and values and getattr(values[0], "shape", ()):
        columns = [one for column in values for one in _columns(column, name)]
    elif isinstance(values, np.ndarray) and values.ndim == 2:
        columns = [(None, column) for column in values.T]
    elif len(getattr(values, "shape", [0])) == 1:
        title = getattr(values, "name", None)
        columns = [(None if title == "" else title, values)]
    else:
        raise ValueError(f"{name} must be one column or several, got shape {values.shape}.")
    if not columns or not len(columns[0][1]):
        raise ValueError(f"{name} is empty.")
    return columns


def _encode(column: Any, title: Any, name: str) -> Keys:
    """Encode one column. Each reader gives its values in order, and codes with -1 for missing."""
    if _library(column) == "polars":
        values, codes = _read_polars(column, name)
    else:
        values, codes = _read(column, name)
    if codes.min() < 0:
        codes = np.where(codes < 0, np.intp(len(values)), codes)
    places, codes = renumber(codes, len(values) + 1)
    _refuse_continuous(values, len(codes), name)
    return Keys(codes, (Level(title, values, places),))


def _refuse_continuous(distinct: Any, n_rows: int, name: str) -> None:
    is_float = getattr(distinct.dtype, "kind", None) == "f"
    if is_float and len(distinct) > min(MAX_FRACTIONS, max(FEW_KEYS, n_rows / 4)):
        numbers = np.asarray(distinct, dtype=float)
        if len(fractions := numbers[np.ceil(numbers) > numbers]):
            raise ValueError(
                f"{name} holds continuous values, such as {fractions[len(fractions) // 2]:.6g}. "
                "Bin them first, for example with pandas.qcut."
            )


def _read(column: Any, name: str) -> tuple[Any, Array]:
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iu" and not np.ma.is_masked(column):
        array = np.asarray(column)
        low, high = int(array.min()), int(array.max())
        if high - low < len(array) and high < 2**63:
            codes = array.astype(np.intp, copy=False)
            return np.arange(low, high + 1, dtype=dtype), codes - low if low else codes
    if isinstance(dtype, np.dtype) and dtype.kind == "f":  # a sample may settle it at once
        sample = np.asarray(column)[:: 1 + len(column) // (4 * MAX_FRACTIONS)]
        _refuse_continuous(np.unique(sample), len(column), name)

    import pandas as pd

    if hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type"):  # a dictionary, in pandas
        column = pd.Series(column).array.__arrow_array__()  # type: ignore[attr-defined]
    if _library(column) == "pyarrow":
        if not getattr(column.type, "ordered", True):  # its dictionary is in the rows' order
            column = column.cast(column.type.value_type)
        column = column.to_pandas(integer_object_nulls=True, date_as_object=False)
    elif np.ma.is_masked(column):
        column = column.tolist()
    if _library(column) != "pandas" and not isinstance(column, np.ndarray):
        column = np.fromiter(column, dtype=object, count=len(column))
    if isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):
        categories = pd.Categorical(column)
        every = np.arange(len(categories.categories))
        return pd.Categorical.from_codes(every, dtype=categories.dtype), categories.codes
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError) as error:
        raise ValueError(f"{name} must hold one key per row ({error}).") from error
    values = pd.Index(
        np.asarray(found, np.float32) if dtype == "f2" else found, tupleize_cols=False
    )
    order = _order(values.tolist(), name) if values.dtype == object else values.argsort()
    rank = np.full(len(order) + 1, -1)
    rank[order] = np.arange(len(order))
    return values.take(order).infer_objects(), rank.take(codes)


def _order(found: list[Any], name: str) -> Ints:
    """Sort Python objects. Those without an order go by their text, so that rows play no part."""
    if found and all(type(one) is type(found[0]) for one in found) and isinstance(found[0], Enum):
        place = {member: position for position, member in enumerate(type(found[0]))}
        found = [place.get(member, member.value) for member in found]
    try:
        order = sorted(range(len(found)), key=found.__getitem__)
    except TypeError:
        text = next((one for one in found if isinstance(one, str)), None)
        number = next((one for one in found if isinstance(one, Number)), None)
        if text is not None and number is not None:
            raise ValueError(
                f"{name} mixes text and numbers, such as {text!r} and {number!r}."
            ) from None
        order = sorted(range(len(found)), key=lambda position: repr(found[position]))
    return np.array(order, dtype=np.intp)


def _read_polars(column: Any, name: str) -> tuple[Any, Array]:
    """Read a polars column without pyarrow, and without a Python object for each row."""
    import pandas as pd
    import polars as pl

    dtype = column.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        if dtype != pl.Enum:
            column = column.cast(pl.Enum(column.unique().drop_nulls().cast(pl.String).sort()))
        names = column.dtype.categories.to_numpy()
        codes = column.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return pd.Categorical(names, names, ordered=True) if dtype == pl.Enum else names, codes
    if dtype.is_integer() and column.has_nulls():  # as floats, large ids would lose digits
        whole = pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
        return _read(whole, name)
    if dtype.is_nested():
        return _read(column.to_list(), name)
    values, codes = _read(column.to_numpy(), name)
    if zone := getattr(dtype, "time_zone", None):
        values = values.tz_localize("UTC").tz_convert(zone)
    return values, codes
