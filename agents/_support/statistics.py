"""Intervals and tests for counts of wins. Every interval is at 95%."""

import functools
import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: float, trials: int) -> Interval:
    """Return Wilson's score interval for a share. With no trials it is (0, 1)."""
    centre = successes + _Z**2 / 2
    reach = _Z * math.sqrt(successes * (trials - successes) / max(trials, 1) + _Z**2 / 4)
    low = (centre - reach) / (trials + _Z**2) if successes else 0.0
    high = (centre + reach) / (trials + _Z**2) if successes < trials else 1.0
    return low, high


def paired_interval(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> Interval:
    """Return the interval for `first.mean() - second.mean()`, of results on the same deals.

    It is Newcombe's, which combines the two Wilson intervals and narrows as the results agree.
    Either may be `(seeds, deals)`. Seeds are not paired, and Welch's interval over them is added.
    """
    first, second = np.atleast_2d(first, second)
    (below, above), (other_below, other_above) = map(_reach_over_deals, (first, second))
    correlation = _correlation(first.mean(axis=0), second.mean(axis=0))
    difference, over_seeds = float(first.mean() - second.mean()), _reach_over_seeds(first, second)

    def combined(one: float, other: float) -> float:
        over_deals = max(one**2 - 2 * correlation * one * other + other**2, 0.0)
        return math.sqrt(over_deals + over_seeds**2)

    return (
        max(difference - combined(below, other_above), -1.0),
        min(difference + combined(above, other_below), 1.0),
    )


def mean_interval(values: ArrayLike, axis: int = 0) -> tuple[Any, Any]:
    """Return Student's interval for the mean of independent values, such as seeds' results.

    One value tells nothing of the spread, so both ends are then NaN.
    """
    samples = np.asarray(values, float)
    count, mean = samples.shape[axis], samples.mean(axis)
    if count < 2:
        return mean * np.nan, mean * np.nan
    reach = _student(count - 1) * samples.std(axis, ddof=1) / math.sqrt(count)
    return mean - reach, mean + reach


def share_interval(values: NDArray[np.float64]) -> Interval:
    """Return the 95% interval for the mean of independent estimates of a share from 0 to 1."""
    mean = float(values.mean())
    if values.min() == values.max():  # They tell nothing of the spread, so allow for unseen others.
        unseen = 1 - 0.025 ** (1 / len(values))
        return mean * (1 - unseen), mean + max(1 - mean, 0) * unseen
    low, high = mean_interval(values)
    return max(float(low), 0.0), min(float(high), max(mean, 1.0))


def seeds_interval(won: NDArray[np.bool_]) -> Interval:
    """Return the interval for new seeds on new deals, from `won` of shape `(seeds, deals)`.

    Student's interval over the seeds and Wilson's over the deals add up as variances do. For one
    seed, or seeds that all play alike, it is Wilson's.
    """
    rate, over_seeds = float(won.mean()), _reach_over_seeds(won)
    below, above = _reach_over_deals(won)
    return (
        max(rate - math.hypot(below, over_seeds), 0.0),
        min(rate + math.hypot(above, over_seeds), 1.0),
    )


def sign_test(better: int, worse: int) -> float:
    """Return the probability of at least `better` heads in `better + worse` fair tosses."""
    tosses = better + worse
    return sum(math.comb(tosses, heads) for heads in range(better, tosses + 1)) / 2**tosses


def percent_range(interval: Interval, decimals: int = 1) -> str:
    """Format an interval as people read it: `35.9-40.1%`."""
    return f"{100 * interval[0]:.{decimals}f}-{interval[1]:.{decimals}%}"


def _reach_over_deals(won: NDArray[np.bool_]) -> tuple[float, float]:
    """Return how far Wilson's interval reaches down and up, narrowed for several seeds.

    The mean of several seeds on a deal varies less than one win or loss does.
    """
    shares, rate = won.mean(axis=0), float(won.mean())
    low, high = wilson_interval(float(shares.sum()), len(shares))
    most = rate * (1 - rate)
    narrowing = math.sqrt(max(shares.var() / most, 1 / len(won))) if most else 1.0
    return (rate - low) * narrowing, (high - rate) * narrowing


def _reach_over_seeds(*results: NDArray[np.bool_]) -> float:
    """Return half of Student's interval for a mean over seeds, or of Welch's for a difference."""
    several = [won.mean(axis=1) for won in results if len(won) > 1]
    variances = np.array([rates.var(ddof=1) / len(rates) for rates in several])
    if not variances.any():
        return 0.0
    freedoms = [len(rates) - 1 for rates in several]
    freedom = variances.sum() ** 2 / (variances**2 / freedoms).sum()
    return _student(round(freedom, 1)) * math.sqrt(variances.sum())


@functools.cache
def _student(freedom: float) -> float:
    """Return the 97.5% point of Student's t, which would otherwise be all that needs SciPy.

    With t = sqrt(freedom) * tan(angle), the angle's density is cos(angle) ** (freedom - 1).
    """
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 20_001)
    middles = (angles[1:] + angles[:-1]) / 2
    mass = np.cumsum(np.cos(middles) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95 * mass[-1], mass, angles[1:]))


def _correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """Return Pearson's coefficient, less a continuity correction where it is positive."""
    spread = float(first.std() * second.std())
    if spread < 1e-12:
        return 0.0
    covariance = float((first * second).mean() - first.mean() * second.mean())
    if covariance > 0:
        covariance = max(covariance - 1 / (2 * len(first)), 0)
    return covariance / spread
