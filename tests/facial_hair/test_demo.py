from pathlib import Path

import numpy as np
from PIL import Image

from evenface.data.formats import demo_beards
from evenface.data.settings import DatasetSettings
from evenface.faces.align import template_points
from evenface.facial_hair import demo_photos, labels, logic, metrics, settings
from evenface.facial_hair.demo_photos import paint, random_style


def test_nobody_is_in_two_splits_or_both_trained_on_and_studied():
    studied = {
        int(photo.identity[1:])
        for photo in demo_beards.read(DatasetSettings(format="demo_beards")).photos
    }
    trained = [person for split in demo_beards.TRAINING.values() for person in split]
    people = [*studied, *demo_beards.UNSHAVEN, *trained]
    assert sorted(people) == list(range(1, 41))


def test_paint_lies_where_the_labels_say():
    rng = np.random.default_rng(0)
    blank, landmarks = Image.new("L", (112, 112), 255), template_points("arcface", 112)
    for _ in range(60):
        style = random_style(rng)
        dark = np.asarray(paint(blank, landmarks, style, rng)) < 250
        assert dark[106, 56] == ("clean_shaven" not in style)
        assert dark[92, 28] == dark[92, 84] == ("side_to_side" in style)
        assert dark[83, 56] == ("mustache_none" not in style)
        assert dark[92, 39] == ("mustache_connected" in style)
        assert dark[58, 21] == ("sideburns_none" not in style)
        assert dark[71, 22] == ("sideburns_connected" in style)


def test_the_training_set_reads_as_fh37k_with_valid_labels(tmp_path, monkeypatch):
    monkeypatch.setattr("evenface.data.formats.demo.PHOTOS_EACH", 1)
    demo_photos.write_training_set(tmp_path)
    photos = labels.read_labels(settings.Variant(**settings.training_files(tmp_path)))
    assert [len(labels.present(photos, split)) for split in labels.SPLITS] == [126, 12, 24]
    assert all(Path(photo.file).parent.name == photo.split for photo in photos)
    assert not logic.failed(metrics.label_matrix(photos)).any()


def test_a_studied_photo_is_the_same_each_time_and_a_damaged_one_has_no_area(tmp_path):
    photos = [
        photo
        for photo in demo_beards.read(DatasetSettings(format="demo_beards")).photos
        if photo.identity == "s8"
    ]
    truth = demo_photos.write_photos(photos, tmp_path / "a")
    demo_photos.write_photos(photos[2:3], tmp_path / "b")
    assert (tmp_path / "a/s8/3.pgm").read_bytes() == (tmp_path / "b/s8/3.pgm").read_bytes()
    assert len(list(tmp_path.glob("a/s8/*"))) == 10
    assert (truth["beard_area"] == "").sum() == 1
