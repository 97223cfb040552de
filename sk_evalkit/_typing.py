"""Type aliases shared by the package."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]

Label: TypeAlias = bool | int | float | str
PositiveScores: TypeAlias = Literal["high", "low"]

# What a formula returns: one number, or one per class, output, threshold or resample.
Value: TypeAlias = Any

# scikit-learn ships no types, and its estimators are duck-typed.
Estimator: TypeAlias = Any
