"""What speaks against a calibrator: the groups that it harms, and what using it takes."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from evenface.calibrators.catalogue import entry_of
from evenface.core.names import BASELINE, at, parts
from evenface.core.results import Results, Where
from evenface.groups import NOT_IN_GAPS
from evenface.verdict.allowances import TOLERATED
from evenface.wording import listed, percent, rate


def harms_of(results: Results, name: str) -> Iterator[dict[str, Any]]:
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


def harms_text(results: Results, name: str, harms: list[dict[str, Any]], lead: str) -> str:
    """Return sentences on the groups that are harmed, which `lead` introduces, or that may be."""
    text = ""
    if harms:
        text = f" {lead} {listed([_described(harm) for harm in harms])}."
    elif results.has_gaps:
        text = " No group is shown to be worse off."
    passed = {*NOT_IN_GAPS, *(harm["group"] for harm in harms)}
    if rising := list(_rising(results, name, [g for g in results.groups if g not in passed])):
        text += f" Too few errors can hide a harm, so check the FMR of {listed(rising)}."
    return text


def demands(name: str) -> dict[str, bool]:
    """Return what using a calibrator takes, as `summary.json` holds it."""
    entry = entry_of(name)
    return {"needs_groups": entry.needs_groups_to_predict, "holds_faces": entry.holds_faces}


def demands_text(name: str) -> str:
    """Return a sentence for each of the `demands`."""
    entry = entry_of(name)
    return (
        " It must be told each person's group." * entry.needs_groups_to_predict
        + " Its saved file holds face embeddings, which are biometric data." * entry.holds_faces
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
                yield f"'{group}' ({from_to(before, after)} at an overall {rate(target)})"
                break


def from_to(before: float, after: float) -> str:
    """Return a change of rate for a sentence."""
    return f"from {percent(before)} to {percent(after)}"


def _described(harm: dict[str, Any]) -> str:
    kind, target = parts(harm["metric"])
    if kind == "log_loss":
        return f"'{harm['group']}' (log loss from {harm['beta']:.4f} to {harm['value']:.4f})"
    at_target = f" at {rate(target)}" if target else ""
    return f"'{harm['group']}' ({kind.upper()}{at_target} {from_to(harm['beta'], harm['value'])})"


def fmr_supported(points: pd.DataFrame) -> pd.Series:
    """Return whether each group's FMR rests on enough people and errors."""
    return points.get("fmr_supported", points["supported"]).eq(True)


def steadiest_target(results: Results) -> float:
    """Return the lowest target at which every group's FMR is supported, or else the highest."""
    for target in results.targets:
        points = results.points(BASELINE, Where(target)).drop([*NOT_IN_GAPS], errors="ignore")
        if fmr_supported(points)[points["impostors"] > 0].all():
            return target
    return results.targets[-1]
