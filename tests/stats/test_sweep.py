"""The curves' counts, against a list of every pair."""

import numpy as np
import pandas as pd
import pytest

from evenface.stats import rate_tables, sweep
from evenface.stats.breakdowns import GROUP, by_sides, by_value, categories
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.people import People
from evenface.stats.support import carrier_shortfall
from evenface.study.every_pair import EveryPair
from evenface.study.listed_pairs import ListedPairs, people_of_sides
from tests.study import brute_force

TABLE, VECTORS = brute_force.people_of(1, photos=(3, 7))
TABLE["path"] = TABLE.index.astype(str)
PAIRS = brute_force.all_pairs(TABLE, VECTORS)
FLOAT32 = VECTORS.astype(np.float32).astype(float)
UNIT = (FLOAT32 / np.linalg.norm(FLOAT32, axis=1, keepdims=True)).astype(np.float32)
BREAKDOWNS = {GROUP: by_value(TABLE["group"]), "glasses": by_value(TABLE["glasses"])}


def swept(source, steps, points, breakdowns=BREAKDOWNS, people=None, shares=None):
    people = people or People(TABLE["identity"])
    watch = sweep.Sweep(source, steps, breakdowns, people)
    counts = count(source, points, breakdowns, people, watch, shares)
    return watch.table(counts), counts


def cells_of(attribute, name):
    a, b = (TABLE[attribute].to_numpy()[PAIRS[side]] for side in "ab")
    return PAIRS if name == "all" else PAIRS[np.where(a == b, a, "mixed") == name]


@pytest.mark.parametrize("sampled", [False, True])
def test_a_count_is_exact_and_an_estimate_has_none(monkeypatch, sampled):
    if sampled:
        monkeypatch.setattr(sweep, "REMEMBERED", 0)
        monkeypatch.setattr(sweep, "SAMPLE", 4000)
    # Thresholds a hair from pairs' scores, where a float32 product would decide wrongly.
    near = np.sort(PAIRS["score"])[::40]
    steps = [*map(DecisionThreshold, np.sort(np.r_[near - 1e-11, near + 1e-11]))]
    curves, _ = swept(EveryPair(TABLE, UNIT), steps, [DecisionThreshold(0.5)])
    assert (curves["false_matches"].isna() == (sampled & (curves["threshold"] < 0.5))).all()
    assert curves.groupby(["attribute", "group"]).ngroups == 8
    for cell, curve in curves.groupby(["attribute", "group"]):
        pairs, counted = cells_of(*cell), curve["false_matches"].notna().to_numpy()
        same = pairs["same"].to_numpy()
        match = pairs["score"].to_numpy() > curve[["threshold"]].to_numpy()
        assert (curve["false_non_matches"] == (~match[:, same]).sum(axis=1)).all()
        assert (curve["false_matches"] == match[:, ~same].sum(axis=1))[counted].all()
        error = np.abs(curve["fmr"] - match[:, ~same].mean(axis=1))
        assert error[counted].max() < 1e-12
        assert error.max() < 0.06


@pytest.mark.parametrize("shares", [None, {"a": 0.2, "c": 0.8}])
@pytest.mark.parametrize("budget", [np.inf, 400])
def test_each_step_is_what_a_threshold_of_the_users_would_give(shares, budget):
    steps = sweep.steps_for(PAIRS["score"], PAIRS["same"], [])[::45]
    curves, counts = swept(EveryPair(TABLE, UNIT, budget=budget), steps, steps, shares=shares)
    points = pd.concat(rate_tables.operating_points(counts, name) for name in BREAKDOWNS)
    for rate in ("fmr", "fnmr"):
        estimates = (
            getattr(counts, rate)(name, i) for name in BREAKDOWNS for i in range(len(steps))
        )
        points[f"{rate}_carried"] = np.concatenate([*map(carrier_shortfall, estimates)]) > 1
    keys = ["attribute", "group", "threshold"]
    ours, theirs = (
        own.set_index(keys).sort_index() for own in (curves, rate_tables.occupied(points))
    )
    for column in ("fmr_supported", "fnmr_supported"):  # a sweep does not know whose errors it has
        carried = (theirs[column] == 0) & theirs[column.replace("supported", "carried")]
        theirs[column] += ours[column] * carried
    columns = ours.columns.drop("people")
    pd.testing.assert_frame_equal(ours[columns], theirs[columns], check_dtype=False, rtol=1e-12)
    assert set(ours["fmr_supported"]) == set(ours["fnmr_supported"]) == {0, 1}


@pytest.mark.parametrize("side", ["both", "probe", "pair"])
def test_a_value_that_is_one_persons_counts_one_person(side):
    """Each of three people is compared with 30 others, and the column names them."""
    a = np.repeat(["ann", "bob", "cy"], 31)
    b = np.where(np.arange(93) % 31, np.arange(93).astype(str), a)
    faces = pd.DataFrame({"identity": np.r_[b, a], "group": "g"})
    listed = pd.DataFrame({"a": range(93), "b": range(93, 186), "same": a == b, "group": "g"})
    source = ListedPairs(listed.assign(score=np.linspace(0, 1, 93)), faces=faces)
    column = categories(pd.Series(np.r_[a if side == "pair" else b, a]))
    by_name = by_sides([(column, side.replace("pair", "both"))], np.arange(186) >= 93)
    breakdowns = {GROUP: source.by_group, "name": by_name}
    curves, _ = swept(
        source,
        [DecisionThreshold(0.5)],
        [DecisionThreshold(0.5)],
        breakdowns,
        people_of_sides(faces),
    )
    people = curves.groupby("group")["people"].max()
    assert (people["ann"], people["bob"], people["g"]) == (1, 1, 93)


def test_the_roundest_number_of_a_span():
    spans = {(0.4312, 0.4391): 0.432, (79.7, 80.2): 80, (-0.3, 0.01): 0, (80, 81): 80}
    spans |= {(-1.26, -1.2): -1.26, (0.99991, 0.999995): 0.99991, (5, 5): 5}
    assert {span: sweep.roundest(*span) for span in spans} == spans
    rng = np.random.default_rng(0)
    for low in (rng.normal(size=300) * 10.0 ** rng.integers(-20, 20, 300)).tolist():
        for high in (np.nextafter(low, np.inf), low + abs(low) * rng.random()):
            assert low <= sweep.roundest(low, float(high)) < high
