"""Write numbers for a reader."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_NOISE = 1e-13


def decimals_for(value: float) -> int:
    """Count the decimals that give an index three, and any other value about four digits."""
    if not np.isfinite(value) or value == 0:
        return 3
    magnitude = int(np.floor(np.log10(abs(value))))
    return max(3 - magnitude, 0) if magnitude >= 0 else max(3, 1 - magnitude)


def written(value: float, decimals: int | None = None) -> str:
    """Write a value in full, with thousands separated."""
    if np.isnan(value):
        return "n/a"
    decimals = decimals_for(value) if decimals is None else decimals
    if abs(value) >= 1e15 or (decimals > 9 and value):
        return f"{value:.3g}"
    return f"{value:z,.{min(decimals, 9)}f}"


def decimals_apart(
    values: Sequence[float], *, whole: bool = False, even: bool = False, noise: float = _NOISE
) -> list[int]:
    """Choose decimals for values that will be compared, so that no two different ones look alike.

    With `whole`, as for counts, whole numbers get none. With `even`, a value that is tiny beside
    another gets no more than that one needs. A value within `noise` of 0 is written as 0.
    """
    finite = [value for value in values if np.isfinite(value)]
    if whole and all(value % 1 == 0 for value in finite):
        return [0] * len(values)
    # Rounding noise beside a real value is zero, which is written like the largest value.
    largest = max(map(abs, finite), default=0)
    is_real = [bool(max(1e-9 * largest, noise) < abs(value) < np.inf) for value in values]
    like_zero = decimals_for(largest) if any(is_real) else 3
    decimals = [
        decimals_for(v) if real else like_zero for v, real in zip(values, is_real, strict=True)
    ]
    if even:
        decimals = [min(places, max(like_zero, 3)) for places in decimals]
    pairs = [(v, places) for v, places, real in zip(values, decimals, is_real, strict=True) if real]
    n_distinct = len({f"{value:.9g}" for value, _ in pairs})
    for more in range(5):
        if len({round(value, places + more) for value, places in pairs}) >= n_distinct:
            return [places + more for places in decimals]
    return decimals


def apart(*values: float, noise: float = _NOISE) -> list[str]:
    """Write values with digits enough to tell them apart."""
    decimals = decimals_apart(values, whole=max(map(abs, values)) > 1, even=True, noise=noise)
    return list(map(written, values, decimals, strict=True))


def p_value(value: float) -> str:
    """Write a p-value."""
    return (
        "p < 0.001" if value < 0.001 else f"p = {value:.3f}" if value < 0.1 else f"p = {value:.2f}"
    )


def percent(share: float) -> str:
    """Write a share, so that it looks like none or all only if it is."""
    nearest_end = min(share, 1 - share)
    decimals = 0 if not 0 < nearest_end < 0.1 else int(-np.floor(np.log10(100 * nearest_end))) + 1
    return f"{share:.{decimals}%}"


def counted(count: float | np.integer[Any], noun: str) -> str:
    """Write a number of things."""
    return f"{count:,.0f} {noun}" + ("" if count == 1 else "s")


def listed(words: Sequence[str], most: int = 5) -> str:
    """Join words into a phrase, and count those beyond the first few."""
    shown = [*words[:most], f"{len(words) - most:,} more"] if len(words) > most else list(words)
    return " and ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)
