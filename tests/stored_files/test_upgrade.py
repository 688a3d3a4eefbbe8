"""The stores outlive an upgrade of evenface or a library, but not other weights or settings."""

import logging
import shutil
from dataclasses import asdict, replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from evenface.faces import recipes
from evenface.faces.columns import LANDMARKS
from evenface.faces.embeddings_file import read_embeddings, read_model
from evenface.faces.records import MODELS
from evenface.faces.store import Store, face_keys
from evenface.faces.user_models import model_record
from evenface.facial_hair.weights_file import save_classifier
from evenface.util.files import sha256, stamp
from evenface.workflow.steps import detect
from tests.end_to_end.reruns.study import Study
from tests.end_to_end.runs import read
from tests.faces.samples import face, scene
from tests.stored_files import history, known_values

TARGETS = ["embeddings", "results/staff/beard_areas.csv"]


class Portraits(Study):
    def write_photo(self, path):
        self.file(path).parent.mkdir(parents=True, exist_ok=True)
        scene((160, 160), (face(self.taken), (80, 80))).save(self.file(path))


def add_library(folder):
    """Install, as far as a run's record can tell, one more library in a folder of the path."""
    (folder / "torchextra.dist-info").mkdir()
    (folder / "torchextra.dist-info" / "METADATA").write_text("Name: torchextra\nVersion: 1\n")


@pytest.fixture(scope="module")
def released(release, tmp_path_factory):
    """A study that the release has run, and a copy of its results."""
    study = Portraits(tmp_path_factory.mktemp("upgrade"), people=4, photos=2)
    classifier = known_values.classifier("arcface")
    weights = study.folder / "hair.safetensors"
    save_classifier(weights, classifier.network.state_dict(), classifier.record, {})
    men = {"dataset": "staff", "reference_group": "a", "weights": weights.name}
    study.config["facial_hair"] = {"studies": {"men": men}}
    study.dataset |= {"calibrators": [], "detector": "mtcnn"}
    add_library(release / "workflow_scripts")  # which only the release's jobs have on their path
    study.run(*TARGETS, root=release, with_torch=True)
    shutil.rmtree(release / "workflow_scripts" / "torchextra.dist-info")
    return study, shutil.copytree(study.results / "staff", study.folder / "released")


def chunks(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*.npz")}


def test_the_release_s_stores_are_taken_over_although_a_library_has_changed(released):
    study, before = released
    study.config["models"]["one"]["licence"] = "Stated since"
    study.config["device"] = "auto"
    printed, after = study.run(*TARGETS), study.results / "staff"
    assert "Looking for faces in 0 photos; 8 are known" in printed
    assert "Embedding 0 faces; 8 are known" in printed
    assert len(chunks(before)) == 3
    added = chunks(after / "store/conditions")
    assert chunks(after) == chunks(before) | added  # a chunk that is computed again gets a new name
    conditions = read(after / "conditions.csv")
    assert conditions["path"].tolist() == sorted(study.rows)
    assert (conditions["eye_distance"].astype(float) > 20).all()
    old, new = (read_embeddings(folder / "one" / "embeddings.h5") for folder in (before, after))
    assert old.model["libraries"].keys() - new.model["libraries"].keys() == {"torchextra"}
    assert (new.paths, new.model.keys()) == (old.paths, old.model.keys())
    np.testing.assert_array_equal(new.vectors, old.vectors)
    for name in ("faces.csv", "beard_areas.csv"):
        assert read(after / name)[read(before / name).columns].equals(read(before / name))


RELEASE_DETECTS = """
import sys
from pathlib import Path
from evenface.steps import detect
from evenface.workflow.source import digest
folder = Path(sys.argv[1])
for name, receipt in ("mtcnn", folder / "receipt.json"), ("none", None):
    settings = {"name": name, "device": "cpu", "crop_template": None, "own_models": {}}
    settings["source"] = digest("evenface.steps.detect", f"evenface.faces.detectors.{name}")
    places = folder / name / "store/1-of-1", folder / name / "released.parquet"
    detect.run(settings, folder / "photos.csv", None, receipt, *places, 1)
"""


def test_what_the_release_got_wrong_is_corrected_and_the_rest_is_kept(release, tmp_path, caplog):
    photo = scene((160, 160), (face(), (80, 80)))
    deep = (np.asarray(photo.convert("L")) * (4095 / 255)).round().astype(np.uint16)
    photos = {"a.png": photo, "b.png": photo.rotate(90), "c.png": photo.rotate(180)}
    photos |= {"d.jp2": photo, "e.png": Image.fromarray(deep)}
    for name, image in photos.items():
        image.save(tmp_path / name)
    files = [tmp_path / name for name in photos]
    listed = pd.DataFrame({"path": list(photos), "file": files, "stamp": map(stamp, files)})
    listed.to_csv(tmp_path / "photos.csv", index=False)
    (tmp_path / "receipt.json").write_text('{"sha256": null}')
    history.python(release, RELEASE_DETECTS, tmp_path)
    caplog.set_level(logging.INFO)
    for name, turns, kept in ("mtcnn", [0, 270, 180, 0, 0], "a"), ("none", [0] * 5, "abc"):
        job = SimpleNamespace(
            name=name, device="cpu", crop_template=None, own_models={}, made=None, threads=1
        )
        job.face = "auto"
        job.photos, job.receipt = (
            tmp_path / "photos.csv",
            tmp_path / "receipt.json" if name != "none" else None,
        )
        job.store, job.landmarks = tmp_path / name / "store/1-of-1", tmp_path / name / "now.parquet"
        job.conditions = tmp_path / name / "conditions.parquet"
        job.conditions_store = tmp_path / name / "store/conditions/1-of-1"
        detect.run(job)
        assert f"in {5 - len(kept)} photos; {len(kept)} are known" in caplog.text
        old, new = map(pd.read_parquet, [tmp_path / name / "released.parquet", job.landmarks])
        assert new["turned_degrees"].tolist() == turns
        assert new["rescaled_bits"].tolist() == [0, 0, 0, 0, 12]
        assert (new["status"] == "ok").all()
        # Stored vectors and beard areas are kept exactly where their keys stay.
        before, after = (face_keys(rows.query("status == 'ok'"), LANDMARKS) for rows in (old, new))
        assert (
            "".join(path[0] for path, key in zip(photos, after, strict=True) if key in before)
            == kept
        )


def rows_kept(study, folder, detector="mtcnn", weights="one.onnx", hair="hair.safetensors", **own):
    """Open a data set's three stores as its jobs do, and return how many rows each holds."""
    model = replace(model_record("one", study.config["models"]), **own)
    record = asdict(model) | recipes.run_record("one", sha256(study.folder / weights), "cpu")
    stores = [
        recipes.landmark_store(
            folder / "store/1-of-1", recipes.run_record(detector, None, "cpu"), None
        ),
        recipes.vector_store(folder / "one/store/1-of-1", record),
        recipes.beard_store(folder / "store/beards/men/1-of-1", sha256(study.folder / hair)),
    ]
    return [sum(len(keys) for keys, _ in store.chunks()) for store in stores]


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, [8, 8, 8]),
        ({"detector": "none"}, [0, 8, 8]),
        ({"weights": "photos.csv"}, [8, 0, 8]),
        ({"mean": (0.0, 0.0, 0.0)}, [8, 0, 8]),
        ({"channels": "bgr"}, [8, 0, 8]),
        ({"template": "dlib"}, [8, 0, 8]),
        ({"output": "other"}, [8, 0, 8]),
        ({"hair": "photos.csv"}, [8, 8, 0]),
    ],
)
def test_rows_of_other_weights_or_settings_are_dropped(
    released, tmp_path, upgraded, change, expected
):
    study, folder = released[0], shutil.copytree(released[1], tmp_path / "staff")
    if upgraded:
        assert rows_kept(study, folder) == [8, 8, 8]
    assert rows_kept(study, folder, **change) == expected
    assert len(chunks(folder)) == expected.count(8)


def test_a_raised_version_drops_its_own_store_alone(released, tmp_path, monkeypatch):
    monkeypatch.setitem(recipes.VERSIONS, "vectors", 99)
    assert rows_kept(released[0], shutil.copytree(released[1], tmp_path / "staff")) == [8, 0, 8]


def test_a_run_that_never_finished_is_known_by_the_installed_libraries(
    released, tmp_path, monkeypatch
):
    study, folder = released[0], shutil.copytree(released[1], tmp_path / "staff")
    (folder / "one" / "embeddings.h5").write_bytes(b"cut off")
    add_library(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(recipes, "_libraries", cache(recipes._libraries.__wrapped__))
    monkeypatch.delitem(study.config["models"]["one"], "licence", raising=False)
    assert rows_kept(study, folder) == [8, 8, 8]


def test_an_unfinished_run_is_known_in_an_environment_without_numba(tmp_path):
    record = asdict(MODELS["magface"]) | recipes.run_record("magface", "its checksum", "cpu")
    record["libraries"] = {"torch": "2.13.0"}
    libraries = {"llvmlite": "0.50.0", "numba": "0.68.0", "torch": "2.13.0"}
    released = record | {"libraries": libraries, "source": "d1512074d566918c"}
    folder = tmp_path / "magface/store/1-of-1"
    Store(folder, released).add([(["a"], {"vector": np.ones(1)})])
    assert recipes.vector_store(folder, record).keep_only({"a"}) == {"a"}


def test_a_checksum_that_the_release_did_not_know_costs_no_vectors(tmp_path):
    record = asdict(MODELS["magface"]) | recipes.run_record("magface", "its checksum", "cpu")
    released = record | {"weights": record["weights"] | {"sha256": None}}
    folder = tmp_path / "magface/store/1-of-1"
    Store(folder, released | {"source": "d1512074d566918c"}).add([(["a"], {"vector": np.ones(1)})])
    assert recipes.vector_store(folder, record).keep_only({"a"}) == {"a"}


def test_the_device_and_the_libraries_are_no_part_of_a_key(released, tmp_path):
    record, folder = read_model(released[1] / "one" / "embeddings.h5"), tmp_path / "one/store/1"
    recipes.vector_store(folder, record).add([(["a"], {"vector": np.ones((1, 2))})])
    later = record | {"device": "cuda", "libraries": {"torch": "99"}, "source": "later"}
    assert recipes.vector_store(folder, later).keep_only({"a"}) == {"a"}


def test_the_digests_are_those_of_the_release(release):
    program = """
from evenface.workflow.source import digest
for module in "retinaface_resnet retinaface_mobilenet mtcnn none".split():
    print("landmarks", digest("evenface.steps.detect", f"evenface.faces.detectors.{module}"))
for module in "deepface_zoo onnx torchscript magface dlib_resnet facenet".split():
    print("vectors", digest("evenface.steps.embed", f"evenface.faces.networks.{module}"))
print("beards", digest("evenface.steps.score_beards"))
"""
    assert set(history.python(release, program).splitlines()) == {
        f"{kind} {digest}"
        for kind, digests in recipes.RELEASED_SOURCES.items()
        for digest in digests.split()
    }
