"""`level` on simulated people, judged on every pair of new ones."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from benchmarks.real_data.calibrators import read as read_model
from benchmarks.real_data.random_groups import share_levelled
from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Pairs
from evenface.calibrators.features import inner_products
from evenface.calibrators.methods import level, whitening
from evenface.calibrators.methods.level import Impostors, fmrs_differ, solve_shifts
from evenface.stats.calibration_error import ece, log_loss
from evenface.study.cross_fitting import unfitted
from tests.calibrators.people import cosines, unit

pytestmark = pytest.mark.filterwarnings("error")
DIMENSIONS, PHOTOS = 24, 3


def faces(seed, sizes):
    """Each group lies along an axis. The model tells the first one's people apart in few
    directions, and the second one's by small differences."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    people = rng.normal(size=(len(group), DIMENSIONS))
    people[group == 0, 12:] *= 0.3
    people[group == 1] *= 0.8
    people[np.arange(len(group)), group] += 4
    person = np.arange(len(group)).repeat(PHOTOS)
    vectors = people[person] + 0.55 * rng.normal(size=(len(person), DIMENSIONS))
    return unit(vectors), person, group[person]


def every_pair(vectors, person, group):
    a, b = np.nonzero(np.triu(group[:, None] == group, 1))
    labels = {"group_a": group[a], "group_b": group[b]}
    labels |= {"identity_a": person[a], "identity_b": person[b]}
    pairs = Pairs(cosines(vectors, a, b), embeddings=vectors, a=a, b=b, **labels)
    return pairs, person[a] == person[b]


def balanced(pairs, same):
    rng, chosen = np.random.default_rng(0), [np.flatnonzero(same)]
    for group in np.unique(pairs.group_a):
        own = pairs.group_a == group
        chosen.append(rng.choice(np.flatnonzero(own & ~same), (own & same).sum(), replace=False))
    return pairs.subset(np.concatenate(chosen)), same[np.concatenate(chosen)]


FACES = faces(0, (60, 60, 120))
PAIRS, SAME = balanced(*every_pair(*FACES))
NEW, NEW_SAME = every_pair(*faces(1, (100, 100, 100)))
UNLABELLED = Pairs(NEW.scores, embeddings=NEW.embeddings, a=NEW.a, b=NEW.b)


@cache
def fitted(name="level", target=0.01):
    return unfitted(name, {}, 0, "cpu", [target]).fit(PAIRS, SAME)


def rates(scores, target=0.01):
    """Return each group's FMR over the target, and everyone's FNMR."""
    match = scores > np.quantile(scores[~NEW_SAME], 1 - target)
    fmr = [match[~NEW_SAME & (NEW.group_a == group)].mean() / target for group in range(3)]
    return np.array(fmr), 1 - match[NEW_SAME].mean()


def test_new_people_get_one_fmr_without_their_groups():
    (before, raw_fnmr), (after, fnmr) = rates(NEW.scores), rates(fitted().logits(UNLABELLED))
    assert before.max() > 4 * before.min()
    assert 0.7 < after.min() < after.max() < 1.3
    assert fnmr < raw_fnmr


@pytest.mark.parametrize("target", [0.1, 0.01])
def test_the_shifts_close_the_known_gap_at_the_target(target):
    """One group's scores spread half as much again. A face is taken for the other's by a fifth."""
    rng, people = np.random.default_rng(0), np.array(np.triu_indices(500, 1))
    scores = rng.normal(size=(2, people.shape[1])) * [[1], [1.5]]
    readings = [
        whitening.Reading(own[:, None], np.tile(likeness, (500, 1)), *people)
        for own, likeness in zip(scores, ([0.8, 0.2], [0.2, 0.8]), strict=True)
    ]
    groups = [Impostors(own, people) for own in scores]
    first, second = solve_shifts(groups, readings, np.ones(1), [target])
    assert 0.6 * (second - first) == pytest.approx(0.5 * norm.isf(target), rel=0.06)


def test_a_studys_targets_reach_the_fit():
    assert not np.allclose(fitted(target=0.2).arrays()["shifts"], fitted().arrays()["shifts"])


def test_its_probabilities_are_calibrated_on_new_people():
    pairs, same = balanced(NEW, NEW_SAME)
    assert ece(fitted().predict_proba(pairs), same) < 0.02
    assert log_loss(fitted().logits(pairs), same) < log_loss(fitted("beta").logits(pairs), same)


def random_groups():
    vectors, person, _ = FACES
    return balanced(*every_pair(vectors, person, person % 3))


@pytest.mark.parametrize(
    ("pairs", "same", "settings"),
    [
        (*random_groups(), {}),
        (replace(PAIRS, group_a=None, group_b=None), SAME, {}),
        (
            replace(PAIRS, **dict.fromkeys(("group_a", "group_b"), ["unknown"] * len(SAME))),
            SAME,
            {},
        ),
        (PAIRS, SAME, {"min_people": 61}),
    ],
    ids=["random groups", "no groups", "unknown", "one group is large enough"],
)
def test_with_nothing_to_level_it_is_beta(pairs, same, settings):
    calibrator, some = create("level", settings).fit(pairs, same), NEW.subset(slice(500))
    assert calibrator.notes()["levelled"] == 0
    np.testing.assert_array_equal(
        calibrator.logits(some), create("beta").fit(pairs, same).logits(some)
    )


def test_equal_groups_are_seldom_taken_for_unequal_ones():
    """A third of each score's variance comes from each person, so pairs are not independent."""
    rng, people = np.random.default_rng(0), np.array(np.triu_indices(80, 1))

    def found(shift):
        scores = rng.normal(size=(3, 80))[:, people].sum(axis=1)
        scores += rng.normal(size=scores.shape) + np.array([[shift], [0], [0]])
        return fmrs_differ([Impostors(own, people) for own in scores], [0.01])

    assert sum(found(0) for _ in range(60)) <= 6
    assert sum(found(2.5) for _ in range(20)) >= 18


def test_small_groups_dealt_at_random_among_real_people_seldom_differ(shared_data):
    """FaceNet has many look-alikes, which a group of a dozen people often lacks by luck."""
    embeddings = shared_data / "lfw" / "embeddings" / "facenet_casia.npy"
    photos, embeddings = read_model(
        pd.read_csv(shared_data / "lfw" / "demographic.csv"), embeddings
    )
    found = share_levelled(photos, embeddings.vectors, share=0.25, studies=60, shuffled=True)
    assert found <= 0.07
    assert share_levelled(photos, embeddings.vectors, 0.25, studies=10, shuffled=False) >= 0.9


def test_no_pair_is_read_by_an_inner_fit_that_saw_either_person(monkeypatch):
    seen, read = set(), []

    def fit_whitening(faces, groups):
        seen.clear()
        seen.update(faces.person)
        return whitening.fit_whitening(faces, groups)

    def checked_read(arrays, pairs):
        assert seen.isdisjoint(FACES[1][pairs.rows()])
        read.append(len(pairs))
        return whitening.read(arrays, pairs)

    monkeypatch.setattr(level, "fit_whitening", fit_whitening)
    monkeypatch.setattr(level, "read", checked_read)
    notes = create("level", {"max_pairs": 30_000}).fit(PAIRS, SAME).notes()
    assert sum(read) == len(PAIRS) + notes["impostor_pairs"]
    assert 25_000 < notes["impostor_pairs"] <= 30_000


def test_with_roles_it_learns_from_enrolment_photos_against_probes():
    """Two photos of one kind share a direction, and only in the first group."""
    vectors, person, group = faces(2, (0, 0, 50, 50))
    enrolment = np.arange(len(person)) % PHOTOS == 0
    vectors[group == 2, -1] += np.where(enrolment, 0.5, -0.5)[group == 2]
    pairs, same = every_pair(unit(vectors), person, group)
    a, b = pairs.a, pairs.b
    turned = replace(pairs, a=np.where(enrolment[a], a, b), b=np.where(enrolment[a], b, a))
    turned = replace(turned, identity_a=person[turned.a], identity_b=person[turned.b], roles=True)
    across = enrolment[a] != enrolment[b]
    pairs, same = turned.subset(across), same[across]
    calibrator = unfitted("level", {}, 0, "cpu", [0.05]).fit(*balanced(pairs, same))
    assert calibrator.notes()["impostor_pairs"] == (~same).sum() == 2 * 50 * 49 * 2
    impostors, in_first = calibrator.logits(pairs)[~same], pairs.group_a[~same] == 2
    for scores, level_enough in ((pairs.scores[~same], False), (impostors, True)):
        share = in_first[scores > np.quantile(scores, 0.95)].mean()
        assert (0.35 < share < 0.65) == level_enough


def test_whitened_cosines_are_those_of_whitened_vectors():
    vectors, person, group = FACES
    arrays = whitening.fit_whitening(whitening.Faces(vectors, person, group, 1.0 * group), 3)
    weights = 1 / np.bincount(group)[group]
    values, axes = np.linalg.eigh(np.cov(vectors.T, aweights=weights, bias=True))
    ridge = whitening.RIDGE * np.average(values, weights=values)
    white = (vectors - np.average(vectors, 0, weights)) @ axes / np.sqrt(values + ridge)
    np.testing.assert_allclose(
        whitening.read(arrays, PAIRS).inputs[:, 1],
        cosines(unit(white), PAIRS.a, PAIRS.b),
        atol=1e-6,
    )


@pytest.mark.parametrize("count", [0, 60, 2000])
def test_inner_products_are_the_same_for_sparse_and_dense_pairs(count):
    rng = np.random.default_rng(0)
    (left, right), (a, b) = rng.normal(size=(2, 200, 5)), rng.integers(200, size=(2, count))
    np.testing.assert_allclose(inner_products(left, right, a, b), (left @ right.T)[a, b])
