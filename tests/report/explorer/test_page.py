"""The explorer in a real browser, and what its file holds."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.report.explorer import page as explorer
from evenface.util.wording import one_in, percent
from tests.end_to_end.browser import check_tables_fit, offline
from tests.report.explorer import reading
from tests.study import brute_force

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=document.title='run'>"
GROUPS = [(MARKUP, 24), ("$$x^2$$ {{ 7*7 }} 亚洲 " + "long" * 30, 14), ("The Smiths", 3)]
PLACES = """async thresholds => {
    await charts.fmr.view.ready;
    return thresholds.map(threshold => charts.fmr.view.frame.x_scale.compute(threshold));
}"""
QUICK = {"resamples": 100, "folds": 2, "target_fmr": [0.01, 0.05]}


@pytest.fixture(scope="module")
def photos():
    table, vectors = brute_force.people_of(2, GROUPS, (3, 6))
    table["email"] = table["identity"] + "@example.org"
    keys = {"report_by": ["glasses", "email"], "population": "equal", "report": {"title": MARKUP}}
    result = evenface.measure(table, vectors, calibrators=[], thresholds=[0.6], **keys, **QUICK)
    return result, table, brute_force.all_pairs(table, vectors)


@pytest.fixture(scope="module")
def distances():
    """Whole numbers, so that many tie at any threshold."""
    rng, same = np.random.default_rng(0), np.arange(1600) % 2
    scores = pd.DataFrame({"score": rng.normal(60 - 25 * same, 8).round(), "same": same})
    scores["group"] = rng.choice(["a", "b"], 1600)
    keys = {"higher_is_same": False, "thresholds": [45], "match_rule": "<="}
    return evenface.measure(scores, calibrators=["beta"], **keys, **QUICK), scores


@pytest.fixture(scope="module")
def browser(photos, distances, tmp_path_factory):
    file = tmp_path_factory.mktemp("explorer") / "explore.html"
    studies = [replace(photos[0]._results, model=MARKUP), distances[0]._results]
    file.write_text(explorer.render(MARKUP, studies), encoding="utf-8")
    with offline(file) as page:
        page.wait_for_selector("body.ready")
        yield page


def showing(page, study, view=0):
    for menu, index in (("#study", study), ("#method", 0), ("#view", view)):
        if page.is_enabled(menu):
            page.select_option(menu, index=index)
    page.locator("#marks button").first.dispatch_event("click")
    return page


def test_the_buttons_give_the_operating_points(browser, photos, distances):
    small = ["The Smiths", *photos[1]["email"]]
    reading.check_operating_points(showing(browser, 0), photos[0].operating_points, small)
    reading.check_operating_points(showing(browser, 1), distances[0].operating_points)


def test_the_slider_gives_the_counts_of_every_pair(browser, photos):
    page, seen = showing(browser, 0), set()
    for key in ("ArrowRight", "PageDown", "PageDown", "Home", "End"):
        page.press("#slider", key)
        seen.add(threshold := reading.threshold_of(page)[1])
        expected = brute_force.counts(photos[2], threshold).rename({"all": "Everyone"})
        expected = expected.drop("The Smiths")[["false_matches", "false_non_matches"]]
        assert reading.errors_of(page) == expected.T.to_dict("list")
        assert "likely" not in page.inner_text("tbody")
    assert len(seen) == 5


def test_dragging_the_line_to_the_right_admits_greater_distances(browser, distances):
    page, scores = showing(browser, 1), distances[1]
    assert reading.threshold_of(page) == ("at most", 45)
    page.locator("#fmr").scroll_into_view_if_needed()
    start, end = page.evaluate(PLACES, [45, 52])
    box = page.locator("#fmr").bounding_box()
    page.mouse.move(box["x"] + start, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + end, box["y"] + 100, steps=3)
    page.mouse.up()
    words, threshold = reading.threshold_of(page)
    assert (words, threshold) == ("at most", pytest.approx(52, abs=0.5))
    wrong = ((scores["score"] <= threshold) != scores["same"]).groupby(scores["same"]).sum()
    assert reading.errors_of(page)["Everyone"] == wrong.tolist()
    page.press("#slider", "ArrowRight")
    assert reading.threshold_of(page)[1] > threshold


def test_a_typed_target_is_met_and_another_calibrator_keeps_to_it(browser):
    page = showing(browser, 1)
    reading.find(page, "10", whom="everyone")
    assert 50 < (raw := reading.errors_of(page)["Everyone"][0]) <= 80
    page.select_option("#method", "Beta")
    assert raw - 20 < reading.errors_of(page)["Everyone"][0] <= raw


def test_users_text_stays_text_and_fits_a_phone(browser):
    page = showing(browser, 0)
    assert page.title() == f"{MARKUP}: explorer"
    assert page.inner_text("h1") == MARKUP
    assert page.input_value("#study") == f"{MARKUP} on data"
    assert {*page.locator("tbody th").all_text_contents()} >= {GROUPS[0][0], GROUPS[1][0]}
    assert page.locator("img").count() == 0
    check_tables_fit(page)
    page.set_viewport_size({"width": 1280, "height": 720})


def test_the_script_writes_rates_as_the_report_does(browser):
    rates = [n / pairs for pairs in (32, 800, 3200, 10**6 + 3) for n in range(1, 33)]
    rates += [1 - rate for rate in rates]
    assert browser.evaluate("rates => rates.map(percent)", rates) == [*map(percent, rates)]
    rates = [rate for rate in rates if rate] + [1 / n for n in range(1, 1300)]
    assert browser.evaluate("rates => rates.map(oneIn)", rates) == [*map(one_in, rates)]


def test_the_file_holds_no_person_no_small_cell_and_no_pairs_score(photos, tmp_path):
    result, table, pairs = photos
    result.write_explorer(tmp_path / "explore.html")
    text = (tmp_path / "explore.html").read_text(encoding="utf-8")
    [study] = reading.data_of(text)
    assert set(table["email"]) <= set(result.operating_points["group"])
    assert not re.search(r"example\.org|Smiths|\bp\d", str(study))
    assert not re.search(r"example\.org|Smiths", text)
    groups, _, emails = study["methods"][0]["views"]
    assert (groups["withheld"], emails["withheld"]) == (1, 41)
    assert np.abs(pairs[["score"]].to_numpy() - groups["thresholds"]).min() > 1e-12
    assert "Copyright (c) Anaconda, Inc., and Bokeh Contributors" in text


def of_a_billion_pairs(results, methods, cells):
    """Return results in which each of many cells has weighted rates that do not compress."""
    rng, tables = np.random.default_rng(0), {}
    for name in ("operating_points", "error_curves"):
        own = results.tables[name].query("attribute == 'group' and group == 'all'")
        names = pd.DataFrame({"group": ["all", *(f"value {n}" for n in range(cells))]})
        own = own.drop(columns=["calibrator", "group"]).assign(impostors=10**9, genuine=10**7)
        own = names.merge(own, "cross") if name == "error_curves" else own.merge(names, "cross")
        tables[name] = pd.DataFrame({"calibrator": methods}).merge(own, "cross")
    curves = tables["error_curves"]
    for rate, (errors, pairs) in reading.COUNTS.items():
        curves[errors] = rng.integers(curves[pairs])
        curves[rate] = curves[rate].where(curves["group"] == "all", rng.random(len(curves)))
    return replace(results, operating_points=tables["operating_points"], tables=tables)


def test_a_billion_pairs_in_many_cells_stay_under_5_mb(photos):
    results = of_a_billion_pairs(photos[0]._results, ["raw", "beta", "platt", "faircal"], 250)
    text = explorer.render("Large", [results])
    assert 3e6 < len(text.encode()) < 5e6
    for method in reading.data_of(text)[0]["methods"]:
        [view] = method["views"]
        assert (len(view["names"]), len(view["marks"])) == (251, 3)
        assert len(view["thresholds"]) > 40


def test_a_breakdown_that_cannot_fit_says_so(photos, monkeypatch):
    monkeypatch.setattr(explorer, "MOST_POINTS", 200)
    results = of_a_billion_pairs(photos[0]._results, ["raw"], 30)
    [view] = reading.data_of(explorer.render("Large", [results]))[0]["methods"][0]["views"]
    assert (view["crowded"], view["names"]) == (True, ["Everyone"])
