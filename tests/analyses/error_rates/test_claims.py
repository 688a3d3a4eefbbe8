"""How often an audit's intervals hold the truth, and how often it names a group."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from tests.analyses.error_rates.simulated import GROUPS, Simulator

pytestmark = pytest.mark.slow

STUDIES = 100
FIVEFOLD = norm.isf(0.005) - norm.isf(0.025)
"""At an overall 1%, it gives one group of four an FMR of 2.5%, and the others 0.5%."""


@pytest.fixture(scope="module")
def simulator():
    return Simulator()


def test_a_fair_system_is_seldom_accused(simulator):
    audits = [simulator.audit(seed) for seed in range(STUDIES)]
    assert sum(gaps["significant"].any() for _, gaps in audits) <= 7
    covered = []
    for points, _ in audits:
        rows = points[points["group"].isin(GROUPS)]
        truths = {"fmr": norm.sf(rows["threshold"]), "fnmr": norm.cdf(rows["threshold"] - 4.5)}
        covered.append(
            [(rows[f"{n}_low"] <= p) & (p <= rows[f"{n}_high"]) for n, p in truths.items()]
        )
    assert np.mean(covered, axis=(0, 2)).min() >= 0.92


def test_a_fivefold_gap_is_pinned_on_the_right_group(simulator):
    overall = brentq(lambda t: 3 * norm.sf(t) + norm.sf(t - FIVEFOLD) - 0.04, 0, 5)
    assert norm.sf(overall - FIVEFOLD) / norm.sf(overall) == pytest.approx(5)
    named = covered = 0
    for seed in range(STUDIES):
        _, gaps = simulator.audit(1000 + seed, FIVEFOLD * np.eye(4)[seed % 4])
        gap = gaps.query("rate == 'fmr' and target_fmr == 0.01").iloc[0]
        named += gap["significant"] and gap["worst_group"] == GROUPS[seed % 4]
        truth = norm.sf(gap["threshold"] - FIVEFOLD) / norm.sf(gap["threshold"])
        covered += gap["ratio_low"] <= truth <= gap["ratio_high"]
    assert named >= 90
    assert covered >= 92


def test_a_very_small_group_is_seldom_accused():
    simulator = Simulator((10, 60, 60, 60), photos=6, folds=5)
    assert sum(simulator.audit(seed)[1]["significant"].any() for seed in range(STUDIES)) <= 7


def test_a_group_without_false_matches_gets_a_bound_that_holds_and_hides_no_gap():
    simulator, shifts = Simulator((60, 60, 60, 10), photos=10, folds=5), (0, 1.5, 0, 0)
    named, bounds = 0, []
    for seed in range(STUDIES):
        points, gaps = simulator.audit(seed, shifts, [0.01])
        named += gaps.query("rate == 'fmr' and worst_group == 'b'")["significant"].sum()
        clean = points.query("impostors > 0 and false_matches == 0")
        bounds += list(norm.sf(clean["threshold"]) <= clean["fmr_high"])
    assert len(bounds) > STUDIES
    assert np.mean(bounds) >= 0.95
    assert named >= 75
