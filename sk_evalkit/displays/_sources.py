"""Where a chart's predictions come from: columns, an estimator or a cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from sk_evalkit._predictions import BY_CLASS, Output, Predictions
from sk_evalkit._typing import Estimator, Label, PositiveScores
from sk_evalkit.scoring.estimators import final_estimator
from sk_evalkit.scoring.fold import Fold
from sk_evalkit.scoring.sources import predictions_of_folds

type ResponseMethod = Literal["auto", "predict_proba", "decision_function"]
CVResults = Mapping[str, Any]

SCORES: dict[ResponseMethod, tuple[Output, ...]] = {
    "auto": BY_CLASS,
    "predict_proba": ("probabilities",),
    "decision_function": ("scores",),
}
"""The outputs that each `response_method` allows."""


def model_name(estimator: Estimator, name: Any = None) -> Any:
    """Return the model's given name, or else that of the estimator that does its work."""
    return type(final_estimator(estimator)).__name__ if name is None else name


@dataclass(frozen=True)
class Source:
    """One model's predictions, for all rows or for each fold."""

    parts: list[Predictions]
    model: str | None = None
    """The name of the estimator's class, if there was one."""
    has_folds: bool = False

    @classmethod
    def of_scores(
        cls,
        y_true: Any,
        y_score: Any,
        labels: Any,
        pos_label: Label | None,
        positive_scores: PositiveScores,
        sample_weight: Any,
    ) -> Self:
        """Read one column of scores, or one for each of `labels`."""
        predictions = Predictions.read(
            y_true,
            scores=y_score,
            classes=labels,
            pos_label=pos_label,
            positive_scores=positive_scores,
            sample_weight=sample_weight,
        )
        return cls([predictions])

    @classmethod
    def of_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: Any,
        *outputs: Output | Sequence[Output],
        pos_label: Label | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """Ask a fitted estimator. Of a tuple of outputs, the first on offer is taken."""
        if y is None:
            raise ValueError("y is None, but the chart needs the true values.")
        fold = Fold(estimator, X, y)
        predictions = fold.predictions(*outputs, pos_label=pos_label, sample_weight=sample_weight)
        return cls([predictions], model_name(estimator))

    @classmethod
    def of_folds(
        cls,
        cv_results: CVResults,
        X: Any,
        y: Any,
        *outputs: Output | Sequence[Output],
        pos_label: Label | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """Ask each fold's estimator about its test rows."""
        parts = predictions_of_folds(
            cv_results, X, y, *outputs, pos_label=pos_label, sample_weight=sample_weight
        )
        return cls(parts, model_name(cv_results["estimator"][0]), has_folds=True)

    def named(self, name: Any) -> Any:
        """Return the name that the user gave the model, or else its own."""
        return self.model if name is None else name

    def pooled(self) -> Predictions:
        """Join the folds, in which each row then counts once."""
        return Predictions.pool(self.parts)
