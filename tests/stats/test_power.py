"""Intervals hold the truth, are not much wider than they need be, and find what is there.

These are the first studies of the simulation `power`. The bounds allow for their small number.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenface
from benchmarks.simulations.intervals import POWER, power
from evenface.stats import paired, rate_tables
from evenface.stats.breakdowns import by_value
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.people import People
from evenface.study.listed_pairs import ListedPairs
from tests.study import brute_force

pytestmark = pytest.mark.slow

STUDIES = 80


def test_a_fair_system_is_covered_and_seldom_accused():
    found = power(POWER["fair"], STUDIES)
    assert (found["coverage"].dropna() >= 0.88).all()
    assert found["width"]["Group FMR"] <= 1.4
    assert found["found"]["Either gap"] <= 0.075


def test_a_tripled_fmr_and_a_calibrators_change_in_it_are_found():
    found = power(POWER["tripled"], STUDIES)
    assert (found["coverage"].dropna() >= 0.88).all()
    assert found["width"]["Group FMR"] <= 1.4
    assert found["width"]["Change in a group's FMR"] <= 1.5
    assert found["found"]["FMR gap"] >= 0.55
    assert found["found"]["Change in a group's FMR"] >= 0.85


def influences(pairs, person, target, group):
    """Return a group's FMR at a target, and each person's influence on it, one person at a time."""
    ordered = np.sort(pairs["score"])[::-1]
    at = {fmr: ordered[int(fmr * len(ordered))] for fmr in (target / 2, target, 2 * target)}
    own, wrong = pairs["group"] == group, pairs["score"] > at[target]
    rate = {fmr: (pairs["score"][own] > at[fmr]).mean() for fmr in at}
    slope = (rate[2 * target] - rate[target / 2]) / (1.5 * target)
    residual = wrong - wrong.groupby(pairs["group"], observed=True).transform("mean")
    size = pairs.groupby("group", observed=True)["score"].transform("size")
    found, uses = [], []
    for one in np.unique(person):
        theirs = (person[pairs["a"]] == one) | (person[pairs["b"]] == one)
        pairs_of_group = size[theirs].max()
        u = residual[theirs].sum() / (pairs_of_group - theirs.sum())
        found.append(u * own[theirs].all() - slope * u * pairs_of_group / len(pairs))
        uses.append((theirs & own).sum())
    return rate[target], np.array(found), sum(uses) ** 2 / np.square(uses).sum()


def test_a_paired_difference_follows_its_formula():
    table, vectors = brute_force.people_of(0, (("a", 40), ("b", 30)), photos=(3, 6))
    noisier = vectors + 0.3 * np.random.default_rng(0).normal(size=vectors.shape)
    keys = {"calibrators": [], "resamples": 100, "folds": 2, "target_fmr": [0.02]}
    keys["population"] = "pairs"
    studies = [evenface.measure(table, own, **keys).study for own in (noisier, vectors)]
    rates = (paired.at_equal_fmr(study.counter("raw").count()) for study in studies)
    found = paired.differences(*rates).set_index(["rate", "group"]).loc["fmr", "b"]

    person = pd.factorize(table["identity"])[0]
    lists = [brute_force.all_pairs(table, own).query("not same") for own in (noisier, vectors)]
    (after, ours, people), (before, theirs, _) = (
        influences(own, person, 0.02, "b") for own in lists
    )
    variance = ((ours - theirs) ** 2).sum() + 1 / (lists[0]["group"] == "b").sum() ** 2
    half = stats.t.ppf(0.975, people - 1) * variance**0.5
    assert found["difference"] == pytest.approx(after - before)
    assert found["ci_high"] - found["difference"] == pytest.approx(half, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_no_change_reaches_past_what_the_rate_can_be(seed):
    """Of three groups of equal weight, one has at most three times the overall FMR."""
    table, vectors = brute_force.people_of(seed, (("a", 6), ("b", 6), ("c", 4)), photos=(6, 10))
    keys = {"folds": 2, "target_fmr": [0.01], "resamples": 100, "population": "equal"}
    changes = evenface.measure(
        table, vectors, calibrators=["beta", "ac_linear"], **keys
    ).differences
    limits = changes[["ci_low", "ci_high"]].abs().max(axis=1)
    assert (limits <= np.where(changes["rate"] == "fnmr", 1, 0.03 + 1e-12)).all()
    assert limits[changes["rate"] != "fnmr"].max() == pytest.approx(0.03)


@pytest.mark.parametrize("seed", range(20))
def test_an_interval_is_no_wider_for_no_error_than_for_one(seed):
    rng = np.random.default_rng(seed)
    person = np.arange(size := rng.integers(3, 40)).repeat(rng.integers(2, 9, size))
    a, b = np.triu_indices(len(person), 1)
    kept = rng.random(len(a)) < rng.uniform(0.3, 1)
    pairs = pd.DataFrame({"a": a, "b": b, "same": person[a] == person[b], "group": "g"})[kept]
    one_each = [rng.choice(pairs.index[pairs["same"] == same]) for same in (False, True)]
    widths = []
    for errors in ([], one_each):
        source = ListedPairs(pairs.assign(score=1.0 * (pairs["same"] != pairs.index.isin(errors))))
        by = {"group": by_value(pd.Series("g", range(len(person))))}
        counts = count(source, [DecisionThreshold(0.5)], by, People(pd.Series(person)))
        row = rate_tables.operating_points(counts, "group").iloc[0]
        assert row["false_matches"] + row["false_non_matches"] == len(errors)
        widths.append([row[f"{rate}_high"] - row[f"{rate}_low"] for rate in ("fmr", "fnmr")])
    assert np.all(np.less_equal(*widths))
