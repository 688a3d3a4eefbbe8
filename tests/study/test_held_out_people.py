"""In a list whose folds share people, no fit that reads embeddings sees the people who test it."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.calibrators.methods.adaptive import AdaptiveLinear
from evenface.data.held_out_people import FoldedPairs, notes_on_shared_people, with_enough_to_fit
from evenface.data.records import Pairs
from evenface.errors import InputError
from tests.study import brute_force

PHOTOS = 4
KEYS = {"calibrators": ["beta", "ac_linear"], "target_fmr": [0.05], "resamples": 100}


def photos_and_list(people, genuine, impostors, folds, seed=0):
    """Return two groups' photos, their embeddings, and pairs that are dealt to folds at random."""
    rng = np.random.default_rng(seed)
    person = np.arange(people * PHOTOS) // PHOTOS
    photos = pd.DataFrame({"path": [f"{row}.jpg" for row in range(len(person))]})
    photos = photos.assign(identity=[f"p{n}" for n in person], group=[f"G{n % 2}" for n in person])
    vectors = rng.normal(size=(people, 32))[person] + rng.normal(size=(len(person), 32))
    a, b = np.triu_indices(len(person), 1)
    same, alike = person[a] == person[b], person[a] % 2 == person[b] % 2
    rows = np.r_[
        rng.choice(np.flatnonzero(same), genuine, replace=False),
        rng.choice(np.flatnonzero(alike & ~same), impostors, replace=False),
    ]
    sides = [photos.iloc[side[rows]].reset_index(drop=True) for side in (a, b)]
    listed = sides[0].add_suffix("_a").join(sides[1].add_suffix("_b"))
    fold = rng.permutation(len(rows)) % folds + 1
    return photos, vectors, listed.assign(same=same[rows], fold=fold, score=np.nan)


def like_rfw(seed=0):
    return photos_and_list(400, 420, 420, 10, seed)


def like_voxceleb(seed=0, folds=4):
    return photos_and_list(60, 360, 1500, folds, seed)


def people_in(listed):
    return {*listed["identity_a"], *listed["identity_b"]}


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_gets_strangers_pairs_with_each_groups_classes_in_their_old_ratio(seed):
    listed = like_rfw(seed)[2]
    pairs, left_out = Pairs.of_columns(listed), []
    assert with_enough_to_fit(pairs, seed) == (pairs, None)
    for fold, test in listed.groupby("fold"):
        seen, others = listed[FoldedPairs.of(pairs).fitted_on(fold, seed)], listed.drop(test.index)
        assert people_in(seen).isdisjoint(people_in(test))
        strangers = others[~others[["identity_a", "identity_b"]].isin(people_in(test)).any(axis=1)]
        kept, possible, before = (
            rows.groupby(["group_a", "same"]).size().unstack() for rows in (seen, strangers, others)
        )
        assert kept.equals(before.mul((possible / before).min(axis=1), axis=0).round().astype(int))
        left_out.append(str(len(others) - len(seen)))
    [note] = notes_on_shared_people(pairs, "people", seed)
    shared = listed.melt("fold", ["identity_a", "identity_b"]).groupby("value")["fold"].nunique()
    assert note.startswith(f"Identities in more than one fold: {sum(shared > 1)} of {len(shared)}.")
    assert note.endswith(f": {'; '.join(left_out)}.")


@pytest.mark.parametrize(("folds", "sets"), [(2, 5), (10, 5), (20, 6), (21, 7)])
def test_people_who_are_in_every_fold_are_dealt_anew_whatever_the_order(folds, sets):
    listed = like_voxceleb(folds=folds)[2]
    pairs, note = with_enough_to_fit(Pairs.of_columns(listed), 0)
    assert f"into {sets} sets" in note
    by_fold = [people_in(rows) for _, rows in listed.groupby(pairs.fold)]
    assert len(by_fold) == len([*combinations(range(sets), 2)])
    assert max(map(len, by_fold)) <= 2 * (60 / sets + 2)
    assert FoldedPairs.of(pairs).poorest_fit(0) > 0.8 * (1 - 2 / sets) ** 2
    assert with_enough_to_fit(Pairs.of_columns(listed[::-1]), 0)[0][::-1] == pairs


@pytest.fixture
def fits(monkeypatch):
    """The people of each fit of `ac_linear`, in order."""
    people, fit = [], AdaptiveLinear._fit

    def recording(self, pairs, same):
        people.append({*pairs.identity_a, *pairs.identity_b})
        return fit(self, pairs, same)

    monkeypatch.setattr(AdaptiveLinear, "_fit", recording)
    return people


def measured(photos, vectors, listed, columns=("path_a", "path_b", "fold"), **keys):
    return evenface.measure(photos, vectors, pairs=listed[[*columns]], **KEYS | keys)


@pytest.mark.parametrize(
    ("data", "columns"),
    [(like_rfw, ("path_a", "path_b", "fold")), (like_voxceleb, ("path_a", "path_b"))],
)
def test_neither_a_judged_fit_nor_a_saved_threshold_rests_on_people_seen(
    data, columns, fits, tmp_path
):
    photos, vectors, listed = data()
    result = measured(photos, vectors, listed, columns)
    judged, study = fits[:10], result.study
    assert len(study.listed) == len(listed)
    fits.clear()
    assert result.save_calibrator("ac_linear", tmp_path / "saved").caveats == []
    for fold, test in study.listed.groupby("fold"):
        assert judged[fold - 1].isdisjoint(people_in(test))
        assert fits[fold - 1].isdisjoint(people_in(test))
        assert study.fits["ac_linear"][fold - 1].notes()["pairs_left_out"] > 0
        assert "pairs_left_out" not in study.fits["beta"][fold - 1].notes()


def test_the_papers_protocol_keeps_the_folds_and_says_what_that_does(fits, tmp_path):
    photos, vectors, listed = like_voxceleb()
    result = measured(photos, vectors, listed, hold_out="pairs")
    assert result.pairs["fold"].tolist() == listed["fold"].tolist()
    assert fits[:4] == [people_in(listed)] * 4
    assert "looks better than it will be on new people" in repr(result)
    [caveat] = result.save_calibrator("ac_linear", tmp_path / "saved").caveats
    assert caveat.startswith("60 people are in more than one fold")


def test_calibrators_of_the_score_alone_keep_the_folds():
    photos, vectors, listed = like_voxceleb()
    result = measured(photos, vectors, listed, calibrators=["beta"])
    assert result.pairs["fold"].tolist() == listed["fold"].tolist()


def test_a_list_that_hides_who_recurs_cannot_test_a_calibrator_of_embeddings():
    photos, vectors, listed = like_voxceleb()
    rows = pd.Index(photos["path"]).get_indexer([*listed["path_a"], *listed["path_b"]])
    vectors = vectors[rows] + np.random.default_rng(0).normal(0, 0.5, (len(rows), 32))
    photos = pd.DataFrame({"path": [f"{row}.jpg" for row in range(len(rows))], "group": "G"})
    listed[["path_a", "path_b"]] = photos["path"].to_numpy().reshape(2, -1).T
    with pytest.raises(InputError, match=r"who is who.*from: beta, .*`hold_out: pairs`"):
        measured(photos, vectors, listed, ("path_a", "path_b", "same"))


def test_a_calibrator_of_groups_is_kept_from_the_test_people_in_a_list_of_scores_too():
    listed = like_voxceleb()[2].drop(columns=["path_a", "path_b", "fold"])
    listed["score"] = np.random.default_rng(0).normal(3.0 * listed["same"])
    study = evenface.measure(listed, **KEYS | {"calibrators": ["oracle"]}, folds=4).study
    for fold, test in study.listed.groupby("fold"):
        others = study.listed.drop(test.index)
        seen = others[["identity_a", "identity_b"]].isin(people_in(test)).any(axis=1)
        assert seen.sum() <= study.fits["oracle"][fold - 1].notes()["pairs_left_out"]
        assert seen.mean() < 0.75


def test_a_photo_in_no_pair_needs_no_identity_for_the_calibrators():
    table, vectors = brute_force.people_of(0, (("a", 20), ("b", 20)), photos=(3, 4))
    table["path"] = table["identity"].astype(str) + "/" + table.index.astype(str) + ".jpg"
    pairs = brute_force.all_pairs(table, vectors).query("a > 0 and b > 0")
    listed = {f"path_{side}": table["path"].to_numpy()[pairs[side]] for side in "ab"}
    listed["same"] = pairs["same"].to_numpy(int)
    keys = {"calibrators": ["ac_linear"], "folds": 2, "target_fmr": [0.05], "resamples": 100}
    result = evenface.measure(table.drop(columns="identity"), vectors, pairs=listed, **keys)
    assert list(result.study.fits) == ["ac_linear"]
