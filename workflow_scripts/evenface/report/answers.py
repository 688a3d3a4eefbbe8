"""Four answers for a reader who is new to the field: who is failed, by how much, why, what to do.

Each is one sentence, with further ones as its details. They only put a `Headline` into words, so
each of their names and numbers stands in a table that is made from it too.
"""

from collections.abc import Iterator

from evenface.exhibits import disparity_words as words
from evenface.exhibits.answers import NO_PROOF, Answer, Answers, NamedGroup, Step
from evenface.exhibits.disparities import FMR, FNMR, PAIR_ERRORS, WRONG_MATCH, Disparity
from evenface.report import advice, contributions
from evenface.report.advice import RunVerdict
from evenface.report.headline import Headline
from evenface.report.threshold_findings import couples_making_most
from evenface.study.results import Results
from evenface.util.groups import ALL
from evenface.util.names import RAW
from evenface.util.wording import (
    NO_IDENTITIES,
    between,
    listed,
    one_way,
    sentence,
)

NO_GROUP = "no group is shown to be failed more often than the others"
ELSEWHERE = "A gap does show at another threshold: see the findings in full."
MOST_TOLD = 4
"""The most disparities that the answer to "who?" tells of as clear, and as unsure."""


def answer(results: Results, headline: Headline, run: RunVerdict) -> Answers:
    """Return one study's answers. What to do also depends on the rest of the `run`."""
    point, leading = headline.point, headline.leading
    outcome = run.outcome(results.dataset, results.model)
    if not leading:
        why = _no_gap_to_explain(headline)
        # More people would not mend a broken limit.
        steps = [] if outcome == "failed" else list(advice.more_data(results, headline))
    elif couples := _couples_behind(results, headline):
        why = Answer(
            sentence(f"{couples}, who may be look-alikes or one person under two names"),
            ("The rate may then say little about the rest of the group.",),
        )
        steps = [Step("check whether those people's names are right, and test again")]
    else:
        reasons = contributions.reasons(results, point, leading)
        why, steps = reasons.why, advice.remedies(results, headline, reasons, run)
    opening = [each for alike in _opening(headline) for each in alike]
    steps = list(advice.in_view_of_run(steps, results, run))
    return Answers(
        dataset=results.dataset,
        model=results.model,
        who=_who(headline) if leading else _nobody(results, headline),
        how_much=_how_much(headline) if leading else _overall(results, headline),
        why=why,
        what_to_do=advice.in_words(steps, outcome),
        named=tuple(
            NamedGroup(
                **vars(words.marked(each, group)), leads=each in opening and group == each.group
            )
            for each in headline.clear
            for group in each.named
        ),
        unsure=tuple(
            words.marked(each, group) for each in _unsure(headline) for group in each.unsure
        ),
        spared=tuple(words.marked(each, each.spared) for each in headline.clear if each.spared),
        target_fmr=point.target,
        threshold=results.points(RAW, point)["threshold"][ALL],
        fix=next((step.fix for step in steps if step.fix), None),
    )


def told_of(headline: Headline) -> list[Disparity]:
    """Return the disparities that the answers speak of."""
    parts = headline.clear, _unsure(headline), [*headline.beyond_limits], _mixed(headline)
    return [each for part in parts for each in part[:MOST_TOLD]]


def _mixed(headline: Headline) -> list[Disparity]:
    return [each for each in headline.disparities if each.worse_if_mixed]


def _beside_named_groups(headline: Headline) -> Iterator[str]:
    """Tell of groups that break a limit, of mixed pairs, and of what is high but not sure."""
    if beyond := words.kinds_among([*headline.beyond_limits.items()][:MOST_TOLD]):
        yield f"Beyond a limit of the gate: {beyond}."
    yield from map(words.of_mixed_pairs, _mixed(headline)[:MOST_TOLD])
    yield from words.may_be_chance(_unsure(headline)[:MOST_TOLD])


def _unsure(headline: Headline) -> list[Disparity]:
    """Return those with a group that is high but not clearly so: the clear ones, then by size."""
    rest = sorted(
        (each for each in headline.disparities if each.unsure),
        key=lambda each: (each.attribute != "group", -each.size, each.attribute, each.kind.name),
    )
    return [each for each in dict.fromkeys([*headline.leading, *rest]) if each.unsure]


def _is_highest(disparity: Disparity, headline: Headline) -> bool:
    """Tell whether one group is named, and no other rate of its kind is as high."""
    rate = disparity.rates[disparity.group].value
    alike = [each for each in headline.disparities if each.kind == disparity.kind]
    as_high = [group for each in alike for group in each.ratios if each.rates[group].value >= rate]
    return len(disparity.named) == len(as_high) == 1


def _opening(headline: Headline) -> list[list[Disparity]]:
    """Return the clauses of the first sentence: the leading disparities, with those like them."""
    return [each for each in words.alike(headline.clear[:MOST_TOLD]) if each[0] in headline.leading]


def _who(headline: Headline) -> Answer:
    first, *second = opening = _opening(headline)
    text = "; ".join(
        [words.clause(first, _is_highest(first[0], headline)), *map(words.clause, second)]
    )
    rest = words.alike(headline.clear[:MOST_TOLD])[len(opening) :]
    further = [sentence(words.clause(each)) for each in rest]
    if len(headline.clear) > MOST_TOLD:
        further.append("The tables mark further gaps.")
    further += _beside_named_groups(headline)
    if headline.gap_elsewhere:
        further.append(ELSEWHERE)
    return Answer(sentence(text), tuple(further))


def _comparable(headline: Headline) -> tuple[list[Disparity], list[Disparity]]:
    """Split the groups' FMR and FNMR by whether the data are enough to compare groups in them."""
    both = [each for each in headline.of("group") if each.kind.name in PAIR_ERRORS]
    return [each for each in both if each.comparable], [e for e in both if not e.comparable]


def _nobody(results: Results, headline: Headline) -> Answer:
    """Return the answer to "who?" when no group stands out clearly at this threshold."""
    further = [
        *([ELSEWHERE] if headline.gap_elsewhere else []),
        *_beside_named_groups(headline),
    ]
    enough, too_few = _comparable(headline)
    if not results.has_gaps:
        lack = "has only one group" if results.groups else "puts nobody into a group"
        return Answer(f"This test cannot say, because its data {lack}.", tuple(further))
    if not enough:
        text = "This test is too small to say whether one group is failed more than another."
        return Answer(text, tuple(further))
    if results.nameless and (unsure := _unsure(headline)):
        first = unsure[0]
        who = words.among(first.attribute, [first.group], first.sides)
        text = (
            f"people {who} seem to be {first.kind.suffers} more often "
            "than others, but this test cannot be sure"
        )
        return Answer(sentence(text), (NO_IDENTITIES, *further))
    text = NO_GROUP
    if too_few:
        text = (
            f"no group is shown to be {enough[0].kind.suffers} more often than the others, and "
            f"{too_few[0].kind.title.lower()} are too few to compare groups"
        )
    if headline.beyond_limits:
        text += ", but a limit is broken"
    return Answer(sentence(text), (*further, NO_PROOF))


def _no_gap_to_explain(headline: Headline) -> Answer:
    if not _comparable(headline)[0]:
        return Answer("This test cannot say, since it could not compare groups.")
    if headline.gap_elsewhere:
        return Answer("No gap is clear at this threshold, though one is at another.")
    if _unsure(headline):
        return Answer("This test does not show why, since it is not sure that there is a gap.")
    return Answer("No gap between groups was found, so there is none to explain.")


def _couples_behind(results: Results, headline: Headline) -> str:
    """Return a clause if one or two couples of people make most of a group's false matches."""
    first = headline.leading[0]
    if not (first.is_of_groups(WRONG_MATCH) and len(first.named) == 1):
        return ""
    if not (count := couples_making_most(results.points(RAW, headline.point).loc[first.group])):
        return ""
    couples = "one couple" if count == 1 else "two couples"
    return f"most wrong matches in '{first.group}' come from {couples} of people"


def _how_much(headline: Headline) -> Answer:
    first, *second = headline.leading
    further = (*words.likely_range(first), *map(words.amount, second), *_further_kinds(headline))
    return Answer(words.amount(first), further)


def _overall(results: Results, headline: Headline) -> Answer:
    """Return the answer to "by how much?" when no gap is clear. A target is no measurement."""
    pair_errors = {each.kind.name: each for each in headline.of("group")}
    fmr, fnmr = (pair_errors[rate].rates[ALL] for rate in (FMR, FNMR))
    measured, told = {FNMR: fnmr}, [target := headline.point.target, fnmr.value]
    opening = f"With the threshold set for {one_way(told)(target)} wrong matches"
    if headline.point.in_use or headline.point.instead is not None:
        opening, measured, told = "Overall", {FMR: fmr, FNMR: fnmr}, [fmr.value, fnmr.value]
    clauses = [PAIR_ERRORS[name].how_often(rate.value, told) for name, rate in measured.items()]
    further = [
        f"For {PAIR_ERRORS[name].title.lower()}, that rests on too little data: the likely range "
        f"is {between(rate.ci_low, rate.ci_high)}."
        for name, rate in measured.items()
        if rate.supported == 0 and rate.ci_high > 0
    ]
    text = f"{opening}, {', and '.join(clauses)}."
    if results.nameless and (unsure := _unsure(headline)):
        return Answer(words.amount(unsure[0]), (text, *further, *_further_kinds(headline)))
    return Answer(text, (*further, *_highest_possible(headline), *_further_kinds(headline)))


def least_sure(headline: Headline) -> dict[Disparity, str]:
    """Return, for FMR and FNMR, the group whose likely range reaches highest."""
    groups = {}
    for each in headline.of("group"):
        highs = {g: high for g in each.ratios if (high := each.rates[g].ci_high) > 0}
        if highs and each.kind.name in PAIR_ERRORS:
            groups[each] = max(highs, key=highs.__getitem__)
    return groups


def _highest_possible(headline: Headline) -> Iterator[str]:
    """Say how bad a group could yet be, which is what a test without a finding leaves open."""
    clauses = [
        f"{between(each.rates[group].ci_low, each.rates[group].ci_high)} for "
        f"{each.kind.title.lower()} in '{group}'"
        for each, group in least_sure(headline).items()
    ]
    if clauses:
        yield f"The likely ranges that reach highest are {listed(clauses)}."


def _further_kinds(headline: Headline) -> Iterator[str]:
    """Give everyone's rate of each kind of error, beyond those of pairs, that does not lead."""
    for each in headline.of("group"):
        if each.kind.name not in PAIR_ERRORS and each not in headline.leading:
            yield sentence(f"overall, {each.kind.how_often(each.rates[ALL].value, each.values)}")
