import numpy as np
import pytest
from scipy.special import expit
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, log_loss

from evenface.analyses.paper_metrics import curves
from evenface.stats import calibration_error as error
from tests.analyses.paper_metrics import brute_force
from tests.analyses.paper_metrics.studies import tied_scores


@pytest.mark.parametrize("seed", range(10))
def test_tied_probabilities_agree_with_brute_force_in_any_order(seed):
    logits, same = tied_scores(seed)
    p = expit(logits)
    order = np.random.default_rng(seed).permutation(p.size)
    assert error.log_loss(logits, same) == pytest.approx(log_loss(same, p))
    assert error.brier(p, same) == pytest.approx(brier_score_loss(same, p))
    assert error.cllr(logits, same) == pytest.approx(brute_force.cllr(logits, same))
    assert error.ece(p[order], same[order]) == pytest.approx(brute_force.ece(p, same))
    assert error.ks(p[order], same[order]) == pytest.approx(brute_force.ks(p, same))


def test_the_bins_are_scikit_learns_quantile_bins():
    random = np.random.default_rng(0)
    p = random.random(600)
    same = random.random(600) < p**2
    observed, predicted = calibration_curve(same, p, n_bins=15, strategy="quantile")
    table = curves.reliability(p, same)
    assert table.pairs.tolist() == [40] * 15
    np.testing.assert_allclose(table[["predicted", "observed"]], np.c_[predicted, observed])
    assert error.ece(p, same) == pytest.approx(np.abs(observed - predicted).mean())


def test_by_hand():
    p, same = [0.1, 0.3, 0.6, 0.8], [0, 1, 0, 1]
    assert error.ece(p, same, bins=2) == pytest.approx((0.3 + 0.2) / 2)
    assert error.ks(p, same) == pytest.approx(0.6 / 4)
    assert error.cllr([0, 0, 0], [0, 0, 1]) == pytest.approx(1)


def test_a_constant_that_is_right_on_average_has_no_calibration_error():
    same = [0] * 45 + [1] * 15
    assert error.ece([0.25] * 60, same) == error.ks([0.25] * 60, same) == 0


def test_log_loss_is_not_clipped_where_the_probability_saturates():
    assert error.log_loss([1000, 1000], [0, 1]) == 500


def test_a_figure_without_pairs_is_nan():
    metrics = (error.log_loss, error.brier, error.ece, error.ks, error.cllr)
    assert np.isnan([metric([], []) for metric in metrics]).all()
    assert np.isnan(error.cllr([1.0, 2.0], [1, 1]))
    assert curves.reliability([], []).empty
