"""The four answers, the first screen and the brief, mostly from stated rates."""

import datetime
import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import evenface
from evenface.exhibits.findings import GateSettings
from evenface.exhibits.threshold_text import shortened
from evenface.report.brief import brief
from evenface.report.first_screen import first_screen_of
from evenface.report.page import render
from evenface.report.settings import ReportSettings
from evenface.report.summary import summarise
from evenface.util.wording import QUESTIONS, one_in
from tests.report.small_results import Rates, study

MARKUP, GREEK, CHINESE = "<b>{nb}</b> **x**", "Ελληνικά", "中文组"
LONG = "People who enrolled at a branch office with an older passport scanner, " * 4


def first_screen(*studies, gate=None, **report):
    """Return the `FirstScreen` and the summary that it is made from."""
    gate = gate and GateSettings.of(gate)
    summary = summarise(studies, gate)
    settings = ReportSettings(**{"title": "A test"} | report)
    return first_screen_of(settings, summary, studies), summary


def page_of(front, summary):
    return render(
        title=front.title, warnings=front.warnings, verdict=summary, chapters=[], front=front
    )


def pages_of(front):
    return PdfReader(io.BytesIO(brief(front))).pages


def words(pages):
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_one_in_is_within_a_tenth_of_the_rate():
    examples = [one_in(rate) for rate in (0, 0.025, 0.00002, 0.3, 1)]
    assert examples == ["none", "1 in 40", "1 in 50,000", "3 in 10", "10 in 10"]
    rng = np.random.default_rng(0)
    for rate in (*10 ** rng.uniform(-8, 0, 500), *rng.uniform(0.05, 0.9999, 500)):
        part, whole = (int(one.replace(",", "")) for one in one_in(rate).split(" in "))
        assert part < whole
        assert part / whole == pytest.approx(rate, rel=0.1)


def test_from_scores_the_answers_name_the_planted_group_with_its_counted_rate():
    rng, same = np.random.default_rng(0), np.arange(3000) % 2
    table = pd.concat(
        pd.DataFrame({"group": group, "same": same}).assign(
            score=rng.normal(size=len(same)) + np.where(same, 4.5, shift)
        )
        for group, shift in {GREEK: 0, MARKUP: 1.2}.items()
    )
    people = np.arange(len(table))
    table = table.assign(identity_a=people, identity_b=people + len(table) * (1 - table["same"]))
    keys = {"calibrators": ["beta", "gst"], "resamples": 100, "target_fmr": [0.01], "folds": 2}
    answers = evenface.measure(table, **keys).summary["answers"]
    impostors = table[table["same"] == 0]
    threshold = np.sort(impostors["score"])[-31]  # 1% of 3,000 lie above it
    rate = (impostors.loc[impostors["group"] == MARKUP, "score"] > threshold).mean()
    assert f"'{MARKUP}' are mistaken for someone else most often" in answers["who"]
    assert f"In '{MARKUP}', 1 in {round(1 / rate)} comparisons" in answers["how_much"]
    assert answers["why"] == "This test does not show why."
    assert answers["fix"] is None
    assert all(answers[key].count(". ") == 0 and answers[key].endswith(".") for key in QUESTIONS)


@pytest.mark.parametrize(
    ("rates", "who", "what_to_do"),
    [
        (Rates({"a": 0.005, "b": 0.015}, supported=False), "too small", "Test more"),
        (Rates({"unknown": 0.01}), "nobody into a group", "at least two groups"),
    ],
)
def test_a_study_that_compares_nothing_says_so(rates, who, what_to_do):
    front, _ = first_screen(study(rates))
    assert who in front.answers.who.text
    assert what_to_do in front.answers.what_to_do.text
    assert "cannot say" in front.answers.why.text
    assert len(pages_of(front)) == 2


def test_a_run_without_error_rates_has_a_brief_too():
    assert len(pages_of(first_screen()[0])) == 2


def test_a_group_that_mostly_gets_no_score_is_named():
    front, _ = first_screen(study(Rates({"a": 0.01, "b": 0.01}, failed={"b": 0.7})))
    assert "'b' are left without any result" in front.answers.who.text
    assert "70% of" in front.answers.how_much.text
    assert front.evidence.panels[0].bars[0][:2] == ("b", "70% ✗")


def test_a_failed_gate_leads_and_only_several_studies_are_named_in_its_checks():
    studies = [study(Rates({"a": 0.01, "b": 0.01}), dataset=name) for name in ("x", "y")]
    front, _ = first_screen(*studies, gate={"max_fmr": 0.0001})
    assert front.answers.what_to_do.text.startswith("Do not release it yet")
    assert "first that fails the gate" in front.lead
    assert len(front.others) == 1
    assert "The gate failed" in words(pages_of(front))
    assert front.gate.lines[0][1].startswith("Model m on x, at an overall FMR of 1%: the limit")
    alone, _ = first_screen(studies[0], gate={"max_fmr": 0.0001})
    assert alone.gate.lines[0][1].startswith("At an overall FMR of 1%: the limit")


def test_page_and_brief_hold_the_answers_and_users_text_as_text():
    before, after = {GREEK: 0.002, MARKUP: 0.018}, {GREEK: 0.01, MARKUP: 0.01}
    results = study(
        Rates(before), Rates(before, calibrator="beta"), Rates(after, calibrator="level")
    )
    front, summary = first_screen(results, system="Система 4.2", population=f"Customers, {CHINESE}")
    assert front.evidence.tables[-1].table.name == "fix"
    answers = [answer.text for answer in summary.answers.by_question.values()]
    page, pages = page_of(front, summary), pages_of(front)
    assert "<b>{nb}" not in page
    assert "<script" not in page
    body = page[page.index("<body>") :]
    shown = " ".join(html.unescape(re.sub("<[^>]+>", "", body)).split())
    today = f"{datetime.date.today():%B %Y}"
    for text in (shown, words(pages)):
        for expected in (*answers, GREEK, "Система 4.2", today):
            assert expected in text
        assert not re.search(r"\d{9}|resampling people", text)
    assert len(pages) == 2
    # Without a font for them, such characters are the page's actual text.
    stream = pages[0].get_contents().get_data().decode("latin-1")
    assert CHINESE in words(pages) or CHINESE.encode("utf-16-be").hex() in stream


def test_many_long_names_stay_on_two_pages():
    results = study(
        Rates({f"{LONG}{number}": 0.08 if number == 7 else 0.004 for number in range(12)})
    )
    report = dict.fromkeys(("title", "system", "population"), LONG * 9)
    front, summary = first_screen(results, gate={"max_fmr": 0.01, "max_fnmr": 0.01}, **report)
    heights = []
    pages = pages_of(front)
    for page in pages:
        page.extract_text(visitor_text=lambda text, _, at, *__: heights.append((at[5], text)))
    assert len(pages) == 2
    low = [text for height, text in heights if 0 < height < 45 and text.strip()]
    assert low
    assert all("evenface" in text or "Page" in text for text in low)
    assert front.evidence.panels[0].bars[0].label == f"{LONG}7"
    assert page_of(front, summary).count('<th scope="row"') == 13


@pytest.mark.parametrize(
    "report",
    [{}, {"system": "Matcher 4.2"}, {"system": LONG * 9}, {"names": {"dlib_resnet": "Matcher"}}],
)
def test_page_and_brief_name_the_model_that_ran(report):
    ran = study(Rates({"a": 0.01, "b": 0.01}), model="dlib_resnet")
    front, summary = first_screen(ran, **report)
    page = page_of(front, summary)
    assert "dlib_resnet" in page[page.index("<header>") : page.index("</header>")]
    assert "dlib_resnet" in words(pages_of(front)[:1])


def test_a_shortened_threshold_decides_every_pair_alike():
    values = np.sort(np.random.default_rng(0).normal(size=20_000).astype(np.float32))
    for low, high in zip(values[:-1:100].tolist(), values[1::100].tolist(), strict=True):
        point = pd.Series({"target_fmr": 0.01, "threshold": low, "lowest_match": high})
        short = float(shortened(point))
        assert len(shortened(point)) <= 14
        assert (values > short).sum() == (values >= short).sum() == (values > low).sum()


def test_a_gate_of_many_checks_shows_each_outcome_in_a_few_lines_at_one_threshold():
    fnmr = {f"group {number}": 0.2 if number < 9 else 0.02 for number in range(20)}
    results = study(*(Rates(dict.fromkeys(fnmr, at), fnmr, target=at) for at in (0.001, 0.01)))
    points = results.operating_points
    small = points["group"] == "group 19"
    points.loc[small, [name for name in points if name.startswith("fnmr") and "high" in name]] = 0.5
    points.loc[small, [name for name in points if name.endswith("supported")]] = 0
    front, _ = first_screen(results, gate={"max_fnmr": 0.15})
    assert front.gate.counts.endswith("18 broken, 2 unproven and 22 kept.")
    assert [outcome for outcome, _ in front.gate.lines] == ["broken", "unproven"]
    assert all("FMR of 0.1%" in text for _, text in front.gate.lines)
    assert len(front.gate.more) == 2
    assert "'group 19'" in words(pages_of(front))
