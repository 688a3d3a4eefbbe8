import numpy as np
import pytest

from evenface.data.vectors import load_vectors
from evenface.errors import InputError
from tests.data.formats.trees import read, write

VECTORS = np.arange(1, 13).reshape(3, 4)
PATHS = ["row_0", "row_1", "row_2"]


def embeddings(folder, rows=("identity,group", "b,B", "", "a,A", "b,B")):
    return read("embeddings", table=write(folder / "t.csv", rows), embeddings=folder / "v.npy")


@pytest.mark.parametrize("kind", ["f2", "f4", ">f8", "i1"])
@pytest.mark.parametrize("order", "CF")
def test_each_row_of_the_table_has_its_vector(tmp_path, kind, order):
    np.save(tmp_path / "v.npy", VECTORS.astype(kind, order=order))
    photos = embeddings(tmp_path).photos
    assert [photo[:2] for photo in photos] == list(zip(PATHS, "bab", strict=True))
    vectors = load_vectors(tmp_path / "v.npy", PATHS)
    np.testing.assert_array_equal(vectors, VECTORS.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (VECTORS[:2], "has 2 rows and its table has 3. Give each row"),
        (VECTORS.T, "Transpose the array"),
        (VECTORS[:, 0], r"shape \(3,\)"),
        (VECTORS.astype(object), "holds objects or text"),
    ],
)
def test_the_wrong_array_is_refused(tmp_path, array, message):
    np.save(tmp_path / "v.npy", array)
    with pytest.raises(InputError, match=message):
        embeddings(tmp_path)


@pytest.mark.parametrize(("kept", "message"), [(0, "not a .npy"), (30, "damaged"), (-1, "cut off")])
def test_a_damaged_file_is_refused(tmp_path, kept, message):
    file = tmp_path / "v.npy"
    np.save(file, VECTORS)
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(InputError, match=message):
        embeddings(tmp_path)


@pytest.mark.parametrize(("value", "fault"), [(0, "are zero"), (np.nan, "hold NaN")])
def test_a_bad_vector_is_named(tmp_path, value, fault):
    np.save(tmp_path / "v.npy", VECTORS * np.array([[1], [value], [1]]))
    with pytest.raises(InputError, match=rf"1 of its rows {fault}.*row 1, .*\(row_1\)"):
        load_vectors(tmp_path / "v.npy", PATHS)


def test_a_repeated_path_would_shift_the_vectors_and_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 3: x is also in row 2"):
        embeddings(tmp_path, ["path,identity,group", "x,a,A", "x,a,A", "y,a,A"])
