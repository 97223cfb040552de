"""Read the order that a column of grades declares, without importing the library that holds it."""

from typing import Any

import numpy as np

from sk_evalkit._typing import Array


def ordered_categories(values: Any, name: str) -> tuple[list[Any], Array] | None:
    """Return an ordered categorical's categories and each row's place among them, or else None.

    That is an ordered pandas categorical, a polars Enum or an ordered Arrow dictionary.
    """
    if isinstance(values, (np.ndarray, list)):
        return None
    column = _only_column(values)
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "ordered", False):
        column = getattr(column, "array", column)
        categories, codes = column.categories.tolist(), column.codes
    elif type(dtype).__name__ == "Enum":
        categories, codes = column.dtype.categories.to_list(), column.to_physical()
    elif getattr(getattr(dtype, "pyarrow_dtype", None), "ordered", False):
        return ordered_categories(getattr(column, "array", column).__arrow_array__(), name)
    elif dtype is None and getattr(getattr(column, "type", None), "ordered", False):
        column = column.combine_chunks() if hasattr(column, "chunks") else column
        categories, codes = column.dictionary.to_pylist(), column.indices
    else:
        return None
    codes = np.asarray(codes)
    if not len(codes):
        raise ValueError(f"{name} is empty.")
    # A missing value has the code -1 in pandas, and NaN elsewhere.
    if not codes.min() >= 0:
        raise ValueError(f"{name} contains a missing value, first at row {(codes >= 0).argmin()}.")
    return categories, codes.astype(np.intp)


def _only_column(values: Any) -> Any:
    """Take the column out of a frame that has just one."""
    if getattr(values, "shape", ())[1:] != (1,):
        return values
    if hasattr(values, "iloc"):
        return values.iloc[:, 0]
    return values[values.columns[0]] if hasattr(values, "to_series") else values[0]
