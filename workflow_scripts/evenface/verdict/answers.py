"""Four answers for a reader who is new to the field: who is failed, by how much, why, what to do.

Each is one sentence, with further ones under `details`. They put the verdict's findings into
everyday words, and name a group as the most failed only where the verdict does.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from evenface.core.names import RAW
from evenface.core.results import Results, Where
from evenface.groups import ALL
from evenface.verdict import advice
from evenface.verdict.burdens import (
    FMR,
    FNMR,
    FPIR,
    NO_FACE,
    NO_SCORE,
    Burden,
    burdens,
    compared,
    telling_point,
    told_search,
)
from evenface.verdict.causes import causes_at
from evenface.verdict.reasons import EXPLANATION, Finding, why
from evenface.wording import QUESTIONS, between, listed, one_in, quoted, rough_percent, sentence

Answer = tuple[str, list[str]]
"""The sentence, and the further ones."""

SUFFERS = {
    FMR: "mistaken for someone else",
    FNMR: "wrongly rejected",
    FPIR: "matched to the wrong person in a search",
    NO_FACE: "turned away because no face is found",
    NO_SCORE: "left without any result",
}
HAPPENS = {
    FMR: "comparisons of two different people give a wrong match",
    FNMR: "comparisons of a person with themselves give a wrong rejection",
    FPIR: "searches for a stranger among {size:,} people return someone",
    NO_FACE: "attempts give no usable face",
    NO_SCORE: "comparisons of a person with themselves give no result",
}
NO_GROUP = "no group is shown to be failed more often than another"
MOST_DETAILS = 3


def answer(results: Results, study: Mapping[str, Any], whole: Mapping[str, Any]) -> dict[str, Any]:
    """Return one study's answers. `study` is its part of the summary, and `whole` all of that."""
    where = telling_point(results)
    found = burdens(results, where)
    told = _told(found)
    too_small = _too_small(results, where)
    study = {**study, "analyses": _analyses_at(results, where, study["analyses"])}
    steps = advice.steps(results, where, told, study, whole)
    held = advice.fails(whole["gate"], results.dataset, results.model)
    answers = (
        _who(results, where, found, too_small),
        _how_much(results, where, found),
        why(results, where, told, study["analyses"]) if told else _no_reason(results, too_small),
        advice.in_words(steps, held),
    )
    return gathered(results.dataset, results.model, answers) | {
        "named": [
            {"kind": one.kind, "attribute": one.attribute, "group": group}
            | {"leads": one in told and group == one.group}
            for one in found
            for group in (one.group, *one.also)
        ],
        "target_fmr": where.target,
        "threshold": results.points(RAW, where)["threshold"][ALL],
        "fix": next((step.fix for step in steps if step.fix), None),
    }


def _analyses_at(results: Results, where: Where, analyses: Sequence[Finding]) -> list[Finding]:
    """The verdict explains a gap where it first shows, and the answers at their own threshold."""
    if "explanations" not in results.tables:
        return list(analyses)
    others = (one for one in analyses if one["analysis"] != EXPLANATION)
    return [*others, *({"analysis": EXPLANATION} | one for one in causes_at(results, where))]


def gathered(dataset: str, model: str, answers: Sequence[Answer]) -> dict[str, Any]:
    """Return four answers, in the order of `QUESTIONS`, as `summary.json` holds them."""
    keyed = dict(zip(QUESTIONS, answers, strict=True))
    return {
        "dataset": dataset,
        "model": model,
        "subject": f"{model} on {dataset}",
        **{key: text for key, (text, _) in keyed.items()},
        "details": {key: " ".join(more[:MOST_DETAILS]) for key, (_, more) in keyed.items()},
    }


def leading(answers: Sequence[dict[str, Any]], gate: Mapping[str, Any] | None) -> dict | None:
    """Return the first study that fails the gate, or else that names a group, or else the first."""
    failing = (own for own in answers if advice.fails(gate, own["dataset"], own["model"]))
    return next(chain(failing, (own for own in answers if own["named"]), answers), None)


def _told(found: Sequence[Burden]) -> list[Burden]:
    """Return the one or two burdens that the sentences have room for."""
    alike = (one for one in found[1:] if one.attribute == found[0].attribute and not one.slight)
    return [*found[:1], *alike][:2]


def _too_small(results: Results, where: Where) -> bool:
    gaps = results.gaps_at(RAW, where).query("attribute == 'group'")
    return not results.points(RAW, where)["supported"][ALL] or not gaps["best_group"].any()


def _people(burden: Burden) -> str:
    if burden.attribute == "group":
        return f"people in the group '{burden.group}'"
    return f"people whose photos have {burden.attribute} '{burden.group}'"


def _suffers(burden: Burden) -> str:
    how = "most often" if burden.highest else "more often than others"
    return f"{SUFFERS[burden.kind]} {how}"


def _who(results: Results, where: Where, found: Sequence[Burden], too_small: bool) -> Answer:
    if not found:
        return _nobody(results, where, too_small)
    first, *second = told = _told(found)
    text = f"{_people(first)} are {_suffers(first)}"
    for burden in second:
        if (burden.group, burden.highest) == (first.group, first.highest):
            text = f"{_people(first)} are both {SUFFERS[first.kind]} and {_suffers(burden)}"
        else:
            text += f", and those in '{burden.group}' are {_suffers(burden)}"
    more = list(_unsure(results, where, first))
    more += [
        f"People in {quoted(one.also)} are also {SUFFERS[one.kind]} more often than the average."
        for one in told
        if one.also
    ]
    more += [_in_brief(one) for one in found if one not in told]
    if first.attribute != "group" and results.has_gaps:
        more.insert(0, next(_group_gaps(results), sentence(NO_GROUP)))
    return sentence(text), more


def _in_brief(burden: Burden) -> str:
    return sentence(f"{_people(burden)} are {_suffers(burden)} ({one_in(burden.rate.value)})")


def _unsure(results: Results, where: Where, burden: Burden) -> Iterator[str]:
    """Name the groups that look badly off too, and are too small to be sure of."""
    if burden.kind not in (FMR, FNMR):
        return
    points = results.points(RAW, where, burden.attribute)
    rates = compared(points)[burden.kind].drop([burden.group, *burden.also])
    level = max(2 * points[burden.kind][ALL], burden.rate.value / 4)
    rates = rates[(rates > level) | (rates > burden.rate.value)]
    if len(rates):
        names = quoted(list(rates.sort_values(ascending=False).index))
        yield f"The rate looks high for {names} too, but that is less sure."


def _nobody(results: Results, where: Where, too_small: bool) -> Answer:
    if not results.has_gaps:
        lack = "has only one group" if results.groups else "puts nobody into a group"
        return f"This test cannot say, because its data {lack}.", []
    more = [*_group_gaps(results)][:1]
    if too_small:
        return "This test is too small to say whether one group is failed more than another.", more
    more.append("That does not prove that they are treated alike: a test can miss a gap.")
    return sentence(f"at {where.title}, {NO_GROUP}" if len(more) > 1 else NO_GROUP), more


def _group_gaps(results: Results) -> Iterator[str]:
    """Tell of each group that is named at any threshold."""
    for where in results.wheres:
        for gap in results.gaps_at(RAW, where).itertuples():
            if gap.raised_group and gap.attribute == "group":
                yield (
                    f"At {where.title}, people in the group '{gap.raised_group}' are clearly "
                    f"{SUFFERS[gap.rate]} more often than others."
                )


def _no_reason(results: Results, too_small: bool) -> Answer:
    if too_small or not results.has_gaps:
        return "This test cannot say, since it could not compare groups.", []
    if any(_group_gaps(results)):
        return "No gap between groups shows at this threshold, though one does at another.", []
    return "No gap between groups was found, so there is none to explain.", []


def happens(kind: str, rate: float, size: int = 0) -> str:
    """Return a clause on how often one kind of error happens. `size` is that of a gallery."""
    what = HAPPENS[kind].format(size=size)
    return f"{one_in(rate)} {what} ({rough_percent(rate)})" if rate else f"no {what}"


def _among(burden: Burden, name: str) -> str:
    if name == ALL:
        return "overall"
    return f"in '{name}'" if burden.attribute == "group" else f"with {burden.attribute} '{name}'"


def _amount(burden: Burden) -> str:
    rate = happens(burden.kind, burden.rate.value, burden.gallery_size)
    reference = f"{one_in(burden.reference_rate)} {_among(burden, burden.reference)}"
    return sentence(f"{_among(burden, burden.group)}, {rate}, against {reference}")


def _how_much(results: Results, where: Where, found: Sequence[Burden]) -> Answer:
    points, told = results.points(RAW, where), _told(found)
    if not told:
        more = [*_highest(points), *_searches(results)]
        if points["supported"][ALL]:
            return _everyone(points), more
        return "Too few pairs were tested to give rates that can be relied on.", more
    rate = told[0].rate
    more = [f"The likely range is {between(rate.ci_low, rate.ci_high)}."] * bool(rate.ci_high > 0)
    more += map(_amount, told[1:])
    if FPIR not in (one.kind for one in told):
        more += [_amount(one) for one in found if one.kind == FPIR] or _searches(results)
    return _amount(told[0]), more


def _everyone(points: pd.DataFrame) -> str:
    fmr, fnmr = (happens(kind, points[kind][ALL]) for kind in (FMR, FNMR))
    return f"Overall, {fmr}, and {fnmr}."


def _highest(points: pd.DataFrame) -> Iterator[str]:
    """Say how bad a group could yet be, which is what a test without a finding leaves open."""
    limits = compared(points)[[f"{FMR}_high", f"{FNMR}_high"]].dropna()
    if len(limits) > 1:
        each = [
            f"{one_in(own.max())} for {errors} ('{own.idxmax()}')"
            for errors, (_, own) in zip(
                ("wrong matches", "wrong rejections"), limits.items(), strict=True
            )
        ]
        yield f"A group's true rate could be as high as {listed(each)}."


def _searches(results: Results) -> list[str]:
    if "identification" not in results.tables:
        return []
    fpir, size = told_search(results).loc[ALL, [FPIR, "gallery_size"]]
    return [sentence(f"overall, {happens(FPIR, fpir, int(size))}")]
