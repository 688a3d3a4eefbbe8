"""A few scores far from all others, and one name far longer than all others."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from evenface.calibrators.catalogue import CALIBRATORS, create
from evenface.calibrators.contract import Pairs
from evenface.study.cross_fitting import as_pairs
from tests.calibrators.people import people, quick

ON_SCORES = [name for name, entry in CALIBRATORS.items() if not entry.needs_embeddings]


def probabilities(name, scores, same, groups, predict):
    fitted = create(name).fit(Pairs(scores, False, group_a=groups, group_b=groups), same)
    return fitted.predict_proba(Pairs(predict, False, group_a=groups, group_b=groups))


@pytest.mark.parametrize("name", ON_SCORES)
@pytest.mark.parametrize("code", [9999, -9999])
def test_three_codes_among_real_scores_change_next_to_nothing(shared_data, name, code):
    table = pd.read_csv(shared_data / "rfw/scores_balanced34.csv")
    clean, same, groups = (table[column].to_numpy() for column in ("score", "same", "group"))
    spoilt = clean.copy()
    spoilt[[5, 400, 7000]] = code
    expected = probabilities(name, clean, same, groups, clean)
    found = probabilities(name, spoilt, same, groups, spoilt)
    assert roc_auc_score(same, found) == pytest.approx(roc_auc_score(same, expected), abs=5e-4)
    assert log_loss(same, found) == pytest.approx(log_loss(same, expected), abs=5e-3)


@pytest.mark.parametrize("name", ON_SCORES)
@pytest.mark.parametrize(
    "codes", [[1e30, -1e30], [np.finfo(float).max] * 2, [9999] * 100, [-500, -7000, 3e4]]
)
def test_codes_at_both_ends_many_of_them_and_different_ones(name, codes):
    rng = np.random.default_rng(0)
    same, groups = np.arange(4000) % 2, np.repeat(["a", "b"], 2000)
    clean = rng.normal(40 + 30 * same, 10)
    spoilt = np.r_[codes, clean[len(codes) :]]
    found = probabilities(name, spoilt, same, groups, clean)
    assert roc_auc_score(same, found) > roc_auc_score(same, clean) - 0.005
    assert log_loss(same, found) < 0.25


@pytest.mark.parametrize("name", ON_SCORES)
@pytest.mark.parametrize("scale", ["a floor", "three levels"])
def test_codes_among_scores_that_mostly_tie(name, scale):
    """A vendor's floor lies far from its other scores too, and must not be taken for a code."""
    same, groups = np.arange(4000) % 2, np.repeat(["a", "b"], 2000)
    z = np.random.default_rng(0).normal(3 * same)
    clean = np.where(z > 2, z + 80, 0) if scale == "a floor" else z.round().clip(0, 2)
    spoilt = np.r_[9999, 9998, 999, 998, clean[4:]]
    share_genuine = pd.Series(same).groupby(clean.round()).transform("mean")
    found = probabilities(name, spoilt, same, groups, clean)
    assert log_loss(same, found) < log_loss(same, share_genuine) + 0.03


@pytest.mark.parametrize("name", ["beta", "platt"])
def test_a_code_that_the_fit_never_saw_gets_a_bounded_logit(name):
    same = np.arange(2000) % 2
    fitted = create(name).fit(Pairs(np.random.default_rng(0).normal(3 * same), False), same)
    logits = fitted.logits(Pairs([-1e9, -1e3, 1.5, 1e3, 1e9], False))
    assert (np.diff(logits) > 0).all()
    assert logits[[0, -1]] == pytest.approx(logits[[1, -2]], rel=0.01)


def test_rare_genuine_pairs_far_from_the_impostors_are_no_outliers():
    same = np.arange(5000) < 20
    scores = np.random.default_rng(0).normal(80 * same, 1 + 5 * same)
    low, high, *_ = create("beta").fit(Pairs(scores, False), same).arrays()["scale"]
    assert low < scores.min() < scores.max() < high


def test_a_scale_of_the_first_format_keeps_its_straight_tails():
    arrays = {"beta": np.array([1.0, 1.0, 0.0]), "scale": np.array([0, 1, 0.05])}
    logit = create("beta").restore(arrays, {}).logits(Pairs([100.95], False))
    assert logit == pytest.approx(np.log(19) + 100 * (1 / 0.95 + 1 / 0.05))


@pytest.mark.parametrize("name", ["cohort", "demonorm_m11", "oracle"])
def test_one_long_name_does_not_widen_the_others(name):
    pairs, same = people()
    expected = quick(name).fit(pairs, same).logits(pairs)
    labels = ["group_a", "group_b", "identity_a", "identity_b"]
    table = pd.DataFrame({key: getattr(pairs, key) for key in labels} | {"score": pairs.scores})
    table = table.replace({"person 0.0": "person 0.0" + " " * 50_000, "group 1": "g" * 50_000})
    tracemalloc.start()
    long = as_pairs(table, None, True)
    long = replace(long, embeddings=pairs.embeddings, a=pairs.a, b=pairs.b)
    logits = quick(name).fit(long, same).logits(long)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6  # one column of fixed width takes 190 MB
    np.testing.assert_allclose(logits, expected, atol=1e-3)
