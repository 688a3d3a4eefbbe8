"""beta, platt and isotonic."""

import warnings

import numpy as np
import pytest
from betacal import BetaCalibration
from scipy.optimize import isotonic_regression
from scipy.special import expit

from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Pairs

GRID = np.linspace(-0.9, 0.9, 37)


def draw(probability, count=20_000, low=-1, seed=0):
    generator = np.random.default_rng(seed)
    scores = generator.uniform(low, 1, count)
    return Pairs(scores), generator.random(count) < probability(scores)


def beta_curve(a, b, c):
    return lambda s: expit(a * np.log((1 + s) / 2) - b * np.log((1 - s) / 2) + c)


@pytest.mark.parametrize(
    ("curve", "low", "zero"),
    [((3, 1, 1), -1, None), ((-1, 3, -3), -1, 0), ((3, -1, 3), -1, 1), ((40, 4, -10), 0.8, None)],
    ids=["both terms", "a refitted as 0", "b refitted as 0", "narrow cosines"],
)
def test_beta_equals_betacal(curve, low, zero):
    pairs, same = draw(beta_curve(*curve), 3000, low)
    scores = np.r_[-1, GRID, 1, pairs.scores]
    reference = BetaCalibration("abm").fit((pairs.scores + 1) / 2, same).predict((scores + 1) / 2)
    calibrator = create("beta").fit(pairs, same)
    np.testing.assert_allclose(calibrator.predict_proba(Pairs(scores)), reference, atol=1e-12)
    assert zero is None or calibrator.arrays()["beta"][zero] == 0


def test_beta_recovers_a_skewed_curve_that_platt_cannot():
    curve = beta_curve(4, 0.3, 2)
    errors = {
        name: np.abs(create(name).fit(*draw(curve)).predict_proba(Pairs(GRID)) - curve(GRID)).max()
        for name in ("beta", "platt")
    }
    assert errors["beta"] < 0.02 < 0.04 < errors["platt"]


def test_beta_leaves_the_warning_filters_alone():
    pairs, same = draw(expit, 100)
    before = list(warnings.filters)
    create("beta").fit(pairs, same)
    assert warnings.filters == before


def test_beta_gives_even_odds_where_betacal_finds_no_slope():
    pairs = Pairs([0.1, 0.1, 0.6, 0.6])
    calibrator = create("beta").fit(pairs, [0, 1, 0, 1])
    assert calibrator.predict_proba(pairs).tolist() == [0.5] * 4


def test_beta_keeps_the_order_of_vendor_scores_beyond_those_it_saw():
    pairs, same = draw(beta_curve(2, 2, 0), 1000)
    calibrator = create("beta").fit(Pairs(50 + 10 * pairs.scores, cosine=False), same)
    assert (np.diff(calibrator.logits(Pairs(np.arange(-100, 200), cosine=False))) > 0).all()


def test_platt_is_the_maximum_likelihood_line():
    pairs, same = draw(lambda s: expit(60 * s - 54), low=0.8)
    calibrator = create("platt").fit(pairs, same)
    np.testing.assert_allclose(
        np.polyfit(GRID, calibrator.logits(Pairs(GRID)), 2), [0, 60, -54], 0.05, 1e-6
    )
    errors = calibrator.predict_proba(pairs) - same
    np.testing.assert_allclose([errors.mean(), (errors * pairs.scores).mean()], 0, atol=1e-7)


def test_isotonic_pools_adjacent_violators():
    pairs, same = draw(lambda s: np.where(s > 0.3, 0.8, 0.1), 2000)
    order = np.argsort(pairs.scores)
    reference = isotonic_regression(same[order].astype(float)).x.clip(1 / 2002, 2001 / 2002)
    calibrator = create("isotonic").fit(pairs, same)
    np.testing.assert_allclose(calibrator.predict_proba(pairs)[order], reference, atol=1e-12)
    np.testing.assert_allclose(calibrator.predict_proba(Pairs([0.2, 0.4])), [0.1, 0.8], atol=0.07)
