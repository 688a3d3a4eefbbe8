import numpy as np
import pandas as pd
import pytest

from evenface.analyses import label_errors
from evenface.calibrators.features import cosines
from evenface.core import breakdowns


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
    assert label_errors.from_embeddings(faces, vectors, listed).empty
    faces.loc[[0, 1, 2], ["identity", "fold"]] = "alias", 2
    faces.loc[60, "identity"] = "20"
    found = label_errors.from_embeddings(faces, vectors, listed)
    twins, odd = (
        found[found["kind"] == k] for k in (label_errors.TWO_NAMES, label_errors.ODD_PHOTO)
    )
    assert twins[["identity_a", "identity_b", "across_folds"]].values.tolist() == [
        ["0", "alias", 1]
    ]
    assert odd["path_a"].tolist() == ["60"]

    cleaned = label_errors.without(found, faces, breakdowns.by_value(faces["group"]))
    cells = cleaned.cells(np.array([0, 4, 0, 0, 121, 7]), np.array([4, 0, 1, 7, 60, 8]))
    assert cells.tolist() == [-1, -1, 0, 0, -1, 0]


def test_a_group_of_look_alikes_is_not_flagged():
    faces, vectors, listed = study(0)
    vectors[:180, 0] += 4
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    listed["score"] = cosines(vectors, listed["a"].to_numpy(), listed["b"].to_numpy())
    assert vectors[0] @ vectors[6] > listed.loc[listed["same"] == 1, "score"].median()
    assert label_errors.from_embeddings(faces, vectors, listed).empty


def test_scores_alone_flag_two_names_that_match_as_one_person_does():
    faces, _, listed = study(0)
    faces.loc[[0, 1, 2], "identity"] = "alias"
    listed.loc[len(listed)] = {"a": 0, "b": 4, "same": 0, "score": 0.99}
    found = label_errors.from_scores(faces.drop(columns="fold"), listed)
    assert found[["identity_a", "identity_b"]].values.tolist() == [["alias", "0"]]
