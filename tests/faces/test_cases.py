"""The folders of ../shared/cases that hold photos or ONNX models, from their configs to vectors."""

import csv

import numpy as np
import pytest
import yaml
from PIL import Image

from evenface.datasets import folders
from evenface.faces.detect import load_finder, take_ready_crops
from evenface.faces.embed import Embedder
from evenface.faces.records import DETECTORS
from evenface.faces.user_models import model_record
from tests.faces.test_stages import run


def embed(photos, results, embedder, find=lambda photos: take_ready_crops(None, photos)):
    """Return each photo's unit vector by its path. Every file must be listed, and usable."""
    listed = folders.read({"images": str(photos)}).photos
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
    model = model_record("ours", yaml.safe_load((folder / "study.yaml").read_text())["models"])
    vectors = embed(folder / "photos", tmp_path, Embedder(model, folder / "model.onnx", "cpu"))
    assert np.unique(list(vectors.values()), axis=0).shape == (8, 8)
