import numpy as np
import pytest

from scorpion_agents._support.statistics import paired_interval, sign_test, wilson_interval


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
