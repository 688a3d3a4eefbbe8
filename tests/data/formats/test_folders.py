import pytest

from evenface.errors import InputError
from tests.data.formats.trees import read, touch


def test_clutter_is_passed_over_and_other_files_are_counted(tmp_path):
    clutter = [".DS_Store", "A/007/._1.jpg", "A/007/Thumbs.db", "__MACOSX/A/007/1.jpg"]
    touch(tmp_path, ["A/007/1.JPG", "A/007/2 é.webp", "北/7/1.Tiff", "A/notes.txt", *clutter])
    dataset = read("folders", images=tmp_path)
    assert [photo[:3] for photo in dataset.photos] == [
        ("A/007/1.JPG", "007", "A"),
        ("A/007/2 é.webp", "007", "A"),
        ("北/7/1.Tiff", "7", "北"),
    ]
    assert dataset.notes == [
        "Files passed over, as their extension is not a photo's: 1 ('A/notes.txt')."
    ]


def test_without_groups_everyone_is_unknown(tmp_path):
    (photo,) = read("folders", images=touch(tmp_path, ["x/1.pgm"])).photos
    assert photo[:4] == ("x/1.pgm", "x", "unknown", str(tmp_path / "x/1.pgm"))


def test_one_name_under_two_groups_gets_a_warning(tmp_path):
    (note,) = read("folders", images=touch(tmp_path, ["A/01/1.jpg", "B/01/1.jpg"])).notes
    assert note.startswith("Identities under more than one group: 1 ('01')")


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "There are no photos"),
        (["1.jpg"], r"holds 1\.jpg. Arrange the photos"),
        (["x/1.jpg", "A/y/1.jpg"], r"holds both x/1\.jpg and A/y/1\.jpg"),
        (["a/b/c/1.jpg"], "or list them with `format: table`"),
    ],
)
def test_another_layout_is_refused(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        read("folders", images=touch(tmp_path, names))


def test_a_loop_of_links_ends(tmp_path):
    (touch(tmp_path, ["x/1.jpg"]) / "x/again").symlink_to(tmp_path)
    with pytest.raises(InputError, match="lies too deep"):
        read("folders", images=tmp_path)


def test_a_group_too_small_for_the_folds_is_named_at_once(tmp_path):
    people = [f"Large/l{n}" for n in range(20)] + [f"Small/s{n}" for n in range(10)]
    touch(tmp_path, [f"{person}/{n}.jpg" for person in people for n in range(2)])
    (note,) = read("folders", images=tmp_path, calibrators=["beta"]).notes
    assert note.startswith("Groups that get no pairs in the balanced list")
    assert "tables: 'Small'." in note
    assert read("folders", images=tmp_path, calibrators=["beta"], folds=5).notes == []
