"""Over seeded studies: the first screen's words stand in its tables, and order changes nothing."""

import math
import re

import numpy as np
import pandas as pd
import pytest

import evenface
from benchmarks.simulations.verdicts import NAMING, naming
from evenface.exhibits.findings import GateSettings
from evenface.report.summary import summarise
from evenface.util.wording import ONE_IN
from tests.report.small_results import Rates, study
from tests.report.test_first_screen import first_screen

NAME = re.compile(r"(?<!\w)'([^']+)'(?!\w)")
NUMBER = re.compile(r"\d+ in \d[\d,]*\d|\d+ in \d|[\d.]+%|\d[\d.,]* times|\d[\d.,]*\d|\d")
COUNTED = re.compile(r"and \d+ others")


def check_words_stand_in_tables(front):
    """Even the brief's shortest tables must hold each name, and each number in a named row."""
    tables = [shown.shortened(1) for shown in front.evidence.tables]
    rows = [row for table in tables for row in table.rows]
    names = {text for row in rows for cell in row for text in (cell.text, cell.detail)}
    cells = [f"{cell.text} | {cell.detail}" for row in rows for cell in row]
    numbers = set(NUMBER.findall(" | ".join([*cells, *(table.caption for table in tables)])))
    for question in front.questions:
        text = COUNTED.sub("", f"{question.answer.text} {question.answer.details}")
        assert set(NAME.findall(text)) <= names, text
        assert set(NUMBER.findall(NAME.sub("", text))) <= numbers, text
        for sentence in text.split(". "):
            assert not ("%" in sentence and ONE_IN.search(sentence)), sentence


def stated_rates(rng):
    """Return the rates of a study with any mix of gaps, thresholds, attributes and calibrators."""
    groups = [f"group {letter}" for letter in "abcdefghijkl"[: rng.integers(2, 13)]]
    spread, every = rng.choice([0, 0.2, 1]), []

    def drawn(names, centre, spread=spread):
        return {name: min(centre * rng.lognormal(0, spread), 0.8) for name in names}

    points = [{"target": 0.001}, {"target": 0.01}]
    points += [{"target": math.nan, "threshold": 0.7}] if rng.random() < 0.3 else []
    failed, supported = drawn(groups, rng.choice([0, 0.05])), rng.random() < 0.8
    for point in points:
        fmr, fnmr = np.nan_to_num(point["target"], nan=0.003), rng.choice([0.01, 0.1])
        raw = drawn(groups, fmr), drawn(groups, fnmr), failed
        every.append(Rates(*raw, supported=supported, **point))
        ages = ["young", "middle", "old"]
        every.append(Rates(drawn(ages, fmr), drawn(ages, fnmr), attribute="age", **point))
        if "threshold" not in point:
            level = drawn(groups, fmr, 0.05), drawn(groups, fnmr)
            every += [
                Rates(*raw, calibrator="beta", **point),
                Rates(*level, calibrator="level", **point),
            ]
    return every


@pytest.mark.parametrize("seed", range(12))
def test_each_name_and_number_of_the_answers_stands_in_a_table(seed):
    results = study(*stated_rates(np.random.default_rng(seed)))
    front, _ = first_screen(results)
    check_words_stand_in_tables(front)
    assert (
        " ".join(q.answer.text + q.answer.details for q in front.questions).count("most often") < 2
    )

    points, target = results.operating_points, front.answers.target_fmr
    here = points["target_fmr"].isna() if math.isnan(target) else points["target_fmr"] == target
    raw = points[here & (points["calibrator"] == "raw")].drop_duplicates("group").set_index("group")
    for table in (shown.table for shown in front.evidence.tables):
        for rate in ("fmr", "fnmr"):
            column = list(table.columns).index(rate)
            for row in table.rows:
                if (group := row[0].values[""]) != "all":
                    assert row[column].values[""] == raw[rate][group]


def systems_of(rng, skills):
    """Return a list of pairs for each system. Each is looser for some groups than for others."""
    person, same = np.arange(2400) % 600, np.arange(2400) // 1200
    table = pd.DataFrame({"identity_a": person, "same": same, "group": person % 3})
    table["identity_b"] = np.where(same, person, (person + 3 * rng.integers(1, 99, 2400)) % 600)
    table = table.assign(
        path_a=[f"a{row}" for row in table.index], path_b="b" + table.index.astype(str)
    )
    hard, lists = rng.normal(size=2400), {}
    for name, skill in skills.items():
        shifts = rng.choice([0, 0.8], 3)[table["group"]]
        lists[name] = table.assign(score=skill * same + shifts + hard + 0.5 * rng.normal(size=2400))
    return lists


def measured(lists, **keys):
    systems = {name: {"pairs": table} for name, table in lists.items()}
    quick = {"calibrators": [], "target_fmr": [0.05], "resamples": 100, "folds": 2}
    return evenface.measure(systems=systems, **quick, **keys)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "twins"), [(0, False), (1, True)])
def test_the_order_of_systems_groups_and_rows_changes_no_choice(seed, twins):
    rng = np.random.default_rng(seed)
    lists = systems_of(rng, {"good": 3, "best": 4} | ({"weak": 2} if twins else {}))
    if twins:  # both are far better than the baseline, which is no reason to choose between them
        lists["good"] = lists["best"].assign(
            score=lambda t: t["score"] + rng.normal(0, 0.02, len(t))
        )
    first = measured(lists)
    turned = {"0": "z", "1": "y", "2": "x"}
    second = measured(
        {
            name: table.assign(group=table["group"].astype(str).map(turned)).sample(
                frac=1, random_state=rng
            )
            for name, table in reversed(lists.items())
        }
    )
    for result in first, second:
        assert result.summary["models"][0]["choice"] == (None if twins else "best")
        check_words_stand_in_tables(result._report()._first_screen)
    if twins:  # the findings against the baseline alone must not read as another decision
        assert first._report().page([], {}).count("No system is clearly best") == 2
    numbers = ["rank", "model", "fnmr", "fnmr_low", "fnmr_high", "worst_fmr", "worst_fnmr"]
    pd.testing.assert_frame_equal(first.ranking[numbers], second.ranking[numbers])
    named = [[entry["group"] for entry in r.summary["answers"]["named"]] for r in (first, second)]
    assert [turned[group] for group in named[0]] == named[1]


@pytest.mark.slow
def test_a_better_system_that_leaves_a_group_worse_off_is_said_to_and_the_gate_rules_it_out():
    [old] = systems_of(np.random.default_rng(2), {"old": 3}).values()
    old["site_a"] = old["site_b"] = np.where(old["group"] == 0, "north", "south")
    change = np.where(old["group"] == 0, -0.7, 2.5) * old["same"]
    lists = {"old": old, "new": old.assign(score=old["score"] + change)}
    lists["old"] = old.assign(score=old["score"] - 1.5 * old["same"] * (old["group"] != 0))
    result = measured(lists, report_by=["site"])
    [entry], report = result.summary["models"], result._report()
    assert entry["choice"] == "new"
    assert "in '0' and 'site: north' are wrongly rejected" in entry["decision"]["who_loses"]
    check_words_stand_in_tables(report._first_screen)
    gate = GateSettings.of({"no_group_worse": True})
    summary = summarise(report.studies, gate, report.of_datasets)
    assert summary.models[0].decision["which"] == "Keep 'old', and do not switch to 'new'."


@pytest.mark.slow
def test_a_fair_system_is_seldom_named_and_a_tripled_fmr_often():
    assert naming(NAMING["fair"], 12)["named or spared"] < 0.2
    assert naming(NAMING["tripled"], 12)["last named for FMR"] > 0.4
