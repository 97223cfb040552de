"""What all displays share, and what those made of curves share besides."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning

from sk_evalkit._predictions import Predictions
from sk_evalkit._typing import Floats
from sk_evalkit._validation.labels import in_order
from sk_evalkit._validation.options import Parameter
from sk_evalkit.displays._curve import Curve, mean_of
from sk_evalkit.displays._legend import entry, place_legend
from sk_evalkit.displays._parameters import PARAMETERS, checked, document
from sk_evalkit.displays._sources import Source
from sk_evalkit.displays._style import (
    Axes,
    Line2D,
    Style,
    fit_margins,
    key,
    merged,
    new_axes,
    next_dash,
    reference,
)
from sk_evalkit.displays._text import capital, class_name, plain, titled

type Names = str | Sequence[str] | None
type Styles = Style | Sequence[Style] | None
type Curves = Floats | list[Floats]
type Numbers = float | list[float] | None

FAINT: Style = {"alpha": 0.3, "linewidth": 0.9, "zorder": 1.9}


class Display:
    """A chart that stores computed values, and draws them in `plot`.

    A subclass describes its own parameters as keywords of its class statement. Its `plot` and
    `from_*` methods get their Parameters section and their argument checks from that.
    """

    _parameters: ClassVar[Mapping[str, Parameter]] = PARAMETERS

    def __init_subclass__(cls, **parameters: Parameter) -> None:
        cls._parameters = {**cls._parameters, **parameters}
        for name, member in list(vars(cls).items()):
            if name == "plot" or name.startswith("from_"):
                function = checked(getattr(member, "__func__", member), cls._parameters)
                document(function, cls._parameters)
                setattr(cls, name, function if name == "plot" else classmethod(function))

    def _open(self, ax: Axes | None, despine: bool = False, **figure: Any) -> Axes:
        """Set `ax_` and `figure_`."""
        self.ax_ = new_axes(1, **figure)[0] if ax is None else ax
        self.figure_, self._owns_figure = self.ax_.figure, ax is None
        if despine:
            self.ax_.spines[["top", "right"]].set_visible(False)
        return self.ax_

    def _close(self, legend_place: str = "lower right") -> Self:
        """Make room for the labels in a figure of our own, and add the legend."""
        if self._owns_figure:
            fit_margins(self.ax_)
        place_legend(self.ax_, legend_place)
        return self


class Look(NamedTuple):
    """The arguments of `CurveDisplay.plot`."""

    name: Names
    ax: Axes | None
    curve_kwargs: Styles
    despine: bool
    plot_chance_level: bool = True
    chance_level_kw: Style | None = None


class Group(NamedTuple):
    """The curves that share a legend entry: one, or the folds of one model and class."""

    name: str
    members: list[int]
    style: Style | None

    def pick(self, values: Any) -> list[Any]:
        """Take the group's entries of an attribute, which is a list if there are several curves."""
        if isinstance(values, list):
            return [values[member] for member in self.members]
        return [values] * len(self.members)

    def each(self, make: Callable[..., Curve], *attributes: Any, **options: Any) -> list[Curve]:
        """Make the group's curves from some attributes."""
        arrays = list(zip(*map(self.pick, attributes), strict=True))
        if not isinstance(arrays[0][0], np.ndarray):
            raise ValueError("A curve's values must be an ndarray, or a list with one per curve.")
        return [make(*one, **options) for one in arrays]

    def label(self, facts: str) -> str:
        """Write the legend entry."""
        if not self.name:
            return capital(facts)
        return f"{self.name} ({facts})" if facts else self.name


@dataclass(kw_only=True, eq=False, repr=False)
class CurveDisplay(Display):
    """A chart of one curve, or of one per class and fold, in which case attributes are lists."""

    name: Names = None
    pos_label: Any = None
    n_left_out: int = 0

    _directed: ClassVar[bool] = True
    """Whether the chart changes with the choice of the positive class."""
    _undefined: ClassVar[str] = "only one class"
    _legend_place: ClassVar[str] = "lower right"

    @classmethod
    def _samples(cls, predictions: Predictions) -> list[tuple[Any, Predictions | None]]:
        """Return each curve's class and its binary problem, or None where it has no curve."""
        check_one_label(predictions)
        if predictions.task == "binary":
            positive, has_both = predictions.positive, predictions.truth_varies()
            if cls._directed and has_both:
                positive.require()
            return [(positive.label, predictions if has_both else None)]
        labels: list[Any] = [predictions.pos_label]
        if predictions.pos_label is None:
            labels = in_order(predictions.classes, predictions.truth.order)
        samples = zip(labels, map(predictions.against_rest, labels), strict=True)
        return [(label, one if one.truth_varies() else None) for label, one in samples]

    @classmethod
    def _build[*Options](
        cls,
        source: Source,
        look: Look,
        measure: Callable[[Predictions, *Options], dict[str, Any]],
        *options: *Options,
        **shared: Any,
    ) -> Self:
        """Measure the attributes of each fold's and class's curve, add `shared` ones, and draw."""
        samples = [sample for part in source.parts for sample in cls._samples(part)]
        curves = [
            {"pos_label": label, **measure(sample, *options)}
            for label, sample in samples
            if sample is not None
        ]
        if not curves:
            where = "every fold of y" if source.has_folds else "y_true"
            raise ValueError(f"There is no curve to draw: {where} has {cls._undefined}.")
        if n_left_out := len(samples) - len(curves):
            message = f"Left out {n_left_out} of {len(samples)} curves with {cls._undefined}."
            warnings.warn(message, UndefinedMetricWarning, stacklevel=4)

        values = curves[0]
        if len(curves) > 1 or source.has_folds:
            values = {
                field: None if value is None else [curve[field] for curve in curves]
                for field, value in values.items()
            }
        values["name"] = look.name
        if len({label for label, _ in samples}) == 1:
            values |= {"pos_label": samples[0][0], "name": source.named(look.name)}
        return cls(n_left_out=n_left_out, **values, **shared).plot(**look._asdict())

    def plot(
        self,
        ax: Axes | None = None,
        *,
        name: Names = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the stored values. A list of names gives each curve its own legend entry."""
        groups = self._groups(self.name if name is None else name, curve_kwargs)
        ax = self._open(ax, despine)
        self._overlaid, self._alone = bool(ax.lines), len(groups) == 1
        self._lines: list[Line2D] = []
        self.mean_lines_: list[Line2D] = []
        for group in groups:
            self._draw(group)
        self.line_ = self._lines[0] if len(self._lines) == 1 else self._lines
        self.chance_level_ = self._draw_chance(chance_level_kw) if plot_chance_level else None
        self._finish()
        for mean in self.mean_lines_:
            key(ax, "folds", mean.get_color(), label="Folds (mean ± sd)", linestyle="-", **FAINT)
        if self.n_left_out:
            note = titled(groups[0].name if self._alone else "", f"{self.n_left_out} left out")
            label = entry(f"{note} ({self._undefined})")
            reference(ax, f"note-{len(ax.lines)}", label=label, linestyle="none")
        return self._close(self._legend_place)

    def _draw(self, group: Group) -> None:
        """Draw one group's curves and marks."""
        raise NotImplementedError

    def _finish(self) -> None:
        """Scale and label the axes."""
        raise NotImplementedError

    def _draw_chance(self, style: Style | None) -> Line2D | None:
        """Draw a random model's line, if the chart has one."""
        return reference(self.ax_, "chance", style, (0, 1), (0, 1), label="Random")

    def _groups(self, names: Names, styles: Styles) -> list[Group]:
        """Gather the curves that have the same name and class, unless each has its own style."""
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        lengths = [len(v) for k, v in stored.items() if isinstance(v, list) and k != "name"]
        n_curves = max(lengths, default=1)
        if min(lengths, default=1) != n_curves:
            raise ValueError(f"The attributes must hold one entry per curve, got {lengths}.")
        columns = zip(
            _per_curve(names, n_curves, "name"),
            _per_curve(self.pos_label, n_curves, "pos_label"),
            _per_curve(styles, n_curves, "curve_kwargs"),
            strict=True,
        )
        groups: dict[Any, Group] = {}
        for place, (name, label, style) in enumerate(columns):
            shown = [name]
            if isinstance(self.pos_label, list):
                shown.append(label if isinstance(label, str) else f"Class {label}")
            text = ", ".join(plain(word) for word in shown if word is not None)
            shared = (name, label, place if isinstance(styles, Sequence) else None)
            groups.setdefault(shared, Group(text, [], style)).members.append(place)
        return list(groups.values())

    def _trace(self, group: Group, curves: list[Curve], label: str, **defaults: Any) -> Line2D:
        """Draw one curve, or faint folds under their mean, and return the line in front."""
        drawn = [curve.thinned() for curve in curves]
        front = drawn[0] if len(drawn) == 1 else mean_of(curves)
        defaults["drawstyle"] = "steps-pre" if front.steps else "default"
        defaults.setdefault("label", entry(label))
        style = merged(defaults, group.style)
        (line,) = self.ax_.plot(*front.points(), **style)
        if not style.keys() & {"linestyle", "color", "dashes"}:
            next_dash(line)
        if len(drawn) == 1:
            self._lines.append(line)
            return line
        line.set_linewidth(style.get("linewidth", 1.4 * line.get_linewidth()))
        self.mean_lines_.append(line)
        style |= {**FAINT, "color": line.get_color(), "label": "_fold"}
        self._lines += [self.ax_.plot(*fold.points(), **style)[0] for fold in drawn]
        return line

    def _name_axes(self, x: str, y: str, mixed_x: str | None = None) -> None:
        """Label the axes, with the positive class in place of "{}".

        `mixed_x` serves for x once the curves on the axes would label it differently.
        """
        several = isinstance(self.pos_label, list)
        general = "each class" if several else "the positive class"
        positive = general if several or self.pos_label is None else class_name(self.pos_label)
        for axis, text, mixed in ((self.ax_.xaxis, x, mixed_x or x), (self.ax_.yaxis, y, y)):
            clash = self._overlaid and axis.get_label_text() not in ("", text.format(positive))
            axis.set_label_text(mixed.format(general) if clash else text.format(positive))


def check_one_label(predictions: Predictions) -> None:
    """Refuse rows that can each have several classes."""
    if predictions.task == "multilabel":
        raise ValueError("y_true is multilabel, but a chart takes one column of labels at a time.")


def _per_curve(value: Any, n_curves: int, name: str) -> list[Any]:
    if isinstance(value, str) or not isinstance(value, Sequence):
        return [value] * n_curves
    if len(value) != n_curves:
        raise ValueError(f"{name} has {len(value)} entries, but there are {n_curves} curves.")
    return list(value)
