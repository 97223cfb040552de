"""The Bayesian information criterion of a mixture model.

Likelihoods of fewer dimensions are higher. So after a projection, what the mixture does not see is
taken to be Gaussian and linear in what it does (Raftery and Dean, 2006). That adds the likelihood
of one Gaussian before the projection, and takes away that of one after it.
"""

import math
from typing import Any

import numpy as np
from scipy import linalg, sparse

from sk_evalkit._typing import Estimator, Floats
from sk_evalkit._validation.arrays import as_weights

# A wider space is left without its Gaussian, which is the same for all candidates.
_MOST_FEATURES = 2000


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


def gaussian_parameters(X: Any) -> int:
    """Count the means and covariances of one Gaussian."""
    width = np.shape(X)[1]
    return 0 if width > _MOST_FEATURES else int(width * (width + 3) // 2)


def gaussian_likelihoods(X: Any, sample_weight: Any) -> Floats:
    """Return each row's log-likelihood under the one Gaussian that fits X best."""
    n_rows = np.shape(X)[0]
    if not gaussian_parameters(X):
        return np.zeros(n_rows)
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=np.float64)
    weights = as_weights(sample_weight, n_rows)
    X = X - np.average(X, axis=0, weights=weights)
    variances, axes = linalg.eigh(np.atleast_2d(np.cov(X.T, aweights=weights, bias=True)))
    variances = variances.clip(0) + 1e-6  # as GaussianMixture regularises by default
    squares = np.square(X @ axes) @ (1 / variances)
    return np.asarray(-(squares + np.log(2 * np.pi * variances).sum()) / 2)
