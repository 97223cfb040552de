"""What the searches for the widest cluster and the nearest two clusters have in common."""

import threading
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sk_evalkit._statistics.clusters.centroids import Centroids
from sk_evalkit._statistics.clusters.distances import Euclidean, Rows, Space, pick
from sk_evalkit._statistics.clusters.layout import Layout
from sk_evalkit._typing import Floats

# A bound this close to the record is a tie, which duplicates would otherwise make quadratic.
TIE = 1e-12


class Balls:
    """A ball around each cluster of a dense Euclidean space, from which bounds follow."""

    def __init__(self, space: Euclidean, layout: Layout) -> None:
        self.space, self.layout = space, layout

    @cached_property
    def _centroids(self) -> Centroids:
        return Centroids(
            self.space.points, self.layout.codes, self.layout.weights, self.layout.mass
        )

    @cached_property
    def centres(self) -> Floats:
        """Each cluster's weighted mean, from an origin amid them."""
        return np.asarray(self._centroids.relative)

    @cached_property
    def row_radii(self) -> Floats:
        """Each row's distance from its cluster's centre."""
        return np.sqrt(self._centroids.squared_radii)

    @cached_property
    def radii(self) -> Floats:
        """Each cluster's largest distance from its centre."""
        return np.maximum.reduceat(self.row_radii, self.layout.starts)

    @cached_property
    def rounding(self) -> float:
        """The most by which rounding can move a bound."""
        extent = np.sqrt(self.space.norms.max())
        return float(8 * np.finfo(float).eps * self.centres.shape[1] * extent)

    def reach(self, raw: float) -> float:
        """Return the lower bound from which a pair cannot be nearer than a raw value."""
        return float(np.sqrt(raw)) * (1 - TIE) + self.rounding


class Strip(NamedTuple):
    """One tile's worth of rows, and the rows to measure them against, tile by tile."""

    rows: Rows
    others: Iterable[Rows]
    mixed: bool = False
    """Whether the pairs are both within and between clusters."""


class Record:
    """The longest distance within a cluster, or the shortest between two, that was seen so far."""

    def __init__(self, space: Space, layout: Layout, *, longest: bool) -> None:
        self.space, self.layout, self.longest = space, layout, longest
        self.raw = 0.0 if longest else np.inf
        self._lock = threading.Lock()

    def offer(self, raw: float, row: int, other: int) -> None:
        """Keep a pair if it beats the record."""
        raw = self.space.refine(raw, row, other)
        with self._lock:
            self.raw = max(self.raw, raw) if self.longest else min(self.raw, raw)

    def search(self, strips: Iterable[Strip]) -> float:
        """Scan strips, which may look at the record as it improves, and return the distance."""
        with self.space.threaded_map(len(self.layout) ** 2 / 2) as map_:
            for _ in map_(self.scan, strips):
                pass
        return float(self.space.finish(np.array([self.raw]))[0])

    def scan(self, strip: Strip) -> None:
        """Measure a strip, and keep its best pair."""
        measure, codes = self.space.measure_from(strip.rows), self.layout.codes
        for others in strip.others:
            tile = measure(others)
            if strip.mixed:
                unwanted = np.not_equal if self.longest else np.equal
                blank = 0 if self.longest else np.inf
                np.putmask(tile, unwanted.outer(codes[strip.rows], codes[others]), blank)
            if tile.max() > self.raw if self.longest else tile.min() < self.raw:
                at = int(tile.argmax() if self.longest else tile.argmin())
                row, other = divmod(at, tile.shape[1])
                self.offer(tile[row, other], pick(strip.rows, row), pick(others, other))
