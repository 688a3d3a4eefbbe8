"""The four answers, the first screen and the brief, on scores whose gaps are planted."""

import datetime
import html
import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import evenface
from evenface.report.brief import brief
from evenface.report.front import front_of
from evenface.report.page import render
from evenface.report.thresholds import shortened
from evenface.verdict.beard_answers import Beards
from evenface.verdict.summary import summarise
from evenface.wording import QUESTIONS, one_in

MARKUP, GREEK, CHINESE = "<b>{nb}</b> **x**", "Ελληνικά", "中文组"
LONG = "People who enrolled at a branch office with an older passport scanner, " * 4


def scores(shifts, pairs=1500):
    """Each group's impostor scores are raised by its shift."""
    rng, same = np.random.default_rng(0), np.arange(2 * pairs) % 2
    return pd.concat(
        pd.DataFrame({"group": group, "same": same}).assign(
            score=rng.normal(size=len(same)) + np.where(same, 4.5, shift)
        )
        for group, shift in shifts.items()
    )


def measure(table, **keys):
    quick = {"calibrators": [], "resamples": 100, "target_fmr": [0.01], "folds": 2}
    return evenface.measure(table, **quick | keys)


def page_of(front, summary):
    return render(
        title=front.title, warnings=front.warnings, verdict=summary, chapters=[], front=front
    )


def pages_of(front):
    return PdfReader(io.BytesIO(brief(front))).pages


def words(pages):
    return " ".join(" ".join(page.extract_text() for page in pages).split())


@pytest.fixture(scope="module")
def gap():
    table = scores({GREEK: 0, MARKUP: 1.2})
    report = {"system": "Система 4.2", "population": f"Customers, {CHINESE}"}
    return table, measure(table, calibrators=["beta", "gst"], report=report)


@pytest.fixture(scope="module")
def equal():
    return measure(scores({"a": 0, "b": 0}))


def test_one_in_is_within_a_tenth_of_the_rate():
    examples = [one_in(rate) for rate in (0, 0.025, 0.00002, 0.3, 1)]
    assert examples == ["none", "1 in 40", "1 in 50,000", "3 in 10", "10 in 10"]
    rng = np.random.default_rng(0)
    for rate in (*10 ** rng.uniform(-8, 0, 500), *rng.uniform(0.05, 0.9999, 500)):
        part, whole = (int(one.replace(",", "")) for one in one_in(rate).split(" in "))
        assert part < whole
        assert part / whole == pytest.approx(rate, rel=0.1)


def test_the_answers_name_the_planted_group_with_its_counted_rate(gap):
    table, found = gap
    answers = found.summary["answers"]
    impostors = table[table["same"] == 0]
    threshold = np.sort(impostors["score"])[-31]  # 1% of 3,000 lie above it
    rate = (impostors.loc[impostors["group"] == MARKUP, "score"] > threshold).mean()
    assert f"'{MARKUP}' are mistaken for someone else most often" in answers["who"]
    assert f"In '{MARKUP}', 1 in {round(1 / rate)} comparisons" in answers["how_much"]
    assert "cannot show" in answers["details"]["why"]
    assert answers["fix"]["calibrator"] == "gst"
    assert "rejects more people" in answers["what_to_do"]
    assert all(answers[key].count(". ") == 0 and answers[key].endswith(".") for key in QUESTIONS)


def test_nobody_is_named_without_a_gap_and_nothing_is_called_fair(equal):
    answers = equal.summary["answers"]
    assert answers["named"] == []
    assert answers["who"].startswith("No group is shown")
    assert "does not prove" in answers["details"]["who"]
    assert "1 in 100" in answers["how_much"]


@pytest.mark.parametrize(
    ("table", "who", "what_to_do"),
    [
        (scores({"a": 0, "b": 0.3}, 40), "too small", "Test more"),
        (scores({"a": 0}).drop(columns="group"), "nobody into a group", "at least two groups"),
    ],
)
def test_a_study_that_compares_nothing_says_so(table, who, what_to_do):
    found = measure(table)
    answers = found.summary["answers"]
    assert who in answers["who"]
    assert what_to_do in answers["what_to_do"]
    assert "cannot say" in answers["why"]
    assert len(pages_of(found._front())) == 2


def test_a_group_that_mostly_gets_no_score_is_named():
    table = scores({"a": 0, "b": 0}).reset_index(drop=True)
    table.loc[(table["group"] == "b") & (table.index % 20 < 14), "score"] = -99
    found = measure(table, failed_scores=[-99])
    assert "'b' are left without any result" in found.summary["answers"]["who"]
    assert "7 in 10" in found.summary["answers"]["how_much"]
    assert found._front().panels[0].bars[0][:2] == ("b", "7 in 10")


def test_a_failed_gate_leads_and_then_a_gap(gap, equal):
    studies = [replace(equal._results, dataset="even"), replace(gap[1]._results, dataset="uneven")]
    assert summarise(studies, {}, None)["answers"]["dataset"] == "uneven"
    gate = {"max_fmr": 0.0001, "calibrator": "raw", "judge_on": "estimate"}
    summary = summarise(studies, {}, gate) | {"warnings": []}
    assert summary["answers"]["what_to_do"].startswith("Do not release it yet")
    front = front_of(equal._config | {"gate": gate}, summary, studies)
    assert "first that fails the gate" in front.lead
    assert len(front.others) == 1
    assert "the gate failed" in words(pages_of(front))


def test_page_and_brief_hold_the_answers_and_users_text_as_text(gap):
    front, summary = gap[1]._front(), gap[1].summary
    page, pages = page_of(front, summary), pages_of(front)
    assert "<b>{nb}" not in page
    assert "<script" not in page
    body = page[page.index("<body>") :]
    shown = " ".join(html.unescape(re.sub("<[^>]+>", "", body)).split())
    today = f"{datetime.date.today():%B %Y}"
    for text in (shown, words(pages)):
        for own in (*map(summary["answers"].get, QUESTIONS), GREEK, "Система 4.2", today):
            assert own in text
        assert not re.search(r"\d{9}|resampling people", text)
    assert len(pages) == 2
    # Without a font for them, such characters are the page's actual text.
    stream = pages[0].get_contents().get_data().decode("latin-1")
    assert CHINESE in words(pages) or CHINESE.encode("utf-16-be").hex() in stream


def test_many_long_names_stay_on_two_pages():
    shifts = {f"{LONG}{number}": 1.5 * (number == 7) for number in range(12)}
    report = dict.fromkeys(("title", "system", "population"), LONG * 9)
    found = measure(scores(shifts, 300), report=report, gate={"max_fmr": 0.01, "max_fnmr": 0.01})
    front, heights = found._front(), []
    pages = pages_of(front)
    for page in pages:
        page.extract_text(visitor_text=lambda text, _, at, *__: heights.append((at[5], text)))
    assert len(pages) == 2
    assert "2 more groups" in words(pages)
    low = [text for height, text in heights if 0 < height < 45 and text.strip()]
    assert low
    assert all("evenface" in text or "Page" in text for text in low)
    assert front.panels[0].bars[0].label == f"{LONG}7"
    assert page_of(front, found.summary).count('<th scope="row"') == 13


def test_a_beard_study_alone_leads(equal):
    rates = pd.DataFrame(
        [
            (group, category, fmr, fmr / 1.3, fmr * 1.3)
            for group, own in (("a", (0.01, 0.01, 0.01)), ("b", (0.01, 0.2, 0.05)))
            for category, fmr in zip(("CS-CS", "S2S-S2S", "all"), own, strict=True)
        ],
        columns=["group", "category", "fmr", "ci_low", "ci_high"],
    ).assign(supported=1, threshold=0.4, pairs=9000, genuine=0, fnmr_supported=0)
    rates[["fnmr", "fnmr_low", "fnmr_high"]] = np.nan
    beards = [Beards("men", "ours", "beards", "a", 0.01, rates)]
    summary = summarise([], {}, None, beards=beards) | {"warnings": []}
    json.dumps(summary, allow_nan=False)
    answers = summary["answers"]
    assert "'b'" in answers["who"]
    assert "a full beard on both" in answers["who"]
    assert "1 in 5" in answers["how_much"]
    assert "1 in 100" in answers["why"]
    assert answers["who"] in words(pages_of(front_of(equal._config, summary, [], beards)))
    nothing = summarise([], {}, None) | {"warnings": []}
    assert len(pages_of(front_of(equal._config, nothing, []))) == 2


def test_a_shortened_threshold_decides_every_pair_alike():
    values = np.sort(np.random.default_rng(0).normal(size=20_000).astype(np.float32))
    for low, high in zip(values[:-1:100].tolist(), values[1::100].tolist(), strict=True):
        point = pd.Series({"target_fmr": 0.01, "threshold": low, "lowest_match": high})
        short = float(shortened(point))
        assert len(shortened(point)) <= 14
        assert (values > short).sum() == (values >= short).sum() == (values > low).sum()
