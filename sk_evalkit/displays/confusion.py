"""The confusion matrix, with its rates on the margins."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.confusion import Confusion, Counts
from sk_evalkit._typing import Array, Estimator, Floats, Label
from sk_evalkit._validation.labels import PositiveClass, as_class_list, complete_pair, show_classes
from sk_evalkit._validation.options import POS_LABEL, Parameter, choice
from sk_evalkit.displays._sources import CVResults, Source
from sk_evalkit.displays._style import Axes, ink, paint, tint
from sk_evalkit.displays._text import number, percent, plain
from sk_evalkit.displays.base import Display, check_one_label
from sk_evalkit.metrics._families import LABELS
from sk_evalkit.metrics.counts import confusion_matrix

type Normalize = Literal["true", "pred", "all"] | None

# The gap before the margins, in cells, and the most classes for which cells can hold text.
GAP = 0.12
MAX_WRITTEN = 50

MAX_CLASSES = 1000


class Margin(NamedTuple):
    """A row or column of rates: its name on the axis, and each cell's own name and value."""

    title: str
    names: list[str]
    values: Floats


@dataclass(kw_only=True, eq=False, repr=False)
class ConfusionDisplay(
    Display,
    labels=LABELS.parameters["labels"],
    pos_label=Parameter(
        POS_LABEL.kind,
        "The positive class, which names the cells TP, FP, FN and TN. It is 1 for labels {0, 1}, "
        "{-1, 1} and booleans. With three or more classes, it is drawn against the rest.",
        POS_LABEL.accepts,
    ),
    normalize=choice(
        ("true", "pred", "all", None), "Write shares of each row, column or the total, not counts."
    ),
    name=Parameter("str", "The title. By default, the name of the estimator's class."),
):
    """True against predicted classes, with recall, specificity, precision and NPV on the margins.

    Cells are shaded by their share of the true class, so that a rare class shows as clearly as a
    common one, and errors have a colour of their own.

    Parameters
    ----------
    confusion_matrix : ndarray of shape (n_classes, n_classes)
        The counts, with the true classes as rows.
    labels : list
        The class of each row and column.
    recall, specificity, precision, npv : ndarray of shape (n_classes,)
        The rates of each class against the rest, NaN where one is undefined.
    accuracy : float
        The share of all rows that are right.
    pos_label : int, bool or str, default=None
        The positive one of two classes.
    name : str, default=None
        The title.

    Attributes
    ----------
    ax_, figure_, im_
        The matplotlib objects.
    text_ : ndarray of shape (n_classes, n_classes)
        The text of each cell, or None where a cell has none.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> display = ek.ConfusionDisplay.from_predictions([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 1])
    >>> display.confusion_matrix.tolist(), display.recall.tolist()
    ([[3.0, 1.0], [0.0, 2.0]], [0.75, 1.0])
    """

    confusion_matrix: Array
    labels: list[Any]
    recall: Floats
    specificity: Floats
    precision: Floats
    npv: Floats
    accuracy: float
    pos_label: Label | None = None
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        normalize: Normalize = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        name: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the confusion matrix of a fitted classifier."""
        source = Source.of_estimator(
            estimator, X, y, "labels", pos_label=pos_label, sample_weight=sample_weight
        )
        return cls._of(source, labels, name).plot(ax, normalize=normalize)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        normalize: Normalize = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        name: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the confusion matrix of predicted labels."""
        source = Source(
            [
                Predictions.read(
                    y_true, labels=y_pred, pos_label=pos_label, sample_weight=sample_weight
                )
            ]
        )
        return cls._of(source, labels, name).plot(ax, normalize=normalize)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        labels: ArrayLike | None = None,
        normalize: Normalize = None,
        sample_weight: ArrayLike | None = None,
        pos_label: Label | None = None,
        name: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw the confusion matrix of all folds' predictions together."""
        source = Source.of_folds(
            cv_results, X, y, "labels", pos_label=pos_label, sample_weight=sample_weight
        )
        return cls._of(source, labels, name).plot(ax, normalize=normalize)

    @classmethod
    def _of(cls, source: Source, labels: Any, name: str | None) -> Self:
        predictions, accuracy = source.pooled(), lookup("accuracy")
        check_one_label(predictions)
        confusion, pos_label = accuracy.statistic_of(predictions), predictions.pos_label
        labels = complete_pair(confusion.classes) if labels is None else as_class_list(labels)
        classes = sorted({*labels, *confusion.classes})
        if len(classes) <= 2:
            positive = PositiveClass.among(classes, pos_label)
            pos_label = None if positive.assumed else positive.label
            if pos_label is not None and pos_label not in labels:
                labels = [*labels, pos_label]
        elif pos_label is not None:
            confusion, labels = _against_rest(confusion, classes, pos_label)
            pos_label = labels[1]
        if len(labels) > MAX_CLASSES:
            raise ValueError(
                f"A chart of {len(labels):,} classes is unreadable: the limit is {MAX_CLASSES}. "
                "Pick some with labels, or check that they are not row ids or amounts."
            )
        rates = {
            rate: lookup(rate, average=None, labels=labels, **options).quietly(confusion)
            for rate, options in _RATES.items()
        }
        return cls(
            confusion_matrix=lookup(confusion_matrix, labels=labels).value(confusion),
            labels=labels,
            accuracy=accuracy.value(confusion),
            pos_label=pos_label,
            name=source.named(name),
            **rates,
        )

    def plot(
        self, ax: Axes | None = None, *, name: str | None = None, normalize: Normalize = None
    ) -> Self:
        """Draw the stored values."""
        from sk_evalkit.displays._cells import Cells, clear_frame, name_ticks

        size = len(self.labels)
        side = min(2.5 + 0.42 * size, 14)
        figsize = (side + 1, side) if size > 6 else None
        ax = self._open(ax, figsize=figsize, layout="constrained" if size > 2 else None)
        self._cells = Cells(ax, largest=1.2 if size <= 3 else 1)
        self._draw_counts(normalize)
        right, below = self._margins()
        places = [*range(size), *(size + GAP * (1 + size / 10) + np.arange(len(right)))]
        for place, column, row in zip(places[size:], right, below, strict=True):
            self._draw_margin(column, np.array([place]), np.arange(size))
            self._draw_margin(row, np.arange(size), np.array([place]))
        if len(right) == 1:
            corner = Margin("", ["Accuracy"], np.array([self.accuracy]))
            self._draw_margin(corner, np.array(places[-1:]), np.array(places[-1:]))

        ax.set(xlim=(-0.5, places[-1] + 0.5), ylim=(places[-1] + 0.5, -0.5))
        ax.set(xlabel="Predicted class", ylabel="True class")
        clear_frame(ax)
        for axis, margins in ((ax.xaxis, right), (ax.yaxis, below)):
            titles = [margin.title for margin in margins if margin.title]
            names = [*(plain(label, 18) for label in self.labels), *titles]
            name_ticks(axis, places, names, n_fixed=len(titles))
        name = self.name if name is None else name
        accuracy = f"accuracy {percent(self.accuracy)}" if len(right) > 1 else ""
        ax.set_title(
            ", ".join(filter(None, [plain(name), accuracy])) if name else accuracy.capitalize()
        )
        return self._close()

    @property
    def _positive(self) -> int | None:
        """The place of the positive one of two classes."""
        is_binary = len(self.labels) == 2 and self.pos_label is not None
        return self.labels.index(self.pos_label) if is_binary else None

    def _margins(self) -> tuple[list[Margin], list[Margin]]:
        """Return the rates to the right of the rows, and those under the columns."""
        size, positive = len(self.labels), self._positive
        if size == 2:
            # The other class's recall is the specificity, and its precision the NPV.
            rows, columns = ["Recall"] * 2, ["Precision"] * 2
            if positive is not None:
                rows[1 - positive], columns[1 - positive] = "Specificity", "NPV"
            return [Margin("", rows, self.recall)], [Margin("", columns, self.precision)]
        bare = [""] * size
        return (
            [Margin("Recall", bare, self.recall), Margin("Specificity", bare, self.specificity)],
            [Margin("Precision", bare, self.precision), Margin("NPV", bare, self.npv)],
        )

    def _draw_counts(self, normalize: Normalize) -> None:
        ax, counts, size = self.ax_, np.asarray(self.confusion_matrix), len(self.labels)
        true, predicted = np.nonzero(counts)
        table = Confusion(self.labels, true, predicted, counts[true, predicted] * 1.0)
        shares, written = (
            lookup(confusion_matrix, normalize=by).value(table) for by in ("true", normalize)
        )
        # The root keeps a few errors visible beside a strong diagonal.
        strength = np.where(counts, 0.08 + 0.8 * np.sqrt(shares), 0)
        colors = np.where(
            np.eye(size, dtype=bool)[..., None], tint(ax, "C0", strength), tint(ax, "C1", strength)
        )
        colors[counts == 0] = tint(ax, ink(), 0.03)
        self.im_ = paint(ax, np.arange(size), np.arange(size), colors)
        self.text_ = np.full((size, size), None)
        # Among many classes, blanks read better than zeros.
        filled = np.argwhere(counts >= 0 if size <= 6 else counts).tolist()
        for row, column in filled if size <= MAX_WRITTEN else ():
            value = written[row, column]
            text = self._percent(value) if normalize else number(value)
            if self._positive is not None:
                outcome = "FT"[int(row == column)] + "NP"[int(column == self._positive)]
                text = f"{outcome}\n{text}"
            self.text_[row, column] = self._cells.write(column, row, text, colors[row, column])

    def _draw_margin(self, margin: Margin, x: Array, y: Array) -> None:
        strength = 0.1 if len(self.labels) <= MAX_WRITTEN else np.nan_to_num(margin.values) / 2
        colors = tint(self.ax_, ink(), np.broadcast_to(strength, len(margin.values)))
        paint(self.ax_, x, y, colors.reshape(len(y), len(x), 3))
        if len(self.labels) <= MAX_WRITTEN:
            cells = zip(
                *np.broadcast_arrays(x, y), margin.names, margin.values, colors, strict=True
            )
            for column, row, name, value, color in cells:
                self._cells.write(column, row, f"{name}\n{self._percent(value)}".strip(), color)

    def _percent(self, share: float) -> str:
        return percent(share, decimals=int(len(self.labels) <= 6))


_RATES: dict[str, dict[str, Any]] = {
    "recall": {"zero_division": np.nan},
    "specificity": {},
    "precision": {"zero_division": np.nan},
    "npv": {},
}


def _against_rest(
    confusion: Confusion, classes: list[Any], pos_label: Label
) -> tuple[Confusion, list[Any]]:
    """Merge all classes but one."""
    if pos_label not in classes:
        raise ValueError(
            f"pos_label={pos_label!r} is not one of the classes {show_classes(classes)}."
        )
    counts = Counts(*(count[0] for count in confusion.per_class([pos_label])))
    name = str(pos_label)
    labels = [f"not {name}", name]
    return Confusion.of_counts(counts, PositiveClass(name, labels, assumed=False)), labels
