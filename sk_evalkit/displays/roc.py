"""The ROC curve."""

from dataclasses import dataclass
from typing import Any

from sk_evalkit._predictions import Predictions
from sk_evalkit._registry import lookup
from sk_evalkit.decisions.curves import ranking_of, share_of
from sk_evalkit.displays._band import Bootstrap, draw_bands
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._scores import cut_at
from sk_evalkit.displays._style import in_percent
from sk_evalkit.displays._text import percent, stated
from sk_evalkit.displays._trade_off import TradeOffDisplay
from sk_evalkit.displays.base import Curves, Group, Numbers
from sk_evalkit.inference.bands import roc_band


@dataclass(kw_only=True, eq=False, repr=False)
class RocDisplay(TradeOffDisplay):
    """The true positive rate against the false positive rate, with AUC and Gini.

    With several classes or folds, each value is a list with one entry per curve.

    Parameters
    ----------
    fpr, tpr : ndarray
        The two rates at every distinct score, from the positive end.
    roc_auc, gini : float, default=None
        The numbers for the legend.
    marked_threshold, marked_fpr, marked_tpr : float, default=None
        The operating point to mark.
    band : Band, default=None
        Confidence bounds, with the fields `x`, `low`, `high` and `confidence`.
    score_scale : Scale, optional
        How the scores read: its `positive_scores`, and for grades its `levels`.
    name, pos_label, n_left_out
        The model's name, the positive class, and how many curves had only one class.

    Attributes
    ----------
    ax_, figure_, line_, mean_lines_, chance_level_
        The matplotlib objects. `line_` is a list if there are several curves.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> display = ek.RocDisplay.from_predictions([1, 0, 1, 0], [4, 3, 2, 1], threshold=2)
    >>> display.roc_auc, display.marked_fpr, display.marked_tpr
    (0.75, 0.5, 1.0)
    """

    fpr: Curves
    tpr: Curves
    roc_auc: Numbers = None
    gini: Numbers = None
    marked_fpr: Numbers = None
    marked_tpr: Numbers = None

    _directed = False

    @staticmethod
    def _measure(sample: Predictions, threshold: Any, bootstrap: Bootstrap) -> dict[str, Any]:
        ranking = ranking_of(sample)
        fpr, tpr = share_of(ranking.cuts.fp, "negatives"), share_of(ranking.cuts.tp, "positives")
        values = {
            "fpr": fpr,
            "tpr": tpr,
            "roc_auc": lookup("roc_auc").value(ranking),
            "gini": lookup("gini").value(ranking),
            "marked_threshold": threshold,
            "score_scale": ranking.scale,
        }
        if threshold is not None:
            cut = cut_at(ranking.scale, ranking.cuts.thresholds, threshold)
            values |= {"marked_fpr": float(fpr[cut]), "marked_tpr": float(tpr[cut])}
        return values | {"band": bootstrap.band(roc_band, ranking)}

    def _draw(self, group: Group) -> None:
        curves = group.each(Curve, self.fpr, self.tpr, monotone=True)
        facts = stated("AUC", group.pick(self.roc_auc)), stated("Gini", group.pick(self.gini))
        line = self._trace(group, curves, group.label(", ".join(filter(None, facts))))
        draw_bands(line, group.pick(self.band))
        if self.marked_threshold is not None:
            fpr, tpr = group.pick(self.marked_fpr), group.pick(self.marked_tpr)
            rates = f"{stated('TPR', tpr, percent)}, {stated('FPR', fpr, percent)}"
            self._mark(group, line, fpr, tpr, rates)

    def _finish(self) -> None:
        in_percent(self.ax_.xaxis)
        in_percent(self.ax_.yaxis)
        self._name_axes("False positive rate", "True positive rate for {}")
