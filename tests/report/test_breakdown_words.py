"""What the first screen says of pairs that span two bands, of everyone's FMR, and of a sample."""

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.report.explorer.views import views_of
from evenface.util.wording import between, times
from tests.report.test_screen_properties import check_words_stand_in_tables

QUICK = {"calibrators": [], "target_fmr": [0.01], "resamples": 100, "folds": 2}
STANDARD = {"standard": "sp800-63a-4", "max_fmr": 0.01}


@pytest.fixture(scope="module")
def ageing():
    """People whose vectors drift with the years."""
    rng, person = np.random.default_rng(0), np.arange(200).repeat(4)
    age = rng.integers(15, 45, 200)[person] + rng.integers(0, 35, 800)
    centre, drift = rng.normal(size=(2, 200, 32))[:, person]
    vectors = centre + drift * ((age - 40) / 18)[:, None] + 0.55 * rng.normal(size=(800, 32))
    table = pd.DataFrame({"identity": person, "age": age})
    table["path"] = [f"{who}/{row}.jpg" for row, who in enumerate(person)]
    return table.assign(group=np.where(person % 2, "North", "South")), vectors


def screen_of(result):
    screen = result._report()._first_screen
    check_words_stand_in_tables(screen)
    return screen


@pytest.mark.parametrize("as_group", [False, True])
def test_pairs_that_span_two_bands_are_told_drawn_and_counted(ageing, as_group):
    table, vectors = ageing
    bands = np.digitize(table["age"], [30, 50])
    keys, label = {"report_by": ["age"], "bins": {"age": [30, 50]}}, "Mixed (age differs)"
    if as_group:
        table = table.assign(group=np.array(["young", "middle", "old"])[bands])
        keys, label = {"confirm": ["people_across_groups"]}, "Mixed (two groups)"
    screen = screen_of(evenface.measure(table, vectors, **keys, **QUICK))
    first, second = np.triu_indices(4, 1)
    spanning = (bands.reshape(-1, 4)[:, first] != bands.reshape(-1, 4)[:, second]).mean()
    assert label in [bar.label for bar in screen.evidence.panels[0].bars]
    shown = screen.evidence.tables[-1].shortened(1)
    [row] = [row for row in shown.rows if row[0].text == label]
    assert f"{spanning:.0%} of the genuine pairs" in shown.caption
    rate = row[list(shown.columns).index("fnmr")].text
    assert f"differ in {'group' if as_group else 'age'}, {rate} of" in screen.answers.who.details


def test_a_broken_limit_is_told_where_no_group_is_named(ageing):
    keys = {"report_by": ["age"], "bins": {"age": [30, 50]}, "gate": STANDARD}
    answers = screen_of(evenface.measure(*ageing, **keys, **QUICK)).answers
    assert not answers.named
    assert answers.who.text.endswith("but a limit is broken.")
    assert (
        "gate: wrong rejections overall; wrong matches with age 'under 30'" in answers.who.details
    )
    assert "does not meet the limits" in answers.what_to_do.text


def test_a_pass_says_which_of_the_standards_attributes_were_not_judged(ageing):
    result = evenface.measure(*ageing, gate=STANDARD | {"max_fnmr": 0.2}, **QUICK)
    assert result.summary["gate"]["passed"]
    assert "sex, age and skin tone" in screen_of(result).warnings[0]


def test_the_years_between_two_photos_are_not_taken_for_an_age(ageing):
    keys = {"report_by": ["age"], "bins": {"age": [15]}, "sides": {"age": "difference"}}
    result = evenface.measure(*ageing, gate=STANDARD, **keys, **QUICK)
    screen = screen_of(result)
    assert "in pairs with age difference '15 and over'" in screen.answers.who.text
    assert screen.evidence.tables[1].table.title == "By age difference"
    assert "by age difference" in result.summary["gate"]["text"]
    rows = result.requirements.set_index(["requirement", "attribute"])["outcome"]
    assert rows["max_fnmr_over_everyone", "age difference"] == "broken"
    assert rows["max_fnmr_over_everyone", "age"] == "not_tested"


def test_the_screen_says_which_pairs_everyones_fmr_leaves_out(ageing):
    table, vectors = (part[:400] for part in ageing)

    def said(table, **keys):
        result = evenface.measure(table, vectors, thresholds=[0.4], **keys, **QUICK)
        return screen_of(result).evidence.facts.get("Everyone")

    assert said(table.assign(group="North")) is None
    assert said(table[["identity", "path"]], group_by=[]) is None
    assert "51% of the impostor pairs: those across two groups" in said(table, impostors="any")
    few_labelled = table.assign(group=table["group"].where(table["identity"] < 30, ""))
    assert "92% of the impostor pairs: those with a person who is not" in said(few_labelled)


@pytest.mark.parametrize("thresholds", [[], [0.42]])
def test_a_matchers_small_sample_asks_for_more_calls_and_not_more_people(ageing, thresholds):
    table, vectors = ageing
    unit = dict(zip(table["path"], vectors / np.linalg.norm(vectors, axis=1)[:, None], strict=True))
    keys = {"max_calls": 900, "thresholds": thresholds, "gate": {"max_fmr_over_everyone": 1.25}}
    result = evenface.measure(table, compare=lambda a, b: float(unit[a] @ unit[b]), **keys, **QUICK)
    gate = result.summary["gate"]
    assert gate["outcome"] == "unproven"
    assert gate["text"].count("`max_calls`") == 1
    assert "people" not in gate["text"]


def test_the_explorer_does_not_trust_a_rate_that_a_few_people_carry_beside_its_threshold():
    rng, person = np.random.default_rng(0), np.arange(4000) % 100
    same = np.arange(4000) // 2000
    table = pd.DataFrame({"identity_a": person, "same": same, "group": "x"})
    table["identity_b"] = np.where(same, person, (person + rng.integers(1, 99, 4000)) % 100)
    table["score"] = rng.normal(size=4000) + same * np.where(person < 2, 3, 9)
    results = evenface.measure(table, thresholds=[4], **QUICK)._results
    view = views_of(results)["raw"]["group"].content(1e6)
    curve = view["fnmr"][0]
    errors, supported = np.cumsum(curve["changes"]), np.array([*curve["supported"]]) == "1"
    assert not supported[(errors >= 10) & (errors <= 40)].any()
    assert supported[errors > 200].all()


def test_ranges_and_ratios_keep_one_form():
    assert (between(0.043, 0.11), between(1 / 34, 1 / 11)) == ("4.3% to 11%", "2.9% to 9.1%")
    assert times(0.997) == times(1.003) == "1.0 times"
