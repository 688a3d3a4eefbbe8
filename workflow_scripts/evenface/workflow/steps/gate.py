"""Fail the run if the report's gate failed. It is a job of its own, so the report is kept."""

from dataclasses import dataclass
from pathlib import Path

from evenface.errors import InputError
from evenface.report.summary_file import read_outcome
from evenface.util.files import write_if_changed


@dataclass(kw_only=True)
class Gate:
    """The inputs, outputs and params of its rule."""

    summary: Path
    passed: Path


def run(job: Gate) -> None:
    """Write the mark of a gate that passed."""
    outcome = read_outcome(job.summary)
    if not outcome.gate_passed:
        raise InputError(f"{outcome.gate_text} See {job.summary.with_name('report.html')}.")
    write_if_changed(job.passed, outcome.gate_text)
