"""Describe and check keyword options."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from textwrap import fill
from typing import Any

import numpy as np

from sk_evalkit._validation.labels import as_class_list


@dataclass(frozen=True)
class Parameter:
    """One argument of a function: the values that it takes, and what it means."""

    kind: str
    text: str
    accepts: Callable[[Any], bool] = lambda _: True
    per_row: bool = False
    """Whether it may hold one entry per row, which follows its row into folds and resamples."""

    def check(self, name: str, value: Any) -> None:
        """Refuse a value that the parameter does not take."""
        if not self.accepts(value):
            raise ValueError(f"{name} must be {self.kind}, got {value!r}.")

    def numpydoc(self, name: str, default: str) -> str:
        """Write the parameter's entry in a docstring."""
        text = fill(self.text, 88, initial_indent="    ", subsequent_indent="    ")
        return f"{name} : {self.kind}{default}\n{text}"


def is_number(value: Any) -> bool:
    """Tell a real number from a boolean and anything else."""
    return isinstance(value, Real) and not isinstance(value, bool)


def choice(values: tuple[str | None, ...], text: str) -> Parameter:
    """Describe a parameter that takes one of a few words."""
    kind = "{" + ", ".join(map(repr, values)) + "}"
    return Parameter(kind, text, lambda value: isinstance(value, str | None) and value in values)


def flag(text: str) -> Parameter:
    """Describe a boolean parameter."""
    return Parameter("bool", text, lambda value: isinstance(value, bool | np.bool_))


def share(text: str, *, zero: bool = False, one: bool = True) -> Parameter:
    """Describe a number between 0 and 1, with or without those two ends."""
    return Parameter(
        f"float in {'[' if zero else '('}0, 1{']' if one else ')'}",
        text,
        lambda x: is_number(x) and (0 < x < 1 or (zero and x == 0) or (one and x == 1)),
    )


def whole_number(minimum: int, text: str) -> Parameter:
    """Describe an integer parameter."""
    return Parameter(
        f"int >= {minimum}",
        text,
        lambda x: is_number(x) and isinstance(x, Integral) and int(x) >= minimum,
    )


def bin_count(minimum: int, text: str, maximum: int = 10_000) -> Parameter:
    """Describe a number of bins, which a slip must not let exhaust the memory."""
    whole = whole_number(minimum, text)
    return Parameter(
        f"int from {minimum} to {maximum:,}", text, lambda x: whole.accepts(x) and x <= maximum
    )


def class_list(text: str) -> Parameter:
    """Describe a list of distinct classes."""
    return Parameter("array-like of labels", text, lambda value: bool(as_class_list(value)))


Y_TRUE_LABELS = Parameter(
    "array-like of shape (n_samples,)", "True labels: whole numbers, booleans or text."
)
SAMPLE_WEIGHT = Parameter(
    "array-like of shape (n_samples,)",
    "Non-negative weights. A whole weight repeats its row, and zero deletes it.",
)
POS_LABEL = Parameter(
    "int, bool or str",
    "The positive class. It is 1 for labels {0, 1}, {-1, 1} and booleans; other labels need it "
    "whenever the result depends on the choice.",
    lambda value: isinstance(value, Real | Decimal | str | np.bool_),
)
POSITIVE_SCORES = choice(
    ("high", "low"),
    "Which end of the scores is the positive class's. With 'low', as for a scorecard's points, a "
    "threshold reads ``score <= threshold``.",
)
