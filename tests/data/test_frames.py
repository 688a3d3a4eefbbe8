"""Data frames and arrays get the checks and the values that files get."""

import numpy as np
import pandas as pd
import pytest

from evenface.data.sheets import sheet_from_frame
from evenface.data.vectors import load_vectors
from evenface.errors import InputError
from tests.data.formats.trees import read


@pytest.fixture
def scores():
    rng = np.random.default_rng(0)
    person, same = np.arange(80) // 2, np.arange(80) % 2 == 0
    return pd.DataFrame(
        {
            "Identity A": person,
            "identity_b": np.where(same, person, person ^ 1).astype(float),
            "group": rng.choice(np.array(["x", "y", None]), 80),
            "same": same,
            "score": same + rng.normal(0, 0.2, 80),
        }
    )


def test_a_frame_of_scores_reads_as_its_file(scores, tmp_path):
    scores.astype({"identity_b": int}).to_csv(tmp_path / "s.csv", index=False)
    found = read("scores", pairs=sheet_from_frame(scores, "scores"), folds=2)
    assert found == read("scores", pairs=tmp_path / "s.csv", folds=2)
    assert [pair.score for pair in found.pairs] == scores["score"].tolist()


def test_a_message_names_the_table_and_the_row(scores):
    scores.loc[7, "same"] = True
    with pytest.raises(InputError, match="scores, row 7: `same` says one person"):
        read("scores", pairs=sheet_from_frame(scores, "scores"))


def test_people_and_an_array_stand_in_for_files():
    people = pd.DataFrame({"identity": ["a", "a", "b"], "group": ["x", "x", pd.NA]})
    table, vectors = sheet_from_frame(people, "people"), np.arange(1, 7).reshape(3, 2)
    photos = read("embeddings", table=table, embeddings=vectors).photos
    assert [photo.group for photo in photos] == ["x", "x", "unknown"]
    np.testing.assert_array_equal(load_vectors(vectors, "abc"), vectors)
    with pytest.raises(InputError, match="array of embeddings has 2 rows and its table has 3"):
        read("embeddings", table=table, embeddings=vectors[:2])
