"""Legends, text and colours."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import same_color

import sk_evalkit as ek
from sk_evalkit.displays._text import number, score, spread
from tests.displays.charts import (
    AMOUNTS,
    CURVES,
    SCORES,
    TIED,
    X,
    Y,
    covered_by_legend,
    draw,
    legend_of,
    lines_of,
    pixels,
    text_of,
)  # fmt: skip

HOSTILE = ["_private", r"$\frac{ from $5", "a very long name " * 30]


@pytest.mark.parametrize("kind", CURVES)
@pytest.mark.parametrize(
    ("layout", "models"), [("constrained", [SCORES]), (None, [SCORES, TIED, 1 - SCORES])]
)
def test_no_legend_covers_a_curve(kind, layout, models):
    _, ax = plt.subplots(figsize=(5, 4), layout=layout)
    for scores in models:
        draw(kind, scores=scores, name="GradientBoostingClassifier", ax=ax)
    assert covered_by_legend(ax) == 0


@pytest.mark.parametrize("n_rows", [2000, 20_000])
def test_no_legend_covers_a_point(n_rows):
    actual, predicted = np.random.default_rng(0).random((2, n_rows))
    assert covered_by_legend(ek.ResidualDisplay.from_predictions(actual, predicted).ax_) == 0


def test_no_legend_covers_a_heat_map():
    params = [{"a": a, "b": b} for a in (1, 2) for b in (1, 2)]
    scores = list(np.arange(8.0).reshape(4, 2))
    display = ek.ScoreDisplay(scores=scores, params=params, score_name="Fit").plot()
    assert covered_by_legend(display.ax_) == 0


def test_labels_fit_in_a_style_with_large_fonts():
    with plt.style.context("fivethirtyeight"):
        assert min(draw(ek.ProfitDisplay).ax_.get_tightbbox().p0) >= 0


def test_many_classes_stay_apart_and_uncovered():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 20
    display = ek.RocDisplay.from_predictions(y, np.eye(20)[y] + rng.normal(size=(400, 20)))
    assert len({(line.get_color(), line.get_linestyle()) for line in display.line_}) == 20
    assert covered_by_legend(display.ax_) == 0


def test_a_legend_of_too_many_classes_says_how_many_it_leaves_out():
    y = np.arange(80) % 40
    display = ek.RocDisplay.from_predictions(y, np.eye(40)[y])
    assert legend_of(display)[27:] == ["Class 27 (AUC 1.000, Gini 1.000)", "and 12 more", "Random"]
    assert covered_by_legend(display.ax_) == 0


def named_charts(text):
    y = np.where(Y == "bad", text, "good")
    yield draw(ek.KSDisplay, y, name=text, pos_label=text)
    yield ek.ConfusionDisplay.from_predictions(y, y[::-1], name=text)
    yield ek.ResidualDisplay.from_predictions(AMOUNTS, AMOUNTS[::-1], name=text)
    yield ek.SilhouetteDisplay.from_predictions(X, y, name=text)
    yield ek.ScoreDisplay.from_cv_results({text: {f"test_{text}": [1, 2]}})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", HOSTILE, ids=["underscore", "dollars", "long"])
def test_names_stay_text_and_inside_the_figure(text):
    for display in named_charts(text):
        box = display.ax_.get_tightbbox()
        assert text[:6].replace("$", r"\$") in text_of(display)
        assert box.x0 >= 0
        assert box.y0 >= 0
        assert box.x1 <= display.figure_.bbox.x1


def test_an_underscore_survives_an_overlay():
    first = draw(ek.GainDisplay, name="_first")
    assert legend_of(draw(ek.GainDisplay, ax=first.ax_))[0].startswith("_first")


def test_colours_follow_the_style():
    with plt.style.context("dark_background"):
        display = draw(ek.GainDisplay)
        assert display.line_.get_color() == plt.rcParams["axes.prop_cycle"].by_key()["color"][0]
        assert display.chance_level_.get_color() == "white"
        matrix = ek.ConfusionDisplay.from_predictions(Y, Y)
        assert [text.get_color() for text in matrix.text_[0]] == ["black", "white"]
        assert np.median(pixels(matrix.figure_)) < 40


@pytest.mark.parametrize("kind", CURVES)
def test_colours_may_be_arrays(kind):
    _, ax = plt.subplots()
    colors = plt.cm.viridis([0.1, 0.8])
    ax.set_prop_cycle(color=colors)
    first, second, third = (lines_of(draw(kind, ax=ax))[0] for _ in range(3))
    assert same_color(first.get_color(), colors[0])
    assert same_color(first.get_color(), third.get_color())
    assert first.get_linestyle() != third.get_linestyle()
    assert second.get_linestyle() != first.get_linestyle() or same_color(
        second.get_color(), colors[1]
    )


def test_keys_have_the_colour_of_the_only_model():
    def keys(display):
        legend = display.ax_.get_legend()
        return dict(zip(legend_of(display), legend.legend_handles, strict=True))

    first = draw(ek.KSDisplay, curve_kwargs={"color": "red"})
    assert {key.get_color() for key in keys(first).values()} == {"red"}
    assert [keys(first)[f"Class {name}"].get_linestyle() for name in ("bad", "good")] == ["-", "--"]
    second = draw(ek.KSDisplay, scores=TIED, ax=first.ax_)
    assert keys(second)["Class bad"].get_color() == "black"
    assert not second.ax_.collections
    third = draw(ek.KSDisplay, scores=1 - SCORES, pos_label="good", ax=first.ax_)
    assert legend_of(third)[3:] == ["Positives", "Other rows"]


def test_six_models_on_neighbouring_axes_leave_all_curves_uncovered():
    figure, axes = plt.subplots(1, 3, figsize=(15, 4), layout="constrained")
    kinds = {
        ek.LiftDisplay: {"n_bins": None},
        ek.KSDisplay: {"x_axis": "fraction"},
        ek.GainDisplay: {},
    }
    for ax, (kind, options) in zip(axes, kinds.items(), strict=True):
        for noise in np.random.default_rng(0).normal(size=(6, len(Y))):
            draw(kind, scores=SCORES + noise / 4, name="RandomForestClassifier", ax=ax, **options)
    assert [covered_by_legend(ax) for ax in axes] == [0, 0, 0]
    heights = [ax.bbox.height / figure.dpi for ax in axes]
    assert heights[0] > 3.2
    assert min(heights) > 2


def test_marks_share_the_row_of_their_curve_in_a_crowded_legend():
    _, ax = plt.subplots(figsize=(5, 4), layout="constrained")
    for model in range(6):
        display = draw(ek.RocDisplay, name=f"RandomForestClassifier {model}", ax=ax)
    *rows, rule, chance = legend_of(display)
    assert (len(rows), rule, chance) == (6, "Score ≥ 0.35", "Random")
    assert rows[5].endswith(f"): TPR {display.marked_tpr:.1%}, FPR {display.marked_fpr:.1%}")


def test_drawing_in_a_subfigure():
    figure = plt.figure(figsize=(10, 4), layout="constrained")
    display = draw(ek.GainDisplay, ax=figure.subfigures(1, 2)[1].subplots())
    assert covered_by_legend(display.ax_) == 0


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (number(1234567.8), "1,234,568"),
        (number(999.7), "1,000"),
        (number(0.5), "0.500"),
        (number(-0.0), "0"),
        (number(np.nan), "n/a"),
        (score(0.999912), "0.999912"),
        (score(0.3), "0.3"),
        (score(2 / 3), "0.666"),
        (score(-1234.56), "-1,234.6"),
        (spread([54.701, 54.703], number), "54.702 ± 0.001"),
        (spread([10.5, 12.5], number), "11.5 ± 1.0"),
        (spread([0.5, 1.5], number), "1.00 ± 0.50"),
        (spread([5.0e4, 5.2e4], number), "51,000 ± 1,000"),
    ],
)
def test_how_numbers_are_written(written, expected):
    assert written == expected
