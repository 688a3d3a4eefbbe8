"""The reader of Celebrities in Frontal-Profile, on a stand-in tree in its makers' layout."""

from collections import Counter

import pytest

from evenface.config.load import check_config
from evenface.data.formats import read_dataset
from evenface.errors import InputError
from tests.data.formats import trees


def read(folder, **settings):
    given = {"datasets": {"cfp": {"format": "cfp", "images": str(folder), **settings}}}
    return read_dataset(check_config(given).datasets["cfp"])


@pytest.mark.parametrize(
    ("settings", "view"), [({}, "profile"), ({"protocol": "frontal_frontal"}, "frontal")]
)
def test_an_official_protocol_keeps_its_folds_with_the_frontal_photo_first(
    tmp_path, settings, view
):
    dataset = read(trees.cfp(tmp_path), **settings)
    assert [(pair.fold, pair.same) for pair in dataset.pairs] == [
        (row // 4 + 1, int(row % 4 < 2)) for row in range(40)
    ]
    assert dataset.pairs[4][:4] == ("003/frontal/01.jpg", f"003/{view}/02.jpg", "003", "003")
    assert dataset.pairs[7][:4] == ("004/frontal/01.jpg", f"003/{view}/02.jpg", "004", "003")
    assert {photo.columns["view"] for photo in dataset.photos} == {"frontal", view}
    assert dataset.photos[0].file == f"{tmp_path}/Data/Images/001/frontal/01.jpg"
    assert dataset.notes == []


def test_all_photos_leaves_the_pairs_to_be_generated(tmp_path):
    dataset = read(trees.cfp(tmp_path), protocol="all_photos", report_by=["view"])
    assert dataset.pairs is None
    views = Counter(photo.columns["view"] for photo in dataset.photos)
    assert views == {"frontal": 60, "profile": 40}


@pytest.mark.parametrize("protocol", ["all_photos", "frontal_profile"])
def test_the_view_gives_the_roles(tmp_path, protocol):
    roles = {"column": "view", "enrolment": "frontal", "probe": "profile"}
    plain = read(trees.cfp(tmp_path), protocol=protocol)
    dataset = read(tmp_path, protocol=protocol, roles=roles)
    assert dataset.pairs == plain.pairs
    assert dataset.roles == [
        "enrolment" if "/frontal/" in photo.path else "probe" for photo in dataset.photos
    ]


def test_lists_that_went_through_windows_give_the_same(tmp_path):
    clean = read(trees.cfp(tmp_path))
    for file in tmp_path.rglob("*.txt"):
        text = file.read_text().replace("/", "\\").replace(",", ", ").replace("\n", "\r\n")
        file.write_bytes(f"{text}\r\n".encode("utf-8-sig"))
    assert read(tmp_path) == clean


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("Split/FP/03/diff.txt", ["13,12"], r"03/diff.txt is cut off: it has 1 pairs"),
        ("Split/FP/03/diff.txt", ["13,12", "13,41"], "row 2: expected the numbers of two listed"),
        ("Pair_list_P.txt", ["1 ../Data/Images/001/frontal/01.jpg"], "row 1: expected a new"),
        ("Pair_list_F.txt", 2 * ["1 ../Data/Images/001/frontal/01.jpg"], "row 2: expected a new"),
        ("Pair_list_F.txt", [], "lists no photos"),
        ("Split/FP/10/same.txt", None, "10/same.txt"),
    ],
)
def test_a_damaged_list_is_refused(tmp_path, name, rows, message):
    file = trees.cfp(tmp_path) / "Protocol" / name
    file.unlink() if rows is None else trees.write(file, rows)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_the_folder_of_images_alone_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="Set `images` to the folder `cfp-dataset`"):
        read(trees.cfp(tmp_path) / "Data/Images")
