"""`summary.json` keeps its keys, and the last lines of a run can be read from it."""

import json
import math
from dataclasses import dataclass

import numpy as np

from evenface.exhibits.findings import Finding, GateSettings
from evenface.report.contributions import AnalysisFinding
from evenface.report.summary import summarise
from evenface.report.summary_file import as_json, read_outcome
from tests.report.small_results import Rates, study

GATE = GateSettings.of({"max_fmr": 0.01})
UNEVEN = Rates({"a": 0.0, "b": 0.02})


def test_the_keys_are_those_of_format_version_5():
    stored = json.loads(json.dumps(as_json(summarise([study(UNEVEN)], GATE)), allow_nan=False))
    [first], [check, *_] = stored["studies"], stored["gate"]["checks"]
    [finding] = first["findings"]
    for part, keys in [
        (
            stored,
            "format_version warnings confirmed notes studies models analyses gate beard_studies "
            "answers",
        ),
        (first, "dataset model findings caveats calibrator warnings counted analyses answers"),
        (finding, "target_fmr threshold fmr fnmr reached more_people_needed text"),
        (
            finding["fmr"],
            "everyone named_group worst_group worst best_group best ratio ratio_low ratio_high "
            "raised_group",
        ),
        (first["calibrator"], "recommended clearly_better harms text for_level_rates"),
        (
            check,
            "dataset model target_fmr threshold limit attribute group allowed value value_low "
            "value_high outcome passed people people_needed text",
        ),
        (
            stored["answers"],
            "dataset model subject who how_much why what_to_do details named unsure spared "
            "target_fmr threshold fix",
        ),
    ]:
        assert list(part) == keys.split()
    assert (finding["fmr"]["ratio"], finding["fmr"]["ratio_high"]) == (None, None)


def test_a_new_kind_of_finding_is_stored_whole():
    @dataclass(frozen=True)
    class Slow(Finding):
        seconds: tuple

    finding = Slow((np.float32(0.5), np.int64(2), math.inf), text="It is slow.", warns=True)
    stored = as_json(AnalysisFinding(dataset="d", analysis="speed", finding=finding))
    assert json.dumps(stored) == (
        '{"dataset": "d", "analysis": "speed", "seconds": [0.5, 2, null], '
        '"text": "It is slow.", "warns": true}'
    )


def test_the_outcome_is_read_back(tmp_path):
    file = tmp_path / "summary.json"
    studies = [study(Rates({"a": 0.005})), study(UNEVEN, model="other")]
    summary = summarise(studies, GATE, warnings=["A demonstration."])
    stored = as_json(summary)
    stored["studies"][0]["warnings"] = ["A slip."]
    file.write_text(json.dumps(stored))
    outcome = read_outcome(file)
    assert (outcome.gate_passed, outcome.gate_text) == (False, summary.gate.text)
    assert (outcome.leading.model, outcome.study_count) == ("other", 2)
    assert outcome.leading.answers["who"] == summary.answers.who.text
    assert outcome.warnings == ["A demonstration."]
    assert outcome.study_warnings == ["A slip."]

    file.write_text(json.dumps(as_json(summarise([]))))
    assert (read_outcome(file).leading, read_outcome(file).gate_passed) == (None, None)
