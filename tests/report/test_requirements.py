"""`gate.standard` on simulated scores: its table, and where the pages show it."""

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import evenface
from tests.report.test_gate import QUICK, scores

STANDARD = {"standard": "sp800-63a-4"}


def rows_of(result):
    return result.requirements.set_index(["requirement", "attribute"])


@pytest.fixture(scope="module")
def overridden():
    table = scores(a=200, b=200)
    table.loc[(table["sex"] == "f") & (table["same"] == 0), "score"] += 0.5
    gate, report = STANDARD | {"max_fmr": 0.05}, {"tester": "Quality <assurance>"}
    return evenface.measure(table, gate=gate, report=report, report_by=["sex"], **QUICK)


def test_each_requirement_has_its_limit_and_outcome(overridden):
    rows = rows_of(overridden)
    assert list(overridden.requirements)[:5] == [
        "requirement",
        "attribute",
        "limit",
        "value",
        "outcome",
    ]
    assert rows["outcome"].groupby(rows["outcome"]).groups["broken"].tolist() == [
        ("max_fnmr", ""),
        ("max_fmr_over_everyone", "sex"),
    ]
    fmr = rows.loc["max_fmr", ""]
    assert (fmr["limit"], fmr["standard_limit"], fmr["outcome"]) == (0.05, 0.0001, "kept")
    assert fmr["value"] == overridden.operating_points["fmr"].iloc[0]
    assert rows.loc[("max_fmr_over_everyone", "sex"), "group"] == "f"
    untested = rows.index[rows["outcome"] == "not_tested"]
    assert {*untested.get_level_values("attribute")} == {"", "age", "skin tone"}
    assert {"max_fpir", "max_iapar", "iso_30107_3"} < {*untested.get_level_values("requirement")}


def test_the_pages_show_the_table_and_the_tester(overridden, tmp_path):
    overridden.write_brief(tmp_path / "brief.pdf")
    last = " ".join(PdfReader(tmp_path / "brief.pdf").pages[-1].extract_text().split())
    page = overridden._report().page([], {})
    for words in ("SP 800-63A-4", "no statement of conformity", "Not tested", "ignature", "IAPAR"):
        assert words in last
        assert words in page
    assert "Quality <assurance>" in last
    assert "Quality &lt;assurance&gt;" in page


def test_without_a_threshold_the_standard_is_judged_at_its_own_fmr():
    random, person = np.random.default_rng(0), np.arange(400).repeat(3)
    people = pd.DataFrame({"identity": person, "sex": np.where(person % 2, "f", "m")})
    people["path"] = people.index.map("{}.jpg".format)
    vectors = random.normal(size=(400, 64))[person] + 0.75 * random.normal(size=(1200, 64))
    keys = QUICK | {"thresholds": [], "gate": STANDARD, "group_by": ["sex"]}
    result = evenface.measure(people, vectors, **keys)
    assert {check["target_fmr"] for check in result.summary["gate"]["checks"]} == {0.0001}
    rows = rows_of(result)
    assert rows.loc[("max_fmr", ""), "outcome"] == "kept"
    assert ("max_fmr_over_everyone", "sex") not in rows.index
    small = evenface.measure(people[:300], vectors[:300], **keys)
    assert small.summary["gate"]["outcome"] == "unproven"
    assert rows_of(small).loc[("max_fmr", ""), "outcome"] == "unproven"
