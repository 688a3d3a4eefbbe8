"""What speaks against a calibrator: the groups that it harms, and what using it takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import pandas as pd

from evenface.calibrators.catalogue import entry_of
from evenface.exhibits.findings import Harm
from evenface.study.allowances import TOLERATED
from evenface.study.results import OperatingPoint, Results
from evenface.util.groups import NOT_IN_GAPS
from evenface.util.names import BASELINE, at, parts
from evenface.util.wording import listed, percent, rate


@dataclass(frozen=True, kw_only=True)
class CalibratorHarm(Harm):
    """One of a group's measures, under `beta` and under the calibrator."""

    metric: str
    beta: float
    value: float


@dataclass(frozen=True, kw_only=True)
class Demands:
    """What using a calibrator takes."""

    needs_groups: bool
    holds_faces: bool


def harms_of(results: Results, name: str) -> Iterator[CalibratorHarm]:
    """Yield each group's measures that are clearly worse than under beta.

    At one overall FMR, a group whose FMR rises only to about the target is not harmed: any
    method that levels FMR does that to the best-served group.
    """
    for group in (group for group in results.groups if group not in NOT_IN_GAPS):
        auroc, loss = (
            results.get(name, f"delta_{metric}", group) for metric in ("auroc", "log_loss")
        )
        worse = {"auroc": auroc.ci_high < 0 and auroc.supported != 0}
        worse["log_loss"] = loss.ci_low > 0 and loss.supported != 0
        for metric in (metric for metric, is_worse in worse.items() if is_worse):
            before, after = (results.get(m, metric, group).value for m in (BASELINE, name))
            yield CalibratorHarm(group=group, metric=metric, beta=before, value=after)
        for target, kind in product(results.targets, ("fnmr", "fmr")):
            change = results.change(name, kind, target, group)
            if change.ci_low > 0 and change.supported != 0:
                before, after = (
                    results.points(m, OperatingPoint(target))[kind][group] for m in (BASELINE, name)
                )
                if kind == "fnmr" or after > TOLERATED * target:
                    metric = at(kind, target)
                    yield CalibratorHarm(group=group, metric=metric, beta=before, value=after)


def harms_text(results: Results, name: str, harms: Sequence[CalibratorHarm], lead: str) -> str:
    """Return sentences on the groups that are harmed, which `lead` introduces, or that may be."""
    text = ""
    if harms:
        text = f" {lead} {listed([_described(harm) for harm in harms])}."
    elif results.has_gaps:
        text = " No group is shown to be worse off."
    passed = {*NOT_IN_GAPS, *(harm.group for harm in harms)}
    if rising := list(_rising(results, name, [g for g in results.groups if g not in passed])):
        text += f" Too few errors can hide a harm, so check the FMR of {listed(rising)}."
    return text


def demands(results: Results, name: str) -> Demands:
    """Return what using a calibrator takes."""
    entry, ask = entry_of(name), results.file_holds_faces
    # A fit on embeddings can turn out to hold a face although its method is not meant to.
    holds_faces = entry.holds_faces or bool(entry.needs_embeddings and ask and ask(name))
    return Demands(needs_groups=entry.needs_groups_to_predict, holds_faces=holds_faces)


def demands_text(results: Results, name: str) -> str:
    """Return a sentence if the calibrator's saved file is personal data."""
    if demands(results, name).holds_faces:
        return " Its saved file holds face embeddings, which are biometric data."
    return ""


def not_advised(names: Sequence[str]) -> str:
    """Return a sentence on those of these calibrators that need a person's group in use."""
    entries = [entry for entry in map(entry_of, names) if entry.needs_groups_to_predict]
    if not entries:
        return ""
    return (
        f" {listed([entry.label for entry in entries])} must be told each person's group in use, "
        f"and so {'is' if len(entries) == 1 else 'are'} measured and not advised."
    )


def _rising(results: Results, name: str, groups: list[str]) -> Iterator[str]:
    """Yield the groups whose FMR at any target more than doubles, to above twice that target."""
    fmrs = {
        target: [
            results.points(method, OperatingPoint(target))["fmr"] for method in (BASELINE, name)
        ]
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


def _described(harm: CalibratorHarm) -> str:
    kind, target = parts(harm.metric)
    if kind == "log_loss":
        return f"'{harm.group}' (log loss from {harm.beta:.4f} to {harm.value:.4f})"
    at_target = f" at {rate(target)}" if target else ""
    return f"'{harm.group}' ({kind.upper()}{at_target} {from_to(harm.beta, harm.value)})"


def fmr_supported(points: pd.DataFrame) -> pd.Series:
    """Return whether each group's FMR rests on enough people and errors."""
    return points.get("fmr_supported", points["supported"]).eq(True)


def steadiest_target(results: Results) -> float:
    """Return the lowest target at which every group's FMR is supported, or else the highest."""
    for target in results.targets:
        points = results.points(BASELINE, OperatingPoint(target)).drop(
            [*NOT_IN_GAPS], errors="ignore"
        )
        if fmr_supported(points)[points["impostors"] > 0].all():
            return target
    return results.targets[-1]
