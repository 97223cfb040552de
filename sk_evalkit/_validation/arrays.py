"""Checks on numeric input and sample weights."""

from typing import Any, NoReturn

import numpy as np

from sk_evalkit._typing import Array, Floats


def as_array(values: Any, name: str) -> Array:
    """Convert to a non-empty array of one or two dimensions; a single column becomes 1-D."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ValueError(f"{name} contains missing (masked) values.")
    if not isinstance(values, np.ndarray) and _has_arrow_nulls(values):
        raise ValueError(f"{name} contains missing (null) values.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(
            f"{name} has rows of unequal length. Multilabel input must be a matrix of 0 and 1, "
            "as MultiLabelBinarizer makes."
        ) from error
    if array.ndim == 0:
        raise ValueError(
            f"{name} must be a dense array-like with one entry per row, "
            f"got {type(values).__name__}."
        )
    if array.ndim > 2:
        advice = ""
        if array.shape[2:] == (2,):
            advice = " Of a multilabel predict_proba, pass np.column_stack([p[:, 1] for p in it])."
        raise ValueError(f"{name} has too many dimensions: its shape is {array.shape}.{advice}")
    if array.size == 0:
        raise ValueError(f"{name} is empty.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _has_arrow_nulls(values: Any) -> bool:
    """Find the nulls of Arrow data, which NumPy can turn into some other row's value."""
    if not type(values).__module__.startswith("pyarrow"):
        return False
    return any(getattr(one, "null_count", 0) for one in getattr(values, "columns", [values]))


def column_names(table: Any) -> list[Any]:
    """List the names of a frame's columns, or nothing for an array."""
    return list(getattr(table, "column_names", getattr(table, "columns", ())))


def as_floats(values: Any, name: str) -> Floats:
    """Convert to float64. NaN is left to the caller, who finds it for free in a sum or range."""
    return as_numbers(values, name).astype(np.float64, copy=False)


def as_numbers(values: Any, name: str) -> Array:
    """Convert to numbers, leaving narrower ones for the caller to widen block by block."""
    array = as_array(values, name)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold real numbers, got dtype {array.dtype}.")
    try:
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers with no missing values ({error}).") from error


def as_column(values: Any, name: str) -> Floats:
    """Convert to one column of finite float64 numbers."""
    array = as_floats(values, name)
    check_one_column(array, name)
    finite_range(array, name)
    return array


def check_one_column(array: Array, name: str) -> None:
    """Refuse a matrix."""
    if array.ndim > 1:
        raise ValueError(f"{name} must be one column, got shape {array.shape}.")


def finite_range(array: Floats, name: str) -> tuple[float, float]:
    """Return the smallest and largest value, refusing NaN and infinity."""
    low, high = float(array.min()), float(array.max())
    if not -np.inf < low <= high < np.inf:
        raise_not_finite(**{name: array})
    return low, high


def raise_not_finite(**arrays: Floats) -> NoReturn:
    """Name the row that made a total or a range non-finite."""
    for name, array in arrays.items():
        if len(bad := np.argwhere(~np.isfinite(array))):
            what = "NaN or a missing value" if np.isnan(array[tuple(bad[0])]) else "infinity"
            raise ValueError(f"{name} contains {what}, first at row {bad[0][0]}.")
    raise ValueError(f"The values of {' and '.join(arrays)} are too large for float64 arithmetic.")


def check_lengths(**arrays: Any) -> None:
    """Refuse arguments with different numbers of rows."""
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(array)} rows" for name, array in arrays.items())
        raise ValueError(f"Inputs have inconsistent lengths: {lengths}.")


def as_weights(sample_weight: Any, n_rows: int, name: str = "sample_weight") -> Floats | None:
    """Check that weights are finite, not negative, not all zero, and one per row."""
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, name)
    check_one_column(weights, name)
    if len(weights) != n_rows:
        raise ValueError(
            f"Inputs have inconsistent lengths: {name} has {len(weights)} rows, "
            f"the data has {n_rows}."
        )
    low, high = finite_range(weights, name)
    if low < 0:
        raise ValueError(f"{name} contains a negative weight, {low:g}, at row {weights.argmin()}.")
    if high == 0:
        raise ValueError(f"{name} is zero for every row, which leaves nothing to score.")
    if not 1e-100 < high < 1e100:  # formulas multiply sums of weights
        raise ValueError(f"{name} is too extreme for float64 at {high:g}: rescale it.")
    return weights


def counted_rows(weights: Floats | None) -> Array | slice:
    """Index the rows that count: a zero weight is a deleted row."""
    return slice(None) if weights is None or weights.min() > 0 else np.flatnonzero(weights)


def keep_counted(weights: Floats | None, **arrays: Floats) -> tuple[Any, ...]:
    """Return the arrays and then the weights, without the rows of zero weight."""
    rows = counted_rows(weights)
    if weights is None or isinstance(rows, slice):
        return *arrays.values(), weights
    for name, array in arrays.items():
        finite_range(array, name)
    return *(array[rows] for array in arrays.values()), weights[rows]


def as_edges(edges: Any) -> Floats:
    """Check cut-offs between bins, and sort them. The outer bins are open, so infinities go."""
    cut_offs = as_floats(edges, "edges")
    check_one_column(cut_offs, "edges")
    if np.isnan(cut_offs).any():
        raise_not_finite(edges=cut_offs)
    return np.unique(cut_offs[np.isfinite(cut_offs)])
