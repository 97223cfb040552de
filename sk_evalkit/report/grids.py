"""Lay tables out as rows of text, the first being the header."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sk_evalkit._numbers import decimals_apart, decimals_for, written
from sk_evalkit._validation.keys import write_key
from sk_evalkit._validation.options import is_number
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.plan import Plan

if TYPE_CHECKING:
    import pandas as pd

type Grid = list[list[str]]

MOST_ROWS, MOST_COLUMNS = 60, 20


def _cell(row: dict[str, float], decimals: int) -> str:
    text = written(row["value"], decimals)
    if not np.isnan(row.get("low", np.nan)):
        return f"{text} ({written(row['low'], decimals)} to {written(row['high'], decimals)})"
    return text if np.isnan(row.get("std", np.nan)) else f"{text} ± {written(row['std'], decimals)}"


def of_metrics(plan: Plan, names: list[str], assessments: Mapping[str, Assessment]) -> Grid:
    """Set the models side by side, with the columns that they share."""
    single, first = len(assessments) == 1, next(iter(assessments.values()))
    extras = ["pooled"] if single and "pooled" in first.columns else []
    if single or plan.task != "clustering":
        extras.append("baseline")
    grid = [["metric", *(["value"] if single else map(str, assessments)), *extras]]
    for name in names:
        rows = [one.row(name) for one in assessments.values()]
        shared = next((row for row in rows if not np.isnan(row["value"])), rows[0])
        others = [shared.get(key, np.nan) for key in extras]
        values = [row["value"] for row in rows]
        decimals = decimals_apart(values, whole=plan.metrics[name].unit == "total")
        cells = list(map(_cell, rows, decimals, strict=True))
        own = [_beside(one, max(decimals)) for one in others]
        grid.append([name, *cells, *map(written, others, own, strict=True)])
    return grid


def _beside(value: float, decimals: int) -> int:
    """Choose the decimals of a baseline or a pooled value, given those of the models' values."""
    if abs(value) >= 10:
        return min(decimals, decimals_for(value))
    return decimals if value % 1 == 0 else max(decimals, 3)


def of_frame(frame: pd.DataFrame) -> Grid:
    """Lay out a table with the same decimals down each column, cut to a readable size."""
    shown = frame.iloc[:MOST_ROWS, :MOST_COLUMNS]
    grid = [[", ".join(str(name or "") for name in frame.index.names), *map(str, shown.columns)]]
    columns = [_column(shown.iloc[:, place].tolist()) for place in range(shown.shape[1])]
    # An index would hand out float32 keys as float64, with all their false digits.
    levels = (shown.index.get_level_values(place).array for place in range(shown.index.nlevels))
    for key, *cells in zip(zip(*levels, strict=True), *columns, strict=True):
        grid.append([", ".join(map(write_key, key)), *cells])
    if shown.shape != frame.shape:
        left_out = np.subtract(frame.shape, shown.shape)
        words = [
            f"{n:,} more {noun}" for n, noun in zip(left_out, ("rows", "columns"), strict=True) if n
        ]
        grid.append([f"and {' and '.join(words)}", *[""] * shown.shape[1]])
    return grid


def _column(values: list[Any]) -> list[str]:
    if not all(map(is_number, values)):
        return list(map(str, values))
    finite = [abs(value) for value in values if np.isfinite(value)]
    is_whole = all(value % 1 == 0 for value in finite) and (
        max(finite, default=0) > 1 or isinstance(values[0], int)
    )
    return [
        written(value, 0 if is_whole else decimals_for(max(finite, default=0))) for value in values
    ]
