"""The silhouette of every row, cluster by cluster."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_evalkit._metric import Metric
from sk_evalkit._registry import lookup
from sk_evalkit._statistics.clusters.distances import Distance
from sk_evalkit._statistics.partition import Partition
from sk_evalkit._statistics.sorting import running_total
from sk_evalkit._typing import Estimator, Floats
from sk_evalkit._undefined import Undefined
from sk_evalkit._validation.labels import Labels, as_labels
from sk_evalkit.displays._curve import Curve
from sk_evalkit.displays._sources import model_name
from sk_evalkit.displays._style import Axes, ink, reference, size_in_points, tick_font
from sk_evalkit.displays._text import decimal, number, percent, plain
from sk_evalkit.displays.base import Display
from sk_evalkit.metrics._cluster_parameters import PARAMETERS
from sk_evalkit.metrics.clustering import silhouette_samples, silhouette_score
from sk_evalkit.scoring.fold import Fold

# The share of the height that goes to the gaps between clusters.
GAPS = 0.12


@dataclass(kw_only=True, eq=False, repr=False)
class SilhouetteDisplay(
    Display,
    labels=PARAMETERS["labels"],
    metric=PARAMETERS["metric"],
    metric_params=PARAMETERS["metric_params"],
    space=PARAMETERS["space"],
):
    """Each row's silhouette, in one sorted band per cluster, with the mean marked.

    The largest cluster is on top. Noise is not drawn as a cluster: the legend says how much there
    is, and what it costs the score.

    Parameters
    ----------
    clusters : list
        The clusters' labels.
    values : list of ndarray
        The silhouettes of each cluster's rows, from high to low.
    weights : list of ndarray, default=None
        The weights of those rows.
    mean : float
        The mean silhouette of the clustered rows.
    score : float, default=None
        `silhouette_score`, in which noise lowers a positive mean.
    noise_share : float, default=0
        The share of the rows that is noise.
    along_paths : bool, default=False
        Whether the distances are those of ``metric="path"``, which the axis then says.
    name : str, default=None
        The title.

    Attributes
    ----------
    ax_, figure_, line_, bands_
        The matplotlib objects. `line_` marks the mean, and `bands_` has one shape per cluster.

    Examples
    --------
    >>> import sk_evalkit as ek
    >>> X, labels = [0, 1, 10, 11, -50, 60], [0, 0, 1, 1, -1, -1]
    >>> display = ek.SilhouetteDisplay.from_predictions(X, labels)
    >>> display.clusters, display.mean, display.score
    ([0, 1], 0.8997..., 0.5998...)
    """

    clusters: list[Any]
    values: list[Floats]
    weights: list[Floats] | None = None
    mean: float
    score: float | None = None
    noise_share: float = 0
    along_paths: bool = False
    name: str | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Any,
        *,
        metric: Distance | None = None,
        metric_params: Mapping[str, Any] | None = None,
        space: str | None = None,
        sample_weight: ArrayLike | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw a fitted clusterer's silhouettes, by default as its scorer measures them."""
        score = lookup(silhouette_score).given(metric=metric, metric_params=metric_params)
        fold = Fold(estimator, X)
        score, predictions = fold.serve(score, sample_weight, space)
        fold.warn_of_other_clusters(predictions)
        display = cls._of(score, score.statistic_of(predictions), predictions.outputs["clusters"])
        display.name = model_name(estimator, name)
        return display.plot(ax, despine=despine)

    @classmethod
    def from_predictions(
        cls,
        X: Any,
        labels: ArrayLike,
        *,
        metric: Distance = "euclidean",
        metric_params: Mapping[str, Any] | None = None,
        sample_weight: ArrayLike | None = None,
        name: str | None = None,
        ax: Axes | None = None,
        despine: bool = False,
    ) -> Self:
        """Draw the silhouettes of given clusters."""
        score = lookup(silhouette_score, metric=metric, metric_params=metric_params)
        clusters = as_labels(labels, "labels")
        display = cls._of(score, score.read(X, clusters, sample_weight), clusters)
        display.name = name
        return display.plot(ax, despine=despine)

    @classmethod
    def _of(cls, score: Metric, partition: Partition, labels: Labels) -> Self:
        try:
            values = lookup(silhouette_samples).apply(partition)[partition.clustered]
        except Undefined as undefined:
            raise ValueError(f"There is no silhouette to draw: {undefined.cause}.") from None
        order, weights = np.lexsort([-values, partition.codes]), partition.weights
        bounds = partition.sizes.cumsum()[:-1]
        return cls(
            clusters=labels.take(partition.clustered).classes,
            values=np.split(values[order], bounds),
            weights=None if weights is None else np.split(weights[order], bounds),
            mean=float(np.average(values, weights=weights)),
            score=score.value(partition),
            noise_share=1 - partition.kept_share,
            along_paths=score.option("metric") == "path",
        )

    def plot(
        self, ax: Axes | None = None, *, name: str | None = None, despine: bool = False
    ) -> Self:
        """Draw the stored values."""
        from matplotlib import rcParams
        from matplotlib.collections import PolyCollection

        ax = self._open(ax, despine)
        weights = self.weights or [np.ones(len(values)) for values in self.values]
        sizes = np.array([one.sum() for one in weights])
        order = np.argsort(-sizes, kind="stable")
        gap = GAPS * sizes.sum() / max(len(sizes), 5)
        tops = running_total(sizes[order] + gap)
        shapes = [
            _outline(self.values[i], weights[i], top) for i, top in zip(order, tops, strict=False)
        ]
        palette = rcParams["axes.prop_cycle"].by_key().get("color", [ink()])
        colors = [palette[cluster % len(palette)] for cluster in order]
        self.bands_ = PolyCollection(shapes, facecolors=colors, linewidths=0, alpha=0.85)
        ax.add_collection(self.bands_)
        ax.axvline(0, color=ink(), linewidth=0.8)
        label = f"Mean {decimal(self.mean)}"
        self.line_ = ax.axvline(self.mean, color=ink(), linestyle="--", linewidth=1.2, label=label)
        if self.noise_share:
            note = f"Noise: {percent(self.noise_share)} of rows"
            note += "" if self.score is None else f"\nScore with noise {decimal(self.score)}"
            reference(ax, "noise", label=note, linestyle="none")

        lowest = min(values.min() for values in self.values)
        ax.set(xlim=(min(lowest, 0) - 0.05, 1), ylim=(tops[-1], -gap))
        kind = "Path silhouette" if self.along_paths else "Silhouette"
        ax.set(xlabel=f"{kind} of each row", ylabel="Cluster (size)")
        names = [f"{plain(self.clusters[i], 16)} ({number(sizes[i])})" for i in order]
        _name_bands(ax, tops[:-1] + sizes[order] / 2, names)
        ax.set_title(plain((self.name if name is None else name) or "", 40))
        return self._close()


def _outline(values: Floats, weights: Floats, top: float) -> Floats:
    """Return the corners of a band in which each row is a bar as high as its weight."""
    bars = Curve(running_total(weights), np.r_[values[0], values], monotone=True).thinned()
    depths, lengths = top + bars.x.repeat(2), np.r_[0, bars.y[1:].repeat(2), 0]
    return np.column_stack([lengths, depths])


def _name_bands(ax: Axes, middles: Floats, names: list[str]) -> None:
    """Name each band that lies a line of text below the last one named."""
    font = 0.9 * tick_font(ax.yaxis)
    line = 1.15 * font * abs(ax.viewLim.height) / size_in_points(ax)[1]
    kept = [0]
    for index, middle in enumerate(middles):
        if middle - middles[kept[-1]] >= line:
            kept.append(index)
    ax.set_yticks(middles[kept], [names[index] for index in kept], fontsize=font)
    ax.tick_params(axis="y", length=0)
    ax.grid(False, axis="y")
