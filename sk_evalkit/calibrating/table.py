"""Lay the rows out in bins of the prediction or of any column, and tabulate the bins."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sk_evalkit._predictions import Predictions
from sk_evalkit._statistics.sorting import SortedScores
from sk_evalkit._typing import Array, Ints
from sk_evalkit._validation.arrays import check_lengths, counted_rows
from sk_evalkit._validation.keys import FEW_KEYS, Keys, as_keys, as_segments
from sk_evalkit._validation.targets import declares_categories, numbers_with_gaps
from sk_evalkit.calibrating.limits import Limits
from sk_evalkit.calibrating.outcomes import Bins, Outcomes

if TYPE_CHECKING:
    import pandas as pd

# Ten years of months are segments. More times than that are binned like numbers.
_FEW_TIMES = 120
_TIMES = ("date", "timedelta", "period")


@dataclass(frozen=True, eq=False)
class Layout:
    """Bins, and what each of them stands for: a key, or a range of some column."""

    bins: Bins
    keys: pd.Index[Any] | None = None
    ranges: tuple[Any, Any] | None = None
    """The lowest and the highest value in each bin, which are missing for the missing values."""
    name: Any = None

    @classmethod
    def by_prediction(cls, bins: Bins) -> Layout:
        """Describe bins of rows that are in order of their predictions."""
        return cls(bins, ranges=bins.ends(bins.rows.predicted))

    @classmethod
    def by_column(cls, rows: Outcomes, source: Predictions, by: Any, n_bins: int) -> Layout:
        """Split the outcomes of `source` by a column of the user's table, binned if need be."""
        import pandas as pd

        places = source.rows[counted_rows(source.weights)]
        numbers = _numbers_of(by)
        if numbers is not None:
            check_lengths(y_true=range(source.n_source_rows), by=numbers)
            if len(np.unique(numbers[places].astype(np.float64))) > max(n_bins, FEW_KEYS):
                bins, rising = _bin(rows, numbers[places], n_bins)
                return cls(bins, ranges=bins.ends(rising), name=_title(by))

        keys = as_keys(by, "by", missing="keep")
        check_lengths(y_true=range(source.n_source_rows), by=keys)
        if keys.n_keys > max(n_bins, _FEW_TIMES) and keys.index.inferred_type.startswith(_TIMES):
            # Times are binned by their places in the calendar.
            times = pd.to_datetime(keys.index) if keys.index.dtype == object else keys.index
            codes = np.where(times.isna(), np.nan, np.arange(len(times)))[keys.codes[places]]
            bins, rising = _bin(rows, codes, n_bins)
            ends = (np.nan_to_num(end, nan=-1).astype(np.intp) for end in bins.ends(rising))
            return cls(bins, ranges=(times[next(ends)], times[next(ends)]), name=times.name)
        return cls._by_keys(rows, as_segments(keys, source.n_source_rows).take(places))

    @classmethod
    def _by_keys(cls, rows: Outcomes, keys: Keys) -> Layout:
        # NumPy sorts narrow integers by their digits, in one or two passes.
        order = keys.codes.astype(np.min_scalar_type(keys.n_keys)).argsort(kind="stable")
        bins = Bins(rows.take(order), np.append(0, np.bincount(keys.codes).cumsum()))
        name = ", ".join(str(one) for one in keys.index.names if one is not None)
        return cls(bins, keys=keys.index, name=name or None)

    def table(self, limits: Limits, tail: float) -> pd.DataFrame:
        """Set each bin's mean outcome, with its interval, against its mean prediction."""
        import pandas as pd

        bins, columns = self.bins, dict[str, Any]()
        if self.ranges is not None:
            columns["min"], columns["max"] = self.ranges
        if bins.rows.weights is not None and bins.rows.weights_are_counts:
            columns["rows"] = bins.weight.astype(np.int64)
        else:
            columns["rows"] = bins.sizes
            if bins.rows.weights is not None:
                columns["weight"] = bins.weight
        columns["expected"], columns["observed"] = bins.expected, bins.observed
        columns["low"], columns["high"] = limits.interval(tail)
        columns["p_value"] = limits.p_values()
        columns["expected_total"] = bins.expected * bins.weight
        columns["observed_total"] = bins.total(bins.rows.observed, bins.rows.weights)
        index = pd.RangeIndex(1, len(bins) + 1, name="bin") if self.keys is None else self.keys
        return pd.DataFrame(columns, index=index)


def _title(by: Any) -> Any:
    return next(iter(by.columns)) if hasattr(by, "columns") else getattr(by, "name", None) or None


def _numbers_of(by: Any) -> Array | None:
    """Return `by` if it is one column of numbers."""
    if isinstance(by, list | tuple | range):
        is_column = len(by) > 0 and np.ndim(by[0]) == 0
    elif hasattr(by, "shape"):
        is_column = by.shape[1:] in ((), (1,)) and len(by.shape) > 0
    else:
        is_column = hasattr(by, "null_count")  # Arrow
    return numbers_with_gaps(by, "by") if is_column and not declares_categories(by) else None


def _bin(rows: Outcomes, numbers: Array, n_bins: int) -> tuple[Bins, Array]:
    """Make bins of equal weight along some numbers, and a last one of those that are missing."""
    is_missing = np.isnan(numbers)
    (given,) = np.nonzero(~is_missing)
    # The sort takes finite numbers only.
    order: Ints = given[SortedScores(-numbers[given].astype(np.float64).clip(-1e300, 1e300)).order]
    bins = Bins.of_ties(rows.take(order), numbers[order]).merged_evenly(n_bins)
    if len(given) < len(rows):
        order = np.append(order, np.flatnonzero(is_missing))
        bins = Bins(rows.take(order), np.append(bins.bounds, len(rows)))
    return bins, numbers[order]
