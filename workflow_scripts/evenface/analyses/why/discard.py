"""What a quality filter would buy: FNMR without the worst photos, and whose photos those are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenface.analyses.why import DISCARD, DiscardSettings
from evenface.data.breakdown_settings import NORM, WORSE
from evenface.data.roles import NEITHER
from evenface.data.sheets import column_key
from evenface.stats import intervals
from evenface.stats.breakdowns import by_table, within
from evenface.stats.counting import DecisionThreshold, count
from evenface.stats.people import effective_people
from evenface.stats.sources import PairSource
from evenface.study import attributes
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.groups import ALL, NOT_IN_GAPS
from evenface.util.names import BY_ROLE, BY_SIZE, HIGHEST, LOWEST, PROBE, RAW

SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
MOST_CATEGORIES = 12
SAME_LENGTH = 0.005
"""Norms that all lie this close were set to one length, and differ by rounding alone."""


class Filter(NamedTuple):
    """A rule in ever stricter steps. Step 0 discards nothing, and step k is `cutoffs[k - 1]`."""

    discards: str
    cutoffs: np.ndarray
    survives: np.ndarray
    """The last step that keeps each face."""


def run(study: Study, settings: DiscardSettings) -> Tables:
    """Return each filter's steps, at the user's first threshold or else the lowest target."""
    first = study.audit["operating_points"].iloc[0]
    source, point, parts = study.source(RAW), study.audited_point(first), []
    for name in dict.fromkeys(map(column_key, settings.discard_by)):
        judged = _judged(study, study.breakdown_settings.sides.get(name, ""))
        photos = _once_each(study, judged)
        for number, rule in enumerate(_filters(study, name, photos)):
            rule.survives[~judged] = len(rule.cutoffs)
            steps = _steps(study, source, point, rule, photos).assign(condition=name)
            parts.append(steps[steps["share"] > 0] if number else steps)
    table = pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=DISCARD.names)
    return {"discard": table.assign(target_fmr=first["target_fmr"], threshold=first["threshold"])}


def _judged(study: Study, side: str) -> np.ndarray:
    """Return which faces a filter looks at: those of one role, or all that are in pairs."""
    faces = study.faces
    paired = (faces["role"] != NEITHER).to_numpy() if "role" in faces else np.ones(len(faces), bool)
    return paired & (study.probes == (side == PROBE)) if side in BY_ROLE else paired


def _once_each(study: Study, faces: np.ndarray) -> np.ndarray:
    """A photo may be a side of many listed pairs, and counts once if it has a path."""
    paths = study.faces["path"].where(faces)
    return faces & (~paths.duplicated() | (paths == "")).to_numpy()


def _filters(study: Study, name: str, photos: np.ndarray) -> Iterator[Filter]:
    """Yield one filter on a number, or one for each of the commonest categories."""
    column = study.column(name).iloc[study.rows]
    if (values := attributes.numbers(column)) is None:
        labels = attributes.labels(column, name, study.breakdown_settings)
        sizes = labels[photos].value_counts().nlargest(MOST_CATEGORIES).sort_index()
        for label in sizes.index[(sizes > 0) & (sizes < photos.sum())]:
            yield Filter(label, np.array([np.nan]), np.where(labels == label, 0, 1))
        return
    side = study.breakdown_settings.sides.get(name)
    end = side if side in BY_SIZE else WORSE.get(name, LOWEST)
    quality = -values if end == HIGHEST else values
    known = np.sort(quality[photos & ~np.isnan(quality)])
    if not known.size or (name == NORM and np.ptp(known) < SAME_LENGTH * abs(known[-1])):
        return
    worst = np.round(np.array(SHARES) * photos.sum()).astype(int)
    cutoffs = np.unique(known[worst[(worst > 0) & (worst <= len(known))] - 1])
    if len(cutoffs := cutoffs[cutoffs < known[-1]]):
        survives = cutoffs.searchsorted(quality)  # a value that is not known survives every step
        yield Filter(str(end), -cutoffs if end == HIGHEST else cutoffs, survives)


def _steps(
    study: Study, source: PairSource, point: DecisionThreshold, rule: Filter, photos: np.ndarray
) -> pd.DataFrame:
    """Return a row for each step, for everyone and for each group."""
    steps, by_group, people = np.arange(len(rule.cutoffs) + 1), study.by_group, study.people
    by_step = by_table(list(steps), np.minimum.outer(steps, steps), rule.survives)
    wanted = {"": within(by_group, by_group.names, by_step)}
    tally = count(source, [point], wanted, people, genuine_only=True).genuine[""]
    groups = {name: [at] for at, name in enumerate(by_group.names) if name not in NOT_IN_GAPS}
    groups = {ALL: list(range(len(by_group.names))), **groups}
    cells = np.arange(len(by_group.names) * len(steps)).reshape(-1, len(steps))
    kept = tally.summed(
        [cells[members, step:].ravel() for step in steps for members in groups.values()]
    )
    fnmr = kept.rate(0).at(np.arange(1, 1 + len(steps) * len(groups)))

    assert by_group.kinds is not None
    by_person = np.zeros((len(steps), len(by_group.names), people.columns))
    np.add.at(by_person, (rule.survives[photos], by_group.kinds[photos], people.column[photos]), 1)
    by_person = np.stack([by_person[:, members].sum(axis=1) for members in groups.values()], axis=1)
    gone = (by_person.cumsum(axis=0) - by_person).reshape(-1, people.columns)
    held = np.tile(by_person.sum(axis=0), (len(steps), 1))
    lost = intervals.jackknife(gone, held, effective_people(held))
    low, high = intervals.rate_interval(lost)
    step = steps.repeat(len(groups))
    return pd.DataFrame(
        {
            "share": lost.value[step * len(groups)],
            "group": [*groups] * len(steps),
            "discarded": lost.value,
            "discarded_low": low,
            "discarded_high": np.where(step == 0, lost.value, high),
            "fnmr": fnmr.value,
            **dict(zip(("fnmr_low", "fnmr_high"), intervals.rate_interval(fnmr), strict=True)),
            "discards": np.where(step == 0, "", rule.discards),
            "cutoff": np.r_[np.nan, rule.cutoffs][step],
            "photos": lost.pairs.astype(int),
            "genuine": fnmr.pairs,
        }
    )
