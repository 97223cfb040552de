"""The Lorenz curve of a model, or of a distribution."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.lorenz import Lorenz
from sk_evalkit._typing import Estimator, Floats, Seed
from sk_evalkit._validation.options import Parameter
from sk_evalkit.displays._band import Bands, Bootstrap, draw_bands
from sk_evalkit.displays._curve import Curve, mean_of
from sk_evalkit.displays._sources import CVResults, Source
from sk_evalkit.displays._style import Axes, Line2D, Style, in_percent, perfect_model, reference
from sk_evalkit.displays._text import stated
from sk_evalkit.displays.base import CurveDisplay, Curves, Group, Look, Names, Numbers, Styles
from sk_evalkit.inference.bands import lorenz_band
from sk_evalkit.inference.design import WeightKind
from sk_evalkit.metrics.inequality import gini_coefficient, normalized_gini_score

GINI = lookup(normalized_gini_score)


@dataclass(kw_only=True, eq=False, repr=False)
class LorenzDisplay(
    CurveDisplay,
    values=Parameter("array-like of shape (n_samples,)", "Non-negative amounts, such as incomes."),
    sample_weight=Parameter("array-like of shape (n_samples,)", "Each row's exposure."),
):
    """How an amount piles up along the rows, from the lowest prediction or the lowest amount up.

    With several folds, each value is a list with one entry per curve.

    Parameters
    ----------
    fractions, shares : ndarray
        The running shares of the rows, or of their exposure, and of the amount.
    gini : float, default=None
        A model's normalised Gini, or the Gini coefficient of a distribution.
    perfect : tuple of two ndarrays, default=None
        The fractions and shares of a perfect model. None for a distribution.
    weighted : bool, default=False
        Whether the fractions are shares of exposure.
    band : Band, default=None
        Confidence bounds, with the fields `x`, `low`, `high` and `confidence`.
    name, n_left_out
        The model's name, and how many folds had no spread of amounts.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_, chance_level_, perfect_level_
        The matplotlib objects. `line_` is a list if there are several curves.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> ek.LorenzDisplay.from_predictions([0, 10, 30], [1, 3, 2]).gini
    0.333...
    >>> ek.LorenzDisplay.from_values([0, 0, 0, 100]).gini
    0.75
    """

    fractions: Curves
    shares: Curves
    gini: Numbers = None
    perfect: tuple[Floats, Floats] | list[tuple[Floats, Floats]] | None = None
    weighted: bool | list[bool] = False
    band: Bands = None

    _undefined = "a constant amount, or no positive total"
    _legend_place = "upper left"

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        y: ArrayLike,
        *,
        confidence: float | None = None,
        n_resamples: int = 1000,
        random_state: Seed = None,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the Lorenz curve of a fitted regressor."""
        source = Source.of_estimator(estimator, X, y, "values", sample_weight=sample_weight)
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, _measure, bootstrap)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        *,
        confidence: float | None = None,
        n_resamples: int = 1000,
        random_state: Seed = None,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the Lorenz curve of some predictions."""
        source = Source([Predictions.read(y_true, values=y_pred, sample_weight=sample_weight)])
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        bootstrap = Bootstrap(confidence, n_resamples, random_state, weight_kind)
        return cls._build(source, look, _measure, bootstrap)

    @classmethod
    def from_cv_results(
        cls,
        cv_results: CVResults,
        X: Any,
        y: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kwargs: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the Lorenz curve of each fold, under the mean."""
        source = Source.of_folds(cv_results, X, y, "values", sample_weight=sample_weight)
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kwargs)
        return cls._build(source, look, _measure, Bootstrap())

    @classmethod
    def from_values(
        cls,
        values: ArrayLike,
        *,
        confidence: float | None = None,
        n_resamples: int = 1000,
        random_state: Seed = None,
        sample_weight: ArrayLike | None = None,
        weight_kind: WeightKind = None,
        name: Names = None,
        ax: Axes | None = None,
        curve_kwargs: Styles = None,
        plot_chance_level: bool = True,
        chance_level_kw: Style | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the inequality of a distribution, with its Gini coefficient."""
        gini = gini_coefficient(values, sample_weight=sample_weight)
        if np.isnan(gini):
            raise ValueError("There is no curve to draw: values is all zero.")
        lorenz = Lorenz.read(values, values, sample_weight)
        fractions, shares = lorenz.curve(perfect=True)
        band = Bootstrap(confidence, n_resamples, random_state, weight_kind).band(
            lorenz_band, lorenz
        )
        look = Look(name, ax, curve_kwargs, despine, plot_chance_level, chance_level_kw)
        display = cls(fractions=fractions, shares=shares, gini=gini, band=band, name=name)
        return display.plot(**look._asdict())

    @classmethod
    def _samples(cls, predictions: Predictions) -> list[tuple[Any, Predictions | None]]:
        lorenz = GINI.statistic_of(predictions)
        amounts, weights = lorenz.amounts, lorenz.weights
        has_curve = amounts.min() < amounts.max() and np.average(amounts, weights=weights) > 0
        return [(None, predictions if has_curve else None)]

    def _draw(self, group: Group) -> None:
        title = "Gini" if self.perfect is None else "normalised Gini"
        label = group.label(stated(title, group.pick(self.gini)))
        line = self._trace(group, group.each(Curve, self.fractions, self.shares), label)
        draw_bands(line, group.pick(self.band))

    def _draw_chance(self, style: Style | None) -> Line2D:
        label = "Equality" if self.perfect is None else "Random"
        return reference(self.ax_, "chance", style, (0, 1), (0, 1), label=label)

    def _finish(self) -> None:
        self.perfect_level_ = None
        if self.perfect is not None:
            folds = self.perfect if isinstance(self.perfect, list) else [self.perfect]
            perfect = mean_of([Curve(*fold, monotone=True) for fold in folds])
            self.perfect_level_ = perfect_model(self.ax_, perfect)
        in_percent(self.ax_.xaxis)
        # Negative amounts, such as refunds, take the curve below zero.
        in_percent(self.ax_.yaxis, whole=False)
        self.ax_.margins(y=0.015)
        unit = "exposure" if np.all(self.weighted) else "rows"
        order = "amount" if self.perfect is None else "prediction"
        self._name_axes(f"Share of {unit}, from the lowest {order}", "Share of the total amount")


def _measure(sample: Predictions, bootstrap: Bootstrap) -> dict[str, Any]:
    lorenz = GINI.statistic_of(sample)
    fractions, shares = lorenz.curve()
    return {
        "fractions": fractions,
        "shares": shares,
        "gini": GINI.value(lorenz),
        "perfect": lorenz.curve(perfect=True),
        "weighted": lorenz.weights is not None,
        "band": bootstrap.band(lorenz_band, lorenz),
    }
