"""Failure to enrol and to acquire, against counts by hand and scipy's exact interval."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from evenface.analyses.failures import FailureSettings, failure_rates
from evenface.analyses.failures.findings import findings
from evenface.study.results import Results
from evenface.study.study import Study


def photos_of(rng, chances, people=200):
    """One document and four selfies each. A person's chance of failing is their own."""
    rows = []
    for group, chance in chances.items():
        own = rng.beta(0.3, 0.3 * (1 - chance) / chance, people)
        for role in ["enrolment"] + ["probe"] * 4:
            status = np.where(rng.random(people) < own, "no_face", "ok")
            rows += [(f"{group}{n}", group, role, status[n]) for n in range(people)]
    return pd.DataFrame(rows, columns=["identity", "group", "role", "status"])


def measured(photos):
    tables = failure_rates.run(Study(pd.DataFrame(), photos=photos), FailureSettings())
    results = Results("d", "m", [], *[pd.DataFrame()] * 3, tables)
    return tables["failures"].set_index(["kind", "unit", "group"]), list(findings(results))


def test_people_and_photos_are_counted_by_role():
    photos = photos_of(np.random.default_rng(0), {"a": 0.03, "b": 0.25})
    photos.loc[len(photos)] = "a0", "a", "", "unreadable"
    table, found = measured(photos)
    for group, own in [("all", photos), *photos.groupby("group")]:
        for role, kind in failure_rates.KINDS.items():
            tried = own[own["role"] == role]
            lost = set(tried["identity"]) - set(tried.loc[tried["status"] == "ok", "identity"])
            row = table.loc[kind, "people", group]
            assert (row["failed"], row["total"]) == (len(lost), own["identity"].nunique())
            exact = binomtest(len(lost), int(row["total"])).proportion_ci()
            assert row["share_low"] == pytest.approx(exact.low, abs=0.002)
            assert exact.high <= row["share_high"] < exact.high + 0.002
            row = table.loc[kind, "photos", group]
            assert (row["failed"], row["total"]) == ((tried["status"] != "ok").sum(), len(tried))
    assert [(finding.kind, finding.group) for finding in found] == [
        (kind, "b") for kind in failure_rates.KINDS.values()
    ]


def test_without_roles_or_names_every_photo_is_an_attempt_to_acquire():
    photos = photos_of(np.random.default_rng(1), {"unknown": 0.1}).drop(columns="role")
    table, found = measured(photos.assign(identity=""))
    assert list(table.index.droplevel("group").unique()) == [("failure_to_acquire", "photos")]
    assert set(table["failed"]) == {(photos["status"] != "ok").sum()}
    assert not found


def test_intervals_cover_and_equal_groups_are_seldom_named():
    rng, covered, named = np.random.default_rng(2), 0, 0
    for _ in range(100):
        table, found = measured(photos_of(rng, dict.fromkeys("abc", 0.05), people=80))
        own = table.loc[("failure_to_acquire", "photos", "a")]
        covered += own["share_low"] <= 0.05 <= own["share_high"]
        named += bool(found)
    assert covered >= 92
    assert named <= 5
