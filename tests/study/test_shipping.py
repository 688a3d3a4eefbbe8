"""The thresholds that a shipped calibrator carries."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from evenface.calibrators.contract import Pairs
from evenface.errors import InputError
from evenface.stats.breakdowns import by_value
from evenface.stats.confidence import allowed_rate, pairs_needed
from evenface.stats.intervals import design_effect
from evenface.stats.people import People
from evenface.stats.sources import Block
from evenface.stats.tally import Tally
from tests.calibrators.people import quick
from tests.calibrators.threshold_studies import (
    cross_fit,
    fmr_of_scores,
    observed_fmr,
    score_study,
    ship,
    shipped_from,
)

pytestmark = pytest.mark.slow

SMALL = {"people": 200, "pairs": 4000, "folds": 2}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "calibrator.safetensors"


def test_the_target_holds_on_new_people_where_the_observed_rate_would_miss_it(path):
    ours, observed = [], []
    for seed in range(100):
        study = score_study(seed, **SMALL)
        ours.append(fmr_of_scores(shipped_from(study, "beta", path, [0.01]), 0.01))
        observed.append(observed_fmr(study, 0.01))
    assert np.sum(np.array(ours) <= 0.01) >= 90
    assert np.median(ours) > 0.004
    assert 30 <= np.sum(np.array(observed) <= 0.01) <= 70


def test_the_design_effect_sums_over_pairs_that_share_a_person():
    generator = np.random.default_rng(0)
    a, b = generator.permutation(np.c_[np.triu_indices(200, 1)])[:2000].T
    errors = generator.random(2000) < np.where(a < 10, 0.8, 0.1)
    share = np.any([one[:, None] == other for one in (a, b) for other in (a, b)], axis=0)
    residuals = errors - errors.mean()
    expected = residuals @ share @ residuals / (2000 * errors.var())
    tally = Tally(by_value(pd.Series(["a"] * 200)), People(pd.Series(range(200))), 1)
    tally.add(Block(a, b, errors), [errors])
    assert design_effect(tally.rate(0))[0] == pytest.approx(expected, rel=0.05)
    assert expected > 3


@pytest.mark.parametrize(("fmr", "trials"), [(0.01, 300), (0.01, 5000), (0.001, 20_000)])
@pytest.mark.parametrize("confidence", [0.8, 0.95])
def test_on_independent_pairs_the_bound_is_the_binomials(fmr, trials, confidence):
    errors = int(allowed_rate(fmr, trials, confidence) * trials)
    assert binom.cdf(errors, trials, fmr) <= 1 - confidence < binom.cdf(errors + 1, trials, fmr)


def test_the_rule_of_three():
    assert pairs_needed(0.001, 0.95) == pytest.approx(3000, rel=0.01)


def test_more_confidence_or_a_lower_target_raises_the_threshold(path):
    study = score_study(0, **SMALL)
    loose, strict = (
        shipped_from(study, "beta", path, [0.05, 0.01], confidence=each) for each in (0.8, 0.99)
    )
    assert loose.threshold(0.05) < strict.threshold(0.05) < strict.threshold(0.01)
    assert strict.thresholds[0.01].held_out_fmr < 0.01 < strict.thresholds[0.01].held_out_fnmr


def test_repeating_the_pairs_adds_no_evidence(path):
    pairs, same, fold = score_study(0, **SMALL)
    again = np.tile(np.arange(len(pairs)), 5)
    once = shipped_from((pairs, same, fold), "beta", path, [0.05, 2e-4])
    often = shipped_from(
        (pairs.subset(again), same[again], fold[again]), "beta", path, [0.05, 2e-4]
    )
    assert often.threshold(0.05) == pytest.approx(once.threshold(0.05), abs=0.02)
    assert often.thresholds[2e-4].impostors > pairs_needed(2e-4, 0.95)
    assert often.thresholds[2e-4].logit is None


def test_a_few_people_give_no_threshold_however_many_their_pairs(path):
    study = score_study(0, people=16, pairs=5000, folds=2, groups=1, person=0, couple=0)
    assert "16 people" in shipped_from(study, "beta", path, [0.1]).thresholds[0.1].withheld_because


@pytest.mark.parametrize("held_out_only", [False, True], ids=["another offset", "overfitted"])
def test_the_threshold_allows_for_the_shipped_fit_differing_from_the_folds(held_out_only, path):
    study = score_study(0, **SMALL)
    plain = shipped_from(study, "beta", path, [0.01]).threshold(0.01)
    logits = cross_fit("beta", *study)
    logits += 0.5 * (study[2] == [[1], [2]]) if held_out_only else -3
    shipped = ship(quick("beta"), *study, logits, path, model={}, target_fmr=[0.01])
    assert shipped.threshold(0.01) >= plain + (0.4 if held_out_only else -0.2)


@pytest.mark.parametrize("name", ["beta", "isotonic"])
def test_tied_scores_do_not_carry_the_rate_past_the_target(name, path):
    for seed in range(5):
        pairs, same, fold = score_study(seed, **SMALL)
        coarse = replace(pairs, scores=pairs.scores.round(1))
        shipped = shipped_from((coarse, same, fold), name, path, [0.05])
        assert 0 < shipped.decide_scores(coarse.scores[~same], 0.05).mean() < 0.05


def test_without_identities_there_are_probabilities_and_no_threshold(path):
    pairs, same, fold = score_study(0, **SMALL)
    shipped = shipped_from((Pairs(pairs.scores), same, fold), "beta", path, [0.01])
    assert shipped.predict_scores(pairs.scores[same]).mean() > 0.5
    with pytest.raises(InputError, match=r"withheld.*`identity_a`"):
        shipped.decide_scores([0.5], 0.01)


def test_what_weakens_the_confidence_is_recorded(path):
    pairs, same, fold = score_study(0, **SMALL)
    assert shipped_from((pairs, same, fold), "beta", path, [0.01]).caveats == []
    blanked = np.where(
        np.isin(np.arange(len(same)), np.flatnonzero(~same)[:40]), "", pairs.identity_b.astype(str)
    )
    partly = replace(pairs, identity_b=blanked)
    (caveat,) = shipped_from((partly, same, fold), "beta", path, [0.01]).caveats
    assert caveat.startswith("40 impostor pairs lack identities")
    mingled = np.arange(len(fold)) % 2 + 1
    assert shipped_from((pairs, same, mingled), "beta", path, [0.01]).caveats == []
