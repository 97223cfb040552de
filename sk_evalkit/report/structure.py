"""Plain statements about a clustering."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from sk_evalkit._predictions import Predictions
from sk_evalkit.report.numbers import counted, listed, percent


def sizes(rows: Predictions) -> Iterator[str]:
    """Give the number of clusters, their sizes and the share of noise."""
    labels = rows.outputs["clusters"]
    counts, mass = np.bincount(labels.codes), np.bincount(labels.codes, rows.weights)
    is_noise = np.array([not isinstance(label, str) and label < 0 for label in labels.classes])
    found = sorted(counts[~is_noise], reverse=True)
    noise = f"{percent(mass[is_noise].sum() / mass.sum())} of the rows are noise."
    if not found:
        yield f"There are no clusters: {noise}"
        return
    shown = f"{listed([f'{size:,}' for size in found], 8)} rows"
    if len(found) > 8:
        shown = f"{found[-1]:,} to {found[0]:,} rows, with a median of {np.median(found):,.0f}"
    verb = "is" if len(found) == 1 else "are"
    noise = noise if is_noise.any() else "No row is noise."
    yield f"There {verb} {counted(len(found), 'cluster')}, of {shown}. {noise}"


def structure(rows: Predictions, value: float) -> Iterator[str]:
    yield from ()
