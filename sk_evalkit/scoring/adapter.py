"""The one module that touches scikit-learn's private names. The contract tests guard it."""

from __future__ import annotations

from collections.abc import Callable
from inspect import signature
from typing import Any
from weakref import WeakKeyDictionary

from sklearn import config_context, get_config
from sklearn.metrics import get_scorer
from sklearn.metrics._scorer import _MultimetricScorer, _Scorer
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _num_samples

from sk_evalkit._typing import Estimator
from sk_evalkit.scoring.fold import Fold

count_rows = _num_samples
take_rows = _safe_indexing
split_rows = _safe_split

# The members of a scoring dict all get the same method caller, for one evaluation only. Keyed on
# it, a fold's predictions are shared while it is scored and freed afterwards.
_FOLDS: WeakKeyDictionary[Any, Fold] = WeakKeyDictionary()


class ScorerHooks(_Scorer):  # type: ignore[misc]
    """What `make_scorer` returns, with scikit-learn's hooks led to two methods of our own."""

    def __init__(
        self,
        sign: int,
        options: dict[str, Any],
        response_methods: tuple[str, ...],
        requests: dict[str, Any],
    ) -> None:
        self._sign = sign
        self._kwargs = options
        self._response_method = response_methods
        self.requests = requests

    def score_fold(self, fold: Fold, **metadata: Any) -> float:
        """Score an estimator on some rows; greater is better."""
        raise NotImplementedError

    def score_predictions(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, **options: Any
    ) -> float:
        """Return the metric, with its own sign, of predicted labels."""
        raise NotImplementedError

    def __call__(
        self,
        estimator: Estimator,
        X: Any,
        y_true: Any = None,
        sample_weight: Any = None,
        **metadata: Any,
    ) -> float:
        """Score a fitted estimator on the given rows; greater is better."""
        return self.score_fold(Fold(estimator, X, y_true), sample_weight=sample_weight, **metadata)

    def _score(
        self, method_caller: Any, estimator: Estimator, X: Any, y_true: Any = None, **metadata: Any
    ) -> float:
        # The caller's own cache forgets which class a column was for, so it is never used.
        fold = _FOLDS.get(method_caller)
        if fold is None:
            fold = _FOLDS[method_caller] = Fold(estimator, X, y_true)
        return self.score_fold(fold, **metadata)

    @property
    def _score_func(self) -> Callable[..., float]:
        # TunedThresholdClassifierCV calls and stores this. It must show no `labels` parameter, or
        # LogisticRegressionCV would swap the scorer for one of its own.
        return self.score_predictions

    def _accept_sample_weight(self) -> bool:
        return True

    def _get_metadata_request(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        for name, alias in self.requests.items():
            request.score.add_request(param=name, alias=alias)
        return request

    def set_score_request(self, **requests: bool | str | None) -> ScorerHooks:
        """Say which metadata to route to the scorer. Other requests stay as they were."""
        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError(
                "set_score_request needs metadata routing: "
                "call sklearn.set_config(enable_metadata_routing=True)."
            )
        for name, alias in requests.items():
            MetadataRequest(owner=repr(self)).score.add_request(param=name, alias=alias)
        self.requests = {**self.requests, **requests}
        return self


def foreign_options(name: str) -> set[str]:
    """List the options that one of scikit-learn's own scorers can safely be given."""
    scorer = get_scorer(name)
    if scorer._response_method != "predict":
        # A pos_label would flip the cached column for scikit-learn's other scorers.
        return set()
    parameters = signature(scorer._score_func).parameters.values()
    return {p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - {"sample_weight"}


def foreign_scorer(name: str, options: dict[str, Any]) -> Any:
    """Build one of scikit-learn's own scorers, asking for weights as ours do."""
    scorer = get_scorer(name)
    scorer._kwargs.update(options)
    if "sample_weight" in signature(scorer._score_func).parameters:
        with config_context(enable_metadata_routing=True):
            scorer.set_score_request(sample_weight=True)
    return scorer


def scorers_of(search: Estimator) -> dict[str, Any]:
    """Return a fitted search's scorers by the names that they have in its results."""
    scorers = search.scorer_
    if isinstance(scorers, _MultimetricScorer):
        return dict(scorers._scorers)
    return scorers if isinstance(scorers, dict) else {"score": scorers}


def name_and_sign(scorer: Any) -> tuple[str, int] | None:
    """Return the name of the function inside a `make_scorer` object, and the sign put on it."""
    if not isinstance(scorer, _Scorer):
        return None
    return getattr(scorer._score_func, "__name__", "score"), scorer._sign
