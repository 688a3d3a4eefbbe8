"""The answer to "what to do?", in everyday words. It draws on the verdict's own choices."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from evenface.core.names import BASELINE, RAW
from evenface.core.results import Results, Where
from evenface.core.sample_size import RATIO, rounded_up
from evenface.groups import ALL
from evenface.verdict.allowances import TOLERATED
from evenface.verdict.burdens import FMR, FNMR, FPIR, Burden, compared
from evenface.verdict.level_rates import made_for_levelling
from evenface.verdict.reasons import cause_of, couples_behind, explains_much, photos_of
from evenface.wording import calibrator_label, listed, one_in, quoted, rate, sentence

Summary = Mapping[str, Any]
NO_CHANGE = "no group is shown to need a fix, so test again when anything changes"


class Step(NamedTuple):
    """Something to do, in the imperative, with sentences on what it would bring and cost."""

    action: str
    more: Sequence[str] = ()
    effect: str = ""
    """A clause that follows the action if there is room."""
    fix: dict[str, Any] | None = None
    """If it is to use a calibrator on this model: which, and the target at which it is told of."""


def fails(gate: Summary | None, dataset: str, model: str) -> bool:
    """Tell whether a check of the gate fails this study."""
    return any(
        not check["passed"] and (check["dataset"], check.get("model", model)) == (dataset, model)
        for check in (gate["checks"] if gate else ())
    )


def steps(
    results: Results, where: Where, told: Sequence[Burden], study: Summary, whole: Summary
) -> list[Step]:
    """Return what to do about the burdens that are `told` of, the first thing first."""
    if study["warnings"]:
        return [Step("check the test's set-up first, since these results look like a mistake")]
    found = list(_remedies(results, where, told, study) if told else _more_data(results, where))
    for choice in (one for one in whole["models"] if one["dataset"] == results.dataset):
        if better := _better_model(results, choice, whole):
            return better + (_still_needed(results, told, choice, whole) if told else found)
        if found:
            more = [*found[-1].more, *_other_models(results, choice, whole["gate"])]
            found[-1] = found[-1]._replace(more=more)
    return found


def in_words(found: Sequence[Step], held: bool) -> tuple[str, list[str]]:
    """Return a sentence of one or two steps, and further ones. `held` is for a failed gate."""
    if held and not found:
        return "Do not release it yet, since it does not meet the limits that were set.", []
    found = found or [Step(NO_CHANGE)]
    text = ", and ".join(step.action for step in found[:2]) + found[0].effect * (len(found) == 1)
    more = [text for step in found[:2] for text in step.more]
    more += [sentence(f"also {step.action}") for step in found[2:]]
    return sentence(f"do not release it yet: {text}" if held else text), more


def _better_model(results: Results, choice: Summary, whole: Summary) -> list[Step]:
    """Return a switch that harms no group and fails no gate, with the calibrator it then needs."""
    chosen = choice["recommended"]
    if chosen == results.model or choice["harms"] or fails(whole["gate"], results.dataset, chosen):
        return []
    studies = [one for one in whole["studies"] if one["dataset"] == results.dataset]
    [own] = [one for one in studies if one["model"] == chosen]
    if own is studies[0]:
        first = [Step(f"keep '{chosen}'", ["No other model is clearly better."])]
    else:
        gain = f"It rejects fewer people than '{studies[0]['model']}', and no group clearly loses."
        first = [Step(f"switch to the model '{chosen}'", [gain])]
    raised = [one[FMR].get("raised_group") for one in own["findings"]]
    if group := next(filter(None, raised), None):
        if name := (own["calibrator"]["for_level_rates"] or {}).get("recommended"):
            left = f"Without that, '{chosen}' too has more wrong matches in '{group}'."
            return [*first, Step(f"adjust its scores with {_calibrator(name)}", [left])]
        return [*first, _human_check(group, [f"'{chosen}' too has more wrong matches there."])]
    return first


def _still_needed(
    results: Results, told: Sequence[Burden], choice: Summary, whole: Summary
) -> list[Step]:
    """Return the safeguards that a switch does not make needless. It sees to a group's FMR."""
    better = results.dataset, choice["recommended"]
    [own] = [one for one in whole["studies"] if (one["dataset"], one["model"]) == better]
    rejected = [one[FNMR].get("raised_group") for one in own["findings"]]
    met = [(FMR, "group"), *[(FNMR, "group")] * (not any(rejected))]
    return [_safeguard(results, one) for one in told if (one.kind, one.attribute) not in met]


def _other_models(results: Results, choice: Summary, gate: Summary | None) -> Iterator[str]:
    if harmed := list(dict.fromkeys(harm["group"] for harm in choice["harms"])):
        groups = quoted([group for group in harmed if group != ALL]) or "its worst group"
        yield (
            f"The model '{choice['recommended']}' rejects the fewest people overall, but is "
            f"clearly worse for {groups}."
        )
    elif choice["recommended"] == results.model:
        yield "No other model tested is clearly better."
    elif fails(gate, results.dataset, choice["recommended"]):
        yield f"The best model tested, '{choice['recommended']}', fails the limits that were set."


def _calibrator(name: str) -> str:
    return f"the calibrator {calibrator_label(name)}"


def _human_check(group: str, more: Sequence[str]) -> Step:
    return Step(f"have a person check matches in '{group}'", more)


def _remedies(
    results: Results, where: Where, told: Sequence[Burden], study: Summary
) -> Iterator[Step]:
    if couples_behind(results, where, told[0]):
        yield Step("check whether those people's names are right, and test again")
        return
    causes = {one: cause_of(one, study["analyses"]) for one in told}
    poor = {one: cause for one, cause in causes.items() if cause and explains_much(cause)}
    for burden in told:
        if poor and burden == next(iter(poor)):
            yield _like_for_like(poor, study["analyses"])
        if step := _levelling(results, where, burden, study["calibrator"]):
            yield step
        elif burden not in poor and not (burden.kind == FPIR and told[0].kind == FMR):
            yield _safeguard(results, burden)


def _like_for_like(causes: Mapping[Burden, Summary], analyses: Sequence[Summary]) -> Step:
    groups = quoted(list(dict.fromkeys(one.group for one in causes)))
    photos = [own for own in map(photos_of, causes.values()) if own]
    if len(photos) == len(causes):
        better = listed(list(dict.fromkeys(own.better for own in photos)))
        poor = {(burden.group, cause["condition"]) for burden, cause in causes.items()}
        unfair = any(
            (hit["group"], hit["condition"]) in poor
            for finding in analyses
            for hit in finding.get("falls_on", ())
        )
        warning = ["Merely refusing poor photos would turn these people away more than others."]
        effect = ", and test again to see whether the gap closes"
        return Step(f"take {better} photos of the people in {groups}", warning * unfair, effect)
    conditions = quoted(list(dict.fromkeys(one["condition"] for one in causes.values())))
    more = f"If the groups can be made alike in {conditions}, test whether the gap then closes."
    return Step(f"look into {conditions} for {groups}", [more])


def _levelling(results: Results, where: Where, burden: Burden, choice: Summary) -> Step | None:
    level = choice["for_level_rates"]
    if (burden.kind, burden.attribute) != (FMR, "group") or not (level and level["recommended"]):
        return None
    name, group = level["recommended"], burden.group
    if not where.in_use and results.change(name, FMR, where.target, group).ci_high < 0:
        setting = ""
    else:
        where = Where(level["target_fmr"])
        setting = f" at an overall rate of {rate(where.target)}"
    before, after = (results.points(method, where) for method in (BASELINE, name))
    fmrs, helped = compared(after)[FMR], after[FMR][group] < before[FMR][group]
    gain = (
        f"On data it had not seen{setting}, it {'cut' if helped else 'left'} wrong matches in "
        f"'{group}' {'to' if helped else 'at'} {one_in(after[FMR][group])}"
    )
    too_high = fmrs.max() > TOLERATED * where.target
    # A group with most of the pairs stays near the target, however far it is above the others.
    remains = too_high or fmrs.max() > 2 * fmrs[compared(after)["fmr_supported"] == 1].min()
    if too_high and fmrs.idxmax() != group:
        gain += f", and left {one_in(fmrs.max())} in '{fmrs.idxmax()}'"
    more = [f"{gain}, where the average is {one_in(after[FMR][ALL])}."]
    effect = f", which {'narrows' if remains else 'nearly closes'} the gap"
    rejections = [one_in(points[FNMR][group]) for points in (before, after)]
    if after[FNMR][group] > before[FNMR][group] and rejections[0] != rejections[1]:
        more.append(f"Wrong rejections in '{group}' rose from {' to '.join(rejections)}.")
        effect += f" but rejects more people in '{group}'"
    elif harmed := list(dict.fromkeys(harm["group"] for harm in level["harms"])):
        more.append(f"It is clearly worse in another way for {quoted(harmed)}.")
    more += ["It must be told each person's group."] * level["needs_groups"]
    fix = {"calibrator": name, "target_fmr": where.target}
    return Step(f"adjust the scores with {_calibrator(name)}", more, effect * bool(helped), fix)


def _safeguard(results: Results, burden: Burden) -> Step:
    """Return what protects a group when nothing that was tested closes its gap."""
    if burden.attribute != "group":
        return Step(f"avoid or double-check photos with {burden.attribute} '{burden.group}'")
    if burden.kind == FPIR:
        return Step(f"have a person check what searches for '{burden.group}' return")
    if burden.kind != FMR:
        return Step(f"give people in '{burden.group}' another way to prove who they are")
    if results.calibrators and BASELINE not in results.calibrators:
        unjudged = f"No calibrator was judged. Add `{BASELINE}`, which they are compared with."
        return _human_check(burden.group, [unjudged])
    if set(results.calibrators) - {BASELINE}:
        return _human_check(burden.group, ["No calibrator tested clearly closes the gap."])
    example = made_for_levelling(results)
    untested = (
        f"No fix was tested. A calibrator such as {calibrator_label(example)} may close the gap."
    )
    return _human_check(burden.group, [untested])


def _more_data(results: Results, where: Where) -> Iterator[Step]:
    if not results.has_gaps:
        yield Step("test again with people of at least two groups, and give each person's group")
        return
    unit = "pairs of different people" if results.nameless else "people"
    points, gaps = results.points(RAW, where), results.gaps_at(RAW, where)
    small = compared(points).query("fmr_supported == 0")
    needed = gaps.loc[gaps["attribute"] == "group"].get("people_needed")
    if results.gaps.query("calibrator == @RAW and attribute == 'group'")["raised_group"].any():
        yield Step("test more people at this threshold, since a gap shows at another")
    elif len(small) or not points["supported"][ALL]:
        lacking = small["people_needed"][small["people_needed"] > small["people"]]
        more = [
            f"'{group}' has {small['people'][group]:,.0f}, and needs at least "
            f"{rounded_up(lacking[group]):,.0f}."
            for group in lacking.nlargest(2).index
        ]
        groups = f" in {quoted(list(small.index))}" * (0 < len(small) < len(compared(points)))
        yield Step(f"test more {unit}{groups} before relying on this result", more)
    elif needed is not None and needed.notna().any():
        more = [f"This test could well have missed a rate that is {RATIO} times another."]
        yield Step(
            f"to be sure, test about {needed.dropna().iloc[0]:,.0f} {unit} in each group", more
        )
