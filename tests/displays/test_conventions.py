"""What the displays have in common."""

import inspect
import pickle
import subprocess
import sys
from dataclasses import fields

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.svm import SVC, LinearSVC

import sk_evalkit as ek
from tests.displays.charts import (
    CLASSIFIER,
    CURVES,
    FOLDS,
    SCORES,
    THREE,
    TIED,
    WEIGHTS,
    X,
    Y,
    draw,
    folds_of,
    legend_of,
    lines_of,
    text_of,
)  # fmt: skip

each_curve = pytest.mark.parametrize("kind", CURVES)
DISPLAYS = [getattr(ek, name) for name in ek.__all__ if name.endswith("Display")]


def assert_same_curves(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_allclose(one.get_xydata(), other.get_xydata(), atol=1e-9)


def test_importing_the_package_imports_no_plotting_or_table_library():
    # scikit-learn imports pandas where it can, so the two are made unavailable.
    code = "import sys; sys.modules.update(matplotlib=None, pandas=None); import sk_evalkit"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", DISPLAYS)
def test_every_parameter_is_documented(kind):
    for name in [name for name in dir(kind) if name == "plot" or name.startswith("from_")]:
        method = getattr(kind, name)
        for parameter in set(inspect.signature(method).parameters) - {"self"}:
            assert f"{parameter} : " in method.__doc__
    described = kind.__doc__.partition("Parameters")[2]
    assert all(field.name in described for field in fields(kind) if field.name != "pos_label")


@each_curve
def test_an_estimator_gives_the_chart_of_its_probabilities(kind):
    display = kind.from_estimator(CLASSIFIER, X, Y, pos_label="bad", **CURVES[kind])
    assert_same_curves(lines_of(display), lines_of(draw(kind)))
    assert "LogisticRegression" in legend_of(display)[0]
    assert "“bad”" in display.ax_.get_xlabel() + display.ax_.get_ylabel()


@each_curve
def test_stored_values_can_be_pickled_and_drawn_again(kind):
    first = draw(kind, name="One")
    copy = kind(**{field.name: getattr(first, field.name) for field in fields(kind)})
    assert not hasattr(copy, "ax_")
    figure, ax = plt.subplots()
    assert copy.plot(ax, name="Two", curve_kwargs={"c": "red", "lw": 4}, despine=True) is copy
    assert (copy.ax_, copy.figure_, copy.name) == (ax, figure, "One")
    assert "Two" in legend_of(copy)[0]
    assert {(line.get_color(), line.get_linewidth()) for line in lines_of(copy)} == {("red", 4)}
    assert not ax.spines["top"].get_visible()
    assert_same_curves(lines_of(pickle.loads(pickle.dumps(first))), lines_of(copy))


@each_curve
def test_weights_repeat_rows_in_any_order(kind):
    rows = np.random.default_rng(0).permutation(np.arange(len(Y)).repeat(WEIGHTS))
    weighted = draw(kind, pd.Series(Y, dtype="category"), TIED, sample_weight=WEIGHTS)
    repeated = draw(kind, Y[rows].tolist(), TIED[rows].tolist())
    assert_same_curves(lines_of(weighted), lines_of(repeated))
    assert legend_of(weighted) == legend_of(repeated)


@each_curve
def test_folds_are_faint_lines_under_a_mean(kind):
    options = {"pos_label": "bad", **CURVES[kind]}
    display = kind.from_cv_results(FOLDS, X, Y, sample_weight=WEIGHTS, **options)
    model, rows = FOLDS["estimator"][0], FOLDS["indices"]["test"][0]
    first = kind.from_estimator(model, X[rows], Y[rows], sample_weight=WEIGHTS[rows], **options)
    assert_same_curves(display.line_[::3], lines_of(first))
    assert len(display.line_) == 3 * len(display.mean_lines_)
    assert all(line.get_alpha() < 0.5 for line in display.line_)
    assert sum("LogisticRegression" in entry for entry in legend_of(display)) == 1
    assert "Folds (mean ± sd)" in legend_of(display)


def test_the_mean_of_folds():
    display = ek.GainDisplay.from_cv_results(FOLDS, X, Y, pos_label="bad", fraction=0.3)
    ginis = [
        ek.get_scorer("gini")(model, X[rows], Y[rows])
        for model, rows in zip(FOLDS["estimator"], FOLDS["indices"]["test"], strict=True)
    ]
    assert f"(Gini {np.mean(ginis):.3f} ± {np.std(ginis):.3f})" in legend_of(display)[0]
    height = np.interp(0.3, *display.mean_lines_[0].get_data())
    assert height == pytest.approx(np.mean(display.marked_gain))


@pytest.mark.parametrize(
    "options", [{"name": ["A", "B", "C"]}, {"curve_kwargs": [{"color": c} for c in "rgb"]}]
)
def test_a_list_gives_each_fold_its_own_entry(options):
    display = ek.RocDisplay.from_cv_results(FOLDS, X, Y, **options)
    assert sum("AUC" in entry and "±" not in entry for entry in legend_of(display)) == 3
    assert len({line.get_color() for line in display.line_}) == 3


@each_curve
def test_a_fold_with_one_class_is_left_out_and_said_so(kind):
    rows = np.arange(len(Y))
    splits = [(rows, rows[:80]), (rows, rows[Y == "good"][:9]), (rows, rows[80:])]
    results = folds_of(CLASSIFIER, Y, splits)
    with pytest.warns(UndefinedMetricWarning, match="Left out 1 of 3") as caught:
        display = kind.from_cv_results(results, X, Y, pos_label="bad", **CURVES[kind])
    assert [warning.filename for warning in caught] == [__file__]
    assert len(display.line_) == 2 * len(display.mean_lines_)
    assert "1 left out (only one class)" in text_of(display)


@each_curve
def test_each_class_is_drawn_against_the_rest(kind):
    columns = LogisticRegression().fit(X, THREE).predict_proba(X)
    every = draw(kind, THREE, columns[:, ::-1], labels=["c", "b", "a"], pos_label=None)
    one = draw(kind, THREE, columns, pos_label="c")
    by_hand = draw(kind, THREE == "c", columns[:, 2], pos_label=None)
    assert (every.pos_label, one.pos_label) == (["c", "b", "a"], "c")
    assert_same_curves(lines_of(one), lines_of(by_hand))
    assert_same_curves(every.line_[: len(lines_of(one))], lines_of(one))


@pytest.mark.parametrize(
    "kind", [kind for kind in CURVES if kind not in (ek.KSDisplay, ek.ThresholdDisplay)]
)
def test_models_overlay_with_one_baseline(kind):
    first = draw(kind, name="First", chance_level_kw={"c": "red"})
    second = draw(kind, scores=TIED, name="Second", ax=first.ax_)
    assert second.chance_level_ is first.chance_level_
    assert first.chance_level_.get_color() == "red"
    assert first.line_.get_color() != second.line_.get_color()
    assert legend_of(second).count("Random") == 1
    assert "First" in text_of(second)
    assert draw(kind, plot_chance_level=False).chance_level_ is None


def test_an_overlay_of_other_classes_drops_what_holds_for_only_one():
    first = draw(ek.GainDisplay)
    second = draw(ek.GainDisplay, scores=-SCORES, pos_label="good", ax=first.ax_)
    assert "good" not in second.ax_.get_ylabel()
    assert "Perfect" not in legend_of(second)


@pytest.mark.parametrize(
    ("kind", "label"),
    [
        (ek.ProfitDisplay, "Random"),
        (ek.PrecisionRecallDisplay, "Random"),
        (ek.GainDisplay, "Perfect"),
    ],
)
def test_a_line_that_depends_on_the_data_never_serves_another_sample(kind, label):
    def shown(ax):
        return [line for line in ax.lines if line.get_label() == label and line.get_visible()]

    ax = draw(kind).ax_
    assert len(shown(ax)) == 1
    fewer = np.delete(np.arange(len(Y)), np.flatnonzero(Y == "bad")[:4])
    draw(kind, Y[fewer], SCORES[fewer], ax=ax)
    assert not shown(ax)
    assert label not in legend_of(draw(kind, ax=ax))

    ax = draw(kind).ax_
    draw(kind, THREE, X, pos_label=None, ax=ax)
    assert not shown(ax)


def test_where_the_baselines_lie():
    share, n_bad, n_good = np.mean(Y == "bad"), np.sum(Y == "bad"), np.sum(Y == "good")
    expected = {
        ek.PrecisionRecallDisplay: [share, share],
        ek.ProfitDisplay: [0, 70 * n_bad - 20 * n_good],
        ek.LiftDisplay: [1, 1],
        ek.RocDisplay: [0, 1],
    }
    for kind, heights in expected.items():
        np.testing.assert_allclose(draw(kind).chance_level_.get_ydata(), heights)
    perfect = draw(ek.GainDisplay).perfect_level_
    np.testing.assert_allclose(perfect.get_xydata(), [[0, 0], [share, 1], [1, 1]])


def test_a_display_holds_no_estimator():
    for display in (
        ek.ThresholdDisplay.from_estimator(CLASSIFIER, X, Y, pos_label="bad"),
        ek.RocDisplay.from_cv_results(FOLDS, X, Y),
        ek.ConfusionDisplay.from_cv_results(FOLDS, X, Y),
    ):
        assert b"sklearn" not in pickle.dumps(display)


def test_margins_are_used_where_there_are_no_probabilities():
    model = LinearSVC().fit(X, Y)
    display = ek.RocDisplay.from_estimator(model, X, Y, pos_label="bad")
    assert display.roc_auc == pytest.approx(ek.roc_auc_score(Y, model.decision_function(X)))
    margins = ek.KSDisplay.from_estimator(CLASSIFIER, X, Y, response_method="decision_function")
    assert margins.thresholds.min() < 0


def test_folds_of_a_precomputed_kernel():
    kernel = X @ X.T
    options = {"cv": 3, "return_estimator": True, "return_indices": True, "scoring": "roc_auc"}
    results = cross_validate(SVC(kernel="precomputed"), kernel, Y, **options)
    display = ek.RocDisplay.from_cv_results(results, kernel, Y)
    np.testing.assert_allclose(display.roc_auc, results["test_score"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pos_label": None}, "pass pos_label"),
        ({"pos_label": "ugly"}, "pos_label='ugly' is not one of"),
        ({"y": ["bad"] * len(Y)}, "only one class"),
        ({"y": THREE}, "one column"),
        ({"scores": SCORES * np.nan}, "y_score contains NaN"),
        ({"y": np.eye(2, dtype=int)[X.argmax(1) % 2], "scores": X[:, :2]}, "multilabel"),
        ({"positive_scores": "lower"}, "positive_scores must be"),
        ({"weight_kind": "count"}, "weight_kind must be"),
        ({"fraction": 20}, "fraction must be"),
        ({"confidence": 95}, "confidence must be"),
        ({"name": ["a", "b"]}, "name has 2 entries"),
        ({"curve_kwargs": "red"}, "curve_kwargs must be"),
        ({"ax": np.array([1, 2])}, "ax must be"),
    ],
)
def test_bad_input_is_refused_before_a_figure_opens(options, message):
    with pytest.raises(ValueError, match=message):
        draw(ek.GainDisplay, **options)
    assert not plt.get_fignums()


def test_a_list_of_numbers_is_not_taken_for_several_curves():
    with pytest.raises(ValueError, match="must be an ndarray"):
        ek.RocDisplay(fpr=[0, 0.5, 1], tpr=[0, 0.8, 1]).plot()


def test_bad_cv_results_are_refused():
    with pytest.raises(ValueError, match="return_estimator=True"):
        ek.RocDisplay.from_cv_results({"test_score": [1]}, X, Y)
    with pytest.raises(ValueError, match="every fold of y has only one class"):
        ek.RocDisplay.from_cv_results(folds_of(CLASSIFIER, Y, [(np.arange(99), [100])]), X, Y)
    with pytest.raises(ValueError, match="X has only 100 rows"):
        ek.RocDisplay.from_cv_results(FOLDS, X[:100], Y[:100])
