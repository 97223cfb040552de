"""Encode class labels, and settle which class is the positive one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum
from functools import cached_property
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from sk_evalkit._typing import Array, Bools, Floats, Ints, Label
from sk_evalkit._validation.arrays import as_array
from sk_evalkit._validation.categories import ordered_categories

MAX_CLASSES = 10_000
# So few classes are quicker to count one by one than with `np.bincount`.
_FEW_CLASSES = 4


@dataclass(frozen=True)
class Labels:
    """A column of labels, as its sorted classes and each row's position among them."""

    classes: list[Any]
    codes: Array
    order: Sequence[Any] = field(default=(), repr=False)
    """All categories of an ordered categorical, in their order. It sets the order of results, but
    neither the positive class nor the columns of scores, which estimators always sort."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def noise(self) -> Bools:
        """Flag each class that is a clusterer's mark for noise: a negative number."""
        return np.array([not isinstance(label, str) and label < 0 for label in self.classes])

    def mask(self, label: Label | None) -> Bools:
        """Flag the rows of one class."""
        code = self.classes.index(label) if label in self.classes else -1
        return np.asarray(self.codes == code)

    @cached_property
    def sizes(self) -> Ints:
        """The number of rows of each class."""
        if len(self.classes) > _FEW_CLASSES:
            return np.bincount(self.codes, minlength=len(self.classes))
        return np.array([np.count_nonzero(self.codes == code) for code in range(len(self.classes))])

    def mass(self, weights: Floats | None) -> Floats:
        """Add up the weight of each class."""
        if weights is None:
            return self.sizes.astype(np.float64)
        return np.asarray(np.bincount(self.codes, weights, len(self.classes)), dtype=np.float64)

    def take(self, rows: Array | slice) -> Labels:
        """Keep some rows, and only the classes that they hold."""
        if isinstance(rows, slice) and rows == slice(None):
            return self
        taken = Labels(self.classes, self.codes[rows], self.order)
        if len(self.classes) <= _FEW_CLASSES and taken.sizes.all():
            return taken
        present, codes = _encode_integers(taken.codes)
        return Labels([self.classes[code] for code in present], codes, self.order)

    def positions_in(self, classes: Sequence[Label]) -> Array:
        """Give the position of each of our classes in another list, or -1."""
        if classes == self.classes:
            return np.arange(len(classes))
        position = {label: index for index, label in enumerate(classes)}
        return np.array([position.get(label, -1) for label in self.classes], dtype=np.intp)


def as_classes(values: Any, name: str) -> Labels:
    """Encode the labels of a classification, which row ids cannot be."""
    labels = as_labels(values, name)
    if len(labels.classes) > max(MAX_CLASSES, len(labels) / 2):
        raise ValueError(
            f"{name} has {len(labels.classes):,} distinct values in {len(labels):,} rows: "
            "these look like row ids or amounts, not class labels."
        )
    return labels


def as_labels(values: Any, name: str) -> Labels:
    """Encode a column of whole numbers, booleans or text, without sorting its rows."""
    if isinstance(values, Labels):
        return values
    if graded := ordered_categories(values, name):
        order, places = graded
        present, codes = _encode_integers(places)
        return replace(_sorted([order[place] for place in present], codes, name), order=order)
    array = as_array(values, name)
    if array.dtype.kind in "SU" and isinstance(values, list | tuple):
        # NumPy spells numbers and NaN among text as text, and an Enum member as its class's name.
        array = as_array(np.asarray(values, dtype=object), name)
    if array.ndim > 1:
        raise ValueError(
            f"{name} must be one column of labels, got shape {array.shape}. "
            "Multilabel and multi-output input is not supported here."
        )
    if array.dtype.kind in "biu" and 0 <= np.bitwise_or.reduce(array) <= 1:
        return _encode_bits(array)
    if array.dtype.kind not in "iufOSUT":
        raise ValueError(f"{name} must hold numbers, booleans or text, got dtype {array.dtype}.")
    return _sorted(*(_encode_pair(array) or _encode_many(array, name)), name)


def _sorted(found: list[Any], codes: Array, name: str) -> Labels:
    """Check the classes that were found, and renumber the rows for their sorted order."""
    found = _check_classes(found, name)
    classes = sorted(set(found))
    if classes != found:
        codes = Labels(found, codes).positions_in(classes).take(codes)
    return Labels(classes, codes)


def _encode_bits(array: Array) -> Labels:
    """Encode 0 and 1, or booleans, which are their own codes."""
    codes = array.astype(np.int8)
    ones, classes = np.count_nonzero(codes), [False, True] if array.dtype == bool else [0, 1]
    if 0 < ones < len(codes):
        return Labels(classes, codes)
    return Labels([classes[codes[0]]], np.zeros_like(codes))


def _encode_pair(array: Array) -> tuple[list[Any], Array] | None:
    """Encode at most two classes with two comparisons, or return None."""
    # Missing values and lists do not compare; the general route names them.
    with suppress(TypeError, ValueError):
        if len(set(array[:32].tolist())) <= 2:
            is_first = array == array[:1]
            row = int(is_first.argmin())
            pair = array[[0, row]].tolist()
            if is_first[row]:
                return pair[:1], np.zeros(len(array), dtype=np.int8)
            # Text compares so slowly that it pays to set the first class aside.
            rest = array if array.dtype.kind in "iuf" else array.compress(~is_first)
            n_second = np.count_nonzero(rest == array[row : row + 1])
            if np.count_nonzero(is_first) + n_second == len(array):
                is_greater = ~is_first if pair[0] < pair[1] else is_first
                return sorted(pair), is_greater.view(np.int8)
    return None


def _encode_many(array: Array, name: str) -> tuple[list[Any], Array]:
    if array.dtype.kind in "OT":
        table: defaultdict[Any, int] = defaultdict(count().__next__)
        try:
            codes = np.fromiter(map(table.__getitem__, array), np.intp, len(array))
        except TypeError as error:
            raise ValueError(
                f"{name} must hold one label per row. Multilabel input must be a matrix of "
                "0 and 1, as MultiLabelBinarizer makes."
            ) from error
        return list(table), codes
    if array.dtype.kind in "SU":
        return _encode_by_search(array)
    if array.dtype.kind == "f":
        whole = np.isfinite(array) & (array == np.rint(array))
        _check_classes([array[whole.argmin()].item()], name)
    return _encode_integers(array)


def _encode_integers(array: Array) -> tuple[list[Any], Array]:
    low, high = int(array.min()), int(array.max())
    if high - low > 4 * len(array) or max(-low, high) >= 2**62:
        return _encode_by_search(array)
    codes = array.astype(np.intp, copy=False)
    codes = codes - low if low else codes
    present = np.zeros(high - low + 1, dtype=bool)
    present[codes] = True
    classes = (np.flatnonzero(present) + low).astype(array.dtype).tolist()
    return classes, codes if present.all() else (present.cumsum() - 1).take(codes)


def _encode_by_search(array: Array) -> tuple[list[Any], Array]:
    """Look rows up among the classes of a sample, then add the rare classes that it missed."""
    classes = np.unique(array[:: 1 + len(array) // 20_000])
    codes = classes.searchsorted(array)
    missed = array[classes.take(codes, mode="clip") != array]
    if len(missed):
        classes = np.union1d(classes, missed)
        codes = classes.searchsorted(array)
    return classes.tolist(), codes


def _check_classes(found: Iterable[Any], name: str) -> list[Any]:
    classes = [_check_label(label, name) for label in found]
    check_one_kind(classes, name)
    return classes


def _check_label(label: Any, name: str) -> Any:
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, Enum) and isinstance(label, int | str):
        label = label.value
    if isinstance(label, Decimal):  # as databases return numbers
        label = int(label) if label.is_finite() and label == int(label) else float(label)
    if isinstance(label, (int, str)):
        return label
    if isinstance(label, bytes):
        return label.decode()
    if not isinstance(label, Real) or not np.isfinite(float(label)):
        raise ValueError(
            f"{name} contains {label!r}: labels must be whole numbers, booleans or text, "
            "with no NaN, infinity or missing values."
        )
    if label % 1:
        raise ValueError(
            f"{name} holds continuous values, such as {label!r}, where labels are expected."
        )
    return label


def check_one_kind(classes: Iterable[Any], names: str) -> None:
    """Refuse a mix of text and numbers, in which "1" and 1 would be different classes."""
    examples = {isinstance(label, str): label for label in classes}
    if len(examples) > 1:
        raise ValueError(
            f"The labels of {names} mix text and numbers, "
            f"such as {examples[True]!r} and {examples[False]!r}."
        )


def as_class_list(labels: Any, name: str = "labels") -> list[Any]:
    """Check a list of classes, keeping its order."""
    encoded = as_labels(labels, name)
    if len(encoded.classes) < len(encoded):
        raise ValueError(f"{name} names a class more than once.")
    return [encoded.classes[code] for code in encoded.codes]


def merge_classes(names: str, *groups: Iterable[Any]) -> list[Any]:
    """Return the sorted union of several lists of classes."""
    classes = set().union(*groups)
    check_one_kind(classes, names)
    return sorted(classes)


def in_order(classes: list[Any], order: Sequence[Any]) -> list[Any]:
    """Put classes in a declared order, and those that it lacks last."""
    if not order:
        return classes
    place = {label: index for index, label in enumerate(order)}
    return sorted(classes, key=lambda label: place.get(label, len(place)))


def complete_pair(classes: list[Any]) -> list[Any]:
    """Add the other half of {0, 1}, {-1, 1} or {False, True} to a lone class."""
    if classes in ([0], [1], [-1]):
        kind = type(classes[0])
        return [kind(min(classes[0], 0)), kind(1)]
    return classes


def show_classes(classes: Sequence[Any]) -> str:
    """List classes for a message."""
    return repr(list(classes)) if len(classes) <= 8 else f"{list(classes[:8])!r} and more"


def refuse_pos_label(pos_label: Label | None, classes: Sequence[Any]) -> None:
    """Refuse a positive class that a result over all classes would ignore."""
    if pos_label is not None:
        raise ValueError(
            f"pos_label={pos_label!r} needs a binary problem, but there are {len(classes)} "
            f"classes: {show_classes(classes)}. Leave it out, or score that class against the rest."
        )


@dataclass(frozen=True)
class PositiveClass:
    """The positive class of a binary problem, named by the user or else the greater label."""

    label: Any
    classes: list[Any]
    assumed: bool

    @classmethod
    def among(cls, classes: list[Any], pos_label: Label | None, advice: str = "") -> PositiveClass:
        """Find the positive class among the sorted classes of the data."""
        if len(classes) > 2:
            raise ValueError(
                f"This metric is binary, but y_true and the predictions have {len(classes)} "
                f"classes: {show_classes(classes)}. {advice}".strip()
            )
        if pos_label is None:
            pair = complete_pair(classes)
            return cls(pair[-1], pair, assumed=pair not in ([0, 1], [-1, 1]))
        # Data with one class may well lack the positive one.
        plausible = len(classes) == 1 and isinstance(pos_label, str) == isinstance(classes[0], str)
        if pos_label not in classes and not plausible:
            raise ValueError(f"pos_label={pos_label!r} is not one of the classes {classes}.")
        return cls(pos_label, classes, assumed=False)

    def require(self) -> Any:
        """Return the label, for a result that would change with the choice."""
        if self.assumed:
            raise ValueError(
                "The result depends on which class is positive: "
                f"pass pos_label, one of {self.classes}."
            )
        return self.label

    @property
    def negative(self) -> Any:
        """The other class, or None if the data does not show it."""
        return next((label for label in self.classes if label != self.label), None)
