import numpy as np
import pandas as pd
import pytest

from evenface.analyses.paper_metrics.evaluation import METRIC_COLUMNS
from evenface.exhibits.findings import GateSettings
from evenface.report.gate import judge
from evenface.report.study_verdict import study_verdict
from evenface.study.results import Results
from tests.analyses.error_rates.simulated import Simulator


@pytest.fixture(scope="module")
def simulator():
    return Simulator((60, 60, 60, 10), photos=10, folds=5)


def results(simulator, shifts, target=0.01):
    points, gaps = simulator.audit(0, shifts, [target])
    points = points[~points["group"].isin(["mixed", "unknown"])].assign(failed_share=0)
    tables = (table.assign(calibrator="raw") for table in (points, gaps))
    metrics = pd.DataFrame(
        [("raw", "all", "pooled", "identities", 190, *[np.nan] * 4)], columns=METRIC_COLUMNS
    )
    return Results("staff", "ours", [target], metrics, *tables)


def finding(study):
    return study_verdict(study).findings[0]


def test_a_clear_gap_names_its_group(simulator):
    found = finding(results(simulator, (0, 1.5, 0, 0)))
    assert found.fmr.named_group == "b"
    assert "Clearly more false matches than the others together: 'b' at" in found.text


def test_no_gap_is_not_called_fair_and_a_small_group_is_told_its_need(simulator):
    found = finding(results(simulator, (0, 0, 0, 0)))
    assert found.fmr.named_group is None
    assert "no proof that they are equal" in found.text
    # Its 10 people give 450 listed impostor pairs, and 1% takes 1,000: 23 people.
    assert found.more_people_needed == {"d": 13}


def test_a_target_beyond_the_data_is_called_so(simulator):
    assert "too small to measure this FMR" in finding(results(simulator, (0,) * 4, 1e-5)).text


@pytest.mark.parametrize(
    ("shift", "gate", "passed"),
    [
        (1.5, {"max_fmr_ratio": 3}, False),
        (1.5, {"max_fmr_ratio": 1.2, "judge_on": "lower_limit"}, False),
        (0, {"max_fmr_ratio": 1.2, "judge_on": "lower_limit", "min_people": 11}, True),
        (0, {"max_fmr_ratio": 3, "judge_on": "upper_limit"}, False),
        (1.5, {"max_fmr_ratio": 1000, "min_people": 11}, True),
        (0, {"max_fmr": 0.2, "max_fnmr": 0.5}, True),
        (0, {"max_fmr": 0.2, "max_fnmr": 0.001}, False),
        (0, {"max_fmr": 0.02}, False),  # the small group cannot be shown to keep it
    ],
)
def test_the_gate(simulator, shift, gate, passed):
    gate = GateSettings.of(gate)
    assert judge([results(simulator, (0, shift, 0, 0))], gate).passed is passed


def test_what_cannot_be_measured_does_not_pass(simulator):
    gate = GateSettings.of({"max_fmr": 0.5})
    study = results(simulator, (0, 0, 0, 0))
    study.operating_points.loc[study.operating_points["group"] == "d", "fmr"] = np.nan
    assert "cannot be measured" in judge([study], gate).text
    assert "too small for this target" in judge([results(simulator, (0,) * 4, 1e-5)], gate).text
    assert not judge([], gate).passed


def test_failures_count_in_the_gate_and_are_named_in_the_verdict(simulator):
    study = results(simulator, (0, 0, 0, 0))
    points = study.operating_points
    points["failed_share"] = np.where(points["group"] == "c", 0.7, 0)
    gate = GateSettings.of({"max_fnmr": 0.5})
    assert "FNMR of 'c', failures included, is 7" in judge([study], gate).text
    assert "cost 'c' most: 70.00%" in study_verdict(study).caveats[0]


def test_a_tiny_group_with_the_worst_rate_hides_no_proven_gap():
    found = finding(results(Simulator((200, 200, 200, 4), photos=6, folds=2), (0, 1, 0, 2.5)))
    assert found.fmr.gap.worst_group == "d"
    assert (found.fmr.named_group, found.fmr.raised_group) == ("b", "b")
    assert "High, but not sure: 'd'" in found.text
