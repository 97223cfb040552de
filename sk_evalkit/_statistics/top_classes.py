"""Where each row's true class stands among its scores."""

from typing import Any

import numpy as np

from sk_evalkit._statistics.row_sums import RowSums
from sk_evalkit._typing import Floats, Ints, Label, PositiveScores
from sk_evalkit._validation.scores import read_class_scores


class TopClasses(RowSums):
    """Terms take the column of each row's class, and the scores with a column for each class."""

    response = "scores"
    options = ("pos_label", "labels", "positive_scores")
    lasting = (*RowSums.lasting, "n_classes")

    def __init__(self, true_columns: Ints, scores: Floats, weights: Floats | None) -> None:
        super().__init__(weights, y_true=true_columns, y_score=scores)
        self.n_classes = scores.shape[1]

    @classmethod
    def read(
        cls,
        y_true: Any,
        y_score: Any,
        sample_weight: Any = None,
        pos_label: Label | None = None,
        labels: Any = None,
        positive_scores: PositiveScores = "high",
    ) -> TopClasses:
        """Find each row's column. A bare column is set against the score of an even chance."""
        data = read_class_scores(y_true, y_score, sample_weight, labels, "y_score", positive_scores)
        data.check_pos_label(pos_label)
        if data.scores.ndim == 2:
            return cls(data.true_columns(), data.scores, data.weights)
        positive, scores = data.positive(pos_label)
        if data.scale.levels is not None:
            raise ValueError("Grades do not tell which class leads: pass a column for each class.")
        bounds = data.scale.in_user_units(data.bounds)
        even = data.scale.from_user_units(0.5 if bounds.min() >= 0 and bounds.max() <= 1 else 0)
        pair = np.column_stack([np.full(len(scores), even), scores])
        return cls(data.truth.mask(positive.label).astype(np.intp), pair, data.weights)
