"""A study gives the tables that the release gave."""

import pandas as pd
import pytest

from evenface.analyses import schemas
from evenface.exhibits.findings import GateSettings
from evenface.report.summary import summarise
from evenface.report.summary_file import as_json
from evenface.study.results import Results
from evenface.workflow.steps.tables import read_table
from tests.end_to_end.runs import read
from tests.stored_files import study
from tests.stored_files.history import FROZEN

INTERVALS = ["fmr_low", "fmr_high", "fnmr_low", "fnmr_high"]
SUPPORT = ["supported", "fmr_supported", "fnmr_supported", "people_needed"]
ESTIMATES = {
    "operating_points.csv": [*INTERVALS, *SUPPORT],
    "without_label_errors.csv": [*INTERVALS, *SUPPORT],
    "fmr_matrix.csv": [*INTERVALS, *SUPPORT],
    "metrics.csv": ["ci_low", "ci_high"],
    "beard_fmr.csv": ["ci_low", "ci_high", *INTERVALS],
    "gaps.csv": [
        *("best_group", "best", "ratio", "ratio_low", "ratio_high", "gap", "gap_low", "gap_high"),
        *("significant", "raised_group", "raised"),
    ],
    "saved_thresholds.csv": [
        *("logit", "impostors", "effective_impostors", "held_out_fmr", "held_out_fnmr"),
        "withheld_because",
    ],
}
"""The columns that rest on a method of inference. They must exist, and may hold other values."""
FILLED_IN = {"failed_share", "fnmr_with_failures"}
"""The release left these empty for a `report_by` entry."""


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The release pooled all pairs by default."""
    return study.tables(study.run(tmp_path_factory.mktemp("study"), population="pairs"))


@pytest.mark.parametrize("name", [*study.TABLES, "saved_thresholds.csv"])
def test_a_table_keeps_its_columns_and_values(name, tables):
    found, released = tables[name], read(FROZEN / "tables" / f"{name}.gz")
    assert list(found)[: released.shape[1]] == list(released)
    fixed = [column for column in released if column not in ESTIMATES.get(name.split("/")[-1], ())]
    for column in FILLED_IN.intersection(released):
        found = found.assign(**{column: found[column].where(released[column].notna())})
    # Processors round float32 products differently. No count here is large enough to hide in that.
    pd.testing.assert_frame_equal(
        found[fixed], released[fixed], check_dtype=False, rtol=1e-5, atol=1e-6
    )


def test_the_release_s_tables_still_give_a_verdict():
    names = "metrics", "operating_points", "gaps"
    old = [
        read_table(FROZEN / f"tables/every/external/{name}.csv.gz", schemas()[name])
        for name in names
    ]
    targets = sorted(old[1]["target_fmr"].dropna().unique())
    gate = GateSettings.of({"max_fnmr": 1})
    verdict = as_json(summarise([Results("every", "external", targets, *old)], gate))
    everyone = old[1].query("calibrator == 'raw' and attribute == 'group' and group == 'all'")
    findings = verdict["studies"][0]["findings"]
    assert [one["fnmr"]["everyone"] for one in findings] == everyone["fnmr"].tolist()
    assert verdict["gate"]["checks"]
