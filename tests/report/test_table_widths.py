"""Every table of a report fits a phone and a sheet of paper, in a real browser."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.exhibits import Cell, Chapter, Section, Table
from evenface.util.wording import between, one_in, percent
from tests.end_to_end.browser import PHONE, opened

pytestmark = pytest.mark.slow

NAMES = ["Native Hawaiian or Other Pacific Islander, female", "W" * 60, "亚洲" * 12, "a", "b c"]
GROUPS = [*NAMES, *(f"group {letter}" for letter in "defghij")]
SYSTEMS = ["the_matcher_that_is_in_production_today", "v2", "v3"]
HEADINGS = """table => [...table.tBodies[0].rows[0].cells].slice(1).map(cell =>
    table.tHead.checkVisibility() ? table.tHead.rows[0].cells[cell.cellIndex].textContent
        : JSON.parse(getComputedStyle(cell, '::before').content))"""


def random_table(rng, number):
    """Return a table of any shape, with a count in each row that no other has."""

    def cell(kind):
        rate = 10 ** rng.uniform(-7, 0)
        text, detail = [
            (f"{one_in(rate)} ({percent(rate)})", between(rate / 2, rate)),
            (percent(rate), f"{percent(rate / 2)} to {percent(rate)}"),
            (f"{round(1 / rate) * 1000:,}", ""),
            (str(rng.choice(GROUPS)), one_in(rate)),
            ("Too few people to tell. About 1,200 would settle it", ""),
        ][kind]
        best, unsupported = (rng.random(2) < 0.3).tolist()
        return Cell(text, {}, detail, best, "worse" if best else "", unsupported)

    kinds = rng.choice(5, rng.choice([1, 2, 3, 4, 6, 9, 20]), p=[0.25, 0.3, 0.25, 0.1, 0.1])
    headings = ["Name", *rng.choice([*GROUPS, 'FMR "(%)"', "Wrong rejections"], len(kinds)), "Last"]
    rows = [
        [Cell.name(str(name)), *map(cell, kinds), Cell.count(7_000_000 + 10 * number + row)]
        for row, name in enumerate(rng.choice(GROUPS, 3))
    ]
    columns = {str(place): str(heading) for place, heading in enumerate(headings)}
    return Table(f"random_{number}", f"Table {number}", "", columns, rows)


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    small = Table("small", "Small", "", {"a": "Group", "b": "FMR"}, [[*map(Cell.name, "ab")]])
    return [small, *(random_table(rng, number) for number in range(40))]


@pytest.fixture(scope="module")
def page(tables, tmp_path_factory):
    """The first screen of three systems and twelve groups with a gate, and then those tables."""
    rng, row = np.random.default_rng(0), np.arange(9600)
    pairs = pd.DataFrame({"same": row % 2, "group": np.array(GROUPS)[row // 2 % len(GROUPS)]})
    alike = (pairs["group"] == NAMES[0]) & (pairs["same"] == 0)
    systems = {
        name: {"pairs": pairs.assign(score=rng.normal(apart * pairs["same"] + alike))}
        for apart, name in enumerate(SYSTEMS, 3)
    }
    keys = {"calibrators": [], "target_fmr": [0.01], "resamples": 100, "folds": 2}
    keys["confirm"] = ["unrelated_systems"]  # each system's scores are drawn apart
    result = evenface.measure(systems=systems, gate={"max_fmr_ratio": 2}, **keys)
    file, report = tmp_path_factory.mktemp("widths") / "report.html", result._report()
    further = [Chapter("Any table", [Section("Tables", tables)]), *report.closing_chapters()]
    file.write_text(report.page(further, {}), encoding="utf-8")
    with opened(file) as page:  # which checks the width of every table
        yield page


def test_on_a_phone_each_cell_keeps_its_heading_and_a_small_table_its_columns(page, tables):
    page.set_viewport_size({"width": PHONE, "height": 800})
    assert page.locator("table").count() > page.locator("#chapters table").count()
    shown = page.locator("#chapter-1 table")
    for place, table in enumerate(tables):
        assert shown.nth(place).evaluate(HEADINGS) == [*table.columns.values()][1:]
    assert shown.first.locator("thead").is_visible()


def test_the_last_column_of_every_table_is_printed(page, tables, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not on the PATH")
    page.emulate_media(media="print")
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    page.emulate_media(media="screen")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    counts = {row[-1].text for table in tables[1:] for row in table.rows}
    assert counts <= {*re.findall(r"7,000,\d{3}", text)}
