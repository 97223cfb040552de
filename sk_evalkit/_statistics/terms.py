"""Functions of a row, and how to tell that two of them compute the same."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, is_dataclass
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from sk_evalkit._typing import Array

type Term = Callable[..., Array]
"""Takes some rows of each column, and gives a number, or a line of numbers, for each row."""


@dataclass(frozen=True)
class Squared:
    """The square of a term, which can be summed without a pass to square it."""

    root: Term

    def __call__(self, *columns: Array) -> Array:
        """Give the square for each row."""
        return np.square(self.root(*columns))


def by_value(thing: Any) -> Hashable:
    """Return a key that is equal for functions with the same code and the same captured values.

    A formula builds its closure, lambda or partial anew at each call, and must still find the sum
    that it asked for before. The key pickles even where the function does not.
    """
    if isinstance(thing, FunctionType):
        if "<" not in thing.__qualname__:  # neither "<lambda>" nor "<locals>"
            return thing
        captured = [cell.cell_contents for cell in thing.__closure__ or ()]
        parts = thing.__code__, captured, thing.__defaults__, thing.__kwdefaults__
        return thing.__module__, thing.__qualname__, by_value(parts)
    if isinstance(thing, Squared):
        return Squared, by_value(thing.root)
    if isinstance(thing, partial):
        return partial, by_value((thing.func, thing.args, thing.keywords))
    if isinstance(thing, list | tuple):
        return tuple(map(by_value, thing))
    if isinstance(thing, dict):
        return by_value(sorted(thing.items()))
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, by_value(thing.co_consts)
    if isinstance(thing, MethodType):
        return by_value((thing.__func__, thing.__self__))
    if is_dataclass(thing) and type(thing).__eq__ is not object.__eq__:
        return by_value((type(thing), vars(thing)))
    if hasattr(thing, "__array__"):
        return by_value(np.asarray(thing).tolist())
    key: Hashable = "nan" if thing != thing else thing
    return key
