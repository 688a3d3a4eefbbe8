import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from evenface.stats import fairness
from tests.analyses.paper_metrics.studies import tied_scores

NAN = np.nan


@pytest.mark.parametrize(
    ("rates", "gap", "ratio", "over_geomean", "gini"),
    [
        ([0.01, 0.02, 0.04], 0.03, 4, 2, 3 / 7),
        ([0.01, NAN, 0.04], 0.03, 4, 2, 0.6),
        ([0.02, 0.02], 0, 1, 1, 0),
        ([0, 0, 0.05], 0.05, NAN, NAN, 1),
        ([0, 0], 0, NAN, NAN, 0),
        ([0.02, NAN], NAN, NAN, NAN, NAN),
        ([], NAN, NAN, NAN, NAN),
    ],
)
def test_disparities_by_hand(rates, gap, ratio, over_geomean, gini):
    metrics = (fairness.gap, fairness.ratio, fairness.max_over_geomean, fairness.gini)
    found = [metric(np.array(rates, dtype=float)) for metric in metrics]
    np.testing.assert_allclose(found, [gap, ratio, over_geomean, gini])


def test_fdr_and_garbe_by_hand():
    fmr, fnmr = np.array([0.01, 0.03]), np.array([0.4, 0.1])
    assert fairness.fdr(fmr, fnmr) == pytest.approx(1 - (0.02 + 0.3) / 2)
    assert fairness.garbe(fmr, fnmr) == pytest.approx((0.5 + 0.6) / 2)


def test_the_worst_group_may_change_along_the_curve():
    genuine = [np.array([0.0, 9]), np.array([2.0, 2]), np.array([])]
    assert fairness.auc_fpr(np.array([1.0, 3]), genuine) == (0.5 + 1) / 2


@pytest.mark.parametrize("seed", range(10))
def test_worst_group_areas_start_from_one_minus_auroc(seed):
    score, same = tied_scores(seed)
    impostor, genuine = score[~same], score[same]
    floor = 1 - roc_auc_score(same, score)
    assert fairness.auc_fpr(impostor, [genuine]) == pytest.approx(floor)
    assert fairness.auc_fnr(genuine, [impostor]) == pytest.approx(floor)
    assert fairness.auc_fpr(impostor, np.array_split(genuine, 3)) > floor
    assert fairness.auc_fnr(genuine, np.array_split(impostor, 3)) > floor


@pytest.mark.parametrize(
    ("aurocs", "run", "count"),
    [
        pytest.param([85.40, 82.90, 84.61, 87.66, 87.03, 86.60], 6, 6, id="FairCal"),
        pytest.param([80.80, 79.34, 81.89, 83.54, 82.24, 81.22], 0, 0, id="FSN"),
        pytest.param([83.58, 81.61, 83.43, 86.18, 85.09, 84.35], 1, 2, id="FRAPPE"),
    ],
)
def test_levelling_down_on_table_1_of_the_adaptive_calibration_paper(aurocs, run, count):
    baseline = np.array([83.71, 81.50, 83.69, 86.22, 85.01, 84.35])
    assert fairness.levelling_down(baseline, np.array(aurocs)) == (run, count)


def test_levelling_down_takes_no_credit_from_ties_rounding_or_empty_groups():
    baseline = np.array([0.8, 0.8, NAN])
    assert fairness.levelling_down(baseline, np.array([0.9, 0.7, NAN])) == (0, 1)
    assert fairness.levelling_down(baseline, baseline + 1e-15) == (0, 0)
    assert np.isnan(fairness.levelling_down(baseline[2:], baseline[2:])).all()
