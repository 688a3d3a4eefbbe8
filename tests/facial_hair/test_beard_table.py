import numpy as np
import pandas as pd
import pytest

from evenface.data.records import Photo
from evenface.errors import InputError
from evenface.facial_hair.areas import PROBABILITIES, at_confidence
from evenface.facial_hair.beard_table import read_beard_areas

PHOTOS = [Photo(f"é/{n}.jpg", "a", "g", f"/photos/é/{n}.jpg") for n in range(4)]


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "areas.csv").write_text(text, "utf-8")
        rows, notes = read_beard_areas(tmp_path / "areas.csv", PHOTOS)
        return pd.DataFrame(rows), notes

    return read_text


def test_a_table_as_users_type_it_reads_like_a_clean_one(read):
    clean, notes = read(
        "path,beard_area,confidence\né/0.jpg,CS,0.95\né/1.jpg,CA,\né/2.jpg,S2S,0.5\né/3.jpg,,\n"
    )
    typed, _ = read(
        "\ufeffBeards\n\n Beard Area ;PATH;Confidence;who\nSide to side;é\\2.jpg;0,5;x\n\n"
        "cs;/photos/é/0.jpg;0,95\nchin-area;./e\u0301/1.jpg\nCA;é/1.jpg\n;é/3.jpg\n"
    )
    pd.testing.assert_frame_equal(typed, clean)
    assert notes == []
    assert at_confidence(clean, 0.9)["beard_area"].tolist() == ["CS", "CA", "", ""]


def test_what_only_one_side_lists_is_counted(read):
    table, notes = read("path,beard_area\né/1.jpg,CA\nother.jpg,CS\n")
    assert at_confidence(table, 0.9)["beard_area"].tolist() == ["", "CA", "", ""]
    assert "no photo of the data set: 1 ('other.jpg')" in notes[0]
    assert "does not list: 3" in notes[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("é/0.jpg,goatee,1", "row 2: beard_area is 'goatee'"),
        ("é/0.jpg,CS,\né/1.jpg,CS,95", "row 3: the confidence is 95"),
        ("é/0.jpg,CS,high", "row 2: the confidence 'high' is not a finite number"),
        ("é/0.jpg,CS,1\né/0.jpg,CA,1", "row 3: row 2 says otherwise"),
        (",CS,1", "row 2: the path is empty"),
        ("0.jpg,CS,1", "None of the paths"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"path,beard_area,confidence\n{rows}\n")


def test_exactly_one_area_must_reach_the_cut():
    rows = [[0.9, 0.1, 0], [0.1, 0.95, 0.92], [0, 0.2, 0.89], [np.nan] * 3]
    table = at_confidence(pd.DataFrame(rows, columns=PROBABILITIES), 0.9)
    assert table["beard_area"].tolist() == ["CS", "", "", ""]
    assert at_confidence(table, 0.5)["beard_area"].tolist() == ["CS", "", "S2S", ""]
