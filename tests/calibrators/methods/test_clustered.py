"""faircal and fsn."""

from dataclasses import replace

import numpy as np
import pytest
from betacal import BetaCalibration
from scipy.spatial.distance import cdist

from evenface.calibrators.catalogue import create
from evenface.stats.rates import auroc
from tests.calibrators.people import fmr_gap, people, same_order

PAIRS, SAME = people(count=150)
NEW, NEW_SAME = people(seed=1, count=150)
CLUSTERS = 6


def fit(name, **settings):
    """Return the calibrator, each cluster's calibration pairs, and the new pairs' clusters."""
    calibrator = create(name, {"clusters": CLUSTERS, **settings}).fit(PAIRS, SAME)
    centres = calibrator.arrays()["centres"]
    old, new = (cdist(pairs.embeddings, centres).argmin(axis=1) for pairs in (PAIRS, NEW))
    means = [PAIRS.embeddings[old == k].mean(axis=0) for k in range(CLUSTERS)]
    np.testing.assert_allclose(centres, means, atol=0.01)
    members = [(old[PAIRS.a] == k) | (old[PAIRS.b] == k) for k in range(CLUSTERS)]
    return calibrator, members, new[NEW.a], new[NEW.b]


def test_faircal_averages_two_clusters_beta_maps_by_their_pair_counts():
    calibrator, members, a, b = fit("faircal")
    by_cluster = np.array(
        [
            BetaCalibration("abm")
            .fit((PAIRS.scores[own] + 1) / 2, SAME[own])
            .predict((NEW.scores + 1) / 2)
            for own in members
        ]
    )
    sides = np.array([a, b])
    probabilities = np.take_along_axis(by_cluster, sides, axis=0)
    expected = np.average(probabilities, axis=0, weights=np.sum(members, axis=1)[sides])
    np.testing.assert_allclose(calibrator.predict_proba(NEW), expected, atol=1e-12)


def test_faircal_ranks_pairs_whose_probabilities_round_to_one():
    calibrator = fit("faircal")[0]
    pairs = replace(NEW.subset([0, 0]), scores=[1 - 1e-13, 1 - 1e-14])
    assert calibrator.predict_proba(pairs).tolist() == [1, 1]
    assert np.diff(calibrator.logits(pairs)) > 0


def test_fsn_lowers_a_score_by_its_two_clusters_mean_threshold():
    calibrator, members, a, b = fit("fsn")
    impostors = [sorted(PAIRS.scores[own & ~SAME], reverse=True) for own in members]
    thresholds = np.array([scores[len(scores) // 20] for scores in impostors])
    assert same_order(calibrator.logits(NEW), NEW.scores - (thresholds[a] + thresholds[b]) / 2)


@pytest.mark.parametrize("name", ["faircal", "fsn"])
def test_the_groups_fmrs_draw_together_without_group_labels(name):
    logits = fit(name)[0].logits(NEW)
    assert fmr_gap(logits, NEW, NEW_SAME) < fmr_gap(NEW.scores, NEW, NEW_SAME) * 0.6
    assert auroc(logits, NEW_SAME) > auroc(NEW.scores, NEW_SAME) + 0.02


@pytest.mark.parametrize(("name", "minimum"), [("faircal", "min_pairs"), ("fsn", "min_impostors")])
def test_clusters_with_too_few_pairs_are_counted_and_get_the_global_map(name, minimum):
    calibrator = fit(name, **{minimum: len(PAIRS)})[0]
    assert calibrator.notes() == {
        "clusters": CLUSTERS,
        "fallback_clusters": CLUSTERS,
        "holds_faces": 0,
    }
    beta = create("beta").fit(PAIRS, SAME)
    np.testing.assert_allclose(calibrator.logits(NEW), beta.logits(NEW), atol=1e-9)
