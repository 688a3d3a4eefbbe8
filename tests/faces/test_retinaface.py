"""The ResNet-50 detector beside the retina-face package's own code, on random weights."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from retinaface.model.retinaface_pth_model import RetinaFace

from benchmarks.face_inputs import made_up_photo, randomised, retinaface_seeing
from evenface.faces.detect import load_finder
from evenface.faces.detectors import retinaface_resnet
from evenface.faces.records import DETECTORS

pytestmark = pytest.mark.slow

DETECTOR = replace(DETECTORS["retinaface"], min_confidence=0.55)
PHOTOS = [made_up_photo(seed, (128, 96)) for seed in range(3)]


@pytest.fixture(scope="module")
def network():
    with torch.device("meta"):
        network = RetinaFace()
    return randomised(network, torch.tensor(np.stack(PHOTOS)).float())


@pytest.fixture(scope="module")
def weights(network, tmp_path_factory):
    file = tmp_path_factory.mktemp("retinaface") / "retinaface.pth"
    torch.save(network.state_dict(), file)
    yield file
    file.unlink()


@pytest.fixture
def their_faces(network, monkeypatch):
    monkeypatch.setenv("DEEPFACE_BACKEND_ENGINE", "pytorch")
    from retinaface.RetinaFace import detect_faces

    def their_faces(photo):
        bgr = np.asarray(photo)[..., ::-1]
        return detect_faces(bgr, DETECTOR.min_confidence, network, allow_upscaling=False).values()

    return their_faces


def test_every_face_of_the_package_is_among_our_candidates(weights, their_faces, monkeypatch):
    monkeypatch.setattr(retinaface_resnet, "LARGE", np.inf)
    found = retinaface_resnet.load(DETECTOR, weights, "cpu")(np.stack(PHOTOS))
    for photo, ours in zip(PHOTOS, found, strict=True):
        theirs = their_faces(photo)
        assert len(theirs) > 10
        for face in theirs:
            points = np.ravel(list(face["landmarks"].values()))
            match = ours[np.abs(ours[:, 4:14] - points).max(axis=1).argmin()]
            assert match[4:14] == pytest.approx(points, abs=0.05)
            assert match[14] == pytest.approx(face["score"], abs=1e-4)
            # The package cuts its boxes to the photo, and to whole pixels.
            assert match[:4].clip(0, [127, 95] * 2) == pytest.approx(
                np.clip(face["facial_area"], 0, [127, 95] * 2) + 0.5, abs=0.55
            )


@pytest.mark.parametrize(
    ("side", "centre", "finest_level_runs"),
    [(100, (135, 135), False), (100, (71, 135), True), (60, (135, 135), True)],
    ids=["large and central", "large and aside", "small and central"],
)
def test_leaving_out_the_finest_level_changes_no_choice(
    side, centre, finest_level_runs, weights, monkeypatch
):
    """Two faces are planted in the heads' outputs: this one, and a bystander of 30 pixels."""
    faces = {16: (centre, side), 8: ((167, 183), 30)}
    monkeypatch.setattr(retinaface_resnet, "RetinaFace", partial(retinaface_seeing, faces))
    find, photos = load_finder(DETECTOR, weights, "cpu"), [made_up_photo(0).copy]
    [fast] = find(photos)
    monkeypatch.setattr(retinaface_resnet, "LARGE", np.inf)
    [plain] = find(photos)
    assert (fast.faces_seen, plain.faces_seen) == (1 + finest_level_runs, 2)
    assert np.array_equal(fast.landmarks, plain.landmarks)
    assert plain.box.mean(axis=0) == pytest.approx(centre, abs=1)


def test_a_face_does_not_depend_on_its_batch(weights):
    find = load_finder(DETECTOR, weights, "cpu")
    [alone], together = find([PHOTOS[1].copy]), find([photo.copy for photo in PHOTOS])
    assert alone.status == "ok"
    assert np.array_equal(alone.landmarks, together[1].landmarks)
