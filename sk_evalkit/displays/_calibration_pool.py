"""Pool the folds behind a calibration chart, and measure its curves."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sk_evalkit._predictions import Predictions, as_groups
from sk_evalkit._typing import Ints
from sk_evalkit._validation.arrays import counted_rows
from sk_evalkit.calibrating.curves import Kind, Reliability
from sk_evalkit.calibrating.reading import are_counts
from sk_evalkit.displays._calibration_axes import segment_names
from sk_evalkit.displays._sources import Source
from sk_evalkit.inference.design import WeightKind

# More folds than this are too small to have curves of their own.
_MAX_FOLDS = 50


class Recipe(NamedTuple):
    """The arguments of the chart that decide its numbers."""

    kind: Kind
    by: Any
    n_bins: int
    confidence: float | None
    weight_kind: WeightKind
    groups: Any


@dataclass(frozen=True)
class Pool:
    """All tested rows, and which of them belong to each fold that gets a curve."""

    predictions: Predictions
    folds: list[Ints]
    weights_are_counts: bool
    recipe: Recipe

    @classmethod
    def of(cls, source: Source, recipe: Recipe) -> Pool:
        """Join the folds, and settle what the independent units are."""
        if recipe.by is not None and recipe.kind == "isotonic":
            raise ValueError("kind='isotonic' follows the predictions, so it cannot go with by.")
        pool, parts = source.pooled(), source.parts
        # Only intervals depend on the kind of the weights.
        counts = recipe.confidence is not None and any(
            are_counts(part, recipe.weight_kind) for part in parts
        )
        if (groups := as_groups(recipe.groups, pool.n_source_rows)) is not None:
            pool = replace(pool, groups=groups[pool.rows])
        elif source.has_folds and not counts and np.bincount(pool.rows).max() > 1:
            # The repeats of a row are not independent.
            pool = replace(pool, groups=pool.rows)
        folds = []
        if 1 < len(parts) <= _MAX_FOLDS and recipe.by is None:
            counted = np.arange(len(pool))[counted_rows(pool.weights)]
            ends = counted.searchsorted(np.cumsum([len(part) for part in parts]))
            folds = [rows for rows in np.split(counted, ends) if len(rows)]
        return cls(pool, folds, counts, recipe)

    def measure(self, sample: Predictions) -> dict[str, Any]:
        """Give the display's attributes for the pool, or for one of its classes."""
        kind, by, n_bins, confidence, *_ = self.recipe
        curve = Reliability.of(sample, kind, by, n_bins, confidence, self.weights_are_counts)
        folds = (
            Reliability.of(sample.take(rows), kind, None, n_bins, None, False).points[:2]
            for rows in self.folds
        )
        values = {
            **curve.points._asdict(),
            "observed_to_expected": curve.observed_to_expected,
            "mean_observed": curve.whole.observed.item(),
            "slope": curve.slope,
            "folds": tuple(folds) or None,
        }
        if curve.layout is not None:
            values |= {"segments": segment_names(curve.layout), "by_name": curve.layout.name}
        return values
