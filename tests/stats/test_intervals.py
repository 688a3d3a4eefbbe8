from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from evenface.stats import intervals
from evenface.stats.intervals import Estimate


def independent(errors, trials, inflation=1, people=1e9):
    """Return rates whose replicates are uncorrelated, with `inflation` x the binomial variance."""
    trials = np.array(trials, dtype=float)
    rate = np.array(errors) / trials
    size = rate.size
    steps = np.diag(np.sqrt(inflation * rate * (1 - rate) / trials * (2 * size - 1) / 2))
    return Estimate(rate, rate[:, None] + np.c_[steps, -steps], trials, np.full(size, people))


def wilson(errors, trials, confidence=0.95):
    return stats.binomtest(errors, trials).proportion_ci(confidence, "wilson")


@pytest.mark.parametrize(("inflation", "trials"), [(1, 1000), (5, 200), (0.1, 1000)])
def test_a_rate_gets_wilsons_interval_on_its_effective_size(inflation, trials):
    limits = intervals.rate_interval(independent([20], [1000], inflation))
    np.testing.assert_allclose(np.ravel(limits), wilson(trials // 50, trials))


def test_without_errors_each_person_is_one_trial():
    low, high = intervals.rate_interval(independent([0], [100_000], people=500))
    assert low == 0
    assert high == pytest.approx(wilson(0, 500).high, rel=0.01)


def test_the_gap_of_two_groups_is_newcombes_interval():
    # Newcombe 1998, "Interval estimation for the difference between independent proportions".
    limits = intervals.gap_interval(independent([56, 48], [70, 80]))
    np.testing.assert_allclose(np.ravel(limits), [0.0524, 0.3339], atol=5e-5)


def test_the_limits_of_a_ratio_are_where_the_scaled_difference_just_reaches_zero():
    first, second = wilson(60, 1000), wilson(20, 1000)
    low, high = np.ravel(intervals.ratio_interval(independent([20, 60], [1000, 1000])))
    assert 0.06 - low * 0.02 == pytest.approx(
        np.hypot(0.06 - first.low, low * (second.high - 0.02))
    )
    assert high * 0.02 - 0.06 == pytest.approx(
        np.hypot(first.high - 0.06, high * (0.02 - second.low))
    )


def test_equal_groups_claim_no_bias():
    rates = independent([10, 12, 9], [1000] * 3)
    assert intervals.gap_interval(rates)[0] == 0
    assert intervals.ratio_interval(rates)[0] == 1


def test_a_group_without_errors_can_show_bias_but_not_bound_it():
    low, high = intervals.ratio_interval(independent([0, 100], [1000, 1000], people=1000))
    assert 10 < low < 40
    assert high == np.inf


@pytest.mark.parametrize("seed", range(20))
def test_gap_and_ratio_agree_on_whether_groups_differ(seed):
    random = np.random.default_rng(seed)
    rates = independent(random.integers(5, 30, 4), [1000] * 4, people=100)
    assert (intervals.gap_interval(rates)[0] > 0) == (intervals.ratio_interval(rates)[0] > 1)


def test_a_mean_gets_students_interval():
    random = np.random.default_rng(0)
    values = random.normal(size=12)
    replicates = random.choice(values, (1, 50_000, 12)).mean(axis=2)
    mean = Estimate(values.mean(keepdims=True), replicates, np.array([12]), np.array([12]))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    np.testing.assert_allclose(np.ravel(intervals.mean_interval(mean)), expected, atol=0.005)


@pytest.mark.parametrize(("errors", "trials"), [(1, 50), (7, 400), (30, 31)])
def test_korn_graubard_is_clopper_pearson_on_the_effective_size(errors, trials):
    rate = replace(independent([3 * errors], [3 * trials], inflation=3), fixed_threshold=True)
    expected = stats.binomtest(errors, trials).proportion_ci(method="exact")
    np.testing.assert_allclose(np.ravel(intervals.rate_interval(rate)), expected, rtol=1e-5)


def test_the_jackknife_leaves_out_each_person_with_all_their_pairs():
    random = np.random.default_rng(0)
    a = random.integers(12, size=300)
    b = (a + random.integers(1, 12, 300)) % 12
    wrong = random.random(300) < np.where((a < 2) | (b < 2), 0.5, 0.1)
    own = (a == np.arange(12)[:, None]) | (b == np.arange(12)[:, None])
    rate = intervals.jackknife(
        (own @ wrong.astype(int))[None], own.sum(axis=1)[None], np.array([12]), 2
    )
    left_out = [wrong[~theirs].mean() for theirs in own]
    assert (rate.value.item(), rate.pairs.item()) == (wrong.mean(), 300)
    assert rate.variance().item() == pytest.approx(12 * np.var(left_out))


def test_two_look_alikes_alone_prove_no_difference():
    errors = np.zeros((2, 40), dtype=int)
    errors[:, :2] = [[120], [6]]
    rates = intervals.jackknife(errors, np.full((2, 40), 200), np.array([40, 40]), 2)
    assert intervals.gap_interval(rates)[0] == 0
    assert intervals.ratio_interval(rates)[0] == 1
