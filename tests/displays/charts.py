"""Data and helpers shared by the tests of the displays."""

import numpy as np
from matplotlib.text import Text
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_validate

import sk_evalkit as ek

rng = np.random.default_rng(0)
X = rng.normal(size=(240, 3))
AMOUNTS = np.exp(3 + X[:, 0] / 2 + rng.normal(size=240) / 3)
Y = np.where(X[:, 0] + rng.normal(size=240) > 0.6, "bad", "good")
THREE = np.array(["a", "b", "c"])[np.digitize(X[:, 0] + rng.normal(size=240) / 2, [-0.5, 0.5])]
WEIGHTS = rng.integers(0, 4, 240)

CLASSIFIER = LogisticRegression().fit(X, Y)
REGRESSOR = Ridge().fit(X, AMOUNTS)
SCORES = CLASSIFIER.predict_proba(X)[:, 0]
TIED = SCORES.round(1)
PRICES = {"tp_value": 70, "fp_value": -20}

# The displays of a classifier's scores, with options that put their marks on.
CURVES = {
    ek.GainDisplay: {"fraction": 0.2},
    ek.LiftDisplay: {"n_bins": 5},
    ek.RocDisplay: {"threshold": 0.35},
    ek.PrecisionRecallDisplay: {"threshold": 0.35},
    ek.KSDisplay: {},
    ek.ThresholdDisplay: {"threshold": "f1"},
    ek.ProfitDisplay: PRICES,
}


def folds_of(estimator, y, cv=3):
    return cross_validate(estimator, X, y, cv=cv, return_estimator=True, return_indices=True)


FOLDS = folds_of(CLASSIFIER, Y)


def draw(display, y=Y, scores=SCORES, **options):
    return display.from_predictions(y, scores, **{"pos_label": "bad", **CURVES[display], **options})


def legend_of(display):
    return [" ".join(text.get_text().split()) for text in display.ax_.get_legend().get_texts()]


def text_of(display):
    """All that is written on the chart, with each line break as a space."""
    texts = display.figure_.findobj(lambda one: isinstance(one, Text) and one.get_visible())
    return " | ".join(" ".join(text.get_text().split()) for text in texts)


def lines_of(display):
    return display.line_ if isinstance(display.line_, list) else [display.line_]


def pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())[..., :3].astype(int)


def covered_by_legend(ax):
    """Count the pixels under the legend at which anything else is drawn."""
    figure = ax.figure.figure
    figure.canvas.draw()
    legend = ax.get_legend()
    left, bottom, right, top = legend.get_window_extent().extents.round().astype(int)
    assert figure.bbox.contains(left, bottom)
    assert figure.bbox.contains(right, top)
    figure.set_layout_engine("none")
    for artist in [legend, *(line for line in ax.lines if line.get_gid() == "guide")]:
        artist.set_visible(False)
    under = pixels(figure)[::-1][bottom:top, left:right]
    return np.count_nonzero((under != 255).any(axis=2))
