"""What a quality filter would buy and who would pay, from `discard.csv`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenface.data.breakdown_settings import NORM
from evenface.exhibits.findings import Finding
from evenface.study.results import Results
from evenface.util.groups import ALL
from evenface.util.wording import listed, percent

USUAL_SHARE = 0.1
MOST_SHARE = 0.55
"""A filter that discards more of the photos is no remedy, and the report leaves it out."""

LOPSIDED = 2
"""A filter falls on a group that loses this many times the share that everyone else does."""

MOST_LISTED = 4
DARK_SKIN = "Measured brightness partly measures skin tone, so a filter on it turns dark skin away."


@dataclass(frozen=True, kw_only=True)
class UnevenFilter:
    """A filter that discards `share` of all photos, and a much larger one of a group's."""

    condition: str
    discards: str
    share: float
    discarded: float
    group: str


@dataclass(frozen=True, kw_only=True)
class FilterFinding(Finding):
    """The filter that lowers FNMR most, and all those that fall on one group."""

    condition: str
    discards: str
    """The end of the condition, or the category."""
    share: float
    fnmr: float
    fnmr_before: float
    falls_on: Sequence[UnevenFilter]


def usual_steps(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield, by group, the rows of each filter's step that is nearest to `USUAL_SHARE`."""
    steps = table[(table["share"] > 0) & (table["share"] <= MOST_SHARE)]
    for _, rows in steps.groupby(["condition", "discards"], sort=False):
        distance = np.abs(np.log(rows["share"] / USUAL_SHARE))
        yield rows[rows["share"] == rows["share"].iloc[distance.argmin()]].set_index("group")


def condition_name(condition: str) -> str:
    """Return a condition's name for a reader."""
    return "embedding norm" if condition == NORM else condition


def filter_name(step: pd.DataFrame) -> str:
    """Return what a filter discards, such as `the lowest sharpness` or `light 'dark'`."""
    condition, discards, cutoff = step.loc[ALL, ["condition", "discards", "cutoff"]]
    condition = condition_name(condition)
    return f"{condition} '{discards}'" if np.isnan(cutoff) else f"the {discards} {condition}"


def turned_away(step: pd.DataFrame) -> tuple[str, float] | None:
    """Return the group that a step falls on beyond chance, if any, and what others lose."""
    everyone, groups = step.loc[ALL], step.drop(ALL)
    groups = groups[groups["photos"] < everyone["photos"]]
    others = everyone["discarded"] * everyone["photos"] - groups["discarded"] * groups["photos"]
    others = others.round() / (everyone["photos"] - groups["photos"])
    hit = groups[
        (groups["discarded"] >= LOPSIDED * others) & (groups["discarded_low"] > everyone["share"])
    ]
    if hit.empty:
        return None
    group = hit["discarded"].idxmax()
    return str(group), abs(others[group])


def retake(results: Results) -> Iterator[FilterFinding]:
    """Yield one finding: the filter that lowers FNMR most, and those that fall on one group."""
    table = results.tables["discard"]
    steps = [step for step in usual_steps(table) if step.loc[ALL, "genuine"]]
    if not steps or not (before := table["fnmr"].iloc[0]) > 0:
        return
    steps.sort(key=lambda step: step.loc[ALL, "fnmr"])
    best, hits = steps[0].loc[ALL], [turned_away(step) for step in steps]
    tried = f", the lowest of the {len(steps)} filters tried" if len(steps) > 1 else ""
    sentences = [
        f"Discarding the {percent(best['share'])} of photos with {filter_name(steps[0])} would "
        f"take FNMR from {percent(before)} to {percent(best['fnmr'])} at the same threshold"
        f"{tried}."
    ]
    if hits[0]:
        group, others = hits[0]
        sentences.append(
            f"It would fall on '{group}', turning away {percent(steps[0].loc[group, 'discarded'])} "
            f"of its photos and {percent(others) if others else 'none'} of everyone else's."
        )
    lopsided = [(step, hit[0]) for step, hit in zip(steps, hits, strict=True) if hit]
    further = [(step, group) for step, group in lopsided if step is not steps[0]][:MOST_LISTED]
    if each := [
        f"{filter_name(step)} on '{group}' ({percent(step.loc[group, 'discarded'])} of its photos)"
        for step, group in further
    ]:
        also = "also " if hits[0] else ""
        sentences.append(f"Discarding would {also}fall unevenly: {listed(each)}.")
    if "brightness" in (best["condition"], *(step.loc[ALL, "condition"] for step, _ in further)):
        sentences.append(DARK_SKIN)
    yield FilterFinding(
        condition=best["condition"],
        discards=best["discards"],
        share=best["share"],
        fnmr=best["fnmr"],
        fnmr_before=before,
        falls_on=tuple(_uneven_filter(step.loc[group], group) for step, group in lopsided),
        text=" ".join(sentences),
    )


def _uneven_filter(row: pd.Series, group: str) -> UnevenFilter:
    return UnevenFilter(
        condition=row["condition"],
        discards=row["discards"],
        share=row["share"],
        discarded=row["discarded"],
        group=group,
    )


def findings(results: Results) -> list[FilterFinding]:
    """Say what the best filter would buy, and which filters would mostly turn one group away."""
    return list(retake(results))
