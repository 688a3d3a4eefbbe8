"""The whole verdict, as `summary.json` holds it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evenface.core.results import Results, Tables
from evenface.verdict import of_analyses
from evenface.verdict.answers import answer, leading
from evenface.verdict.beard_answers import Beards, beard_answer
from evenface.verdict.changes import choose_system
from evenface.verdict.choices import choose_calibrator
from evenface.verdict.findings import caveats, finding, pairs_counted
from evenface.verdict.gate import judge
from evenface.verdict.models import choose_model
from evenface.verdict.slips import at_chance, unlikely_thresholds
from evenface.verdict.today import at_your_fmr


def summarise(
    studies: Sequence[Results],
    comparisons: Mapping[str, pd.DataFrame],
    gate: Mapping[str, Any] | None,
    of_datasets: Mapping[str, Tables] | None = None,
    beards: Sequence[Beards] = (),
) -> dict[str, Any]:
    """Return the verdict on each study, on each data set's models, and the gate's result.

    `of_datasets` holds, for each data set with several models, the tables that span them.
    `answers` are those of the study that leads the report. A beard study leads only if it is alone.
    """
    spanning = list((of_datasets or {}).items())
    of_systems = {name: own["changes"] for name, own in spanning if len(own.get("matching", ()))}
    choices = {
        name: choose_model(name, own, studies[0].targets)
        for name, own in comparisons.items()
        if name not in of_systems
    }
    choices |= {name: choose_system(name, changes) for name, changes in of_systems.items()}
    whole: dict[str, Any] = {
        "studies": [
            {
                "dataset": results.dataset,
                "model": results.model,
                "findings": [finding(results, where) for where in results.wheres],
                "caveats": list(caveats(results)),
                "calibrator": choice,
                "warnings": [*at_chance(results), *unlikely_thresholds(results)],
                "counted": pairs_counted(results),
                "analyses": [
                    *of_analyses.findings(results),
                    *at_your_fmr(results, choice["recommended"]),
                ],
            }
            for results, choice in zip(studies, map(choose_calibrator, studies), strict=True)
        ],
        "models": list(choices.values()),
        "analyses": [found for one in spanning for found in of_analyses.findings(one)],
        "gate": judge(studies, gate, spanning) if gate else None,
    }
    for results, study in zip(studies, whole["studies"], strict=True):
        study["warnings"] += [one["text"] for one in study["analyses"] if one.get("warns")]
        study["answers"] = answer(results, study, whole)
    whole["beard_studies"] = [{"answers": beard_answer(study)} for study in beards]
    candidates = [study["answers"] for study in whole["studies"] or whole["beard_studies"]]
    whole["answers"] = leading(candidates, whole["gate"])
    return dict(_plain(whole))


def _plain(value: Any) -> Any:
    """Return what JSON can hold: a number that is undefined or has no bound becomes null."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
