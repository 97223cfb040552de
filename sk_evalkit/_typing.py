"""Type aliases shared by the package."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Bools = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.intp]

type Label = bool | int | float | str
type PositiveScores = Literal["high", "low"]
type Seed = int | np.random.RandomState | None

# Numbers that may end in a batch axis, with one entry per threshold, resample or segment. Any axis
# over classes, outputs or steps comes first, so formulas reduce with axis=0. With no axis at all,
# this is a NumPy scalar.
type Batched = NDArray[np.float64]

# What a metric gives its caller: a float, or an array over classes, outputs or a batch.
type Value = Any

# scikit-learn ships no types, and its estimators are duck-typed.
type Estimator = Any
