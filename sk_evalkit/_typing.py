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

# Numbers that may end in a batch axis, with one entry per threshold, resample or segment. Any axis
# over classes, outputs or steps comes first, so formulas reduce with axis=0. With no axis at all,
# this is a NumPy scalar.
Batched: TypeAlias = NDArray[np.float64]

# What a metric gives its caller: a float, or an array over classes, outputs or a batch.
Value: TypeAlias = Any

# scikit-learn ships no types, and its estimators are duck-typed.
Estimator: TypeAlias = Any
