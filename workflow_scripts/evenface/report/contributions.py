"""Asks each analysis that ran for its part of the verdict, through the hooks that it has.

`analyses/__init__.py` lists the hooks. No other part of the verdict calls an analysis.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from evenface.analyses import behind
from evenface.exhibits import Section
from evenface.exhibits.disparities import Disparity, FurtherError, Reasons
from evenface.exhibits.findings import INLINE, OPTIONAL, Check, Finding, GateSettings, ModelChoice
from evenface.exhibits.outcomes import GateOutcome
from evenface.exhibits.standalone import LogResults, StandaloneStudy
from evenface.study.results import OperatingPoint, Results, Tables


@dataclass(frozen=True, kw_only=True)
class AnalysisFinding:
    """A finding, with the study and the analysis that it comes from."""

    dataset: str
    model: str | None = field(default=None, metadata=OPTIONAL)
    """None if the analysis spans the data set's models."""
    analysis: str
    finding: Finding = field(metadata=INLINE)


def study_findings(results: Results) -> Iterator[AnalysisFinding]:
    """Yield what the analyses of one model have found."""
    for name, findings in _hooks(results.tables, "findings"):
        for finding in findings(results):
            yield AnalysisFinding(
                dataset=results.dataset, model=results.model, analysis=name, finding=finding
            )


def dataset_findings(dataset: str, tables: Tables) -> Iterator[AnalysisFinding]:
    """Yield what the analyses that span a data set's models have found."""
    for name, findings in _hooks(tables, "findings"):
        for finding in findings(dataset, tables):
            yield AnalysisFinding(dataset=dataset, analysis=name, finding=finding)


def study_checks(results: Results, gate: GateSettings) -> Iterator[Check]:
    """Yield the checks of the analyses of one model."""
    for checks in _check_hooks(results.tables, gate):
        for check in checks(results, gate):
            yield replace(check, dataset=results.dataset, model=results.model)


def dataset_checks(dataset: str, tables: Tables, gate: GateSettings) -> Iterator[Check]:
    """Yield the checks of the analyses that span a data set's models."""
    for checks in _check_hooks(tables, gate):
        for check in checks(dataset, tables, gate):
            yield replace(check, dataset=dataset)


def log_findings(log: LogResults) -> Iterator[AnalysisFinding]:
    """Yield what the analyses of a log have found."""
    for name, findings in _hooks(log.tables, "findings"):
        for finding in findings(log):
            yield AnalysisFinding(dataset=log.dataset, analysis=name, finding=finding)


def log_checks(log: LogResults, gate: GateSettings) -> Iterator[Check]:
    """Yield their checks. They judge the limits on rejections too, and not only their own."""
    for analysis in behind(log.tables):
        for check in analysis.module("checks").checks(log, gate) if analysis.checks else ():
            yield replace(check, dataset=log.dataset)


def log_answers(log: LogResults, gate: GateOutcome | None) -> list[StandaloneStudy]:
    """Return their answers, given the outcome of the gate on this log."""
    return [answers(log, gate) for _, answers in _hooks(log.tables, "answers")]


def model_choices(dataset: str, tables: Tables, targets: Sequence[float]) -> list[ModelChoice]:
    """Return which of a data set's models to use, if an analysis compares them."""
    return [choose(dataset, tables, targets) for _, choose in _hooks(tables, "model_choice")]


def further_errors(results: Results) -> list[FurtherError]:
    """Return the kinds of error that analyses add, those that are always shown first."""
    hooks = _hooks(results.tables, "further_errors")
    errors = [error for _, hook in hooks for error in hook(results)]
    return sorted(errors, key=lambda error: not error.always_shown)


def reasons(results: Results, point: OperatingPoint, disparities: Sequence[Disparity]) -> Reasons:
    """Return what these gaps go with, according to the first analysis that looks into that."""
    for _, hook in _hooks(results.tables, "reasons"):
        return hook(results, point, disparities)
    return Reasons(why=disparities[0].unexplained())


def published_sections(results: Results, data_format: str) -> list[Section]:
    """Return the sections that set a study beside a paper's, if it repeats one."""
    modules = (analysis.module("sections") for analysis in behind(results.tables))
    hooks = (module.published for module in modules if hasattr(module, "published"))
    return [section for hook in hooks for section in hook(results, data_format)]


def _hooks(tables: Tables, name: str) -> Iterator[tuple[str, Callable]]:
    """Yield each analysis behind these tables that has such a function, as its name and that."""
    for analysis in behind(tables):
        if analysis.findings and (hook := getattr(analysis.module("findings"), name, None)):
            yield analysis.name, hook


def _check_hooks(tables: Tables, gate: GateSettings) -> Iterator[Callable]:
    """An analysis that declares a limit must judge it, so a missing `checks` is an error."""
    for analysis in behind(tables):
        if analysis.limits.keys() & gate.limits.keys():
            yield analysis.module("checks" if analysis.checks else "findings").checks
