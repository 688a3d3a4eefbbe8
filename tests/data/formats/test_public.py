"""The readers of the public data sets, on stand-in trees and on the real lists that are at hand."""

import csv
from collections import Counter

import pandas as pd
import pytest

from evenface.data.balanced_pairs import make_pairs
from evenface.errors import InputError
from tests.data.formats import trees
from tests.data.formats.trees import read, touch, write


def test_demogpairs_gives_the_papers_pairs_and_folds(tmp_path):
    trees.demogpairs(tmp_path / "DemogPairs", tmp_path / "MetaData")
    dataset = read(
        "demogpairs",
        images=tmp_path / "DemogPairs",
        metadata=tmp_path / "Metadata",
        calibrators=["beta"],
    )
    assert dataset.notes == []
    pairs = make_pairs(pd.DataFrame(dataset.photos))
    assert len(pairs) == 183_600
    assert not pairs.duplicated(["path_a", "path_b"]).any()
    assert list(pairs.groupby(["fold", "group", "same"]).size()) == [1530] * 120
    people = pairs.melt(["fold", "group"], ["identity_a", "identity_b"])
    assert list(people.groupby(["fold", "group"])["value"].nunique()) == [10] * 60
    assert list(people.groupby("value")["fold"].nunique()) == [1] * 600


def test_demogpairs_by_race_alone_and_its_faults(tmp_path):
    trees.demogpairs(tmp_path / "images", tmp_path / "lists", people=1, photos=2)
    places = {"images": tmp_path / "images", "metadata": tmp_path / "lists"}
    photos = read("demogpairs", group_by=["Race"], **places).photos
    assert Counter(photo.group for photo in photos) == {"Asian": 4, "Black": 4, "White": 4}
    assert photos[0].columns == {"race": "Asian", "sex": "female", "db_code": "CWF"}
    with pytest.raises(InputError, match=r"no 'rase'. Did you mean 'race'"):
        read("demogpairs", group_by=["rase"], **places)
    write(tmp_path / "lists/White_Males.txt", ["db_code image_path", f"CWF {photos[0].path}"])
    with pytest.raises(InputError, match=r"row 2: .* also listed under 'Asian female'"):
        read("demogpairs", **places)
    (tmp_path / "lists/Black_Males.txt").unlink()
    with pytest.raises(InputError, match=r"Black_Males.txt does not exist. Set `metadata`"):
        read("demogpairs", **places)


def test_lfws_real_list(shared_data):
    dataset = read("lfw", images=shared_data / "lfw/images", pairs=shared_data / "lfw/pairs.txt")
    assert [(pair.fold, pair.same) for pair in dataset.pairs] == [
        (row // 600 + 1, int(row % 600 < 300)) for row in range(6000)
    ]
    assert len(dataset.photos) == 7701
    assert all((shared_data / "lfw/images" / photo.path).is_file() for photo in dataset.photos)
    assert dataset.notes == []  # LFW's folds share nobody


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:-1], "cut off or reordered"),
        (lambda rows: rows[:-6], "cut off or reordered"),
        (lambda rows: [rows[0], *sorted(rows[1:], key=len)], "cut off or reordered"),
        (lambda rows: ["1100", *rows[1:]], "development list"),
        (lambda rows: [rows[0], "Person,1,2", *rows[2:]], "row 2: expected `name i j`"),
        (lambda rows: [], "0 pairs"),
    ],
)
def test_a_damaged_lfw_list_is_refused(tmp_path, change, message):
    file = tmp_path / "pairs.txt"
    trees.lfw(tmp_path, file)
    write(file, change(file.read_text().splitlines()))
    with pytest.raises(InputError, match=message):
        read("lfw", images=tmp_path, pairs=file)


def test_rfw_keeps_its_order_and_tells_of_shared_people(tmp_path):
    trees.rfw(tmp_path)
    file = tmp_path / "txts/Indian/Indian_pairs.txt"
    file.write_text(file.read_text().replace("m.0in_9_0", "m.0as_0_0"))
    touch(tmp_path / "data/Indian/m.0as_0_0", ["m.0as_0_0_0001.jpg", "m.0as_0_0_0012.jpg"])
    dataset = read("rfw", images=tmp_path, fits_can_recognise_people=True)
    assert [(pair.group_a, pair.fold, pair.same) for pair in dataset.pairs] == [
        (race, row // 6 + 1, int(row % 6 < 3)) for race in trees.RACES for row in range(60)
    ]
    assert dataset.pairs[3][:4] == (
        "data/African/m.0af_0_0/m.0af_0_0_0001.jpg",
        "data/African/m.0af_0_2/m.0af_0_2_0012.jpg",
        "m.0af_0_0",
        "m.0af_0_2",
    )
    assert dataset.notes[1].startswith("Identities in more than one fold: 1 of 119.")
    assert dataset.notes[0].startswith("Identities under more than one group: 1 ('m.0as_0_0')")
    with pytest.raises(InputError, match="Set `images` to RFW's `test` folder"):
        read("rfw", images=tmp_path / "data")


def test_calfws_impostors_fill_the_folds_in_order(tmp_path):
    file = tmp_path / "pairs_CALFW.txt"
    trees.calfw(tmp_path, file)
    pairs = read("calfw", images=tmp_path, pairs=file).pairs
    assert [pair.same for pair in pairs] == [1] * 30 + [0] * 30
    assert all(pair.identity_b.startswith(f"Person_{pair.fold}_") for pair in pairs)
    write(file, file.read_text().splitlines()[:-2])
    with pytest.raises(InputError, match="as many genuine as impostor"):
        read("calfw", images=tmp_path, pairs=file)


def test_bfw_has_pairs_across_groups(tmp_path):
    rows = [",fold,p1,p2,label,id1,id2,att1,att2,senet50"]
    for fold in (1, 2):
        a, b = f"asian_females/n00000{fold}/0010_01.jpg", f"white_males/n00010{fold}/0043_01.jpg"
        rows += [
            f"0,{fold},{a},{a.replace('10_', '11_')},1,0,0,asian_females,asian_females,0.7",
            f"1,{fold},{a},{b},0,0,1,asian_females,white_males,0.1",
        ]
        touch(tmp_path, [a, a.replace("10_", "11_"), b])
    dataset = read("bfw", images=tmp_path, pairs=write(tmp_path / "bfw.csv", rows))
    assert dataset.pairs[3][:8] == (a, b, "n000002", "n000102", "Asian female", "White male", 0, 2)
    assert dataset.photos[-1].columns == {"race": "White", "sex": "male"}
    assert len(dataset.photos) == 6


def test_ba_tests_real_labels(shared_data, tmp_path):
    table = shared_data / "ba-test/benchmark_labels.csv"
    images = touch(tmp_path, pd.read_csv(table)["Filename"])
    photos = read("ba_test", images=images, table=table).photos
    assert set(Counter(photo.group for photo in photos).values()) == {450}
    with table.open(newline="") as stream:
        for photo, row in zip(photos, csv.DictReader(stream), strict=True):
            race, sex = photo.group.split()
            assert (photo.path, photo.identity) == (row["Filename"], row["Identity"])
            assert (row[race], row["Male"]) == ("1", "1" if sex == "male" else "-1")


def test_ba_tests_folders_stand_in_for_its_identities(tmp_path):
    table = tmp_path / "labels.csv"
    trees.ba_test(tmp_path, table, people=1)
    pd.read_csv(table).drop(columns="Identity").to_csv(table, index=False)
    photos = read("ba_test", images=tmp_path, table=table).photos
    assert [photo.identity for photo in photos[:3]] == ["n000000", "n000000", "n000001"]


def test_ba_test_refuses_two_races(tmp_path):
    table = tmp_path / "labels.csv"
    trees.ba_test(tmp_path, table, people=1)
    assert read("ba_test", images=tmp_path, table=table).photos[0].group == "White male"
    table.write_text(table.read_text() + "x/1.jpg,99,1,1,-1,-1,1,1,-1,-1\n")
    with pytest.raises(InputError, match="row 18: both Black and White"):
        read("ba_test", images=tmp_path, table=table)


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("path,sex", "C:\\bupt\\Asian\\m.0as_{}\\0-FaceId-0.jpg"),
        ("Identity,Gender", "m.0as_{}"),
        ("face_name_align,gender", "detected_faces/m_0as_{}--0-FaceId-0_face0.jpg"),
    ],
)
def test_bupts_sex_is_a_majority_of_the_rows(tmp_path, header, name):
    images, table = tmp_path / "race_per_7000", tmp_path / "sexes.csv"
    trees.bupt(images, table)
    votes = [(0, "Male"), (0, "Female"), (0, "M"), (1, "female"), (2, "Male"), (2, "Female")]
    write(table, [header, *(f"{name.format(person)},{sex}" for person, sex in votes)])
    dataset = read("bupt", images=images, sex_table=table)
    known = {photo.identity: photo.group for photo in dataset.photos if photo.group != "unknown"}
    assert known == {"m.0as_0": "Asian male", "m.0as_1": "Asian female"}
    assert "no sex in the table, or a tie: 14 " in " ".join(dataset.notes)


def test_bupt_refuses_the_wrong_folder_and_crops_of_unknown_people(tmp_path):
    images, table = tmp_path / "race_per_7000", tmp_path / "sexes.csv"
    trees.bupt(images, table)
    with pytest.raises(InputError, match="Set `images` to the folder"):
        read("bupt", images=tmp_path, sex_table=table)
    write(table, ["face_name_align,gender", "detected_faces/0-FaceId-0_face0.jpg,Male"])
    with pytest.raises(InputError, match="names no single identity"):
        read("bupt", images=images, sex_table=table)
