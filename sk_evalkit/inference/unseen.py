"""Rows that a sample may lack by chance, and that no resample of it would show."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sk_evalkit._typing import Array, Bools, Floats, Ints
from sk_evalkit.inference.design import FEW, Design


@dataclass(frozen=True)
class Unseen:
    """One more observation than the sample holds, which may have turned out either way.

    Adding it to the resamples turns the Bayesian bootstrap of a proportion into the mid-p interval
    (Lancaster, 1961), which a run of successes does not fool.
    """

    weight: Any
    """What it adds: a number, or a column with an entry for each of its totals."""
    bad: Ints
    """The totals that it adds to if the model fails on it. One line is picked at random."""
    good: list[int]
    share: float = 1 / 2
    """How much of its squared effect on a metric goes into the variance of a test."""
    is_for_precision: bool = False
    """Whether it stands for a rare prediction, which matters only to a share of the predictions."""


type Side = Callable[[int], Bools]
"""Flags the rows that have a class, or that are predicted to."""


def of_classes(
    sizes: Array,
    predicted_sizes: Array | None,
    sides: tuple[Side, Side],
    totals_of: Callable[[int, bool, bool], list[int]],
    design: Design,
) -> Iterator[Unseen]:
    """Give a row to the two rarest classes, and to those that are seldom predicted.

    With one in every one of many classes, they would add up to a bias. `totals_of` takes a class,
    whether the row has it, and whether it is predicted to.
    """

    def row(code: int, is_true: bool) -> Unseen:
        true, predicted = (side(code) for side in sides)
        members = true if is_true else predicted
        weight = design.clump(members if members.any() else true, true & predicted)
        bad = np.array([totals_of(code, is_true, not is_true)])
        return Unseen(weight, bad, totals_of(code, True, True), is_for_precision=not is_true)

    for code in rarest(sizes):
        yield row(code, True)
    if predicted_sizes is None:
        return
    # A precision of a few rows is as unsure as its next row could move it. It counts twice in a
    # test, which averages over the two models.
    for code in rarest(predicted_sizes * (predicted_sizes < FEW)):
        yield replace(row(code, False), share=2)
    # One of no rows could be anything, unless the model always says the same.
    missed = sizes * (predicted_sizes == 0)
    if missed.any() and (predicted_sizes % design.count(np.ones_like(design.weights, bool))).any():
        yield row(int(missed.argmax()), False)


def rarest(sizes: Array) -> list[int]:
    """List the two smallest classes that have any rows."""
    by_size = sizes.argsort(kind="stable")
    return list(map(int, by_size[sizes[by_size] > 0][:2]))


def typical(amounts: Floats | float, members: Bools, design: Design) -> float:
    """Return the amount of a typical one of some rows: the mean, weighted by size."""
    if isinstance(amounts, float):
        return amounts
    sizes = design.weights * members * np.abs(amounts)
    return float(sizes @ amounts / sizes.sum()) if sizes.any() else 0.0
