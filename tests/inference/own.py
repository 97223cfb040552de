"""Metrics as a user might write them, and fast enough to be resampled often."""

import numpy as np


def _rates(y, scores):
    order = np.argsort(-scores)
    is_last = np.append(np.diff(scores[order]) != 0, True)
    counts = (rows[order].cumsum()[is_last] for rows in (y == 1, y == 0))
    return [np.append(0, count / count[-1]) for count in counts]


def auc(y, scores):
    return np.trapezoid(*_rates(y, scores))


def ks(y, scores):
    return np.subtract(*_rates(y, scores)).max()


def calibration_error(y, risk):
    return np.abs(np.bincount((10 * risk).astype(int), y - risk)).sum() / len(y)


def mse(y, predicted):
    return np.mean((y - predicted) ** 2)
