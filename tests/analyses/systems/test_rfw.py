"""Two real models on the official RFW pairs, against a computation that shares no code."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evenface
from tests.analyses.systems import lists

THRESHOLDS = {"34": 0.424, "50": 0.415}


@pytest.fixture(scope="module")
def rfw(shared_data):
    files = {name: shared_data / "rfw" / f"scores_balanced{name}.csv" for name in THRESHOLDS}
    systems = {name: {"pairs": files[name], "thresholds": [THRESHOLDS[name]]} for name in files}
    gate = {"no_group_worse": True}
    result = evenface.measure(systems=systems, gate=gate, **lists.QUICK | {"target_fmr": 0.01})
    old, new = (pd.read_csv(file, float_precision="round_trip") for file in files.values())
    return result, old["group"].to_numpy(), old["same"].to_numpy(bool), old["score"], new["score"]


def threshold(impostors):
    return np.sort(impostors)[-121]  # 1% of 12,000 pairs lie above it


@pytest.mark.parametrize("target", [None, 0.01])
def test_rates_and_changed_pairs_equal_a_direct_count(rfw, target):
    result, group, same, *scores = rfw
    limits = [threshold(own[~same]) for own in scores] if target else THRESHOLDS.values()
    old, new = ((own > limit) != same for own, limit in zip(scores, limits, strict=True))
    for rate, kind in ("fmr", ~same), ("fnmr", same):
        expected = lists.counted(group[kind], old[kind], new[kind])
        lists.check(result.changes, rate, target, expected)
        if target:
            rows = result.comparison.query(f"metric == '{rate}@0.01'").set_index("group")
            np.testing.assert_allclose(rows["difference"][expected.index], expected["difference"])


def test_the_verdict_names_whom_mcnemars_exact_test_names(rfw):
    result, group, same, *scores = rfw
    old, new = ((s > t) != same for s, t in zip(scores, THRESHOLDS.values(), strict=True))
    expected = {"worse": set(), "better": set(), "less_sure": set()}
    for rate, kind in ("fmr", ~same), ("fnmr", same):
        rows = lists.rows_of(result.changes, rate)
        for own in lists.counted(group[kind], old[kind], new[kind]).itertuples():
            changed = int(own.newly_wrong + own.newly_right)
            chance = stats.binomtest(int(own.newly_wrong), changed).pvalue
            clear = "worse" if own.difference > 0 else "better"
            if chance < 0.05:
                expected[clear if chance < 0.05 / 10 else "less_sure"].add((own.Index, rate))
            half = 1.96 * np.sqrt(changed + 1 - own.pairs * own.difference**2) / own.pairs
            assert rows["ci_high"][own.Index] - own.difference == pytest.approx(half, rel=0.03)

    [headline], found = result.summary["models"], result.summary["analyses"][0]
    assert {k: {(one["group"], one["rate"]) for one in found[k]} for k in expected} == expected
    assert {("African", "fmr"), ("Indian", "fmr")} <= expected["worse"]
    for name in {name for name, _ in expected["worse"] | expected["better"]} - {"all"}:
        assert f"'{name}'" in headline["text"]
    assert not result.summary["gate"]["passed"]
    assert "'Indian' (from 0.70% to" in result.summary["gate"]["text"]


def test_intervals_at_equal_fmr_are_as_wide_as_a_bootstrap_that_finds_thresholds_anew(rfw):
    result, group, same, *scores = rfw
    scores, rng = np.array(scores), np.random.default_rng(0)
    names, changes = sorted(set(group)), []
    cells = np.array([[np.flatnonzero((group == g) & (same == k)) for g in names] for k in (0, 1)])
    for _ in range(200):
        drawn = scores[:, np.take_along_axis(cells, rng.integers(3000, size=cells.shape), 2)]
        old, new = ((own > threshold(own[0].ravel())).mean(axis=2) for own in drawn)
        changes.append(new - old)
    for rate, spread in zip(("fmr", "fnmr"), np.std(changes, axis=0), strict=True):
        rows = lists.rows_of(result.changes, rate, 0.01).loc[names]
        np.testing.assert_allclose((rows["ci_high"] - rows["ci_low"]) / 3.92, spread, rtol=0.25)
