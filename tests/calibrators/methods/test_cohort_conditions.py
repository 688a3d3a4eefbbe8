"""`cohort_conditions` on simulated photos that a turned head makes noisier."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses.search.gallery import Gallery, Searches
from evenface.calibrators.catalogue import create
from evenface.calibrators.contract import Pairs
from evenface.data.roles import ENROLMENT, PROBE
from evenface.errors import InputError
from evenface.stats.calibration_error import log_loss
from tests.calibrators.people import cosines, pooled, unit
from tests.calibrators.threshold_studies import ship

PEOPLE, PAIRS_OF_A_CLASS = 150, 1200


def photos(seed):
    rng = np.random.default_rng(seed)
    person = np.arange(PEOPLE).repeat(6)
    yaw, brightness = rng.uniform(0, 80, len(person)), rng.random(len(person))
    noise = (0.2 + yaw[:, None] / 50) * rng.normal(size=(len(person), 16))
    vectors = unit(rng.normal(size=(PEOPLE, 16))[person] + noise)
    a = rng.integers(len(person), size=2 * PAIRS_OF_A_CLASS)
    same = np.arange(len(a)) % 2 == 0
    other = (person[a] + np.where(same, 0, rng.integers(1, PEOPLE, len(a)))) % PEOPLE
    b = 6 * other + (a + rng.integers(1, 6, len(a))) % 6
    names = {"identity_a": person[a] + seed * PEOPLE, "identity_b": person[b] + seed * PEOPLE}
    conditions = {"brightness": brightness, "yaw": yaw, "roll": np.full(len(yaw), np.nan)}
    scores = cosines(vectors, a, b)
    return Pairs(scores, embeddings=vectors, a=a, b=b, conditions=conditions, **names), same


(PAIRS, SAME), (NEW, NEW_SAME) = photos(0), photos(1)
A, B = NEW.embeddings[NEW.a], NEW.embeddings[NEW.b]
SIDES = tuple(pd.DataFrame(NEW.conditions).iloc[side] for side in (NEW.a, NEW.b))


@cache
def fitted(name="cohort_conditions", as_shipped=False):
    return pooled(name).fit(PAIRS, SAME) if as_shipped else create(name).fit(PAIRS, SAME)


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    path = tmp_path_factory.mktemp("conditions") / "saved.safetensors"
    folds = np.arange(len(SAME)) // 2 % 2 + 1, np.tile(fitted().logits(PAIRS), (2, 1))
    keys = {"model": {}, "target_fmr": [0.1], "hold_out": "pairs"}  # these folds share people
    ship(create("cohort_conditions"), PAIRS, SAME, *folds, path, **keys)
    return evenface.load_calibrator(path)


def test_it_reads_the_condition_that_matters_and_no_other():
    assert fitted().conditions_read() == ["yaw"]
    ours, cohorts = (log_loss(one.logits(NEW), NEW_SAME) for one in (fitted(), fitted("cohort")))
    assert ours < 0.95 * cohorts


def test_without_conditions_it_is_cohort():
    bare = create("cohort_conditions").fit(replace(PAIRS, conditions=None), SAME)
    np.testing.assert_allclose(bare.logits(NEW), fitted("cohort").logits(NEW), atol=1e-9)


@pytest.mark.parametrize("roles", [False, True])
def test_the_two_sides_differ_only_with_roles(roles):
    calibrator = create("cohort_conditions").fit(replace(PAIRS, roles=roles), SAME)
    swapped = calibrator.logits(replace(NEW, a=NEW.b, b=NEW.a))
    assert np.allclose(swapped, calibrator.logits(NEW), 0, 1e-9) != roles


def test_in_production_conditions_are_an_argument(shipped):
    assert shipped.conditions == ["yaw"]
    logits = fitted(as_shipped=True).logits(NEW)
    np.testing.assert_allclose(shipped.logits(A, B, conditions=SIDES), logits, atol=1e-5)
    decided = shipped.decide(A, B, fmr=0.1, conditions=SIDES)
    np.testing.assert_array_equal(decided, logits > shipped.threshold(0.1))
    one = shipped.predict_proba(A[0], B[0], conditions=[side.iloc[0].to_dict() for side in SIDES])
    np.testing.assert_allclose(one, fitted(as_shipped=True).predict_proba(NEW)[:1], atol=1e-6)


def test_a_gallerys_entry_has_the_mean_conditions_of_its_enrolment_photos(shipped):
    rows = np.arange(60)
    faces = pd.DataFrame({"path": rows, "identity": (rows // 6).astype(str), "group": "all people"})
    faces = faces.assign(fold=1, role=np.where(rows % 6 < 2, ENROLMENT, PROBE))
    conditions = pd.DataFrame(NEW.conditions).iloc[rows]
    gallery = Gallery(faces, NEW.embeddings[rows], np.ones(60), conditions)
    [scores] = Searches(gallery, [fitted(as_shipped=True)]).above(lambda: -np.inf)
    entries = {"yaw": conditions["yaw"].to_numpy().reshape(10, 6)[:, :2].mean(axis=1)}
    sides = entries, conditions.iloc[59]
    found = shipped.search(NEW.embeddings[59], gallery.entry_vectors, conditions=sides)
    assert found.logits[found.rows == 9] == pytest.approx(scores.mate_score[-1], abs=1e-5)


def test_an_unknown_value_is_the_median_and_an_extreme_one_the_limit(shipped):
    def logit(yaw):
        return shipped.logits(A[0], B[0], conditions=({"yaw": yaw}, {"yaw": 10}))[0]

    assert logit(None) == logit(np.nan)
    assert logit(None) == pytest.approx(logit(np.median(PAIRS.conditions["yaw"][PAIRS.rows()])))
    assert logit(90) == logit(9000) != logit(60)


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (None, "reads each photo's yaw"),
        (SIDES[0], "Pass conditions="),
        ((SIDES[0], SIDES[1][["roll"]]), "lacks the column 'yaw'"),
        ((SIDES[0], SIDES[1][1:]), "does not fit"),
        ((SIDES[0], -SIDES[1]), "negative"),
        ((SIDES[0], {"yaw": "left"}), "not an array of numbers"),
    ],
)
def test_wrong_conditions_name_their_cause(shipped, conditions, message):
    with pytest.raises(InputError, match=message):
        shipped.decide(A, B, fmr=0.1, conditions=conditions)
