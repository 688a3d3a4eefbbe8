"""Failure to enrol and failure to acquire, by group, in people and in photos.

A photo fails if it gives no face. A person fails if all their photos of that role do. Without
roles nothing is enrolled, and every photo is an attempt to acquire a face.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from evenface.analyses.failures import FAILURES, FailureSettings
from evenface.data.roles import ENROLMENT, PROBE
from evenface.stats import intervals
from evenface.stats.breakdowns import by_value
from evenface.stats.people import People
from evenface.stats.sources import Block
from evenface.stats.standing import ABOVE, standings
from evenface.stats.support import enough, expected_fnmr
from evenface.stats.tally import Tally
from evenface.study.results import Tables
from evenface.study.study import Study
from evenface.util.groups import ALL

KINDS = {ENROLMENT: "failure_to_enrol", PROBE: "failure_to_acquire"}


def run(study: Study, settings: FailureSettings) -> Tables:
    """Return a row for each kind of failure, unit and group."""
    photos = study.photos.assign(failed=study.photos["status"] != "ok")
    attempts = {}
    for role, of_role in photos.groupby("role") if "role" in photos else [(PROBE, photos)]:
        if role in KINDS:
            named = of_role[of_role["identity"] != ""].groupby(
                ["identity", "group"], as_index=False
            )
            attempts[KINDS[role], "people"] = named["failed"].all()
            attempts[KINDS[role], "photos"] = of_role
    tables = [
        _shares(tried, len(attempts)).assign(kind=kind, unit=unit)
        for (kind, unit), tried in attempts.items()
        if len(tried)
    ]
    return {"failures": pd.concat(tables, ignore_index=True)[FAILURES.names]}


def _shares(attempts: pd.DataFrame, claims: int) -> pd.DataFrame:
    """One person's photos tend to fail together, so each is tallied as a pair of that person's."""
    by_group, rows = by_value(attempts["group"]), np.arange(len(attempts))
    failed = attempts["failed"].to_numpy(dtype=bool)
    tally = Tally(by_group, People(attempts["identity"]), 1)
    tally.add(Block(rows, rows, failed), [failed])
    names, (errors, total), share = np.array([ALL, *by_group.names]), tally.counts(0), tally.rate(0)
    # Without a failure, nothing shows that a person's photos would fail apart.
    share = replace(share, trials=share.people)
    low, high = intervals.reported_interval(share)
    supported = enough(share.value, total, tally.people(), expected_fnmr(share.value[0]))
    raised = (standings(share, names, claims) == ABOVE).astype(int)
    columns = {"group": names, "total": total, "failed": errors, "share": share.value}
    columns |= {"share_low": low, "share_high": high, "supported": supported.astype(int)}
    return pd.DataFrame(columns | {"raised": raised})[total > 0]
