"""Arrange the candidates of a search by their settings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np

from sk_evalkit._metric import suggest
from sk_evalkit._typing import Floats
from sk_evalkit._validation.options import is_number
from sk_evalkit.displays._text import plain

type Settings = Mapping[str, Any]

# The setting of a candidate whose part of the grid lacks the parameter.
UNSET = "-"

# The pieces that a long name is cut between: a short "key=value", a part of a camel-case name, or
# up to a dozen other letters, each with the punctuation after it.
_WORD = re.compile(
    r"(?:\b\w{1,24}=[^,()]{1,12}|[A-Z]{1,12}[a-z]{0,12}|[^\W_A-Z]{1,12}|.)[\W_]{0,3}"
)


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


def places_of(params: Sequence[Settings], key: str) -> list[int]:
    """Find each candidate's place among the levels of a parameter."""
    place = {_identity({key: one}, key): i for i, one in enumerate(levels_of(params, key))}
    return [place[_identity(settings, key)] for settings in params]


def written(values: Sequence[Any], width: int = 28) -> list[str]:
    """Write settings or names in about `width` letters each, keeping what tells them apart."""
    numbers = {value for value in values if is_number(value)}
    digits = next(
        (n for n in range(3, 17) if len({_round(x, n) for x in numbers}) == len(numbers)), 17
    )
    texts = {" ".join(str(value).split()) for value in values if not is_number(value)}
    worded = {text: _WORD.findall(text) for text in texts}
    short = {text: _shorten(words, worded.values(), width) for text, words in worded.items()}
    names = [
        _round(value, digits) if is_number(value) else short[" ".join(str(value).split())]
        for value in values
    ]
    return [plain(name, len(name)) for name in names]


def _round(value: float, digits: int) -> str:
    return f"{value:.{max(digits, 7) if float(value).is_integer() else digits}g}"


def _shorten(words: list[str], others: Iterable[list[str]], width: int) -> str:
    """Keep the first word, each at which another name parts from this one, and their neighbours."""
    if sum(map(len, words)) <= width:
        return "".join(words)
    kept = {0}
    for other in others:
        if other != words:
            shared = sum(1 for _ in takewhile(bool, map(eq, words, other, strict=False)))
            kept.add(min(shared, len(words) - 1))
    by_distance = sorted(range(len(words)), key=lambda i: min(abs(i - one) for one in kept))
    for place in by_distance[len(kept) :]:
        if sum(len(words[i]) for i in {*kept, place}) >= width:
            break
        kept.add(place)
    text = ""
    for place, word in enumerate(words):
        if place in kept:
            text += word
        elif place - 1 in kept:
            text = text.rstrip(", ") + "…"
    return text


def parameter_titles(keys: Sequence[str], width: int) -> list[str]:
    """Name parameters without the steps that they belong to, unless two would then be alike."""
    bare = [key.rpartition("__")[2] for key in keys]
    return written(bare if len(set(bare)) == len(keys) else keys, width)


def listed(params: Sequence[Settings], keys: Sequence[str]) -> tuple[list[str], str]:
    """Write each candidate's settings, and a title for those that all candidates have.

    The others, which belong to one part of the grid, are named where they occur.
    """
    most = max(max(sum(key in settings for key in keys) for settings in params), 1)
    shared = [key for key in keys if all(key in settings for settings in params)]
    parts: list[list[str]] = [[] for _ in params]
    for key in sorted(keys, key=lambda key: key not in shared):
        prefix = "" if key in shared else f"{parameter_titles([key], 16)[0]}="
        column = [settings.get(key, UNSET) for settings in params]
        least = 14 if any(hasattr(value, "fit") for value in column) else 8
        values = written(column, max(30 // most, least))
        for own, settings, value in zip(parts, params, values, strict=True):
            own += [prefix + value] * (key in settings)
    title = ", ".join(parameter_titles(shared, max(48 // most, 12)))
    return [", ".join(own) or UNSET for own in parts], title
