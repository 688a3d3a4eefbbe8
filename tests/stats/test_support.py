import numpy as np
import pandas as pd
import pytest

from benchmarks.simulations.intervals import support
from benchmarks.simulations.scores import Setting
from evenface.stats import rate_tables
from evenface.stats.breakdowns import by_value
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.people import People
from evenface.study.listed_pairs import ListedPairs


def everyone(wrong):
    """100 people with 10 photos each. `wrong` picks the errors by a pair's two people."""
    person = np.arange(100).repeat(10)
    a, b = np.triu_indices(len(person), 1)
    same = person[a] == person[b]
    pairs = pd.DataFrame({"a": a, "b": b, "same": same, "group": "g"})
    source = ListedPairs(pairs.assign(score=(same != wrong(person[a], person[b])) * 1.0))
    by_group = {"group": by_value(pd.Series("g", range(len(person))))}
    counts = count(source, [DecisionThreshold(0.5)], by_group, People(pd.Series(person)))
    return rate_tables.operating_points(counts, "group").iloc[0]


@pytest.mark.parametrize(("carriers", "supported"), [(1, 0), (3, 0), (4, 1), (20, 1)])
def test_a_rate_that_a_few_people_or_couples_carry_is_not_supported(carriers, supported):
    row = everyone(lambda a, b: (a < carriers) & ((a == b) | (b == a + 50)))
    assert (row["false_matches"], row["false_non_matches"]) == (100 * carriers, 45 * carriers)
    assert row["fmr_supported"] == row["fnmr_supported"] == supported
    assert supported or row["people_needed"] > 100


def test_where_a_few_people_carry_the_errors_few_supported_rates_miss():
    shares = support(Setting((4,) * 60, person=0.3), studies=40)
    assert shares.loc[0.001, "supported"] < 0.6
    assert shares.loc[0.01, "covered if supported"] > 0.9
