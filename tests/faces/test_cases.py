"""The folders of ../shared/cases that hold photos or ONNX models, from their configs to vectors."""

import csv

import numpy as np
import pytest
import yaml
from PIL import Image

from evenface.data.formats import folders
from evenface.data.settings import DatasetSettings
from evenface.errors import InputError
from evenface.faces.detect import load_finder, take_ready_crops
from evenface.faces.embed import Embedder
from evenface.faces.records import DETECTORS
from evenface.faces.user_models import model_record
from tests.faces.samples import linear_onnx
from tests.faces.test_stages import run


def embed(photos, results, embedder, find=lambda photos: take_ready_crops(None, photos)):
    """Return each photo's unit vector by its path. Every file must be listed, and usable."""
    listed = folders.read(DatasetSettings(format="folders", images=str(photos))).photos
    assert len(listed) == len(list(photos.glob("*/*")))
    table, embeddings, _ = run([photo.file for photo in listed], results, find, embedder)
    assert (table["status"] == "ok").all()
    return {photo.path: vector for photo, vector in zip(listed, embeddings.vectors, strict=True)}


@pytest.mark.parametrize(
    ("case", "odd", "plain"),
    [
        ("12-bit", "deep.png", "grey.png"),
        ("avif", "x.avif", "0.png"),
        ("heic", "x.HEIC", "0.png"),
        ("jpeg2000", "x.jp2", "0.png"),
        ("no-end-marker", "x.jpg", "0.png"),
    ],
)
def test_a_photo_equals_its_plain_copy(case, odd, plain, shared_data, dlib_embedder, tmp_path):
    vectors = embed(shared_data.parent / f"cases/photo-{case}/photos", tmp_path, dlib_embedder)
    assert vectors[f"s0/{odd}"] @ vectors[f"s0/{plain}"] > 0.98


def test_turned_photos_equal_upright_ones(shared_data, mobilenet_weights, dlib_embedder, tmp_path):
    """These are the photos of `photo-turned-no-exif/make.py`."""
    people = {}
    for row in csv.DictReader((shared_data / "lfw/demographic.csv").read_text().splitlines()):
        people.setdefault(row["identity"], []).append(row["path"])
    for number, paths in enumerate([paths for paths in people.values() if len(paths) >= 3][:30]):
        (folder := tmp_path / "photos" / str(number)).mkdir(parents=True)
        with Image.open(shared_data / "lfw/images" / paths[0]) as photo:
            for angle in 0, 90, 180:
                photo.rotate(angle).save(folder / f"{angle}.bmp")
    find = load_finder(DETECTORS["retinaface_mobilenet"], mobilenet_weights, "cpu")
    vectors = embed(tmp_path / "photos", tmp_path / "results", dlib_embedder, find)
    cosines = [vector @ vectors[f"{path.split('/')[0]}/0.bmp"] for path, vector in vectors.items()]
    assert min(cosines) > 0.98


@pytest.mark.parametrize("case", ["grey", "not-square", "old-batchnorm", "phase-train"])
def test_an_onnx_model_gives_a_vector_for_each_photo(case, shared_data, tmp_path):
    folder = shared_data.parent / f"cases/onnx-{case}"
    vectors = embed(folder / "photos", tmp_path, own_model(folder, "model.onnx"))
    assert np.unique(list(vectors.values()), axis=0).shape == (8, 8)


def own_model(folder, file):
    model = model_record("ours", yaml.safe_load((folder / "study.yaml").read_text())["models"])
    return Embedder(model, folder / file, "cpu")


def test_a_pt2_model_gives_numpys_cosines(shared_data, tmp_path):
    folder = shared_data.parent / "cases/model-pt2"
    vectors = embed(folder / "photos", tmp_path, own_model(folder, "model.pt2"))
    cosines = [vectors["p0/1.png"] @ vectors[other] for other in ("p0/2.png", "p1/1.png")]
    assert cosines == pytest.approx([0.6540, 0.0684], abs=1e-4)


def test_a_quantised_output_is_refused(shared_data):
    with pytest.raises(InputError, match="DequantizeLinear"):
        own_model(shared_data.parent / "cases/onnx-uint8-output", "model.onnx")


def test_codes_that_come_as_floats_are_refused_also_from_the_store(embed_job):
    """Values this large are whole numbers in float32."""
    content = linear_onnx(["n", 3, 8, 8], {"codes": np.eye(192)[:, :8] * 2**32})
    for _ in range(2):
        with pytest.raises(InputError, match="gives whole numbers"):
            embed_job(content)
