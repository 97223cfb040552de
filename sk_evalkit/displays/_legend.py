"""Put the legend where it covers nothing."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from sk_evalkit.displays._style import GUIDE, MARK, REFERENCE, Axes, Style, ink

type Obstacle = Callable[[Any], Any]

# Each place inside the axes, with the shares of the spare width and height that lie before it.
PLACES = [
    ("lower right", 1, 0), ("upper right", 1, 1), ("upper left", 0, 1), ("lower left", 0, 0),
    ("lower center", 0.5, 0), ("center right", 1, 0.5), ("upper center", 0.5, 1),
    ("center left", 0, 0.5), *(("lower center", x, 0) for x in (0.35, 0.65, 0.2, 0.8)),
]  # fmt: skip

# The forms to try in turn: the scale of the font, and whether long entries take two lines.
FORMS = [(1, False), (1, True), (0.85, False), (0.85, True)]

# More entries than this cannot be told apart, and would leave no room for the chart.
MAX_ENTRIES = 28

# matplotlib leaves out a label that starts with an underscore. This invisible space shields it.
SHIELD = "\N{ZERO WIDTH SPACE}"

# In points: the gap to keep from any curve, the room for the ticks and label of the x axis, and
# what ticks, labels and a title usually take from the width and the height of a layout's cell.
CLEARANCE = 3
AXIS_DEPTH = 36
DECORATIONS = (78, 72)


def entry(text: str) -> str:
    """Make a label that the legend is sure to show."""
    return SHIELD + text if text.startswith("_") else text


def place_legend(ax: Axes, prefer: str = "lower right") -> None:
    """List all that is labelled on the axes, in a free place inside them or else outside."""
    from matplotlib import rcParams
    from matplotlib.font_manager import FontProperties

    _make_room(ax, 0, 0)
    if not ax.get_legend_handles_labels()[0]:
        return
    size = rcParams["legend.fontsize"]
    size = FontProperties(size="small" if size == "medium" else size).get_size_in_points()
    # An axis with no fixed limits can grow, to leave room above the curves.
    growths = (1, 1.2, 1.45) if ax.get_autoscaley_on() else (1,)
    with _as_laid_out(ax):
        form = cache(lambda scale, wrap: _legend(ax, scale * size, wrap=wrap, loc=prefer))
        for growth in growths:
            _autoscale(ax, growth)
            obstacles = list(_obstacles(ax))
            for scale, wrap in FORMS:
                if _move_to_free_place(form(scale, wrap), prefer, obstacles):
                    ax.legend_ = form(scale, wrap)
                    return
        _autoscale(ax, 1)
        room = _place_outside(ax, size)
    _make_room(ax, *room)


def _autoscale(ax: Axes, growth: float) -> None:
    ax.autoscale_view()
    if growth > 1:
        ax.set_ylim(
            top=(ax.transAxes + ax.transData.inverted()).transform((0, growth))[1], auto=None
        )


@contextmanager
def _as_laid_out(ax: Axes) -> Iterator[None]:
    """Give the axes, for a moment, about the size that the figure's layout engine will."""
    cell, before = ax.get_subplotspec(), ax.get_position()
    if cell is None or cell.get_topmost_subplotspec() is not cell or not _has_layout(ax):
        yield
        return
    grid, figure, in_layout = cell.get_gridspec(), ax.figure, ax.get_in_layout()
    spans: Any = (grid.get_width_ratios(), cell.colspan), (grid.get_height_ratios(), cell.rowspan)
    shares = np.array([np.take(ratios, span).sum() / np.sum(ratios) for ratios, span in spans])
    size = shares - np.multiply(DECORATIONS, figure.dpi / 72) / figure.bbox.size
    width, height = np.maximum(size, shares / 4)
    ax.set_position((0, 0, width, height), which="active")
    try:
        yield
    finally:
        ax.set_position(before, which="active")
        ax.set_in_layout(in_layout)


def _has_layout(ax: Axes) -> bool:
    return ax.figure.figure.get_layout_engine() is not None


def _move_to_free_place(legend: Any, prefer: str, obstacles: list[Obstacle]) -> bool:
    scale, box, frame = legend.figure.dpi / 72, legend.get_window_extent(), legend.axes.bbox
    inner = frame.padded(-legend.borderaxespad * legend.prop.get_size() * scale)
    spare = inner.size - box.size
    places = sorted(PLACES, key=lambda place: place[0] != prefer) if spare.min() > 0 else []
    for loc, x, y in places:
        there = box.translated(*(inner.p0 + spare * (x, y) - box.p0)).padded(CLEARANCE * scale)
        if not any(touches(there) for touches in obstacles):
            legend.set_loc(loc)
            if 2 * x % 1:
                legend.set_bbox_to_anchor(((x - 0.5) * spare[0] / frame.width, 0, 1, 1))
            return True
    return False


def _legend(
    ax: Axes, size: float, *, wrap: bool = False, join: bool = False, **options: Any
) -> Any:
    from matplotlib.lines import Line2D

    entries = list(zip(*ax.get_legend_handles_labels(), strict=True))
    entries = _joined(entries) if join else entries
    keys = [one for one in entries if _gid(one[0]).startswith(REFERENCE)]
    entries = [one for one in entries if not _gid(one[0]).startswith(REFERENCE)]
    if (n_more := len(entries) - MAX_ENTRIES) > 1:
        entries[MAX_ENTRIES:] = [(Line2D([], [], linestyle="none"), f"and {n_more:,} more")]
    spacing: Style = {"handlelength": 1.6, "handletextpad": 0.6, "labelspacing": 0.35}
    handles, labels = zip(*entries, *keys, strict=True)
    legend = ax.legend(handles, labels, fontsize=size, **spacing, **options)
    for text in legend.get_texts():
        label = text.get_text().removeprefix(SHIELD)
        if wrap and len(label) > 24 and "\n" not in label:
            # Put the numbers under the name.
            label = re.sub(r"^(.*(?= \()|.*:|.*,) ", r"\1\n", label)
        text.set_text(label)
    return legend


def _joined(entries: list[tuple[Any, str]]) -> list[tuple[Any, str]]:
    """Write each mark in the row of its curve, and a rule that all marks share only once."""
    from matplotlib.lines import Line2D

    marks = [label for handle, label in entries if _gid(handle) == MARK]
    rules = {label.partition(": ")[0] for label in marks}
    rule = rules.pop() if len(rules) == 1 and ": " in marks[0] else None
    rows: list[tuple[Any, str]] = []
    for handle, label in entries:
        if rows and _gid(handle) == MARK:
            curve, named = rows.pop()
            facts = label.removeprefix(f"{rule}: ") if rule else label[0].lower() + label[1:]
            rows.append(((curve, handle), f"{named}: {facts}"))
        else:
            rows.append((handle, label))
    if rule:
        rows.append((Line2D([], [], linestyle="none", marker="o", color=ink()), rule))
    return rows


def _gid(handle: Any) -> str:
    # A container of artists, such as bars, has none.
    return str(getattr(handle, "get_gid", str)())


def _obstacles(ax: Axes) -> Iterator[Obstacle]:
    """Yield, for each thing drawn, a test of whether it touches a box in pixels."""
    from matplotlib.collections import PathCollection, QuadMesh

    def points(xy: Any) -> Obstacle:
        pixels = ax.transData.transform(xy)
        return lambda box: box.count_contains(pixels)

    for line in ax.lines:
        if line.get_linestyle() == "None":
            yield points(line.get_xydata())
        elif line.get_visible() and line.get_gid() != GUIDE:
            path = line.get_transform().transform_path(line.get_path())
            yield partial(path.intersects_bbox, filled=False)
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            yield points(collection.get_offsets())
        elif isinstance(collection, QuadMesh):
            yield _filled_cells(ax, collection)
        else:
            for path in collection.get_paths():
                yield collection.get_transform().transform_path(path).intersects_bbox
    for artist in (*ax.patches, *ax.texts):
        yield artist.get_window_extent().overlaps


def _filled_cells(ax: Axes, mesh: Any) -> Obstacle:
    corners, filled = mesh.get_coordinates(), ~np.ma.getmaskarray(mesh.get_array())
    low, high = (ax.transData.transform(c[filled]) for c in (corners[:-1, :-1], corners[1:, 1:]))
    return lambda box: ((low < box.max) & (high > box.min)).all(axis=1).any()


def _place_outside(ax: Axes, size: float) -> tuple[float, float]:
    """Put a long list beside wide axes, and any other under them. Return the room that it takes."""
    from matplotlib.transforms import ScaledTranslation

    options: dict[str, Any] = {"frameon": False, "borderaxespad": 0, "columnspacing": 1.2}
    legend = _legend(ax, size, loc="center left", bbox_to_anchor=(1.01, 0.5), **options)
    box, n_entries = legend.get_window_extent(), len(legend.get_texts())
    if n_entries > 8 and box.width < 0.4 * ax.bbox.width and box.height < 1.1 * ax.bbox.height:
        return box.width, 0
    below = ax.transAxes + ScaledTranslation(0, -AXIS_DEPTH / 72, ax.figure.dpi_scale_trans)
    options |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    usual = size if n_entries <= 6 else 0.85 * size
    # The earlier forms have fewer rows: take the first that is narrow enough.
    forms = [(4, False, usual), (3, False, usual), (2, False, usual), (1, True, usual)]
    for columns, join, font in [*forms, (1, True, 0.75 * size), (1, False, usual)]:
        box = _legend(ax, font, join=join, ncols=columns, **options).get_window_extent()
        if box.width < 1.05 * ax.bbox.width:
            break
    return 0, box.height if _has_layout(ax) else max(box.height, CLEARANCE - box.y0)


def _make_room(ax: Axes, right: float, below: float) -> None:
    """Give up some pixels of the axes for a legend outside them, or with none take them back."""
    locator: Any = ax.get_axes_locator()
    if isinstance(locator, _Room) or (locator is None and (right or below)):
        room = _Room(ax, right / ax.figure.dpi, below / ax.figure.dpi)
        ax.set_axes_locator(room)
        ax.apply_aspect(room(ax, None))


@dataclass
class _Room:
    """Keeps some inches of the axes' own place free.

    Left to a layout engine, the legend would shrink the other axes too, and bring their curves
    under their legends.
    """

    ax: Axes
    right: float
    below: float

    def __call__(self, ax: Any, renderer: Any) -> Any:
        place = ax.get_position(original=True)
        wanted = np.multiply((self.right, self.below), ax.figure.dpi) / ax.figure.bbox.size
        right, below = np.minimum(wanted, 0.6 * place.size)
        return place.from_extents(place.x0, place.y0 + below, place.x1 - right, place.y1)

    def get_subplotspec(self) -> Any:
        """Tell `tight_layout` where the axes belong."""
        return self.ax.get_subplotspec()
