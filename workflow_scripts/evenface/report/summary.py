"""The whole verdict of a run. The page, the brief and `summary.json` are all made from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evenface.data.settings import DatasetSettings
from evenface.exhibits.answers import Answers
from evenface.exhibits.findings import INLINE, NOT_STORED, OPTIONAL, GateSettings, ModelChoice
from evenface.exhibits.standalone import LogResults, StandaloneStudy
from evenface.report import choice_answers, contributions
from evenface.report.advice import RunVerdict
from evenface.report.answers import answer
from evenface.report.choice import Choice
from evenface.report.confirmed import Confirmed, confirmed_in
from evenface.report.contributions import AnalysisFinding
from evenface.report.gate import GateResult, judge
from evenface.report.headline import Headline, headline_of
from evenface.report.ranking import ranking
from evenface.report.study_verdict import StudyVerdict, study_verdict
from evenface.study.results import Results, Tables
from evenface.util.names import EXTERNAL, RESULTS_VERSION


@dataclass(frozen=True, kw_only=True)
class StudySummary:
    """One model on one data set: its findings for specialists, and its answers for everyone."""

    verdict: StudyVerdict = field(metadata=INLINE)
    answers: Answers
    headline: Headline = field(metadata=NOT_STORED)


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`summary_file.as_json` turns it into what `summary.json` holds."""

    format_version: int = RESULTS_VERSION
    warnings: Sequence[str]
    """On the run as a whole. They include the text of each of `confirmed`."""
    confirmed: Sequence[Confirmed] = ()
    notes: Mapping[str, Sequence[str]]
    """By data set."""
    studies: Sequence[StudySummary]
    models: Sequence[ModelChoice]
    analyses: Sequence[AnalysisFinding]
    """Of the analyses that span a data set's models, and of those of logs."""
    gate: GateResult | None
    standalone_studies: Sequence[StandaloneStudy]
    logs: Sequence[StandaloneStudy] = field(default=(), metadata=OPTIONAL)
    answers: Answers | None
    """Those of the study that leads the report. None if no error rate was measured."""
    choices: Mapping[str, Choice] = field(default_factory=dict, metadata=NOT_STORED)
    """For each data set with several models."""


def summarise(
    studies: Sequence[Results],
    gate: GateSettings | None = None,
    of_datasets: Mapping[str, Tables] | None = None,
    *,
    standalone_studies: Sequence[StandaloneStudy] = (),
    logs: Sequence[LogResults] = (),
    warnings: Sequence[str] = (),
    notes: Mapping[str, Sequence[str]] | None = None,
    datasets: Mapping[str, DatasetSettings] | None = None,
) -> Summary:
    """Return the verdict on each study, on each data set's models, and the gate's result.

    `of_datasets` holds, for each data set with several models, the tables that span them.
    """
    targets = studies[0].targets if studies else ()
    judged = judge(studies, gate, of_datasets, logs) if gate else None
    choices: dict[str, Choice] = {}
    models: list[ModelChoice] = []
    analyses: list[AnalysisFinding] = []
    for dataset, tables in (of_datasets or {}).items():
        systems = {results.model: results for results in studies if results.dataset == dataset}
        for compared in contributions.model_choices(dataset, tables, targets):
            if systems:
                ranked = ranking(list(systems.values()), judged)
                choices[dataset] = Choice(studies=systems, duels=compared.duels, ranking=ranked)
            models.append(_decided(compared, choices[dataset]) if systems else compared)
        analyses += contributions.dataset_findings(dataset, tables)
    run = RunVerdict(
        studies=tuple(map(study_verdict, studies)),
        models=tuple(sorted(models, key=lambda choice: choice.as_deployed)),
        gate=judged,
    )
    summaries = []
    for results, verdict in zip(studies, run.studies, strict=True):
        checks = run.gate.checks_of(results.dataset, results.model) if run.gate else ()
        headline = headline_of(results, checks)
        answers = answer(results, headline, run)
        summaries.append(StudySummary(verdict=verdict, answers=answers, headline=headline))
    of_logs: list[StandaloneStudy] = []
    for log in logs:
        of_logs += contributions.log_answers(log, run.outcome(log.dataset, EXTERNAL))
        analyses += (entries := [*contributions.log_findings(log)])
        opening = f"The log {log.dataset}: " if len(studies) + len(logs) > 1 else ""
        warnings = [*warnings, *(opening + e.finding.text for e in entries if e.finding.warns)]
    candidates = [study.answers for study in summaries] + [study.answers for study in of_logs]
    candidates = candidates or [study.answers for study in standalone_studies]
    confirmed = tuple(confirmed_in(datasets or {}))
    return Summary(
        warnings=(*warnings, *(entry.text for entry in confirmed)),
        confirmed=confirmed,
        notes=notes or {},
        studies=tuple(summaries),
        models=run.models,
        analyses=tuple(analyses),
        gate=run.gate,
        standalone_studies=tuple(standalone_studies),
        logs=tuple(of_logs),
        answers=_leading(candidates, run, choices),
        choices=choices,
    )


def _decided(compared: ModelChoice, choice: Choice) -> ModelChoice:
    decision = {
        "which": choice_answers.which(choice).text,
        "how_much": choice_answers.how_much(choice).text,
        "who_loses": choice_answers.who_loses(choice).text,
    }
    return replace(compared, choice=choice.chosen, decision=decision)


def _leading(
    candidates: Sequence[Answers], run: RunVerdict, choices: Mapping[str, Choice]
) -> Answers | None:
    """Return the first study that fails the gate, is part of a choice, or shows a gap, in turn.

    Of a data set's several systems, only the best one can lead.
    """

    def priority(answers: Answers) -> tuple[bool, ...]:
        outcome = run.outcome(answers.dataset, answers.model)
        gap = bool(answers.named or answers.spared) and outcome in (None, "passed")
        return outcome == "failed", answers.dataset in choices, outcome == "unproven", gap

    leaders = [
        answers
        for answers in candidates
        if answers.dataset not in choices or choices[answers.dataset].leader == answers.model
    ]
    return max(leaders, key=priority, default=None)
