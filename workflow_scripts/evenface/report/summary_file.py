"""The layout of `summary.json`: the one place that writes its keys, and that reads them back.

Snakemake's own process imports this for a run's last lines, so it must not need pandas.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evenface.exhibits.answers import Answers
from evenface.exhibits.findings import INLINE, NOT_STORED, OPTIONAL, Finding
from evenface.util.wording import QUESTIONS

STORED_AS = {"standalone_studies": "beard_studies"}
"""The fields whose keys in the file differ from their names."""


def as_json(value: object) -> Any:
    """Return a `Summary`, or any part of one, in the plain values that JSON can hold.

    A dataclass gives a key for each field, but see `exhibits/findings.py`. A number that is
    undefined or has no bound becomes None.
    """
    if is_dataclass(value):
        value = _stored_fields(value)
    if isinstance(value, Mapping):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _stored_fields(result: Any) -> dict[str, Any]:
    stored: dict[str, Any] = {}
    for field in fields(result):
        value = getattr(result, field.name)
        if field.metadata == INLINE:
            stored |= as_json(value) or {}
        elif field.metadata == OPTIONAL and value == field.default:
            continue
        elif field.metadata != NOT_STORED:
            stored[STORED_AS.get(field.name, field.name)] = value
    if isinstance(result, Finding):  # its values first, and then its words
        words = {key: stored.pop(key) for key in ("text", "warns") if key in stored}
        return stored | words
    if isinstance(result, Answers):
        opening = _sentences(result)
        return opening | {key: value for key, value in stored.items() if key not in opening}
    return stored


def _sentences(answers: Answers) -> dict[str, Any]:
    by_question = answers.by_question
    return {
        "dataset": answers.dataset,
        "model": answers.model,
        "subject": f"{answers.model} on {answers.dataset}",
        **{key: answer.text for key, answer in by_question.items()},
        "details": {key: answer.details for key, answer in by_question.items()},
    }


@dataclass(frozen=True, kw_only=True)
class LeadingStudy:
    """The study whose answers lead the report."""

    dataset: str
    model: str
    answers: Mapping[str, str]
    """Each question's first sentence, by the keys of `QUESTIONS`."""
    choice: str = ""
    """Which of its data set's systems to take, by how much, and who loses, if there are several."""


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """As much of a stored summary as the gate's job and a run's last lines need."""

    warnings: Sequence[str]
    """On the run as a whole."""
    study_warnings: Sequence[str]
    study_count: int
    leading: LeadingStudy | None
    gate_passed: bool | None
    """None without a gate."""
    gate_text: str


def read_outcome(file: Path) -> Outcome:
    """Read it from `summary.json`."""
    summary, leading = json.loads(file.read_bytes()), None
    if answers := summary["answers"]:
        sentences = {key: answers[key] for key in QUESTIONS}
        choice = " ".join(
            text
            for entry in summary["models"]
            if entry["dataset"] == answers["dataset"]
            for text in entry.get("decision", {}).values()
        )
        leading = LeadingStudy(
            dataset=answers["dataset"], model=answers["model"], answers=sentences, choice=choice
        )
    gate = summary["gate"]
    return Outcome(
        warnings=summary["warnings"],
        study_warnings=[text for study in summary["studies"] for text in study["warnings"]],
        study_count=len(summary["studies"]),
        leading=leading,
        gate_passed=gate["passed"] if gate else None,
        gate_text=gate["text"] if gate else "",
    )
