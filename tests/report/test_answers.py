"""The four answers say no more, and no less, than the tables show."""

import math
from dataclasses import replace

import pandas as pd
import pytest

from evenface.exhibits.disparities import WRONG_MATCH, Disparity
from evenface.exhibits.findings import Check, GateSettings
from evenface.exhibits.group_rates import GroupRates
from evenface.report.advice import RunVerdict
from evenface.report.answers import answer
from evenface.report.gate import GateResult, judge
from evenface.report.headline import headline_of
from evenface.report.study_verdict import study_verdict
from evenface.report.summary import summarise
from evenface.study.results import Value
from tests.report.small_results import Rates, study

EVEN, UNEVEN = {"a": 0.01, "b": 0.01}, {"a": 0.002, "b": 0.018}
IN_USE = {"target": math.nan, "threshold": 0.7}


def gate(**limits):
    return GateSettings.of(limits)


def answers_of(*rates, limits=None, **keys):
    return summarise([study(*rates, **keys)], limits).answers


def test_the_raised_group_is_named_with_its_rate():
    answers = answers_of(Rates({"a": 0.002, "b": 0.02}))
    assert answers.who.text == "People in the group 'b' are mistaken for someone else most often."
    assert answers.how_much.text.startswith("In 'b', 1 in 50 comparisons")
    assert answers.how_much.text.endswith("against 1 in 500 for the others: 10 times as often.")
    assert answers.how_much.details == "The first rate is 2%, with a likely range of 1.7% to 2.4%."
    assert answers.why.text == "This test does not show why."


def test_a_group_that_is_failed_in_two_ways_is_named_once():
    answers = answers_of(Rates(UNEVEN, {"b": 0.6}))
    assert answers.who.text == (
        "People in the group 'b' are wrongly rejected most often, and also mistaken for someone "
        "else more often."
    )
    assert "60% of comparisons" in answers.how_much.text
    assert "against 2% for the others" in answers.how_much.text
    unsure = answers_of(Rates(UNEVEN, {"b": 0.6}, supported=False)).who.details
    assert "High, but not sure: wrong rejections and wrong matches in 'b'." in unsure


def test_nobody_is_named_without_a_gap_and_nothing_is_called_fair():
    answers = answers_of(Rates(EVEN))
    assert not answers.named
    assert answers.who.text.startswith("No group is shown")
    assert "does not prove" in answers.who.details
    assert answers.how_much.text.startswith("With the threshold set for 1 in 100 wrong matches, ")
    assert "give a wrong match" not in answers.how_much.text


def test_a_gap_at_another_threshold_is_not_denied():
    rates = Rates(EVEN, **IN_USE), Rates(UNEVEN)
    answers = answers_of(*rates)
    assert "at another threshold" in answers.who.details
    assert "No gap between groups was found" not in answers.why.text

    by_light = Rates({"dark": 0.01, "good": 0.01}, {"dark": 0.3}, attribute="light", **IN_USE)
    answers = answers_of(*rates, by_light)
    assert "light 'dark'" in answers.who.text
    assert "at another threshold" in answers.who.details
    assert "No group is shown" not in answers.who.details


def test_groups_are_named_against_the_others_together_in_the_order_of_that_ratio():
    fnmr = {"a": 0.02, "b": 0.02, "c": 0.02, "slightly": 0.045, "much": 0.06, "most": 0.08}
    answers = answers_of(Rates(dict.fromkeys(fnmr, 0.01), fnmr))
    assert [(named.group, named.leads) for named in answers.named] == [
        ("most", True),
        ("much", False),
    ]
    assert answers.named[0].ratio == pytest.approx(0.08 / 0.033)
    assert "most often" not in answers.who.text
    assert not answers.unsure
    assert not answers_of(Rates(EVEN, {"a": 0.4, "b": 0.49})).named


def test_what_is_high_and_not_clear_is_told_as_unsure():
    answers = answers_of(Rates({"a": 0.001, "b": 0.0015}))
    assert (answers.named, [unsure.group for unsure in answers.unsure]) == ((), ["b"])
    assert "High, but not sure: wrong matches in 'b'." in answers.who.details


def test_one_group_alone_is_said_to_be_spared():
    fnmr = {"a": 0.1, "b": 0.1, "c": 0.1, "d": 0.1, "e": 0.1, "spared": 0.02}
    answers = answers_of(Rates(dict.fromkeys(fnmr, 0.01), fnmr))
    assert not answers.named
    assert answers.who.text.startswith("Only people in 'spared' are spared")
    assert not answers_of(Rates(dict.fromkeys(fnmr, 0.01), fnmr | {"e": 0.02})).spared


def test_only_one_group_is_failed_most_often_and_an_attribute_is_in_the_first_sentence():
    by_age = Rates({"young": 0.001, "old": 0.04}, attribute="age")
    who = answers_of(Rates(UNEVEN), by_age).who.text
    assert "'b'" in who
    assert "with age 'old'" in who
    assert "most often" not in who


@pytest.mark.parametrize("attribute", ["group", "sex"])
def test_advice_is_the_same_for_everyone(attribute):
    uneven = Rates(UNEVEN, {"a": 0.2}, attribute=attribute)
    rates = [uneven] if attribute == "group" else [Rates(EVEN), uneven]
    methods = [Rates(UNEVEN, calibrator="beta"), Rates(EVEN, calibrator="gst")]
    answers = answers_of(*rates, *methods)
    advice = answers.what_to_do.text + answers.what_to_do.details
    assert "check every match" in advice
    assert "Give everyone" in advice
    assert not any(word in advice for word in ("'a'", "'b'", "GST"))
    assert answers.fix is None


def test_advice_on_level_tells_of_the_proxy_and_of_every_groups_price():
    after = Rates(EVEN, {"a": 0.01, "b": 0.05}, calibrator="level")
    advice = answers_of(Rates(UNEVEN), Rates(UNEVEN, calibrator="beta"), after).what_to_do
    assert advice.text.endswith("but rejects more people in 'b'.")
    assert "learns a proxy for the groups" in advice.details
    assert "from 2% to 5% in 'b' and from 2% to 1% in 'a'" in advice.details


@pytest.mark.parametrize(("left", "advised"), [(0.011, True), (0.014, False)])
def test_a_calibrator_that_closes_a_clear_gap_is_advised_though_its_own_pairs_are_few(
    left, advised
):
    after = Rates({"a": 0.02 - left, "b": left}, calibrator="level")
    results = study(Rates(UNEVEN), Rates(UNEVEN, calibrator="beta"), after)
    results.tables["differences"]["ci_high"] = 0.01
    assert bool(summarise([results]).answers.fix) == advised


def test_a_rise_on_too_few_pairs_is_not_called_a_harm():
    after = Rates(EVEN, {"b": 0.03}, calibrator="level")
    results = study(Rates(UNEVEN), Rates(UNEVEN, calibrator="beta"), after)
    changes = results.tables["differences"]
    changes.loc[changes["rate"] == "fnmr", "ci_low"] = -0.01
    assert summarise([results]).answers.what_to_do.text.endswith("nearly closes the gap.")


def test_well_measured_rejections_are_given_though_no_impostor_matched():
    results = study(Rates({"a": 0, "b": 0}, {"a": 0.3, "b": 0.3}, **IN_USE))
    results.operating_points[["supported", "fmr_supported"]] = 0
    answers = summarise([results]).answers
    assert answers.who.text.endswith("and wrong matches are too few to compare groups.")
    assert "30% of comparisons of a person with themselves" in answers.how_much.text
    assert "could not compare" not in answers.why.text


def test_calibrators_that_were_not_judged_are_not_said_to_fail():
    answers = answers_of(Rates(UNEVEN), Rates(EVEN, calibrator="level"))
    assert "No calibrator was judged" in answers.what_to_do.details


@pytest.mark.parametrize(
    ("fmrs", "effect"),
    [((0.009, 0.011), "nearly closes"), ((0.0045, 0.0156), "narrows"), ((0.004, 0.011), "narrows")],
)
def test_a_gap_nearly_closes_only_if_little_of_it_is_left(fmrs, effect):
    before = {"a": 0.002, "b": 0.03}
    after = Rates(dict(zip("ab", fmrs, strict=True)), calibrator="level")
    answers = answers_of(Rates(before), Rates(before, calibrator="beta"), after)
    assert f"which {effect} the gap" in answers.what_to_do.text


def test_a_small_group_far_over_the_target_is_not_called_level():
    fmrs = EVEN | {"c": 0.2}
    results = study(*(Rates(fmrs, calibrator=method) for method in ("raw", "beta", "gst")))
    points = results.operating_points
    points.loc[points["group"] == "c", "fmr_supported"] = 0
    text = study_verdict(results).calibrator.for_level_rates.text
    assert "leaves out 'c'" in text
    assert "No group is measured at over" not in text


@pytest.mark.parametrize("judge_on", ["estimate", "lower_limit", "upper_limit"])
def test_a_ratio_without_any_errors_does_not_pass(judge_on):
    results = study(Rates(EVEN, {"a": 0, "b": 0}))
    result = judge([results], gate(max_fnmr_ratio=2, judge_on=judge_on))
    assert not result.passed
    assert "no group has any errors" in result.text


def test_a_warning_does_not_hide_a_failed_gate():
    results = study(Rates(EVEN))
    verdict = replace(study_verdict(results), warnings=["A slip."])
    run = RunVerdict(studies=[verdict], gate=judge([results], gate(max_fnmr=0.01)))
    answers = answer(results, headline_of(results), run)
    assert answers.what_to_do.text.startswith("Do not release it yet: check the test's set-up")


def test_the_first_study_that_fails_the_gate_leads_though_a_later_one_names_a_group():
    studies = [study(Rates(EVEN), dataset="even"), study(Rates(UNEVEN), dataset="uneven")]
    assert summarise(studies).answers.dataset == "uneven"
    assert summarise(studies, gate(max_fmr=0.001)).answers.dataset == "even"


@pytest.mark.parametrize(("model", "failed"), [(None, ["v1", "v2"]), ("v2", ["v2"])])
def test_a_check_fails_its_own_model_or_else_all_of_its_data_set(model, failed):
    check = Check(
        dataset="d", model=model, limit="x", allowed=0, value=1, outcome="broken", text=""
    )
    result = GateResult(outcome="failed", text="", checks=[check])
    assert [name for name in ("v1", "v2") if result.fails("d", name)] == failed
    assert not result.fails("other", "v2")


def test_a_kind_of_error_that_the_report_does_not_know_reaches_the_first_screen():
    kind = replace(
        WRONG_MATCH,
        name="timeout",
        title="Time-outs",
        suffers="kept waiting",
        happens="attempts time out",
        safeguard="give everyone more time",
    )
    rates = {"all": Value(0.05), "a": Value(0.01), "b": Value(0.1)}
    results, pairs = study(Rates(EVEN)), pd.Series({"a": 100, "b": 100})
    run, headline = RunVerdict(studies=[study_verdict(results)]), headline_of(results)

    gap = Disparity.of(kind, rates, pairs, pd.Series({"a": -1, "b": 1}))
    answers = answer(results, replace(headline, disparities=[*headline.disparities, gap]), run)
    assert answers.who.text == "People in the group 'b' are kept waiting most often."
    assert answers.what_to_do.text == "Give everyone more time."
    assert "Time-outs" in GroupRates([gap]).table().table.columns.values()

    gap = Disparity.of(kind, rates, pairs, 0 * pairs)
    answers = answer(results, replace(headline, disparities=[*headline.disparities, gap]), run)
    assert "Overall, 5% of attempts time out." in answers.how_much.details
