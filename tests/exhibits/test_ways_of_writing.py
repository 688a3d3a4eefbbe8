"""Rates that are read side by side are written in one way."""

import numpy as np

from evenface.exhibits.group_rates import bars_of
from evenface.study.results import Value


def texts_of(rates):
    values = {str(n): Value(rate, ci_low=rate / 2, ci_high=rate) for n, rate in enumerate(rates)}
    return [bar.text for bar in bars_of(values, {})]


def test_a_chart_has_odds_or_percentages_and_never_both():
    assert texts_of([0.05, 0.02, 0]) == ["1 in 20", "1 in 50", "none seen"]
    assert texts_of([0.3, 0.11, 0]) == ["30%", "11%", "none seen"]
    assert texts_of([0.28, 0.24]) == ["28%", "24%"]
    for rates in 10 ** np.random.default_rng(0).uniform(-3, 0, (50, 4)):
        texts = texts_of(rates)
        assert all(t.startswith("1 in ") for t in texts) or all(t.endswith("%") for t in texts)
