"""Arrange the candidates of a search by their settings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sk_evalkit._registry import suggest
from sk_evalkit._typing import Floats
from sk_evalkit._validation.options import is_number
from sk_evalkit.displays._text import plain

Settings = Mapping[str, Any]

# The setting of a candidate whose part of the grid lacks the parameter.
UNSET = "-"


@dataclass(frozen=True)
class Candidates:
    """Each candidate's metric on every fold, and its settings."""

    scores: Sequence[Floats]
    params: Sequence[Settings]
    sign: int

    @cached_property
    def means(self) -> Floats:
        """Each candidate's mean over the folds."""
        with np.errstate(invalid="ignore"):
            return np.array([np.mean(folds) for folds in self.scores])

    @cached_property
    def ranked(self) -> list[int]:
        """The candidates with a finite mean, the best first."""
        order = np.argsort(-self.sign * self.means, kind="stable")
        if not np.isfinite(self.means).any():
            raise ValueError("No candidate has a finite score, so there is nothing to draw.")
        return [int(index) for index in order if np.isfinite(self.means[index])]

    def varying(self, param: str | Sequence[str] | None) -> list[str]:
        """Check the parameters that the user named, or list those that vary."""
        known = list(dict.fromkeys(key for settings in self.params for key in settings))
        if param is None:
            return [key for key in known if len(levels_of(self.params, key)) > 1] or known
        keys = [param] if isinstance(param, str) else list(param)
        for key in keys:
            if key not in known:
                raise ValueError(
                    f"param={key!r} is not among the parameters {known}.{suggest(str(key), known)}"
                )
        return keys

    def best_per_setting(self, keys: list[str]) -> list[int]:
        """Return the best candidate for each combination of some parameters, the best first."""
        best: dict[tuple[Any, ...], int] = {}
        for index in self.ranked:
            best.setdefault(tuple(_identity(self.params[index], key) for key in keys), index)
        return list(best.values())


def _identity(settings: Settings, key: str) -> Any:
    """Tell settings apart, although lists, arrays and estimators do not hash by value."""
    value = settings.get(key, UNSET)
    return value if is_number(value) else repr(value)


def levels_of(params: Sequence[Settings], key: str) -> list[Any]:
    """List a parameter's distinct settings: numbers in order, then the others as they came."""
    levels = {_identity(settings, key): settings.get(key, UNSET) for settings in params}.values()
    return [*sorted(filter(is_number, levels)), *(one for one in levels if not is_number(one))]


def is_ordered(levels: list[Any]) -> bool:
    """Tell settings that a line can join: finite numbers, and None for no limit."""
    return any(map(is_number, levels)) and all(
        level is None or (is_number(level) and np.isfinite(level)) for level in levels
    )


def cell_of(settings: Settings, keys: list[str], levels: list[list[Any]]) -> tuple[int, int]:
    """Find a candidate's place among the levels of two parameters."""
    column, row = (
        [_identity({key: level}, key) for level in values].index(_identity(settings, key))
        for key, values in zip(keys, levels, strict=True)
    )
    return column, row


def setting(value: Any, width: int = 28) -> str:
    """Write a parameter's value."""
    return (
        f"{value:.{7 if float(value).is_integer() else 3}g}"
        if is_number(value)
        else plain(value, width)
    )
