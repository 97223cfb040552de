"""Tables of shaded cells whose text fits them. Import this only to draw: it needs matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.text import Text

from sk_evalkit._typing import Floats
from sk_evalkit.displays._style import size_in_points, tick_font, tint

# In points: the smallest font that can be read. In ems: the size of an average character.
SMALLEST_FONT = 4.5
CHARACTER = np.array([0.66, 1.3])


class Cells(Artist):
    """Text in cells of unit size. Its font is set when drawn, so after any layout or resizing."""

    zorder = 2.5

    def __init__(self, ax: Axes, largest: float = 1) -> None:
        super().__init__()
        self._ax, self._largest = ax, largest * rcParams["font.size"]
        self._texts: list[Text] = []
        self.set_in_layout(False)
        ax.add_artist(self)

    def write(self, x: float, y: float, text: str, background: Floats, **style: Any) -> Text:
        """Write in a cell, in black or white as its background needs."""
        color = "black" if background @ [0.299, 0.587, 0.114] > 0.56 else "white"
        self._texts.append(
            self._ax.text(x, y, text, ha="center", va="center", color=color, **style)
        )
        self._texts[-1].set_in_layout(False)
        return self._texts[-1]

    def draw(self, renderer: Any) -> None:
        """Give all the texts the largest font at which each fits, or hide them."""
        lines = [text.get_text().split("\n") for text in self._texts]
        extent = np.max([(1, 1), *((max(map(len, one)), len(one)) for one in lines)], axis=0)
        cell = size_in_points(self._ax) / np.abs(self._ax.viewLim.size)
        size = min(self._largest, *(0.94 * cell / (CHARACTER * extent)))
        for text in self._texts:
            text.set(fontsize=max(size, 1), visible=size >= SMALLEST_FONT)


def name_ticks(axis: Any, places: Any, names: Sequence[str], n_fixed: int = 0) -> None:
    """Name rows or columns, shrinking, turning and at last skipping names so that none collide.

    The last `n_fixed` names are titles of margins, which are fitted apart from the others.
    """
    is_x = axis.axis_name == "x"
    # Long names on the other axis will take some of the length that the axes have now.
    room = 0.9 * size_in_points(axis.axes)[0 if is_x else 1] / len(names)
    step, last = int(np.ceil(6 / room)), len(names) - n_fixed
    kept = [*range(0, last - (step - 1) * bool(n_fixed), step), *range(last, len(names), step)]
    usual = tick_font(axis)
    size = np.clip(step * room / 1.1, 5.5, usual)
    axis.set_ticks([places[i] for i in kept], [names[i] for i in kept], fontsize=size)
    if is_x:
        labels = axis.get_ticklabels()
        n_free = sum(index < last for index in kept)
        for group in (labels[:n_free], labels[n_free:]):
            _fit_across(group, step * room, size)


def _fit_across(labels: list[Text], room: float, size: float) -> None:
    """Shrink names a little to keep them level, or else turn them."""
    longest = max((len(label.get_text()) for label in labels), default=0)
    level = room / (0.6 * longest + 0.3)
    for label in labels:
        if level >= 0.7 * size:
            label.set_fontsize(min(size, level))
        else:
            angle = 40 if room > 2 * size else 90
            label.set(rotation=angle, ha="right", va="center", rotation_mode="anchor")


def clear_frame(ax: Axes) -> None:
    """Remove what would cut across cells."""
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(which="both", length=0)


def heat_map(ax: Axes, table: Floats, greater_is_better: bool) -> Any:
    """Shade a table, the better the stronger. A few very bad cells do not wash out the rest."""
    worst, best = np.nanquantile(table, [0.2, 1] if greater_is_better else [0.8, 0])
    ramp = LinearSegmentedColormap.from_list("scores", tint(ax, "C0", np.array([0.08, 0.85])))
    return ax.pcolormesh(
        *(np.arange(size + 1) - 0.5 for size in table.shape[::-1]),
        np.ma.masked_invalid(table),
        cmap=ramp if greater_is_better else ramp.reversed(),
        vmin=min(worst, best),
        vmax=max(worst, best),
        edgecolors=[ax.get_facecolor()],
        linewidth=1,
    )
