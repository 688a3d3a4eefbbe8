"""Which calibrator to use, allowing for how many were compared."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from evenface.calibrators.catalogue import entry_of
from evenface.core.names import BASELINE, at, parts
from evenface.core.results import Results, Value, Where
from evenface.groups import ALL, NOT_IN_GAPS
from evenface.verdict import models
from evenface.verdict.allowances import TOLERATED, widened
from evenface.wording import calibrator_label, listed, number, percent, rate


def choose_calibrator(results: Results) -> dict[str, Any]:
    """Return the calibrator that clearly beats beta's log loss with least harm, or else beta."""
    others = [name for name in results.calibrators if name != BASELINE]
    if BASELINE not in results.calibrators or not others:
        text = "No calibrator is recommended: that takes beta and at least one other to compare."
        return {"recommended": None, "clearly_better": [], "harms": [], "text": text}
    gains = {name: widened(results.get(name, "delta_log_loss"), len(others)) for name in others}
    better = [
        name
        for name in others
        if gains[name].ci_high < 0 and not results.get(name, "delta_auroc").ci_high < 0
    ]
    if not better:
        text = (
            f"No calibrator is clearly better than beta ({len(others)} compared), so keep beta. It "
            "turns scores into probabilities, and leaves the gaps between groups as they are."
        )
        return {"recommended": BASELINE, "clearly_better": [], "harms": [], "text": text}
    harms = {name: list(_harms(results, name)) for name in better}
    chosen = min(
        better,
        key=lambda name: (
            len({harm["group"] for harm in harms[name]}),
            entry_of(name).needs_groups_to_predict,
            gains[name].value,
        ),
    )
    gain = gains[chosen]
    return {
        "recommended": chosen,
        "clearly_better": better,
        "log_loss_change": {"value": gain.value, "ci_low": gain.ci_low, "ci_high": gain.ci_high},
        "harms": harms[chosen],
        "text": _recommendation(results, chosen, gain, len(others), harms[chosen]),
    }


def _harms(results: Results, name: str) -> Iterator[dict[str, Any]]:
    """Yield each group's measures that are clearly worse than under beta.

    At one overall FMR, a group whose FMR rises only to about the target is not harmed: any
    method that levels FMR does that to the best-served group.
    """
    for group in (group for group in results.groups if group not in NOT_IN_GAPS):
        worse = {"auroc": results.get(name, "delta_auroc", group).ci_high < 0}
        worse["log_loss"] = results.get(name, "delta_log_loss", group).ci_low > 0
        for metric in (metric for metric, found in worse.items() if found):
            before, after = (results.get(m, metric, group).value for m in (BASELINE, name))
            yield {"group": group, "metric": metric, "beta": before, "value": after}
        for target, kind in product(results.targets, ("fnmr", "fmr")):
            change = results.change(name, kind, target, group)
            if change.ci_low > 0 and change.supported != 0:
                before, after = (
                    results.points(m, Where(target))[kind][group] for m in (BASELINE, name)
                )
                if kind == "fnmr" or after > TOLERATED * target:
                    yield {
                        "group": group,
                        "metric": at(kind, target),
                        "beta": before,
                        "value": after,
                    }


def _recommendation(
    results: Results, name: str, gain: Value, compared: int, harms: list[dict[str, Any]]
) -> str:
    losses = [number(results.get(m, "log_loss").value, "log_loss") for m in (BASELINE, name)]
    limits = " to ".join(number(limit, "delta_log_loss") for limit in (gain.ci_low, gain.ci_high))
    allowance = f", allowing for the {compared} compared" * (compared > 1)
    where = results.at_target(_steadiest_target(results), name)
    before, after = (results.points(method, where) for method in (BASELINE, name))
    groups = [group for group in results.groups if group not in NOT_IN_GAPS]
    text = (
        f"Use {calibrator_label(name)}. Against beta it takes log loss from {losses[0]} to "
        f"{losses[1]} (a change of {limits}{allowance}). At "
        f"{where.title}, FNMR goes {_change(before['fnmr'][ALL], after['fnmr'][ALL])}"
    )
    if results.has_gaps:
        worst = (points["fmr"][groups].max() for points in (before, after))
        text += f" and the worst group's FMR {_change(*worst)}"
    if harms:
        each = listed([_described(harm) for harm in harms])
        text += f". Every clearly better method harms a group: this one harms {each}"
    elif results.has_gaps:
        text += ". No group is shown to be worse off"
    harmed = {harm["group"] for harm in harms}
    if rising := list(_rising(results, name, [group for group in groups if group not in harmed])):
        text += f". Too few errors can hide a harm, so check the FMR of {listed(rising)}"
    return (
        text
        + "."
        + " It must be told each person's group." * entry_of(name).needs_groups_to_predict
    )


def _rising(results: Results, name: str, groups: list[str]) -> Iterator[str]:
    """Yield the groups whose FMR at any target more than doubles, to above twice that target."""
    fmrs = {
        target: [results.points(method, Where(target))["fmr"] for method in (BASELINE, name)]
        for target in results.targets
    }
    for group in groups:
        for target, both in fmrs.items():
            before, after = (fmr[group] for fmr in both)
            if after > 2 * max(target, before):
                yield f"'{group}' ({_change(before, after)} at an overall {rate(target)})"
                break


def _change(before: float, after: float) -> str:
    return f"from {percent(before)} to {percent(after)}"


def _described(harm: dict[str, Any]) -> str:
    kind, target = parts(harm["metric"])
    if kind == "log_loss":
        return f"'{harm['group']}' (log loss from {harm['beta']:.4f} to {harm['value']:.4f})"
    at_target = f" at {rate(target)}" if target else ""
    return f"'{harm['group']}' ({kind.upper()}{at_target} {_change(harm['beta'], harm['value'])})"


def _steadiest_target(results: Results) -> float:
    """Return the lowest target at which every group's FMR is supported, or else the highest."""
    for target in results.targets:
        points = results.points(BASELINE, Where(target)).drop([*NOT_IN_GAPS], errors="ignore")
        if points.get("fmr_supported", points["supported"])[points["impostors"] > 0].all():
            return target
    return results.targets[-1]


choose_model = models.choose_model
