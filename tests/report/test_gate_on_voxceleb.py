"""The gate on real scores: two speaker-verification systems on VoxCeleb1-H, from bt4vt."""

import pandas as pd
import pytest

import evenface

LIMIT = "max_fmr_over_everyone"


def gate_and_ratios(folder, system, judge_on, **keys):
    """Return the gate at NIST's limit, and each group's ratio as pandas alone counts it."""
    pairs = pd.read_csv(folder / f"{system}_H-eval_scores.csv")
    people = pd.read_csv(folder / "vox1_meta.csv", sep="\t", index_col=0)
    table = pd.DataFrame({"score": pairs["sc"], "same": pairs["lab"]})
    for side, paths in ("a", pairs["ref_file"]), ("b", pairs["com_file"]):
        identity = table[f"identity_{side}"] = paths.str[:7]
        table[f"sex_{side}"] = identity.map(people["Gender"])
        table[f"nationality_{side}"] = identity.map(people["Nationality"])
    keys |= {"calibrators": [], "resamples": 100, "target_fmr": [0.01], "folds": 2}
    result = evenface.measure(table, gate={LIMIT: 1.25, "judge_on": judge_on}, **keys)
    impostors = table[table["same"] == 0]
    matched = impostors["score"] > result.operating_points["threshold"].iloc[0]
    groups = impostors["nationality_a"] + " " + impostors["sex_a"]
    return result.summary["gate"], matched.groupby(groups).mean() / matched.mean()


def checks_of(gate, attribute):
    return pd.DataFrame(gate["checks"]).query("attribute == @attribute").set_index("group")


def test_a_gate_by_sex_does_not_pass_beside_uk_women(voxceleb):
    report_by = [["nationality", "sex"]]
    gate, ratios = gate_and_ratios(
        voxceleb, "resnetse34v2", "lower_limit", group_by=["sex"], report_by=report_by
    )
    checks = checks_of(gate, "nationality, sex")
    assert set(checks_of(gate, "group")["outcome"]) == {"kept"}
    assert checks["value"][ratios.index].tolist() == pytest.approx(ratios.tolist())
    assert (gate["outcome"], checks["outcome"]["UK f"]) == ("failed", "broken")
    assert checks["value"]["UK f"] == pytest.approx(2.7, abs=0.05)
    assert "'UK f'" in gate["text"].partition("Too few to tell")[0]


def test_indian_women_are_named_and_five_irish_women_are_not_blamed(voxceleb):
    gate, ratios = gate_and_ratios(
        voxceleb, "resnetse34l", "estimate", group_by=["nationality", "sex"]
    )
    checks = checks_of(gate, "group")
    blamed, _, too_few = gate["text"].partition("Too few to tell")
    assert checks["value"]["India f"] == pytest.approx(ratios["India f"])
    assert ratios["India f"] == pytest.approx(6.7, abs=0.05)
    assert checks["outcome"][["India f", "Ireland f"]].tolist() == ["broken", "unproven"]
    for group, outcome in checks["outcome"].items():
        assert (f"'{group}'" in blamed) == (outcome == "broken")
        assert f"'{group}'" not in too_few or outcome == "unproven"
    assert checks["people"]["Ireland f"] == 5 < checks["people_needed"]["Ireland f"]
