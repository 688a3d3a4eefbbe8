"""The sentences and the gate's checks that the modules of `analyses/` bring."""

from collections.abc import Iterator, Mapping
from typing import Any

from evenface.analyses import behind
from evenface.core.results import Results, Tables

Subject = Results | tuple[str, Tables]
"""One model's results, or a data set's name with the tables that span its models."""


def findings(subject: Subject) -> Iterator[dict[str, Any]]:
    """Yield what each analysis that ran has found, under its name."""
    names, tables, arguments = _parts(subject)
    for analysis in behind(tables):
        if hasattr(analysis.module, "findings"):
            for found in analysis.module.findings(*arguments):
                yield names | {"analysis": analysis.name} | found


def checks(subject: Subject, gate: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the checks of each analysis that ran, if the gate sets one of its limits."""
    names, tables, arguments = _parts(subject)
    for analysis in behind(tables):
        if analysis.limits.keys() & gate.keys():
            for check in analysis.module.checks(*arguments, gate):
                yield names | check


def _parts(subject: Subject) -> tuple[dict[str, Any], Tables, tuple]:
    if isinstance(subject, Results):
        return {"dataset": subject.dataset, "model": subject.model}, subject.tables, (subject,)
    return {"dataset": subject[0]}, subject[1], subject
