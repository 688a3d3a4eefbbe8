"""The genuine comparisons that failed photos and scores cost each cell of each breakdown.

A person whose comparison fails is turned away, so the FNMR is also given with those as rejections.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenface.data.roles import NEITHER, PROBE
from evenface.stats import intervals, support
from evenface.stats.breakdowns import GROUP, Breakdown, by_value
from evenface.stats.people import People, effective_people
from evenface.study.listed_pairs import people_of_sides, rows_of_sides, sides_of
from evenface.study.study import Study
from evenface.util.groups import ALL


class Attempts(NamedTuple):
    """Genuine comparisons between rows `a` and `b` of a table of faces, in bundles of like ones."""

    a: np.ndarray
    b: np.ndarray
    failed: np.ndarray
    pairs: np.ndarray
    weight: np.ndarray
    """The pairs that a bundle counts for, which is fewer where a person's pairs are capped,
    and more in a sample."""


def failure_table(study: Study) -> pd.DataFrame:
    """Return the share that failed, for everyone and each cell, by `attribute` and `group`."""
    if study.generated:
        faces = study.photos.reset_index(drop=True)
        rows, people = np.arange(len(faces)), People(faces["identity"])
        probes = (faces["role"] == PROBE).to_numpy() if "role" in faces else None
    else:
        genuine = (study.all_listed["same"] == 1).to_numpy()
        listed = study.all_listed.drop(columns=["path_a", "path_b", "group"])[genuine]
        faces, size = sides_of(listed)[0], len(listed)
        rows = rows_of_sides(study.all_listed, study.photos)[np.tile(genuine, 2)]
        people, probes = people_of_sides(faces), np.arange(2 * size) >= size
        failed, once = (listed["usable"] == 0).to_numpy(), np.ones(size)
        weight = np.asarray(listed.get("weight", once))
        attempts = Attempts(np.arange(size), np.arange(size) + size, failed, once, weight)
    breakdowns = {GROUP: by_value(faces["group"])}
    breakdowns |= {name: study.breakdown(name, rows, probes) for name in study.attributes}
    cap = math.inf if study.counting.every_pair else study.counting.max_genuine_per_identity
    tables = {}
    for name, breakdown in breakdowns.items():
        if study.generated:
            attempts = possible_pairs(faces, breakdown, cap)
        tables[name] = failed_shares(attempts, breakdown, people)
    return pd.concat(tables, names=["attribute", "group"])


def possible_pairs(photos: pd.DataFrame, breakdown: Breakdown, cap: float) -> Attempts:
    """Return each person's pairs within a group, as if no photo had failed.

    A person weighs as much as the pairs that they would give, which is at most `cap`.
    """
    roles = "role" in photos
    photos = photos.assign(
        row=np.arange(len(photos)),
        kind=breakdown.kinds,
        failed=photos["status"] != "ok",
        role=photos["role"] if roles else PROBE,
    )
    person = ["identity", "group"]
    alike = photos[photos["role"] != NEITHER].groupby([*person, "kind", "failed", "role"])
    bundles = alike["row"].agg(["first", "size"]).reset_index()
    both = bundles.merge(bundles, on=person, suffixes=("_a", "_b"))
    if roles:
        both = both[(both["role_a"] != PROBE) & (both["role_b"] == PROBE)]
    else:
        both = both[both["first_a"] <= both["first_b"]]
    pairs = (both["size_a"] * both["size_b"]).astype(float)
    pairs = pairs.mask(both["first_a"] == both["first_b"], (pairs - both["size_a"]) / 2)
    both, pairs = both[pairs > 0], pairs[pairs > 0]
    weight = pairs * (cap / pairs.groupby(both["identity"]).transform("sum")).clip(upper=1)
    columns = both["first_a"], both["first_b"], both["failed_a"] | both["failed_b"], pairs, weight
    return Attempts(*(column.to_numpy() for column in columns))


def failed_shares(attempts: Attempts, breakdown: Breakdown, people: People) -> pd.DataFrame:
    """Return the share that failed, with its interval, for everyone and each cell."""
    cells = breakdown.cells(attempts.a, attempts.b).astype(np.intp)
    size = len(breakdown.names)

    def by_person(amounts: np.ndarray) -> np.ndarray:
        places = cells * people.columns + people.column[attempts.a]
        table = np.bincount(places, amounts, size * people.columns).reshape(size, -1)
        return np.r_[table.sum(axis=0, keepdims=True), table]

    lost, weight = by_person(attempts.weight * attempts.failed), by_person(attempts.weight)
    pairs = by_person(attempts.pairs).sum(axis=1)
    seen = pd.DataFrame({"cell": cells, "person": people.person[attempts.a]}).drop_duplicates()
    persons = np.r_[seen["person"].nunique(), np.bincount(seen["cell"], minlength=size)]
    effective = pairs if people.nameless else np.fmin(effective_people(weight), pairs)
    totals = lost.sum(axis=1), weight.sum(axis=1)
    share = intervals.jackknife(lost, weight, effective, totals=totals, counted=pairs)
    # Where nothing failed for anyone, the FNMR with failures is the FNMR, and as certain.
    low, high = intervals.rate_interval(share) if lost.any() else (share.value, share.value)
    supported = support.enough(share.value, pairs, persons, support.expected_fnmr(share.value[0]))
    supported &= support.carrier_shortfall(share) == 1
    columns = {"value": share.value, "low": low, "high": high, "people": persons}
    return pd.DataFrame(
        columns | {"supported": supported, "attempted": totals[1]}, [ALL, *breakdown.names]
    )


def with_failures(points: pd.DataFrame, failures: pd.DataFrame) -> pd.DataFrame:
    """Add to operating points the FNMR with the comparisons of `failure_table` as rejections.

    Its limits combine those of its two parts by MOVER, and it is supported if the larger part is.
    """
    keys = pd.MultiIndex.from_frame(points[["attribute", "group"]])
    failed = failures.reindex(keys).set_axis(points.index)
    share = failed["value"]
    fnmr = points["fnmr"].mask(share == 1, 0)
    total = share + (1 - share) * fnmr

    def margin(end: str) -> pd.Series:
        of_fnmr = ((1 - share) * (points[f"fnmr_{end}"] - fnmr)).mask(share == 1, 0)
        return np.hypot(of_fnmr, (1 - fnmr) * (failed[end] - share))

    supported = points["fnmr_supported"].mask(share > total / 2, failed["supported"].eq(True) * 1)
    return points.assign(
        failed_share=share,
        fnmr_with_failures=total,
        fnmr_with_failures_low=(total - margin("low")).clip(lower=0),
        fnmr_with_failures_high=(total + margin("high")).clip(upper=1),
        fnmr_with_failures_supported=supported,
        genuine_attempted=failed["attempted"].fillna(0),
        genuine_people=failed["people"].fillna(0),
    )
