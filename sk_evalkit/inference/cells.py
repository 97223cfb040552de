"""Statistics reduced to a few hundred totals, so that a resample costs the same for any rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial, singledispatch
from typing import Any

import numpy as np
from scipy import special
from scipy.sparse import csr_array, hstack

from sk_evalkit._statistics.base import Additive, one_hot
from sk_evalkit._statistics.confusion import Confusion
from sk_evalkit._statistics.label_sets import LabelSets
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._statistics.payoffs import Payoffs, ProfitCurve
from sk_evalkit._statistics.probability import Calibration
from sk_evalkit._statistics.ranking import Ranking
from sk_evalkit._statistics.residuals import AbsoluteErrors
from sk_evalkit._statistics.sorting import SortedScores, ends_of_runs, group_bounds, running_total
from sk_evalkit._typing import Bools, Floats, Ints
from sk_evalkit._validation.labels import as_labels
from sk_evalkit._validation.multilabel import Indicators
from sk_evalkit.inference.design import Design
from sk_evalkit.inference.unseen import Unseen, of_classes, typical

# Up to this many places along an order are kept apart.
_FEW_PLACES = 200


@dataclass(frozen=True)
class Cells:
    """What each row adds to some totals, and how to make a statistic of other such totals."""

    table: Any
    """Of shape (counted rows, totals)."""
    rebuild: Callable[[Floats], Any]
    """Takes totals of shape (totals,) or (totals, batch)."""
    unseen: list[Unseen] = field(default_factory=list)
    without_signal: Callable[[Floats], Floats] | None = None
    """For a statistic whose metrics noise pushes up: the nearest totals that hold no signal."""
    is_biased: bool = False
    """Whether its metrics add up the errors of many small ratios, which then do not cancel."""
    possible: tuple[float, float] = (0, 0)
    """For a total, the least and the most that one more row is known to be able to add."""


@singledispatch
def cells_of(statistic: Additive, design: Design, focus: float | None = None) -> Cells:
    """Reduce a statistic. `focus` is a recall around which a ranking must stay fine."""
    return Cells(statistic.contributions(), statistic.with_totals, is_biased=True)


@cells_of.register
def _(bins: Calibration, design: Design, focus: float | None = None) -> Cells:
    return Cells(bins.contributions(), bins.with_totals, [], _calibrated)


def _calibrated(totals: Floats) -> Floats:
    return np.concatenate([0 * totals[:-1], totals[-1:]])


@cells_of.register
def _(confusion: Confusion, design: Design, focus: float | None = None) -> Cells:
    assert confusion.rows is not None
    size = len(confusion.classes)
    true, predicted = (
        one.positions_in(confusion.classes).take(one.codes) for one in confusion.rows[:2]
    )
    pairs = as_labels(true * size + predicted, "pairs")
    cells, copies = list(pairs.classes), design.weights if design.are_counts else None
    sizes, predicted_sizes = (np.bincount(one, copies, size) for one in (true, predicted))
    by_size = sizes.argsort(kind="stable")

    def new_cell(code: int, is_true: bool, is_predicted: bool) -> list[int]:
        other = by_size[-1] if by_size[-1] != code else by_size[-2]
        cells.append((code if is_true else other) * size + (code if is_predicted else other))
        return [len(cells) - 1]

    sides = partial(np.equal, true), partial(np.equal, predicted)
    # With two classes, the unseen rows of each already reach both predictions.
    found = of_classes(sizes, predicted_sizes if size > 2 else None, sides, new_cell, design)
    unseen = list(found) if size > 1 else []
    rows, columns = np.divmod(cells, size)
    empty = replace(confusion, true=rows, predicted=columns, rows=None)
    table = one_hot(pairs.codes, len(cells), design.weights)
    return Cells(table, empty.with_totals, unseen, is_biased=size > 2)


@cells_of.register
def _(sets: LabelSets, design: Design, focus: float | None = None) -> Cells:
    unseen: list[Unseen] = []
    if sets.has_margins:
        true, predicted = map(Indicators, sets.columns.values())
        copies = design.weights if design.are_counts else np.ones(sets.n_rows)
        sizes = copies @ true.matrix, copies @ predicted.matrix
        unseen += of_classes(*sizes, (true.column, predicted.column), sets.totals_of, design)
    return Cells(sets.contributions(), sets.with_totals, unseen, is_biased=True)


@cells_of.register
def _(payoffs: Payoffs, design: Design, focus: float | None = None) -> Cells:
    earned = payoffs.columns["earned"]
    mean = np.average(earned, weights=payoffs.weights)
    gaps = [
        design.row_weight(members) * (typical(price, members, design) - mean)
        for members, price in payoffs.outcomes()
        if members.any()
    ]
    return Cells(payoffs.contributions(), payoffs.with_totals, possible=(min(gaps), max(gaps)))


def _stretch(shares: Floats) -> Floats:
    """Map running shares to a scale whose whole steps are fine enough, and finer at both ends."""
    return np.asarray(50 * shares + 4 * special.logit(shares.clip(1e-7, 1 - 1e-7)))


def _around(shares: Floats, centre: float, n_units: float) -> Floats:
    """Map running shares to a scale whose whole steps near `centre` are a small part of noise."""
    return np.asarray(20 * np.arcsinh((shares - centre) * np.sqrt(n_units)))


def _levels(scale: Floats) -> Ints:
    """Number places along an order, merging those within one whole step of a rising scale."""
    if len(scale) <= _FEW_PLACES:
        return np.arange(len(scale))
    # The offset keeps round shares, such as a half, from lying on an edge that rounding decides.
    return running_total(ends_of_runs(np.floor(scale + 0.318)))[:-1].astype(np.intp)


def _levels_of_rows(
    ordered: SortedScores, scale_of: Callable[[Floats], Floats], sizes: Floats
) -> Ints:
    """Give each row its level, by the running share of `sizes`. Ties stay together."""
    bounds = group_bounds(ordered.is_last)
    running = running_total(sizes.take(ordered.order)).take(bounds)
    # Taken at their middles, large groups of ties get levels of their own.
    middles = (running[1:] + running[:-1]) / (2 * running[-1] or 1)
    levels = np.empty(len(sizes), dtype=np.intp)
    levels[ordered.order] = _levels(scale_of(middles)).repeat(np.diff(bounds))
    return levels


@cells_of.register
def _(ranking: Ranking, design: Design, focus: float | None = None) -> Cells:
    fine, steps = ranking.cells(), ranking.steps
    recalls = (steps.tp - steps.positives / 2) / ranking.positives
    scale = _stretch(recalls) + _stretch(steps.fp / ranking.negatives)
    if focus is not None:
        scale += _around(recalls, focus, design.effective(ranking.is_positive))
    # Level 0 is left for an unseen row above all others, and the closing step keeps its own.
    levels = _levels(scale[:-1]) + 1
    levels = np.append(levels, levels[-1] + 1)
    size = int(levels[-1]) + 1
    # The negatives between two merged steps now tie with them. Those below all positives tie with
    # the closing step, so that an unseen positive there lies among them and not below them all.
    is_inside = np.concatenate([[False], levels[1:-1] == levels[:-2], [True]])
    coarse = np.concatenate([levels + size * is_inside, levels + size, levels + 2 * size])
    cells = coarse.take(fine)

    unseen = []
    if np.ptp(ranking.scores):
        # A success is the best place of all, and a failure is beyond the worst of its class: for a
        # positive in the closing step, and for a negative among the positives that lead them all.
        above, tied, positives = np.split(np.bincount(cells, design.weights, 3 * size), 3)
        leaders = np.where((above + tied).cumsum(), 0, positives).cumsum()
        places = leaders.searchsorted(leaders[-1] * np.linspace(0, 0.99, 50) ** 2)
        for members, bad, good in (
            (ranking.is_positive, np.array([3 * size - 1]), 2 * size),
            (~ranking.is_positive, size + places, size - 1),
        ):
            weight = design.clump(members, _upper_half(cells % size, members, design))
            unseen.append(Unseen(weight, bad[:, None], [good]))
    rowless = Ranking(np.ones(1, bool), np.ones(1), None, ranking.positive_class, (1, 1))
    table = one_hot(cells, 3 * size, design.weights)
    return Cells(table, rowless.with_totals, unseen, _classes_mixed, is_biased=True)


def _upper_half(levels: Ints, members: Bools, design: Design) -> Bools:
    running = np.bincount(levels, design.weights * members).cumsum()
    return np.asarray(levels < running.searchsorted(running[-1] * 0.5001))


def _classes_mixed(totals: Floats) -> Floats:
    """Return the totals of scores that tell nothing: each level holds both classes evenly."""
    above, tied, positives = np.split(totals, 3)
    both, share = above + tied + positives, positives.sum(axis=0) / totals.sum(axis=0)
    return np.concatenate([0 * both, both * (1 - share), both * share])


@dataclass(frozen=True)
class _Medians:
    """`AbsoluteErrors` whose outputs are each a few levels, with a weight in every level."""

    outputs: list[AbsoluteErrors]

    def with_totals(self, totals: Floats) -> _Medians:
        parts = np.split(totals, np.cumsum([one.n_rows for one in self.outputs])[:-1])
        return _Medians(list(map(AbsoluteErrors.with_totals, self.outputs, parts, strict=True)))

    def median(self) -> Floats:
        return np.concatenate([one.median() for one in self.outputs])


@cells_of.register
def _(errors: AbsoluteErrors, design: Design, focus: float | None = None) -> Cells:
    scale_of = partial(_around, centre=0.5, n_units=design.effective())
    tables, outputs, ends = [], [], [0]
    for sizes in errors.errors:
        levels = _levels_of_rows(SortedScores(sizes), scale_of, design.weights)
        means = np.bincount(levels, sizes * design.weights) / np.bincount(levels, design.weights)
        tables.append(one_hot(levels, len(means), design.weights))
        outputs.append(AbsoluteErrors.read(means, 0 * means))
        ends.append(ends[-1] + len(means))
    everyone = np.ones(len(levels), dtype=bool)
    weight = design.clump(everyone, _upper_half(levels, everyone, design))
    unseen = Unseen(weight, np.array([ends[:-1]]), [end - 1 for end in ends[1:]], share=1)
    return Cells(side_by_side(tables), _Medians(outputs).with_totals, [unseen])


@dataclass(frozen=True)
class _Profits:
    """A `ProfitCurve` of each level's weight, then its stake, and last what idleness earns."""

    totals: Floats

    @property
    def profit(self) -> Floats:
        return np.asarray(running_total(np.split(self.totals[:-1], 2)[1]) + self.totals[-1])


def _stakes_spread_evenly(totals: Floats) -> Floats:
    weights, stakes = np.split(totals[:-1], 2)
    even = weights * stakes.sum(axis=0) / weights.sum(axis=0)
    return np.concatenate([weights, even, totals[-1:]])


@cells_of.register
def _(curve: ProfitCurve, design: Design, focus: float | None = None) -> Cells:
    ordered, weights = curve.ranking.by_score, design.weights
    stakes = np.empty(len(weights))
    stakes[ordered.order] = curve.stakes
    table = _weights_and_amounts(ordered, stakes, weights)
    idle = (curve.passed * weights)[:, None]
    n_levels, unseen = table.shape[1] // 2, []
    for members in (curve.ranking.is_positive, ~curve.ranking.is_positive):
        stake, passed = (typical(one, members, design) for one in (stakes, curve.passed))
        # A row that pays to select is a success at the top of the list, and any other at its end.
        first, last = ([level, n_levels + level, 2 * n_levels] for level in (0, n_levels - 1))
        bad, good = (last, first) if stake > 0 else (first, last)
        amounts = design.row_weight(members) * np.array([[1], [stake], [passed]])
        unseen.append(Unseen(amounts, np.array([bad]), good))
    return Cells(side_by_side([table, idle]), _Profits, unseen, _stakes_spread_evenly)


@dataclass(frozen=True)
class _LorenzCurve:
    """A `Lorenz` curve of each level's weight, and then its amount."""

    totals: Floats

    def curve(self) -> tuple[Floats, Floats]:
        weight, amount = map(running_total, np.split(self.totals, 2))
        return weight / weight[-1], amount / amount[-1]


def _pair_terms(lorenz: Lorenz, weights: Floats, perfect: bool) -> Floats:
    """Give each row its weighted mean, over all rows, of the gap in amount, signed by the order."""
    ordered = SortedScores(lorenz.amounts if perfect else lorenz.predicted)
    excess, bounds = lorenz.amounts - lorenz.amounts.min(), group_bounds(ordered.is_last)

    def below_less_above(values: Floats) -> Floats:
        running, result = (
            running_total(values.take(ordered.order)).take(bounds),
            np.empty_like(values),
        )
        result[ordered.order] = (running[-1] - running[1:] - running[:-1]).repeat(np.diff(bounds))
        return result

    gaps = excess * below_less_above(weights) - below_less_above(excess * weights)
    return np.asarray(gaps * weights / weights.sum())


@dataclass(frozen=True)
class _Concentrations:
    """A `Lorenz` as sums over rows: the projection (Hoeffding, 1948) of its sums over pairs."""

    own: Floats
    totals: Floats

    def concentration(self, *, perfect: bool = False) -> Floats:
        term = 2 if perfect else 1
        return np.asarray(self.totals[term] / self.totals[0] - self.own[term] / self.own[0] / 2)


@cells_of.register
def _(lorenz: Lorenz, design: Design, focus: float | None = None) -> Cells:
    terms = [_pair_terms(lorenz, design.weights, perfect) for perfect in (False, True)]
    table = np.array([design.weights, *terms]).T
    return Cells(table, partial(_Concentrations, table.sum(axis=0)))


def cells_of_curve(lorenz: Lorenz, design: Design) -> Cells:
    """Reduce a Lorenz curve, for the sake of its heights."""
    ordered = SortedScores(-lorenz.predicted)
    table = _weights_and_amounts(ordered, lorenz.amounts, design.weights)
    n_levels, everyone = table.shape[1] // 2, np.ones(lorenz.n_rows, dtype=bool)
    running = table.sum(axis=0)[:n_levels].cumsum()
    anywhere = running.searchsorted(running[-1] * np.linspace(0, 0.99, 50))
    usual = np.average(lorenz.amounts, weights=design.weights * (lorenz.amounts != 0))
    # A usual amount may lie at either end of the order, and a large one anywhere along it.
    unseen = [
        Unseen(
            design.row_weight(everyone) * np.array([[1], [amount]]),
            np.column_stack([levels, n_levels + levels]),
            [n_levels - 1, 2 * n_levels - 1],
        )
        for amount, levels in (
            (usual, np.array([0])),
            (typical(lorenz.amounts, everyone, design), anywhere),
        )
    ]
    return Cells(table, _LorenzCurve, unseen)


def _weights_and_amounts(ordered: SortedScores, amounts: Floats, weights: Floats) -> Any:
    """Add up weights and amounts in levels that hold little of either."""
    sizes = weights * (np.abs(amounts) + (np.average(np.abs(amounts), weights=weights) or 1))
    levels = _levels_of_rows(ordered, lambda shares: 2 * _stretch(shares), sizes)
    n_levels = int(levels.max()) + 1
    return side_by_side([one_hot(levels, n_levels, one) for one in (weights, weights * amounts)])


def side_by_side(tables: list[Any]) -> Any:
    """Join tables of the same rows."""
    return tables[0] if len(tables) == 1 else hstack(list(map(csr_array, tables)), format="csr")
