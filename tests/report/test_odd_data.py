"""Tied scores, tiny groups and odd labels, from the user's data through counting to the verdict."""

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.errors import InputError
from tests.study import brute_force

QUICK = {"calibrators": [], "resamples": 100, "folds": 2, "target_fmr": [0.01]}


def scores(seed=0, size=3000):
    same = np.arange(2 * size) % 2
    return pd.DataFrame(
        {"same": same, "score": np.random.default_rng(seed).normal(50 + 40 * same, 8)}
    )


def of_strangers(table):
    """Give each pair people of its own."""
    rows = np.arange(len(table))
    return table.assign(identity_a=rows, identity_b=rows + len(table) * (1 - table["same"]))


def verdict(*data, **keys):
    return evenface.measure(*data, **QUICK | keys).summary["studies"][0]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("lowest", [80, 1000])
def test_a_target_that_ties_keep_out_of_reach_is_not_called_reached(sign, lowest):
    table = scores()
    table["score"] = sign * table["score"].where(table["score"] > lowest, 0)
    keys = QUICK | {"confirm": ["at_chance"], "gate": {"max_fmr": 0.02}}
    result = evenface.measure(table, higher_is_same=sign > 0, **keys)
    [found] = result.summary["studies"][0]["findings"]
    assert "At an overall FMR of 1%" not in found["text"]
    tied, end = (table["score"] == 0).sum(), "lowest" if sign > 0 else "highest"
    assert f"cannot be reached: {tied:,} scores tie at the {end} value, 0" in found["text"]
    assert not result.operating_points["reached"].any()
    assert not result.summary["gate"]["passed"]


def test_coarse_scores_are_told_the_fmr_that_they_reach():
    table = scores().assign(score=lambda own: (own["score"] / 10).round())
    reached = (table.query("same == 0")["score"] > 7).mean()
    assert 0 < reached < 0.005
    text = verdict(table)["findings"][0]["text"]
    assert f"At an overall FMR of {100 * reached:.3f}% (short of the target of 1%)" in text
    assert f"{(table['score'] == 7).sum():,} scores tie at 7" in text


def test_no_finding_is_set_against_a_group_of_one_pair():
    table = of_strangers(scores()).assign(group=np.repeat(["high", "low"], 3000))
    table.loc[(table["group"] == "high") & (table["same"] == 0), "score"] += 8
    table.loc[[0, 1], ["group", "score"]] = [["tiny", 0], ["tiny", 100]]
    found = verdict(table, target_fmr=[0.05])["findings"][0]
    assert (found["fmr"]["named_group"], found["fmr"]["best_group"]) == ("high", "low")
    alone = verdict(table[table["group"] != "low"], target_fmr=[0.05])["findings"][0]
    assert (alone["fmr"]["named_group"], alone["fmr"]["best_group"]) == (None, None)
    assert "no other group has enough pairs" in alone["text"]


def test_a_couple_that_makes_most_false_matches_is_pointed_out():
    table, vectors = brute_force.people_of(0, (("a", 40), ("b", 40)), photos=(6, 7), dimensions=64)
    assert "couple" not in verdict(table, vectors)["findings"][0]["text"]
    twins = [np.flatnonzero(table["identity"] == name) for name in ("p50", "p51")]
    vectors[twins[0]] = vectors[twins[1]] + 0.01
    text = verdict(table, vectors, thresholds=[0.55])["findings"][0]["text"]
    assert "One couple of people makes 36 of the 36 false matches of 'b'" in text


def test_a_plain_gap_is_found_at_a_threshold_that_is_rough_for_its_target():
    table = of_strangers(scores()).assign(group=np.repeat(["a", "b"], 3000))
    table.loc[(table["group"] == "b") & (table["same"] == 1), "score"] -= 16
    found = verdict(table, target_fmr=[0.001])["findings"][0]
    assert (found["fnmr"]["named_group"], found["fnmr"]["best_group"]) == ("b", "a")


def test_the_same_decisions_get_the_same_interval_when_scores_tie():
    table = scores().assign(score=lambda own: (own["score"] / 10).round())
    points = evenface.measure(table, thresholds=[7], match_rule=">", **QUICK).operating_points
    assert points["reached"].tolist() == [1, 1, 0, 0]
    assert (points[["false_non_matches", "fnmr_low", "fnmr_high"]].nunique() == 1).all()


def test_one_odd_label_does_not_fail_the_gate():
    table, vectors = brute_force.people_of(0, (("a", 60), ("b", 60)), photos=(3, 6))
    table.loc[0, "group"], table.loc[[10, 20], "group"] = "b", ""
    result = evenface.measure(table, vectors, gate={"max_fnmr": 0.7, "max_fmr": 0.1}, **QUICK)
    assert {"mixed", "unknown"} < set(result.operating_points["group"])
    assert result.summary["gate"]["passed"]


def test_a_group_that_no_fold_can_judge_is_said_to_be_left_out_of_the_population():
    data = brute_force.people_of(0, (("a", 30), ("b", 30), ("c", 2)), photos=(3, 6))
    caveats = verdict(*data, calibrators=["beta"], population="equal")["caveats"]
    assert "No two people of 'c' share a fold" in caveats[0]
    with pytest.raises(InputError, match="for a calibrator two in one fold"):
        verdict(*data, calibrators=["beta"], population="c")


def test_a_gate_on_the_lower_limit_still_sees_a_gap_to_a_group_with_few_errors():
    table = scores().assign(group=np.repeat(["a", "b"], [1800, 4200]))
    table.loc[(table["group"] == "b") & (table["same"] == 0), "score"] += 24
    gate = {"max_fmr_ratio": 1.5, "judge_on": "lower_limit"}
    result = evenface.measure(table, gate=gate, **QUICK)
    assert result.gaps.query("rate == 'fmr'")["best_group"].item() == ""
    assert not result.summary["gate"]["passed"]
