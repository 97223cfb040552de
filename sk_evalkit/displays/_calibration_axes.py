"""Scale and label the axes of a calibration chart, and mark what logarithmic ones cannot show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sk_evalkit._typing import Floats
from sk_evalkit.calibrating.table import Layout
from sk_evalkit.displays._style import (
    REFERENCE,
    Axes,
    Line2D,
    in_amounts,
    in_percent,
    key,
    size_in_points,
    tick_font,
)
from sk_evalkit.displays._text import plain

_RARE = 0.05

MISSING = "missing"

# In points.
_SMALLEST_FONT = 5
_LABEL_DEPTH = 36


class _Bin(str):
    """The name of a bin whose ends were chosen for one sample."""


def segment_names(layout: Layout) -> tuple[str, ...]:
    """Name each key or range, as briefly as keeps the names apart."""
    for digits in (3, 6, 17):
        if layout.keys is not None:
            parts = (one if isinstance(one, tuple) else (one,) for one in layout.keys)
            names = [", ".join(_write(part, digits) for part in one) for one in parts]
        else:
            assert layout.ranges is not None
            ends = (
                [_write(end, digits) for end in pair] for pair in zip(*layout.ranges, strict=True)
            )
            names = [" to ".join(dict.fromkeys(pair)) for pair in ends]
        shown = tuple(plain(name, 8 * digits) for name in names)
        if len(set(shown)) == len(shown):
            return shown if layout.keys is not None else tuple(map(_Bin, shown))
    return tuple(f"{name} ({place})" for place, name in enumerate(shown, 1))


def _write(value: Any, digits: int) -> str:
    import pandas as pd

    if pd.isna(value):
        return MISSING
    if isinstance(value, pd.Timestamp) and digits == 3:
        return str(value.date())
    if isinstance(value, float | np.floating):
        size = abs(float(value))
        is_whole = size.is_integer() or 10**digits <= size
        return f"{value:.0f}" if is_whole and size < 1e12 else f"{value:.{digits}g}"
    return str(value)


class _Names(list[str]):
    """The segments on an x axis, which also writes the tick at each one's place."""

    def __call__(self, place: float, _: Any) -> str:
        return self[round(place)] if 0 <= place < len(self) else ""


def _names_on(ax: Axes) -> _Names:
    names = getattr(ax.xaxis.get_major_formatter(), "func", None)
    if not isinstance(names, _Names):
        ax.xaxis.set_major_formatter(names := _Names())
    return names


def places_of(ax: Axes, segments: Sequence[str]) -> Floats:
    """Find segments on the x axis, adding those that no earlier model had."""
    names = _names_on(ax)
    are_bins = any(isinstance(name, _Bin) for name in [*names, *segments])
    if names and are_bins and set(names) - {MISSING} != set(segments) - {MISSING}:
        raise ValueError(
            "These rows fall into other bins of by than those on the axes. Bin both samples "
            "alike with pandas.cut, or draw them on separate axes."
        )
    names[:] = dict.fromkeys([*names, *segments])
    place = {name: index for index, name in enumerate(names)}
    return np.array([place[name] for name in segments], dtype=np.float64)


def name_ticks(ax: Axes, owns_figure: bool) -> None:
    """Keep the names of the segments apart: slant them, then shrink them, then skip some."""
    from matplotlib.ticker import MultipleLocator

    n_names, longest = len(_names_on(ax)), max(map(len, _names_on(ax)))
    ax.set_xlim(-0.6, n_names - 0.4)
    room, font = size_in_points(ax)[0] / n_names, tick_font(ax.xaxis)
    step = np.ceil(_SMALLEST_FONT / room)
    ax.xaxis.set_major_locator(MultipleLocator(step))
    room *= step
    if 0.62 * longest * font < room:
        return
    style: dict[str, Any] = {"rotation": 45, "ha": "right", "va": "top", "fontsize": font}
    if room < 1.6 * font:
        font = np.clip(room, _SMALLEST_FONT, font)
        style = {"rotation": 90, "ha": "right", "va": "center", "fontsize": font}
    for label in ax.get_xticklabels():
        label.set(rotation_mode="anchor", **style)
    if owns_figure:
        depth = 0.62 * longest * font * np.sin(np.radians(style["rotation"])) + _LABEL_DEPTH
        figure = ax.figure.figure
        if figure.get_layout_engine() is None:
            figure.subplots_adjust(bottom=min(depth / 72 / figure.get_figheight(), 0.6))


def suits_log(expected: Floats, rate: float | None, along_column: bool) -> bool:
    """Tell whether linear axes would crowd most of the points into a corner.

    `rate` is that of the events, and None for amounts.
    """
    if not expected.max() > 0 or expected.min() < 0:
        return False
    if rate is not None and not along_column:
        return rate < _RARE
    return bool(0 < 8 * np.median(expected) < expected.max())


def view(ax: Axes, values: Floats, earlier: Any, *, are_rates: bool) -> tuple[float, float]:
    """Return limits that hold some values and the `earlier` limits."""
    values = values[np.isfinite(values)]
    if ax.get_yscale() == "log":
        positive = values[values > 0] if values.max() > 0 else np.ones(1)
        low, high = float(positive.min()), float(positive.max())
        margin = max((high / low) ** 0.06, 1.1)
        low, high = low / margin, high * margin
    else:
        low, high = float(values.min()), float(values.max())
        if are_rates:
            low, high = 0, high if 0 < high < 0.7 else 1
        margin = 0.03 * (high - low or abs(high) or 1)
        low, high = low - margin, high + margin
    return (low, high) if earlier is None else (min(low, earlier[0]), max(high, earlier[1]))


def stretch_diagonal(ax: Axes) -> None:
    """Let the line of perfect calibration span the view, which each further model can widen."""
    for line in ax.lines:
        if line.get_gid() == f"{REFERENCE}-chance":
            line.set_data(ax.get_xlim(), ax.get_xlim())


def is_same(line: Line2D, x: Floats, y: Floats) -> bool:
    """Tell whether a line runs through just these points."""
    drawn = np.asarray(line.get_xydata())
    return len(drawn) == len(x) and np.allclose(drawn, np.c_[x, y], atol=0, equal_nan=True)


def label_ticks(axis: Any, *, are_rates: bool) -> None:
    """Write rates in percent and amounts in full."""
    in_amounts(axis)
    if are_rates:
        in_percent(axis, whole=False)


def mark_zeros(ax: Axes, x: Any, y: Floats, color: Any) -> None:
    """Put points that lie off logarithmic axes on the edge, pointing to where they are."""
    style: dict[str, Any] = {"linestyle": "none", "markerfacecolor": "none", "markersize": 6}
    is_on_x = x > 0 if ax.get_xscale() == "log" else np.full(len(y), True)
    edge = np.full(len(y), 0.015)
    sides = [
        (is_on_x & (y <= 0), x, edge, ax.get_xaxis_transform(), "v", "None observed"),
        (~is_on_x & (y > 0), edge, y, ax.get_yaxis_transform(), "<", "None expected"),
    ]
    for is_off, across, up, transform, marker, label in sides:
        if is_off.any():
            ax.plot(
                across[is_off], up[is_off], marker=marker, color=color, transform=transform, **style
            )
            key(ax, label, color, label=label, marker=marker, **style)
