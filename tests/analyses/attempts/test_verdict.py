"""What is said of a log: its answers, its gate, its pages, and the workflow that writes them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import yaml
from pypdf import PdfReader

import evenface
from benchmarks.simulations.logs import Year
from evenface.errors import InputError
from tests.end_to_end.runs import ROOT, read, snakemake

RATES = (0.1, 0.1, 0.3)
RISING = Year(users=(400, 400, 300), first_rejected=RATES, doubled_from=8, alike=30).log(0)
STEADY = Year(users=(300, 300), first_rejected=(0.15, 0.15), alike=30, attacks=0.05).log(0)


def gate_on(log, gate, **keys):
    return evenface.measure(log, gate=gate, **keys).summary["gate"]


def broken(gate):
    return {(c["limit"], c["group"]) for c in gate["checks"] if c["outcome"] == "broken"}


def test_a_reference_that_takes_the_whole_log_is_said_to_hide_any_rise():
    said = str(evenface.measure(RISING, reference_until="2062-06-30"))
    assert "No month follows the reference, so no rise could show." in said


def test_the_answers_name_the_group_and_the_rise(tmp_path):
    desk = np.where(RISING["identity"] == "user-0000007", "Ada Quill", RISING["device"].astype(str))
    result = evenface.measure(RISING.assign(device=desk), report_by=["device"])
    answers, [rise, *_] = result.summary["answers"], result.summary["analyses"]
    assert "'south' are turned away" in answers["who"]
    assert (rise["group"], rise["rate"], rise["first_period"]) == (
        "east",
        "first_rejected",
        "2026-09-01",
    )
    assert result.summary["warnings"] == [rise["text"]]
    assert "what changed in September 2026" in answers["what_to_do"]
    result.write_brief(tmp_path / "brief.pdf")
    pages = PdfReader(tmp_path / "brief.pdf").pages
    brief = " ".join(" ".join(page.extract_text() for page in pages).split())
    for text in result._report().page([], {}), brief:
        assert "says nothing of false matches" in text
        assert "What has risen" in text
        assert "user-0" not in text
        assert "Quill" not in text + json.dumps(result.summary)
    assert result.pseudonyms["name"].tolist() == ["Ada Quill"]


def test_the_manuals_recipe_fails_a_log_that_turns_a_group_away():
    page = (ROOT / "docs" / "vendors.md").read_text().partition("## Watching a deployed")[2]
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    keys = config["datasets"]["live"]
    del keys["table"]
    assert ("max_fnmr", "south") in broken(gate_on(RISING, config["gate"], **keys))


def test_without_retries_the_two_rates_are_one():
    rates = evenface.measure(STEADY.drop(columns="transaction")).attempts.set_index("rate")
    own = STEADY[STEADY["attack"] == 0]
    assert rates["value"]["first_rejected"].tolist() == rates["value"]["turned_away"].tolist()
    assert rates["errors"]["turned_away"].max() == (own["accepted"] == 0).sum()


def test_the_limits_judge_turned_away_attacks_and_drift():
    limits = {"max_fnmr": 0.06, "max_fnmr_over_everyone": 1.5, "max_iapar": 0.01, "max_drift": 1.5}
    found = broken(gate_on(RISING, limits))
    assert {("max_fnmr", "south"), ("max_fnmr_over_everyone", "south")} <= found
    assert {("max_iapar", "all"), ("max_drift", "east")} <= found
    assert not {("max_fnmr", "north"), ("max_drift", "north"), ("max_drift", "south")} & found
    assert gate_on(STEADY, limits | {"max_iapar": 0.2, "max_drift": 2})["passed"]


@pytest.mark.parametrize(
    ("limit", "log", "keys"),
    [
        ({"max_fmr": 0.9}, STEADY, {}),
        ({"max_fmr_ratio": 100}, STEADY, {}),
        ({"max_iapar": 0.9}, STEADY.query("attack == 0").drop(columns="attack"), {}),
        ({"max_drift": 100}, STEADY, {"reference_until": "2026-12-31"}),
        ({"max_drift": 100}, STEADY.query("attack == 1 or time > '2026-06-01'"), {}),
        ({"max_drift": 100}, STEADY.query("group == 'north' or time > '2026-06-01'"), {}),
        ({"max_fnmr_ratio": 100}, STEADY, {"group_by": []}),
    ],
)
def test_what_a_log_cannot_show_does_not_pass(limit, log, keys):
    assert gate_on(log, {"max_fnmr": 0.9, **limit}, **keys)["outcome"] == "unproven"


def test_a_standard_judges_what_a_log_can_show():
    log = STEADY.drop(STEADY.index[STEADY["attack"] == 1][200:])
    log.loc[log["attack"] == 1, "accepted"] = (np.arange(200) < 14).astype(int)
    result = evenface.measure(log, gate={"standard": "sp800-63a-4"})
    outcomes = result.requirements.groupby("requirement")["outcome"].first()
    assert outcomes["max_fmr"] == outcomes["max_fmr_over_everyone"] == "not_tested"
    assert outcomes["max_fnmr"] == outcomes["max_iapar"] == "broken"  # 7% is not under 7%
    assert outcomes["max_fnmr_over_everyone"] == "kept"
    assert "No limit on false matches was judged" in result.summary["gate"]["text"]


def test_a_reference_before_the_log_is_refused():
    with pytest.raises(InputError, match="before the log's first month"):
        evenface.measure(STEADY, reference_until="2025-12-31")


@pytest.mark.slow
def test_the_workflow_takes_a_log_beside_scores_and_forgets_a_user(tmp_path):
    log = STEADY.drop(columns="attack")[STEADY["attack"] == 0]
    log = log.assign(
        group=log["group"].astype(str).mask(log["identity"] == "user-0000007", "Quill")
    )
    log.to_csv(tmp_path / "log.csv", index=False)
    same = np.arange(2000) % 2
    scores = pd.DataFrame({"same": same, "score": np.random.default_rng(0).normal(6 * same)})
    scores = scores.assign(
        identity_a=scores.index + 1, identity_b=scores.index + 5001 - 5000 * same
    )
    scores.to_csv(tmp_path / "scores.csv", index=False)
    lab = {"format": "scores", "pairs": "scores.csv", "calibrators": [], "thresholds": [3]}
    live = {"format": "attempts", "table": "log.csv", "period": "quarter"}
    gate = {"max_fmr": 0.05, "max_fnmr": 0.2, "min_people": 10}
    config, results = {"gate": gate, "datasets": {"lab": lab, "live": live}}, tmp_path / "results"
    snakemake(tmp_path, config)
    expected = evenface.measure(log, period="quarter").attempts
    pd.testing.assert_frame_equal(read(results / "live/attempts.csv"), expected, check_dtype=False)
    checks = json.loads((results / "summary.json").read_text())["gate"]["checks"]
    assert {check["dataset"] for check in checks if check["limit"] == "max_fnmr"} == {"lab", "live"}

    def holding(name):
        files = (file for file in results.rglob("*") if file.is_file())
        return {file.relative_to(results).as_posix() for file in files if name in file.read_bytes()}

    assert holding(b"user-0000007") == {"live/inputs/labels.csv"}
    assert {"pseudonyms.csv", "live/attempts.csv"} <= holding(b"Quill")
    assert not [
        f for f in holding(b"Quill") if f.endswith(("html", "summary.json")) or "tables/" in f
    ]
    log[log["group"] != "Quill"].to_csv(tmp_path / "log.csv", index=False)
    snakemake(tmp_path, config, drawn=False)
    assert holding(b"Quill") == holding(b"user-0000007") == set()
