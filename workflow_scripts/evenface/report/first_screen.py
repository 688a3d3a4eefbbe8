"""What the first screen of the page and `brief.pdf` show. Neither adds anything of its own."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import urlencode

from evenface.exhibits import Table
from evenface.exhibits.answers import Answer, Answers
from evenface.exhibits.group_rates import DOUBTFUL, NAMED, UNSURE
from evenface.exhibits.standalone import Evidence
from evenface.report import choice_answers
from evenface.report.advice import RunVerdict
from evenface.report.answers import answer
from evenface.report.choice import Choice
from evenface.report.gate import GateResult
from evenface.report.gate_lines import GateLines, gate_head, gate_lines
from evenface.report.headline import headline_of
from evenface.report.screen_evidence import evidence_of, evidence_of_choice
from evenface.report.settings import ReportSettings
from evenface.report.summary import StudySummary, Summary
from evenface.study.results import OperatingPoint, Results
from evenface.util.names import EXTERNAL
from evenface.util.wording import NO_IDENTITIES, QUESTIONS, listed

PICTURE_KEY = (
    "A longer bar is worse, and each chart has its own scale. The thin line is the range in which "
    "the true rate likely lies."
)
TERMS = {
    "Wrong match": "The system takes two different people for one. Its rate among such impostor "
    "pairs is the false match rate, or FMR.",
    "Wrong rejection": "The system does not match two photos of one person. Its rate among such "
    "genuine pairs is the false non-match rate, or FNMR.",
    "Threshold": "The score at which two photos count as a match. A stricter one gives fewer "
    "wrong matches and more wrong rejections.",
    "Calibrator": "A correction of the model's scores, learnt from test data. The model itself "
    "stays as it is.",
}
MODEL = "Model that ran"


class Question(NamedTuple):
    """One that the first screen answers. `key` is its anchor on the page."""

    key: str
    label: str
    answer: Answer


@dataclass(frozen=True, kw_only=True)
class FirstScreen:
    """Plain text throughout. `answers` and `evidence` are None if no error rate was measured."""

    title: str
    date: datetime.date
    warnings: Sequence[str]
    heads: Mapping[str, str]
    """The few facts that go under the title."""
    answers: Answers | None
    """Those of the study that leads."""
    choice: Choice | None
    """If that study is the best of several systems. The first screen is then about the choice."""
    evidence: Evidence | None
    lead: str
    """Which study the answers are about and why, if there are several."""
    gate: GateLines | None
    comparisons: Sequence[tuple[str, str]]
    """Each further data set with several systems, and the choice there."""
    others: Sequence[tuple[str, Answers]]
    """The name and the answers of each further study."""
    explorer_address: str = ""
    """The end of the explorer's address that opens it at this screen's study and threshold."""
    requirements: Table | None = None
    """Those of the gate's `standard`."""
    tester: str = ""

    @property
    def questions(self) -> list[Question]:
        """The four on one study, or those on the choice and on what it leaves to do."""
        if not self.answers:
            return []
        if not self.choice:
            return [Question(k, QUESTIONS[k], a) for k, a in self.answers.by_question.items()]
        leader, which, who = self.choice.leader, choice_answers.which(self.choice), self.answers.who
        further = (self.answers.how_much.text, *who.further) if self.answers.named else who.further
        who = Answer(who.text, [line for line in further if line != NO_IDENTITIES])
        return [
            Question("which", "Which to take?", which),
            Question("how_much", QUESTIONS["how_much"], choice_answers.how_much(self.choice)),
            Question("who_loses", "Who loses by it?", choice_answers.who_loses(self.choice)),
            Question("still_failed", f"Whom does '{leader}' fail?", who),
            Question("what_to_do", "What to do about that?", self.answers.what_to_do),
        ]

    @property
    def terms(self) -> Mapping[str, str]:
        """The words that it uses, with their meanings."""
        return self.evidence.terms if self.evidence and self.evidence.terms else TERMS

    @property
    def picture_key(self) -> str:
        """The picture's caption."""
        bars = (
            [bar for panel in self.evidence.panels for bar in panel.bars] if self.evidence else []
        )
        notes = {
            PICTURE_KEY: True,
            NAMED: any(bar.look in ("leading", "named") for bar in bars),
            UNSURE: any(bar.look == "unsure" for bar in bars),
            DOUBTFUL: any(bar.doubtful for bar in bars),
        }
        return " ".join(note for note, applies in notes.items() if applies)


def first_screen_of(
    report: ReportSettings, summary: Summary, studies: Sequence[Results], models: Sequence[str] = ()
) -> FirstScreen:
    """Return the first screen. `summary` is what `summarise` made of these studies.

    `models` are those that ran, which it names if there are no answers.
    """
    gate, answers = summary.gate, summary.answers
    names, today = report.names, datetime.date.today()
    every = [(_name(study.answers, names), study.answers) for study in summary.studies]
    apart, audits = [*summary.logs, *summary.standalone_studies], len(studies) + len(summary.logs)
    every += [(f"{_name(study.answers, names)}, {study.topic}", study.answers) for study in apart]
    heads = {"System": report.system, "Tested on": report.population}
    warnings, evidence, choice, point, lead = list(summary.warnings), None, None, None, ""
    if answers:
        place = next(place for place, (_, other) in enumerate(every) if other is answers)
        model, models = names.get(answers.model, answers.model), [answers.model]
        if model == EXTERNAL:
            given = "log" if len(studies) <= place < audits else "embeddings"
            given = "scores" if place < len(studies) and not studies[place].cosine else given
            model = f"Not named; tested by its {given}"
        if place >= len(studies):
            evidence = apart[place - len(studies)].evidence()
        elif choice := summary.choices.get(answers.dataset):
            study = _at_target(summary, summary.studies[place], choice)
            answers, point = study.answers, study.headline.point
            evidence = evidence_of_choice(choice, evidence_of(studies[place], study))
            models = list(choice.studies)
            model = listed([names.get(name, name) for name in models])
            warnings += _warnings_on_systems(summary, choice)
        else:
            study = summary.studies[place]
            evidence, point = evidence_of(studies[place], study), study.headline.point
            warnings += study.verdict.warnings
        if (audits or len(apart)) > len(models):
            name = names.get(answers.dataset, answers.dataset) if choice else every[place][0]
            lead = _why_it_leads(name, answers, gate, bool(choice))
        population = heads["Tested on"]
        heads["System"] = heads["System"] or model
        heads["Tested on"] = f"{population} ({evidence.tested})" if population else evidence.tested
    # No words of the user's, in `system` or in `names`, stand in for the model that ran.
    if ran := [model for model in dict.fromkeys(models) if model != EXTERNAL]:
        heads[MODEL] = "" if listed(ran) == heads["System"] else ", ".join(ran)
    heads["Impostors"] = evidence.impostors if evidence else ""
    heads["Date"] = f"{today.day} {today:%B %Y}"
    heads["Gate"] = gate_head(gate, choice)
    return FirstScreen(
        title=report.title,
        date=today,
        warnings=warnings,
        heads={label: text for label, text in heads.items() if text},
        answers=answers,
        choice=choice,
        evidence=evidence,
        lead=lead,
        gate=gate_lines(gate, answers, point, audits == 1) if gate else None,
        comparisons=[
            (names.get(entry.dataset, entry.dataset), " ".join(entry.decision.values()))
            for entry in summary.models
            if not (choice and entry.dataset == choice.dataset)
        ],
        others=[(name, other) for name, other in every if other is not answers],
        explorer_address=_explorer_address(answers, point) if answers and point else "",
    )


def _explorer_address(answers: Answers, point: OperatingPoint) -> str:
    place = {"threshold": point.threshold} if point.in_use else {"target": point.target}
    return f"#{urlencode({'system': _name(answers, {}), **place})}"


def _name(answers: Answers, names: Mapping[str, str]) -> str:
    model, dataset = (names.get(name, name) for name in (answers.model, answers.dataset))
    return dataset if model == EXTERNAL else f"{model} on {dataset}"


def _why_it_leads(name: str, answers: Answers, gate: GateResult | None, is_choice: bool) -> str:
    reason = "the first that shows a gap" if answers.named or answers.spared else "the first"
    outcome = gate.outcome_of(answers.dataset, answers.model) if gate else None
    if outcome == "failed":
        reason = "the first that fails the gate"
    elif is_choice:
        reason = "the first with a choice between systems"
    elif outcome == "unproven":
        reason = "the first that is not shown to pass the gate"
    return f"These answers are for {name}. Of the studies here, it is {reason}."


def _at_target(summary: Summary, study: StudySummary, choice: Choice) -> StudySummary:
    """Return the best system's answers at the threshold at which the systems are compared."""
    results = choice.studies[choice.leader]
    checks = summary.gate.checks_of(results.dataset, results.model) if summary.gate else ()
    headline = headline_of(results, checks, results.at_target(choice.target))
    run = RunVerdict(studies=[study.verdict], gate=summary.gate)
    return replace(study, headline=headline, answers=answer(results, headline, run))


def _warnings_on_systems(summary: Summary, choice: Choice) -> Iterator[str]:
    """A slip in any system's set-up can decide the choice."""
    for study in (study.verdict for study in summary.studies):
        if study.dataset == choice.dataset:
            yield from (f"{study.model}: {warning}" for warning in study.warnings)
