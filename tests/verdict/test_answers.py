"""The four answers say no more, and no less, than the tables show. All gaps are planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.core.results import Where
from evenface.report.group_rates import GroupRates
from evenface.verdict import advice
from evenface.verdict.answers import leading
from evenface.verdict.beard_answers import Beards, beard_answer
from evenface.verdict.burdens import burdens

QUICK = {"calibrators": [], "target_fmr": [0.01], "resamples": 100, "folds": 2}


def scores(groups, genuine_mean):
    """Each group is its people, its impostor and genuine pairs, and its impostors' mean."""
    rng, parts = np.random.default_rng(0), []
    for group, (people, impostors, genuine, mean) in groups.items():
        a = rng.integers(0, people, impostors)
        b = (a + rng.integers(1, people, impostors)) % people
        own = rng.integers(0, people, genuine)
        part = {"group": group, "same": np.r_[[0] * impostors, [1] * genuine]}
        part["score"] = np.r_[rng.normal(mean, 1, impostors), rng.normal(genuine_mean, 1, genuine)]
        for side, who in {"a": a, "b": b}.items():
            part[f"identity_{side}"] = [f"{group}{one}" for one in np.r_[who, own]]
        parts.append(pd.DataFrame(part))
    table = pd.concat(parts, ignore_index=True)
    return table.assign(path_a=table.index.map("a{}".format), path_b=table.index.map("b{}".format))


def two_groups(shift, genuine_mean):
    return scores({"a": (300, 6000, 900, 0), "b": (300, 6000, 900, shift)}, genuine_mean)


def summary(*given, **keys):
    return evenface.measure(*given, **QUICK | keys).summary


def better_by(gain, table):
    new = table.assign(score=table["score"] + gain * table["same"])
    return {"v1": {"pairs": table}, "v2": {"pairs": new}}


def test_a_gap_at_another_threshold_is_not_denied():
    table = two_groups(0.5, 7)
    answers = summary(table, thresholds=[4.0])["answers"]
    assert "'b' are clearly mistaken" in answers["details"]["who"]
    assert "No gap between groups was found" not in answers["why"]

    table["light"] = np.random.default_rng(1).choice(["dark", "good"], len(table))
    table["score"] -= 2.5 * table["same"] * (table["light"] == "dark")
    answers = summary(table, thresholds=[4.0], report_by=["light"])["answers"]
    assert "light 'dark'" in answers["who"]
    assert "'b' are clearly mistaken" in answers["details"]["who"]
    assert "No group is shown" not in answers["details"]["who"]


def test_a_model_that_fails_the_gate_too_is_not_advised():
    systems = better_by(1, two_groups(0.6, 3.5))
    assert "Switch to the model 'v2'" in summary(systems=systems)["answers"]["what_to_do"]
    answers = summary(systems=systems, gate={"max_fmr_ratio": 1.5})["answers"]
    assert answers["what_to_do"] == "Do not release it yet: have a person check matches in 'b'."
    assert "'v2', fails the limits" in answers["details"]["what_to_do"]


def test_a_switch_keeps_the_safeguard_for_a_group_that_is_still_rejected():
    table = two_groups(0, 4.5)
    table["score"] -= 1.8 * table["same"] * (table["group"] == "b")
    told = summary(systems=better_by(0.3, table))["answers"]["what_to_do"]
    assert told.startswith("Switch to the model 'v2', and give people in 'b' another way")


def test_calibrators_that_were_not_judged_are_not_said_to_fail():
    told = summary(two_groups(0.8, 5), calibrators=["gst"])["answers"]["details"]["what_to_do"]
    assert "No calibrator was judged" in told


@pytest.mark.parametrize(
    ("rates", "effect"),
    [((0.009, 0.011), "nearly closes"), ((0.0045, 0.0156), "narrows"), ((0.004, 0.011), "narrows")],
)
def test_a_gap_nearly_closes_only_if_little_of_it_is_left(rates, effect):
    results = evenface.measure(two_groups(0.8, 5), **QUICK | {"calibrators": ["beta", "gst"]})
    choice, results = results.summary["studies"][0]["calibrator"], results._results
    points = results.tables["operating_points"].copy()
    for group, fmr in zip("ab", rates, strict=True):
        points.loc[(points["calibrator"] == "gst") & (points["group"] == group), "fmr"] = fmr
    results = replace(results, operating_points=points)
    step = advice._levelling(results, Where(0.01), burdens(results, Where(0.01))[0], choice)
    assert f"which {effect} the gap" in step.effect


def test_a_small_group_far_over_the_target_is_not_called_level():
    table = scores({"a": (600, 8000, 600, 0), "b": (600, 8000, 600, 0), "c": (8, 150, 20, 1.8)}, 5)
    [study] = summary(table, calibrators=["beta", "gst"])["studies"]
    text = study["calibrator"]["for_level_rates"]["text"]
    assert "leaves out 'c'" in text
    assert "No group is measured at over" not in text


@pytest.mark.parametrize("how", ["estimate", "lower_limit", "upper_limit"])
def test_a_ratio_without_any_errors_does_not_pass(how):
    gate = summary(two_groups(0, 20), gate={"max_fnmr_ratio": 2, "judge_on": how})["gate"]
    assert not gate["passed"]
    assert "no group has any errors" in gate["text"]


def test_a_warning_does_not_hide_a_failed_gate():
    answers = summary(two_groups(0, 0), gate={"max_fnmr": 0.01})["answers"]
    assert answers["what_to_do"].startswith("Do not release it yet: check the test's set-up")


def test_the_first_study_that_fails_the_gate_leads_though_a_later_one_names_a_group():
    studies = [{"dataset": name, "model": "m", "named": [1] * (name == "b")} for name in "ab"]
    gate = {"checks": [{"dataset": name, "passed": False} for name in "ab"]}
    assert [leading(studies, one)["dataset"] for one in (gate, None)] == ["a", "b"]


def beards(rates):
    rows = [(*key, fmr, 0.85 * fmr, 1.15 * fmr) for key, fmr in rates.items()]
    table = pd.DataFrame(rows, columns=["group", "category", "fmr", "ci_low", "ci_high"])
    table = table.assign(supported=1, threshold=0.4, pairs=10**7, genuine=0, fnmr_supported=0)
    table[["fnmr", "fnmr_low", "fnmr_high"]] = np.nan
    return Beards("d", "m", "study", "R", 0.001, table)


def test_a_reference_group_that_is_itself_the_worst_is_named():
    answers = beard_answer(beards({("R", "all"): 1e-3, ("O", "all"): 5e-5}))
    assert "'R' are mistaken for one another most often" in answers["who"]
    assert "against 1 in 20,000 for everyone in 'O'" in answers["how_much"]


def test_a_gap_between_beards_shows_though_none_is_far_above_the_reference():
    answers = beard_answer(
        beards({("R", "all"): 1e-3, ("R", "CS-CS"): 11e-4, ("R", "CS-CA"): 1e-4})
    )
    assert "no beard on both" in answers["who"]
    assert "1 in 10,000" in answers["why"]
    assert not beard_answer(beards({("R", "all"): 1e-3, ("O", "all"): 8e-4}))["named"]


@pytest.mark.parametrize(("overall", "marked"), [(13e-4, []), (4e-3, [("fmr", "O")])])
def test_a_groups_overall_rate_is_marked_only_if_that_is_raised(overall, marked):
    study = beards({("R", "all"): 1e-3, ("O", "all"): overall, ("O", "S2S-S2S"): 8e-3})
    answers = beard_answer(study)
    assert "'O'" in answers["who"]
    assert list(GroupRates.of_beards(study, answers).named) == marked
