"""The explorer's link, its round trips, its search for a threshold and a swipe, on a phone."""

import html
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.exhibits.group_colours import PALETTE
from tests.end_to_end.browser import PHONE, offline
from tests.report.explorer import reading

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=document.title='run'>"
COLUMN, OLD, NEW = "a&b #c=+%", "old on data", "new on data"
SEEN = """() => [...['study', 'method', 'view', 'limit'].map(id => $(id).value),
    ...['rule', 'rows', 'outcome'].map(id => $(id).textContent),
    [...$('marks').children].map(button => button.ariaPressed)]"""


@pytest.fixture(scope="module")
def scores():
    rng, row = np.random.default_rng(0), np.arange(4800)
    pairs = pd.DataFrame({"same": row % 2, "group": np.array([*"abc"])[row // 2 % 3]})
    pairs[COLUMN] = rng.choice(["x", "y"], len(row))
    mean = np.where(pairs["same"], 0.95, 0.89 + 0.01 * (pairs["group"] == "b"))
    return pairs.assign(score=rng.normal(mean, 0.015))


@pytest.fixture(scope="module")
def phone(scores, tmp_path_factory):
    distances = 100 * (1 - scores["score"]) + np.random.default_rng(1).normal(0, 1, len(scores))
    systems = {
        "old": {"pairs": scores, "thresholds": [0.93]},
        "new": {
            "pairs": scores.assign(score=distances),
            "thresholds": [7],
            "higher_is_same": False,
        },
    }
    keys = {"resamples": 100, "folds": 2, "target_fmr": [0.01, 0.05], "report_by": [COLUMN]}
    result = evenface.measure(systems=systems, calibrators=["beta"], **keys)
    file = tmp_path_factory.mktemp("controls") / "explore.html"
    result.write_explorer(file, report="our #1.html")
    file.with_name("our #1.html").write_text(result._report().page([], {file.name: ""}), "utf-8")
    with offline(file, viewport={"width": PHONE, "height": 700}, has_touch=True) as page:
        page.wait_for_selector("body.ready")
        yield page


def follow(page, fragment):
    """Give the open page another address, as pasting one does."""
    page.evaluate(
        """fragment => new Promise(done => {
            history.replaceState(null, '', '#elsewhere');
            addEventListener('hashchange', () => done(), {once: true});
            location.hash = fragment;
        })""",
        fragment,
    )


@pytest.fixture
def page(phone):
    phone.evaluate("choices.clear()")
    follow(phone, "")
    return phone


def test_each_system_opens_at_its_own_threshold_and_round_trips_move_nothing(page):
    assert reading.threshold_of(page)[1] == 0.93
    page.select_option("#study", NEW)
    assert reading.threshold_of(page)[1] == 7
    page.select_option("#study", OLD)
    assert reading.threshold_of(page)[1] == 0.93
    for key in ("Shift", "ArrowRight", "PageDown"):
        page.press("#slider", key)
        before = page.evaluate(SEEN)
        for menu, index in [(menu, i) for i in (1, 0) for menu in ("#method", "#study", "#view")]:
            page.select_option(menu, index=index)
        assert page.evaluate(SEEN) == before


def test_a_link_opens_the_view_that_was_sent(page):
    page.select_option("#study", NEW)
    actions = [
        lambda: page.select_option("#view", index=1),
        lambda: page.select_option("#method", "Beta"),
        lambda: page.locator("#marks button").last.click(),
        lambda: page.press("#slider", "PageUp"),
        lambda: reading.find(page, "1 in 30"),
    ]
    sent = {}
    for act in actions:
        act()
        page.wait_for_function("() => location.href === $('link').href")
        sent[urlsplit(page.url).fragment] = seen = page.evaluate(SEEN)
    page.reload()
    page.wait_for_selector("body.ready")
    assert page.evaluate(SEEN) == seen
    assert len(sent) == len(actions)
    for fragment, seen in sent.items():
        follow(page, fragment)
        assert page.evaluate(SEEN) == seen
        assert page.is_hidden("#stale")


def test_the_reports_link_opens_the_system_and_the_threshold_of_its_first_screen(page):
    report = Path(unquote(urlsplit(page.evaluate("$('report').href")).path)).read_text("utf-8")
    follow(page, html.unescape(re.search(r'href="explore.html#([^"]+)"', report)[1]))
    assert page.is_hidden("#stale")
    assert f"Whom does '{page.input_value('#study').split()[0]}' fail?" in html.unescape(report)
    assert "set for 1 in 100 wrong matches" in report
    assert page.inner_text("[aria-pressed=true]") == "Set for 1% wrong matches"


def test_a_stale_or_impossible_link_is_refused_and_its_text_stays_text(page):
    opening = page.evaluate(SEEN)
    fragments = [f"{key}={quote(MARKUP)}" for key in ("system", "calibrator", "by", "threshold")]
    fragments += ["threshold=", "threshold=1e99", "target=0.02", "target=0.01&threshold=0.93"]
    fragments += ["system=new+on+data&threshold=0.93", "%E0%A4%A", "by=group&by=group"]
    fragments += ["keep=__proto__&for=groups&within=0.1", "keep=fmr&for=groups&within=2"]
    for fragment in fragments:
        follow(page, fragment)
        assert page.evaluate(SEEN) == opening
        assert "cannot be followed" in page.inner_text("#stale")
        assert (MARKUP in page.inner_text("#stale")) == ("img" in fragment)
    assert page.locator("img").count() == 0
    page.press("#slider", "ArrowRight")
    assert page.is_hidden("#stale")


@pytest.mark.parametrize(("rate", "same", "beyond"), [("fmr", 0, "Left"), ("fnmr", 1, "Right")])
def test_the_found_threshold_is_the_last_at_which_no_group_is_above(
    page, scores, rate, same, beyond
):
    def highest():
        pairs = scores[scores["same"] == same]
        wrong = (pairs["score"] > reading.threshold_of(page)[1]) != same
        return wrong.groupby(pairs["group"]).mean().max()

    for typed, limit in (("2", 0.02), ("0,5 %", 0.005), ("1 in 10", 0.1)):
        reading.find(page, typed, rate)
        assert highest() <= limit
        assert "The price" in page.inner_text("#outcome")
        assert limit > 0.01 or "too little data" in page.inner_text("#outcome")
        page.press("#slider", f"Arrow{beyond}")
        assert highest() > limit
        assert page.is_hidden("#outcome")


def test_an_impossible_rate_is_refused_and_moves_nothing(page):
    for typed in ("150", "100", "-1", "0", "", "often", "1,000", "1 in 0", "0x10", "0.001"):
        reading.find(page, typed)
        assert "The threshold has not moved" in page.inner_text("#outcome")
        assert reading.threshold_of(page)[1] == 0.93


def swipe(page, selector, across, down):
    """Draw a finger over an element, and return how far down the screen that moved."""
    page.locator(selector).evaluate("part => part.scrollIntoView({block: 'center'})")
    box = page.locator(selector).bounding_box()
    x, y = box["x"] + 0.3 * box["width"], box["y"] + box["height"] / 2
    send = page.context.new_cdp_session(page).send
    for step in range(21):
        point = {"x": x + across * step / 20, "y": y + down * step / 20}
        kind = "touchMove" if step else "touchStart"
        send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return page.locator(selector).bounding_box()["y"] - box["y"]


def test_a_vertical_swipe_scrolls_and_a_sideways_one_moves_the_threshold(page):
    assert swipe(page, "#fmr", 100, 4) == pytest.approx(0, abs=2)
    assert (threshold := reading.threshold_of(page)[1]) != 0.93
    for chart, across, down in (("#fmr", 0, -120), ("#fnmr", 30, 120)):
        assert swipe(page, chart, across, down) / down > 0.5
        assert reading.threshold_of(page)[1] == threshold


def test_it_has_the_reports_words_and_colours(page):
    assert "Wrong matches" in page.inner_text("thead")
    assert "false" not in page.inner_text("main").lower()
    colours = [line.get_attribute("stroke") for line in page.locator("tbody line").all()]
    assert colours[1:] == [*PALETTE[:3]]
