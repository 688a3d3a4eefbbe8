"""Photo conditions against geometry, known pixels and planted changes, and their store."""

import weakref
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation
from sklearn.metrics import roc_auc_score

from benchmarks.face_inputs import made_up_photo, photo_table
from benchmarks.real_data.detection import STEPS, planted
from evenface.faces import conditions_table as table_module
from evenface.faces import landmarks as landmarks_module
from evenface.faces.columns import CONDITIONS
from evenface.faces.conditions import NOSE_DEPTH, measure_conditions
from evenface.faces.conditions_table import Measured, conditions_table
from evenface.faces.decode import UnreadableError, decode, read_photo
from evenface.faces.detect import Face, load_finder, take_ready_crops
from evenface.faces.embeddings_file import Embeddings
from evenface.faces.landmarks import landmark_table
from evenface.faces.orientation import TURNS, turned
from evenface.faces.records import DETECTORS
from evenface.faces.store import Store
from evenface.study.study import Study
from evenface.workflow.steps import tables
from tests.faces.samples import face

POINTS = np.array([[28, 51], [62, 51], [45, 70], [32, 88], [58, 88]], float)
"""About where the portraits have theirs."""

BOX = np.array([[8.0, 20], [84, 108]])


@pytest.mark.parametrize("seed", range(20))
def test_pose_and_size_are_those_of_a_head_turned_in_space(seed):
    yaw, roll, size = np.random.default_rng(seed).uniform([-90, -60, 10], [90, 60, 300])
    head = [[-0.5, 0, 0], [0.5, 0, 0], [0, 0.6, NOSE_DEPTH], [-0.4, 1.1, 0], [0.4, 1.1, 0]]
    points = size * Rotation.from_euler("yz", [yaw, roll], degrees=True).apply(head)[:, :2] + 50
    found = measure_conditions(face(), points)
    assert [found[name] for name in CONDITIONS[:3]] == pytest.approx(
        [abs(yaw), abs(roll), size], abs=0.15
    )


@pytest.mark.parametrize(
    ("colour", "luminance"),
    [("white", 1), ("black", 0), ("red", 0.2126), ("lime", 0.7152), ("#777777", 0.1845)],
)
def test_brightness_is_the_relative_luminance_of_the_face_alone(colour, luminance):
    photo = Image.new("RGB", (200, 200), "blue")
    photo.paste(colour, (5, 25, 85, 115))
    found = measure_conditions(photo, POINTS)
    assert found["brightness"] == pytest.approx(luminance, abs=1e-4)
    assert found["contrast"] == pytest.approx(0, abs=1e-4)
    assert np.isnan(found["sharpness"])


def test_contrast_is_the_deviation_over_the_mean():
    """Over an ellipse, a ramp's deviation is half of what it gains from the centre to the side."""
    ramp = np.tile(np.arange(55, 255, dtype=np.uint8), (200, 1))
    found = measure_conditions(Image.fromarray(ramp).convert("RGB"), POINTS)
    assert found["contrast"] == pytest.approx(0.8 * 34 / 2 / 100, rel=0.02)


@pytest.mark.parametrize("person", [1, 2, 5])
@pytest.mark.parametrize("name", STEPS)
def test_a_planted_change_moves_its_own_condition_in_order_and_the_others_little(name, person):
    photo, points = face(person, 2), POINTS * 2 + 0.5
    rows = [measure_conditions(photo, points)]
    for step in STEPS[name]:
        changed = planted(name, step, photo, points)
        offsets = (points + 0.5 - np.array(photo.size) / 2) @ [1, 1j]
        offsets *= {"roll": np.exp(-1j * np.radians(step)), "eye_distance": step}.get(name, 1)
        moved = np.column_stack([offsets.real, offsets.imag]) + np.array(changed.size) / 2 - 0.5
        rows.append(measure_conditions(changed, moved))
    table = pd.DataFrame(rows)
    assert (np.diff(table[name]) * (1 if name == "roll" else -1) > 0).all()
    others = table.drop(columns=name)
    np.testing.assert_allclose(others.iloc[-1], others.iloc[0], rtol=0.15, atol=0.01)


@pytest.mark.parametrize("degrees", TURNS)
def test_a_photo_that_lay_sideways_is_measured_as_if_upright(degrees):
    points = np.add(POINTS, [[0, 0], [0, 2], [4, 0], [-3, 0], [-3, 2]])
    lying, moved, _ = turned(face(), points, BOX, 360 - degrees)
    upright = measure_conditions(face(), points)
    assert measure_conditions(lying, moved, degrees) == pytest.approx(upright, rel=0.02)


@pytest.mark.parametrize(
    ("points", "known"),
    [(POINTS * np.nan, 0), (POINTS * 0, 0), (POINTS + 500, 3), (POINTS - 50, 6)],
)
def test_what_cannot_be_measured_is_nan(points, known):
    found = measure_conditions(face(), points)
    assert [name for name in found if np.isfinite(found[name])] == [*CONDITIONS[:known]]


def test_yaw_tells_profiles_from_frontal_photos(shared_data, mobilenet_weights):
    files = sorted(shared_data.glob("cfp/images/*/*/01.jpg"))[:40]
    photos = [decode(file.read_bytes()) for file in files]
    find = load_finder(DETECTORS["retinaface_mobilenet"], mobilenet_weights, "cpu")
    faces = zip(photos, find([photo.copy for photo in photos]), strict=True)
    yaws = [measure_conditions(photo, found.landmarks)["yaw"] for photo, found in faces]
    assert roc_auc_score([file.parent.name == "profile" for file in files], yaws) >= 0.99


class Stages:
    """Detection and measurement through their stores, with the files that each run decodes."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.find = folder, self.faces
        self.files = [folder / f"{number}.png" for number in range(6)]
        for seed, file in enumerate(self.files):
            made_up_photo(seed, (92, 112)).save(file)
        for module in landmarks_module, table_module:
            monkeypatch.setattr(module, "read_photo", self.read_photo)

    def read_photo(self, file, digest):
        self.decoded.append(Path(file).name)
        return read_photo(file, digest)

    def faces(self, photos):
        return [self.face(photo) for photo in photos]

    def face(self, open_photo):
        try:
            shift = np.asarray(open_photo())[0, :10, 0].reshape(5, 2) / 77
        except UnreadableError as error:
            return Face("unreadable", str(error))
        return Face("ok", box=BOX, landmarks=POINTS + shift)

    def run(self, store="conditions"):
        self.decoded, measured = [], Measured()
        photos, kept = photo_table(self.files), Store(self.folder / "landmarks", 0)
        faces = landmark_table(photos, kept, lambda: self.find, 1, measured.add)
        return conditions_table(faces, Store(self.folder / store, 0), 1, measured)


@pytest.fixture
def stages(tmp_path, monkeypatch):
    return Stages(tmp_path, monkeypatch)


def test_a_photo_is_decoded_once_and_only_a_changed_one_again(stages):
    first = stages.run()
    assert stages.decoded == [file.name for file in stages.files]
    for file, row in zip(stages.files, first.to_dict("records"), strict=True):
        photo = decode(file.read_bytes())
        assert row == {"path": str(file)} | measure_conditions(
            photo, stages.face(photo.copy).landmarks
        )
    pd.testing.assert_frame_equal(stages.run(), first)
    assert stages.decoded == []
    made_up_photo(99, (92, 112)).save(stages.files[2])
    assert (stages.run() != first).any(axis=1).tolist() == [0, 0, 1, 0, 0, 0]
    assert stages.decoded == ["2.png"]


def test_a_study_with_stored_landmarks_gains_the_same_values_without_a_detector(stages):
    first, stages.find = stages.run(), None
    pd.testing.assert_frame_equal(stages.run("another"), first, check_exact=True)
    assert len(stages.decoded) == len(stages.files)


@pytest.mark.parametrize("broken", [2, 6])
def test_every_photo_has_a_row_through_csv_even_a_copy_or_one_without_a_face(stages, broken):
    stages.files[5].write_bytes(stages.files[4].read_bytes())
    for file in stages.files[:broken]:
        file.write_bytes(b"")
    table = stages.run()
    assert table[list(CONDITIONS)].isna().sum(axis=1).tolist() == [6] * broken + [0] * (6 - broken)
    tables.write(table, stages.folder / "conditions.csv")
    pd.testing.assert_frame_equal(tables.read_conditions(stages.folder / "conditions.csv"), table)


@pytest.mark.parametrize("template", [None, "arcface"])
def test_ready_crops_have_no_pose_and_no_size(stages, template):
    stages.find = lambda photos: take_ready_crops(template, photos)
    assert stages.run().notna().sum().tolist() == [6, 0, 0, 0, 6, 6, 6]


def test_a_thread_holds_few_large_photos_at_once(stages, monkeypatch):
    monkeypatch.setattr(landmarks_module, "MIN_BATCHES", 1)
    monkeypatch.setattr(landmarks_module, "HELD_PIXELS", 2 * 92 * 112)
    seen, alive = [], []

    def find(photos):
        seen.extend(weakref.ref(photo()) for photo in photos)
        alive.append(sum(photo() is not None for photo in seen))
        return stages.faces(photos)

    stages.find = find
    stages.run()
    assert alive == [2, 2, 2]


def test_a_study_has_a_row_of_conditions_for_each_of_its_faces():
    known = pd.DataFrame({"path": ["c", "a"], "yaw": [3.0, 1.0]})
    listed = pd.DataFrame({"path_a": ["a", "c"], "path_b": ["b", "a"]})
    assert Study(listed).conditions is None
    sides = Study(listed, photo_conditions=known).conditions
    np.testing.assert_array_equal(sides["yaw"], [1, 3, np.nan, 1])
    photos = pd.DataFrame({"path": ["a", "b", "c"], "fold": 1})
    embeddings = Embeddings.of(["a", "c"], np.eye(2, dtype=np.float32), {})
    generated = Study(listed, photos=photos, embeddings=embeddings, photo_conditions=known)
    assert generated.conditions["yaw"].tolist() == [1, 3]
