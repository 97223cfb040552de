"""The arguments of the cluster metrics: the values that each takes, and what it means."""

from collections.abc import Mapping
from numbers import Integral
from typing import get_args

import numpy as np

from sk_evalkit._statistics.clusters.distances import NAMES
from sk_evalkit._statistics.partition import Diameter, Noise, Separation
from sk_evalkit._validation.options import SAMPLE_WEIGHT, Parameter, choice, whole_number

PARAMETERS = {
    "X": Parameter(
        "{array-like, sparse matrix} of shape (n_samples, n_features)",
        "The rows that were clustered. One dimension is one feature.",
    ),
    "labels": Parameter(
        "array-like of shape (n_samples,)",
        "Each row's cluster, as a whole number or text. Negative numbers mark noise.",
    ),
    "noise": choice(
        get_args(Noise.__value__),
        "'penalize' measures the clustered rows and worsens the result by what was discarded. "
        "'drop' deletes the noise rows. 'cluster' reads a negative label as a cluster like any "
        "other, as scikit-learn does.",
    ),
    "metric": Parameter(
        "the name of a SciPy or scikit-learn distance, 'path', 'precomputed' or a callable",
        "The distance between two rows, which must be symmetric. With 'precomputed', X is the "
        "square matrix of distances. Only the silhouette takes 'path', and DBCV takes neither.",
        lambda value: callable(value) or (isinstance(value, str) and value in NAMES),
    ),
    "metric_params": Parameter(
        "dict",
        "The distance's parameters, such as {'p': 3} for 'minkowski'. Those of 'seuclidean' and "
        "'mahalanobis' are estimated from all of X unless given. 'path' takes the distance of its "
        "steps, as in {'metric': 'cosine'}.",
        lambda value: isinstance(value, Mapping) and all(isinstance(key, str) for key in value),
    ),
    "min_cluster_size": Parameter(
        "'auto', int >= 1 or None",
        "For scorers and reports: a clustering with fewer than two clusters of this many rows is "
        "judged as one cluster. 'auto' asks for over a fifth of the mean size, and over a "
        "twentieth of the largest.",
        lambda value: (
            value is None
            or (isinstance(value, str) and value == "auto")
            or whole_number(1, "").accepts(value)
        ),
    ),
    "space": Parameter(
        "str",
        "Where in a pipeline to measure: 'input', or after the step of this name. By default after "
        "scaling and encoding, but before a step that projects to fewer dimensions.",
        lambda value: isinstance(value, str),
    ),
    "kwds": Parameter("dict", "More `metric_params`, as scikit-learn takes them."),
    "separation": choice(
        get_args(Separation.__value__),
        "The distance between two clusters: the smallest, largest or mean distance between their "
        "rows, or the distance between their centroids.",
    ),
    "diameter": choice(
        get_args(Diameter.__value__),
        "The width of a cluster: the largest or mean distance between two of its rows, or twice "
        "their mean distance to its centroid.",
    ),
    "sample_size": whole_number(
        1,
        "Score about this many rows, drawn from every cluster, each against all rows. The "
        "estimate is unbiased. By default all rows are scored.",
    ),
    "random_state": Parameter(
        "int >= 0 or RandomState instance",
        "Seeds the sample.",
        lambda value: (
            isinstance(value, np.random.RandomState)
            or (isinstance(value, Integral) and 0 <= int(value) < 2**32)
        ),
    ),
    "sample_weight": SAMPLE_WEIGHT,
}
