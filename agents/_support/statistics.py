"""Intervals and tests for counts of wins. Every interval is at 95%."""

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(successes: int, trials: int) -> Interval:
    """Wilson's score interval for a share. With no trials it is (0, 1)."""
    centre = successes + _Z**2 / 2
    reach = _Z * math.sqrt(successes * (trials - successes) / max(trials, 1) + _Z**2 / 4)
    low = (centre - reach) / (trials + _Z**2) if successes else 0.0
    high = (centre + reach) / (trials + _Z**2) if successes < trials else 1.0
    return low, high


def paired_interval(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> Interval:
    """Newcombe's interval for `first.mean() - second.mean()`, both being results on the same deals.

    It combines the two Wilson intervals, and narrows as the agents' results agree.
    """
    deals, wins, other_wins = len(first), int(first.sum()), int(second.sum())
    rate, other_rate = wins / deals, other_wins / deals
    low, high = wilson_interval(wins, deals)
    other_low, other_high = wilson_interval(other_wins, deals)
    correlation = _correlation(deals, wins, other_wins, both=int((first & second).sum()))

    def combined(one: float, other: float) -> float:
        return math.sqrt(max(one**2 - 2 * correlation * one * other + other**2, 0.0))

    return (
        rate - other_rate - combined(rate - low, other_high - other_rate),
        rate - other_rate + combined(high - rate, other_rate - other_low),
    )


def sign_test(better: int, worse: int) -> float:
    """The chance of at least `better` heads in `better + worse` tosses of a fair coin."""
    tosses = better + worse
    return sum(math.comb(tosses, heads) for heads in range(better, tosses + 1)) / 2**tosses


def percent_range(interval: Interval, decimals: int = 1) -> str:
    """An interval as people read it: `35.9-40.1%`."""
    return f"{100 * interval[0]:.{decimals}f}-{interval[1]:.{decimals}%}"


def _correlation(deals: int, wins: int, other_wins: int, both: int) -> float:
    """The phi coefficient, less a continuity correction where it is positive."""
    margins = wins * (deals - wins) * other_wins * (deals - other_wins)
    if not margins:
        return 0.0
    excess: float = both * deals - wins * other_wins
    if excess > 0:
        excess = max(excess - deals / 2, 0)
    return excess / math.sqrt(margins)
