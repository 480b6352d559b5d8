from statistics import NormalDist

import numpy as np
import pytest

from scorpion_agents._support.statistics import (
    mean_interval,
    paired_interval,
    seeds_interval,
    sign_test,
    wilson_interval,
)


def pairs(both, only_first, only_second, neither):
    counts = [both, only_first, only_second, neither]
    return np.repeat([True, True, False, False], counts), np.repeat([True, False] * 2, counts)


@pytest.mark.parametrize(("wins", "deals"), [(81, 263), (15, 148), (1, 29), (760, 2000)])
def test_wilson_limits_are_where_the_score_test_just_rejects(wins, deals):
    low, high = wilson_interval(wins, deals)
    scores = [(wins / deals - p) / np.sqrt(p * (1 - p) / deals) for p in (low, high)]
    assert scores == pytest.approx([1.959964, -1.959964])


def test_wilson_interval_reaches_exactly_zero_and_one():
    assert wilson_interval(0, 20) == (0, pytest.approx(0.1611, abs=1e-4))
    assert wilson_interval(20, 20) == (pytest.approx(0.8389, abs=1e-4), 1)
    assert wilson_interval(0, 0) == (0, 1)


@pytest.mark.parametrize(
    "chances", [(0.3, 0.2, 0.1, 0.4), (0.7, 0.03, 0.01, 0.26), (0.4, 0.6, 0, 0)]
)
def test_paired_interval_covers_the_true_difference_95_times_in_100(chances):
    samples = np.random.default_rng(0).multinomial(200, chances, size=2000)
    intervals = np.array([paired_interval(*pairs(*counts)) for counts in samples])
    truth = chances[1] - chances[2]
    assert 0.935 < np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) < 0.975


def test_pairing_narrows_the_interval_where_agents_agree():
    agreeing, independent = pairs(480, 40, 0, 480), pairs(250, 270, 230, 250)
    assert paired_interval(*agreeing)[0] > 0 > paired_interval(*independent)[0]


def test_paired_interval_is_mirrored_when_the_agents_swap():
    first, second = pairs(36, 12, 2, 5)
    low, high = paired_interval(first, second)
    assert paired_interval(second, first) == pytest.approx((-high, -low))


@pytest.mark.parametrize(
    ("better", "worse", "chance"), [(0, 0, 1), (5, 0, 1 / 32), (8, 2, 56 / 1024)]
)
def test_sign_test_is_the_binomial_tail(better, worse, chance):
    assert sign_test(better, worse) == chance


@pytest.mark.parametrize(
    ("count", "point"), [(2, 12.7062), (3, 4.3027), (11, 2.2281), (1001, 1.9623)]
)
def test_the_interval_of_a_mean_is_students(count, point):
    values = np.random.default_rng(0).normal(size=(count, 2))
    reach = point * values.std(axis=0, ddof=1) / count**0.5
    expected = [values.mean(axis=0) - reach, values.mean(axis=0) + reach]
    assert np.allclose(mean_interval(values), expected, rtol=1e-3)
    assert np.isnan(mean_interval(values[:1])).all()


def test_seeds_that_play_alike_get_the_intervals_of_one_agent():
    first, second = pairs(36, 12, 2, 50)
    assert seeds_interval(np.array([first] * 3)) == pytest.approx(wilson_interval(48, 100))
    assert paired_interval(np.array([first] * 3), second) == pytest.approx(
        paired_interval(first, second)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seeds", "deals", "skill", "seed_spread", "deal_spread"),
    [
        (3, 200, 0, 0, 1),
        (3, 200, 0, 0.5, 1),
        (3, 200, -2, 0.3, 1),
        (3, 1000, 0.5, 0.1, 2),
        (10, 100, 0, 0.2, 2),
    ],
)
def test_intervals_over_seeds_and_deals_cover_the_truth(
    seeds, deals, skill, seed_spread, deal_spread
):
    """A game is won if the seed's skill, the deal's ease and the game's luck add up to over 0."""
    random, trials, covered = np.random.default_rng(0), 600, np.zeros(3)
    truth = NormalDist(0, np.sqrt(1 + seed_spread**2 + deal_spread**2)).cdf

    def play(mean, ease):
        skills = random.normal(mean, seed_spread, (seeds, 1))
        return skills + ease + random.normal(size=(seeds, deals)) > 0

    for _ in range(trials):
        ease = random.normal(0, deal_spread, deals)
        won, rival = play(skill, ease), play(skill - 0.3, ease)
        intervals = (
            seeds_interval(won),
            paired_interval(won, rival),
            wilson_interval(won.sum(), won.size),
        )
        truths = truth(skill), truth(skill) - truth(skill - 0.3), truth(skill)
        covered += [low <= x <= high for x, (low, high) in zip(truths, intervals, strict=True)]
    mean, difference, as_if_independent = covered / trials
    assert 0.935 < mean < 0.998 and 0.935 < difference < 0.999
    assert as_if_independent < 0.92


@pytest.mark.parametrize(("seeds", "coverage"), [(3, 0.49), (5, 0.67)])
def test_the_interval_over_seeds_is_too_narrow_if_one_seed_in_five_collapses(seeds, coverage):
    """The docs give these figures: a study that meets no collapse cannot know of it."""
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        rates = np.where(random.random((seeds, 1)) < 0.2, 0.2, 0.6)
        low, high = seeds_interval(random.random((seeds, 2000)) < rates)
        covered.append(low <= 0.8 * 0.6 + 0.2 * 0.2 <= high)
    assert np.mean(covered) == pytest.approx(coverage, abs=0.05)
