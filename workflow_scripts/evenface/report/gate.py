"""Whether every study keeps every limit of the config's `gate`, and the sentences that say so."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from evenface.exhibits.findings import NOT_STORED, OPTIONAL, Check, GateSettings
from evenface.exhibits.outcomes import CheckOutcome, GateOutcome, gate_outcome
from evenface.exhibits.rate_limits import LIMITS
from evenface.exhibits.standalone import LogResults
from evenface.exhibits.standards import STANDARDS
from evenface.report import contributions
from evenface.report.gate_rates import rate_checks
from evenface.study.results import Results, Tables
from evenface.util.groups import ALL
from evenface.util.names import RAW
from evenface.util.wording import listed, sentence

HEADINGS: dict[GateOutcome, str] = {
    "passed": "The gate passed.",
    "failed": "The gate failed.",
    "unproven": "The gate did not pass: the data cannot show that its limits are kept.",
}
NOT_ON_A_LOG = "No limit on false matches was judged on a log, which cannot show them."
MOST_UNPROVEN = 12
"""A sentence names every group that breaks a limit, and this many of those too few to tell."""


@dataclass(frozen=True, kw_only=True)
class Exempt:
    """A group that is not judged, since it has fewer people than `min_people`."""

    dataset: str
    attribute: str
    group: str
    people: float


@dataclass(frozen=True, kw_only=True)
class GateResult:
    """It has `failed` if a check is broken, and `passed` if there are some and all are kept."""

    outcome: GateOutcome
    passed: bool = field(init=False)
    text: str
    checks: Sequence[Check]
    not_judged: Sequence[Exempt] = field(default=(), metadata=OPTIONAL)
    calibrator: str = field(default=RAW, metadata=NOT_STORED)
    """The one whose scores were judged, or `raw`."""
    caveats: Sequence[str] = field(default=(), metadata=NOT_STORED)
    """Sentences on what it could not judge."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "passed", self.outcome == "passed")

    def checks_of(self, dataset: str, model: str) -> list[Check]:
        """Return the checks that concern one study."""
        return [c for c in self.checks if c.dataset == dataset and c.model in (None, model)]

    def outcome_of(self, dataset: str, model: str) -> GateOutcome | None:
        """Return the outcome for one study alone, or None if no check concerns it."""
        checks = self.checks_of(dataset, model)
        return gate_outcome(check.outcome for check in checks) if checks else None

    def fails(self, dataset: str, model: str) -> bool:
        """Tell whether a check of this study is broken or unproven."""
        return any(not check.passed for check in self.checks_of(dataset, model))

    def findings(self, single_study: bool = False) -> list[str]:
        """Return what decided the gate, in a sentence for each limit, attribute and outcome.

        Broken limits come first. A single study needs no name.
        """
        outcomes: list[CheckOutcome] = ["kept"] if self.passed else ["broken", "unproven"]
        texts = [text for outcome in outcomes for text in self._sentences(outcome, single_study)]
        return [*(dict.fromkeys(texts) or ["No pairs were scored."]), *self.exemptions()]

    def _sentences(self, outcome: CheckOutcome, single_study: bool) -> Iterator[str]:
        alike: dict[object, list[Check]] = defaultdict(list)
        for place, check in enumerate(self.checks):
            if check.outcome == outcome:
                alike[check.phrases._replace(item="") if check.phrases else place].append(check)
        for first, *others in alike.values():
            if not others or not first.phrases:
                yield first.short_text if single_study and first.short_text else first.text
                continue
            clause = f"{first.phrases.subject} {_by_whom([first, *others], outcome)}"
            yield sentence(clause) if single_study else f"{first.phrases.study}, {clause}."

    def exemptions(self) -> list[str]:
        """Return the sentence on the groups that are not judged, if there are any."""
        names = [
            f"'{group.group}' ({group.people:,.0f})"
            + ("" if group.attribute == "group" else f" of {group.attribute}")
            for group in self.not_judged
        ]
        text = (
            f"Not judged, with fewer people than `min_people`: {', '.join(dict.fromkeys(names))}."
        )
        return [text] if names else []


def _by_whom(checks: Sequence[Check], outcome: CheckOutcome) -> str:
    ranked = sorted(checks, key=lambda check: math.inf if math.isnan(check.value) else -check.value)
    items = [check.phrases.item for check in ranked if check.phrases]
    if checks[0].phrases and (ending := checks[0].phrases.ending):
        return f"{listed(items)} {ending}"
    if outcome == "kept":
        return f"is kept throughout. The highest is {items[0]}"
    if outcome == "broken":
        return f"is broken by {listed(items)}"
    if len(items) > MOST_UNPROVEN + 1:
        items[MOST_UNPROVEN:] = [f"{len(items) - MOST_UNPROVEN} more, which summary.json lists"]
    measured = [check for check in checks if not math.isnan(check.value)]
    no_intervals = measured and all(math.isnan(check.value_low) for check in measured)
    text = f"is unproven. {'In doubt' if no_intervals else 'Too few to tell'}: {'; '.join(items)}"
    remedies = dict.fromkeys(check.remedy for check in checks if check.remedy)
    return ". ".join([text, *(f"For more pairs, {remedy}" for remedy in remedies)])


def _beyond_a_log(log: LogResults, limit: str, gate: GateSettings) -> Check:
    return Check.worded(
        f"The log {log.dataset}",
        f"over the whole log: {limit} cannot be measured, since a log shows no false matches",
        dataset=log.dataset,
        limit=limit,
        allowed=gate.limits[limit],
        value=math.nan,
        outcome="unproven",
    )


def judge(
    studies: Sequence[Results],
    gate: GateSettings,
    of_datasets: Mapping[str, Tables] | None = None,
    logs: Sequence[LogResults] = (),
) -> GateResult:
    """Return the gate's result, with each check.

    `of_datasets` holds, for each data set with several models, the tables that span them.
    """
    checks = [
        replace(check, dataset=results.dataset, model=results.model)
        for results in studies
        for check in rate_checks(results, gate)
    ]
    for results in studies:
        checks += contributions.study_checks(results, gate)
    for dataset, tables in (of_datasets or {}).items():
        checks += contributions.dataset_checks(dataset, tables, gate)
    on_matches = [key for key, (rate, _) in LIMITS.items() if rate == "fmr" and key in gate.limits]
    for log in logs:
        checks += contributions.log_checks(log, gate)
        for limit in () if studies else on_matches:
            checks += [] if gate.is_of_standard(limit) else [_beyond_a_log(log, limit, gate)]
    judged = []
    exempt: dict[tuple[str, str, str], Exempt] = {}
    for check in checks:
        if check.group == ALL or not gate.exempts(check.people):
            judged.append(check)
        else:
            dataset, attribute, group = key = check.dataset, check.attribute, check.group
            small = Exempt(dataset=dataset, attribute=attribute, group=group, people=check.people)
            exempt.setdefault(key, small)
    result = GateResult(
        outcome=gate_outcome(check.outcome for check in judged),
        text="",
        checks=tuple(judged),
        not_judged=tuple(exempt.values()),
        calibrator=gate.calibrator,
        caveats=[NOT_ON_A_LOG] if logs and on_matches else [],
    )
    texts, alone = [HEADINGS[result.outcome]], len(studies) + len(logs) == 1
    texts += result.exemptions() if result.passed else result.findings(alone)
    texts += result.caveats
    if gate.standard:
        texts.append(
            f"This is no statement of conformity with {STANDARDS[gate.standard].title}: the table "
            "of requirements says what was not tested."
        )
    return replace(result, text=" ".join(texts))
