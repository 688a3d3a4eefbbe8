from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from evenface.analyses.error_rates.failed_comparisons import failure_table
from evenface.data.breakdown_settings import BreakdownSettings
from evenface.study.settings import Counting
from evenface.study.study import Study


def shares(photos, report_by=(), **counting):
    study = Study(
        pd.DataFrame(),
        counting=Counting(**counting),
        photos=photos.assign(fold=1),
        columns=photos[list(report_by)],
        breakdown_settings=BreakdownSettings({name: [name] for name in report_by}),
    )
    return failure_table(study)["value"]


def test_a_person_with_many_photos_weighs_no_more_than_the_cap():
    rows = [("a", "famous", "ok")] * 300 + [("a", "single", "no_face"), ("b", "lone", "ok")]
    for person in range(400):
        rows += [("a", str(person), "ok"), ("a", str(person), ("ok", "no_face")[person % 2])]
    photos = pd.DataFrame(rows, columns=["group", "identity", "status"])
    failed = shares(photos, evaluation_impostors="balanced", max_genuine_per_identity=200)["group"]
    assert failed["a"] == failed["all"] == pytest.approx(200 / 600)
    assert pd.isna(failed["b"])


@pytest.mark.parametrize("roles", [False, True])
def test_the_shares_are_those_of_every_pair_written_out(roles):
    random = np.random.default_rng(0)
    person = random.integers(30, size=200)
    photos = pd.DataFrame({"identity": person.astype(str), "group": np.array([*"ab"])[person % 2]})
    photos["status"] = random.choice(["ok", "no_face"], 200, p=[0.8, 0.2])
    photos["glasses"] = random.choice(["yes", "no"], 200)
    if roles:
        photos["role"] = random.choice(["enrolment", "probe", ""], 200)
    pairs = pd.DataFrame(
        {
            "group": a.group,
            "glasses": a.glasses if a.glasses == b.glasses else "mixed",
            "failed": "no_face" in (a.status, b.status),
        }
        for a, b in combinations(photos.itertuples(), 2)
        if a.identity == b.identity and (not roles or {a.role, b.role} == {"enrolment", "probe"})
    )
    failed = shares(photos, report_by=["glasses"])
    for attribute in ("group", "glasses"):
        expected = pairs.groupby(attribute)["failed"].mean()
        np.testing.assert_allclose(failed[attribute][expected.index], expected)
        assert failed[attribute]["all"] == pytest.approx(pairs["failed"].mean())
