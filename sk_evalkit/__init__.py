"""Evaluation metrics for scikit-learn, as functions, scorers and displays."""

from sk_evalkit._registry import get_metric
from sk_evalkit.calibrating.result import calibration
from sk_evalkit.calibrating.stability import stability_table
from sk_evalkit.decisions.curves import gain_curve, ks_curve, lift_curve
from sk_evalkit.decisions.reach import Reach, reach
from sk_evalkit.decisions.tables import gains_table
from sk_evalkit.decisions.thresholds import BestThreshold, best_threshold
from sk_evalkit.displays.calibration import CalibrationDisplay
from sk_evalkit.displays.confusion import ConfusionDisplay
from sk_evalkit.displays.elbow import ElbowDisplay
from sk_evalkit.displays.gain import GainDisplay
from sk_evalkit.displays.ks import KSDisplay
from sk_evalkit.displays.lift import LiftDisplay
from sk_evalkit.displays.lorenz import LorenzDisplay
from sk_evalkit.displays.precision_recall import PrecisionRecallDisplay
from sk_evalkit.displays.profit import ProfitDisplay
from sk_evalkit.displays.residual import ResidualDisplay
from sk_evalkit.displays.roc import RocDisplay
from sk_evalkit.displays.score import ScoreDisplay
from sk_evalkit.displays.segment import SegmentDisplay
from sk_evalkit.displays.silhouette import SilhouetteDisplay
from sk_evalkit.displays.threshold import ThresholdDisplay
from sk_evalkit.inference.candidates import compare_candidates
from sk_evalkit.inference.comparisons import Comparison, compare
from sk_evalkit.inference.intervals import Interval, confidence_interval
from sk_evalkit.metrics.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    g_mean_score,
    matthews_corrcoef,
)
from sk_evalkit.metrics.clustering import (
    calinski_harabasz_score,
    cluster_r2_score,
    davies_bouldin_score,
    dunn_score,
    inertia,
    silhouette_samples,
    silhouette_score,
)
from sk_evalkit.metrics.counts import (
    confusion_matrix,
    false_negatives,
    false_positives,
    negative_likelihood_ratio,
    positive_likelihood_ratio,
    selection_rate,
    true_negatives,
    true_positives,
)
from sk_evalkit.metrics.density import dbcv_score
from sk_evalkit.metrics.deviances import (
    d2_tweedie_score,
    mean_gamma_deviance,
    mean_poisson_deviance,
    mean_tweedie_deviance,
)
from sk_evalkit.metrics.inequality import gini_coefficient, normalized_gini_score
from sk_evalkit.metrics.mistakes import hamming_loss, top_k_accuracy_score, zero_one_loss
from sk_evalkit.metrics.operating_points import (
    gain_score,
    lift_score,
    precision_at_fraction,
    recall_at_fpr,
    recall_at_precision,
)
from sk_evalkit.metrics.probability import (
    brier_score_loss,
    d2_brier_score,
    d2_log_loss_score,
    expected_calibration_error,
    log_loss,
)
from sk_evalkit.metrics.profit import max_profit_score, profit_score
from sk_evalkit.metrics.quantiles import (
    d2_absolute_error_score,
    d2_pinball_score,
    max_error,
    mean_pinball_loss,
)
from sk_evalkit.metrics.ranking import (
    average_precision_score,
    gini_score,
    ks_score,
    partial_auc_score,
    roc_auc_score,
)
from sk_evalkit.metrics.rates import (
    f1_score,
    false_negative_rate,
    false_positive_rate,
    fbeta_score,
    jaccard_score,
    npv_score,
    precision_score,
    recall_score,
    specificity_score,
    youden_j_score,
)
from sk_evalkit.metrics.regression import (
    adjusted_r2_score,
    explained_variance_score,
    mean_absolute_error,
    mean_bias,
    mean_squared_error,
    median_absolute_error,
    r2_score,
    root_mean_squared_error,
)
from sk_evalkit.metrics.relative_errors import (
    mean_absolute_percentage_error,
    mean_squared_log_error,
    root_mean_squared_log_error,
    symmetric_mean_absolute_percentage_error,
    weighted_absolute_percentage_error,
)
from sk_evalkit.metrics.stability import population_stability_index
from sk_evalkit.report.evaluating import evaluate, evaluate_predictions
from sk_evalkit.report.evaluation import Evaluation
from sk_evalkit.report.summary import summarize
from sk_evalkit.scoring.boosting import eval_metric
from sk_evalkit.scoring.names import get_scorer, get_scorer_names, get_scorers
from sk_evalkit.scoring.scorer import Scorer
from sk_evalkit.segments.table import metric_table
from sk_evalkit.selection.elbow import find_elbow, refit_elbow
from sk_evalkit.selection.gap import GapResult, gap_statistic
from sk_evalkit.selection.refit import refit_best, refit_one_se
from sk_evalkit.selection.split import WholeDataSplit
from sk_evalkit.selection.stability import cluster_stability

__all__ = [
    "BestThreshold",
    "CalibrationDisplay",
    "Comparison",
    "ConfusionDisplay",
    "ElbowDisplay",
    "Evaluation",
    "GainDisplay",
    "GapResult",
    "Interval",
    "KSDisplay",
    "LiftDisplay",
    "LorenzDisplay",
    "PrecisionRecallDisplay",
    "ProfitDisplay",
    "Reach",
    "ResidualDisplay",
    "RocDisplay",
    "ScoreDisplay",
    "Scorer",
    "SegmentDisplay",
    "SilhouetteDisplay",
    "ThresholdDisplay",
    "WholeDataSplit",
    "accuracy_score",
    "adjusted_r2_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "best_threshold",
    "brier_score_loss",
    "calibration",
    "calinski_harabasz_score",
    "cluster_r2_score",
    "cluster_stability",
    "cohen_kappa_score",
    "compare",
    "compare_candidates",
    "confidence_interval",
    "confusion_matrix",
    "d2_absolute_error_score",
    "d2_brier_score",
    "d2_log_loss_score",
    "d2_pinball_score",
    "d2_tweedie_score",
    "davies_bouldin_score",
    "dbcv_score",
    "dunn_score",
    "eval_metric",
    "evaluate",
    "evaluate_predictions",
    "expected_calibration_error",
    "explained_variance_score",
    "f1_score",
    "false_negative_rate",
    "false_negatives",
    "false_positive_rate",
    "false_positives",
    "fbeta_score",
    "find_elbow",
    "g_mean_score",
    "gain_curve",
    "gain_score",
    "gains_table",
    "gap_statistic",
    "get_metric",
    "get_scorer",
    "get_scorer_names",
    "get_scorers",
    "gini_coefficient",
    "gini_score",
    "hamming_loss",
    "inertia",
    "jaccard_score",
    "ks_curve",
    "ks_score",
    "lift_curve",
    "lift_score",
    "log_loss",
    "matthews_corrcoef",
    "max_error",
    "max_profit_score",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_bias",
    "mean_gamma_deviance",
    "mean_pinball_loss",
    "mean_poisson_deviance",
    "mean_squared_error",
    "mean_squared_log_error",
    "mean_tweedie_deviance",
    "median_absolute_error",
    "metric_table",
    "negative_likelihood_ratio",
    "normalized_gini_score",
    "npv_score",
    "partial_auc_score",
    "population_stability_index",
    "positive_likelihood_ratio",
    "precision_at_fraction",
    "precision_score",
    "profit_score",
    "r2_score",
    "reach",
    "recall_at_fpr",
    "recall_at_precision",
    "recall_score",
    "refit_best",
    "refit_elbow",
    "refit_one_se",
    "roc_auc_score",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
    "selection_rate",
    "silhouette_samples",
    "silhouette_score",
    "specificity_score",
    "stability_table",
    "summarize",
    "symmetric_mean_absolute_percentage_error",
    "top_k_accuracy_score",
    "true_negatives",
    "true_positives",
    "weighted_absolute_percentage_error",
    "youden_j_score",
    "zero_one_loss",
]
