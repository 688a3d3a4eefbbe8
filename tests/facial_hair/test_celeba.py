"""CelebA's lists: the held-out people of a study, and the beardless photos added to training."""

from pathlib import Path

import pandas as pd
import pytest

from evenface.data.formats import celeba, read_dataset
from evenface.data.records import Photo
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.facial_hair import beardless
from evenface.facial_hair.beard_table import read_beard_areas
from evenface.facial_hair.settings import Variant
from tests.facial_hair.celeba import HEADER, write_celeba


def jpg(*numbers):
    return [f"{number:06}.jpg" for number in numbers]


def test_a_study_has_the_held_out_people_and_counts_absent_photos(tmp_path):
    names = jpg(162770, *range(162771, 162778))
    people = dict(zip(names, "aabbbcdd", strict=True))
    marks = {names[2]: "No_Beard", names[5]: "No_Beard"}
    images, table, metadata = write_celeba(tmp_path, names, people, marks, absent=names[7:])
    files = {"images": images, "table": table, "metadata": metadata}
    dataset = read_dataset(DatasetSettings(format="celeba", **files))
    assert [(photo.identity, photo.group) for photo in dataset.photos] == [
        *[("b", "male")] * 3,
        ("c", "female"),
        ("d", "male"),
    ]
    assert any("listed but absent: 1 of 6" in note for note in dataset.notes)


def test_the_attributes_read_alike_as_published_and_as_a_csv_file(tmp_path):
    marks = {"000001.jpg": "Goatee Young", "000002.jpg": "Male 5_o_Clock_Shadow"}
    *_, published = write_celeba(tmp_path, list(marks), marks=marks)
    pd.read_csv(published, sep=r"\s+", skiprows=1).to_csv(
        tmp_path / "a.csv", index_label="image_id"
    )
    for file in (published, str(tmp_path / "a.csv")):
        rows = celeba.read_attributes(file, HEADER.split())
        assert list(rows.values()) == [(0, 1, 0, 0, 0, 0, 1), (1, 0, 1, 0, 0, 0, 0)]
    Path(published).write_bytes(Path(published).read_bytes()[:-8])
    with pytest.raises(InputError, match="row 4: it has 6 values"):
        celeba.read_attributes(published, ["Male"])


def test_beardless_photos_are_plain_and_of_the_right_people(tmp_path):
    cases = {
        1: ("trained", "Male No_Beard"),
        2: ("woman", "No_Beard"),
        3: ("stubbly", "Male No_Beard 5_o_Clock_Shadow"),
        4: ("bearded", "Male"),
        5: ("labelled", "Male No_Beard"),
        6: ("held out by the user", "Male No_Beard"),
        7: ("held out by the user", "Male"),
        8: ("absent", "Male No_Beard"),
        170000: ("validated", "Male No_Beard"),
        170001: ("validated", "Male"),
        190000: ("tested", "Male No_Beard"),
    }
    names = jpg(*cases)
    people = {
        name: who.replace(" ", "_") for name, (who, _) in zip(names, cases.values(), strict=True)
    }
    marks = {name: marked for name, (_, marked) in zip(names, cases.values(), strict=True)}
    images, identities, attributes = write_celeba(tmp_path, names, people, marks, absent=jpg(8))
    settings = Variant(
        images=images, celeba_identities=identities, celeba_attributes=attributes, beardless=10
    )
    splits = dict(zip(jpg(5, 7, 170001), ("train", "test", "val"), strict=True))
    assert beardless.choose(settings, splits) == {"train": jpg(1, 2), "test": jpg(190000)}
    with pytest.raises(InputError, match="`beardless: 0`"):
        beardless.choose(settings, splits | dict.fromkeys(jpg(1, 2), "val"))


def test_fh37ks_annotations_serve_as_beard_areas(tmp_path):
    rows = [
        "image_id,Clean_shaven,Chin_area,Side_to_side",
        "a,1,0,0",
        "b,0,1,0",
        "c,0,0,1",
        "d,0,0,0",
    ]
    (file := tmp_path / "annotations.csv").write_text("\n".join(rows))
    areas, _ = read_beard_areas(file, [Photo(name, name, "", "") for name in "abcde"])
    assert [area.beard_area for area in areas] == ["CS", "CA", "S2S", "", ""]
