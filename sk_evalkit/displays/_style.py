"""Axes, colours and reference lines that follow the user's matplotlib style."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from sk_evalkit._typing import Floats
from sk_evalkit.displays._curve import Curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.axis import Axis
    from matplotlib.lines import Line2D as Line2D
else:
    Axes = Line2D = Any

type Style = Mapping[str, Any]

# The gids by which the legend knows baselines, which it lists last, marks on the curve before
# them, and guides, which it may cover.
REFERENCE = "reference"
MARK = "mark"
GUIDE = "guide"

DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (7, 2)), (0, (4, 1, 1, 1, 1, 1)))


def new_axes(n_panels: int, **options: Any) -> list[Axes]:
    """Open a figure with a row of axes."""
    import matplotlib.pyplot as plt

    return list(plt.subplots(1, n_panels, squeeze=False, **options)[1][0])


def fit_margins(ax: Axes) -> None:
    """Widen the margins to hold the labels. A layout engine would double the time to draw."""
    figure = ax.figure.figure
    if figure.get_layout_engine() is None:
        ticks = ax.yaxis.get_major_formatter().format_ticks(list(ax.get_yticks()))
        longest = max(map(len, ticks), default=0)
        ems = np.array([0.62 * longest + 1.3 * ax.get_ylabel().count("\n") + 3, 3.6])
        needed = ems * tick_font(ax.yaxis) / (72 * figure.get_size_inches())
        left, bottom = np.clip(needed, [figure.subplotpars.left, figure.subplotpars.bottom], 0.6)
        figure.subplots_adjust(left=left, bottom=bottom)


def ink() -> Any:
    """Return the colour of text, which stands out on any style's background."""
    from matplotlib import rcParams

    return rcParams["text.color"]


def paper(ax: Axes) -> Floats:
    """Return the colour behind the axes, as RGB. Behind transparent ones, guess it from the ink."""
    from matplotlib.colors import to_rgba

    for color in map(to_rgba, (ax.get_facecolor(), ax.figure.figure.get_facecolor())):
        if color[3]:
            return np.array(color[:3])
    return np.array([1 - level for level in to_rgba(ink())[:3]])


def tint(ax: Axes, color: Any, strength: Any) -> Floats:
    """Mix a colour with the background, giving one RGB triple per strength from 0 to 1."""
    from matplotlib.colors import to_rgb

    return np.asarray(paper(ax) + np.multiply.outer(strength, to_rgb(color) - paper(ax)))


def paint(ax: Axes, x: Any, y: Any, colors: Floats) -> Any:
    """Fill cells of unit size, given the centres of their columns and rows and their colours."""
    edges = [np.append(centres, centres[-1] + 1) - 0.5 for centres in (x, y)]
    if max(len(x), len(y)) > 100:
        extent = (edges[0][0], edges[0][-1], edges[1][-1], edges[1][0])
        return ax.imshow(colors.clip(0, 1), extent=extent, aspect="auto")
    width = min(2, 20 / max(len(x), len(y)))
    return ax.pcolormesh(*edges, colors.clip(0, 1), edgecolors=[paper(ax)], linewidth=width)


def merged(defaults: Style, chosen: Style | None) -> dict[str, Any]:
    """Override the defaults of a line, under either spelling: "lw" or "linewidth"."""
    from matplotlib.cbook import normalize_kwargs
    from matplotlib.lines import Line2D

    return {**defaults, **normalize_kwargs(dict(chosen or {}), Line2D)}


def next_dash(line: Line2D) -> None:
    """Once the style's colours have run out, tell a line from its namesakes by its dashes."""
    from matplotlib.colors import to_rgba

    ax: Any = line.axes
    color, repeats = to_rgba(line.get_color()), 0
    for other in ax.lines:
        if other is not line and to_rgba(other.get_color()) == color:
            repeats += other.get_linestyle() != "None" and not other.get_label().startswith("_")
    if repeats:
        line.set_linestyle(DASHES[repeats % len(DASHES)])


def reference(
    ax: Axes, kind: str, chosen: Style | None = None, x: Any = (), y: Any = (), **style: Any
) -> Line2D:
    """Draw a baseline, or with no points a key in the legend, once for all models on the axes."""
    gid = f"{REFERENCE}-{kind}"
    defaults = {"color": ink(), "alpha": 0.55, "linewidth": 1, "linestyle": "--", "zorder": 1.8}
    drawn = [line for line in ax.lines if line.get_gid() == gid]
    return (drawn or ax.plot(x, y, **merged(defaults | style | {"gid": gid}, chosen)))[0]


def baseline(
    ax: Axes, kind: str, curve: Curve | None, chosen: Style | None = None, **style: Any
) -> Line2D | None:
    """Draw a line that depends on the data, for as long as it holds for all models on the axes.

    `curve` is None where no one line holds for the curves just drawn.
    """
    x, y = ((), ()) if curve is None else (curve.x, curve.y)
    line = reference(ax, kind, chosen, x, y, **style)
    if curve is None or not curve.resembles(Curve(*np.array(line.get_data(), float))):
        # It stays on the axes, so that no later model draws it again.
        line.set(visible=False, label="_void")
    return line if line.get_visible() else None


def perfect_model(ax: Axes, curve: Curve | None) -> Line2D | None:
    """Draw the best possible curve."""
    return baseline(ax, "perfect", curve, linestyle=":", label="Perfect")


def dot(ax: Axes, x: Any, y: Any, color: Any, **style: Any) -> Line2D:
    """Mark points on a curve."""
    defaults: dict[str, Any] = {
        "marker": "o",
        "markersize": 7,
        "markeredgecolor": paper(ax),
        "zorder": 3,
    }
    return ax.plot(x, y, linestyle="none", color=color, **defaults | style)[0]


def mark(line: Line2D, x: Any, y: Any, label: str = "") -> None:
    """Mark a point on a line, and lead the eye from it to both axes."""
    ax: Any = line.axes
    style: Style = {"linestyle": ":", "linewidth": 0.9, "marker": "", "zorder": 1.7, "gid": GUIDE}
    ax.plot([x, x, -0.02], [0, y, y], color=line.get_color(), **style)
    dot(ax, x, y, line.get_color(), label=label, gid=MARK)


def key(ax: Axes, kind: str, color: Any, **style: Any) -> Line2D:
    """Explain a kind of line in the legend: in its colour, or in ink once it has several."""
    from matplotlib.colors import same_color

    line = reference(ax, kind, color=color, **style)
    if not same_color(line.get_color(), color):
        line.set_color(ink())
    return line


def shaded_key(ax: Axes, label: str, alpha: float = 0.2, color: Any = None) -> None:
    """Say in the legend what the shaded areas of all models mean."""
    style: Style = {"linestyle": "-", "linewidth": 7, "alpha": alpha, "solid_capstyle": "butt"}
    key(ax, label, ink() if color is None else color, label=label, **style)


def in_percent(axis: Axis, *, whole: bool = True) -> None:
    """Label shares in percent, by default from 0 to 100."""
    axis.set_major_formatter(_percent_tick)
    if whole:
        axis.axes.set(**{f"{axis.axis_name}lim": (-0.015, 1.015)})  # type: ignore[attr-defined]


def in_amounts(axis: Axis) -> None:
    """Label amounts in full, with thousands separated."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    low, high = axis.get_view_interval()
    if max(-low, high) < 1000 and axis.get_scale() == "linear":
        return
    axis.set_major_formatter(_amount_tick)
    if axis.get_scale() == "log":
        decades = np.log10(high / low)
        axis.set_minor_formatter(NullFormatter())
        subs = (1,) if decades > 2.5 else (1, 3) if decades > 1.5 else (1, 2, 5)
        axis.set_major_locator(
            LogLocator(subs=subs, numticks=6) if decades > 0.8 else MaxNLocator(4)
        )
    elif axis.get_scale() == "linear" and axis is axis.axes.xaxis:
        # matplotlib spaces ticks for short labels.
        digits = len(f"{max(-low, high):,.0f}")
        n_bins = np.clip(size_in_points(axis.axes)[0] // (6 * digits + 8), 2, 7)
        axis.set_major_locator(MaxNLocator(int(n_bins), steps=[1, 2, 2.5, 5, 10]))


def _percent_tick(value: float, _: Any) -> str:
    # The axis may have grown beyond the largest possible share, to hold the legend.
    return f"{_amount_tick(100 * value, _)}%" if value < 1.001 else ""


def _amount_tick(value: float, _: Any) -> str:
    return f"{value:z,.13g}".replace("-", "\N{MINUS SIGN}")


def size_in_points(ax: Axes) -> Floats:
    """Return the width and height of the axes."""
    return np.multiply(ax.bbox.size, 72 / ax.figure.dpi)


def tick_font(axis: Axis) -> float:
    """Return the size of the tick labels, in points."""
    return float(axis.get_major_ticks(1)[0].label1.get_fontsize())
