"""cohort, and the regression that it ends in."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from evenface.calibrators.catalogue import create
from evenface.calibrators.methods.cohort import score_inputs
from evenface.calibrators.methods.tempered import fit_line, line_logits
from evenface.errors import InputError
from evenface.stats.rates import auroc
from tests.calibrators.people import fmr_gap, people, pooled
from tests.calibrators.threshold_studies import embedding_study, shipped_from

PAIRS, SAME = people(count=150)
NEW, NEW_SAME = people(seed=1, count=150)


def with_norms(seed, telling=True, **design):
    """Give each face a norm that falls with its photo's noise, as MagFace's does, or at random."""
    pairs, *labels = embedding_study(seed, dimensions=64, noise=(0.2, 2.5), **design)
    shuffled = np.random.default_rng(0).permutation(pairs.norms)
    return replace(pairs, norms=200 / (pairs.norms if telling else shuffled)), *labels


@pytest.mark.parametrize("pairs", [NEW, PAIRS], ids=["new people", "people in the cohort"])
def test_the_inputs_are_mean_scores_against_the_nearest_other_people(pairs):
    rows, first = np.unique(np.r_[PAIRS.a, PAIRS.b], return_index=True)
    names = np.r_[PAIRS.identity_a, PAIRS.identity_b][first]
    photos = {name: PAIRS.embeddings[rows[names == name]].astype(float) for name in set(names)}
    pairs, expected = pairs.subset(slice(20)), []
    for score, a, b, *own in zip(pairs.scores, pairs.a, pairs.b, *pairs.identities(), strict=True):
        faces = pairs.embeddings[[a, b]].T
        of_a, of_b = np.array([(photos[n] @ faces).mean(axis=0) for n in photos if n not in own]).T
        near_a, near_b = np.argsort(-of_a), np.argsort(-of_b)
        means = [
            np.mean([x[near_a[:depth]], y[near_b[:depth]]])
            for x, y in ((of_a, of_b), (of_b, of_a))
            for depth in (5, 20, 100)
        ]
        expected.append([score, *means])
    arrays = create("cohort").fit(PAIRS, SAME).arrays()
    np.testing.assert_allclose(score_inputs(arrays, pairs), expected, atol=1e-6)


def test_beats_adaptive_calibration_where_crowding_is_not_linear_in_the_middle():
    def mirrored(pairs):
        """Put half of the people at the opposite pole of their group's axis."""
        person = np.arange(len(pairs.embeddings)) // 4
        sign = np.where(person % 2, -1, 1).astype(np.float32)
        kept = sign[pairs.a] == sign[pairs.b]
        return replace(pairs, embeddings=sign[:, None] * pairs.embeddings).subset(kept), kept

    (old, kept), (new, new_kept) = mirrored(PAIRS), mirrored(NEW)
    ours, linear = (create(n).fit(old, SAME[kept]).logits(new) for n in ("cohort", "ac_linear"))
    same = NEW_SAME[new_kept]
    assert log_loss(same, expit(ours)) < 0.7 * log_loss(same, expit(linear))
    assert auroc(ours, same) > auroc(linear, same) + 0.02
    assert fmr_gap(ours, new, same) < fmr_gap(linear, new, same) / 2


@pytest.mark.parametrize("telling", [True, False])
def test_the_norm_is_read_only_where_it_tells_something(telling):
    pairs, same, _ = with_norms(0, telling)
    new, new_same, _ = with_norms(1, telling)
    calibrator = create("cohort").fit(pairs, same)
    assert calibrator.reads_norms() == telling
    blind = create("cohort").fit(replace(pairs, norms=None), same)
    losses = [log_loss(new_same, each.predict_proba(new)) for each in (calibrator, blind)]
    assert losses[0] < 0.97 * losses[1] if telling else losses[0] == losses[1]


def test_norms_come_from_the_raw_vectors_or_beside_unit_ones(tmp_path):
    pairs, same, fold = with_norms(0, folds=2)
    shipped = shipped_from((pairs, same, fold), "cohort", tmp_path / "cohort", [])
    new = with_norms(1, pairs=20)[0]
    new = replace(new, identity_a=None, identity_b=None)
    expected = pooled("cohort").fit(pairs, same).predict_proba(new)
    a, b = new.embeddings[new.a], new.embeddings[new.b]
    norms = new.norms[new.a], new.norms[new.b]
    for found in (
        shipped.predict_proba(a * norms[0][:, None], b * norms[1][:, None]),
        shipped.predict_proba(a, b, norms=norms),
        shipped.predict_proba(a, b, norms=np.c_[norms]),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-6)
    for given, message in [
        (None, "these have unit length"),
        (norms[0], "does not fit"),
        ((norms[0], 0), "a positive number"),
    ]:
        with pytest.raises(InputError, match=message):
            shipped.predict_proba(a, b, norms=given)
    with pytest.raises(InputError, match="these have unit length"):
        shipped.predict_proba(a, b * norms[1][:, None])


def test_the_cohort_is_capped_and_needs_three_people():
    assert create("cohort", {"max_people": 30}).fit(PAIRS, SAME).arrays()["cohort"].shape[0] == 30
    two = replace(PAIRS, identity_a=PAIRS.a % 2, identity_b=PAIRS.b % 2)
    with pytest.raises(InputError, match="at least 3"):
        create("cohort").fit(two, SAME)


def test_without_a_knee_the_regression_is_logistic():
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(2000, 3))
    same = generator.random(2000) < expit(inputs @ [3, -1, 0] + 1)
    reference = LogisticRegression(C=1 / 5, tol=1e-10).fit(inputs, same)
    line = fit_line(inputs, same, knee=1e9, penalty=5)
    np.testing.assert_allclose(line, np.r_[reference.coef_[0], reference.intercept_], atol=1e-4)


def test_wrong_labels_flatten_a_straight_line_more_than_one_with_a_knee():
    generator = np.random.default_rng(0)
    truly = np.arange(40_000) % 2 == 0
    inputs = generator.normal(np.where(truly, 2.5, -2.5))[:, None]
    same = truly | (generator.random(len(truly)) < 0.005)
    bent, straight = (
        line_logits(inputs[20_000:], fit_line(inputs[:20_000], same[:20_000], knee, 1), knee)
        for knee in (3, 1e9)
    )
    assert log_loss(same[20_000:], expit(bent)) < 0.92 * log_loss(same[20_000:], expit(straight))
