import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evenface
from evenface.errors import InputError
from evenface.facial_hair import labels, logic, metrics
from evenface.facial_hair.labels import read_labels
from evenface.facial_hair.settings import Variant


@pytest.fixture(scope="module")
def published(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fh37k")
    partition = shared_data / "fh37k" / "label_partition.csv"
    for name in pd.read_csv(partition).groupby("partition").head(2)["image_id"]:
        (folder / name).touch()
    annotations = partition.with_name("facial_hair_annotations.csv")
    return read_labels(Variant(images=folder, annotations=annotations, partition=partition))


def test_three_of_the_published_rows_are_faulty(published):
    faulty = np.flatnonzero(logic.failed(metrics.label_matrix(published)))
    assert len(published) == 37565
    assert [published[at].name for at in faulty] == ["017362.jpg", "068270.jpg", "0_198495.jpg"]


def test_the_published_labels_give_the_papers_splits_and_table_6(published, shared_data):
    splits = [photo.split for photo in published]
    assert [splits.count(split) for split in labels.SPLITS] == [28485, 4829, 4251]
    table = metrics.tidy(metrics.label_rows("all", published))
    ours = table.query("metric == 'positives'")["value"].tolist()
    papers = [
        *(9562, 9381, 17375, 3001, 11759, 11693, 2475, 747, 2757, 10228, 10107, 15887, 1343),
        *(14004, 7361, 9809, 6391, 31085, 1065, 1321, 161, 3933),
    ]
    file = shared_data / "fh37k" / "facial_hair_annotations.csv"
    assert ours == pd.read_csv(file, index_col=0).sum().tolist()
    assert np.abs(np.subtract(ours, papers)).max() == 23  # the file is not quite the paper's
    assert "37,559 of 37,565" in labels.notes(published)[0]


@pytest.mark.parametrize("saved_as", ["semicolons", "xlsx"])
def test_files_as_users_save_them_read_the_same(small, tmp_path, saved_as):
    clean = read_labels(small)
    table = pd.read_csv(small.annotations, index_col=0)
    table = table.iloc[::-1, ::-1].rename(columns=str.upper)
    if saved_as == "xlsx":
        table.astype(bool).rename(columns={"FALSE": False}).to_excel(file := tmp_path / "a.xlsx")
    else:
        text = table.astype(float).to_csv(sep=";", decimal=",", lineterminator="\r\n")
        (file := tmp_path / "a.csv").write_text(f"Labels\r\n\r\n{text}\r\n", "utf-8-sig")
    parts = pd.read_csv(small.partition, dtype=str).replace({"0": "Train", "1": "VAL"})
    parts.to_csv(small.partition, sep="\t", index=False)
    assert read_labels(replace(small, annotations=file)) == clean


def test_photos_may_lie_side_by_side_and_the_partition_decides(small):
    before = read_labels(small)
    folder = Path(small.images)
    (folder / "train/000000.png").rename(folder / "000000.png")
    (folder / "train/000001.png").rename(folder / "test/000001.png")
    after = read_labels(small)
    assert [photo.split for photo in after] == [photo.split for photo in before]
    assert all(Path(photo.file).is_file() for photo in after)
    assert labels.notes(after) == []


@pytest.mark.parametrize(
    ("key", "old", "new", "message"),
    [
        ("partition", "000001.png,0", "000001.png,3", r"row 20: partition is '3'"),
        ("partition", "000001.png,0\n", "", r"lacks 1 photos.*000001\.png"),
        ("partition", "000001.png", "000002.png", r"row 20: 000002\.png is in row 19 too"),
        ("partition", ",1\n", ",0\n", r"the val split \(partition 1\) 0 photos"),
        ("annotations", "000001.png", "", r"row 3: the image_id is empty"),
        ("annotations", "Chin_area", "Goatee", r"no column 'chin_area'"),
    ],
)
def test_bad_files_are_refused_with_the_cause(small, key, old, new, message):
    file = Path(getattr(small, key))
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_labels(small)


def test_given_weights_need_the_test_photos_only(small):
    for file in Path(small.images).glob("train/*"):
        file.unlink()
    with pytest.raises(InputError, match="holds 0 of the 12 photos of the train split"):
        read_labels(small)
    assert len(labels.present(read_labels(replace(small, weights="w")), "test")) == 4


def test_what_the_snakefile_loads_needs_numpy_alone():
    code = "import sys; sys.modules.update(pandas=None, pyarrow=None, scipy=None, torch=None); "
    code += "from evenface.facial_hair import beard_table, labels, settings"
    root = Path(evenface.__file__).parents[1]
    assert subprocess.run([sys.executable, "-c", code], cwd=root).returncode == 0
