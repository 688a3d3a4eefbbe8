"""Fail the run if the report's gate failed. It is a job of its own, so the report is kept."""

import json

from evenface.errors import InputError
from evenface.files import write_if_changed
from evenface.workflow.jobs.report import Gate


def run(job: Gate) -> None:
    """Write the mark of a gate that passed."""
    gate = json.loads(job.summary.read_bytes())["gate"]
    if not gate["passed"]:
        raise InputError(f"{gate['text']} See {job.summary.with_name('report.html')}.")
    write_if_changed(job.passed, gate["text"])
