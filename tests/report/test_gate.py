"""The gate's outcomes. The scores are simulated, but for the cases of `../shared`."""

import math

import numpy as np
import pandas as pd
import pytest

import evenface
from benchmarks.simulations import verdicts
from evenface.errors import InputError
from evenface.exhibits.findings import GateSettings
from evenface.exhibits.outcomes import Measurement, decide
from evenface.report.gate import judge
from evenface.report.summary_file import as_json

QUICK = {"calibrators": [], "resamples": 100, "target_fmr": [0.05], "thresholds": [2]}
JUDGED_ON = ("estimate", "lower_limit", "upper_limit")


@pytest.mark.parametrize(
    ("measured", "outcomes"),
    [
        ((0.5, 0.2, 0.9, False), "kept kept kept"),
        ((2, 1.1, 3, False), "broken broken broken"),
        ((0.9, 0.5, 2, True), "kept kept unproven"),
        ((1.1, 0.5, 2, True), "broken kept broken"),
        ((0.9, 0.5, 2, False), "unproven unproven unproven"),
        ((1.1, 0.5, 2, False), "unproven unproven unproven"),
        ((1.1, math.nan, math.nan, True), "broken unproven broken"),
        ((math.nan, math.nan, math.nan, True), "unproven unproven unproven"),
        ((0.1 + 0.2 + 0.7000000000000001, 0.5, 2, True), "kept kept unproven"),
    ],
)
def test_an_outcome_follows_from_the_estimate_its_interval_and_its_support(measured, outcomes):
    assert [decide(Measurement(*measured), 1, way) for way in JUDGED_ON] == outcomes.split()


def scores(**people):
    """Each person has 10 genuine pairs, and 40 impostor pairs with others of their group and sex.

    At a threshold of 2, both rates are 2.3% for everyone.
    """
    random, parts = np.random.default_rng(0), []
    for group, size in people.items():
        a = np.arange(size).repeat(50)
        same = np.tile(np.arange(50) < 10, size)
        b = np.where(same, a, (a + 2 * random.integers(1, size // 2, len(a))) % size)
        columns = {
            "identity_a": [f"{group}{i}" for i in a],
            "identity_b": [f"{group}{i}" for i in b],
        }
        columns |= {"group": group, "sex": np.where(a % 2, "f", "m"), "same": same.astype(int)}
        parts.append(pd.DataFrame(columns | {"score": random.normal(4 * same)}))
    return pd.concat(parts, ignore_index=True)


def gate_of(table, gate, **keys):
    return evenface.measure(table, gate=gate, **QUICK | keys).summary["gate"]


def gate_on(table, **keys):
    """Measure once, and return a function that judges the results by any gate."""
    results = evenface.measure(table, **QUICK | keys)._results
    return lambda gate: as_json(judge([results], GateSettings.of(gate)))


def with_outcome(gate, outcome):
    checks = [check for check in gate["checks"] if check["outcome"] == outcome]
    return {(check["limit"], check["attribute"], check["group"]) for check in checks}


def test_every_attribute_is_judged_unless_by_names_some():
    table = scores(a=200, b=200)
    table.loc[(table["sex"] == "f") & (table["same"] == 0), "score"] += 0.5
    limit = {"max_fmr_over_everyone": 1.25}
    judged = gate_on(table, report_by=["sex"])
    gate = judged(limit)
    assert (gate["outcome"], gate["passed"]) == ("failed", False)
    assert with_outcome(gate, "broken") == {("max_fmr_over_everyone", "sex", "f")}
    matched = table.query("same == 0").assign(match=lambda pairs: pairs["score"] > 2)
    ratio = matched.query("sex == 'f'")["match"].mean() / matched["match"].mean()
    assert max(check["value"] for check in gate["checks"]) == pytest.approx(ratio)
    assert judged(limit | {"by": ["group"]})["outcome"] == "passed"
    with pytest.raises(InputError, match="no data set's `report_by` has 'sex'"):
        gate_of(table, limit | {"by": ["Sex"]})


def test_a_small_group_is_unproven_and_not_blamed_and_min_people_exempts_it():
    table, limits = scores(a=200, b=200, few=4), {"max_fmr": 0.04, "max_fmr_ratio": 2}
    judged = gate_on(table)
    gate = judged(limits)
    assert (gate["outcome"], gate["passed"]) == ("unproven", False)
    assert with_outcome(gate, "unproven") == {(limit, "group", "few") for limit in limits}
    needed = [check["people_needed"] for check in gate["checks"] if check["group"] == "few"]
    assert all(4 < people < 100 and f"about {people:.0f}" in gate["text"] for people in needed)
    enough = scores(a=200, b=200, few=2 * math.ceil(max(needed)))
    assert gate_of(enough, limits)["outcome"] != "unproven"
    exempt = judged(limits | {"min_people": 30})
    assert exempt["passed"]
    assert [(entry["group"], entry["people"]) for entry in exempt["not_judged"]] == [("few", 4)]
    assert "Not judged" in exempt["text"]
    assert judged(limits | {"min_people": 300})["outcome"] == "unproven"


def test_a_hidden_group_keeps_its_pseudonym():
    limits = {"max_fmr": 0.001, "min_people": 5}
    gate = gate_of(scores(Jones=20, Smith=4), limits, report={"name_columns": ["group"]})
    assert gate["not_judged"]
    assert "Smith" not in str(gate)
    assert "Jones" not in str(gate)


def test_failures_count_in_every_limit_on_the_fnmr_and_for_every_attribute():
    table = scores(a=100, b=100)
    table.loc[table.query("sex == 'f' and same == 1").index[::2], "score"] = np.nan
    limits = {"max_fnmr": 0.4, "max_fnmr_ratio": 2, "max_fnmr_over_everyone": 1.25}
    judged = gate_on(table, report_by=["sex"])
    for judge_on in JUDGED_ON:
        gate = judged(limits | {"judge_on": judge_on})
        assert with_outcome(gate, "broken") == {(limit, "sex", "f") for limit in limits}
    rejected = 1 - (table.query("sex == 'f' and same == 1")["score"] > 2).mean()
    [check] = [c for c in gate["checks"] if (c["limit"], c["group"]) == ("max_fnmr", "f")]
    assert check["value"] == pytest.approx(rejected)


def test_a_group_whose_comparisons_all_fail_is_not_too_small_to_judge():
    table = scores(a=100, b=100, c=40)
    table.loc[table["group"] == "c", "score"] = np.nan
    limits = {"max_fnmr": 0.5, "max_fnmr_over_everyone": 1.25}
    gate = gate_of(table, limits | {"min_people": 30})
    assert with_outcome(gate, "broken") == {(limit, "group", "c") for limit in limits}
    [check] = [c for c in gate["checks"] if c["limit"] in limits and c["value"] not in (None, 1)][
        -1:
    ]
    assert check["value"] == pytest.approx(1 / (1 - (table.query("same == 1")["score"] > 2).mean()))


def test_24_impostor_pairs_prove_nothing():
    table = scores(a=100, b=100)
    impostors = table.query("same == 0").groupby("group").sample(12, random_state=0)
    impostors["score"] = np.tile([2.5, *[0] * 11], 2)
    limits = {"max_fmr_ratio": 3, "max_fmr_over_everyone": 1.25, "max_fmr": 0.1}
    table = pd.concat([table.query("same == 1"), impostors])
    judged = gate_on(table)
    for judge_on in JUDGED_ON:
        checks = judged(limits | {"judge_on": judge_on})["checks"]
        assert {check["outcome"] for check in checks} == {"unproven"}
        assert all(check["people_needed"] > check["people"] for check in checks)


def test_without_identities_no_interval_decides():
    table = scores(a=200, b=200).drop(columns=["identity_a", "identity_b"])
    table.loc[(table["group"] == "b") & (table["same"] == 0), "score"] += 0.7
    judged = gate_on(table)
    outcomes = [
        judged({"max_fmr_ratio": limit, "judge_on": way})["outcome"]
        for limit, way in [(2, "estimate"), (2, "lower_limit"), (50, "upper_limit")]
    ]
    assert outcomes == ["failed", "unproven", "unproven"]


def test_no_group_worse_sees_every_attribute():
    old = scores(a=100, b=100)
    new = old.assign(score=old["score"] + (old["same"] == 0) * np.where(old["sex"] == "f", 0.3, -9))
    new.loc[new.query("sex == 'm' and same == 1").index[::50], "score"] = np.nan
    systems = {"old": {"pairs": old}, "new": {"pairs": new}}
    gate = gate_of(None, {"no_group_worse": True}, systems=systems, report_by=["sex"])
    checks = pd.DataFrame(gate["checks"]).set_index(["attribute", "group", "rate"])
    assert checks.query("rate == 'fmr' and outcome == 'broken'").index.tolist() == [
        ("sex", "f", "fmr")
    ]
    for sex, rate, same in ("f", "fmr", 0), ("m", "fnmr_with_failures", 1):
        pairs = (old["sex"] == sex) & (old["same"] == same)
        before, after = (((table["score"][pairs] > 2) != same).mean() for table in (old, new))
        assert checks["value"]["sex", sex, rate] == pytest.approx(after / before)


def test_a_fair_system_is_seldom_blamed_and_a_tripled_fmr_is_found():
    fair = verdicts.gate(verdicts.Setting((4,) * 40), studies=4)
    assert fair["any broken at 1.25"] == 0
    unfair = verdicts.gate(verdicts.Setting((4,) * 60, times=6), studies=3)
    assert unfair["last FMR at 1.25"] > 0.5


def test_the_case_in_which_half_of_a_group_s_comparisons_fail(shared_data):
    table = shared_data.parent / "cases/ratio-gate-ignores-failures/scores.csv"
    limits = {"max_fnmr_ratio": 2, "max_fnmr_over_everyone": 1.25}
    gate = gate_of(table, limits, thresholds=[65])
    assert with_outcome(gate, "broken") == {(limit, "group", "South") for limit in limits}


def test_the_case_in_which_an_fmr_rises_more_than_fivefold(shared_data):
    folder = shared_data.parent / "cases/no-group-worse-passes"
    systems = {name: {"pairs": folder / f"{name}.csv"} for name in ("old", "new")}
    gate = gate_of(None, {"no_group_worse": True}, systems=systems, thresholds=[60])
    [check] = [c for c in gate["checks"] if (c["group"], c["rate"]) == ("South", "fmr")]
    assert (gate["outcome"], check["outcome"]) == ("unproven", "unproven")
    assert check["value"] == pytest.approx(5.5)
    assert check["people_needed"] > check["people"]


def test_the_case_in_which_the_largest_group_was_everyone(shared_data):
    folder = shared_data.parent / "cases/largest-group-is-everyone"
    keys = {"embeddings": folder / "vectors.npy", "thresholds": [], "target_fmr": [0.01]}
    gate = gate_of(
        folder / "people.csv", {"max_fmr_over_everyone": 1.25}, population="people", **keys
    )
    assert gate["outcome"] == "failed"
    assert max(check["value"] for check in gate["checks"]) == pytest.approx(1.51, abs=0.01)
