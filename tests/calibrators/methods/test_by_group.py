"""oracle, gst and the two DemoNorms."""

from dataclasses import replace

import numpy as np
import pytest
from betacal import BetaCalibration

from evenface.calibrators.catalogue import create
from evenface.stats.rates import auroc
from tests.calibrators.people import fmr_gap, people, same_order

PAIRS, SAME = people(count=150)
NEW, NEW_SAME = people(seed=1, count=150)
GROUPS = ("group 0", "group 1")
NAMES = ("oracle", "gst", "demonorm", "demonorm_m11")


def relabelled(pairs, a, b):
    return replace(pairs, group_a=np.full(len(pairs), a), group_b=np.full(len(pairs), b))


@pytest.mark.parametrize("name", NAMES)
def test_the_groups_fmrs_draw_together_for_new_people(name):
    logits = create(name).fit(PAIRS, SAME).logits(NEW)
    assert fmr_gap(logits, NEW, NEW_SAME) < fmr_gap(NEW.scores, NEW, NEW_SAME) / 3
    assert auroc(logits, NEW_SAME) > auroc(NEW.scores, NEW_SAME) + 0.02


@pytest.mark.parametrize("group", GROUPS)
def test_oracle_is_betacal_within_a_group(group):
    own = PAIRS.group_a == group
    reference = BetaCalibration("abm").fit((PAIRS.scores[own] + 1) / 2, SAME[own])
    probabilities = create("oracle").fit(PAIRS, SAME).predict_proba(relabelled(NEW, group, group))
    np.testing.assert_allclose(probabilities, reference.predict((NEW.scores + 1) / 2), atol=1e-12)


@pytest.mark.parametrize("groups", [GROUPS, ("unknown", "unknown"), ("unseen", "unseen")])
def test_oracle_gives_other_pairs_the_global_map(groups):
    pairs = relabelled(NEW, *groups)
    logits = create("oracle").fit(PAIRS, SAME).logits(pairs)
    np.testing.assert_array_equal(logits, create("beta").fit(PAIRS, SAME).logits(pairs))


@pytest.mark.parametrize("fmr", [0.05, 0.2])
def test_gst_gives_the_groups_one_threshold_at_its_fmr(fmr):
    logits = create("gst", {"fmr": fmr}).fit(PAIRS, SAME).logits(PAIRS)
    first, second = (np.sort(logits[~SAME & (PAIRS.group_a == group)])[::-1] for group in GROUPS)
    assert np.flatnonzero(np.abs(first - second) < 1e-9).tolist() == [round(fmr * len(first))]


def test_demonorm_ranks_by_the_groups_impostor_z_score():
    expected = np.empty(len(NEW))
    for group in GROUPS:
        impostors, own = PAIRS.scores[~SAME & (PAIRS.group_a == group)], NEW.group_a == group
        expected[own] = (NEW.scores[own] - impostors.mean()) / impostors.std()
    assert same_order(create("demonorm").fit(PAIRS, SAME).logits(NEW), expected)


@pytest.mark.parametrize("pairs", [NEW, PAIRS], ids=["new people", "people in the cohort"])
def test_demonorm_m11_ranks_by_the_references_z_score_among_other_people(pairs):
    rows, first = np.unique(np.r_[PAIRS.a, PAIRS.b], return_index=True)
    groups = np.r_[PAIRS.group_a, PAIRS.group_b][first]
    identities = np.r_[PAIRS.identity_a, PAIRS.identity_b][first]
    pairs = pairs.subset(slice(400))
    expected = []
    for a, score, group, identity in zip(
        pairs.a, pairs.scores, pairs.group_a, pairs.identity_a, strict=True
    ):
        cohort = PAIRS.embeddings[rows[(groups == group) & (identities != identity)]]
        scores = cohort.astype(float) @ pairs.embeddings[a]
        expected.append((score - scores.mean()) / scores.std())
    calibrator = create("demonorm_m11").fit(PAIRS, SAME)
    assert same_order(calibrator.logits(pairs), expected)
    blind = replace(pairs, identity_b=pairs.identity_a)
    np.testing.assert_array_equal(calibrator.logits(blind), calibrator.logits(pairs))


@pytest.mark.parametrize("name", NAMES)
def test_a_tiny_group_is_counted_and_treated_as_no_group(name):
    groups = np.where(np.arange(len(PAIRS)) < 2, "tiny", PAIRS.group_a)
    groups[2:100] = "unknown"
    calibrator = create(name).fit(replace(PAIRS, group_a=groups, group_b=groups), SAME)
    assert (calibrator.notes()["groups"], calibrator.notes()["fallback_groups"]) == (3, 1)
    np.testing.assert_array_equal(
        calibrator.logits(relabelled(NEW, "tiny", "tiny")),
        calibrator.logits(relabelled(NEW, *GROUPS)),
    )
