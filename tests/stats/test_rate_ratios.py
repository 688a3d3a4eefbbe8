import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from evenface.stats import rate_ratios, sample_size


def table(errors, trials, level=0.95):
    rows = [
        (k / n, *binomtest(int(k), int(n)).proportion_ci(level), n, n)
        for k, n in zip(errors, trials, strict=True)
    ]
    return pd.DataFrame(rows, columns=["value", "low", "high", "weight", "people"])


@pytest.mark.parametrize("errors", [0, 3, 30, 300])
def test_a_widened_interval_is_near_the_exact_one_or_wider(errors):
    widened = rate_ratios.for_many_comparisons(table([errors], [3000]), 20, 20).iloc[0]
    exact = table([errors], [3000], 1 - 0.05 / 20).iloc[0]
    assert 0.9 * exact["low"] - 1e-4 <= widened["low"] <= 1.01 * exact["low"]
    assert 0.99 * exact["high"] <= widened["high"] <= 1.35 * exact["high"]


def test_the_limits_of_ratios_cover_the_truth_and_are_not_idle():
    random, covered, widths = np.random.default_rng(0), [], []
    rates, trials = np.array([0.01, 0.03, 0.02]), np.array([6000, 1000, 300])
    for _ in range(100):
        rows = table(random.binomial(trials, rates), trials)
        ratios, truth = rate_ratios.over_everyone(rows), rates / np.average(rates, weights=trials)
        low, high = rate_ratios.over_each_other(rows)
        covered.append(
            [*(ratios["low"].le(truth) & ratios["high"].ge(truth)), low[1, 0] <= 3 <= high[1, 0]]
        )
        widths.append(high[1, 0] / low[1, 0])
    assert np.mean(covered, axis=0).min() >= 0.92
    assert np.median(widths) < 1.15 * np.exp(2 * 1.96 * np.sqrt(1 / 60 + 1 / 30))


def test_an_upper_limit_is_in_keeping_with_the_table_or_else_unbounded():
    rows = pd.DataFrame(
        {
            "value": [0.002, 0.0012, 0.0006],
            "low": [1e-14, 1e-13, 7e-5],
            "high": [0.03, 0.02, 0.0041],
        }
    )
    assert rate_ratios.over_everyone(rows.assign(weight=[1, 3, 0]))["high"].iloc[2] < 100
    assert rate_ratios.over_everyone(rows.assign(weight=[0, 1, 0]))["high"].iloc[2] == np.inf


@pytest.mark.parametrize(("errors", "limit"), [(0, 0.002), (4, 0.02), (8, 0.015)])
def test_the_people_that_would_settle_a_limit_do_so(errors, limit):
    row = table([errors], [300]).iloc[0]
    times = int(np.ceil(sample_size.for_limit(*row.iloc[:3], limit, 300) / 300))
    larger = table([errors * times], [300 * times]).iloc[0]
    assert row["low"] < limit < row["high"]
    assert not larger["low"] < limit < larger["high"]
