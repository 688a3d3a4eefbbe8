"""Reading the explorer as its user does, and as someone who opens its source would."""

import base64
import gzip
import json
import re

import numpy as np

from evenface.exhibits.display_names import calibrator_label, group_label
from evenface.util.wording import percent

TABLE = """() => Object.fromEntries([...document.querySelectorAll('tbody tr')].map(row => [
    row.cells[0].textContent,
    [...row.cells].slice(1).map(cell => ['.rate', '.count'].map(
        part => cell.querySelector(part).textContent)),
]))"""
COUNTS = {"fmr": ("false_matches", "impostors"), "fnmr": ("false_non_matches", "genuine")}


def data_of(text):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', text)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def threshold_of(page):
    """Return the rule's words and the threshold."""
    words, number = page.inner_text("#rule b").rsplit(" ", 1)
    return words, float(number)


def errors_of(page):
    """Return each row's false matches and false non-matches."""
    return {
        name: [int(count.split()[0].replace(",", "")) for _, count in cells]
        for name, cells in page.evaluate(TABLE).items()
    }


def find(page, limit, rate="fmr", whom="groups"):
    """Ask for the threshold that keeps a rate within a limit."""
    page.fill("#limit", "")
    page.select_option("#rate", rate)
    page.select_option("#whom", whom)
    page.fill("#limit", limit)
    page.press("#limit", "Enter")


def check_operating_points(page, points, withheld=()):
    """Press every button of every view, and compare the table with `operating_points.csv`."""
    page.wait_for_selector("body.ready")
    for (method, attribute), own in points.groupby(["calibrator", "attribute"], sort=False):
        for menu, label in (("#method", calibrator_label(method)), ("#view", attribute)):
            if page.input_value(menu) != label:
                page.select_option(menu, label)
        for number, (_, rows) in enumerate(own.groupby((own["group"] == "all").cumsum())):
            page.locator("#marks button").nth(number).dispatch_event("click")
            shown, rows = page.evaluate(TABLE), rows[~rows["group"].isin(withheld)]
            assert list(shown) == [*map(group_label, rows["group"], rows["attribute"])]
            low, high = sorted(rows.iloc[0][["threshold", "lowest_match"]].ffill())
            assert low - 1e-3 * (low == high) <= threshold_of(page)[1] <= high + (low == high)
            for (_, row), cells in zip(rows.iterrows(), shown.values(), strict=True):
                for rate, (text, count) in zip(COUNTS, cells, strict=True):
                    _check(row, rate, text, count)


def _check(row, rate, text, count):
    if np.isnan(row[rate]):
        assert count == "no pairs"
        return
    value = percent(row[rate]) if row[rate] else "none seen"
    assert text == value + "†" * (not row[f"{rate}_supported"])
    assert count.startswith("{:,} of {:,} pairs".format(*row[list(COUNTS[rate])]))
    assert count.endswith(percent(row[f"{rate}_high"]))
