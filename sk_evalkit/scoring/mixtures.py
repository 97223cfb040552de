"""The Bayesian information criterion of a mixture model."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sk_evalkit._typing import Estimator, Floats


def bic(
    y_true: None, likelihoods: Floats, *, n_parameters: int, sample_weight: Floats | None = None
) -> float:
    """Return ``n_parameters * ln(n) - 2 * log-likelihood``. A weight repeats its row."""
    weights = np.ones(len(likelihoods)) if sample_weight is None else sample_weight
    return float(n_parameters * np.log(weights.sum()) - 2 * weights @ likelihoods)


def count_parameters(mixture: Estimator, X: Any) -> int:
    """Read a mixture's free parameters from its own BIC, the one public place that has them."""
    if not hasattr(mixture, "bic"):
        raise ValueError(f"{type(mixture).__name__} has no bic method: use a GaussianMixture.")
    return round(float(mixture.bic(X) + 2 * mixture.score_samples(X).sum()) / math.log(len(X)))
