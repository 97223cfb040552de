"""The one module that touches scikit-learn's private names. The contract tests guard it."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from sklearn import get_config
from sklearn.metrics._scorer import _MultimetricScorer, _Scorer
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.metaestimators import _safe_split
from sklearn.utils.validation import _num_samples

from sk_evalkit._metric import Metric
from sk_evalkit._typing import Estimator

count_rows = _num_samples
take_rows = _safe_indexing
split_rows = _safe_split

# The members of a scoring dict all get the same method caller, for one evaluation only. Keyed on
# it, a fold's predictions are shared while it is scored and freed afterwards.
_FOLDS: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class ScorerHooks(_Scorer):  # type: ignore[misc]
    """What `make_scorer` returns, with scikit-learn's hooks led to methods of our own."""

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

    def as_metric(self) -> Metric:
        """Return the metric, for use outside a search."""
        raise NotImplementedError

    def open_fold(self, estimator: Estimator, X: Any, y_true: Any) -> Any:
        """Return what `score_fold` takes, which several scorers can share."""
        raise NotImplementedError

    def score_fold(self, fold: Any, **metadata: Any) -> float:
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
        fold = self.open_fold(estimator, X, y_true)
        return self.score_fold(fold, sample_weight=sample_weight, **metadata)

    def _score(
        self, method_caller: Any, estimator: Estimator, X: Any, y_true: Any = None, **metadata: Any
    ) -> float:
        # The caller's own cache forgets which class a column was for, so it is never used.
        fold = _FOLDS.get(method_caller)
        if fold is None:
            fold = _FOLDS[method_caller] = self.open_fold(estimator, X, y_true)
        return self.score_fold(fold, **metadata)

    @property
    def _score_func(self) -> Callable[..., float]:
        # TunedThresholdClassifierCV calls and stores this. It must show no `labels` parameter, or
        # LogisticRegressionCV would swap the scorer for one of its own.
        return self.score_predictions

    def _accept_sample_weight(self) -> bool:
        return "sample_weight" in self.requests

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


def parts_of(scorer: Any) -> Any:
    """Return the function, sign, response methods and options of a `make_scorer` object."""
    if not isinstance(scorer, _Scorer):
        return None
    methods = scorer._response_method
    methods = (methods,) if isinstance(methods, str) else tuple(methods)
    return scorer._score_func, scorer._sign, methods, dict(scorer._kwargs)


def scorers_of(search: Estimator) -> dict[str, Any]:
    """Return a fitted search's scorers by the names that they have in its results."""
    scorers = search.scorer_
    if isinstance(scorers, _MultimetricScorer):
        return dict(scorers._scorers)
    return scorers if isinstance(scorers, dict) else {"score": scorers}
