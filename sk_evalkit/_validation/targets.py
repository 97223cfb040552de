"""Tell numbers from classes and categories, where a function takes either."""

from typing import Any

import numpy as np

from sk_evalkit._typing import Array
from sk_evalkit._validation.arrays import (
    as_array,
    as_numbers,
    as_weights,
    check_one_column,
    counted_rows,
)


def declares_categories(values: Any) -> bool:
    """Tell a categorical column of pandas, polars or Arrow."""
    dtype = getattr(values, "dtype", getattr(values, "type", None))
    dtype = getattr(dtype, "pyarrow_dtype", dtype)
    return hasattr(dtype, "ordered") or type(dtype).__name__ in ("Categorical", "Enum")


def holds_numbers(y_true: Any) -> bool:
    """Tell numbers from text, booleans and categories, by the type or else the first row."""
    dtype = getattr(y_true, "dtype", None)
    if declares_categories(y_true) or getattr(dtype, "kind", "") == "b":
        return False
    # Converting a whole column of text would be slow.
    is_long = isinstance(y_true, list) or getattr(y_true, "shape", ())[:1] > (1,)
    start = getattr(y_true, "iloc", y_true)[:1] if is_long else y_true
    first = as_array(start, "y_true").flat[0]
    return not isinstance(first, (str, bytes, bool)) and hasattr(first, "__float__")


def holds_amounts(y_true: Any, sample_weight: Any) -> bool:
    """Tell numbers that cannot be two classes: they have fractions, or over two values."""
    if not holds_numbers(y_true):
        return False
    numbers = as_numbers(y_true, "y_true")
    if numbers.dtype.kind != "f" and 0 <= np.bitwise_or.reduce(numbers, axis=None) <= 1:
        return False
    return _varies_as_amounts(numbers[counted_rows(as_weights(sample_weight, len(numbers)))])


def _varies_as_amounts(numbers: Array) -> bool:
    low, high = float(numbers.min()), float(numbers.max())
    if not (low.is_integer() and high.is_integer()):
        return True
    return bool(((numbers != low) & (numbers != high)).any())


def numbers_with_gaps(values: Any, name: str) -> Array | None:
    """Convert a column of numbers, with NaN where one is missing. Return None for other columns."""
    if np.ma.is_masked(values):
        values = values.tolist()
    dtype = getattr(values, "dtype", getattr(values, "type", None))
    # Text is told by its type where it has one, because converting it is slow.
    if not isinstance(dtype, np.dtype) and "str" in str(dtype).lower():
        return None
    # Converted by NumPy, Arrow's nulls become NaN or None.
    is_arrow = type(values).__module__.startswith("pyarrow")
    array = as_array(np.asarray(values) if is_arrow else values, name)
    check_one_column(array, name)
    if array.dtype.kind in "iuf":
        return array
    if array.dtype != object:
        return None

    import pandas as pd

    is_given = pd.notna(array)
    kind = pd.api.types.infer_dtype(array[is_given])
    if kind not in ("integer", "floating", "mixed-integer-float", "decimal", "empty"):
        return None
    return np.where(is_given, array, np.nan).astype(np.float64)
