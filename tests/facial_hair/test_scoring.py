from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from evenface.faces.columns import LANDMARKS
from evenface.faces.demo_photos import portrait
from evenface.facial_hair import labels
from evenface.facial_hair.framing import FRAMINGS, Framing, measure
from evenface.facial_hair.scoring import score
from evenface.facial_hair.weights_file import load_classifier
from evenface.util.files import sha256
from tests.facial_hair.toy import SIDE

pytestmark = pytest.mark.slow

TOY_FRAMING = Framing(SIDE, SIDE, ((10, 12), (22, 12), (16, 18), (11, 24), (21, 24)))


def in_a_scene(crop, points, zoom):
    """Return a crop enlarged, moved and turned on its side by Pillow, and its points there."""
    scene = Image.new("RGB", (crop.width * zoom + 90, crop.height * zoom + 50))
    scene.paste(crop.resize((crop.width * zoom, crop.height * zoom), Image.NEAREST), (60, 20))
    x, y = ((np.array(points) + 0.5) * zoom - 0.5 + (60, 20)).T
    return scene.transpose(Image.ROTATE_90), np.column_stack([y, scene.width - 1 - x])


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("framing", FRAMINGS.values(), ids=FRAMINGS)
def test_cropping_recovers_a_training_photo_to_the_pixel(framing, zoom):
    shape = (framing.height, framing.width, 3)
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    crop = framing.crop(*in_a_scene(Image.fromarray(pixels), framing.points, zoom))
    assert np.array_equal(crop, pixels)


def test_the_measured_framing_moves_with_the_faces(tmp_path):
    found = []
    for left, top in [(10, 10), (40, 25)]:
        for person in range(1, 6):
            (tmp_path / "face.pgm").write_bytes(portrait(f"s{person}/1.pgm"))
            photo = Image.new("L", (150, 160))
            photo.paste(Image.open(tmp_path / "face.pgm"), (left, top))
            photo.save(tmp_path / f"{person}.png")
        found.append(measure(sorted(tmp_path.glob("*.png"))))
    assert (found[0].width, found[0].height) == (150, 160)
    assert np.allclose(np.subtract(found[1].points, found[0].points), (30, 15), atol=2.5)


def test_photos_without_faces_are_taken_as_celebas_with_a_warning(small, caplog):
    assert measure(list(Path(small.images).glob("val/*"))) == FRAMINGS["celeba"]
    assert "Only 0 of 4 training photos show a face" in caplog.text


@pytest.fixture(scope="module")
def classifier(trained):
    loaded = load_classifier(trained[0], "cpu")
    loaded.record = replace(loaded.record, framing=TOY_FRAMING, temperature=None)
    return loaded


@pytest.fixture(scope="module")
def faces(toy, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("scenes"), []
    for photo in labels.present(labels.read_labels(toy), "test")[:24]:
        crop = Image.open(photo.file)
        scene, points = in_a_scene(crop, TOY_FRAMING.points, 2)
        scene.save(file := folder / f"{photo.name}.bmp")
        truth = "".join(np.array(["CS", "CA", "S2S"])[np.array(photo.labels[:3], bool)])
        rows.append([photo.name, str(file), sha256(file), "ok", truth, *points.ravel()])
    columns = ["path", "file", "sha256", "status", "truth", *LANDMARKS]
    return pd.DataFrame(rows, range(100, 124), columns)


def test_faces_in_scenes_get_their_areas_and_failures_keep_their_rows(faces, classifier):
    faces = faces.copy()
    faces.loc[103, ["status", "file", "truth"]] = ["missing", "", ""]
    table = score(classifier, faces, 0.5)
    assert list(table)[:3] == ["path", "beard_area", "confidence"]
    assert table["path"].tolist() == faces["path"].tolist()
    assert table["beard_area"].tolist() == faces["truth"].tolist()
    assert table["confidence"].isna().tolist() == [at == 3 for at in range(24)]


def test_a_photos_score_does_not_depend_on_the_others_or_on_threads(faces, classifier):
    whole, part = score(classifier, faces), score(classifier, faces[5:], threads=2)
    pd.testing.assert_frame_equal(whole[5:].reset_index(drop=True), part, check_exact=True)


def test_ready_crops_are_classified_as_they_are_with_a_warning(faces, toy, classifier, caplog):
    files = [Path(toy.images, "test", name) for name in faces["path"]]
    ready = faces.assign(
        file=files, sha256=[*map(sha256, files)], **dict.fromkeys(LANDMARKS, np.nan)
    )
    table = score(classifier, ready, 0.5)
    assert table["beard_area"].tolist() == faces["truth"].tolist()
    assert "24 ready crops have no landmarks" in caplog.text


def test_a_data_set_without_a_face_has_no_areas(faces, classifier):
    table = score(classifier, faces.assign(status="no_face"))
    assert table["beard_area"].tolist() == [""] * 24
