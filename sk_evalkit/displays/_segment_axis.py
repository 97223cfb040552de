"""Place segments along an axis, for all the models that share it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sk_evalkit._typing import Floats, Ints
from sk_evalkit._validation.keys import Keys, as_keys
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._style import (
    Axes,
    Line2D,
    Style,
    in_amounts,
    ink,
    key,
    reference,
    size_in_points,
    tick_font,
)
from sk_evalkit.displays._text import plain

if TYPE_CHECKING:
    import pandas as pd

type Kind = Literal["line", "dots", "funnel"]

MAX_LISTED = 40
# More whole numbers than this are more often ids than weeks or years.
MAX_ORDERED_NUMBERS = 60
# The share of the height that the bars of the segments' sizes take.
BARS = 0.13
BARS_ID = "segment-sizes"


def kind_for(index: pd.Index[Any]) -> Kind:
    """Choose a line for keys that have an order, else a list of them, or for many a funnel."""
    import pandas as pd

    known = index.dropna()
    is_ordered = getattr(index.dtype, "ordered", False)
    if isinstance(known, pd.CategoricalIndex):
        known = pd.Index(known.tolist())
    if known.inferred_type == "string":
        is_ordered |= all(
            re.fullmatch(r"\d{4}([-/ ]?[QWMH]?\d\d?){0,2}", str(one)) for one in known
        )
    elif known.inferred_type in ("integer", "floating"):
        is_ordered |= 2 < len(known) <= MAX_ORDERED_NUMBERS or known.inferred_type == "floating"
    else:
        is_ordered |= known.inferred_type.startswith(("date", "time", "period", "interval"))
    return "line" if is_ordered else "dots" if len(index) <= MAX_LISTED else "funnel"


@dataclass
class Series:
    """One model's values by segment, with the artists that show them."""

    index: pd.Index[Any]
    n_rows: Floats
    values: Floats
    bounds: Floats
    badness: Floats
    """Greater for a worse value. NaN where there is none."""
    line: Line2D
    intervals: Any
    hollow: Line2D
    """Empties the markers of the values that lack an interval."""


class SegmentAxis:
    """The models on some axes. Each new one may bring new segments, so all are placed anew."""

    def __init__(self, ax: Axes, kind: Kind) -> None:
        self.ax, self.kind = ax, kind
        self.series: list[Series] = []

    @classmethod
    def of(cls, ax: Axes, kind: Kind) -> SegmentAxis:
        """Return the arrangement that the axes have, or start one."""
        found: SegmentAxis | None = vars(ax).get("_segment_axis")
        if found is None or found.series[0].line not in ax.lines:
            found = vars(ax)["_segment_axis"] = cls(ax, kind)
        return found

    def add(self, new: Series) -> None:
        """Place another model's points and intervals, and label the segments."""
        self.series.append(new)
        for artist in list(self.ax.collections):
            if artist.get_gid() == BARS_ID:
                artist.remove()
        first, *others = (one.index for one in self.series)
        joined = first.append(others)
        # Fractions that have served as keys once must not pass for a continuous column.
        keys = as_keys(
            joined.astype("category") if joined.dtype.kind == "f" else joined, "by", missing="keep"
        )
        codes = np.split(keys.codes, np.cumsum([len(one.index) for one in self.series])[:-1])
        n_rows, badness = np.zeros(keys.n_keys), np.full(keys.n_keys, np.nan)
        for one, own in zip(self.series[::-1], codes[::-1], strict=True):
            n_rows[own], badness[own] = one.n_rows, one.badness
        if self.kind == "funnel":
            # Segments of about one size would pile up, so they are lined up by value instead.
            small, large = np.percentile(n_rows[n_rows > 0], [25, 75])
            ranks = _ranks(badness) + 1 if large < 1.1 * small else None
            for one, own in zip(self.series, codes, strict=True):
                places = one.n_rows if ranks is None else ranks[own]
                self._move(one, np.where(one.n_rows, places, np.nan))
            self._label_funnel(keys, codes[0], is_ranked=ranks is not None)
            return
        places = _along_line(keys) if self.kind == "line" else _down_list(keys, badness)
        step = float(np.diff(np.unique(places)).min()) if keys.n_keys > 1 else 1.0
        shifts = np.arange(len(codes)) - (len(codes) - 1) / 2
        for one, own, shift in zip(self.series, codes, shifts, strict=True):
            self._move(one, places[own] + shift * step * min(0.2, 0.7 / len(codes)))
        if self.kind == "line":
            self._label_line(keys, places, step, n_rows)
        else:
            self._label_list(keys, places, codes)

    def _move(self, one: Series, places: Floats) -> None:
        points = np.column_stack([places, one.values])
        ends = np.stack([np.column_stack([places, bound]) for bound in one.bounds], axis=1)
        if self.kind == "dots":
            points, ends = points[:, ::-1], ends[..., ::-1]
        one.hollow.set_data(*points[np.isnan(one.bounds[0])].T)
        if self.kind == "line" and one.index.nlevels == 1 and one.index.hasnans:
            points = np.insert(points, -1, np.nan, axis=0)  # missing keys do not follow the last
        one.line.set_data(*points.T)
        one.intervals.set_segments(ends[np.isfinite(ends).all(axis=(1, 2))])
        self.ax.update_datalim(np.concatenate([points, *ends.swapaxes(0, 1)]))

    def _label_list(self, keys: Keys, places: Floats, codes: list[Ints]) -> None:
        # Models of the same rows need their sizes only once.
        sizes: list[dict[str, None]] = [{} for _ in places]
        for one, own in zip(self.series, codes, strict=True):
            for code, size in zip(own, one.n_rows, strict=True):
                sizes[code][f"{size:,.0f}"] = None
        labels = [f"{plain(keys.label(code))} ({'; '.join(one)})" for code, one in enumerate(sizes)]
        self.ax.set_yticks(places, labels)
        self.ax.set(ylim=(len(places) - 0.4, -0.6), ylabel=f"{_title(keys)} (rows)")
        room = 0.85 * size_in_points(self.ax)[1] / len(places)
        self.ax.tick_params("y", length=0, labelsize=np.clip(room, 5, tick_font(self.ax.yaxis)))
        self.ax.grid(axis="y", color=ink(), alpha=0.08)

    def _label_line(self, keys: Keys, places: Floats, step: float, n_rows: Floats) -> None:
        from matplotlib.collections import PolyCollection

        ax = self.ax
        ax.set(xlim=(places[0] - 0.7 * step, places[-1] + 0.7 * step), xlabel=_title(keys))
        sampled = np.unique(np.linspace(0, len(places) - 1, 50).astype(int))
        longest = max(len(plain(keys.label(code), 20)) for code in sampled)
        label_width = (0.6 * longest + 1) * tick_font(ax.xaxis)
        # Labels of times may be left out, as the reader can fill them in. Names are slanted.
        is_slanted = not _is_scale(keys) and len(places) * label_width > size_in_points(ax)[0]
        width = 1.8 * tick_font(ax.xaxis) if is_slanted else label_width
        gap, shown = np.ptp(ax.get_xlim()) * width / size_in_points(ax)[0], [0]
        while (following := places.searchsorted(places[shown[-1]] + gap)) < len(places):
            shown.append(int(following))
        if _has_missing(keys) and shown[-1] < len(places) - 1:
            shown[-1] = len(places) - 1
        slant: Style = (
            {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
        )
        ax.set_xticks(places[shown], [plain(keys.label(code), 20) for code in shown], **slant)

        sides = places[:, None] + step * np.array([-0.4, -0.4, 0.4, 0.4])
        heights = np.outer(BARS * n_rows / n_rows.max(), [0, 1, 1, 0])
        style: dict[str, Any] = {"color": ink(), "alpha": 0.15, "linewidth": 0, "gid": BARS_ID}
        bars = PolyCollection(list(np.dstack([sides, heights])), **style)
        bars.set_transform(ax.get_xaxis_transform())
        ax.add_collection(bars, autolim=False)
        swatch: Style = {"linestyle": "-", "linewidth": 7, "alpha": 0.15, "solid_capstyle": "butt"}
        key(ax, "rows", ink(), **swatch).set_label(f"Rows (up to {n_rows.max():,.0f})")
        drawn = np.concatenate([[one.values, *one.bounds] for one in self.series], axis=None)
        low, high = np.nanmin(drawn), np.nanmax(drawn)
        ax.update_datalim([(places[0], low - 1.2 * BARS * (high - low))])

    def _label_funnel(self, keys: Keys, codes: Ints, *, is_ranked: bool) -> None:
        """Set the values against the sizes, and name the worst segments of the first model."""
        ax, one = self.ax, self.series[0]
        sizes = one.n_rows[one.n_rows > 0]
        ax.set_xscale("log" if sizes.max() > 8 * sizes.min() and not is_ranked else "linear")
        ax.autoscale_view()
        in_amounts(ax.xaxis)
        along = "Rank of each {}, from the worst" if is_ranked else "Rows in each {}"
        ax.set_xlabel(f"{along.format(_title(keys, 'segment'))} ({keys.n_keys:,} in all)")
        # A segment stands out by how bad it is and on how many rows.
        weight = (one.badness - np.nanmedian(one.badness)) * np.sqrt(one.n_rows)
        if np.isfinite(one.bounds).any():
            weight[np.isnan(one.bounds[0])] = 0
        ring: Style = {"markerfacecolor": "none", "markersize": 9, "linestyle": "none", "alpha": 1}
        worst = np.argsort(-weight)[: np.count_nonzero(weight > 0)]
        for marker, place in zip("sD^", worst, strict=False):
            x, y = np.asarray(one.line.get_xydata())[place, :, None]
            label = entry(plain(keys.label(codes[place]), 24))
            reference(ax, f"worst-{marker}", None, x, y, marker=marker, label=label, **ring)


def _title(keys: Keys, default: str = "Segment") -> str:
    names = [plain(level.name) for level in keys.levels if level.name is not None]
    return " / ".join(names) or default


def _has_missing(keys: Keys) -> bool:
    return keys.index.nlevels == 1 and keys.index.hasnans


def _is_scale(keys: Keys) -> bool:
    """Tell keys that a reader can fill in between two labels."""
    return keys.label(0)[:1].isdigit() or keys.n_keys > MAX_LISTED


def _down_list(keys: Keys, badness: Floats) -> Floats:
    """Put the worst first, unless the keys are nested or have an order of their own."""
    if keys.index.nlevels > 1 or kind_for(keys.index) == "line":
        return np.arange(keys.n_keys, dtype=np.float64)
    return _ranks(badness)


def _ranks(badness: Floats) -> Floats:
    return np.argsort(-badness, kind="stable").argsort().astype(np.float64)


def _along_line(keys: Keys) -> Floats:
    """Space times as they lie, so that a gap in them shows, and all other keys evenly."""
    import pandas as pd

    known = keys.index.dropna()
    if known.inferred_type == "date":
        known = pd.DatetimeIndex(known)
    if len(known) < 2 or not isinstance(known, pd.DatetimeIndex | pd.PeriodIndex):
        return np.arange(keys.n_keys, dtype=np.float64)
    ticks = known.asi8 - known.asi8[0]
    places: Floats = ticks / np.diff(ticks).min()
    if _has_missing(keys):
        places = np.append(places, places[-1] + max(1, places[-1] / 15))
    return places
