import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.analyses.label_errors import suspects
from evenface.calibrators.features import cosines
from evenface.stats import breakdowns
from tests.study import brute_force


def study(seed):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(150), 6)
    vectors = rng.normal(size=(150, 48))[person] + 0.6 * rng.normal(size=(900, 48)) + 1
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    names = {"path": np.arange(900).astype(str), "identity": person.astype(str), "group": "a"}
    a, b = rng.integers(0, 900, (2, 2000))
    b[:1000] = a[:1000] ^ 1
    listed = pd.DataFrame({"a": a, "b": b, "same": (person[a] == person[b]).astype(int)})
    return pd.DataFrame(names).assign(fold=1), vectors, listed.assign(score=cosines(vectors, a, b))


@pytest.mark.parametrize("seed", range(3))
def test_planted_errors_are_found_and_nothing_else(seed):
    faces, vectors, listed = study(seed)
    assert suspects.from_embeddings(faces, vectors, listed).empty
    faces.loc[[0, 1, 2], ["identity", "fold"]] = "alias", 2
    faces.loc[60, "identity"] = "20"
    found = suspects.from_embeddings(faces, vectors, listed)
    twins, odd = (found[found["kind"] == k] for k in (suspects.TWO_NAMES, suspects.ODD_PHOTO))
    assert twins[["identity_a", "identity_b", "across_folds"]].values.tolist() == [
        ["0", "alias", 1]
    ]
    assert odd["path_a"].tolist() == ["60"]

    cleaned = suspects.without(found, faces, breakdowns.by_value(faces["group"]))
    cells = cleaned.cells(np.array([0, 4, 0, 0, 121, 7]), np.array([4, 0, 1, 7, 60, 8]))
    assert cells.tolist() == [-1, -1, 0, 0, -1, 0]


def test_a_group_of_look_alikes_is_not_flagged():
    faces, vectors, listed = study(0)
    vectors[:180, 0] += 4
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    listed["score"] = cosines(vectors, listed["a"].to_numpy(), listed["b"].to_numpy())
    assert vectors[0] @ vectors[6] > listed.loc[listed["same"] == 1, "score"].median()
    assert suspects.from_embeddings(faces, vectors, listed).empty


def test_scores_alone_flag_two_names_that_match_as_one_person_does():
    faces, _, listed = study(0)
    faces.loc[[0, 1, 2], "identity"] = "alias"
    listed.loc[len(listed)] = {"a": 0, "b": 4, "same": 0, "score": 0.99}
    found = suspects.from_scores(faces.drop(columns="fold"), listed)
    assert found[["identity_a", "identity_b"]].values.tolist() == [["alias", "0"]]


@pytest.mark.parametrize("population", ["pairs", "people", "equal", "b", {"a": 1, "b": 3}])
def test_everyones_rates_lose_the_label_errors_under_any_population(population):
    faces, vectors = (part[:360] for part in study(0)[:2])
    faces = faces.drop(columns="fold").assign(group=np.repeat(["a", "b"], [270, 90]))
    faces.loc[[300, 301, 302], "identity"] = "alias"
    faces.loc[60, "identity"] = "20"
    keys = {"calibrators": ["beta"], "target_fmr": [0.01], "folds": 2, "resamples": 100}
    found = evenface.measure(faces, vectors, population=population, **keys)
    assert len(found.label_errors) == 2

    pairs, shares = brute_force.all_pairs(faces, vectors), brute_force.shares_of(population, faces)
    twins = pairs["a"].between(300, 302) & pairs["b"].between(303, 305)
    kept = pairs[~twins & (pairs["a"] != 60) & (pairs["b"] != 60)]
    expected = brute_force.counts(kept, brute_force.threshold(pairs, 0.01, shares))
    rows = found.without_label_errors.set_index("group")
    assert rows[list(expected)].to_dict() == expected.to_dict()
    fmr = expected["false_matches"] / expected["impostors"]
    everyone = fmr["all"] if shares is None else (fmr * shares).sum()
    assert rows["fmr"]["all"] == pytest.approx(everyone)
    assert rows["fmr_low"]["all"] < everyone < rows["fmr_high"]["all"]


def test_everyones_fmr_is_empty_if_the_errors_were_all_of_a_weighed_groups_impostors():
    faces, vectors = (part[:306] for part in study(0)[:2])
    faces = faces.drop(columns="fold").assign(group=np.repeat(["a", "b"], [300, 6]))
    faces.loc[[300, 301, 302], "identity"] = "alias"
    keys = {"calibrators": ["beta"], "target_fmr": [0.01], "folds": 2, "resamples": 100}
    found = evenface.measure(faces, vectors, population="equal", **keys)
    rows = found.without_label_errors.set_index("group")
    assert rows["impostors"]["b"] == 0
    assert rows["fmr"].isna().to_dict() == {"all": True, "a": False, "b": True}
