"""Weighted quantiles, and the loss that they minimise."""

from typing import Any

import numpy as np

from sk_evalkit._statistics.sorting import SortedScores
from sk_evalkit._typing import Batched, Floats


def pinball(errors: Floats, alpha: float) -> Floats:
    """Charge ``1 - alpha`` per unit that a prediction is too high, and `alpha` if too low."""
    return np.maximum((1 - alpha) * errors, -alpha * errors)


def largest(values: Floats, count: int) -> Floats:
    """Return the `count` largest values, from the top down."""
    if len(sample := values[::32]) > count:
        # The largest of some values are a floor for the largest of all.
        values = values.compress(values >= np.partition(sample, -count)[-count])
    return np.sort(np.partition(values, -count)[-count:])[::-1]


class Quantiles:
    """The quantiles of one column under any weights, for which it is sorted only once."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self._sorted: SortedScores | None = None

    def at(self, share: float, weights: Batched | None) -> Batched:
        """Return a quantile, midway between two values where the weight splits exactly there."""
        upper: Any
        if weights is None:
            position = share * len(self.values)
            place = min(int(position), len(self.values) - 1)
            parted = np.partition(self.values, place)
            upper = parted[place]
            lower = parted[:place].max() if 0 < place == position else upper
        else:
            self._sorted = self._sorted or SortedScores(self.values)
            above = weights.take(self._sorted.order, axis=0).cumsum(axis=0)
            # The margins find both sides of an exact split, and the limits skip weightless rows.
            cuts = (above[-1] * (1 - share) * margin for margin in (1 - 1e-12, 1 + 1e-12))
            upper, lower = (
                self._sorted.scores_at((above >= np.clip(cut, 1e-300, above[-1])).argmax(axis=0))
                for cut in cuts
            )
        middle: Batched = (upper + lower) / 2
        return middle
