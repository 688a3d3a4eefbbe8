"""Photos that lie sideways or upside down, with no EXIF tag."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from evenface.faces.align import align, crop_for, template_points
from evenface.faces.decode import decode
from evenface.faces.detect import find_faces, load_finder
from evenface.faces.records import DETECTORS, MODELS
from evenface.facial_hair.framing import FRAMINGS
from evenface.report.data_tables import odd_photos
from tests.faces.samples import face, scene

PHOTO = scene((230, 170), (face(zoom=1.1), (100, 90)))


def lying(photo, degrees):
    """Return a photo that has to be turned this far anticlockwise."""
    return Image.fromarray(np.rot90(np.asarray(photo), -degrees // 90))


def crops(photo, found):
    """Return a crop of each kind: three models', a face sheet's and the beard classifier's."""
    names = "dlib_resnet", "facenet_casia", "ghostfacenet_deepface"
    place = found.landmarks, found.box, found.turned_degrees
    return [
        *(crop_for(MODELS[name], photo, *place) for name in names),
        align(photo, found.landmarks, "arcface", 112),
        np.asarray(FRAMINGS["celeba"].crop(photo, found.landmarks)),
    ]


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("photo", [PHOTO, face(2).crop((6, 20, 86, 110))], ids=["wide", "tight"])
def test_a_turned_photo_gives_the_crops_of_the_upright_one(find, photo, degrees):
    upright, found = find(photo, lying(photo, degrees))
    assert (upright.turned_degrees, found.turned_degrees) == (0, degrees)
    assert ("turned" in upright.detail, "turned" in found.detail) == (False, True)
    for ours, expected in zip(
        crops(lying(photo, degrees), found), crops(photo, upright), strict=True
    ):
        assert np.abs(ours.astype(int) - expected).mean() < 0.1


def test_lfw_s_photos_are_turned_only_if_they_need_it(mobilenet_weights, shared_data):
    """`benchmarks.real_data.detection` counts the misses on more photos, and those of MTCNN."""
    files = sorted((shared_data / "lfw/images").glob("*/*.jpg"))[3::400]
    turns = [90 * (at % 4) for at in range(len(files))]
    photos = map(lying, (decode(file.read_bytes()) for file in files), turns)
    find = load_finder(DETECTORS["retinaface_mobilenet"], mobilenet_weights, "cpu")
    assert [found.turned_degrees for found in find([photo.copy for photo in photos])] == turns


def scripted(confidences, looks, images):
    """A detector that sees an upright face, with each of these confidences in turn, or none."""
    looks.append(images.shape)
    confidence = confidences[len(looks) - 1] if len(looks) <= len(confidences) else None
    points = [50, 50, 110, 120, *(template_points("arcface", 70) + 45).ravel()]
    return [np.array([[*points, confidence]] if confidence else []).reshape(-1, 15)]


@pytest.mark.parametrize(
    ("confidences", "degrees", "detail"),
    [
        ([0.995], 0, ""),
        ([0.95, 0.8, None, 0.9], 0, ""),
        ([0.95, 0.8, 0.97, None], 0, "perhaps not upright"),
        ([0.95, 0.8, 0.995, 0.99], 180, "turned"),
        ([0.72, 0.8, 0.8, 0.97], 270, "turned"),
    ],
)
def test_only_doubt_costs_more_looks_and_only_a_clear_lead_turns(confidences, degrees, detail):
    looks = []
    [found] = find_faces(partial(scripted, confidences, looks), [PHOTO.copy])
    assert (found.turned_degrees, found.detail, len(looks)) == (degrees, detail, len(confidences))


def test_a_faint_face_in_a_turned_photo_is_no_face():
    [found] = find_faces(partial(scripted, [None, None, 0.8], []), [PHOTO.copy])
    assert (found.status, found.turned_degrees) == ("no_face", 0)


def test_the_report_counts_them():
    faces = pd.DataFrame(
        {
            "turned_degrees": ["0", "90", "180", "0"],
            "detail": ["padded, perhaps not upright", "turned", "turned", ""],
            "rescaled_bits": "0",
        }
    )
    turned, doubtful = odd_photos(faces)
    assert "were turned: 2." in turned
    assert "left as they are: 1." in doubtful
