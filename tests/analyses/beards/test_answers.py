"""The answers of a beard study, and the first screen that it leads, from stated rates."""

import io

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from evenface.analyses.beards import findings
from evenface.exhibits.standalone import StandaloneResults
from evenface.report.brief import brief
from evenface.report.first_screen import first_screen_of
from evenface.report.settings import ReportSettings
from evenface.report.summary import summarise
from evenface.report.summary_file import as_json


def beard_study(rates):
    rows = [(*key, fmr, 0.85 * fmr, 1.15 * fmr) for key, fmr in rates.items()]
    table = pd.DataFrame(rows, columns=["group", "category", "fmr", "ci_low", "ci_high"])
    table = table.assign(supported=1, threshold=0.4, pairs=10**7, genuine=0, fnmr_supported=0)
    table[["fnmr", "fnmr_low", "fnmr_high"]] = np.nan
    settings = {"dataset": "d", "reference_group": "R", "fmr": 0.001}
    study = {"name": "men", "settings": settings, "model": "m", "data_format": "embeddings"}
    counts = pd.DataFrame({"group": ["R"], "photos": 10, "kept": 9, "left_out_more": 0})
    tables = {"beard_fmr": table, "counts": counts}
    return findings.answers(StandaloneResults(**study, tables=tables))


def test_a_reference_group_that_is_itself_the_worst_is_named():
    answers = beard_study({("R", "all"): 1e-3, ("O", "all"): 5e-5}).answers
    assert "'R' are mistaken for one another most often" in answers.who.text
    assert "against 1 in 20,000 for everyone in 'O'" in answers.how_much.text


def test_a_gap_between_beards_shows_though_none_is_far_above_the_reference():
    answers = beard_study({("R", "all"): 1e-3, ("R", "CS-CS"): 11e-4, ("R", "CS-CA"): 1e-4}).answers
    assert "no beard on both" in answers.who.text
    assert "1 in 10,000" in answers.why.text
    assert not beard_study({("R", "all"): 1e-3, ("O", "all"): 8e-4}).answers.named


@pytest.mark.parametrize(("overall", "marked"), [(13e-4, []), (4e-3, ["O"])])
def test_a_groups_overall_rate_is_marked_only_if_that_is_raised(overall, marked):
    study = beard_study({("R", "all"): 1e-3, ("O", "all"): overall, ("O", "S2S-S2S"): 8e-3})
    assert "'O'" in study.answers.who.text
    rows = study.evidence().tables[0].table.rows
    assert [row[0].text for row in rows if row[1].change] == marked


@pytest.mark.parametrize(("own", "category"), [(41e-4, "all"), (8e-3, "CA-CA")])
def test_a_groups_only_measured_category_is_named_only_if_it_is_above_the_group(own, category):
    answers = beard_study({("R", "all"): 1e-3, ("O", "all"): 4e-3, ("O", "CA-CA"): own}).answers
    assert answers.category == category
    assert ("chin beard" in answers.who.text) == (category != "all")


def test_a_beard_study_alone_leads():
    rates = {("R", "all"): 0.01, ("O", "all"): 0.05, ("O", "CS-CS"): 0.01, ("O", "S2S-S2S"): 0.2}
    summary = summarise([], standalone_studies=[beard_study(rates)])
    stored = as_json(summary)
    answers = stored["answers"]
    assert stored["beard_studies"] == [{"answers": answers}]
    assert (answers["beard_study"], answers["category"]) == ("men", "S2S-S2S")
    assert "'O'" in answers["who"]
    assert "a full beard on both" in answers["who"]
    assert "20% of" in answers["how_much"]
    assert "the rate is 1% " in answers["why"]
    front = first_screen_of(ReportSettings(title="Beards"), summary, [])
    first_page = PdfReader(io.BytesIO(brief(front))).pages[0].extract_text()
    assert answers["who"] in " ".join(first_page.split())
