"""Any scorer's results for the candidates of a search, or for several models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sk_evalkit._typing import Estimator, Floats
from sk_evalkit._validation.options import Parameter, is_number
from sk_evalkit.displays._candidates import (
    Candidates,
    is_ordered,
    levels_of,
    listed,
    places_of,
    written,
)
from sk_evalkit.displays._legend import entry
from sk_evalkit.displays._style import Axes, Line2D, Style, dot, in_amounts, ink, merged, reference
from sk_evalkit.displays._text import number, plain, spread, titled
from sk_evalkit.displays.base import Display
from sk_evalkit.selection.results import FoldScores, SearchScores, warn_if_rule_was_ignored
from sk_evalkit.selection.score_names import ScoreName, find_key, score_keys

# The most candidates to list, and the most rows or columns of a heat map.
MAX_LISTED = 20


@dataclass(kw_only=True, eq=False, repr=False)
class ScoreDisplay(
    Display,
    cv_results=Parameter("dict", "A result of `cross_validate`, or several under their names."),
    metric=Parameter(
        "str",
        "Which scorer to draw, if there are several. A search defaults to the one it refits by. "
        "For a bare 'test_score', this tells what it measures.",
        lambda value: isinstance(value, str),
    ),
    param=Parameter(
        "str or pair of str",
        "The parameters to draw against; each setting then shows its best candidate. By default, "
        "all that vary.",
        lambda value: isinstance(value, Sequence) and len(value) > 0,
    ),
    name=Parameter("str", "The model's name."),
):
    """A scorer's results with their spread over the folds, and the winner marked.

    One numeric parameter gives a line, and a grid of two a heat map. Anything else gives a list of
    up to 20 candidates, the best first. Losses are positive, under their own name. A fold on which
    the metric is undefined whatever the model is left out.

    Parameters
    ----------
    scores : list of ndarray
        For each candidate, the metric on each fold.
    params : list of dict
        Each candidate's settings. A model's name stands under the key "".
    score_name : str
        The metric's title.
    greater_is_better : bool, default=True
        False for a loss.
    chosen_index : int, default=None
        The candidate that the search's refit rule chose, which need not be the best.
    name : str, default=None
        The model's name.
    n_left_out : int, default=0
        The number of folds that are not among the scores.

    Attributes
    ----------
    means : ndarray
        Each candidate's mean over the folds.
    best_index : int
        The candidate with the best finite mean.
    ax_, figure_, line_, im_
        The matplotlib objects. `line_` holds the means and `im_` the heat map; the other is None.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> results = {"ridge": {"test_neg_rmse": [-3, -5]}, "tree": {"test_neg_rmse": [-6, -8]}}
    >>> display = ek.ScoreDisplay.from_cv_results(results)
    >>> display.score_name, display.means.tolist(), display.best_index
    ('RMSE', [4.0, 7.0], 0)
    """

    scores: list[Floats]
    params: list[dict[str, Any]]
    score_name: str
    greater_is_better: bool = True
    chosen_index: int | None = None
    name: str | None = None
    n_left_out: int = 0

    @property
    def means(self) -> Floats:
        """Each candidate's mean over the folds."""
        return self._candidates().means

    @property
    def best_index(self) -> int:
        """The candidate with the best finite mean."""
        return self._candidates().ranked[0]

    def _candidates(self) -> Candidates:
        return Candidates(self.scores, self.params, 1 if self.greater_is_better else -1)

    @classmethod
    def from_search(
        cls,
        search: Estimator,
        metric: str | None = None,
        *,
        param: str | Sequence[str] | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the candidates of a search: for a halving search, those of its last round."""
        scores = SearchScores.from_search(search, metric)
        warn_if_rule_was_ignored(search, stacklevel=3)
        finalists, chosen = scores.finalists.tolist(), getattr(search, "best_index_", None)
        tested, settings = scores.tested.restored(scores.name), scores.settings
        display = cls(
            scores=[tested.row(index) for index in finalists],
            params=[settings[index] for index in finalists],
            score_name=scores.name.label,
            greater_is_better=scores.name.sign > 0,
            chosen_index=finalists.index(chosen) if chosen in finalists else None,
            name=name,
            n_left_out=int(np.count_nonzero(~tested.counts[finalists[0]])),
        )
        return display.plot(ax, param=param, curve_kwargs=curve_kwargs, despine=despine)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: Mapping[str, Any],
        metric: str | None = None,
        *,
        ax: Axes | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw cross-validated models side by side."""
        if not (isinstance(cv_results, Mapping) and cv_results):
            raise ValueError("cv_results must be a result of cross_validate, or a dict of them.")
        is_nested = all(isinstance(one, Mapping) for one in cv_results.values())
        models = cv_results if is_nested else {"Model": cv_results}
        names, stored = [], []
        for results in models.values():
            key = find_key(score_keys(results, "test_"), metric)
            names.append(ScoreName.of(key, metric if key == "score" else None))
            stored.append(results[f"test_{key}"])
        if len(labels := {name.label for name in names}) > 1:
            raise ValueError(f"cv_results holds different metrics, {sorted(labels)}.")
        scores = []
        for name, own in zip(names, stored, strict=True):
            # Models with as many folds are taken to share them, and so leave out the same ones.
            folds = FoldScores.of([own, *(other for other in stored if len(other) == len(own))])
            folds.require_some(name)
            scores.append(folds.restored(name).row(0))
        display = cls(
            scores=scores,
            params=[{"": model} for model in models],
            score_name=names[0].label,
            greater_is_better=names[0].sign > 0,
            n_left_out=max(len(own) - len(kept) for own, kept in zip(stored, scores, strict=True)),
        )
        return display.plot(ax, curve_kwargs=curve_kwargs, despine=despine)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        param: str | Sequence[str] | None = None,
        name: str | None = None,
        curve_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the stored values."""
        candidates = self._candidates()
        keys = candidates.varying(param)
        shown = candidates.best_per_setting(keys)
        levels = [levels_of(self.params, key) for key in keys]
        marks = {candidates.ranked[0]: "Best"}
        if self.chosen_index in candidates.ranked:
            marks.setdefault(self.chosen_index, "Chosen")
        direction = "higher" if self.greater_is_better else "lower"
        title = f"{plain(self.score_name)} ({direction} is better)"
        name = self.name if name is None else name
        self._name = name and plain(name)

        sizes = [len(one) for one in levels]
        is_grid = len(keys) == 2 and max(sizes) <= MAX_LISTED and np.prod(sizes) <= 2 * len(shown)
        ax = self._open(ax, despine, layout="constrained" if is_grid else None)
        self.line_: Line2D | None = None
        self.im_: Any = None
        if is_grid:
            self._draw_grid(keys, levels, shown, marks, title)
        elif keys != [""] and len(keys) == 1 and is_ordered(levels[0]):
            self._draw_line(keys[0], levels[0], shown, marks, curve_kwargs)
            ax.set_ylabel(title)
        else:
            self._draw_list(keys, shown, marks, curve_kwargs)
            ax.set_xlabel(title)
        if n_failed := len(self.scores) - len(candidates.ranked):
            reference(ax, "failed", label=f"{n_failed} without a finite score", linestyle="none")
        if self.n_left_out:
            note = f"{self.n_left_out} of the folds left out (undefined)"
            reference(ax, "left out", label=note, linestyle="none")
        return self._close("lower right" if self.greater_is_better else "upper right")

    def _verdict(self, word: str, index: int, where: str) -> str:
        value = spread(self.scores[index], number)
        return f"{word}: {value} at {where}" if where else f"{word}: {value}"

    def _draw_line(
        self, key: str, levels: list[Any], shown: list[int], marks: dict[int, str], style: Any
    ) -> None:
        from sk_evalkit.displays._cells import name_ticks

        ax, is_numeric = self.ax_, all(map(is_number, levels))
        names, ranks = written(levels), places_of(self.params, key)
        places = [levels[rank] if is_numeric else rank for rank in ranks]
        shown = sorted(shown, key=places.__getitem__)
        x = np.array([places[index] for index in shown], dtype=np.float64)
        means, spreads = self.means[shown], _deviations([self.scores[index] for index in shown])
        label = entry(
            titled(self._name, "Mean ± sd of the folds") if spreads.any() else self._name or ""
        )
        defaults = {"marker": "o" if len(x) <= 40 else "", "markersize": 4, "label": label}
        (self.line_,) = ax.plot(x, means, **merged(defaults, style))
        color = self.line_.get_color()
        ax.fill_between(x, means - spreads, means + spreads, color=color, alpha=0.2, linewidth=0)
        for index, word in marks.items():
            label = self._verdict(word, index, names[ranks[index]])
            dot(ax, places[index], self.means[index], color, label=label, **_MARKS[word])
        if not is_numeric:
            name_ticks(ax.xaxis, range(len(levels)), names)
        elif len(x) > 2 and x[0] >= 0 and np.median(x) - x[0] < 0.15 * (x[-1] - x[0]):
            if x[0] > 0:
                ax.set_xscale("log")
            else:
                ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(x[1])))
        elif not (x % 1).any():
            ax.locator_params(axis="x", integer=True)
        ax.set_xlabel(plain(key, 40))
        in_amounts(ax.yaxis)

    def _draw_list(
        self, keys: list[str], shown: list[int], marks: dict[int, str], style: Any
    ) -> None:
        from sk_evalkit.displays._cells import name_ticks

        ax, n_all = self.ax_, len(shown)
        unlisted = [index for index in marks if index not in shown[:MAX_LISTED]]
        shown = shown[:MAX_LISTED] + unlisted
        folds, rows = [self.scores[index] for index in shown], np.arange(len(shown))
        means, spreads = self.means[shown], _deviations(folds)
        defaults = {"linestyle": "none", "marker": "o", "markersize": 6, "zorder": 3}
        (self.line_,) = ax.plot(means, rows, **merged(defaults, style))
        color = self.line_.get_color()
        if spreads.any():
            self.line_.set_label(entry(titled(self._name, "Mean ± sd")))
            ax.hlines(rows, means - spreads, means + spreads, color=color, linewidth=2)
            heights = rows.repeat([len(one) for one in folds])
            ticks = {"marker": "|", "markersize": 8, "markeredgecolor": color, "alpha": 0.45}
            dot(ax, np.concatenate(folds), heights, color, label="Single folds", **ticks)
        for index, word in marks.items():
            label = self._verdict(word, index, "") if len(shown) > 8 else word
            dot(ax, self.means[index], shown.index(index), color, label=label, **_MARKS[word])
        for row, scores in enumerate(folds if len(shown) <= 8 else ()):
            above: Style = {"xytext": (0, 9), "textcoords": "offset points", "ha": "center"}
            ax.annotate(spread(scores, number), (means[row], row), fontsize="small", **above)
        ax.margins(x=0.12)
        ax.set_ylim(len(shown) - 0.4, -0.6)
        names, label = listed([self.params[index] for index in shown], keys)
        name_ticks(ax.yaxis, rows, names)
        if n_all > MAX_LISTED:
            label += f"\n(the best {MAX_LISTED} of {n_all})"
        ax.set_ylabel(label)
        in_amounts(ax.xaxis)

    def _draw_grid(
        self,
        keys: list[str],
        levels: list[list[Any]],
        shown: list[int],
        marks: dict[int, str],
        title: str,
    ) -> None:
        from sk_evalkit.displays._cells import Cells, clear_frame, heat_map, name_ticks

        ax, means = self.ax_, self.means
        places = list(zip(*(places_of(self.params, key) for key in keys), strict=True))
        table = np.full([len(one) for one in levels], np.nan)
        for index in shown:
            table[places[index]] = means[index]
        self.im_ = heat_map(ax, table.T, self.greater_is_better)
        cells = Cells(ax)
        for index in shown:
            text = spread(self.scores[index], number).replace(" ± ", "\n± ")
            column, row = places[index]
            cells.write(column, row, text, np.array(self.im_.to_rgba(means[index])[:3]))
        for index, word in marks.items():
            column, row = places[index]
            x, y = 0.47 * np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) + [[column], [row]]
            style = {"color": ink(), "linewidth": 2, "linestyle": "-" if word == "Best" else "--"}
            ax.plot(x, y, label=self._verdict(word, index, ""), **style)
        clear_frame(ax)
        for axis, key, values in zip((ax.xaxis, ax.yaxis), written(keys, 40), levels, strict=True):
            name_ticks(axis, range(len(values)), written(values, 16))
            axis.set_label_text(key)
        ax.set_title(titled(self._name, title), fontsize="medium")


_MARKS: dict[str, dict[str, Any]] = {
    "Best": {"marker": "*", "markersize": 17, "zorder": 4},
    "Chosen": {"marker": "D", "markersize": 9, "zorder": 4},
}


def _deviations(scores: list[Floats]) -> Floats:
    return np.array([np.std(folds) for folds in scores])
