"""A log's findings, its four answers, and what stands beside them on the first screen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from evenface.analyses.attempts import ATTACK_ACCEPTED, TURNED_AWAY, rises
from evenface.analyses.attempts.log import KINDS, Log, day_name, whose
from evenface.analyses.attempts.rises import Rise
from evenface.exhibits import disparity_words as words
from evenface.exhibits.answers import NO_PROOF, Answer, Answers, NamedGroup
from evenface.exhibits.disparities import Disparity
from evenface.exhibits.findings import Finding
from evenface.exhibits.group_rates import MOST_NAMES, GroupRates, ScreenTable
from evenface.exhibits.outcomes import GateOutcome
from evenface.exhibits.standalone import Evidence, LogResults, StandaloneStudy
from evenface.stats.breakdowns import GROUP
from evenface.util.groups import ALL
from evenface.util.names import EXTERNAL
from evenface.util.wording import between, listed, quoted, sentence, threshold

MOST_TOLD, MOST_RISES = 3, 6
CANNOT_SHOW = (
    "A log cannot tell a rejected impostor from a rejected owner, so some of these rejections may "
    "be right. It says nothing of false matches, and nothing of those who never enrolled or who "
    "stopped coming."
)
TERMS = {
    "Visit": "One transaction: a user's try to get in, with its retries.",
    "Rejected at first": "The first try of a visit is rejected, whatever comes of the retries.",
    "Turned away": "Every try of a visit is rejected.",
    "Attack": "A photo, a replay or a mask is shown in place of the user. The share that is "
    "accepted is the IAPAR.",
    "Reference": "The early periods of the log, against which each later one is set.",
}


def findings(results: LogResults) -> list[Finding]:
    """Return each rate that has risen. The first is also a warning."""
    risen = rises.rises(Log(results))
    return [replace(rise, warns=rise is risen[0]) for rise in risen]


def answers(results: LogResults, gate: GateOutcome | None) -> StandaloneStudy:
    """Return a log's answers. `gate` is the outcome of its own checks."""
    log = Log(results)
    risen, clear = rises.rises(log), _clear(log)
    of_users = [each for each in clear if each.kind.name != ATTACK_ACCEPTED]
    opening = words.alike(of_users[:MOST_TOLD])[0] if of_users else clear[:1]
    answered = Answers(
        dataset=results.dataset,
        model=EXTERNAL,
        who=_who(log, of_users, risen),
        how_much=_how_much(log, of_users, risen),
        why=_why(log, of_users, risen),
        what_to_do=_what_to_do(log, clear, risen, gate),
        named=tuple(
            NamedGroup(
                **vars(words.marked(each, group)), leads=each in opening and group == each.group
            )
            for each in clear
            for group in each.named
        ),
        unsure=tuple(
            words.marked(each, group) for each in log.disparities for group in each.unsure
        ),
        spared=tuple(words.marked(each, each.spared) for each in clear if each.spared),
        target_fmr=math.nan,
        threshold=next(iter(results.thresholds), math.nan),
    )
    return StandaloneStudy(
        answers=answered, topic="its log", evidence=partial(_evidence, log, risen)
    )


def _clear(log: Log) -> list[Disparity]:
    """Return those with a group that stands out: users' before attacks, groups before the rest."""
    clear = (each for each in log.disparities if each.clear)
    return sorted(clear, key=lambda each: (each.kind.name == ATTACK_ACCEPTED, not each.named))


def _unsure(log: Log) -> list[Disparity]:
    return [each for each in log.disparities if each.unsure and each.kind.name != ATTACK_ACCEPTED]


def _comparable(log: Log) -> bool:
    return any(each.comparable for each in log.disparities if each.kind.name != ATTACK_ACCEPTED)


def _who(log: Log, clear: Sequence[Disparity], risen: Sequence[Rise]) -> Answer:
    further = [*words.may_be_chance(_unsure(log)[:MOST_TOLD])]
    if clear:
        more = ["The tables mark further gaps."] if len(clear) > MOST_TOLD else []
        first, *others = (sentence(words.clause(each)) for each in words.alike(clear[:MOST_TOLD]))
        return Answer(first, (*others, *more, *further, *_drift(log, risen)))
    if _comparable(log):
        text, further = (
            "No group is shown to be rejected more often than the others.",
            [*further, NO_PROOF],
        )
    elif any(each.ratios for each in log.disparities if each.kind.name != ATTACK_ACCEPTED):
        text = "This log is too small to say whether one group is failed more than another."
    else:
        text = "This log cannot say whether one group is failed more, as it has no two groups."
    if risen and risen[0].lasts and risen[0].rate != ATTACK_ACCEPTED:
        rise = risen[0]
        who = (
            "users" if rise.group == ALL else f"people {words.among(rise.attribute, [rise.group])}"
        )
        lead = sentence(f"{who} are {KINDS[rise.rate].suffers} more often than they were")
        return Answer(lead, (f"Over the whole log, {text[0].lower()}{text[1:]}", *further))
    return Answer(text, (*further, *_drift(log, risen)))


def _drift(log: Log, risen: Sequence[Rise]) -> Iterator[str]:
    if risen:
        names = dict.fromkeys(whose(rise.attribute, rise.group) for rise in risen[:MOST_TOLD])
        yield f"Rates were raised above the reference for {listed([*names])}."
    elif (log.drift["rate"] == TURNED_AWAY).any():
        yield f"No {log.length} shows a clear rise over the reference."
    elif log.periods["reference"].all():
        yield f"No {log.length} follows the reference, so no rise could show."


def _how_much(log: Log, clear: Sequence[Disparity], risen: Sequence[Rise]) -> Answer:
    everyone = {each.kind: each.rates[ALL] for each in log.disparities if each.attribute == GROUP}
    of_users = {kind: rate for kind, rate in everyone.items() if kind.name != ATTACK_ACCEPTED}
    told = [rate.value for rate in of_users.values()]
    overall = ", and ".join(kind.how_often(rate.value, told) for kind, rate in of_users.items())
    texts = [words.amount(clear[0]), *words.likely_range(clear[0])] if clear else []
    if not clear and risen and risen[0].lasts and risen[0].rate != ATTACK_ACCEPTED:
        texts.append(risen[0].text)
    texts.append(f"Overall, {overall}.")
    if (turned_away := everyone[KINDS[TURNED_AWAY]]).supported == 0:
        likely = between(turned_away.ci_low, turned_away.ci_high)
        texts.append(f"That rests on too little data: the likely range is {likely}.")
    if attacks := everyone.get(KINDS[ATTACK_ACCEPTED]):
        texts.append(_attacks(log, attacks.value))
    return Answer(texts[0], tuple(texts[1:]))


def _attacks(log: Log, rate: float) -> str:
    text = KINDS[ATTACK_ACCEPTED].how_often(rate)
    most = [
        f"those {'on people in' if each.attribute == GROUP else f'with {each.attribute}'} "
        + quoted(each.named, MOST_NAMES)
        for each in log.disparities
        if each.kind.name == ATTACK_ACCEPTED and each.named
    ]
    return sentence(f"{text}, most often {listed(most)}" if most else text)


def _why(log: Log, clear: Sequence[Disparity], risen: Sequence[Rise]) -> Answer:
    if not (clear or risen):
        return Answer("No gap or rise is clear, so there is none to explain.")
    further = [
        "The cause may lie in the model, the cameras, the photos on file or in who is trying."
    ]
    if len(log.attributes) == 1:
        further.append("`report_by` would show the rates by device, site or version too.")
    return Answer("A log does not show why.", tuple(further))


def _what_to_do(
    log: Log, clear: Sequence[Disparity], risen: Sequence[Rise], gate: GateOutcome | None
) -> Answer:
    steps = [each.kind.safeguard for each in clear[:1]]
    if risen:
        steps.insert(0, f"find out what changed {log.during(risen[0].first_period)}")
    steps += [each.kind.safeguard for each in clear if each.kind.name == ATTACK_ACCEPTED]
    if gate == "failed" and not steps:
        steps.append("look into the limits that it breaks")
    elif gate == "unproven":
        steps.append("gather the data to show that it meets the limits")
    elif not steps and not any(log.values(TURNED_AWAY, name) for name in log.attributes):
        steps.append("add each user's group to the log, so that groups can be compared")
    elif not steps and (_unsure(log) or not _comparable(log)):
        steps.append("to be sure, look again once the log is longer")
    steps = [*dict.fromkeys(steps)] or [
        f"no group is shown to need a fix, so look again each {log.length}"
    ]
    further = [sentence(f"also {step}") for step in steps[2:]]
    further.append("False matches need a test of their own, on photos or scores.")
    return Answer(sentence(", and ".join(steps[:2])), tuple(further))


def _evidence(log: Log, risen: list[Rise]) -> Evidence:
    clear = _clear(log)
    of_attacks = [each for each in clear if each.kind.name == ATTACK_ACCEPTED]
    told = [each.attribute for each in (*clear[:MOST_TOLD], *of_attacks, *_unsure(log)[:MOST_TOLD])]
    tables = []
    for place, attribute in enumerate(dict.fromkeys([GROUP, *told])):
        shown = [each for each in log.disparities if each.attribute == attribute]
        of_users = [each for each in shown if each.kind.name != ATTACK_ACCEPTED]
        if of_users:
            counts = {"Users": log.rows(TURNED_AWAY, attribute)["people"]}
            name = f"by_{place}" if place else "groups"
            tables.append(GroupRates(of_users, counts, _heading(attribute)).table(name))
        for each in (each for each in shown if each not in of_users):
            if each.named or (attribute == GROUP and not any(some.named for some in of_attacks)):
                tables.append(_attack_table(log, each, f"attacks_{place}"))
    if risen:
        table = rises.table(log, risen[:MOST_RISES], "risen")
        if more := len(risen[MOST_RISES:]):
            table.caption += f" {more} more are in the details."
        tables.insert(1, ScreenTable(table))
    of_groups = [each for each in log.disparities if each.attribute == GROUP]
    drawn = [*dict.fromkeys([*(each for each in clear[:1] if each not in of_attacks), *of_groups])]
    panels = [GroupRates([each], heading=_heading(each.attribute)).panels()[0] for each in drawn]
    panels[1:1] = [rises.panel(log, rise) for rise in risen[:1]]
    groups, everyone = log.values(TURNED_AWAY), log.rows(TURNED_AWAY).loc[ALL]
    return Evidence(
        tables=tables,
        panels=panels[:2],
        tested=f"{everyone['people']:,} users"
        + (f" in {len(groups)} groups" if groups[1:] else ""),
        impostors="Not in a log",
        facts=dict(_facts(log)),
        terms=TERMS,
    )


def _heading(attribute: str) -> str:
    return "Group" if attribute == GROUP else attribute


def _attack_table(log: Log, disparity: Disparity, name: str) -> ScreenTable:
    """Groups get rows only if one of them stands out."""
    if not disparity.named:
        disparity = Disparity(kind=disparity.kind, rates={ALL: disparity.rates[ALL]})
    counts = {"Attacks": log.rows(ATTACK_ACCEPTED, disparity.attribute)["trials"]}
    shown = GroupRates([disparity], counts, _heading(disparity.attribute)).table(name)
    title = f"Attacks, by {disparity.attribute}" if disparity.named else "Attacks"
    return replace(shown, table=replace(shown.table, title=title))


def _facts(log: Log) -> Iterator[tuple[str, str]]:
    visits = f"{log.rows(TURNED_AWAY).at[ALL, 'trials']:,}, from {log.span()}."
    if log.has_retries:
        mean = log.tries.set_index(["attribute", "group"]).at[(GROUP, ALL), "tries"]
        visits += f" One takes {mean:.2f} tries on average."
    else:
        visits += " The log shows no retries, so each attempt counts as a visit."
    for in_use in log.results.thresholds:
        visits += f" Scores are judged at your threshold of {threshold(in_use)}."
    yield "Visits", visits
    over_time = f"The log has no {log.length} after the reference, so no rise could show."
    if not log.periods["reference"].all():
        over_time = f"Each later {log.length} is set against {log.span(reference=True)}."
    if log.periods["cut_short"].any():
        last = day_name(log.periods["last_day"].iloc[-1])
        over_time += f" The last {log.length} is cut short at {last}."
    yield "Over time", over_time
    attacks = "None is marked in this log, so it does not show which get through."
    if ATTACK_ACCEPTED in log.rates:
        count = log.rows(ATTACK_ACCEPTED).at[ALL, "trials"]
        attacks = (
            f"{count:,} are marked, and kept apart from users' visits. Their rate counts each "
            "try, and no attack that went unnoticed."
        )
    yield "Attacks", attacks
    yield "Not shown", CANNOT_SHOW
