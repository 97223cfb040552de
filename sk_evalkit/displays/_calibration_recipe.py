"""Measure the curves of a calibration chart, for all tested rows and for each fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sk_evalkit._predictions import Predictions, as_groups
from sk_evalkit._typing import Floats
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit.calibrating.curves import Kind, Reliability
from sk_evalkit.calibrating.reading import are_counts
from sk_evalkit.displays._calibration_axes import segment_names
from sk_evalkit.inference.design import WeightKind

# More folds than this are too small to have curves of their own.
_MAX_FOLDS = 50


@dataclass(frozen=True, eq=False)
class Recipe:
    """The arguments of the chart that decide its numbers."""

    kind: Kind
    by: Any
    n_bins: int
    confidence: float | None
    weight_kind: WeightKind
    groups: Any

    def __post_init__(self) -> None:
        if self.by is not None and self.kind == "isotonic":
            raise ValueError("kind='isotonic' follows the predictions, so it cannot go with by.")

    def grouped(self, pool: Predictions) -> Predictions:
        """Give the tested rows their groups."""
        groups = as_groups(self.groups, pool.n_source_rows)
        return pool if groups is None else replace(pool, groups=groups[pool.rows])

    def measure(self, sample: Predictions) -> dict[str, Any]:
        """Give the display's attributes for one class or amount."""
        # Only intervals depend on the kind of the weights.
        counts = self.confidence is not None and are_counts(sample, self.weight_kind)
        curve = Reliability.of(sample, self.kind, self.by, self.n_bins, self.confidence, counts)
        values = {
            **curve.points._asdict(),
            "observed_to_expected": curve.observed_to_expected,
            "mean_observed": curve.whole.observed.item(),
            "slope": curve.slope,
        }
        if curve.layout is not None:
            values |= {"segments": segment_names(curve.layout), "by_name": curve.layout.name}
        return values

    def shows_folds(self, n_folds: int) -> bool:
        """Tell whether single folds get curves."""
        return 1 < n_folds <= _MAX_FOLDS and self.by is None

    def fold_curves(
        self, joined: Predictions, sizes: list[int]
    ) -> tuple[tuple[Floats, Floats], ...]:
        """Give the expected and observed values of folds that follow each other in `joined`."""
        counted = np.arange(len(joined))[counted_rows(joined.weights)]
        folds = np.split(counted, counted.searchsorted(np.cumsum(sizes)))
        return tuple(
            Reliability.of(joined.take(rows), self.kind, None, self.n_bins, None, False).points[:2]
            for rows in folds
            if len(rows)
        )
