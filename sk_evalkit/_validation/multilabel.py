"""Targets in which a row may have any number of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from sk_evalkit._typing import Array, Bools
from sk_evalkit._validation.arrays import as_array, as_numbers
from sk_evalkit._validation.labels import Labels, as_classes


@dataclass(frozen=True, eq=False)
class Indicators:
    """Which labels each row has. A label goes by the number of its column."""

    matrix: Any
    """Booleans of shape (rows, labels): an ndarray, or a `csr_array` that stores only True."""
    names: Sequence[Any] = ()
    """The names of a frame's columns, which a report shows in place of their numbers."""

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def classes(self) -> list[int]:
        """The labels."""
        return list(range(self.matrix.shape[1]))

    def take(self, rows: Array | slice) -> Indicators:
        """Keep some rows, and all labels."""
        return Indicators(self.matrix[rows])

    def column(self, label: int) -> Bools:
        """Flag the rows that have one label."""
        return Indicators(self.matrix[:, [label]]).dense()[:, 0]

    def dense(self) -> Bools:
        """Return the matrix as an ndarray."""
        return np.asarray(self.matrix.toarray() if issparse(self.matrix) else self.matrix)

    def as_labels(self, name: str) -> Labels:
        """Read one-hot rows as the numbers of their columns."""
        counts = self.matrix.sum(axis=1)
        if (counts != 1).any():
            row = (counts != 1).argmax()
            raise ValueError(
                f"This metric needs one class per row, but {name} is multilabel: row {row} has "
                f"{counts[row]} labels. Score its columns one by one."
            )
        return as_classes(self.matrix.nonzero()[1], name)


def as_targets(values: Any, name: str) -> Labels | Indicators:
    """Read one column of labels, or a dense or sparse matrix of 0 and 1 with a column per label."""
    if isinstance(values, np.ndarray) and values.ndim == 1:
        return as_classes(values, name)
    if isinstance(values, Labels | Indicators):
        return values
    if issparse(values):
        if values.ndim == 1 or values.shape[1] == 1 or 0 in values.shape:
            return as_classes(values.toarray(), name)
        matrix = csr_array(values, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        flags = _as_flags(matrix.data, name)
        return Indicators(csr_array((flags, matrix.indices, matrix.indptr), matrix.shape))
    # Labels are read from what the user gave, since an array loses the order of categories.
    shape = getattr(values, "shape", None)
    if shape is None:
        first: Any = values[0] if isinstance(values, list | tuple) and values else None
        shape = (1, *np.shape(first))
    if len(shape) < 2 or shape[1] == 1:
        return as_classes(values, name)
    return Indicators(_as_flags(as_array(values, name), name))


def _as_flags(array: Array, name: str) -> Bools:
    if array.dtype == bool or not array.size:
        return array.astype(bool, copy=False)
    if array.dtype.kind in "iu" and (flags := _bits(array)) is not None:
        return flags
    numbers = array if array.dtype.kind in "SUT" else as_numbers(array, name)
    flags = np.asarray(numbers == 1)
    if len(others := array[~flags & (numbers != 0)]):
        raise ValueError(
            f"{name} has several columns, so it must mark each row's labels with 0 and 1, but it "
            f"contains {others[:1].tolist()[0]!r}. Score several multiclass targets one by one."
        )
    return flags


def _bits(array: Array) -> Bools | None:
    """Narrow integers that are all 0 or 1, in pieces that stay in the cache for both passes."""
    order: Any = "F" if array.flags.f_contiguous else "C"  # a frame holds its values by column
    flags = np.empty(array.shape, dtype=bool, order=order)
    source, target = array.ravel(order), flags.ravel(order)
    for start in range(0, len(source), 2**15):
        piece = source[start : start + 2**15]
        if not 0 <= np.bitwise_or.reduce(piece) <= 1:
            return None
        target[start : start + len(piece)].view(np.uint8)[:] = piece
    return flags
