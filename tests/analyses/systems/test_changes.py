"""Changes between simulated systems, against counts of every pair."""

import re

import numpy as np
import pandas as pd
import pytest

import evenface
from tests.analyses.systems.lists import QUICK, check, compare, counted, rows_of, two_lists
from tests.study import brute_force

pytestmark = pytest.mark.slow


def with_identities(table):
    """Each pair has people of its own. Without any, the gate trusts no interval."""
    other = table["path_a"].where(table["same"] == 1, table["path_b"])
    return table.assign(identity_a=table["path_a"], identity_b=other)


def test_order_sides_scale_and_direction_change_nothing():
    old, new = two_lists(lift=1)
    plain = compare(old.drop(columns=["path_a", "path_b"]), new)
    other = new.sample(frac=1, random_state=0).rename(
        columns={"path_a": "path_b", "path_b": "path_a"}
    )
    other = other.assign(
        score=80 - 8 * other["score"], path_a=other["path_a"].str.replace("/", "\\")
    )
    turned = compare(old, other, v2={"higher_is_same": False, "thresholds": [68]})
    pd.testing.assert_frame_equal(*(r.changes.drop(columns="threshold") for r in (plain, turned)))
    pd.testing.assert_frame_equal(plain.comparison, turned.comparison)
    np.testing.assert_allclose(turned.changes["threshold"], 80 - 8 * plain.changes["threshold"])
    assert [r.matching["matched_by"][0] for r in (plain, turned)] == ["rows", "paths"]
    assert "unrelated" not in str(plain.notes)
    assert "the FMR is clearly worse for everyone and 'b'." in plain.summary["models"][0]["text"]
    assert not plain.summary["gate"]["passed"]


def test_a_system_does_not_look_better_by_failing_on_hard_pairs():
    old, new = two_lists()
    hard = new.query("group == 'b' and same == 1").nsmallest(120, "score").index
    old.loc[[0, 1, 3, hard[0]], "score"] = np.nan
    new.loc[hard[::2], "score"] = np.nan
    further = new.tail(4).assign(path_a="further")
    result = compare(old, pd.concat([new.drop(hard[1::2]), further]))

    new.loc[hard, "score"] = np.nan
    audits = [
        own.listed.query("same == 1").eval("score <= 1.5").mean() for own in result.studies.values()
    ]
    assert audits[1] < audits[0]
    both, genuine = old["score"].notna() & new["score"].notna(), old["same"] == 1
    limits = [np.sort(own["score"][both & ~genuine])[-40] for own in (old, new)]  # of 799
    for target, (low, high) in (None, (1.5, 1.5)), (0.05, limits):
        wrong = (old["score"] > low) != genuine, (new["score"] > high) != genuine
        kinds = {"fmr": both & ~genuine, "fnmr": both & genuine, "fnmr_with_failures": genuine}
        for rate, kind in kinds.items():
            check(
                result.changes, rate, target, counted(old["group"][kind], *(w[kind] for w in wrong))
            )

    lost = result.matching.set_index(["group", "kind"])
    lacking = old["score"].notna() & old.index.isin(hard[1::2])
    assert lost["model_lacks"]["b", "genuine"] == lacking.sum() > 0
    assert lost["model_failed"]["b", "genuine"] == (old["score"][hard[::2]].notna()).sum()
    assert lost.loc["all", "both":"baseline_lacks"].sum(axis=None) == len(old) + 4
    assert lost["baseline_lacks"]["all"].sum() == 4
    assert re.search("the FNMR with failures of .*'b'", result.summary["gate"]["text"])
    [headline] = result.summary["models"]
    assert headline["recommended"] == "v1"
    assert "better" not in headline["text"]


def test_false_matches_on_pairs_that_the_baseline_failed_on_fail_the_gate():
    old, new = map(with_identities, two_lists())
    impostor = old["same"] == 0
    failed = old.index[impostor & (old["group"] == "b")][:60]
    old.loc[failed, "score"], new.loc[failed, "score"] = np.nan, 2
    result = compare(old, new)
    wrong = (own["score"][impostor] > 1.5 for own in (old, new))
    check(result.changes, "fmr_with_failures", None, counted(old["group"][impostor], *wrong))
    assert set(rows_of(result.changes, "fmr")["change"]) == {""}
    assert ("b", "fmr_with_failures", "broken") in {
        (c["group"], c["rate"], c["outcome"]) for c in result.summary["gate"]["checks"]
    }
    assert "FNMR with failures" not in str(result.summary)


def test_a_group_that_the_baseline_lacks_does_not_pass():
    old, new = two_lists(lift=1.5)
    result = compare(old.query("group == 'a'"), new)
    assert "since 'b' has no impostor pairs that both scored" in result.summary["gate"]["text"]
    assert "'b' cannot be compared" in result.summary["models"][0]["text"]


def test_a_list_without_many_of_a_groups_impostor_pairs_does_not_pass():
    old, new = two_lists()
    highest = new.query("group == 'b' and same == 0").nlargest(60, "score").index
    failed = new.assign(score=new["score"].mask(new.index.isin(highest)))
    result = compare(old, new.drop(highest), new.drop(highest[:5]), failed)
    checks = result.summary["gate"]["checks"]
    [many] = [check for check in checks if "lacks" in check["text"]]
    assert (many["model"], many["outcome"]) == ("v2", "unproven")
    assert re.search(r"v2 lacks 60 of the \d+ impostor pairs of 'b'", many["text"])


def test_without_groups_everyone_is_compared_once():
    result = compare(*(own.drop(columns="group") for own in two_lists(lift=1.5)))
    assert set(result.changes["group"]) == {"all"}
    assert result.changes["comparisons"].tolist() == [2, 2, 1, 1]
    assert "the FMR is clearly worse for everyone." in result.summary["models"][0]["text"]


def test_the_gate_passes_an_equal_system_and_not_what_it_cannot_measure():
    old, new = map(with_identities, two_lists())
    tied, without_b = new.assign(score=new["score"].round()), new.query("group == 'a' or same == 1")
    result = compare(old, old, tied, without_b, thresholds=(), targets=(0.001, 0.05))
    every = result.summary["gate"]["checks"]
    checks = {(one["model"], one["target_fmr"]): one for one in every}
    unsettled = {(c["model"], c["target_fmr"]) for c in every if not c["passed"]}
    assert checks.keys() - unsettled == {("v2", 0.05)}
    assert "too small for this target" in checks["v2", 0.001]["text"]
    assert "tied scores" in checks["v3", 0.05]["text"]
    assert "'b' has no impostor pairs" in result.summary["gate"]["text"]
    assert set(result.changes.query("model == 'v2'")["comparisons"]) == {3 * 5}


def test_at_equal_fmr_a_rise_to_the_target_is_named_and_breaks_no_limit():
    new, old = map(with_identities, two_lists(lift=1.2, size=4000))
    result = compare(old, new, thresholds=())
    assert rows_of(result.changes, "fmr", 0.05)["change"].tolist() == ["", "worse", "better"]
    [levelled] = [
        c for c in result.summary["gate"]["checks"] if (c["group"], c["rate"]) == ("a", "fmr")
    ]
    assert levelled["value"] < 1.25
    assert result.summary["gate"]["outcome"] != "failed"
    assert result.summary["models"][0]["recommended"] == "v2"


def test_lists_are_matched_after_their_roles_have_turned_them():
    old, new = (own.assign(kind_a="document", kind_b="selfie") for own in two_lists())
    old.loc[:99, "kind_a"] = new.loc[:99, "kind_a"] = "selfie"
    sides = {f"{name}_{a}": f"{name}_{b}" for name in ("path", "kind") for a, b in ("ab", "ba")}
    roles = {"column": "kind", "enrolment": "document", "probe": "selfie"}
    result = compare(old, new.rename(columns=sides), roles=roles)
    kept = (old.index >= 100) & (old["same"] == 0)
    wrong = (own["score"][kept] > 1.5 for own in (old, new))
    check(result.changes, "fmr", None, counted(old["group"][kept], *wrong))


@pytest.mark.parametrize(
    ("lost", "population", "roles"), [(0, "pairs", False), (15, "equal", True)]
)
def test_embeddings_are_compared_on_every_pair(lost, population, roles):
    table, old = brute_force.people_of(0, (("a", 30), ("b", 20)), photos=(3, 6))
    rng = np.random.default_rng(1)
    new = np.c_[old, old] + 0.5 * rng.normal(size=(len(old), 24))
    table["path"] = [f"{row}.jpg" for row in table.index]
    kept = rng.permutation(len(table))[lost:]
    systems = {"v1": {"embeddings": old, "thresholds": [0.6]}}
    systems["v2"] = {"embeddings": new[kept], "table": table.iloc[kept], "thresholds": [0.55]}
    keys = {"roles": {"column": "glasses", "enrolment": "no", "probe": "yes"}} if roles else {}
    result = evenface.measure(table, systems=systems, population=population, **QUICK | keys)

    before, after = (brute_force.all_pairs(table, own) for own in (old, new))
    if roles:
        kind = table["glasses"].to_numpy()
        before, after = (own[kind[own["a"]] != kind[own["b"]]] for own in (before, after))
    both, same = before["a"].isin(kept) & before["b"].isin(kept), before["same"]
    shares = brute_force.shares_of(population, table)
    limits = [brute_force.threshold(own[both], 0.05, shares) + 1e-13 for own in (before, after)]
    for target, (low, high) in (None, (0.6, 0.55)), (0.05, limits):
        wrong = (before["score"] > low) != same, ((after["score"] > high) & both) != same
        kinds = {"fmr": both & ~same, "fnmr": both & same, "fnmr_with_failures": same}
        for rate, kind in [*kinds.items()][: 3 if lost else 2]:
            expected = counted(before["group"][kind], *(own[kind] for own in wrong))
            if rate == "fmr" and shares is not None:
                rates = ["baseline_value", "value", "difference"]
                expected.loc["all", rates] = expected.loc[["a", "b"], rates].mean()
            check(result.changes, rate, target, expected)
    assert result.changes["rate"].nunique() == (3 if lost else 2)
    photos = result.matching.set_index("group")["model_lacks"].drop("all")
    assert photos[photos > 0].to_dict() == table["group"].drop(kept).value_counts().to_dict()
