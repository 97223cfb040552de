"""Simulated outcomes whose true means are known."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr


class Sample(NamedTuple):
    y: np.ndarray
    mean: np.ndarray
    sample_weight: np.ndarray | None = None
    weight_kind: str | None = None
    groups: np.ndarray | None = None

    @property
    def options(self):
        task = "classification" if self.y.dtype == bool else "regression"
        return {"task": task, **dict(zip(self._fields[2:], self[2:], strict=True))}


def events(rng, n, centre, spread=1):
    chance = expit(rng.normal(centre, spread, n))
    return Sample(rng.random(n) < chance, chance)


def grades(rng, chances, n):
    chance = rng.choice(chances, n)
    return Sample(rng.random(n) < chance, chance)


def counted(rng):
    chance, n = np.array([0.002, 0.01, 0.03, 0.1, 0.3]), np.array([2000, 3000, 1500, 400, 50])
    bad = rng.binomial(n, chance)
    return Sample(np.repeat([True, False], 5), np.tile(chance, 2), np.r_[bad, n - bad], "counts")


def weighted(rng, draw, sigma):
    sample = draw(rng)
    return sample._replace(sample_weight=rng.lognormal(0, sigma, len(sample.y)))


def undersampled(rng):
    y, chance, *_ = events(rng, 20_000, -4)
    kept = y | (rng.random(20_000) < 0.05)
    return Sample(y[kept], chance[kept], np.where(y[kept], 1, 20), "sampling")


def grouped(rng, n_groups):
    groups = rng.choice(n_groups, 2000, p=rng.dirichlet(np.full(n_groups, 2)))
    seen, unseen = rng.normal(size=(2, n_groups))[:, groups]
    chance = expit(-2 + 0.7 * seen + 0.7 * rng.normal(size=2000))
    luck = ndtr(0.2**0.5 * unseen + 0.8**0.5 * rng.normal(size=2000))
    return Sample(luck < chance, chance, groups=groups)


def prices(rng, n, noise):
    mean = rng.lognormal(0, 0.6, n)
    return Sample(mean * noise(rng, n), mean)


def claims(rng, n, frequency=0.1, shape=None, size=None):
    """Poisson claims per year: overdispersed by a gamma `shape`, or each of some `size`."""
    exposure, mean = rng.uniform(0.05, 1, n), frequency * rng.lognormal(0, 0.6, n)
    total = rng.poisson(exposure * mean * (rng.gamma(shape, 1 / shape, n) if shape else 1))
    if size:
        total = np.bincount(np.arange(n).repeat(total), size(rng, total.sum()), n)
    return Sample(total / exposure, mean, exposure)


def gamma(shape):
    return lambda rng, n: rng.gamma(shape, 1 / shape, n)


def lognormal(sigma):
    return lambda rng, n: rng.lognormal(-(sigma**2) / 2, sigma, n)


SCENARIOS = {
    "balanced, 200 rows": partial(events, n=200, centre=0),
    "balanced, 2,000 rows": partial(events, n=2000, centre=0),
    "nearly separable, 1,000 rows": partial(events, n=1000, centre=0, spread=8),
    "3 events in 1,000 rows": partial(events, n=1000, centre=-6.3),
    "30 events in 3,000 rows": partial(events, n=3000, centre=-5.1),
    "two grades": partial(grades, chances=[0.02, 0.2], n=1000),
    "five grades as counts": counted,
    "skewed weights": partial(weighted, draw=partial(events, n=2000, centre=-3), sigma=1),
    "very skewed weights": partial(weighted, draw=partial(events, n=2000, centre=-3), sigma=2),
    "one negative in 20 kept": undersampled,
    "200 groups": partial(grouped, n_groups=200),
    "20 groups": partial(grouped, n_groups=20),
    "gamma amounts, 300 rows": partial(prices, n=300, noise=gamma(2)),
    "log-normal amounts, 500 rows": partial(prices, n=500, noise=lognormal(1)),
    "long-tailed amounts, 500 rows": partial(prices, n=500, noise=lognormal(1.7)),
    "gamma amounts, very skewed weights": partial(
        weighted, draw=partial(prices, n=1000, noise=gamma(2)), sigma=1.5
    ),
    "120 Poisson claims, exposure": partial(claims, n=2000),
    "overdispersed claims, exposure": partial(claims, n=2000, frequency=0.5, shape=0.5),
    "120 gamma claims, exposure": partial(claims, n=2000, size=gamma(1)),
    "200 log-normal claims, exposure": partial(claims, n=3000, size=lognormal(1.5)),
    "25 log-normal claims, exposure": partial(claims, n=400, size=lognormal(1.5)),
}
