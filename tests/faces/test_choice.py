"""The key `face`, and which stored landmarks a change of it or an upgrade keeps."""

import json
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
import pytest

from evenface.faces import recipes
from evenface.faces.choice import FaceChooser
from evenface.faces.columns import BOX, LANDMARKS
from evenface.faces.decode import decode
from evenface.faces.detect import load_finder
from evenface.faces.landmarks import add_digests, landmark_table
from evenface.faces.records import DETECTORS
from evenface.faces.store import Store, face_keys
from evenface.util.files import stamp
from tests.faces.samples import face, scene

CARD = scene((480, 260), (face(zoom=2), (100, 130)), (face(), (290, 150)))


def candidate(x, y, side):
    return [x - side / 2, y - side / 2, x + side / 2, y + side / 2, *[x, y] * 5, 1]


@pytest.mark.parametrize(
    ("others", "auto", "largest"),
    [
        ([(100, 200, 60)], 0, 1),
        ([(100, 200, 100)], 1, 1),
        ([(10, 200, 200)], 0, 1),
        ([(100, 200, 150), (400, 200, 120)], 2, 1),
    ],
    ids=["a little larger", "twice as large", "cut by the edge", "the nearer of two large ones"],
)
def test_each_rule_beside_a_central_face_of_50_pixels(others, auto, largest):
    faces = np.array([candidate(*place) for place in [(300, 200, 50), *others]])
    expected = {"auto": auto, "central": 0, "largest": largest}
    for rule, row in expected.items():
        choose = FaceChooser(rule)
        assert choose(faces, (600, 400)).tolist() == faces[row].tolist()
        assert {*choose.agreeing} == {other for other in expected if expected[other] == row}


def test_the_cards_of_the_case_give_their_real_portrait(find, shared_data):
    files = (shared_data.parent / "cases/id-card-ghost-portrait").glob("photos/*/card.jpg")
    cards = find(*[decode(file.read_bytes()) for file in files])
    assert [45 < card.box[:, 0].mean() < 365 for card in cards] == [True] * 4


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_ghost_of_half_the_size_is_passed_over_however_the_card_lies(degrees, find):
    [card] = find(CARD.rotate(degrees, expand=True))
    assert np.ptp(card.box, axis=0).max() > 140


def test_an_upgrade_or_another_rule_redoes_only_what_it_can_change(tmp_path, mobilenet_weights):
    photos = {
        "card": CARD,
        "pair": scene((400, 200), (face(2, 1.2), (200, 100)), (face(3), (60, 100))),
        "single": scene((200, 200), (face(), (100, 100))),
        "wall": scene((64, 64)),
    }
    files = [tmp_path / f"{name}.bmp" for name in photos]
    for photo, file in zip(photos.values(), files, strict=True):
        photo.save(file)
    listed = pd.DataFrame({"path": [*photos], "file": map(str, files), "stamp": map(stamp, files)})
    listed = add_digests(listed, tmp_path / "digests.parquet", 1)
    detector = DETECTORS["retinaface_mobilenet"]
    record = recipes.run_record(detector.name, detector.weights.sha256, "cpu")

    def detect(folder, rule):
        """Return the table, and the photos that the detector saw."""
        seen = []
        vet = partial(pytest.fail, "Only the first release's rows need checking")
        store = recipes.landmark_store(tmp_path / folder / "store/1-of-1", record, None, vet)
        load = partial(load_finder, detector, mobilenet_weights, "cpu", rule)
        table = landmark_table(listed, store, load, 1, lambda digest, *_: seen.append(digest), rule)
        return table, listed["path"][listed["sha256"].isin(seen)].tolist()

    fresh = {rule: detect(rule, rule)[0] for rule in ("auto", "central", "largest")}
    assert fresh["auto"]["box_left"][0] < 100 < fresh["central"]["box_left"][0]
    # Version 2 held the central faces under this key, and no column of rules.
    key = asdict(detector) | {"weights_sha256": detector.weights.sha256}
    del key["weights"], key["licence"]
    old = Store(tmp_path / "old/store/1-of-1", json.dumps([2, key], sort_keys=True))
    chunks = recipes.landmark_store(tmp_path / "central/store/1-of-1", record, None).chunks()
    old.add((keys, {n: rows[n] for n in rows if n != "rules"}) for keys, rows in chunks)
    for rule, redone in [
        ("central", []),
        ("auto", ["card", "pair"]),
        ("largest", []),
        ("central", ["card"]),
    ]:
        table, seen = detect("old", rule)
        assert seen == redone
        pd.testing.assert_frame_equal(table, fresh[rule])
    # A stored vector is found by this key.
    before, after = (face_keys(fresh[rule], [*LANDMARKS, *BOX]) for rule in ("central", "auto"))
    assert [a == b for a, b in zip(before, after, strict=True)] == [False, True, True, True]
