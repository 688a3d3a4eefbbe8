import cv2
import numpy as np
import pytest
from facenet_pytorch import extract_face
from PIL import Image

from benchmarks.face_inputs import made_up_photo
from evenface.faces.align import align, crop_for, similarity, template_points
from evenface.faces.records import MODELS
from tests.faces.samples import linear_onnx

PHOTO = made_up_photo(0)
LANDMARKS = np.array([[104, 108], [148, 116], [124, 140], [101, 157], [139, 164]], float)
BOX = np.array([[77, 60], [173, 190]], float)
NOWHERE = np.full((5, 2), np.nan), np.full((2, 2), np.nan)


def test_the_similarity_is_the_least_squares_one():
    rng = np.random.default_rng(0)
    for _ in range(20):
        source, target = rng.normal(0, 50, (2, 5, 2))
        rows = [row for x, y in source for row in ([x, -y, 1, 0], [y, x, 0, 1])]
        a, b, right, down = np.linalg.lstsq(rows, target.ravel())[0]
        assert similarity(source, target) == pytest.approx(np.array([[a, -b, right], [b, a, down]]))


@pytest.mark.parametrize(("template", "size"), [("arcface", 112), ("dlib", 150)])
@pytest.mark.parametrize("zoom", [0.8, 1.5, 2.2, 7.3])
def test_marks_on_the_landmarks_land_on_the_template(template, size, zoom):
    target = template_points(template, size)
    points = (target @ [1, 1j]) * zoom * np.exp(0.3j) + 60 * zoom
    down, across = (
        np.exp(-(((np.arange(int(230 * zoom))[:, None] - at) / zoom / 3) ** 2))
        for at in (points.imag, points.real)
    )
    marks = down @ across.T  # a Gaussian spot on each point
    photo = Image.fromarray((255 * marks).astype(np.uint8)).convert("RGB")
    crop = align(photo, np.column_stack([points.real, points.imag]), template, size)[..., 0]
    y, x = np.mgrid[:size, :size]
    for point in target @ [1, 1j]:
        near = crop * (abs(x + 1j * y - point) < 9)
        assert abs(np.average(x + 1j * y, weights=near) - point) < 0.1


def test_a_narrow_crop_is_the_middle_of_the_square_one():
    """SphereFace's 112 x 96 template is ArcFace's, 8 pixels to the left."""
    square = align(PHOTO, LANDMARKS, "arcface", 112)
    assert (
        np.abs(align(PHOTO, LANDMARKS, "arcface", 112, 96) - square[:, 8:104].astype(int)).max() < 2
    )
    for ready in square, square[:, 8:104]:
        found = align(Image.fromarray(ready), NOWHERE[0], "arcface", 112, 96)
        assert np.array_equal(found, square[:, 8:104])


def test_fine_stripes_on_a_large_face_blur_and_do_not_alias():
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (1000, 500))).convert("RGB")
    crop = align(stripes, template_points("arcface", 112) * 8.3 + 20, "arcface", 112)
    assert abs(crop - 127.5).max() < 3


def test_the_arcface_crop_is_opencv_s(tmp_path):
    file = tmp_path / "any.onnx"
    file.write_bytes(linear_onnx([1, 3, 112, 112], {"vector": np.ones((3 * 112 * 112, 2))}))
    row = np.float32([[0, 0, 0, 0, *LANDMARKS.ravel(), 1]])
    theirs = cv2.FaceRecognizerSF.create(str(file), "").alignCrop(np.asarray(PHOTO), row)
    ours = crop_for(MODELS["arcface_r50"], PHOTO, LANDMARKS, BOX)
    assert np.abs(ours.astype(int) - theirs).mean() < 0.1


@pytest.mark.parametrize("shift", [0.4, -80])
def test_the_box_crop_is_facenet_pytorch_s(shift):
    theirs = extract_face(PHOTO, (BOX + shift).ravel(), 160, margin=14).permute(1, 2, 0)
    ours = crop_for(MODELS["facenet_casia"], PHOTO, LANDMARKS + shift, BOX + shift)
    assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("name", ["ghostfacenet_deepface", "deepid_deepface"])
def test_the_deepface_crop_is_deepface_s(name, deepface):
    from deepface.models.Detector import FacialAreaRegion
    from deepface.modules import detection, preprocessing

    area = FacialAreaRegion(77, 60, 96, 130, left_eye=(148, 116), right_eye=(104, 108))
    cut = detection.extract_face(area, np.asarray(PHOTO), True, 0, 0, 0, "retinaface").img
    theirs = preprocessing.resize_image(cut / 255, MODELS[name].shape)[0] * 255
    assert np.abs(crop_for(MODELS[name], PHOTO, LANDMARKS, BOX) - theirs).max() < 2  # rounding


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_ready_crop_of_the_right_size_is_left_as_it_is(model):
    crop = made_up_photo(1, model.shape[::-1])
    assert np.array_equal(crop_for(model, crop, *NOWHERE), crop)
    assert crop_for(model, PHOTO.resize((40, 90)), *NOWHERE).shape == (*model.shape, 3)
