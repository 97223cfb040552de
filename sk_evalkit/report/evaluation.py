"""A finished report."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from importlib.metadata import version
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from sk_evalkit._predictions import Predictions
from sk_evalkit.displays._text import plain
from sk_evalkit.report import charts, grids, tables
from sk_evalkit.report.assessment import Assessment
from sk_evalkit.report.plan import Plan
from sk_evalkit.report.text import Document

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(repr=False, eq=False, kw_only=True)
class Evaluation:
    """The result of `evaluate` or `evaluate_predictions`. Print it, or let a notebook show it.

    Attributes
    ----------
    task : {"binary", "multiclass", "multilabel", "regression", "clustering"}
    findings : list of str
        What the numbers say, the verdict first.
    notes : list of str
        Failed fits, undefined folds, and whatever else limits the verdict.
    fit_time : float
        The seconds spent on splitting rows and fitting, over all folds.
    """

    task: str
    findings: list[str]
    notes: list[str]
    fit_time: float
    _plan: Plan
    _assessments: dict[str, Assessment]
    _side_by_side: bool
    _deciding: str | None
    _segments: dict[str, pd.DataFrame]
    _caption: str
    _facts: dict[str, str]
    _legend: str
    _date: date = field(default_factory=date.today)

    @property
    def _names(self) -> list[str]:
        values = [one.columns["value"] for one in self._assessments.values()]
        return [name for name in self._plan.metrics if any(name in one for one in values)]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The results, indexed by metric, with losses positive.

        Held-out data gives `value`, the interval `low` to `high`, and `baseline`. Folds give
        `value` and `std` over the `folds` that define the metric, `pooled` for all out-of-fold
        predictions together, and `baseline`. With a dict of models, the columns have a second
        level: ``table["value"]`` sets the models side by side.
        """
        import pandas as pd

        names, models = self._names, self._assessments
        keys = dict.fromkeys(key for one in models.values() for key in one.columns)
        columns = {
            (key, model) if self._side_by_side else key: np.array(
                [
                    one.columns.get(key, {}).get(name, 0 if key == "folds" else np.nan)
                    for name in names
                ]
            )
            for key in keys
            for model, one in models.items()
        }
        return pd.DataFrame(columns, index=pd.Index(names, name="metric"), copy=False)

    @cached_property
    def folds(self) -> pd.DataFrame:
        """Each metric's value in each fold, with NaN where it has none. Empty without `cv`."""
        import pandas as pd

        folds = {name: pd.DataFrame(one.folds) for name, one in self._assessments.items()}
        return self._stacked({name: one.rename_axis("fold") for name, one in folds.items()})

    @cached_property
    def per_class(self) -> pd.DataFrame:
        """Each class's `support`, `precision`, `recall`, `specificity` and `f1`.

        It is empty without predicted labels. A dict of models adds a first level to the index.
        """
        return self._stacked(self._of_each(partial(tables.per_class, self._plan)))

    @cached_property
    def segments(self) -> pd.DataFrame:
        """The metrics in each segment of `by`, with an interval for the one that decides."""
        return self._stacked(self._segments)

    @cached_property
    def cross_table(self) -> pd.DataFrame:
        """For a clustering that was given `y`, the rows of each label in each cluster."""
        return self._stacked(self._of_each(tables.cross_table))

    def _of_each(
        self, make: Callable[[Predictions], pd.DataFrame | None]
    ) -> dict[str, pd.DataFrame]:
        made = {name: make(one.pooled) for name, one in self._assessments.items() if one.pooled}
        return {name: table for name, table in made.items() if table is not None}

    def _stacked(self, parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        import pandas as pd

        if self._side_by_side and parts:
            return pd.concat(parts, names=["model"])
        return next(iter(parts.values()), pd.DataFrame())

    def _panels(self) -> tuple[list[charts.Panel], float]:
        """Return the charts, and by how much to enlarge each for a large confusion matrix."""
        found = charts.panels(self._plan, self._assessments, self._segments, self._deciding)
        return found, 1.5 if len(self._plan.known.classes) > charts.MOST_CURVES else 1

    def plot(self) -> Figure:
        """Draw the charts that suit the task and the metrics in one figure, and return it."""
        from matplotlib import pyplot

        panels, scale = self._panels()
        if not panels:
            raise ValueError("There is nothing to draw: see the table and the notes.")
        n_columns = 2 if len(panels) == 4 else min(len(panels), 3)
        n_rows = -(-len(panels) // n_columns)
        size = 5 * scale * n_columns, 4.2 * scale * n_rows + 0.3
        figure = pyplot.figure(figsize=size, layout="constrained")
        engine: Any = figure.get_layout_engine()
        engine.set(h_pad=0.12, w_pad=0.1)
        figure.suptitle(plain(self._caption, 55 * n_columns), fontsize="large")
        axes = [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(len(panels))]
        for ax, panel in zip(axes, panels, strict=True):
            panel.draw_on(ax)
        return figure

    @overload
    def to_html(self, path: None = None, *, title: str | None = None) -> str: ...
    @overload
    def to_html(self, path: str | PathLike[str], *, title: str | None = None) -> None: ...
    def to_html(
        self, path: str | PathLike[str] | None = None, *, title: str | None = None
    ) -> str | None:
        """Make one self-contained page of the findings, the tables and the charts.

        Parameters
        ----------
        path : str or path, default=None
            Where to write the page. Without it, the page is returned.
        title : str, default=None
            The heading. By default, it names the model, the task and the rows.
        """
        from matplotlib.figure import Figure

        (panels, scale), images = self._panels(), []
        for panel in panels:
            figure, png = Figure((5 * scale, 4.2 * scale), layout="constrained"), BytesIO()
            panel.draw_on(figure.add_subplot())
            figure.savefig(png, format="png", dpi=200)
            images.append((panel.description, png.getvalue()))
        facts = {"Evaluated": self._caption} if title else {}
        facts |= self._facts | {"Made": f"{self._date}, with sk_evalkit {version('sk-evalkit')}"}
        shown = {
            "Classes": self._of_each(partial(tables.per_class, self._plan)),
            "Gains table": self._of_each(partial(tables.gains, self._plan)),
        }
        document = self._document(shown, segment_columns=8)
        page = replace(document, title=str(title or self._caption), facts=facts).as_page(images)
        if path is None:
            return page
        Path(path).write_text(page, encoding="utf-8")
        return None

    def _document(
        self, more: Mapping[str, Mapping[str, pd.DataFrame]] | None = None, segment_columns: int = 6
    ) -> Document:
        shown = {
            "Labels by cluster": self._of_each(tables.cross_table),
            **(more or {}),
            "Segments": {
                name: one.iloc[:, :segment_columns] for name, one in self._segments.items()
            },
        }
        further = {
            f"{heading}: {model}" if self._side_by_side else heading: grids.of_frame(table)
            for heading, by_model in shown.items()
            for model, table in by_model.items()
        }
        metrics = grids.of_metrics(self._plan, self._names, self._assessments)
        return Document(
            self._caption, self._facts, self.findings, self.notes, metrics, self._legend, further
        )

    def __repr__(self) -> str:
        return self._document().as_text()

    def _repr_html_(self) -> str:
        return self._document().as_html()
